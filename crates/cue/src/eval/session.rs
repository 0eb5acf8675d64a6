//! The state of one evaluation, and the small constructors that everything else uses.

use std::cell::{Cell, RefCell};

use std::rc::Rc;

use bigdecimal::BigDecimal;
use bumpalo::Bump;
use cuechart_data::limits::{BYTES_PER_STEP, Meter};
use cuechart_data::{Diagnostic, FileId, Node, Span};
use rustc_hash::FxHashMap;

use super::compile::Paused;
use super::error::{Cause, Error, Res, Severity};
use super::ir::{Deferred, Expr, Field, Item, List, Op, Struct};
use super::label::{Class, Label, Name};
use super::order::Turn;
use super::schedule::Work;
use super::value::Val;
use super::vertex::{Binding, CLEAN, Conjunct, Env, Lineage, Link, Place, Site, Vertex};
use crate::host::Natives;
use crate::load::{Package, Program};
use crate::syntax::Presence;

/// Where plain data comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Cue,
    /// Its lists replace default lists.
    Host,
    /// The result of one of the host's functions, through which the host's lists stay the host's.
    Native,
}

/// The memory of a [`Session`]. Dropping it frees every value at once.
#[derive(Default)]
pub struct Arena {
    bump: Bump,
    numbers: typed_arena::Arena<BigDecimal>,
    diagnostics: typed_arena::Arena<Diagnostic>,
    pub(crate) data: typed_arena::Arena<Node>,
    pub(crate) packages: typed_arena::Arena<Rc<Package>>,
}

impl Arena {
    /// An empty arena.
    pub fn new() -> Arena {
        Arena::default()
    }
}

/// How much a session has done. Tests assert on these counts instead of on time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Vertices evaluated.
    pub evaluations: u64,
    /// Expressions added to them.
    pub conjuncts: u64,
    /// Alternatives of disjunctions tried.
    pub branches: u64,
}

/// Evaluates packages of one [`Program`]. Values are computed on demand and remembered.
pub struct Session<'a> {
    pub(crate) program: &'a Program,
    pub(crate) bump: &'a Bump,
    pub(crate) arena: &'a Arena,
    /// The scopes of the files that have deferred values.
    pub(crate) paused: RefCell<Vec<Paused<'a>>>,
    /// Every value that was put off.
    pub(crate) deferred: RefCell<Vec<&'a Deferred<'a>>>,
    pub(crate) natives: Option<&'a dyn Natives>,
    /// Values for `@tag`, which win over the program's.
    pub(crate) tags: &'a [(&'a str, &'a str)],
    names: RefCell<FxHashMap<Name<'a>, Label<'a>>>,
    /// The environment of expressions that refer to nothing.
    pub(crate) empty: &'a Env<'a>,
    /// The root of each package, by the package's number.
    pub(crate) roots: RefCell<FxHashMap<u32, &'a Vertex<'a>>>,
    /// Operands by expression and environment, so that each is evaluated once.
    pub(crate) operands: RefCell<FxHashMap<(usize, usize), &'a Vertex<'a>>>,
    /// The fields of large structs, by body and label.
    pub(crate) index: RefCell<FxHashMap<(usize, Label<'a>), &'a Vertex<'a>>>,
    /// The order of output for each shape of struct.
    pub(crate) orders: RefCell<FxHashMap<&'a [usize], &'a [usize]>>,
    /// Arguments of native functions, by vertex.
    pub(crate) exported: RefCell<FxHashMap<usize, Node>>,
    /// The files of the host's data, whose positions come first in an error.
    pub(crate) data_files: RefCell<Vec<FileId>>,
    pub(crate) spare_work: RefCell<Vec<&'a Work<'a>>>,
    /// Results that depend on an unfinished vertex, and are forgotten when it moves on.
    pub(crate) provisional: RefCell<Vec<&'a Vertex<'a>>>,
    pub(crate) height: Cell<u32>,
    pub(crate) taint: Cell<u32>,
    pub(crate) current: Cell<Option<&'a Vertex<'a>>>,
    /// A limit that was passed, which ends all evaluation.
    pub(crate) fatal: Cell<Option<&'a Error<'a>>>,
    pub(crate) meter: Meter,
    pub(crate) stats: Cell<Stats>,
}

impl<'a> Session<'a> {
    /// A session without native functions.
    pub fn new(program: &'a Program, arena: &'a Arena) -> Session<'a> {
        let vertex = arena.bump.alloc(Vertex::new(None, Place::Inline));
        Session {
            program,
            bump: &arena.bump,
            arena,
            paused: RefCell::default(),
            deferred: RefCell::default(),
            natives: None,
            tags: &[],
            names: RefCell::default(),
            empty: arena.bump.alloc(Env {
                up: None,
                vertex,
                trail: None,
                lineage: Lineage::Plain,
                binding: Binding::Lets(&[]),
            }),
            roots: RefCell::default(),
            operands: RefCell::default(),
            index: RefCell::default(),
            exported: RefCell::default(),
            orders: RefCell::default(),
            data_files: RefCell::default(),
            spare_work: RefCell::default(),
            provisional: RefCell::default(),
            height: Cell::new(0),
            taint: Cell::new(CLEAN),
            current: Cell::new(None),
            fatal: Cell::new(None),
            meter: Meter::new(),
            stats: Cell::default(),
        }
    }

    /// Lets `natives` compute the functions that [`crate::Bindings`] name.
    pub fn with_natives(mut self, natives: &'a dyn Natives) -> Session<'a> {
        self.natives = Some(natives);
        self
    }

    /// Gives values to the fields marked `@tag(name)`, for this session only.
    pub fn with_tags(mut self, tags: &'a [(&'a str, &'a str)]) -> Session<'a> {
        self.tags = tags;
        self
    }

    /// The work done so far.
    pub fn stats(&self) -> Stats {
        self.stats.get()
    }

    pub(crate) fn count(&self, change: impl FnOnce(&mut Stats)) {
        let mut stats = self.stats.get();
        change(&mut stats);
        self.stats.set(stats);
    }

    pub(crate) fn alloc<T>(&self, value: T) -> &'a T {
        self.bump.alloc(value)
    }

    pub(crate) fn slice<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.bump.alloc_slice_copy(items)
    }

    pub(crate) fn text(&self, text: &str) -> &'a str {
        self.note(text.len() / BYTES_PER_STEP);
        self.bump.alloc_str(text)
    }

    pub(crate) fn string(&self, text: &str) -> Val<'a> {
        Val::Str(self.text(text))
    }

    pub(crate) fn decimal(&self, number: BigDecimal) -> &'a BigDecimal {
        self.arena.numbers.alloc(number)
    }

    pub(crate) fn intern(&self, text: &str, class: Class) -> Label<'a> {
        let names = self.names.borrow();
        let shorter: &FxHashMap<Name<'_>, Label<'a>> = &names;
        if let Some(label) = shorter.get(&Name { text, class }) {
            return *label;
        }
        drop(names);
        let name = Name { text: self.text(text), class };
        let label = Label(self.alloc(name));
        self.names.borrow_mut().insert(name, label);
        label
    }

    pub(crate) fn label(&self, text: &str) -> Label<'a> {
        self.intern(text, Class::Regular)
    }

    pub(crate) fn expr(&self, op: Op<'a>, span: Span) -> &'a Expr<'a> {
        self.alloc(Expr { op, span })
    }

    pub(crate) fn constant(&self, value: Val<'a>, span: Span) -> &'a Expr<'a> {
        self.expr(Op::Const(value), span)
    }

    pub(crate) fn reference(&self, vertex: &'a Vertex<'a>) -> &'a Expr<'a> {
        self.expr(Op::Vertex(vertex), Span::NONE)
    }

    pub(crate) fn list_expr(&self, items: &[Item<'a>], from_host: bool, span: Span) -> &'a Expr<'a> {
        let list = List { items: self.slice(items), rest: None, has_comprehension: false, from_host };
        self.expr(Op::List(self.alloc(list)), span)
    }

    pub(crate) fn struct_expr(&self, fields: &[Field<'a>], span: Span) -> &'a Expr<'a> {
        let fields = self.slice(fields);
        let literal = Struct { fields, has_regular: true, is_data: true, span, ..Struct::default() };
        self.expr(Op::Struct(self.alloc(literal)), span)
    }

    pub(crate) fn data_field(&self, name: &str, value: &'a Expr<'a>, span: Span) -> Field<'a> {
        Field { label: self.label(name), presence: Presence::Regular, value, span }
    }

    /// Plain data as an expression.
    pub(crate) fn data(&self, node: &Node, origin: Origin) -> &'a Expr<'a> {
        use cuechart_data::Value;
        let file = node.span.file;
        let is_known = || node.span.is_none() || self.data_files.borrow().contains(&file);
        if origin == Origin::Host && !is_known() {
            self.data_files.borrow_mut().push(file);
        }
        let value = match &node.value {
            Value::Null => Val::Null,
            Value::Bool(value) => Val::Bool(*value),
            Value::Int(value) => Val::Int(*value),
            Value::Float(value) => match self.float(*value, node.span) {
                Ok(value) => value,
                Err(_) => {
                    let message =
                        self.constant(self.string(&format!("CUE has no number {value}")), node.span);
                    return self.expr(Op::Fail(message), node.span);
                }
            },
            Value::String(text) => self.string(text),
            Value::List(items) => {
                let item = |item| Item::Value(crate::with_stack(|| self.data(item, origin)));
                let from_host = origin != Origin::Cue && is_known();
                return self.list_expr(&items.iter().map(item).collect::<Vec<_>>(), from_host, node.span);
            }
            Value::Map(map) => {
                let fields = map.entries().iter().map(|entry| {
                    let value = crate::with_stack(|| self.data(&entry.node, origin));
                    self.data_field(&entry.key, value, entry.key_span)
                });
                return self.struct_expr(&fields.collect::<Vec<_>>(), node.span);
            }
        };
        self.constant(value, node.span)
    }

    pub(crate) fn site(&self, env: &'a Env<'a>) -> Site<'a> {
        Site { env, scope: None, trail: env.trail, lineage: env.lineage, turn: Turn::FIRST }
    }

    /// An unevaluated vertex that is the unification of `conjuncts`.
    pub(crate) fn vertex(
        &self,
        parent: Option<&'a Vertex<'a>>,
        conjuncts: &[Conjunct<'a>],
    ) -> &'a Vertex<'a> {
        let vertex = self.alloc(Vertex::new(parent, Place::Inline));
        for conjunct in conjuncts {
            self.link(vertex, *conjunct, &Span::NONE, None);
        }
        vertex
    }

    /// A vertex for an expression that refers to no environment.
    pub(crate) fn standalone(&self, expr: &'a Expr<'a>) -> &'a Vertex<'a> {
        self.vertex(None, &[self.site(self.empty).with(expr)])
    }

    pub(crate) fn link(
        &self,
        vertex: &'a Vertex<'a>,
        conjunct: Conjunct<'a>,
        span: &'a Span,
        leaf: Option<u32>,
    ) {
        vertex.last.set(Some(self.alloc(Link {
            conjunct,
            label_span: span,
            leaf,
            previous: vertex.last.get(),
        })));
        vertex.reset();
    }

    pub(crate) fn error(&self, severity: Severity, cause: Cause<'a>, span: Span) -> &'a Error<'a> {
        self.alloc(Error { severity, cause, span, at: self.current.get() })
    }

    pub(crate) fn wrong<T>(&self, span: Span, message: impl AsRef<str>) -> Res<'a, T> {
        Err(self.error(Severity::Wrong, Cause::Text(self.text(message.as_ref())), span))
    }

    pub(crate) fn incomplete<T>(&self, span: Span, message: impl AsRef<str>) -> Res<'a, T> {
        Err(self.error(Severity::Incomplete, Cause::Text(self.text(message.as_ref())), span))
    }

    /// The same error, for a value to which nothing more can be added.
    pub(crate) fn harden(&self, error: &'a Error<'a>) -> &'a Error<'a> {
        if error.severity == Severity::Incomplete {
            self.alloc(Error { severity: Severity::Wrong, ..*error })
        } else {
            error
        }
    }

    pub(crate) fn outside(&self, diagnostics: Vec<Diagnostic>, span: Span) -> &'a Error<'a> {
        self.error(Severity::Wrong, Cause::Outside(self.arena.diagnostics.alloc_extend(diagnostics)), span)
    }
}
