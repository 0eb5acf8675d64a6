//! The types of the values, and those of the definitions' parameters and results.
//!
//! A parameter admits whatever its arguments do. If each argument is a key of the values, so are its fields.

use std::cell::RefCell;
use std::rc::Rc;

use cuechart_analyze::{Shape, ShapeId, Shapes};
use cuechart_data::{Kinds, Node, Str};
use cuechart_term::{Head, Id, Ir, Monoid, Typing};
use rustc_hash::FxHashMap;

/// The shapes from this number on are unions.
const FIRST_UNION: u32 = 1 << 30;

pub struct Types {
    pub shapes: Rc<Shapes>,
    unions: RefCell<Vec<Union>>,
    /// The fields of unions, and under no key their items.
    inside: RefCell<FxHashMap<(ShapeId, Option<Str>), ShapeId>>,
    parameters: RefCell<FxHashMap<u32, ShapeId>>,
    results: RefCell<FxHashMap<u32, ShapeId>>,
    /// The keys of the results that are maps.
    keys: RefCell<FxHashMap<ShapeId, Vec<Str>>>,
}

#[derive(Clone)]
struct Union {
    kinds: Kinds,
    /// The keys of the values that it may be, if every map that it may be is one.
    keys: Option<Vec<ShapeId>>,
    /// Whether its deleted defaults are taken out, so that any field may be missing.
    is_pruned: bool,
}

impl Types {
    pub fn new(shapes: Rc<Shapes>) -> Types {
        let (unions, inside, parameters, results, keys) = Default::default();
        Types { shapes, unions, inside, parameters, results, keys }
    }

    fn add(&self, union: Union) -> ShapeId {
        let mut unions = self.unions.borrow_mut();
        unions.push(union);
        ShapeId(FIRST_UNION + unions.len() as u32 - 1)
    }

    fn union(&self, shape: ShapeId) -> Option<Union> {
        Some(self.unions.borrow()[shape.0.checked_sub(FIRST_UNION)? as usize].clone())
    }

    fn declared_field(&self, map: ShapeId, key: &str) -> Option<ShapeId> {
        self.shapes
            .field(map, key)
            .filter(|_| self.shapes[map].item_kinds.is_none_or(|kinds| kinds == Kinds::MAP))
    }

    /// A type for any of some terms of `ir`.
    fn of_terms(&self, ir: &Ir, terms: &[Id], keys: Option<Vec<ShapeId>>, is_pruned: bool) -> ShapeId {
        let kinds = terms.iter().fold(Kinds::NONE, |all, &term| all | ir.kinds(term));
        let shape = self.add(Union { kinds, keys, is_pruned });
        if kinds.within(Kinds::LIST | Kinds::NULL) {
            let lists = terms.iter().filter(|&&list| ir.kinds(list).may_be(Kinds::LIST));
            let kinds = lists.fold(Kinds::NONE, |all, &list| all | ir.element_kinds(list));
            let written = terms.iter().flat_map(|&list| ir.pieces(Monoid::List, list));
            let own =
                |item: Id| self.members(ir.shape((*ir.head(item) == Head::Item).then(|| ir.arg(item, 0))?)?);
            let keys = written.map(own).collect::<Option<Vec<_>>>().map(|keys| keys.concat());
            let items = self.add(Union { kinds, keys, is_pruned });
            self.inside.borrow_mut().extend((!kinds.is_none()).then_some(((shape, None), items)));
        }
        shape
    }

    /// Gives a parameter the type of its `arguments`.
    pub fn set_parameter(&self, number: u32, ir: &Ir, arguments: &[Id], is_pruned: bool) {
        let maps = arguments.iter().filter(|&&argument| ir.kinds(argument).may_be(Kinds::MAP));
        let keys = maps.map(|&map| ir.shape(map)).collect();
        let shape = self.of_terms(ir, arguments, keys, is_pruned);
        self.parameters.borrow_mut().insert(number, shape);
    }

    /// Notes what a definition gives.
    pub fn set_result(&self, number: u32, ir: &Ir, body: Id) {
        let is_pruned =
            ir.terms(&[body]).iter().any(|&term| ir.shape(term).is_some_and(|shape| self.is_pruned(shape)));
        let (shape, keys) = (self.of_terms(ir, &[body], None, is_pruned), ir.known_keys(body));
        self.keys.borrow_mut().extend(keys.map(|keys| (shape, keys)));
        self.results.borrow_mut().insert(number, shape);
    }

    /// The key of the values that a shape is, unless it is a union.
    pub fn key(&self, shape: ShapeId) -> Option<&Shape> {
        (shape.0 < FIRST_UNION).then(|| &self.shapes[shape])
    }

    /// The keys of the values that a shape may be, if it can be nothing else that has fields.
    pub fn members(&self, shape: ShapeId) -> Option<Vec<ShapeId>> {
        self.union(shape).map_or(Some(vec![shape]), |union| union.keys)
    }

    /// Whether its deleted defaults have been taken out.
    pub fn is_pruned(&self, shape: ShapeId) -> bool {
        self.union(shape).is_some_and(|union| union.is_pruned)
    }

    /// Whether the map above may lack it.
    pub fn is_optional(&self, shape: ShapeId) -> bool {
        self.is_pruned(shape)
            || self.members(shape).is_none_or(|keys| keys.iter().any(|&key| self.shapes[key].is_optional()))
    }

    /// The one empty value that it admits, if there is only one.
    pub fn only_empty(&self, shape: ShapeId) -> Option<&Node> {
        self.key(shape)?.only_empty()
    }

    /// Whether it is never an empty map.
    pub fn stays_filled(&self, shape: ShapeId) -> bool {
        let is_filled =
            |keys: Vec<ShapeId>| !keys.is_empty() && keys.iter().all(|&key| self.shapes[key].stays_filled);
        !self.is_pruned(shape) && self.members(shape).is_some_and(is_filled)
    }
}

impl Typing for Types {
    fn field(&self, map: ShapeId, key: &str) -> Option<ShapeId> {
        let Some(Union { keys, is_pruned, .. }) = self.union(map) else {
            return self.declared_field(map, key);
        };
        let place = (map, Some(key.into()));
        if let Some(&known) = self.inside.borrow().get(&place) {
            return Some(known);
        }
        let keys: Vec<ShapeId> =
            keys?.into_iter().map(|map| self.declared_field(map, key)).collect::<Option<_>>()?;
        let absent = if is_pruned { Kinds::NULL } else { Kinds::NONE };
        let kinds = keys.iter().fold(absent, |all, &key| all | self.shapes[key].declared_kinds());
        let field = self.add(Union { kinds, keys: Some(keys), is_pruned });
        self.inside.borrow_mut().insert(place, field);
        Some(field)
    }

    fn kinds(&self, shape: ShapeId) -> Kinds {
        self.union(shape).map_or_else(|| self.shapes[shape].declared_kinds(), |union| union.kinds)
    }

    fn element(&self, collection: ShapeId) -> Option<ShapeId> {
        match self.key(collection) {
            Some(_) => self.shapes.typed_item(collection),
            None => self.inside.borrow().get(&(collection, None)).copied(),
        }
    }

    fn is_filled(&self, shape: ShapeId, kinds: Kinds) -> bool {
        kinds == Kinds::MAP && self.stays_filled(shape) || self.key(shape).is_some_and(|key| key.falls_back)
    }

    fn any_of(&self, shapes: &[ShapeId]) -> Option<ShapeId> {
        let keys = shapes.iter().map(|&shape| self.members(shape)).collect::<Option<Vec<_>>>()?.concat();
        let kinds = shapes.iter().fold(Kinds::NONE, |all, &shape| all | self.kinds(shape));
        let is_pruned = shapes.iter().any(|&shape| self.is_pruned(shape));
        Some(self.add(Union { kinds, keys: Some(keys), is_pruned }))
    }

    fn parameter(&self, number: u32) -> Option<ShapeId> {
        self.parameters.borrow().get(&number).copied()
    }

    fn result(&self, number: u32) -> Option<ShapeId> {
        self.results.borrow().get(&number).copied()
    }

    fn keys(&self, map: ShapeId) -> Option<Vec<Str>> {
        self.keys.borrow().get(&map).cloned()
    }
}
