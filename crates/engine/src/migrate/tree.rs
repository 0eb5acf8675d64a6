//! Values as paths and leaves.

use cuechart_data::{Entry, Map, Node, Span, Str};

use super::search::Item;

/// Sets the value at `path`. Whatever is in the way and is no map is replaced.
pub fn put(values: &mut Node, path: &[Str], value: Node) {
    put_at(values, path, value, Span::NONE);
}

fn put_at(values: &mut Node, path: &[Str], value: Node, key_span: Span) {
    let Some((key, rest)) = path.split_first() else { return *values = value };
    if values.as_map().is_none() {
        *values = Map::new().into();
    }
    let Some(map) = values.as_map_mut() else { return };
    if !map.contains_key(key) {
        map.insert_entry(Entry { key: key.clone(), key_span, node: Node::default() });
    }
    if let Some(inner) = map.get_mut(key) {
        put_at(inner, rest, value, key_span);
    }
}

/// Removes the value at `path`, and the maps that held nothing else.
pub fn take(values: &mut Node, path: &[Str]) {
    let Some(((key, rest), map)) = path.split_first().zip(values.as_map_mut()) else { return };
    let Some(inner) = map.get_mut(key) else { return };
    take(inner, rest);
    if rest.is_empty() || inner.as_map().is_some_and(Map::is_empty) {
        map.remove(key);
    }
}

pub fn get<'n>(values: &'n Node, path: &[Str]) -> Option<&'n Node> {
    path.iter().try_fold(values, |map, key| map.get(key))
}

/// The values that have these items, each at its present place.
pub fn of<'i>(items: impl IntoIterator<Item = &'i Item>) -> Node {
    let mut values = Map::new().into();
    for item in items {
        // An empty map must not replace one that other items have moved into.
        if !(item.value.as_map().is_some() && get(&values, item.place()).is_some()) {
            put_at(&mut values, item.place(), item.value.clone(), item.key_span);
        }
    }
    values
}
