//! Small conveniences on plain data.

use cuechart_data::{Map, Node, Step};

/// The list under nested `keys`; empty if there is none.
pub(crate) fn items<'n>(node: &'n Node, keys: &[&str]) -> &'n [Node] {
    node.get_in(keys).and_then(|items| items.as_list()).unwrap_or_default()
}

/// The entries of `node`; none if it is not a map.
pub(crate) fn entries(node: &Node) -> impl Iterator<Item = (&str, &Node)> {
    node.as_map().into_iter().flat_map(Map::iter).map(|(key, inner)| (key.as_str(), inner))
}

/// Sets the value under nested `keys`, making maps on the way.
pub(crate) fn set(node: &mut Node, keys: &[&str], value: impl Into<Node>) {
    let Some((key, rest)) = keys.split_first() else {
        *node = value.into();
        return;
    };
    if node.as_map().is_none() {
        *node = Map::new().into();
    }
    if let Some(map) = node.as_map_mut() {
        set(map.get_or_insert_with(key, Node::default), rest, value);
    }
}

pub(crate) fn from_json(value: serde_json::Value) -> Node {
    serde_json::from_value(value).unwrap_or_default()
}

/// Removes what is at `steps`, if anything is.
pub(crate) fn remove(node: &mut Node, steps: &[Step]) -> Option<Node> {
    match steps {
        [] => None,
        [Step::Key(key)] => node.as_map_mut()?.remove(key),
        [Step::Index(at)] => {
            node.as_list_mut().filter(|items| *at < items.len()).map(|items| items.remove(*at))
        }
        [Step::Key(key), rest @ ..] => remove(node.as_map_mut()?.get_mut(key)?, rest),
        [Step::Index(at), rest @ ..] => remove(node.as_list_mut()?.get_mut(*at)?, rest),
    }
}
