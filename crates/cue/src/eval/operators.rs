//! Unary and binary operators.

use std::cmp::Ordering;

use cuechart_data::Span;

use super::error::{Res, Severity};
use super::ir::{Expr, Op};
use super::number;
use super::scalar::bound_kinds;
use super::session::Session;
use super::value::{Check, Kinds, Test, Val};
use super::vertex::{CLEAN, Env};
use crate::syntax::{BinaryOp, UnaryOp};

/// The order of two numbers, strings or bytes.
pub(crate) fn compare(a: Val<'_>, b: Val<'_>) -> Option<Ordering> {
    match (a, b) {
        (Val::Int(a), Val::Int(b)) => Some(a.cmp(&b)),
        (Val::Str(a), Val::Str(b)) => Some(a.cmp(b)),
        (Val::Bytes(a), Val::Bytes(b)) => Some(a.cmp(b)),
        _ => Some(number::to_decimal(a)?.cmp(&number::to_decimal(b)?)),
    }
}

/// Whether two scalars unify. Unlike `==`, this tells `1` from `1.0`.
pub(crate) fn same_atom(a: Val<'_>, b: Val<'_>) -> bool {
    match (a, b) {
        (Val::Null, Val::Null) => true,
        (Val::Bool(a), Val::Bool(b)) => a == b,
        (Val::Str(a), Val::Str(b)) => a == b,
        (Val::Function(a), Val::Function(b)) => std::ptr::eq(a, b),
        _ => a.kinds() == b.kinds() && compare(a, b) == Some(Ordering::Equal),
    }
}

impl<'a> Session<'a> {
    pub(super) fn unary(
        &self,
        op: UnaryOp,
        operand: &'a Expr<'a>,
        env: &'a Env<'a>,
        span: Span,
    ) -> Res<'a, Val<'a>> {
        match op {
            UnaryOp::Not => Ok(Val::Bool(!self.boolean(operand, env)?)),
            UnaryOp::Plus => self.typed(operand, env, Kinds::NUMBER),
            UnaryOp::Minus => Ok(self.negate(self.typed(operand, env, Kinds::NUMBER)?)),
            UnaryOp::Default => self.wrong(span, "`*` marks a default only inside a disjunction"),
            UnaryOp::Bound(op) => {
                let kinds = match op {
                    BinaryOp::Equal | BinaryOp::NotEqual => Kinds::ANY,
                    BinaryOp::Match | BinaryOp::NotMatch => Kinds::TEXT,
                    _ => Kinds::NUMBER | Kinds::TEXT,
                };
                Ok(self.bound(op, self.typed(operand, env, kinds)?, span))
            }
        }
    }

    pub(super) fn bound(&self, op: BinaryOp, limit: Val<'a>, span: Span) -> Val<'a> {
        Val::Type(
            bound_kinds(op, limit),
            Some(self.alloc(Check { test: Test::Bound(op, limit), span, next: None })),
        )
    }

    pub(super) fn binary(
        &self,
        op: BinaryOp,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
        env: &'a Env<'a>,
        span: Span,
    ) -> Res<'a, Val<'a>> {
        if matches!(op, BinaryOp::Equal | BinaryOp::NotEqual)
            && let (Op::Bottom, _, operand) | (_, Op::Bottom, operand) =
                (left.op, right.op, if matches!(left.op, Op::Bottom) { right } else { left })
        {
            self.note_test(operand, env);
            let outer_taint = self.taint.replace(CLEAN);
            let is_bottom = self.is_bottom(operand, env);
            if let (Ok(guess), Some(work), true) =
                (is_bottom, env.vertex.work.get(), self.taint.get() != CLEAN)
            {
                work.guesses.borrow_mut().push((operand, env, guess));
            }
            self.taint.set(self.taint.get().min(outer_taint));
            return Ok(Val::Bool(is_bottom? == (op == BinaryOp::Equal)));
        }
        let (a, b) = match (self.operand_value(left, env), self.operand_value(right, env)) {
            (Ok(a), Ok(b)) => (a, b),
            (Err(first), Err(second)) if second.severity > first.severity => return Err(second),
            (Err(error), _) | (_, Err(error)) => return Err(error),
        };
        match (op, a, b) {
            (BinaryOp::And, Val::Bool(a), Val::Bool(b)) => Ok(Val::Bool(a && b)),
            (BinaryOp::Or, Val::Bool(a), Val::Bool(b)) => Ok(Val::Bool(a || b)),
            _ if op.is_comparison() => self.relate(op, a, b, span).map(Val::Bool),
            (BinaryOp::Add, Val::Str(a), Val::Str(b)) => {
                self.limit_size(a.len() + b.len(), span)?;
                Ok(self.string(&[a, b].concat()))
            }
            (BinaryOp::Add, Val::Bytes(a), Val::Bytes(b)) => {
                self.limit_size(a.len() + b.len(), span)?;
                Ok(Val::Bytes(self.slice(&[a, b].concat())))
            }
            (BinaryOp::Multiply, Val::Str(text), Val::Int(n))
            | (BinaryOp::Multiply, Val::Int(n), Val::Str(text)) => {
                Ok(self.string(&text.repeat(self.repetitions(text.len(), n, span)?)))
            }
            (BinaryOp::Multiply, Val::Bytes(text), Val::Int(n))
            | (BinaryOp::Multiply, Val::Int(n), Val::Bytes(text)) => {
                Ok(Val::Bytes(self.slice(&text.repeat(self.repetitions(text.len(), n, span)?))))
            }
            (BinaryOp::Add, Val::List(_), Val::List(_)) => {
                self.wrong(span, "`+` does not join lists; use list.Concat")
            }
            _ if op.precedence() > 5
                && a.kinds().admits(Kinds::NUMBER)
                && b.kinds().admits(Kinds::NUMBER) =>
            {
                self.arithmetic(op, a, b, span)
            }
            _ => self.invalid_operands(op, a, b, span),
        }
    }

    fn operand_value(&self, expr: &'a Expr<'a>, env: &'a Env<'a>) -> Res<'a, Val<'a>> {
        self.literal_argument(expr, env).map_or_else(|| self.concrete(expr, env), Ok)
    }

    pub(crate) fn repetitions(&self, size: usize, count: i64, span: Span) -> Res<'a, usize> {
        let Ok(count) = usize::try_from(count) else {
            return self.wrong(span, "cannot repeat a negative number of times");
        };
        self.limit_size(size.saturating_mul(count), span).map(|()| count)
    }

    fn invalid_operands<T>(&self, op: BinaryOp, a: Val<'a>, b: Val<'a>, span: Span) -> Res<'a, T> {
        let (a, b) = (self.describe_typed(a), self.describe_typed(b));
        self.wrong(span, format!("`{}` does not apply to {a} and {b}", op.symbol()))
    }

    /// Applies a comparison to concrete values.
    pub(crate) fn relate(&self, op: BinaryOp, a: Val<'a>, b: Val<'a>, span: Span) -> Res<'a, bool> {
        match (op, a, b) {
            (BinaryOp::Equal | BinaryOp::NotEqual, ..) => {
                let equal = match compare(a, b) {
                    Some(order) => order.is_eq(),
                    None => self.same_data(a, b, span, 0)?,
                };
                Ok(equal == (op == BinaryOp::Equal))
            }
            (BinaryOp::Match | BinaryOp::NotMatch, Val::Str(text), Val::Str(pattern)) => {
                Ok(self.regex(pattern, span)?.is_match(text) == (op == BinaryOp::Match))
            }
            (BinaryOp::Match | BinaryOp::NotMatch, Val::Bytes(text), Val::Bytes(pattern)) => {
                let regex = self.regex(&String::from_utf8_lossy(pattern), span)?;
                Ok(regex.is_match(&String::from_utf8_lossy(text)) == (op == BinaryOp::Match))
            }
            _ => match (op, compare(a, b)) {
                (BinaryOp::Less, Some(order)) => Ok(order.is_lt()),
                (BinaryOp::LessEqual, Some(order)) => Ok(order.is_le()),
                (BinaryOp::Greater, Some(order)) => Ok(order.is_gt()),
                (BinaryOp::GreaterEqual, Some(order)) => Ok(order.is_ge()),
                _ => self.invalid_operands(op, a, b, span),
            },
        }
    }

    pub(crate) fn regex(&self, pattern: &str, span: Span) -> Res<'a, std::rc::Rc<regex::Regex>> {
        self.spend(cuechart_data::regex::steps_to_compile(pattern), span)?;
        cuechart_data::regex::compile(pattern).or_else(|error| self.wrong(span, &error.message))
    }

    /// `operand == _|_`: whether it fails, holds something wrong, or is a type. An open choice such as `1 | 2` is none
    /// of these.
    pub(super) fn is_bottom(&self, operand: &'a Expr<'a>, env: &'a Env<'a>) -> Res<'a, bool> {
        let value = self.eval(operand, env).and_then(|value| self.default_of(value));
        let verdict = value.and_then(|value| match value {
            Val::Struct(vertex) | Val::List(vertex) => self.check(vertex),
            Val::Choice(_) => Ok(()),
            _ => self.require_concrete(value, operand.span).map(drop),
        });
        // In `(a & b).c`, a conflict anywhere in the struct counts.
        let verdict = verdict.and_then(|()| match operand.op {
            Op::Select(base, _) if !base.is_reference() => self.check(self.resolve(base, env)?.vertex),
            _ => Ok(()),
        });
        match verdict {
            Err(error) if error.severity == Severity::Cycle || self.fatal.get().is_some() => Err(error),
            _ => Ok(verdict.is_err()),
        }
    }
}
