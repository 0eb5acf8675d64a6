//! What a vertex or an operand evaluates to.

use std::fmt;
use std::ops::{BitAnd, BitOr};

use bigdecimal::BigDecimal;
use cuechart_data::Span;

use super::ir::{Disjunct, Expr};
use super::vertex::{Env, Vertex};
use crate::stdlib::Builtin;
use crate::syntax::BinaryOp;

/// A set of the basic kinds of value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u16);

impl Kinds {
    /// No value.
    pub const NONE: Kinds = Kinds(0);
    /// `null`.
    pub const NULL: Kinds = Kinds(1);
    /// `bool`.
    pub const BOOL: Kinds = Kinds(2);
    /// `int`.
    pub const INT: Kinds = Kinds(4);
    /// `float`.
    pub const FLOAT: Kinds = Kinds(8);
    /// `int` or `float`.
    pub const NUMBER: Kinds = Kinds(12);
    /// `string`.
    pub const STRING: Kinds = Kinds(16);
    /// `bytes`.
    pub const BYTES: Kinds = Kinds(32);
    /// `[...]`.
    pub const LIST: Kinds = Kinds(64);
    /// `{...}`.
    pub const STRUCT: Kinds = Kinds(128);
    /// `_`.
    pub const ANY: Kinds = Kinds(511);
    pub(crate) const TEXT: Kinds = Kinds(48);
    pub(crate) const FUNCTION: Kinds = Kinds(256);

    /// Whether the two sets share a kind.
    pub fn admits(self, other: Kinds) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) const fn with(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }

    /// This set less the kinds of `other`.
    pub fn without(self, other: Kinds) -> Kinds {
        Kinds(self.0 & !other.0)
    }
}

impl BitAnd for Kinds {
    type Output = Kinds;

    fn bitand(self, other: Kinds) -> Kinds {
        Kinds(self.0 & other.0)
    }
}

impl BitOr for Kinds {
    type Output = Kinds;

    fn bitor(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMES: [&str; 9] =
            ["null", "bool", "int", "float", "string", "bytes", "list", "struct", "function"];
        match *self {
            Kinds::ANY => f.write_str("_"),
            Kinds::NONE => f.write_str("_|_"),
            _ => {
                let names: Vec<_> =
                    (0..9).filter(|bit| self.0 >> bit & 1 == 1).map(|bit| NAMES[bit]).collect();
                f.write_str(&names.join(" | ").replace("int | float", "number"))
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Val<'a> {
    Null,
    Bool(bool),
    Int(i64),
    /// An integer that does not fit [`Val::Int`].
    Big(&'a BigDecimal),
    Float(&'a BigDecimal),
    Str(&'a str),
    Bytes(&'a [u8]),
    /// The vertex that holds the fields.
    Struct(&'a Vertex<'a>),
    /// The vertex that holds the elements.
    List(&'a Vertex<'a>),
    /// Not concrete: any value of these kinds that passes the checks.
    Type(Kinds, Option<&'a Check<'a>>),
    Choice(&'a Choice<'a>),
    Function(&'static Builtin),
}

impl Val<'_> {
    pub fn kinds(self) -> Kinds {
        match self {
            Val::Null => Kinds::NULL,
            Val::Bool(_) => Kinds::BOOL,
            Val::Int(_) | Val::Big(_) => Kinds::INT,
            Val::Float(_) => Kinds::FLOAT,
            Val::Str(_) => Kinds::STRING,
            Val::Bytes(_) => Kinds::BYTES,
            Val::Struct(_) => Kinds::STRUCT,
            Val::List(_) => Kinds::LIST,
            Val::Type(kinds, _) => kinds,
            Val::Choice(choice) => choice.kinds,
            Val::Function(_) => Kinds::FUNCTION,
        }
    }

    pub fn is_concrete(self) -> bool {
        !matches!(self, Val::Type(..) | Val::Choice(_))
    }
}

/// One bound or validator, and the ones that were added before it.
#[derive(Clone, Copy)]
pub(crate) struct Check<'a> {
    pub test: Test<'a>,
    pub span: Span,
    pub next: Option<&'a Check<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Test<'a> {
    Bound(BinaryOp, Val<'a>),
    /// A builtin that lacks its first argument.
    Validator(&'static Builtin, &'a [&'a Expr<'a>], &'a Env<'a>),
}

pub(crate) fn checks<'a>(first: Option<&'a Check<'a>>) -> impl Iterator<Item = &'a Check<'a>> {
    std::iter::successors(first, |check| check.next)
}

/// A disjunction with at least two alternatives left.
pub(crate) struct Choice<'a> {
    /// The evaluated alternatives, defaults first.
    pub alternatives: &'a [&'a Vertex<'a>],
    pub defaults: usize,
    pub kinds: Kinds,
    /// The vertex whose value this is.
    pub owner: &'a Vertex<'a>,
    /// The alternatives as constants, when none of them came from a struct or a list.
    pub constants: std::cell::Cell<Option<&'a [Disjunct<'a>]>>,
}
