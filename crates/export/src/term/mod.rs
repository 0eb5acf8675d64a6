//! What a chart computes, as pure terms over Helm's top-level dot.
//!
//! The constructors simplify as they build, so whatever does not depend on the values, the release or
//! the cluster ends as a constant. Reading a field that is not there gives null.

mod budget;
mod calls;
mod collections;
mod data;
mod known;
mod logic;

use std::ops::Deref;
use std::rc::Rc;

pub use budget::Budget;
pub use cuechart_data::dag::Id;
use cuechart_data::dag::{Dag, union};
use cuechart_data::limits::NESTING;
use cuechart_data::{Kinds, Str};
use cuechart_helm::{RenderOptions, Runner};
pub use known::Known;
use rustc_hash::FxHashMap;

use crate::values::Declared;

/// How many times as deep as data a term may nest. Walks over terms recurse, so this bounds the stack.
const LEVELS_PER_NESTING: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Null,
    Bool(bool),
    Int(i64),
    /// The bits of an `f64`.
    Float(u64),
    Str(Str),
    /// Helm's top-level dot.
    Root,
    /// `[collection]`. Binds the three variables below; the number is how many loops are around it.
    Loop(u32),
    /// `[loop]`
    Element,
    /// `[loop]`: a map's key or a list's index.
    Key,
    /// `[loop]`: inside [`Head::Steps`], the state before this round.
    State,
    /// `[loop, body]`: the bodies of all rounds, joined.
    For(Monoid),
    /// `[loop, first, next]`: the list of the states before each round and after the last.
    Steps,
    /// `[map or null, key]`, or `[list, index]`
    Get,
    /// `[value]` if it is a map, and otherwise an empty one.
    AsMap,
    /// `[value]` if it is a list, and otherwise an empty one.
    AsList,
    /// `[condition, then, else]`
    If,
    /// Later arguments may rely on earlier ones.
    And,
    Or,
    Not,
    /// `[value]`: Go's test for a value that is not empty.
    Truthy,
    Equal,
    /// `[value]`
    Is(Kinds),
    /// Pieces in order. In a map, a later key wins unless it holds null.
    Join(Monoid),
    /// `[value]`: a list of one.
    Item,
    /// `[key, value]`: a map of one.
    Entry,
    /// `[value]` as text: nothing for null, and no exponent in a whole number.
    Show,
    /// One of Helm's functions, and the kinds of its result.
    Call(Str, Kinds),
    /// A function in `runtime.tpl`.
    Runtime(&'static str, Kinds),
    /// `[name, call]`: a call that draws at random, made once for each name.
    Draw,
    /// `[message]`
    Fail,
    /// No value. Only values that the package refuses lead here.
    Undefined,
    /// Code that no template can express, by its number among the evaluator's problems.
    Unsupported(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Monoid {
    Text,
    List,
    Map,
}

impl Monoid {
    pub fn kinds(self) -> Kinds {
        match self {
            Monoid::Text => Kinds::STRING,
            Monoid::List => Kinds::LIST,
            Monoid::Map => Kinds::MAP,
        }
    }
}

struct Facts {
    kinds: Kinds,
    declared: Option<Rc<Declared>>,
    /// Whether it is a part of the values, unchanged.
    is_input: bool,
    /// The loops that it depends on.
    free: Box<[Id]>,
    is_constant: bool,
    height: usize,
    /// How many tests it has if it is a condition, written out in full.
    tests: usize,
}

pub struct Terms {
    dag: Dag<Head>,
    facts: Vec<Facts>,
    root: Rc<Declared>,
    /// Runs functions on constants.
    runner: Runner,
    fields: FxHashMap<(Id, Id), Id>,
    tests: FxHashMap<(Head, Id, Id), Id>,
    pub budget: Rc<Budget>,
    /// What the CUE called a term.
    pub names: FxHashMap<Id, Str>,
}

/// What `data` builds in.
type Graph = Terms;

impl Deref for Terms {
    type Target = Dag<Head>;

    fn deref(&self) -> &Dag<Head> {
        &self.dag
    }
}

impl Terms {
    pub fn new(values: Rc<Declared>, budget: Rc<Budget>) -> Terms {
        Terms {
            dag: Dag::default(),
            facts: Vec::new(),
            root: Rc::new(Declared::root(values)),
            runner: Runner::new(Default::default(), &RenderOptions::default()),
            fields: FxHashMap::default(),
            tests: FxHashMap::default(),
            budget,
            names: FxHashMap::default(),
        }
    }

    /// Adds a term as it is, without simplifying.
    pub fn raw(&mut self, head: Head, args: &[Id]) -> Id {
        self.budget.look(4 + args.len());
        if let Head::Str(text) = &head {
            self.budget.write(text.len());
        }
        let (id, is_new) = self.dag.intern(head, args);
        if is_new {
            self.budget.spend(1);
            self.facts.push(self.learn(id, args));
        }
        id
    }

    fn learn(&self, id: Id, args: &[Id]) -> Facts {
        let head = self.head(id);
        let own = [id];
        let own = matches!(head, Head::Loop(_)).then_some(&own[..]);
        let bound = matches!(head, Head::For(_) | Head::Steps).then(|| args[0]);
        let is_omit = matches!(head, Head::Call(name, _) if name == "omit");
        let is_part = is_omit || matches!(head, Head::Get | Head::AsMap | Head::Loop(_) | Head::Element);
        let is_values =
            || *self.head(args[0]) == Head::Root && self.as_str(args[1]).is_some_and(|key| key == "Values");
        let declared = match head {
            Head::Root => Some(Rc::clone(&self.root)),
            Head::AsMap | Head::Loop(_) => self.declared(args[0]).cloned(),
            Head::Get => self
                .declared(args[0])
                .zip(self.as_str(args[1]))
                .and_then(|(map, key)| map.field(key).cloned()),
            Head::Element => self.declared(args[0]).and_then(|collection| collection.element().cloned()),
            _ if is_omit => {
                let is_omitted =
                    |key: &str| args[1..].iter().any(|&own| self.as_str(own).is_some_and(|own| own == key));
                self.declared(args[0]).map(|map| Rc::new(map.without(is_omitted)))
            }
            _ => None,
        };
        let height = args.iter().map(|arg| self.facts[arg.index()].height + 1).max().unwrap_or(0);
        if height > NESTING.get() * LEVELS_PER_NESTING {
            self.budget.stop(NESTING.error("an expression is nested too deep"));
        }
        Facts {
            height,
            tests: match head {
                Head::And | Head::Or | Head::Not => {
                    args.iter().fold(0, |sum, &arg| self.tests_in(arg).saturating_add(sum))
                }
                _ => 1,
            },
            kinds: self.kinds_of_new(head, args, declared.as_deref()),
            declared,
            is_input: is_part && self.is_input(args[0]) || *head == Head::Get && is_values(),
            free: union(args.iter().map(|&arg| self.free(arg)).chain(own), bound),
            is_constant: head.is_data() && args.iter().all(|&arg| self.is_constant(arg)),
        }
    }

    fn kinds_of_new(&self, head: &Head, args: &[Id], declared: Option<&Declared>) -> Kinds {
        match (head, declared) {
            (Head::Get, Some(declared))
                if declared.default.is_some() && *self.head(args[0]) != Head::AsMap =>
            {
                declared.kinds | self.kinds(args[0]) & Kinds::NULL
            }
            (Head::Get, Some(declared)) => declared.kinds | Kinds::NULL,
            (Head::Element, Some(declared)) => declared.kinds,
            (Head::Element, None) => self.element_kinds(self.arg(args[0], 0)),
            (Head::Null, _) => Kinds::NULL,
            (
                Head::Bool(_) | Head::And | Head::Or | Head::Not | Head::Truthy | Head::Equal | Head::Is(_),
                _,
            ) => Kinds::BOOL,
            (Head::Int(_), _) => Kinds::INT,
            (Head::Float(_), _) => Kinds::FLOAT,
            (Head::Str(_) | Head::Show, _) => Kinds::STRING,
            (Head::Root | Head::AsMap | Head::Entry, _) => Kinds::MAP,
            (Head::Item | Head::AsList | Head::Steps, _) => Kinds::LIST,
            (Head::Join(monoid) | Head::For(monoid), _) => monoid.kinds(),
            (Head::If, _) => self.kinds(args[1]) | self.kinds(args[2]),
            (Head::Call(_, kinds) | Head::Runtime(_, kinds), _) => *kinds,
            (Head::Draw, _) => self.kinds(args[1]),
            (Head::Fail | Head::Undefined, _) => Kinds::NONE,
            (Head::Key, _) => match self.kinds(self.arg(args[0], 0)) & Kinds::COLLECTION {
                Kinds::MAP => Kinds::STRING,
                Kinds::LIST => Kinds::INT,
                _ => Kinds::STRING | Kinds::INT,
            },
            (Head::Get | Head::Loop(_) | Head::State | Head::Unsupported(_), _) => Kinds::ANY,
        }
    }

    pub fn element_kinds(&self, list: Id) -> Kinds {
        let args = self.args(list);
        match self.head(list) {
            Head::Item => self.kinds(args[0]),
            Head::For(Monoid::List) => self.element_kinds(args[1]),
            Head::If if self.is_empty(args[2]) => self.element_kinds(args[1]),
            Head::Join(Monoid::List) => {
                args.iter().fold(Kinds::NONE, |all, &arg| all | self.element_kinds(arg))
            }
            Head::Call(name, _) => match name.as_str() {
                "splitList" | "sortAlpha" | "keys" | "regexFindAll" | "regexSplit" => Kinds::STRING,
                "until" | "untilStep" => Kinds::INT,
                _ => Kinds::ANY,
            },
            _ => self
                .declared(list)
                .and_then(|list| list.element())
                .map_or(Kinds::ANY, |element| element.kinds),
        }
    }

    pub fn kinds(&self, id: Id) -> Kinds {
        self.facts[id.index()].kinds
    }

    pub fn declared(&self, id: Id) -> Option<&Rc<Declared>> {
        self.facts[id.index()].declared.as_ref()
    }

    fn tests_in(&self, id: Id) -> usize {
        self.facts[id.index()].tests
    }

    pub fn is_input(&self, id: Id) -> bool {
        self.facts[id.index()].is_input
    }

    pub fn free(&self, id: Id) -> &[Id] {
        &self.facts[id.index()].free
    }

    pub fn is_constant(&self, id: Id) -> bool {
        self.facts[id.index()].is_constant
    }

    /// Every term that `roots` are made of.
    pub fn parts(&self, roots: &[Id]) -> Vec<Id> {
        self.reachable(roots, |_| usize::MAX)
    }

    /// The arguments, if this is a call of Helm's function `name`.
    pub fn as_call(&self, id: Id, name: &str) -> Option<Rc<[Id]>> {
        matches!(self.head(id), Head::Call(called, _) if called == name).then(|| self.args(id))
    }

    /// The keys from the top-level dot, if the term only selects from that.
    pub fn path(&self, id: Id) -> Option<Vec<Str>> {
        match self.head(id) {
            Head::Root => Some(Vec::new()),
            Head::AsMap => self.path(self.arg(id, 0)),
            Head::Get => {
                let key = self.as_str(self.arg(id, 1))?.clone();
                Some(self.path(self.arg(id, 0))?.into_iter().chain([key]).collect())
            }
            _ => None,
        }
    }

    /// A part of the top-level dot.
    pub fn input(&mut self, path: &[&str]) -> Id {
        let root = self.raw(Head::Root, &[]);
        path.iter().fold(root, |map, key| self.field(map, key))
    }

    /// A value as the chart finds it, whatever is declared about it.
    pub fn given(&mut self, path: &[Str]) -> Id {
        let values = self.input(&["Values"]);
        path.iter().fold(values, |map, key| {
            let parts = [self.as_map(map), self.str(key)];
            self.raw(Head::Call("index".into(), Kinds::ANY), &parts)
        })
    }

    pub fn undefined(&mut self) -> Id {
        self.raw(Head::Undefined, &[])
    }

    pub fn fail(&mut self, message: &str) -> Id {
        let message = self.str(message);
        self.raw(Head::Fail, &[message])
    }
}
