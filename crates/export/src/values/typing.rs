//! The declarations of the values, as the graph asks for them.

use std::cell::RefCell;
use std::rc::Rc;

use cuechart_data::{Kinds, Node};
use cuechart_term::{Budget, Head, Id, Ir, Presence, ShapeId, Typing};
use rustc_hash::FxHashMap;

use super::Declared;

/// The shape of all the values, and of each of them while they are not described.
const TOP: ShapeId = ShapeId(0);

pub struct Declarations {
    /// Each shape that the graph has met, and whether the value may be absent.
    shapes: RefCell<Vec<(Rc<Declared>, bool)>>,
    /// Until then a value may be anything, and null takes it out.
    are_described: bool,
    /// By the numbers of the package's parameters and functions.
    parameters: RefCell<Vec<ShapeId>>,
    results: RefCell<FxHashMap<u32, ShapeId>>,
}

impl Declarations {
    /// With an empty graph in which the values are as declared.
    pub fn graph(values: Option<Rc<Declared>>, budget: &Rc<Budget>) -> (Rc<Declarations>, Ir) {
        let are_described = values.is_some();
        let values = values.unwrap_or_else(|| Rc::new(Declared { kinds: Kinds::ANY, ..Declared::default() }));
        let all = Rc::new(Declarations {
            shapes: RefCell::new(vec![(values, false)]),
            are_described,
            parameters: RefCell::default(),
            results: RefCell::default(),
        });
        let untyped = Ir::new(cuechart_analyze::folder(), Node::default(), Node::default());
        let mut ir = untyped.typed(all.clone(), TOP);
        ir.budget = budget.clone();
        (all, ir)
    }

    /// What is declared about a term, if it is a part of the values.
    pub fn of(&self, ir: &Ir, term: Id) -> Option<Rc<Declared>> {
        ir.shape(term).map(|shape| self.at(shape))
    }

    /// A new parameter of some function.
    pub fn parameter(&self, ir: &mut Ir, declared: Declared) -> Id {
        let (shape, number) = (self.add(Rc::new(declared), false), self.parameters.borrow().len());
        self.parameters.borrow_mut().push(shape);
        ir.raw(Head::Parameter(number as u32), &[])
    }

    /// Says what the calls of a function give from now on.
    pub fn set_result(&self, function: u32, declared: Declared) {
        self.results.borrow_mut().insert(function, self.add(Rc::new(declared), false));
    }

    fn at(&self, shape: ShapeId) -> Rc<Declared> {
        self.shapes.borrow()[shape.0 as usize].0.clone()
    }

    fn add(&self, declared: Rc<Declared>, may_be_absent: bool) -> ShapeId {
        let mut all = self.shapes.borrow_mut();
        all.push((declared, may_be_absent));
        ShapeId(all.len() as u32 - 1)
    }
}

impl Typing for Declarations {
    fn field(&self, map: ShapeId, key: &str) -> Option<ShapeId> {
        let declared = self.at(map).field(key).map(|field| self.add(field.clone(), field.default.is_none()));
        declared.or((!self.are_described).then_some(TOP))
    }

    fn kinds(&self, shape: ShapeId) -> Kinds {
        let (declared, may_be_absent) = &self.shapes.borrow()[shape.0 as usize];
        if *may_be_absent { declared.kinds | Kinds::NULL } else { declared.kinds }
    }

    fn element(&self, collection: ShapeId) -> Option<ShapeId> {
        let declared = self.at(collection).element().map(|element| self.add(element.clone(), false));
        declared.or((!self.are_described).then_some(TOP))
    }

    fn without(&self, map: ShapeId, keys: &[Node]) -> Option<ShapeId> {
        let rest = self.at(map).without(|key| keys.iter().any(|own| own.as_str() == Some(key)));
        Some(self.add(Rc::new(rest), false))
    }

    fn presence(&self, map: ShapeId, key: &str) -> Option<Presence> {
        let map = self.at(map);
        match map.field(key) {
            None if map.is_closed => Some(Presence::Never),
            None => (map.is_one_of_many || !self.are_described).then_some(Presence::UnlessNull),
            Some(field) if field.is_computed => Some(Presence::Never),
            Some(field) if field.default.is_some() => Some(Presence::Always),
            // Where there is no default to delete, null stays as a value if the type admits it.
            Some(field) => (!field.kinds.may_be(Kinds::NULL)).then_some(Presence::UnlessNull),
        }
    }

    fn parameter(&self, number: u32) -> Option<ShapeId> {
        self.parameters.borrow().get(number as usize).copied()
    }

    fn result(&self, number: u32) -> Option<ShapeId> {
        self.results.borrow().get(&number).copied()
    }

    fn only_value(&self, shape: ShapeId) -> Option<Node> {
        self.at(shape).frozen.clone()
    }
}
