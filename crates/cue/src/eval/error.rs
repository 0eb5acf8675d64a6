//! Errors as data. Most are made and dropped while alternatives are tried, so words come last.

use cuechart_data::{Diagnostic, Span};

use super::label::Label;
use super::value::{Check, Val};
use super::vertex::Vertex;

pub(crate) type Res<'a, T> = Result<T, &'a Error<'a>>;

#[derive(Clone, Copy)]
pub(crate) struct Error<'a> {
    pub severity: Severity,
    pub cause: Cause<'a>,
    pub span: Span,
    /// The vertex in which it arose.
    pub at: Option<&'a Vertex<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    /// It needs a value that is still being evaluated.
    Cycle,
    /// It may go away when more is unified.
    Incomplete,
    /// Nothing can mend it.
    Wrong,
}

#[derive(Clone, Copy)]
pub(crate) enum Cause<'a> {
    Text(&'a str),
    /// The message of `error(...)`.
    User(&'a str),
    /// The other value and its position, then the value at [`Error::span`].
    Conflict(Val<'a>, &'a Span, Val<'a>),
    /// A value, the check that it fails, and what the validator said.
    Unsatisfied(Val<'a>, &'a Check<'a>, Option<&'a str>),
    NotConcrete(Val<'a>),
    Missing(&'a Vertex<'a>, Label<'a>),
    Required,
    NotAllowed,
    StructuralCycle,
    /// Why each alternative of a disjunction failed.
    NoAlternative(&'a [&'a Error<'a>]),
    /// From loading a package, or from the host.
    Outside(&'a [Diagnostic]),
}

impl Error<'_> {
    pub fn is_wrong(&self) -> bool {
        self.severity == Severity::Wrong
    }
}
