//! The graph that evaluation builds.

use std::cell::{Cell, RefCell};

use bumpalo::collections::Vec as BumpVec;
use cuechart_data::Span;
use smallvec::SmallVec;

use super::closed::Scope;
use super::error::Res;
use super::ir::{Expr, Struct};
use super::label::Label;
use super::order::Turn;
use super::schedule::{Job, Work};
use super::value::{Check, Kinds, Val};
use crate::syntax::Presence;

/// The taint of a result that depends on no unfinished vertex.
pub(crate) const CLEAN: u32 = u32::MAX;

/// A field, an element, an alternative of a disjunction, or a value that is only an operand.
pub(crate) struct Vertex<'a> {
    pub parent: Option<&'a Vertex<'a>>,
    pub place: Place<'a>,
    /// The newest conjunct.
    pub last: Cell<Option<&'a Link<'a>>>,
    pub result: Cell<Res<'a, Val<'a>>>,
    pub body: Cell<Option<&'a Body<'a>>>,
    /// The vertex that stands in for this one: a shared target, or the only alternative left.
    pub forward: Cell<Option<&'a Vertex<'a>>>,
    /// Set while it is being evaluated.
    pub work: Cell<Option<&'a Work<'a>>>,
    /// Where its value was written.
    pub span: Cell<&'a Span>,
    pub state: Cell<State>,
    pub presence: Cell<Presence>,
    pub flags: Cell<u8>,
    pub depth: u16,
    /// While busy, its height on the evaluation stack. Afterwards, the height of the lowest
    /// unfinished vertex that its result depends on.
    pub taint: Cell<u32>,
    /// How many of its parent's constraints it has been tried against.
    pub constrained: Cell<u32>,
    /// The least [`Turn::rank`] of its declarations.
    pub rank: Cell<u64>,
}

#[derive(Clone, Copy)]
pub(crate) enum Place<'a> {
    Field(Label<'a>),
    Element(usize),
    /// An operand, a `let` or a root.
    Inline,
    /// An alternative of this vertex.
    Branch(&'a Vertex<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Fresh,
    Busy,
    Done,
}

/// Bits of [`Vertex::flags`].
pub(crate) mod flag {
    /// A struct or a list took part, so its value alone cannot stand for its conjuncts.
    pub const COMPOSITE: u8 = 1;
    /// It shares its target through a definition, which makes it closed.
    pub const SHARES_CLOSED: u8 = 2;
    /// Nothing below it is wrong.
    pub const CHECKED: u8 = 4;
    /// Its parent is closed and does not allow it.
    pub const FORBIDDEN: u8 = 8;
    /// A walk over finished values is below it.
    pub const ON_PATH: u8 = 16;
    /// Its validators have run.
    pub const VALIDATED: u8 = 32;
}

impl<'a> Vertex<'a> {
    pub fn new(parent: Option<&'a Vertex<'a>>, place: Place<'a>) -> Vertex<'a> {
        Vertex {
            parent,
            place,
            last: Cell::new(None),
            result: Cell::new(Ok(Val::Type(Kinds::ANY, None))),
            body: Cell::new(None),
            forward: Cell::new(None),
            work: Cell::new(None),
            span: Cell::new(&Span::NONE),
            state: Cell::new(State::Fresh),
            presence: Cell::new(Presence::Regular),
            flags: Cell::new(0),
            depth: parent.map_or(0, |parent| parent.depth.saturating_add(1)),
            taint: Cell::new(CLEAN),
            constrained: Cell::new(0),
            rank: Cell::new(u64::MAX),
        }
    }

    pub fn has(&self, flag: u8) -> bool {
        self.flags.get() & flag != 0
    }

    pub fn set(&self, flag: u8) {
        self.flags.set(self.flags.get() | flag);
    }

    pub fn clear(&self, flag: u8) {
        self.flags.set(self.flags.get() & !flag);
    }

    /// This vertex, or the one that it is an alternative of.
    pub fn identity(&'a self) -> &'a Vertex<'a> {
        if let Place::Branch(owner) = self.place { owner } else { self }
    }

    pub fn is(&'a self, other: &'a Vertex<'a>) -> bool {
        std::ptr::eq(self.identity(), other.identity())
    }

    pub fn label(&self) -> Option<Label<'a>> {
        if let Place::Field(label) = self.place { Some(label) } else { None }
    }

    /// Its conjuncts, newest first.
    pub fn links(&self) -> impl Iterator<Item = &'a Link<'a>> + use<'a> {
        std::iter::successors(self.last.get(), |link| link.previous)
    }

    /// Its conjuncts, oldest first.
    pub fn conjuncts(&self) -> impl Iterator<Item = &'a Link<'a>> + use<'a> {
        self.links().collect::<SmallVec<[_; 8]>>().into_iter().rev()
    }

    /// Forgets its result, so that it is evaluated again.
    pub fn reset(&self) {
        if self.state.get() == State::Done {
            self.state.set(State::Fresh);
            self.body.set(None);
            self.forward.set(None);
            self.taint.set(CLEAN);
            self.flags.set(self.flags.get() & (flag::FORBIDDEN | flag::ON_PATH));
        }
    }
}

/// One conjunct of a vertex.
pub(crate) struct Link<'a> {
    pub conjunct: Conjunct<'a>,
    /// The position of the label that declared it.
    pub label_span: &'a Span,
    /// Which of the parent's [`Body::leaves`] declared it, if any did.
    pub leaf: Option<u32>,
    pub previous: Option<&'a Link<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Conjunct<'a> {
    pub expr: &'a Expr<'a>,
    pub site: Site<'a>,
}

/// The circumstances in which an expression is added to a vertex.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub env: &'a Env<'a>,
    pub scope: Option<&'a Scope<'a>>,
    pub trail: Option<&'a Trail<'a>>,
    pub lineage: Lineage,
    pub turn: Turn,
}

/// How a conjunct stands to structural cycles. Its children inherit this.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lineage {
    Plain,
    /// It comes from an optional field, a pattern, a list's type or an alternative.
    Optional,
    /// It was optional, and has had the one further turn of a cycle that this allows.
    Repeated,
    Cyclic,
}

impl<'a> Site<'a> {
    pub fn with(self, expr: &'a Expr<'a>) -> Conjunct<'a> {
        Conjunct { expr, site: self }
    }

    pub fn is_cyclic(self) -> bool {
        self.lineage == Lineage::Cyclic
    }

    /// The first written reference that led here.
    pub fn origin(self) -> Option<&'a Expr<'a>> {
        self.trail.map(|trail| trail.origin).filter(|origin| !origin.span.is_none())
    }

    pub fn optional(self) -> Site<'a> {
        Site { lineage: self.lineage.max(Lineage::Optional), ..self }
    }
}

/// The references that were followed to reach a conjunct, newest first.
pub(crate) struct Trail<'a> {
    pub target: &'a Vertex<'a>,
    /// The vertex that the target was added to.
    pub at: &'a Vertex<'a>,
    /// The first reference of the trail.
    pub origin: &'a Expr<'a>,

    pub up: Option<&'a Trail<'a>>,
}

/// What the names of one lexical scope stand for.
pub(crate) struct Env<'a> {
    pub up: Option<&'a Env<'a>>,
    /// The vertex that is being built here.
    pub vertex: &'a Vertex<'a>,
    /// The trail that operands evaluated here start with.
    pub trail: Option<&'a Trail<'a>>,
    pub lineage: Lineage,
    pub binding: Binding<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Binding<'a> {
    Lets(&'a [&'a Expr<'a>]),
    /// An element or a field; its place gives the key.
    Element(&'a Vertex<'a>),
}

impl<'a> Env<'a> {
    pub fn above(&'a self, count: u32) -> &'a Env<'a> {
        (0..count).fold(self, |env, _| env.up.unwrap_or(env))
    }
}

/// The children of a vertex, and what constrains them.
pub(crate) struct Body<'a> {
    pub fields: RefCell<BumpVec<'a, &'a Vertex<'a>>>,
    pub leaves: RefCell<BumpVec<'a, Leaf<'a>>>,
    pub constraints: RefCell<BumpVec<'a, Constraint<'a>>>,
    pub elements: Cell<&'a [&'a Vertex<'a>]>,
    /// The types of further elements; `None` for a closed list.
    pub rest: Cell<Option<&'a [Conjunct<'a>]>>,
    /// The tasks that could not finish.
    pub stalled: Cell<&'a [Job<'a>]>,
    /// Whether a loop has ranged over its fields, or they have been counted.
    pub is_enumerated: Cell<bool>,
    /// Validators, which wait until the children are wanted.
    pub checks: Cell<Option<&'a Check<'a>>>,
}

/// A struct literal that was added to a vertex.
#[derive(Clone, Copy)]
pub(crate) struct Leaf<'a> {
    pub literal: &'a Struct<'a>,
    pub site: Site<'a>,
}

/// Something that applies to fields which others declare.
#[derive(Clone, Copy)]
pub(crate) enum Constraint<'a> {
    /// The optional fields of the leaf with this index.
    Optional(u32),
    Pattern(Val<'a>, &'a Conjunct<'a>),
}

impl<'a> Body<'a> {
    pub fn field_at(&self, index: usize) -> Option<&'a Vertex<'a>> {
        self.fields.borrow().get(index).copied()
    }

    /// Every field, including those that are added meanwhile.
    pub fn all_fields(&'a self) -> impl Iterator<Item = &'a Vertex<'a>> {
        (0..).map_while(|index| self.field_at(index))
    }

    /// The fields that are data, with their labels, in the order that they were added.
    pub fn data_fields(&'a self) -> impl Iterator<Item = (Label<'a>, &'a Vertex<'a>)> {
        self.all_fields()
            .filter(|field| field.presence.get() == Presence::Regular)
            .filter_map(|field| field.label().filter(|label| label.is_regular()).map(|label| (label, field)))
    }
}
