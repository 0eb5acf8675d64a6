//! What a graph can be told about the values.

use cuechart_data::{Kinds, Node, Str};

/// One key of the values, among their types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShapeId(pub u32);

/// When a map has a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// Even if the user deletes it.
    Always,
    /// Whatever the user gives.
    Never,
    /// Null is how the key is taken out.
    UnlessNull,
}

/// The types of the values. A method that gives `None` lets the graph assume nothing.
pub trait Typing {
    /// The key of a map, if it is declared.
    fn field(&self, map: ShapeId, key: &str) -> Option<ShapeId>;
    /// What a key admits, with null if it may be absent.
    fn kinds(&self, shape: ShapeId) -> Kinds;

    /// What a loop over a list or a map visits, if that is all alike.
    fn element(&self, _collection: ShapeId) -> Option<ShapeId> {
        None
    }

    /// A map less some of its keys.
    fn without(&self, _map: ShapeId, _keys: &[Node]) -> Option<ShapeId> {
        None
    }

    /// When a map has a key.
    fn presence(&self, _map: ShapeId, _key: &str) -> Option<Presence> {
        None
    }

    /// The type of a [`Head::Parameter`](crate::Head::Parameter).
    fn parameter(&self, _number: u32) -> Option<ShapeId> {
        None
    }

    /// The type of a [`Head::Apply`](crate::Head::Apply), if that is not just text.
    fn result(&self, _number: u32) -> Option<ShapeId> {
        None
    }

    /// Every key that a map may have, if they are known.
    fn keys(&self, _map: ShapeId) -> Option<Vec<Str>> {
        None
    }

    /// Whether a key, where it has one of these kinds, is best tested only for null, since it is never empty otherwise.
    fn is_filled(&self, _shape: ShapeId, _kinds: Kinds) -> bool {
        false
    }

    /// A type for what may be any of these.
    fn any_of(&self, _shapes: &[ShapeId]) -> Option<ShapeId> {
        None
    }

    /// The only value that a key can have.
    fn only_value(&self, _shape: ShapeId) -> Option<Node> {
        None
    }
}
