//! The functional form that templates are lowered to, and that CUE is evaluated to for an export.
//!
//! Terms are pure and total: reading a field that is not there gives null, and only [`Head::Has`] tells
//! that from a field which holds null. Text, lists and maps are all built the same way, by joining
//! pieces that may be conditional or repeated, which is what lets a template's control flow move
//! from its text to the data that the text describes.
//!
//! The constructors simplify as they build, using the kinds that each term may have. Building a
//! term again with the types of the values known is therefore the whole simplification pass.

mod access;
mod budget;
mod build;
mod calls;
mod data;
mod display;
mod function;
mod head;
mod interpret;
mod kinds;
mod known;
mod logic;
mod loops;
mod rewrite;
mod solver;
mod typing;

use std::ops::Deref;
use std::rc::Rc;

pub use cuechart_data::dag::Id;
use cuechart_data::dag::{Dag, union};

use cuechart_data::{Kinds, Node, Str};
pub use interpret::{Inputs, Interpreter, is_truthy};
use rustc_hash::FxHashMap;

pub use budget::Budget;
pub use function::{Effect, Function, Sharing, Signature, Takes};
pub use head::{Head, Input, Monoid, ROOT_FIELDS, Style};
pub use known::Known;
pub use typing::{Presence, ShapeId, Typing};

/// Runs a template function on constants; `None` if it fails.
pub type Folder = Rc<dyn Fn(Function, &[Node]) -> Option<Node>>;

struct Facts {
    kinds: Kinds,
    shape: Option<ShapeId>,
    /// The loops and carried variables that the term depends on.
    free: Box<[Id]>,
    is_constant: bool,
    has_place: bool,
    /// Whether it holds no [`Head::Sure`].
    is_bare: bool,
    /// Whether it is written out as a map, or is a choice with such an arm.
    is_built: bool,
    height: usize,
    /// How many terms it has if it is data, with each shared part counted every time.
    size: usize,
    /// How many tests it has if it is a condition, written out in full.
    tests: usize,
}

/// A graph of terms, in which equal terms are one.
pub struct Ir {
    dag: Dag<Head>,
    facts: Vec<Facts>,
    folder: Folder,
    /// What the top-level dot's fields stand for.
    root: FxHashMap<Str, Id>,
    /// The fields of the values that stand for another term.
    fields: FxHashMap<Id, Id>,
    meta: Node,
    defaults: Node,
    typing: Option<(Rc<dyn Typing>, ShapeId)>,
    memo: FxHashMap<(Memo, Id, Id), Id>,
    /// The template variables that held terms, as names for them.
    pub names: FxHashMap<Id, Str>,
    /// The holes in YAML comments. They give no data, but what they print is known to the chart.
    pub commented: Vec<Id>,
    /// The holes whose text is taken to hold none of the syntax around them.
    pub assumed: Vec<(Id, Quoting)>,
    /// The data that is the value of the key before it only as a list.
    pub assumed_lists: Vec<Id>,
    /// What has been spent on it.
    pub budget: Rc<Budget>,
}

/// What surrounds a hole in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quoting {
    /// Without quotes.
    None,
    /// It is the format of a `printf`.
    Format,
    /// Double quotes.
    Double,
    /// Single quotes.
    Single,
    /// A block scalar, to whose depth the hole's later lines are not indented.
    Block,
    /// The start of a block scalar.
    BlockStart,
    /// It is data whose YAML ends a text.
    End,
    /// It is data whose YAML comes last before a `---`.
    Final,
    /// A block scalar that it ends, and that comes last before a `---`.
    Margin,
}

/// A constructor that recurses gets this much more stack when less than the margin is left.
const STACK_GROWTH: usize = 4 << 20;
const STACK_MARGIN: usize = 192 << 10;

/// The constructors that pass through conditions, and would be exponential if they forgot.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Memo {
    /// [`Ir::get`]
    Get,
    /// [`Ir::has_key`]
    HasKey,

    /// [`Ir::truthy`]
    Truthy,
    /// [`Ir::equal`]
    Equal,
    /// [`Ir::restrict`]
    Restrict(bool),
    /// [`Ir::is`]
    Is(Kinds),
    /// [`Ir::show`]
    Show(Style),
    /// [`Ir::bare`]
    Bare,

    /// The data that a text describes.
    Data,
    /// [`Ir::is_possible`]
    Possible,
}

impl Deref for Ir {
    type Target = Dag<Head>;
    fn deref(&self) -> &Dag<Head> {
        &self.dag
    }
}

impl Ir {
    /// An empty graph for the chart with this Chart.yaml and these defaults.
    pub fn new(folder: Folder, meta: Node, defaults: Node) -> Ir {
        Ir {
            dag: Dag::default(),
            facts: Vec::new(),
            folder,
            root: FxHashMap::default(),
            fields: FxHashMap::default(),
            meta,
            defaults,
            typing: None,
            memo: FxHashMap::default(),
            names: FxHashMap::default(),
            commented: Vec::new(),
            assumed: Vec::new(),
            assumed_lists: Vec::new(),
            budget: Rc::default(),
        }
    }

    /// An empty graph for the same chart, in which the values have the given types.
    pub fn typed(&self, shapes: Rc<dyn Typing>, values: ShapeId) -> Ir {
        Ir {
            typing: Some((shapes, values)),
            ..Ir::new(Rc::clone(&self.folder), self.meta.clone(), self.defaults.clone())
        }
    }

    /// Says what a field of the top-level dot stands for.
    pub fn define_root_field(&mut self, name: &str, value: Id) {
        self.root.insert(name.into(), value);
    }

    /// Says what a field of the values stands for. It must not have been selected yet, other than as a raw term.
    pub fn define_field(&mut self, field: Id, value: Id) {
        self.fields.insert(field, value);
    }

    /// The field that was defined as `value`, or else `value` itself.
    pub fn field_behind(&self, value: Id) -> Id {
        self.fields.iter().find(|(_, own)| **own == value).map_or(value, |(field, _)| *field)
    }

    /// Adds a term as it is, without simplifying.
    pub fn raw(&mut self, head: Head, args: &[Id]) -> Id {
        let text = if let Head::Str(text) = &head { text.len() } else { 0 };
        self.budget.look(4 + args.len());
        self.budget.write(text);
        let (id, is_new) = self.dag.intern(head, args);
        if is_new {
            let facts = self.learn(id, args);
            self.budget.keep(text + size_of_val(args), facts.height);
            self.budget.unfold(facts.size);
            self.facts.push(facts);
        }
        id
    }

    fn learn(&self, id: Id, args: &[Id]) -> Facts {
        let head = self.head(id);
        let parts = if matches!(head, Head::Helper(_)) { &args[..1] } else { args };
        let own = [id];
        let own = matches!(head, Head::Loop(_) | Head::Carried(_) | Head::Parameter(_)).then_some(&own[..]);
        let bound = matches!(head, Head::For(_) | Head::Steps).then(|| args[0]);
        let shape = self.shape_of_new(head, args);
        Facts {
            kinds: self.kinds_of_new(head, args, shape),
            shape,
            free: union(parts.iter().map(|&arg| self.free(arg)).chain(own), bound),
            is_constant: head.is_data() && args.iter().all(|&arg| self.is_constant(arg)),
            has_place: matches!(head, Head::Place(_)) || args.iter().any(|&arg| self.has_place(arg)),
            is_bare: *head != Head::Sure && args.iter().all(|arg| self.facts[arg.index()].is_bare),
            is_built: match head {
                Head::Sure | Head::Helper(_) => self.facts[args[0].index()].is_built,
                Head::If => args[1..].iter().any(|arm| self.facts[arm.index()].is_built),
                _ => matches!(
                    head,
                    Head::Join(_)
                        | Head::Entry
                        | Head::Null
                        | Head::Input(Input::Root)
                        | Head::Call(Function::Fail)
                ),
            },
            height: args.iter().map(|arg| self.facts[arg.index()].height + 1).max().unwrap_or(0),
            size: args
                .iter()
                .filter(|_| head.is_data())
                .fold(1, |sum, arg| self.facts[arg.index()].size.saturating_add(sum)),
            tests: match head {
                Head::And | Head::Or | Head::Not => {
                    args.iter().fold(0, |sum, &arg| self.tests_in(arg).saturating_add(sum))
                }
                _ => 1,
            },
        }
    }

    /// How many terms there are.
    pub fn count(&self) -> usize {
        self.facts.len()
    }

    /// The kinds of value that a term may have.
    pub fn kinds(&self, id: Id) -> Kinds {
        self.facts[id.index()].kinds
    }

    /// The key of the values that a term is, if the graph is typed.
    pub fn shape(&self, id: Id) -> Option<ShapeId> {
        self.facts[id.index()].shape
    }

    /// The loops and carried variables that a term depends on.
    pub fn free(&self, id: Id) -> &[Id] {
        &self.facts[id.index()].free
    }

    fn tests_in(&self, id: Id) -> usize {
        self.facts[id.index()].tests
    }

    /// Whether a term is an error or has no value, so that whatever is made of it is the same.
    pub fn is_wrong(&self, id: Id) -> bool {
        matches!(self.head(id), Head::Call(Function::Fail) | Head::Undefined)
    }

    /// Whether a term is plain data.
    pub fn is_constant(&self, id: Id) -> bool {
        self.facts[id.index()].is_constant
    }

    /// Whether a term holds no [`Head::Sure`].
    pub fn is_bare(&self, id: Id) -> bool {
        self.facts[id.index()].is_bare
    }

    /// Whether a term holds a [`Head::Place`].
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
    pub fn as_call(&self, id: Id, name: Function) -> Option<Rc<[Id]>> {
        (*self.head(id) == Head::Call(name)).then(|| self.args(id))
    }

    /// One of the inputs.
    pub fn input(&mut self, input: Input) -> Id {
        self.raw(Head::Input(input), &[])
    }

    /// Builds a term once for each `memo` and pair of arguments.
    pub fn remember(&mut self, memo: Memo, first: Id, second: Id, build: impl FnOnce(&mut Ir) -> Id) -> Id {
        if let Some(&known) = self.memo.get(&(memo, first, second)) {
            return known;
        }
        let built = stacker::maybe_grow(STACK_MARGIN, STACK_GROWTH, || build(self));
        self.memo.insert((memo, first, second), built);
        built
    }
}
