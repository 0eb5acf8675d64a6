//! Inputs that are being put together, one demand after another.

use std::hash::BuildHasher;

use cuechart_data::{Kinds, Map, Node, Step, yaml};

use crate::samples;
use cuechart_analyze::{ShapeId, Shapes};
use cuechart_term::is_truthy;

/// What a value should be.
#[derive(Clone, Debug, PartialEq)]
pub enum Want {
    Filled,
    Empty,
    Present,
    Absent,
    Equal(Node),
    Unequal(Node),
    Of(Kinds),
}

impl Want {
    pub fn truth(holds: bool) -> Want {
        if holds { Want::Filled } else { Want::Empty }
    }

    pub fn holds(&self, found: Option<&Node>) -> bool {
        // A number and its text are alike to the conditions that print them first.
        let is_same = |wanted: &Node| {
            found.is_some_and(|found| {
                found == wanted
                    || yaml::key_text(found).is_some_and(|text| Some(text) == yaml::key_text(wanted))
            })
        };
        match self {
            Want::Filled | Want::Empty => {
                found.is_some_and(|found| is_truthy(found)) == (*self == Want::Filled)
            }
            Want::Present | Want::Absent => found.is_some() == (*self == Want::Present),
            Want::Equal(wanted) => is_same(wanted),
            Want::Unequal(unwanted) => !is_same(unwanted),
            Want::Of(kinds) => kinds.may_be(found.map_or(Kinds::NULL, |found| Kinds::of(found))),
        }
    }
}

/// The values of a whole tree of charts, with the release and the cluster.
#[derive(Clone, Default)]
pub struct Draft {
    /// With the defaults.
    pub values: Node,
    pub is_upgrade: bool,
    /// What the cluster serves besides Kubernetes' own.
    pub apis: Vec<Node>,
    /// What later demands must not undo.
    pub pins: Vec<Pin>,
}

/// A demand that has been met.
#[derive(Clone)]
pub struct Pin {
    path: Vec<Step>,
    /// A hash of each start of the path. A large chart has thousands of pins, and each change asks them all.
    starts: Vec<u64>,
    want: Want,
}

fn starts(path: &[Step]) -> Vec<u64> {
    (1..=path.len()).map(|length| rustc_hash::FxBuildHasher.hash_one(&path[..length])).collect()
}

impl Draft {
    /// Makes the value at `path` what is wanted, if that undoes nothing. An index stands for the first item of a
    /// list or a map. After a failure the draft may have changed.
    pub fn demand(&mut self, shapes: &Shapes, path: &[Step], want: &Want) -> bool {
        let (mut place, mut shape, mut key) = (Vec::new(), Some(Shapes::ROOT), "");
        for step in path {
            let needs_item = matches!(step, Step::Index(_));
            let is_usable = |node: &Node| {
                if needs_item {
                    is_truthy(node) && Kinds::COLLECTION.may_be(Kinds::of(node))
                } else {
                    node.as_map().is_some()
                }
            };
            if !self.values.at(&place).is_some_and(is_usable) {
                if want.holds(None) {
                    return true;
                }
                let container = match needs_item {
                    true => samples::filled(shapes, shape, key, Kinds::COLLECTION),
                    false => shape
                        .is_none_or(|shape| shapes[shape].kinds.may_be(Kinds::MAP))
                        .then(|| Map::new().into()),
                };
                if container.is_none() || !self.set(&place, container) {
                    return false;
                }
            }
            let first_key = self.values.at(&place).and_then(|node| node.as_map()?.keys().next().cloned());
            (shape, key) = match step {
                Step::Key(key) => (shape.and_then(|shape| shapes.field(shape, key)), key.as_str()),
                Step::Index(_) => (shape.and_then(|shape| shapes[shape].element), key),
            };
            place.push(first_key.filter(|_| needs_item).map_or(step.clone(), Step::Key));
        }
        if !want.holds(self.values.at(&place)) {
            let Some(value) = made(shapes, shape, key, self.values.at(&place), want) else { return false };
            if place.is_empty() || !self.set(&place, value) {
                return false;
            }
        }
        let starts = starts(&place);
        if !self.pins.iter().any(|pin| pin.starts.last() == starts.last() && pin.want == *want) {
            self.pins.push(Pin { path: place, starts, want: want.clone() });
        }
        true
    }

    /// Sets or removes a value. Tells whether the pins still hold.
    fn set(&mut self, path: &[Step], value: Option<Node>) -> bool {
        let Some((last, parents)) = path.split_last() else { return false };
        let parent = parents.iter().try_fold(&mut self.values, |node, step| match step {
            Step::Key(key) => node.as_map_mut()?.get_mut(key),
            Step::Index(at) => node.as_list_mut()?.get_mut(*at),
        });
        match (parent, last, value) {
            (Some(parent), Step::Key(key), Some(value)) => {
                _ = parent.as_map_mut().map(|map| map.insert(key.clone(), value))
            }
            (Some(parent), Step::Key(key), None) => _ = parent.as_map_mut().map(|map| map.remove(key)),
            (Some(parent), Step::Index(at), Some(value)) => {
                _ = parent.as_list_mut().and_then(|list| list.get_mut(*at)).map(|item| *item = value)
            }
            _ => return false,
        }
        let own = starts(path);
        let is_touched = |pin: &&Pin| {
            pin.starts.len().min(own.len()).checked_sub(1).is_none_or(|at| pin.starts[at] == own[at])
        };
        self.pins.iter().filter(is_touched).all(|pin| pin.want.holds(self.values.at(&pin.path)))
    }
}

/// A value to put in place of `old`, or `Some(None)` to remove that. Only kinds that the package admits are made.
fn made(
    shapes: &Shapes,
    id: Option<ShapeId>,
    key: &str,
    old: Option<&Node>,
    want: &Want,
) -> Option<Option<Node>> {
    let admitted = id.map_or(Kinds::ANY, |id| shapes[id].kinds);
    let (own, filled) =
        (old.map_or(Kinds::NONE, |old| Kinds::of(old)), |kinds| samples::filled(shapes, id, key, kinds));
    let is_chart = id.is_some_and(|id| shapes[id].is_chart);
    let value = match want {
        _ if is_chart => return None,
        Want::Filled | Want::Present => filled(Kinds::ANY)?,
        Want::Absent => return Some(None),
        // An empty map from the user leaves the defaults in it.
        Want::Empty if own == Kinds::MAP => return Some(None),
        Want::Empty => samples::empty(own)?,
        Want::Of(kinds) => match filled(*kinds - Kinds::NULL) {
            Some(value) => value,
            None => return kinds.may_be(Kinds::NULL).then_some(None),
        },
        Want::Equal(value) => {
            let read = value.as_str().map(|text| Node::from(yaml::resolve(text)));
            read.filter(|read| Kinds::of(read) == own)
                .into_iter()
                .chain([value.clone()])
                .find(|value| admitted.may_be(Kinds::of(value)))?
        }
        Want::Unequal(_) => [filled(own), filled(Kinds::ANY), samples::empty(own)]
            .into_iter()
            .flatten()
            .find(|value| want.holds(Some(value)))?,
    };
    Some(Some(value))
}

/// What a user would give to turn `defaults` into `values`.
pub fn difference(values: &Node, defaults: &Node) -> Node {
    let (Some(new), Some(old)) = (values.as_map(), defaults.as_map()) else { return values.clone() };
    let changed = new.iter().filter(|(key, value)| old.get(key) != Some(value));
    let changed = changed
        .map(|(key, value)| (key.clone(), old.get(key).map_or(value.clone(), |old| difference(value, old))));
    let removed = old.keys().filter(|key| !new.contains_key(key)).map(|key| (key.clone(), Node::default()));
    changed.chain(removed).collect::<Map>().into()
}
