//! Taking values over from the current revision.

use cuechart_apply::Record;
use cuechart_data::{Map, Node, json};
use cuechart_helm::{Dependency, UserValues, merge_values, without_nulls};

use crate::Source;

/// What an upgrade takes over from the current revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    /// Nothing: `--reset-values`.
    Nothing,
    /// Its values if no new ones are given, as Helm does without a flag.
    UnlessGiven,
    /// Its values, under the new ones: `--reset-then-reuse-values`.
    Values,
    /// Its defaults too: `--reuse-values`.
    ValuesAndDefaults,
}

/// The values of the next revision.
pub(super) struct Layers {
    /// What is recorded as the user's.
    pub given: Node,
    /// What is recorded as the source's.
    pub defaults: Node,
    /// What is rendered with: the user's, over the old defaults that are kept.
    pub rendered: UserValues,
}

impl Reuse {
    pub(super) fn layer(self, source: &Source, new: &UserValues, current: Option<&Record>) -> Layers {
        let is_given = new.root.as_map().is_some_and(|map| !map.is_empty());
        let given = match (current, self, is_given) {
            (None, ..) | (_, Reuse::Nothing, _) | (_, Reuse::UnlessGiven, true) => new.root.clone(),
            (Some(current), ..) => under(current.values(), &new.root),
        };
        let old_defaults = current.filter(|_| self == Reuse::ValuesAndDefaults).map(Record::defaults);
        let (defaults, root) = match old_defaults {
            Some(old) => keep_defaults(source, &old, &given),
            None => (source.recorded_defaults(&given), given.clone()),
        };
        let mut layers = Layers { given, defaults, rendered: UserValues { root, ..new.clone() } };
        let Some(current) = current else { return layers };
        // What was sensitive stays so, however it is given now.
        let given = json::to_string(&layers.given);
        let is_inherited = |text: &&str| {
            given.contains(&json::to_string(&(*text).into()))
                && !new.sensitive.iter().any(|known| known == text)
        };
        layers.rendered.sensitive.extend(current.sensitive().filter(is_inherited).map(String::from));
        layers
    }
}

/// The defaults to record and the values to render with, when the `old` defaults are kept.
fn keep_defaults(source: &Source, old: &Node, given: &Node) -> (Node, Node) {
    let old = without_subchart_nulls(source, old);
    // The old defaults have a say in which subcharts are switched on.
    let new = source.recorded_defaults(&under(old.clone(), given));
    // A package refuses keys that it no longer has, where a chart ignores them.
    let kept = differing(&old, &new, matches!(source, Source::Chart(_)));
    (under(new, &kept), under(kept, given))
}

/// As in Helm, an old null does not delete a default that a subchart has now.
fn without_subchart_nulls(source: &Source, old: &Node) -> Node {
    let mut old = old.clone();
    if let (Source::Chart(chart), Some(sections)) = (source, old.as_map_mut()) {
        let declared = chart.metadata.dependencies.iter().map(Dependency::key);
        for name in declared.chain(chart.subcharts.iter().map(|subchart| &subchart.metadata.name)) {
            sections.get_mut(name).into_iter().for_each(|section| *section = without_nulls(section));
        }
    }
    old
}

fn under(mut base: Node, over: &Node) -> Node {
    merge_values(&mut base, over.clone());
    base
}

/// The parts of `old` that differ in `new`. With `takes_missing`, also those that `new` lacks.
fn differing(old: &Node, new: &Node, takes_missing: bool) -> Node {
    let entries = old.as_map().into_iter().flat_map(Map::iter).filter_map(|(key, old)| {
        let kept = match new.get(key) {
            Some(new) if new.as_map().and(old.as_map()).is_some() => Some(differing(old, new, takes_missing))
                .filter(|inner| inner.as_map().is_some_and(|map| !map.is_empty())),
            Some(new) => (new != old).then(|| old.clone()),
            None => (takes_missing && !old.is_null()).then(|| old.clone()),
        };
        Some((key.clone(), kept?))
    });
    entries.collect::<Map>().into()
}
