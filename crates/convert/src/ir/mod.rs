//! The functional form that templates are lowered to.
//!
//! Terms are pure and total: reading a field that is not there gives null, and only [`Head::Has`] tells
//! that from a field which holds null. Text, lists and maps are all built the same way, by joining
//! pieces that may be conditional or repeated, which is what lets a template's control flow move
//! from its text to the data that the text describes.
//!
//! The constructors simplify as they build, using the kinds that each term may have. Building a
//! term again with the types of the values known is therefore the whole simplification pass.

mod access;
mod build;
mod calls;
mod data;
#[cfg(test)]
mod display;
mod interpret;
mod kinds;
mod logic;
mod rewrite;

use std::ops::Deref;
use std::rc::Rc;

pub use cuechart_data::dag::Id;
use cuechart_data::dag::{Dag, union};
use cuechart_data::limits::MEMORY;
use cuechart_data::{Kinds, Node, Str};
pub use interpret::{Inputs, Interpreter, is_truthy};
use rustc_hash::FxHashMap;

use crate::infer::{ShapeId, Shapes};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Null,
    Bool(bool),
    Int(i64),
    /// The bits of an `f64`.
    Float(u64),
    Str(Str),
    Input(Input),
    /// A place in a mutable dict: a cell, with the keys as arguments. Gone after lowering.
    Place(u32),
    /// What earlier rounds of a loop left in a variable. Gone after lowering.
    Carried(u32),
    /// `[collection]`. Binds the four variables below; the number tells nested loops apart.
    Loop(u32),
    /// `[loop]`
    Element,
    /// `[loop]`: a map's key or a list's index.
    Key,
    /// `[loop]`: the number of earlier rounds.
    Round,
    /// `[loop]`: inside [`Head::Steps`], the state before this round.
    State,
    /// `[loop, body]`: the bodies of all rounds, joined.
    For(Monoid),
    /// `[loop, first, next]`: the list of the states before each round and after the last.
    Steps,
    /// `[base, key]`
    Get,
    /// `[map, key]`: whether the key is there, also if it holds null.
    Has,
    /// `[value]`, where an enclosing condition has shown it not to be empty.
    Sure,
    /// `[value]` of a field that is written even when the value is null.
    OrNull,
    /// `[condition, then, else]`
    If,
    /// Later arguments may rely on earlier ones, as in Go.
    And,
    Or,
    Not,
    /// `[value]`: Go's test for a value that is not empty.
    Truthy,
    Equal,
    /// `[value]`
    Is(Kinds),
    /// Pieces in order. A piece of another kind counts as empty; in a map, the later key wins.
    Join(Monoid),
    /// `[value]`: a list of one.
    Item,
    /// `[key, value]`: a map of one.
    Entry,
    /// A piece of a list or a map that adds only a comment.
    Comment(Str),
    /// `[body, arguments]`: marks what a named template gave, so that it keeps its name.
    Helper(Str),
    /// `[value]` as text.
    Show(Style),
    /// `[text]`, with every line after the first indented.
    Hang(u32),
    /// `[text]` read as YAML, where it is expected to be a plain scalar.
    Scalar,
    /// One of [`crate::functions`], or any other template function.
    Call(Str),
    /// The objects of another template file, by its path in the chart.
    Objects(Str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// Helm's top-level dot.
    Root,
    Values,
    /// The values as the chart ships them.
    Defaults,
    Release,
    Cluster,
    Meta,
    Files,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Monoid {
    Text,
    List,
    Map,
    /// YAML lines that make a list or a map, whichever the pieces turn out to be.
    Block,
}

/// Go's ways to print a value. They differ in what they make of null and of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    /// `{{ x }}`: nothing for null.
    Action,
    /// `%v` and `toString`: `<nil>` for null.
    Value,
    /// `%s`: a complaint for anything but a string.
    String,
}

/// The fields of Helm's top-level dot.
pub const ROOT_FIELDS: [&str; 7] =
    ["Values", "Release", "Chart", "Capabilities", "Files", "Template", "Subcharts"];

/// Runs a template function on constants; `None` if it fails.
pub type Folder = Rc<dyn Fn(&str, &[Node]) -> Option<Node>>;

struct Facts {
    kinds: Kinds,
    shape: Option<ShapeId>,
    /// The loops and carried variables that the term depends on.
    free: Box<[Id]>,
    is_constant: bool,
    has_place: bool,
}

pub struct Ir {
    dag: Dag<Head>,
    facts: Vec<Facts>,
    folder: Folder,
    /// What the top-level dot's fields stand for.
    root: FxHashMap<Str, Id>,
    meta: Node,
    defaults: Node,
    typing: Option<(Rc<Shapes>, ShapeId)>,
    memo: FxHashMap<(Memo, Id, Id), Id>,
    /// The template variables that held terms, as names for them.
    pub names: FxHashMap<Id, Str>,
    /// The holes in YAML comments. They give no data, but what they print is known to the chart.
    pub commented: Vec<Id>,
    /// The holes whose text is taken to hold none of the syntax around them.
    pub assumed: Vec<(Id, Quoting)>,
    /// The data that is taken to be a list, since a map would not be the value of the key before it.
    pub assumed_lists: Vec<Id>,
    /// Roughly how much memory the terms take.
    bytes: usize,
}

/// What surrounds a hole in a YAML scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quoting {
    /// Double quotes.
    Double,
    /// Single quotes.
    Single,
    /// A block scalar, to whose depth the hole's later lines are not indented.
    Block,
}

/// What one term costs, with its facts and its places in the tables.
const BYTES_PER_TERM: usize = 160;

/// What `data` builds in.
type Graph = Ir;

/// The constructors that pass through conditions, and would be exponential if they forgot.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Memo {
    Get,
    HasKey,
    Holds,
    Truthy,
    Equal,
    Bare,
    Data,
}

impl Deref for Ir {
    type Target = Dag<Head>;
    fn deref(&self) -> &Dag<Head> {
        &self.dag
    }
}

impl Ir {
    pub fn new(folder: Folder, meta: Node, defaults: Node) -> Ir {
        Ir {
            dag: Dag::default(),
            facts: Vec::new(),
            folder,
            root: FxHashMap::default(),
            meta,
            defaults,
            typing: None,
            memo: FxHashMap::default(),
            names: FxHashMap::default(),
            commented: Vec::new(),
            assumed: Vec::new(),
            assumed_lists: Vec::new(),
            bytes: 0,
        }
    }

    /// An empty graph for the same chart, in which the values have the given types.
    pub fn typed(&self, shapes: Rc<Shapes>, values: ShapeId) -> Ir {
        Ir {
            typing: Some((shapes, values)),
            ..Ir::new(Rc::clone(&self.folder), self.meta.clone(), self.defaults.clone())
        }
    }

    pub fn define_root_field(&mut self, name: &str, value: Id) {
        self.root.insert(name.into(), value);
    }

    /// Adds a term as it is, without simplifying.
    pub fn raw(&mut self, head: Head, args: &[Id]) -> Id {
        let text = if let Head::Str(text) = &head { text.len() } else { 0 };
        let (id, is_new) = self.dag.intern(head, args);
        if is_new {
            self.bytes += BYTES_PER_TERM + text + size_of_val(args);
            let facts = self.learn(id, args);
            self.facts.push(facts);
        }
        id
    }

    fn learn(&self, id: Id, args: &[Id]) -> Facts {
        let head = self.head(id);
        let parts = if matches!(head, Head::Helper(_)) { &args[..1] } else { args };
        let own = [id];
        let own = matches!(head, Head::Loop(_) | Head::Carried(_)).then_some(&own[..]);
        let bound = matches!(head, Head::For(_) | Head::Steps).then(|| args[0]);
        let shape = self.shape_of_new(head, args);
        Facts {
            kinds: self.kinds_of_new(head, args, shape),
            shape,
            free: union(parts.iter().map(|&arg| self.free(arg)).chain(own), bound),
            is_constant: head.is_data() && args.iter().all(|&arg| self.is_constant(arg)),
            has_place: matches!(head, Head::Place(_)) || args.iter().any(|&arg| self.has_place(arg)),
        }
    }

    /// Whether the graph has outgrown its share of the memory limit. From then on the constructors cut their
    /// work short, and no term means anything.
    pub fn is_exhausted(&self) -> bool {
        self.bytes > MEMORY.get() / 6
    }

    pub fn kinds(&self, id: Id) -> Kinds {
        self.facts[id.index()].kinds
    }

    pub fn shape(&self, id: Id) -> Option<ShapeId> {
        self.facts[id.index()].shape
    }

    pub fn free(&self, id: Id) -> &[Id] {
        &self.facts[id.index()].free
    }

    pub fn is_constant(&self, id: Id) -> bool {
        self.facts[id.index()].is_constant
    }

    pub fn has_place(&self, id: Id) -> bool {
        self.facts[id.index()].has_place
    }

    /// The term without the marks that do not change its value.
    pub fn peel(&self, mut id: Id) -> Id {
        while matches!(self.head(id), Head::Sure | Head::Helper(_)) {
            id = self.arg(id, 0);
        }
        id
    }

    /// Every term that the value of `roots` depends on.
    pub fn terms(&self, roots: &[Id]) -> Vec<Id> {
        self.reachable(roots, |id| if matches!(self.head(id), Head::Helper(_)) { 1 } else { usize::MAX })
    }

    /// The arguments, if this is a call of the function `name`.
    pub fn as_call(&self, id: Id, name: &str) -> Option<Rc<[Id]>> {
        matches!(self.head(id), Head::Call(called) if called == name).then(|| self.args(id))
    }

    pub fn input(&mut self, input: Input) -> Id {
        self.raw(Head::Input(input), &[])
    }

    pub fn remember(&mut self, memo: Memo, first: Id, second: Id, build: impl FnOnce(&mut Ir) -> Id) -> Id {
        if let Some(&known) = self.memo.get(&(memo, first, second)) {
            return known;
        }
        let built = build(self);
        self.memo.insert((memo, first, second), built);
        built
    }
}

impl Monoid {
    pub fn kinds(self) -> Kinds {
        match self {
            Monoid::Text => Kinds::STRING,
            Monoid::List => Kinds::LIST,
            Monoid::Map => Kinds::MAP,
            Monoid::Block => Kinds::COLLECTION,
        }
    }
}
