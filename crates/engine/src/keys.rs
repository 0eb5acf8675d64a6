//! The keys that a source's values can have, and how alike two keys are.

use std::collections::BTreeSet;

use cuechart_analyze::{ShapeId, Shapes};
use cuechart_cue::{Kinds, Value, comment_above};
use cuechart_data::yaml::Comments;
use cuechart_data::{Node, SourceMap, Span, Str};
use cuechart_helm::Chart;

use crate::Source;

/// In a key's path, stands for every key of a map that the user fills.
pub const ANY: &str = "*";

/// A definition may refer to itself.
const DEEPEST: usize = 10;

/// One key of the values.
#[derive(Clone, Debug, Default)]
pub struct Key {
    pub path: Vec<Str>,
    /// Null if it has none.
    pub default: Node,
    pub comment: String,
    /// Whether any key under it may have an effect.
    pub is_open: bool,
    /// Whether keys under it are known.
    pub has_fields: bool,
}

/// All the keys of one source, parents first.
#[derive(Debug, Default)]
pub struct Keys(pub Vec<Key>);

impl Keys {
    pub fn of(source: &Source, sources: &SourceMap) -> Keys {
        let mut keys = Keys::default();
        match source {
            Source::Chart(chart) => keys.add_chart(chart, sources),
            Source::Package(package) => {
                // Without types to read, it has no known keys.
                _ = package.inspect(|root| {
                    keys.add_fields(root.lookup(&["#Values"])?, &[], sources);
                    Ok(())
                });
                let parent = package.parent_of_charts().ok().flatten();
                parent.iter().for_each(|parent| keys.add_chart(parent, sources));
            }
        }
        keys
    }

    fn add_chart(&mut self, chart: &std::sync::Arc<Chart>, sources: &SourceMap) {
        let shapes =
            cuechart_analyze::shapes_of(chart).unwrap_or_else(|| Shapes::unknown(&chart.values).into());
        let file = chart.values_file.as_ref().and_then(|file| sources.get(file.id));
        let comments = file.as_deref().map(|file| (file.id, Comments::of(file)));
        let comment = |key: Span| match &comments {
            Some((id, comments)) if key.file == *id => {
                let above = comments.above(key);
                above.rsplit(Option::is_none).next().unwrap_or_default().iter().flatten().copied().collect()
            }
            _ => String::new(),
        };
        let mut pending: Vec<(ShapeId, Vec<Str>)> = vec![(Shapes::ROOT, Vec::new())];
        while let Some((id, path)) = pending.pop() {
            let shape = &shapes[id];
            let items =
                shape.element.filter(|_| shape.default.as_list().is_none()).map(|item| (ANY.into(), item));
            let inner = shape.fields.iter().cloned().chain(items).rev();
            pending.extend(inner.map(|(key, field)| (field, [&path[..], &[key]].concat())));
            // A loop that reads its items by key shows no other key of theirs.
            let is_table =
                !shape.uses.is_whole && shape.element.is_some_and(|item| !shapes[item].fields.is_empty());
            if !path.is_empty() {
                let (default, is_open) =
                    (shape.default.clone(), shape.shows_any_key() && !shape.is_chart && !is_table);
                let has_fields = !shape.fields.is_empty();
                self.0.push(Key { path, default, comment: comment(shape.key_span), is_open, has_fields });
            }
        }
    }

    fn add_fields(&mut self, value: Value<'_>, path: &[Str], sources: &SourceMap) {
        for field in fields(value).into_iter().filter(|_| path.len() < DEEPEST) {
            let path = [path, &[field.name.into()]].concat();
            let has_fields = !fields(field.value).is_empty();
            let default =
                field.value.default().filter(|_| !has_fields).and_then(|default| default.export().ok());
            self.0.push(Key {
                path: path.clone(),
                default: default.unwrap_or_else(|| {
                    if has_fields { cuechart_data::Map::new().into() } else { Node::default() }
                }),
                comment: comment_above(field.span, sources).join(" "),
                // No package declares this key.
                is_open: field.value.allows("\0"),
                has_fields,
            });
            self.add_fields(field.value, &path, sources);
        }
    }

    /// The key at `path`.
    pub fn get(&self, path: &[Str]) -> Option<&Key> {
        let exact = self.0.iter().find(|key| key.path == path);
        exact.or_else(|| self.0.iter().find(|key| key.path.len() == path.len() && key.leads_to(path)))
    }

    /// Whether a value at `path` may have an effect.
    pub fn admits(&self, path: &[Str]) -> bool {
        self.0.iter().any(|key| key.leads_to(path) && (key.is_open || key.path.len() == path.len()))
    }
}

fn fields(value: Value<'_>) -> Vec<cuechart_cue::Field<'_>> {
    let structs = value.alternatives().into_iter().filter(|(one, _)| one.kinds() == Kinds::STRUCT);
    structs.map(|(one, _)| one.fields()).max_by_key(Vec::len).unwrap_or_default()
}

impl Key {
    /// Whether `path` starts with this key's.
    fn leads_to(&self, path: &[Str]) -> bool {
        self.path.len() <= path.len() && self.path.iter().zip(path).all(|(own, key)| own == key || own == ANY)
    }

    /// Its path, with the keys of `other` in place of each [`ANY`]. `None` if `other` is not in the same map.
    pub fn path_like(&self, other: &[Str]) -> Option<Vec<Str>> {
        let mut path = self.path.clone();
        for at in (0..path.len()).filter(|&at| self.path[at] == ANY) {
            path[at] = other.get(at).filter(|_| other[..at] == path[..at])?.clone();
        }
        Some(path)
    }
}

/// The words of some keys or of a comment: `podAnnotations` has `pod` and `annotation`.
pub fn words<'t>(texts: impl IntoIterator<Item = &'t str>) -> Vec<String> {
    let mut found = Vec::new();
    for run in texts.into_iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric())) {
        let letters: Vec<char> = run.chars().collect();
        for word in letters.chunk_by(|a, b| !(a.is_lowercase() && b.is_uppercase())) {
            let word: String = word.iter().flat_map(|letter| letter.to_lowercase()).collect();
            found.push(
                word.strip_suffix('s').filter(|rest| rest.len() > 2).map_or(word.clone(), String::from),
            );
        }
    }
    found
}

/// The share of their words that two lists have in common.
pub fn overlap(a: &[String], b: &[String]) -> f64 {
    let [a, b] = [a, b].map(BTreeSet::from_iter);
    a.intersection(&b).count() as f64 / a.union(&b).count().max(1) as f64
}

/// How much two paths look alike, by their words, their last keys and their first. The most is about six.
pub fn likeness(a: &[Str], b: &[Str]) -> f64 {
    let [all, last] = [usize::MAX, 1].map(|keys| {
        let [a, b] = [a, b].map(|path| words(path.iter().rev().take(keys).map(Str::as_str)));
        overlap(&a, &b)
    });
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    3.0 * all + 2.0 * last + 0.5 * shared.min(3) as f64
}

/// Such as `a.b["c.d"]`.
pub fn shown(path: &[Str]) -> cuechart_data::Path {
    cuechart_data::Path(path.iter().cloned().map(cuechart_data::Step::Key).collect())
}
