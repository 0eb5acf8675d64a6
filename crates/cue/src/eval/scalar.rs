//! The meet of kinds, atoms, bounds and validators.

use std::cell::Cell;
use std::cmp::Ordering;

use bigdecimal::{BigDecimal, RoundingMode};
use cuechart_data::Span;

use super::error::{Cause, Error, Res, Severity};
use super::number;
use super::operators::{compare, same_atom};
use super::session::Session;
use super::value::{Check, Kinds, Test, Val, checks};
use crate::syntax::BinaryOp;

/// Everything that is known about a vertex apart from its children.
#[derive(Clone, Copy)]
pub(crate) struct Scalar<'a> {
    pub kinds: Kinds,
    /// Whether a struct or list literal was added.
    pub is_composite: bool,
    pub atom: Option<Val<'a>>,
    pub checks: Option<&'a Check<'a>>,
    /// Where the atom was written, or else what narrowed the kinds.
    pub span: &'a Span,
}

impl<'a> Scalar<'a> {
    pub fn top() -> Scalar<'a> {
        Scalar { kinds: Kinds::ANY, is_composite: false, atom: None, checks: None, span: &Span::NONE }
    }

    pub fn is_top(self) -> bool {
        self.kinds == Kinds::ANY && self.checks.is_none()
    }

    pub fn is_unconstrained(self) -> bool {
        self.atom.is_none() && !self.is_composite
    }

    fn as_value(self) -> Val<'a> {
        self.atom.unwrap_or(Val::Type(self.kinds, self.checks))
    }
}

/// The kinds of value that the bound `op limit` applies to.
pub(crate) fn bound_kinds(op: BinaryOp, limit: Val<'_>) -> Kinds {
    match limit.kinds() {
        Kinds::NULL if op == BinaryOp::NotEqual => Kinds::ANY.without(Kinds::NULL),
        Kinds::INT | Kinds::FLOAT => Kinds::NUMBER,
        kinds => kinds,
    }
}

impl<'a> Session<'a> {
    fn conflict<T>(&self, known: Scalar<'a>, value: Val<'a>, span: &'a Span) -> Res<'a, T> {
        Err(self.error(Severity::Wrong, Cause::Conflict(known.as_value(), known.span, value), *span))
    }

    pub(super) fn restrict(&self, scalar: &Cell<Scalar<'a>>, kinds: Kinds, span: &'a Span) -> Res<'a, ()> {
        self.constrain(scalar, Val::Type(kinds, None), span)
    }

    /// Notes a struct or list literal. The position of data wins over that of its schema.
    pub(super) fn compose(
        &self,
        scalar: &Cell<Scalar<'a>>,
        kinds: Kinds,
        span: &'a Span,
        is_data: bool,
    ) -> Res<'a, ()> {
        let known = scalar.get();
        if !known.kinds.admits(kinds) {
            return self.conflict(known, Val::Type(kinds, None), span);
        }
        let span = if !known.is_composite || (is_data && !span.is_none()) { span } else { known.span };
        scalar.set(Scalar { kinds, is_composite: true, span, ..known });
        Ok(())
    }

    /// Adds a value that is neither a struct, a list nor a disjunction.
    pub(super) fn constrain(&self, scalar: &Cell<Scalar<'a>>, value: Val<'a>, span: &'a Span) -> Res<'a, ()> {
        let value = match value {
            Val::Function(builtin) if builtin.is_bare_validator() => {
                self.validator(builtin, &[], self.empty, *span)
            }
            _ => value,
        };
        let mut known = scalar.get();
        let kinds = known.kinds & value.kinds();
        if kinds == Kinds::NONE {
            return self.conflict(known, value, span);
        }
        if let Val::Type(_, added) = value {
            if kinds != known.kinds || known.span.is_none() {
                known.span = span;
            }
            if known.checks.is_none() {
                known.checks = added;
            } else {
                for check in checks(added) {
                    if !checks(known.checks).any(|seen| self.same_test(seen.test, check.test)) {
                        known.checks = Some(self.alloc(Check { next: known.checks, ..*check }));
                    }
                }
            }
        } else if let Some(atom) = known.atom {
            if !same_atom(atom, value) {
                return self.conflict(known, value, span);
            }
            if self.data_files.borrow().contains(&span.file) {
                known.span = span;
            }
        } else {
            (known.atom, known.span) = (Some(value), span);
        }
        scalar.set(Scalar { kinds, ..known });
        Ok(())
    }

    pub(super) fn same_test(&self, a: Test<'a>, b: Test<'a>) -> bool {
        match (a, b) {
            (Test::Bound(op, a), Test::Bound(other, b)) => op == other && same_atom(a, b),
            (Test::Validator(f, a, env), Test::Validator(g, b, other_env)) => {
                std::ptr::eq(f, g)
                    && ((std::ptr::eq(a, b) && std::ptr::eq(env, other_env))
                        || a.iter().zip(b).all(|(a, b)| match (self.eval(a, env), self.eval(b, other_env)) {
                            (Ok(a), Ok(b)) => same_atom(a, b),
                            _ => false,
                        }))
            }
            _ => false,
        }
    }

    /// The value of a vertex that is no struct or list.
    pub(super) fn scalar_value(&self, scalar: Scalar<'a>) -> Res<'a, Val<'a>> {
        if let Some(atom) = scalar.atom {
            return self.satisfy(atom, scalar.checks, *scalar.span).map(|()| atom);
        }
        for (low, high) in
            checks(scalar.checks).flat_map(|low| checks(scalar.checks).map(move |high| (low, high)))
        {
            if excludes(low.test, high.test, scalar.kinds == Kinds::INT) {
                let alone = |check: &Check<'a>| {
                    Val::Type(scalar.kinds, Some(self.alloc(Check { next: None, ..*check })))
                };
                return Err(self.error(
                    Severity::Wrong,
                    Cause::Conflict(alone(low), &low.span, alone(high)),
                    high.span,
                ));
            }
        }
        Ok(scalar.as_value())
    }

    /// Runs every check on a concrete value. A failure wins over a check that cannot be decided yet.
    pub(super) fn satisfy(&self, value: Val<'a>, first: Option<&'a Check<'a>>, span: Span) -> Res<'a, ()> {
        let mut result = Ok(());
        for check in checks(first) {
            let passes = match check.test {
                Test::Bound(op, limit) => self.relate(op, value, limit, check.span),
                Test::Validator(builtin, arguments, env) => {
                    self.validate(builtin, value, arguments, env, check.span)
                }
            };
            match passes {
                Ok(true) => {}
                Ok(false) => {
                    return Err(self.error(Severity::Wrong, Cause::Unsatisfied(value, check, None), span));
                }
                Err(&Error { severity: Severity::Wrong, cause: Cause::Text(reason), .. }) => {
                    return Err(self.error(
                        Severity::Wrong,
                        Cause::Unsatisfied(value, check, Some(reason)),
                        span,
                    ));
                }
                Err(error) if error.is_wrong() => return Err(error),
                Err(error) => result = Err(error),
            }
        }
        result
    }

    /// Whether the atom `value` is an instance of `pattern`.
    pub(crate) fn matches(&self, pattern: Val<'a>, value: Val<'a>) -> bool {
        match pattern {
            Val::Type(kinds, first) => {
                kinds.admits(value.kinds()) && self.satisfy(value, first, Span::NONE).is_ok()
            }
            Val::Choice(choice) => choice
                .alternatives
                .iter()
                .any(|one| one.result.get().is_ok_and(|one| self.matches(one, value))),
            _ => same_atom(pattern, value),
        }
    }
}

/// Whether no value lies between a lower and an upper bound.
fn excludes(low: Test<'_>, high: Test<'_>, whole: bool) -> bool {
    use BinaryOp::{Equal, Greater, GreaterEqual, Less, LessEqual};
    let (
        Test::Bound(above @ (Greater | GreaterEqual | Equal), low),
        Test::Bound(below @ (Less | LessEqual | Equal), high),
    ) = (low, high)
    else {
        return false;
    };
    if whole && let (Some(low), Some(high)) = (number::to_decimal(low), number::to_decimal(high)) {
        let round = |limit: &BigDecimal, mode| limit.with_scale_round(0, mode);
        if low.fractional_digit_count().abs().max(high.fractional_digit_count().abs()) < 1000 {
            let least = if above == Greater {
                round(&low, RoundingMode::Floor) + 1
            } else {
                round(&low, RoundingMode::Ceiling)
            };
            let most = if below == Less {
                round(&high, RoundingMode::Ceiling) - 1
            } else {
                round(&high, RoundingMode::Floor)
            };
            return least > most;
        }
    }
    match compare(low, high) {
        Some(Ordering::Greater) => true,
        Some(Ordering::Equal) => above == Greater || below == Less,
        _ => false,
    }
}
