//! Evaluates CUE on inputs that are not known yet.
//!
//! As in any CUE evaluator, a field is a list of conjuncts that is expanded on demand. Here each
//! conjunct also has the conditions and loops that it stands in, and data may be a term. A
//! comprehension whose condition depends on the values therefore adds its body under that condition.
//!
//! Closedness is not checked, nor are the types outside `#Values`: the package's own evaluator does
//! that, and verification compares the two.

mod choice;
mod comprehension;
mod context;
mod data;
mod deletions;
mod expand;
mod expression;
mod fields;
mod functions;
mod library;
mod lists;
mod marshal;
mod scope;
mod standard;
mod validity;

use std::collections::BTreeSet;
use std::rc::Rc;

pub use comprehension::Member;
use cuechart_cue::syntax::{BinaryOp, Decl, Expr};
use cuechart_cue::{Package, Program};
use cuechart_data::{Code, Diagnostic, Diagnostics, Kinds, Span, Str};
use cuechart_term::{Budget, Head, Id, Ir, Known};
pub use functions::{Defined, with_bodies};
pub use library::subchart_values;
use rustc_hash::FxHashMap;
pub use scope::Label;
use scope::{Env, Literal};

use crate::values::{Declarations, Declared};

/// Deeper evaluation is taken for recursion on a value that is not known.
pub const MAX_NESTING: usize = 1000;
/// Making a vertex, in steps of [`WORK`](cuechart_data::limits::WORK). Most of that is fresh memory.
const STEPS_OF_A_VERTEX: usize = 2;

/// Keeps the packages that the syntax in an [`Evaluator`] belongs to.
pub type Packages = typed_arena::Arena<Rc<Package>>;

/// A field, an element or an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vertex(usize);

/// Where a conjunct stands.
#[derive(Clone, Default)]
struct Place {
    /// The conditions and the loops around it, outermost first.
    frames: Vec<Id>,
    /// Its position in the source, which orders fields.
    rank: Vec<usize>,
}

#[derive(Clone)]
enum Source<'a> {
    Expr(&'a Expr, Env<'a>),
    Vertex(Vertex),
    Fact(Fact<'a>),
    /// The result of a function of the `helm` library, its call, and the same in CUE.
    Library(&'a str, Vertex, &'a Expr, Env<'a>),
}

/// One thing that a conjunct says about a value.
#[derive(Clone)]
pub enum Fact<'a> {
    Data(Id),
    Type(Kinds, Option<Test>),
    Struct(&'a [Decl], Env<'a>),
    List(&'a [Decl], Env<'a>),
    Choice(Rc<[Alternative<'a>]>),
    /// It is an error, with this message.
    Error(Id),
    /// It is undefined unless this holds.
    Needs(Id),
}

impl Fact<'_> {
    /// Whether two facts are one that has come by two ways.
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Fact::Data(first), Fact::Data(second)) | (Fact::Needs(first), Fact::Needs(second)) => {
                first == second
            }
            (Fact::Struct(first, own), Fact::Struct(second, env))
            | (Fact::List(first, own), Fact::List(second, env)) => {
                std::ptr::eq(*first, *second) && Rc::ptr_eq(own, env)
            }
            (Fact::Choice(first), Fact::Choice(second)) => Rc::ptr_eq(first, second),
            (Fact::Type(first, None), Fact::Type(second, None)) => first == second,
            _ => false,
        }
    }
}

/// A bound or a validator. Its operands may refer back to the value, so they are evaluated later.
#[derive(Clone)]
pub enum Test {
    Bound(BinaryOp, Vertex),
    Validator(Str, Vec<Id>),
}

#[derive(Clone)]
pub struct Alternative<'a> {
    pub vertex: Vertex,
    is_default: bool,
    written: Option<(&'a Expr, Env<'a>)>,
}

/// A struct literal inside one vertex.
#[derive(Clone)]
struct Leaf<'a> {
    place: Place,
    literal: Rc<Literal<'a>>,
    env: Env<'a>,
}

/// An embedding, a comprehension or a field with a computed label, which has yet to be run.
struct Task<'a> {
    decl: &'a Decl,
    place: Place,
    env: Env<'a>,
}

/// A field whose label is computed.
#[derive(Clone)]
struct Computed<'a> {
    key: Id,
    place: Place,
    field: &'a cuechart_cue::syntax::Field,
    env: Env<'a>,
}

struct Cell<'a> {
    parent: Option<Vertex>,
    conjuncts: Rc<[(Place, Source<'a>)]>,
    known: Known,
    /// How many loops are around it.
    depth: u32,
    /// When its parent has it.
    exists: Id,
    span: Span,
    name: Option<Str>,
    is_expanded: bool,
    /// The vertex that it merely refers to.
    forward: Option<Vertex>,
    facts: Vec<(Place, Fact<'a>)>,
    /// How many facts come from the conjuncts themselves. A copy derives the others anew.
    primary: usize,
    /// The vertices whose facts it has in any case.
    copied: Vec<Vertex>,
    /// Whether one of its own conjuncts is a definition.
    has_definition: bool,
    /// Whether it, or a struct around it, took a field out of a definition. As in cue, the field's
    /// structs are then open.
    is_reopened: bool,
    /// How many facts there were before the first choice was made.
    written: Option<usize>,
    /// How many facts have been looked at for choices.
    chosen: usize,
    leaves: Vec<Leaf<'a>>,
    tasks: Vec<Option<Task<'a>>>,
    /// How many of the first tasks are known to have been run.
    done: usize,
    computed: Vec<Computed<'a>>,
    children: FxHashMap<Label, Vertex>,
    items: Option<lists::Items>,
    term: Option<Id>,
    ordered: Option<Id>,
    is_busy: bool,
}

/// Code that no template can express.
pub struct Problem {
    pub what: String,
    pub span: Span,
    pub operands: Vec<Id>,
}

pub struct Evaluator<'a> {
    pub terms: Ir,
    declarations: Rc<Declarations>,
    pub problems: Vec<Problem>,
    /// What ended the evaluation.
    fatal: Option<Diagnostics>,
    /// The maps in the values whose order of keys shows in the result.
    pub ordered_inputs: BTreeSet<Id>,
    /// The folder of the chart that `helm.Chart` renders, and the term for its result.
    pub kept_chart: Option<(Str, Id)>,
    /// What `@tag` gives.
    pub tags: Vec<(&'static str, Id)>,
    pub program: &'a Program,
    packages: &'a Packages,
    roots: FxHashMap<*const Package, Vertex>,
    literals: FxHashMap<(*const Decl, usize), Rc<Literal<'a>>>,
    /// The names of the `helm` library's functions, by their code.
    library: FxHashMap<*const Decl, &'a str>,
    pub functions: functions::Functions,
    cells: Vec<Cell<'a>>,
    /// What the operands so far need in order to be defined.
    needs: Vec<Id>,
    nesting: usize,
    /// The JSON of terms, by the number of loops around them.
    printed: FxHashMap<(Id, u32), Id>,
}

impl<'a> std::ops::Index<Vertex> for Vec<Cell<'a>> {
    type Output = Cell<'a>;

    fn index(&self, vertex: Vertex) -> &Cell<'a> {
        &self[vertex.0]
    }
}

impl std::ops::IndexMut<Vertex> for Vec<Cell<'_>> {
    fn index_mut(&mut self, vertex: Vertex) -> &mut Self::Output {
        &mut self[vertex.0]
    }
}

impl<'a> Evaluator<'a> {
    /// `values` are their declarations, once those have been read.
    pub fn new(
        program: &'a Program,
        packages: &'a Packages,
        values: Option<Rc<Declared>>,
        budget: &Rc<Budget>,
    ) -> Evaluator<'a> {
        let (declarations, terms) = Declarations::graph(values, budget);
        Evaluator {
            terms,
            declarations,
            problems: Vec::new(),
            fatal: None,
            ordered_inputs: BTreeSet::new(),
            kept_chart: None,
            tags: Vec::new(),
            program,
            packages,
            roots: FxHashMap::default(),
            literals: FxHashMap::default(),
            library: FxHashMap::default(),
            functions: Default::default(),
            cells: Vec::new(),
            needs: Vec::new(),
            nesting: 0,
            printed: FxHashMap::default(),
        }
    }

    fn vertex(&mut self, conjuncts: Vec<(Place, Source<'a>)>, known: Known, depth: u32) -> Vertex {
        let span = conjuncts
            .iter()
            .find_map(|(_, source)| if let Source::Expr(expr, _) = source { Some(expr.span) } else { None });
        self.terms.budget.spend(STEPS_OF_A_VERTEX);
        self.cells.push(Cell {
            parent: None,
            conjuncts: conjuncts.into(),
            known,
            depth,
            exists: self.terms.bool(true),
            span: span.unwrap_or(Span::NONE),
            name: None,
            is_expanded: false,
            forward: None,
            facts: Vec::new(),
            primary: 0,
            copied: Vec::new(),
            has_definition: false,
            is_reopened: false,
            written: None,
            chosen: 0,
            leaves: Vec::new(),
            tasks: Vec::new(),
            done: 0,
            computed: Vec::new(),
            children: FxHashMap::default(),
            items: None,
            term: None,
            ordered: None,
            is_busy: false,
        });
        Vertex(self.cells.len() - 1)
    }

    /// A vertex of its own for an expression, which is evaluated when it is needed.
    fn delay(&mut self, expr: &'a Expr, env: &Env<'a>) -> Vertex {
        self.vertex(vec![(Place::default(), Source::Expr(expr, env.clone()))], env.known.clone(), env.depth)
    }

    fn data(&mut self, term: Id, depth: u32) -> Vertex {
        self.vertex(vec![(Place::default(), Source::Fact(Fact::Data(term)))], Known::default(), depth)
    }

    /// `vertex & data`
    pub fn filled(&mut self, vertex: Vertex, data: Id) -> Vertex {
        let conjuncts = [Source::Vertex(vertex), Source::Fact(Fact::Data(data))];
        self.vertex(conjuncts.map(|source| (Place::default(), source)).into(), Known::default(), 0)
    }

    /// The same vertex where a condition has the given outcome.
    pub fn restricted(&mut self, vertex: Vertex, condition: Id, holds: bool) -> Vertex {
        let cell = &self.cells[vertex];
        let known = self.terms.assuming(&cell.known, condition, holds);
        let (parent, exists, is_reopened) = (cell.parent, cell.exists, cell.is_reopened);
        let copy = self.vertex(cell.conjuncts.to_vec(), known, cell.depth);
        let cell = &mut self.cells[copy];
        (cell.parent, cell.exists, cell.is_reopened) = (parent, exists, is_reopened);
        copy
    }

    /// What is declared about a term, if it is a part of the values.
    pub fn declared(&self, term: Id) -> Option<Rc<Declared>> {
        self.declarations.of(&self.terms, term)
    }

    pub fn span(&self, vertex: Vertex) -> Span {
        self.cells[vertex].span
    }

    /// When the vertex's parent has it.
    pub fn exists(&self, vertex: Vertex) -> Id {
        self.cells[vertex].exists
    }

    /// The vertex that holds the one that this refers to.
    pub fn owner(&mut self, vertex: Vertex) -> Option<Vertex> {
        let target = self.expand(vertex);
        self.cells[target].parent
    }

    /// Whether the vertex is a package, unified with nothing but the fields `inputs`.
    pub fn is_instance(&self, vertex: Vertex, inputs: &[&str]) -> bool {
        let is_file =
            |leaf: &Leaf<'_>| std::ptr::eq(leaf.literal.decls, &leaf.env.unit.file.syntax.decls[..]);
        let is_input = |label: &Label| inputs.contains(&label.name().as_str());
        let is_plain =
            |leaf: &Leaf<'_>| leaf.literal.tasks.is_empty() && leaf.literal.fields.keys().all(is_input);
        self.cells[vertex].leaves.iter().all(|leaf| is_file(leaf) || is_plain(leaf))
    }

    fn unsupported(&mut self, what: impl Into<String>, span: Span, operands: &[Id]) -> Id {
        self.problems.push(Problem { what: what.into(), span, operands: operands.to_vec() });
        self.terms.raw(Head::Unknown(self.problems.len() - 1), &[])
    }

    /// Fails if something has ended the evaluation.
    pub fn outcome(&mut self) -> Result<(), Diagnostics> {
        self.fatal.take().map_or_else(|| Ok(self.terms.budget.check()?), Err)
    }

    /// Runs `work` one level deeper. Past a limit, it and all later work give `None`.
    pub fn nested<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.fatal.is_none() && self.nesting > MAX_NESTING {
            let error = Diagnostic::error(
                Code::NotExportable,
                "a chart cannot follow this recursion, since its end depends on the values",
            );
            self.fatal = Some(error.at(span).with_help("write it as a comprehension or fix the value with --freeze; in the helm library, restore that with `cuechart vendor`").into());
        }
        self.terms.budget.spend(1);
        if self.fatal.is_none()
            && let Err(error) = self.terms.budget.check()
        {
            self.fatal = Some(error.at(span).into());
        }
        if self.fatal.is_some() {
            return None;
        }
        self.nesting += 1;
        let result = cuechart_cue::with_stack(|| work(self));
        self.nesting -= 1;
        Some(result)
    }
}
