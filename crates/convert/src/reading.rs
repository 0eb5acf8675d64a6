//! What cuechart must know of how the chart read its values, beyond their types.

use std::collections::BTreeSet;

use cuechart_data::{Kinds, Map, Node, Str};
use cuechart_package::{ANY_ITEM, OWN_RULES, Rule};
use rustc_hash::FxHashMap;

use cuechart_analyze::{Shape, ShapeId, Shapes};

/// What the shortcuts that were taken ask of each value, and of what lies at undeclared keys under it.
pub type Preconditions = FxHashMap<ShapeId, BTreeSet<(Vec<Str>, Rule)>>;

/// The package's `_reading`.
pub fn rules(top: &cuechart_analyze::Unit, shapes: &Shapes, mut preconditions: Preconditions) -> Node {
    for chart in shapes.charts(Shapes::ROOT).into_iter().skip(1) {
        let Some(global) = shapes.field(chart, "global") else { continue };
        // What stays a template may read any global, and so may a parent that looks into its subchart's.
        let is_whole = shapes[global].uses.is_whole;
        let above = top
            .tree
            .chart
            .values
            .get("global")
            .and_then(|above| above.as_map())
            .filter(|_| is_whole || shapes[chart].shows_any_key());
        for (key, _) in above.into_iter().flat_map(Map::iter).filter(|(_, default)| default.is_null()) {
            preconditions.entry(global).or_default().insert((vec![key.clone()], Rule::NoMap));
        }
        for (key, field) in shapes[global].fields.iter().map(|(key, field)| (key, *field)) {
            let own = &shapes[field];
            let is_read = is_whole || own.uses != Default::default() || shapes[chart].is_seen_by_template;
            // Helm copies the top chart's globals into a subchart's defaults, even a null.
            let is_nulled =
                top.tree.chart.values.get_in(&["global", key]).is_some_and(|above| above.is_null());
            if is_read && (is_nulled || !own.key_span.is_none() && own.default.as_map().is_none()) {
                preconditions.entry(field).or_default().insert((Vec::new(), Rule::NoMap));
            }
            // That null takes the subchart's default away only once the user gives a value there.
            if is_read && is_nulled && !own.default.is_null() {
                preconditions.entry(field).or_default().insert((Vec::new(), Rule::Fixed));
            }
            if is_read && is_nulled && own.default.as_map().is_some() {
                preconditions.entry(field).or_default().insert((Vec::new(), Rule::Closed));
            }
        }
    }
    for subchart in top.walk().into_iter().skip(1).filter(|subchart| !subchart.is_library()) {
        let values = shapes.at(Shapes::ROOT, subchart.keys());
        values.into_iter().for_each(|values| {
            note_hidden_maps(shapes, values, &subchart.tree.chart.values, &mut preconditions)
        });
    }
    for (key, rule) in crate::subcharts::kept_nulls(top, shapes) {
        preconditions.entry(key).or_default().insert((Vec::new(), rule));
    }
    let mut rules = of_shapes(shapes, &preconditions, &[Shapes::ROOT]).unwrap_or_else(|| Map::new().into());
    // Helm copies the globals only two levels deep, so all the charts share the maps below that.
    let maps =
        |id: ShapeId| shapes[id].fields.iter().filter(|(_, field)| shapes[*field].default.as_map().is_some());
    let entries = || top.subcharts.iter().filter_map(|subchart| subchart.tree.dependency.as_ref());
    let is_always_on = entries().any(|entry| entry.conditions.is_empty() && entry.tags.is_empty());
    let deletion = entries().next().map(|_| if is_always_on { Rule::Lasting } else { Rule::Fixed });
    for (section, id) in shapes.field(Shapes::ROOT, "global").into_iter().flat_map(maps) {
        for (key, shared) in maps(*id) {
            let keys = ["global".into(), section.clone(), key.clone()];
            for subchart in top.subcharts.iter().filter(|subchart| !subchart.is_library()) {
                add_rule(&mut rules, &[std::slice::from_ref(&subchart.name), &keys].concat(), Rule::Shared);
            }
            deletion
                .into_iter()
                .for_each(|rule| add_to_defaults(&mut rules, &keys, &shapes[*shared].default, rule));
        }
    }
    sorted(rules)
}

/// A parent's default that is no map hides a subchart's `own` map. Helm would bring that back under a map of the user's.
fn note_hidden_maps(shapes: &Shapes, map: ShapeId, own: &Node, preconditions: &mut Preconditions) {
    for (key, inner) in own.as_map().into_iter().flat_map(Map::iter) {
        let is_filled_map = inner.as_map().is_some_and(|inner| !inner.is_empty());
        let Some(field) = shapes.field(map, key).filter(|_| is_filled_map) else { continue };
        if shapes[field].default.as_map().is_some() {
            note_hidden_maps(shapes, field, inner, preconditions);
        } else if !shapes[field].default.is_null() {
            preconditions.entry(field).or_default().insert((Vec::new(), Rule::NoMap));
        }
    }
}

/// The order in which templates read keys would change with every template that comes or goes.
fn sorted(mut rules: Node) -> Node {
    if let Some(map) = rules.as_map_mut() {
        map.sort_keys();
        map.iter_mut().for_each(|(_, inner)| *inner = sorted(std::mem::take(inner)));
    }
    rules
}

/// Adds a rule for each key at any depth of the map `defaults`, which is at `keys`.
fn add_to_defaults(rules: &mut Node, keys: &[Str], defaults: &Node, rule: Rule) {
    for (key, default) in defaults.as_map().into_iter().flat_map(Map::iter) {
        let keys = [keys, std::slice::from_ref(key)].concat();
        add_rule(rules, &keys, rule);
        add_to_defaults(rules, &keys, default, rule);
    }
}

/// `ids` are one key of the user's values and, for a global, the keys of the subcharts that it reaches.
fn of_shapes(shapes: &Shapes, preconditions: &Preconditions, ids: &[ShapeId]) -> Option<Node> {
    let shape = &shapes[ids[0]];
    let asked = || ids.iter().filter_map(|id| preconditions.get(id)).flatten();
    let mut rules: BTreeSet<Rule> =
        asked().filter(|(keys, _)| keys.is_empty()).map(|(_, rule)| *rule).collect();
    // The chart's own values show that such a rule is too strict, or else verification gives up the shortcut.
    rules.retain(|rule| !ids.iter().flat_map(|&id| &shapes[id].texts).any(|text| rule.is_broken_by(text)));
    // A text that YAML reads as itself has none of what these refuse.
    if rules.contains(&Rule::Plain) {
        rules.retain(|rule| {
            !matches!(rule, Rule::Inline | Rule::Line | Rule::Flush | Rule::Bare | Rule::Gapless)
        });
    }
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
    let mut all = Node::from(fields);
    let deeper = asked().filter(|(keys, _)| !keys.is_empty()).map(|(keys, rule)| (&keys[..], *rule));
    rules
        .into_iter()
        .map(|rule| (&[][..], rule))
        .chain(deeper)
        .for_each(|(keys, rule)| add_rule(&mut all, keys, rule));
    all.as_map().is_none_or(|map| !map.is_empty()).then_some(all)
}

/// A key's rules are a text, which moves under [`OWN_RULES`] if keys below have rules too.
fn add_rule(rules: &mut Node, keys: &[Str], rule: Rule) {
    match (keys.split_first(), rules.as_str().map(str::to_owned)) {
        (None, Some(words)) if words.split(' ').any(|word| word == rule.word()) => {}
        (None, Some(words)) => *rules = format!("{words} {}", rule.word()).into(),
        (None, None) if rules.as_map().is_none_or(Map::is_empty) => *rules = rule.word().into(),
        (None, None) => add_rule(rules, &[OWN_RULES.into()], rule),
        (Some((key, rest)), words) => {
            if let Some(words) = words {
                *rules = Map::from_iter([(OWN_RULES, words)]).into();
            }
            rules
                .as_map_mut()
                .into_iter()
                .for_each(|map| add_rule(map.get_or_insert_with(key, || Map::new().into()), rest, rule));
        }
    }
}

/// What a value must be to become a piece of a list or a map, where its type does not say so.
fn kind_rules(shape: &Shape, is_typed: bool) -> Vec<Rule> {
    let (uses, tells) = (shape.uses, shape.tells);
    // Where either kind fits, the test for it may be the converter's own.
    let is_kind_tested = uses.is_kind_tested && tells.spliced != Kinds::COLLECTION;
    let is_sorted_out = (uses.is_printed || is_kind_tested) && !tells.is_parsed;
    let is_implied = is_typed && shape.kinds.within(tells.spliced | Kinds::NULL);
    // The chart's own values have the last word.
    let is_disproved = !tells.is_parsed && !shape.filled_samples.within(tells.spliced);
    // One wrongly indented use, which may never run, must not refuse what the others need.
    let own = Kinds::of(&shape.default) & Kinds::COLLECTION;
    let is_disproved = is_disproved || !own.may_be(tells.spliced) && shape.sink_kinds().may_be(own);
    let rule = [(Kinds::LIST, Rule::List), (Kinds::MAP, Rule::Map), (Kinds::COLLECTION, Rule::Block)]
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
    let is_only_tested = uses.is_tested
        && !(uses.is_printed || uses.is_ranged || uses.has_read_fields || tells.kind || tells.boolean);
    let is_text = is_narrow
        && uses.is_printed
        && !tells.kind
        && !(tells.boolean && shape.kinds.may_be(Kinds::BOOL))
        && shape.kinds.within(Kinds::SCALAR | Kinds::NULL);
    let is_switch = is_narrow && uses.is_tested && !tells.empties;
    let is_truth = is_narrow && is_only_tested && shape.kinds.may_be(Kinds::BOOL);
    let takes_default = shape.falls_back || shape.only_empty().is_some();
    let rules = [
        (Rule::Unset, shape.is_invented),
        (Rule::Full, shape.stays_filled),
        (Rule::Spelt, shape.is_dumped),
        (Rule::Switch, is_switch && !is_truth && !takes_default),
        (Rule::Default, takes_default),
        (if is_switch { Rule::Flag } else { Rule::Truth }, is_truth),
        (Rule::Text, is_text),
        (Rule::Tested, is_text && uses.is_tested && !is_switch),
    ];
    rules.into_iter().filter(|(_, holds)| *holds).map(|(rule, _)| rule)
}
