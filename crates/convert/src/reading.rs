//! What cuechart must know of how the chart read its values, beyond their types.

use std::collections::BTreeSet;

use cuechart_data::{Kinds, Map, Node, Str};
use cuechart_helm::Tree;
use cuechart_package::{ANY_ITEM, OWN_RULES, Rule};
use rustc_hash::FxHashMap;

use cuechart_analyze::Compiled;
use cuechart_analyze::{Shape, ShapeId, Shapes};

/// What the shortcuts that were taken ask of each value.
pub type Preconditions = FxHashMap<ShapeId, BTreeSet<Rule>>;

/// The package's `_reading`.
pub fn rules(shapes: &Shapes, preconditions: &Preconditions) -> Node {
    of_shapes(shapes, preconditions, &[Shapes::ROOT]).unwrap_or_default()
}

/// `ids` are one key of the user's values and, for a global, the keys of the subcharts that it reaches.
fn of_shapes(shapes: &Shapes, preconditions: &Preconditions, ids: &[ShapeId]) -> Option<Node> {
    let shape = &shapes[ids[0]];
    let mut rules: BTreeSet<Rule> =
        ids.iter().filter_map(|id| preconditions.get(id)).flatten().copied().collect();
    // The chart's own values show that such a rule is too strict, or else verification gives up the shortcut.
    rules.retain(|rule| !ids.iter().flat_map(|&id| &shapes[id].texts).any(|text| rule.is_broken_by(text)));
    rules.extend(ids.iter().flat_map(|&id| kind_rules(&shapes[id], ids.len() == 1)));
    if ids.len() == 1 {
        if !shape.tells.blank && shape.kinds.may_be(Kinds::NULL) && rules.contains(&Rule::Filled) {
            rules.insert(Rule::Blank);
        }
        rules.extend(liberties(shape));
    }
    let mut fields = Map::new();
    let keys: Vec<&Str> = ids.iter().flat_map(|&id| shapes[id].fields.iter().map(|(key, _)| key)).collect();
    for key in keys {
        let mut below: Vec<ShapeId> = ids.iter().filter_map(|&id| shapes.field(id, key)).collect();
        if shape.is_chart && key == "global" {
            below = shapes.charts(ids[0]).into_iter().filter_map(|chart| shapes.field(chart, key)).collect();
        }
        if !fields.contains_key(key) {
            of_shapes(shapes, preconditions, &below)
                .into_iter()
                .for_each(|rules| _ = fields.insert(key.clone(), rules));
        }
    }
    let elements: Vec<ShapeId> = ids.iter().filter_map(|&id| shapes[id].element).collect();
    // An item has no type, so there is nothing to widen. Naming it twice keeps its limits alone.
    if let Some(items) =
        (!elements.is_empty()).then(|| of_shapes(shapes, preconditions, &elements.repeat(2))).flatten()
    {
        fields.insert(ANY_ITEM, items);
    }
    let words = rules.into_iter().map(Rule::word).collect::<Vec<_>>().join(" ");
    match (words.is_empty(), fields.is_empty()) {
        (true, true) => return None,
        (false, true) => return Some(words.into()),
        (false, false) => _ = fields.insert(OWN_RULES, words),
        (true, false) => {}
    }
    Some(fields.into())
}

/// What a value must be to become a piece of a list or a map, where its type does not say so.
fn kind_rules(shape: &Shape, is_typed: bool) -> Vec<Rule> {
    let (uses, tells) = (shape.uses, shape.tells);
    let is_sorted_out = uses.is_kind_tested && !tells.is_parsed || uses.is_printed && !tells.is_parsed;
    let is_implied = is_typed && shape.kinds.within(tells.spliced | Kinds::NULL);
    // The chart's own values have the last word.
    let is_disproved = !tells.is_parsed && !shape.filled_samples.within(tells.spliced);
    let rule = [(Kinds::LIST, Rule::List), (Kinds::MAP, Rule::Map)]
        .into_iter()
        .find(|(kinds, _)| *kinds == tells.spliced);
    let rule = rule.filter(|_| !is_sorted_out && !is_implied && !is_disproved);
    rule.into_iter()
        .flat_map(|(_, rule)| [rule].into_iter().chain(tells.is_parsed.then_some(Rule::Yaml)))
        .collect()
}

/// The ways in which a value of another kind may stand for one of the key's own.
fn liberties(shape: &Shape) -> impl Iterator<Item = Rule> {
    let (uses, tells, is_narrow) = (shape.uses, shape.tells, shape.kinds != Kinds::ANY && !shape.is_chart);
    let is_only_tested =
        uses.is_tested && !(uses.is_printed || uses.is_ranged || uses.has_read_fields || tells.kind);
    let is_text =
        is_narrow && uses.is_printed && !tells.kind && shape.kinds.within(Kinds::SCALAR | Kinds::NULL);
    let rules = [
        (Rule::Unset, shape.is_invented),
        (Rule::Switch, is_narrow && uses.is_tested && !tells.empties),
        (Rule::Truth, is_narrow && is_only_tested && shape.kinds.may_be(Kinds::BOOL)),
        (Rule::Text, is_text),
        (Rule::Tested, is_text && uses.is_tested && shape.default.as_str().is_none()),
    ];
    rules.into_iter().filter(|(_, holds)| *holds).map(|(rule, _)| rule)
}

/// The package's `_whileOff`: for each subchart, how the defaults that other charts read differ while it is off.
pub fn while_off(charts: &[Compiled<'_>]) -> Node {
    let (mut all, top) = (Map::new(), charts[0].unit);
    let absolute = |chart: &Compiled<'_>, path: &[Str]| [&chart.unit.keys()[..], path].concat();
    for (parent, subchart) in
        charts.iter().flat_map(|chart| chart.unit.subcharts.iter().map(move |subchart| (chart, subchart)))
    {
        let Some(dependency) = subchart
            .tree
            .dependency
            .as_ref()
            .filter(|entry| !entry.conditions.is_empty() || !entry.tags.is_empty())
        else {
            continue;
        };
        let Ok(mut off) =
            Tree::all_but(&top.tree.chart, &subchart.path).and_then(|tree| tree.coalesce(&Map::new().into()))
        else {
            continue;
        };
        cuechart_package::normalise_numbers(&mut off);
        let place = subchart.keys();
        let above = charts
            .iter()
            .filter(|chart| place.starts_with(&chart.unit.keys()) && chart.unit.path != subchart.path);
        let switches: Vec<Vec<Str>> = dependency
            .conditions
            .iter()
            .map(|path| absolute(parent, &path.split('.').map(Str::from).collect::<Vec<_>>()))
            .collect();
        let mut reads: Vec<Vec<Str>> =
            above.flat_map(|chart| chart.reads.keys().map(move |path| absolute(chart, path))).collect();
        reads.retain(|path| path.starts_with(&place));
        let is_whole =
            |read: &&Vec<Str>| !reads.iter().any(|other| other.len() > read.len() && other.starts_with(read));
        let is_seen = |path: &[Str]| {
            !path.starts_with(&place)
                || reads.iter().any(|read| read.starts_with(path))
                || reads.iter().filter(is_whole).any(|read| path.starts_with(read))
        };
        if let Some(changes) = changes(&top.defaults, Some(&off), &mut Vec::new(), &switches, &is_seen) {
            all.insert(subchart.folder().trim_end_matches('/'), changes);
        }
    }
    all.into()
}

/// The values that turn `on` into `off`, at the paths that are seen. The `switches` must stay, or it would be on again.
fn changes(
    on: &Node,
    off: Option<&Node>,
    path: &mut Vec<Str>,
    switches: &[Vec<Str>],
    is_seen: &impl Fn(&[Str]) -> bool,
) -> Option<Node> {
    let holds_switch = switches.iter().any(|switch| switch.starts_with(path));
    match on.as_map() {
        _ if off == Some(on) || !is_seen(path) => None,
        Some(map) if holds_switch || off.is_some_and(|off| off.as_map().is_some()) => {
            let field = |(key, inner): (&Str, &Node)| {
                path.push(key.clone());
                let change = changes(inner, off.and_then(|off| off.get(key)), path, switches, is_seen);
                path.pop();
                Some((key.clone(), change?))
            };
            Some(map.iter().filter_map(field).collect::<Map>()).filter(|map| !map.is_empty()).map(Node::from)
        }
        _ => (!holds_switch).then(|| off.cloned().unwrap_or_default()),
    }
}
