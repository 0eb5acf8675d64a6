//! What a server-side apply will make of an object, worked out here.
//!
//! A dry run cannot show it while the owners of the fields are still to be rewritten. The result lacks
//! the server's defaults, and so is only something to ask the server about.

use cuechart_data::{Map, Node, Value};

use super::managed::{Field, Fields, names};
use crate::nodes::entries;

/// `live` after `body` is applied by the owner of `ours`, while others own `theirs`.
pub(super) fn applied(live: &Node, body: &Node, ours: &Fields, theirs: &Fields) -> Node {
    let mut result = live.clone();
    let is_unwanted = |field: &Field| {
        field.find(body).is_none() && !theirs.contains(field) && field.inside(theirs).next().is_none()
    };
    for field in ours.iter().filter_map(|field| field.lineage().find(is_unwanted)) {
        field.remove_from(&mut result);
    }
    overlaid(&result, body, &Field(Vec::new()), &ours.union(theirs).cloned().collect())
}

/// The server has no other way to say how a map or a list merges than by the fields that it has noted.
fn overlaid(live: &Node, body: &Node, at: &Field, noted: &Fields) -> Node {
    let has_parts = at.inside(noted).next().is_some();
    match (&live.value, &body.value) {
        (Value::Map(old), Value::Map(new)) if has_parts || new.is_empty() || !noted.contains(at) => {
            let mut merged = Map::clone(old);
            for (key, inner) in new.iter() {
                let value = old.get(key).map(|old| overlaid(old, inner, &at.below(&[key]), noted));
                merged.insert(key.clone(), value.unwrap_or_else(|| inner.clone()));
            }
            merged.into()
        }
        (Value::List(old), Value::List(new)) if has_parts => {
            let key =
                |item: &Node| at.inside(noted).map(|field| &field.0[at.0.len()]).find(|key| names(key, item));
            let merge = |item: &Node| {
                let Some(key) = key(item) else { return item.clone() };
                let mut same = old.iter().filter(|old| names(key, old));
                match (same.next(), same.next(), new.iter().filter(|new| names(key, new)).count()) {
                    (Some(old), None, 1) => overlaid(old, item, &at.join(key.clone()), noted),
                    _ => item.clone(),
                }
            };
            let is_extra = |item: &&Node| key(item).is_none_or(|key| !new.iter().any(|new| names(key, new)));
            new.iter().map(merge).chain(old.iter().filter(is_extra).cloned()).collect::<Vec<_>>().into()
        }
        _ => body.clone(),
    }
}

/// The JSON merge patch that turns `old` into `new`.
pub(super) fn merge_patch(old: &Node, new: &Node) -> Node {
    if old.as_map().and(new.as_map()).is_none() {
        return new.clone();
    }
    let gone = entries(old).filter(|(key, _)| new.get(key).is_none()).map(|(key, _)| (key, Node::default()));
    let changed = entries(new).filter_map(|(key, inner)| match old.get(key) {
        Some(old) => (old != inner).then(|| (key, merge_patch(old, inner))),
        None => Some((key, inner.clone())),
    });
    gone.chain(changed).collect::<Map>().into()
}
