//! Expressions with their names resolved. Everything lives in the session's arena.

use std::cell::Cell;

use cuechart_data::{Node, Span};

use super::compile::SavedFrame;
use super::label::Label;
use super::value::Val;
use super::vertex::Vertex;
use crate::syntax::{BinaryOp, Presence, Skipped, UnaryOp};

pub(crate) struct Expr<'a> {
    pub op: Op<'a>,
    pub span: Span,
}

/// References count environments upwards from their own.
#[derive(Clone, Copy)]
pub(crate) enum Op<'a> {
    Const(Val<'a>),
    Bottom,
    /// `error(message)`.
    Fail(&'a Expr<'a>),
    Field(u32, Label<'a>),
    /// The alias of a field whose label is computed.
    DynamicField(u32, &'a Expr<'a>),
    Let(u32, u32),
    /// The element of a `for` clause, or the vertex that a value alias names.
    Bound(u32),
    /// The key of a `for` clause, or the label that a pattern matched.
    Key(u32),
    Import(&'a Import<'a>),
    /// A reference that is resolved already.
    Vertex(&'a Vertex<'a>),
    /// The same, for a vertex that was reached through a definition.
    Definition(&'a Vertex<'a>),
    Select(&'a Expr<'a>, Label<'a>),
    Index(&'a Expr<'a>, &'a Expr<'a>),
    Slice(&'a Expr<'a>, Option<&'a Expr<'a>>, Option<&'a Expr<'a>>),
    Call(&'a Expr<'a>, &'a [&'a Expr<'a>]),
    Close(&'a Expr<'a>),
    /// `and(list)` or `or(list)`.
    Fold(BinaryOp, &'a Expr<'a>),
    Unary(UnaryOp, &'a Expr<'a>),
    Binary(BinaryOp, &'a Expr<'a>, &'a Expr<'a>),
    Interpolation {
        bytes: bool,
        parts: &'a [&'a Expr<'a>],
    },
    Unify(&'a [&'a Expr<'a>]),
    Disjoin(&'a [Disjunct<'a>]),
    Struct(&'a Struct<'a>),
    List(&'a List<'a>),
    /// `X=value`: evaluates the value in an environment that binds the current vertex.
    Alias(&'a Expr<'a>),
    Native(&'a Native<'a>),
    /// The value of a field that has not been compiled yet.
    Deferred(&'a Deferred<'a>),
    /// A struct or a list that is [plain data](super::plain).
    Data(&'a Node),
}

impl Expr<'_> {
    pub fn is_reference(&self) -> bool {
        matches!(
            self.op,
            Op::Field(..)
                | Op::DynamicField(..)
                | Op::Let(..)
                | Op::Bound(_)
                | Op::Import(_)
                | Op::Vertex(_)
                | Op::Definition(_)
                | Op::Select(..)
                | Op::Index(..)
        )
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Disjunct<'a> {
    pub expr: &'a Expr<'a>,
    pub is_default: bool,
}

pub(crate) struct Deferred<'a> {
    /// The index of its file among the session's paused ones.
    pub file: usize,
    pub skipped: Skipped,
    /// The label of the top-level field that it is, or stands in.
    pub name: &'a str,
    /// The innermost scope around it, unless that is its file's.
    pub scope: Option<&'a SavedFrame<'a>>,
    /// The `let`s whose values it stands in.
    pub open_lets: &'a [&'a str],
    /// Whether it has been tried as plain data.
    pub is_tried: Cell<bool>,
    pub compiled: Cell<Option<&'a Expr<'a>>>,
}

/// A package that is loaded when it is first used.
pub(crate) struct Import<'a> {
    pub path: &'a str,
    pub span: Span,
    pub root: Cell<Option<&'a Vertex<'a>>>,
}

#[derive(Default)]
pub(crate) struct Struct<'a> {
    /// Regular and required fields with fixed labels, in source order.
    pub fields: &'a [Field<'a>],
    /// Optional fields with fixed labels, sorted by [`Label::id`]. They cost nothing until used.
    pub optional: &'a [Field<'a>],
    pub members: &'a [Member<'a>],
    pub lets: &'a [&'a Expr<'a>],
    /// Whether it has `...`.
    pub is_open: bool,
    /// Whether it declares anything that only a struct can have.
    pub has_regular: bool,
    /// Whether it embeds a value, directly or in a comprehension.
    pub embeds: bool,
    /// Whether it has a comprehension that declares no fixed field, and so need not make a struct.
    pub may_be_anything: bool,
    /// Whether anything inside it refers to its own fields.
    pub refers_to_itself: bool,
    /// Whether it is plain data from the host or from a builtin.
    pub is_data: bool,
    pub native: Option<(Label<'a>, &'a Native<'a>)>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub label: Label<'a>,
    pub presence: Presence,
    pub value: &'a Expr<'a>,
    pub span: Span,
}

/// A declaration that has to be evaluated before its struct's fields are known.
#[derive(Clone, Copy)]
pub(crate) enum Member<'a> {
    Embed(&'a Expr<'a>),
    Dynamic {
        label: &'a Expr<'a>,
        presence: Presence,
        value: &'a Expr<'a>,
    },
    /// The value gets an environment of its own that binds the label.
    Pattern {
        pattern: &'a Expr<'a>,
        value: &'a Expr<'a>,
    },
    Comprehension(&'a Comprehension<'a>),
}

pub(crate) struct Comprehension<'a> {
    pub clauses: &'a [Clause<'a>],
    pub body: &'a Expr<'a>,
    /// The fixed labels that the body may declare.
    pub labels: &'a [Label<'a>],
    pub reach: Reach,
}

/// Which other fields some pending work may add to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    None,
    /// It may create regular fields.
    New,
    /// It may create or constrain any field.
    Any,
}

/// `For` and `Let` each add an environment.
#[derive(Clone, Copy)]
pub(crate) enum Clause<'a> {
    For(&'a Expr<'a>),
    If(&'a Expr<'a>),
    Let(&'a [&'a Expr<'a>]),
}

pub(crate) struct List<'a> {
    pub items: &'a [Item<'a>],
    /// The type of further elements, if the list is open.
    pub rest: Option<&'a Expr<'a>>,
    pub has_comprehension: bool,
    /// Whether the host supplied it, so that it replaces a default instead of unifying with it.
    pub from_host: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Item<'a> {
    Value(&'a Expr<'a>),
    Comprehension(&'a Comprehension<'a>),
}

/// A field that the host can compute from its siblings.
pub(crate) struct Native<'a> {
    pub package: &'a str,
    pub function: &'a str,
    pub parameters: &'a [Label<'a>],
    /// The same in CUE.
    pub pure: &'a Expr<'a>,
}
