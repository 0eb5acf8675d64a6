//! Changes to the defaults that no condition asks for: texts that YAML might misread, flipped switches, other numbers and further keys.

use cuechart_data::{Kinds, Map, Node, Str, Value};
use cuechart_helm::merge_values;

use super::Declared;
use super::limits::is_within;
use super::reading::Rules;
use super::refusal::{ODDITIES, Oddity};

/// A text that nothing misreads.
const PLAIN: &str = "sample";
/// One round changes one in this many of the values.
const ONE_IN: usize = 3;

/// One value that is set.
#[derive(Clone, PartialEq)]
pub struct Edit {
    pub path: Vec<Str>,
    pub value: Node,
}

impl Edit {
    pub fn apply(&self, values: &mut Node) {
        let wrap = |inner: Node, key: &Str| Map::from_iter([(key.clone(), inner)]).into();
        merge_values(values, self.path.iter().rev().fold(self.value.clone(), wrap));
    }

    /// The edits that set each of a user's values.
    pub fn all_of(values: &Node) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (key, value) in values.as_map().into_iter().flat_map(Map::iter) {
            let mut own = Edit::all_of(value);
            own.extend(own.is_empty().then(|| Edit { path: Vec::new(), value: value.clone() }));
            edits.extend(
                own.into_iter().map(|edit| Edit { path: [vec![key.clone()], edit.path].concat(), ..edit }),
            );
        }
        edits
    }

    /// Replaces its odd texts with a plain one, and gives their sorts.
    pub fn take_oddities(&mut self) -> Vec<&'static Oddity> {
        let mut found = Vec::new();
        self.value = tamed(&self.value, &mut found);
        ODDITIES.iter().filter(|oddity| found.contains(oddity)).collect()
    }
}

fn tamed(value: &Node, found: &mut Vec<&'static Oddity>) -> Node {
    match &value.value {
        Value::String(text) if let Some(oddity) = ODDITIES.iter().find(|oddity| text == oddity.example) => {
            found.push(oddity);
            PLAIN.into()
        }
        Value::List(items) => items.iter().map(|item| tamed(item, found)).collect::<Vec<_>>().into(),
        Value::Map(map) => {
            map.iter().map(|(key, node)| (key.clone(), tamed(node, found))).collect::<Map>().into()
        }
        _ => value.clone(),
    }
}

/// The edits of one round. Later rounds change other values, and give them other texts. Where text `runs` as a
/// template, braces would be an action.
pub fn odd_edits(values: &Declared, rules: &Rules<'_>, round: usize, runs: bool) -> Vec<Edit> {
    let (mut pending, mut edits, mut turn) = (vec![(Vec::new(), values)], Vec::new(), round);
    while let Some((path, own)) = pending.pop() {
        let is_free = |(_, field): &(&Str, &std::rc::Rc<Declared>)| field.frozen.is_none() && !field.is_fixed;
        let value = match own.default.as_ref().map(|default| &default.value) {
            Some(Value::Map(_)) => {
                // A map that takes further keys gets a copy of one that it has.
                let copy =
                    own.others.as_ref().and(own.fields.values().next()).and_then(|first| first.defaults());
                let place = [&path[..], &[PLAIN.into()]].concat();
                edits.extend(
                    copy.filter(|_| round.is_multiple_of(ONE_IN)).map(|value| Edit { path: place, value }),
                );
                let fields = own.fields.iter().rev().filter(is_free);
                pending.extend(
                    fields.map(|(key, field)| ([&path[..], std::slice::from_ref(key)].concat(), &**field)),
                );
                continue;
            }
            Some(Value::Bool(default)) => Some(Node::from(!default)),
            Some(Value::Int(default)) => Some(Node::from(default.saturating_add(1)))
                .filter(|next| own.limits.iter().all(|limit| is_within(next, limit))),
            Some(_) if own.kinds.may_be(Kinds::STRING) => {
                let texts = ODDITIES.iter().cycle().skip(turn / ONE_IN % ODDITIES.len()).take(ODDITIES.len());
                let (rules, texts) =
                    (rules.at(&path), texts.filter(|oddity| !(runs && oddity.example.contains("{{"))));
                texts
                    .map(|oddity| Node::from(oddity.example))
                    .find(|text| own.limits.iter().all(|limit| is_within(text, limit)) && !rules.refuse(text))
            }
            _ => continue,
        };
        edits.extend(value.filter(|_| turn % ONE_IN == 0).map(|value| Edit { path, value }));
        turn += 1;
    }
    edits
}

/// The same values with their keys in the order that a chart visits them: the declared ones first,
/// with their defaults written out, and then the others by name. CUE's own order follows the file's.
pub fn in_chart_order(values: &Node, declared: Option<&Declared>) -> Node {
    if let Some(items) = values.as_list() {
        let element = declared.and_then(|list| list.items.as_deref());
        return Node::new(
            items.iter().map(|item| in_chart_order(item, element)).collect::<Vec<_>>(),
            values.span,
        );
    }
    let Some(given) = values.as_map() else { return values.clone() };
    let mut keys: Vec<&Str> = given.keys().collect();
    keys.sort();
    let mut ordered = Map::new();
    for key in declared.into_iter().flat_map(|map| &map.fields).map(|(key, _)| key).chain(keys) {
        let field = declared.and_then(|map| map.field(key)).map(|field| &**field);
        let default =
            || field.filter(|field| !field.is_withheld)?.default.clone().filter(|own| !own.is_null());
        given
            .get(key)
            .map(|value| in_chart_order(value, field))
            .or_else(default)
            .into_iter()
            .for_each(|value| drop(ordered.insert(key.clone(), value)));
    }
    Node::new(ordered, values.span)
}
