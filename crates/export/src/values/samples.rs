//! Generated values, as changes to the defaults.

use std::hash::BuildHasher;

use cuechart_data::{Kinds, Map, Node, Str, Value, json};
use cuechart_helm::merge_values;

use super::Declared;
use super::limits::is_within;
use super::refusal::{ODDITIES, Oddity};

/// Text in the usual formats.
const TEXTS: [&str; 7] = ["sample", "sample.example.com", "250m", "256Mi", "ABC", "tcp://sample", "1.2.3"];
const NUMBERS: [i64; 5] = [3, 8080, LARGE, 100, 1];
/// Helm prints this with an exponent.
const LARGE: i64 = 1_000_000;

/// Deeper structs get only the fields that they must have.
const DEEPEST: usize = 4;

/// The most members that a list or a map gets at a depth.
fn width(depth: usize) -> usize {
    if depth < DEEPEST { 2 } else { 1 }
}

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

    /// Whether it has a number that may be too high for a count.
    pub fn is_large(&self) -> bool {
        json::to_string(&self.value).contains(&LARGE.to_string())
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
            TEXTS[0].into()
        }
        Value::List(items) => items.iter().map(|item| tamed(item, found)).collect::<Vec<_>>().into(),
        Value::Map(map) => {
            map.iter().map(|(key, node)| (key.clone(), tamed(node, found))).collect::<Map>().into()
        }
        _ => value.clone(),
    }
}

pub struct Generator {
    pub seed: u64,
    /// Whether the package runs text as templates, so that `{{` would be an action.
    pub runs_templates: bool,
}

impl Generator {
    /// Changes to about one value in `one_in`.
    pub fn edits(&mut self, values: &Declared, one_in: u64) -> Vec<Edit> {
        let (mut edits, edit) = (Vec::new(), |value: Node| Edit { path: Vec::new(), value });
        for (key, field) in
            values.fields.iter().filter(|(_, field)| field.frozen.is_none() && !field.is_fixed)
        {
            let default = field.default.as_ref().filter(|default| !default.is_null());
            let mut own = if default.is_some_and(|default| default.as_map().is_some()) {
                self.edits(field, one_in)
            } else {
                Vec::new()
            };
            if own.is_empty() && default.is_some() && self.below(8 * one_in) == 0 {
                own.push(edit(Node::default()));
            } else if field.is_required && default.is_none() || self.below(one_in) == 0 {
                let value = match default.map(|default| &default.value) {
                    Some(Value::Bool(value)) => Some((!value).into()),
                    Some(Value::Map(_)) => self.others(field, 0).map(Node::from),
                    _ => self.value(field, 0),
                };
                own.extend(value.map(edit));
            }
            own.iter_mut().for_each(|edit| edit.path.insert(0, key.clone()));
            edits.append(&mut own);
        }
        edits
    }

    /// Gives the value at `path` something, if it has no default or an empty one.
    pub fn filled(&mut self, values: &Declared, path: &[Str]) -> Option<Edit> {
        let own = values.at(path)?;
        let is_blank =
            own.default.as_ref().is_none_or(|default| default.is_null() || default.as_str() == Some(""));
        if !is_blank || own.is_fixed || path.is_empty() {
            return None;
        }
        let is_text = own.kinds.may_be(Kinds::STRING)
            && own.limits.iter().all(|limit| is_within(&TEXTS[0].into(), limit));
        let value = if is_text { TEXTS[0].into() } else { self.value(own, DEEPEST)? };
        Some(Edit { path: path.to_vec(), value })
    }

    fn below(&mut self, limit: u64) -> u64 {
        self.seed = self.seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        (rustc_hash::FxBuildHasher.hash_one((self.seed, self.seed >> 29)) >> 8) % limit.max(1)
    }

    fn pick(&mut self, mut options: Vec<Node>) -> Option<Node> {
        let position = self.below(options.len() as u64) as usize;
        (!options.is_empty()).then(|| options.swap_remove(position))
    }

    fn value(&mut self, declared: &Declared, depth: usize) -> Option<Node> {
        let given = declared.default.as_ref().map_or(Kinds::NULL, |default| Kinds::of(default));
        let kinds = if given == Kinds::NULL { declared.kinds } else { given };
        let mut options: Vec<Node> = Vec::new();
        for limit in &declared.limits {
            let listed = std::iter::once(limit).chain(limit["anyOf"].as_array().into_iter().flatten());
            options.extend(
                listed
                    .filter_map(|one| one["enum"].as_array())
                    .flatten()
                    .filter_map(|one| json::parse(&one.to_string()).ok()),
            );
        }
        let texts = (TEXTS.into_iter().chain(ODDITIES.iter().map(|oddity| oddity.example)))
            .filter(|text| kinds.may_be(Kinds::STRING) && !(self.runs_templates && text.contains("{{")));
        options.extend(texts.map(Node::from));
        options.extend(NUMBERS.into_iter().filter(|_| kinds.may_be(Kinds::NUMBER)).map(Node::from));
        options.extend([true, false].into_iter().filter(|_| kinds.may_be(Kinds::BOOL)).map(Node::from));
        options.retain(|option| {
            !option.is_null() && declared.limits.iter().all(|limit| is_within(option, limit))
        });
        match self.pick(options) {
            Some(scalar) if !kinds.may_be(Kinds::COLLECTION) || self.below(2) == 0 => Some(scalar),
            _ if kinds.may_be(Kinds::MAP) => Some(self.map(declared, depth).into()),
            _ if kinds.may_be(Kinds::LIST) => self.list(declared, depth),
            _ => None,
        }
    }

    fn list(&mut self, declared: &Declared, depth: usize) -> Option<Node> {
        let first = declared.default.as_ref().and_then(|default| default.as_list()?.first().cloned());
        let items: Vec<Node> = match (&declared.items, first) {
            (Some(items), _) if items.kinds != Kinds::ANY => {
                (0..=self.below(width(depth) as u64)).filter_map(|_| self.value(items, depth + 1)).collect()
            }
            (_, Some(first)) => vec![first.clone(), first],
            _ => vec![json::parse(r#"{"name": "sample", "value": "010"}"#).ok()?],
        };
        Some(items.into())
    }

    fn map(&mut self, declared: &Declared, depth: usize) -> Map {
        let mut map = self.others(declared, depth).unwrap_or_default();
        for (key, field) in declared.fields.iter().filter(|(_, field)| !field.is_fixed) {
            if field.is_required || field.is_regular || depth < DEEPEST && self.below(3) == 0 {
                self.value(field, depth + 1)
                    .into_iter()
                    .for_each(|value| drop(map.insert(key.clone(), value)));
            }
        }
        map
    }

    /// Keys that a map does not declare, if it may have any.
    fn others(&mut self, declared: &Declared, depth: usize) -> Option<Map> {
        let text = Declared { kinds: Kinds::STRING, ..Declared::default() };
        let others = declared
            .others
            .as_deref()
            .or((!declared.is_closed && !declared.is_one_of_many && declared.fields.is_empty())
                .then_some(&text))?;
        Some(
            ["extra", "sample"]
                .into_iter()
                .take(width(depth))
                .filter_map(|key| Some((key, self.value(others, depth + 1)?)))
                .collect(),
        )
    }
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
