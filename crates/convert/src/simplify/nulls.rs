//! Null apart from absent.
//!
//! CUE cannot take a default out of a struct. So where Helm's values lack a declared key, the package's hold null.
//! Most uses cannot tell, since Kubernetes takes null for absent. Those that can, such as `len`, a loop or a test
//! for an empty map, get the data with such nulls pruned, and with every null that the template itself wrote.

use cuechart_analyze::{ShapeId, Shapes};
use cuechart_data::Kinds;

use cuechart_term::{Function, Head, Id, Input, Monoid};

use super::Simplifier;

/// How much of some data a use looks at.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reach {
    Keys,
    /// All of a template's dot but `Values`, which cuechart restores by itself.
    BesideValues,
    All,
}

impl Simplifier<'_> {
    /// Joins the pieces of what may be a map. A null in one that may repeat an earlier key wins, and so has to be a true one.
    pub(super) fn overlay(&mut self, monoid: Monoid, pieces: Vec<Id>) -> Id {
        let mut pieces = if monoid == Monoid::Map { self.with_fallbacks_first(pieces) } else { pieces };
        let (mut keys, mut has_unknown) = (rustc_hash::FxHashSet::default(), false);
        for piece in &mut pieces {
            let own = self.ir.known_keys(*piece);
            if has_unknown
                || own.as_ref().map_or(!keys.is_empty(), |own| own.iter().any(|key| keys.contains(key)))
            {
                *piece = self.with_true_nulls(*piece, Reach::Keys);
            }
            has_unknown |= own.is_none();
            keys.extend(own.unwrap_or_default());
        }
        self.ir.build(Head::Join(monoid), &pieces)
    }

    /// Whether each round of a loop over a map gives one field under its own key, so that none repeats another's.
    pub(super) fn keeps_keys(&self, binder: Id, round: Id) -> bool {
        let is_own = |key: Id| *self.ir.head(key) == Head::Key && self.ir.arg(key, 0) == binder;
        *self.ir.head(round) == Head::Entry && is_own(self.ir.arg(round, 0))
    }

    /// Data for a use in which null and absent differ.
    pub(super) fn with_true_nulls(&mut self, data: Id, reach: Reach) -> Id {
        if let Some(&known) = self.exact.get(&(data, reach)) {
            return known;
        }
        let (head, mut args) = (self.ir.head(data).clone(), self.ir.args(data).to_vec());
        let parts = match &head {
            _ if !self.ir.kinds(data).may_be(if reach == Reach::Keys {
                Kinds::MAP
            } else {
                Kinds::COLLECTION
            }) =>
            {
                return data;
            }
            _ if self.demand_true_nulls(data, reach) => return data,
            Head::Get | Head::Sure | Head::Input(_)
                if self.key_at(data).is_some_and(|shape| show_nulls(self.shapes, shape, reach)) =>
            {
                let defaults = self.defaults_of(data);
                return self.ir.call(Function::Prune, &[data, defaults]);
            }
            Head::Entry if reach == Reach::Keys => 0..0,
            Head::Entry
                if reach == Reach::BesideValues
                    && self.ir.as_str(args[0]).is_some_and(|key| key == "Values") =>
            {
                return data;
            }
            Head::If | Head::For(_) | Head::Entry => 1..args.len(),
            Head::Join(_) | Head::Item => 0..args.len(),
            Head::Call(name) if name.merges() => 0..args.len(),
            Head::Call(
                Function::TplYaml
                | Function::Render
                | Function::Reread
                | Function::Omit
                | Function::Pick
                | Function::Subchart,
            ) => 0..1,
            Head::Sure | Head::OrNull | Head::Opaque => 0..1,
            Head::Get if self.key_at(data).is_none() => {
                args[0] = self.with_true_nulls(args[0], Reach::All);
                0..0
            }
            _ => return data,
        };
        for position in parts {
            args[position] = self.with_true_nulls(args[position], reach);
        }
        if head == Head::Entry
            && *self.ir.head(args[1]) == Head::If
            && self.ir.kinds(args[1]).may_be(Kinds::NULL)
        {
            args[1] = self.ir.raw(Head::OrNull, &[args[1]]);
        }
        let built = if args[..] == self.ir.args(data)[..] { data } else { self.ir.build(head, &args) };
        self.ir.inherit_name(data, built);
        self.exact.insert((data, reach), built);
        built
    }

    /// Whether a map may hold one of the values that has keys of its own.
    pub(super) fn has_inner_map(&self, map: Id) -> bool {
        let follow = |id: Id| match self.ir.head(id) {
            Head::Call(name) if name.merges() => usize::MAX,
            Head::If | Head::Join(Monoid::Map) | Head::Sure => usize::MAX,
            _ => 0,
        };
        let shapes = self.ir.reachable(&[map], follow).into_iter().filter_map(|part| self.ir.shape(part));
        let mut fields = shapes
            .filter_map(|shape| self.types.members(shape))
            .flatten()
            .flat_map(|key| &self.shapes[key].fields);
        fields.any(|&(_, field)| !self.shapes[field].fields.is_empty())
    }

    /// The key of the values that a term is, unless it may be one of several.
    fn key_at(&self, data: Id) -> Option<ShapeId> {
        self.ir.shape(data).filter(|&shape| self.types.key(shape).is_some())
    }

    /// The part of `#Values` that says which of a map's keys have defaults, or else null.
    fn defaults_of(&mut self, value: Id) -> Id {
        let is_map = self.ir.default_of(value).is_some_and(|default| default.as_map().is_some());
        let (Some(path), true) = (self.ir.values_path(value), is_map) else { return self.ir.null() };
        let defaults = path.iter().fold(self.ir.input(Input::Defaults), |map, key| self.ir.field(map, key));
        self.key_at(value).map_or(defaults, |map| self.deletable(map, defaults))
    }

    /// The `defaults` of a map without those that only a subchart's parent gave, which a null does not delete.
    fn deletable(&mut self, map: ShapeId, defaults: Id) -> Id {
        let shapes = self.shapes;
        let (mut keys, mut inner) = (Vec::new(), Vec::new());
        for (key, field) in shapes[map].fields.iter().filter(|(_, field)| shapes.has_parents_default(*field))
        {
            let key = self.ir.str(key);
            keys.push(key);
            if !shapes[*field].is_from_parent {
                let own = self.ir.get(defaults, key);
                let own = self.deletable(*field, own);
                inner.push(self.ir.entry(key, own));
            }
        }
        match () {
            () if keys.is_empty() => defaults,
            () if shapes[map].is_from_parent => self.ir.empty(Monoid::Map),
            () => {
                let keys = self.ir.list(&keys);
                inner.insert(0, self.ir.call(Function::Omit, &[defaults, keys]));
                self.ir.join(Monoid::Map, &inner)
            }
        }
    }
}

/// Makes optional the keys of a map that have no default, so that a null there is the user's. Tells whether some
/// key has a default.
pub fn show_nulls(shapes: &Shapes, map: ShapeId, reach: Reach) -> bool {
    for &(_, field) in &shapes[map].fields {
        shapes[field].shows_null.store(true, std::sync::atomic::Ordering::Relaxed);
        if reach != Reach::Keys {
            show_nulls(shapes, field, reach);
        }
    }
    shapes[map].fields.iter().any(|&(_, field)| !shapes[field].default.is_null())
}
