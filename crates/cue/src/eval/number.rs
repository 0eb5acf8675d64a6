//! Exact integers, and decimals of 34 digits.

use std::borrow::Cow;
use std::num::NonZeroU64;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, Num, RoundingMode, Signed, ToPrimitive, Zero};
use cuechart_data::Span;

use super::error::Res;
use super::session::Session;
use super::value::{Kinds, Val};
use crate::syntax::BinaryOp;

/// The significant digits that decimal arithmetic keeps.
pub(crate) const PRECISION: u64 = 34;
/// The largest exponent, and the most digits of an integer.
pub const MAX_EXPONENT: i64 = 100_000;

pub(crate) fn to_decimal(value: Val<'_>) -> Option<Cow<'_, BigDecimal>> {
    match value {
        Val::Int(number) => Some(Cow::Owned(number.into())),
        Val::Big(number) | Val::Float(number) => Some(Cow::Borrowed(number)),
        _ => None,
    }
}

pub(crate) fn to_integer(number: &BigDecimal) -> BigInt {
    number.with_scale(0).into_bigint_and_scale().0
}

pub(crate) fn to_f64(number: &BigDecimal) -> f64 {
    format(number).parse().unwrap_or(f64::NAN)
}

pub(crate) fn rounded(number: BigDecimal) -> BigDecimal {
    match NonZeroU64::new(PRECISION) {
        Some(precision) if number.digits() > PRECISION => {
            number.with_precision_round(precision, RoundingMode::HalfUp)
        }
        _ => number,
    }
}

pub(crate) fn product(a: &BigDecimal, b: &BigDecimal) -> BigDecimal {
    let ((a, a_scale), (b, b_scale)) = (a.as_bigint_and_scale(), b.as_bigint_and_scale());
    BigDecimal::new(&*a * &*b, a_scale + b_scale)
}

/// `a / b` without trailing zeros; `b` must not be zero.
pub(crate) fn quotient(a: &BigDecimal, b: &BigDecimal) -> BigDecimal {
    let extra = PRECISION + 2 + b.digits();
    let ((a, a_scale), (b, b_scale)) = (a.as_bigint_and_scale(), b.as_bigint_and_scale());
    let digits = &*a * BigInt::from(10).pow(extra as u32) / &*b;
    rounded(BigDecimal::new(digits, a_scale - b_scale + extra as i64)).normalized()
}

/// A decimal as cue prints it: `1.50`, `1E+3`, `1E-8`.
pub(crate) fn format(number: &BigDecimal) -> String {
    let (integer, scale) = number.as_bigint_and_scale();
    let sign = if integer.is_negative() { "-" } else { "" };
    let digits = integer.magnitude().to_string();
    let point = digits.len() as i64 - scale;
    if scale == 0 {
        format!("{sign}{digits}")
    } else if scale < 0 || point < -5 {
        let (first, rest) = digits.split_at(1);
        format!("{sign}{first}{}{rest}E{:+}", if rest.is_empty() { "" } else { "." }, point - 1)
    } else if point > 0 {
        format!("{sign}{}.{}", &digits[..point as usize], &digits[point as usize..])
    } else {
        format!("{sign}0.{}{digits}", "0".repeat(-point as usize))
    }
}

impl<'a> Session<'a> {
    pub(crate) fn integer(&self, number: BigInt) -> Val<'a> {
        number.to_i64().map_or_else(|| Val::Big(self.decimal(number.into())), Val::Int)
    }

    pub(crate) fn float(&self, number: f64, span: Span) -> Res<'a, Val<'a>> {
        self.float_from(&format!("{number:?}"), span)
    }

    /// The result of binary arithmetic, with no more digits than it needs: `2`, `1.5E+3`.
    pub(crate) fn shortest_float(&self, number: f64, span: Span) -> Res<'a, Val<'a>> {
        self.float_from(&format!("{number:e}"), span)
    }

    fn float_from(&self, number: &str, span: Span) -> Res<'a, Val<'a>> {
        match number.parse() {
            Ok(number) => Ok(Val::Float(self.decimal(number))),
            Err(_) => self.wrong(span, format!("the result is {number}, which is no number")),
        }
    }

    /// A computed number of `kinds`, which is an integer if it may be and is whole.
    pub(crate) fn number(&self, number: BigDecimal, kinds: Kinds, span: Span) -> Res<'a, Val<'a>> {
        if (number.digits() as i64).saturating_sub(number.fractional_digit_count()).saturating_abs()
            > MAX_EXPONENT
        {
            return self.wrong(span, format!("the number's exponent is beyond {MAX_EXPONENT}"));
        }
        if kinds.admits(Kinds::INT) && number.is_integer() {
            return Ok(self.integer(to_integer(&number)));
        }
        Ok(Val::Float(self.decimal(number)))
    }

    /// The value of a literal that the lexer accepted.
    pub(crate) fn parse_number(&self, literal: &str, span: Span) -> Res<'a, Val<'a>> {
        if let Ok(number) = literal.parse() {
            return Ok(Val::Int(number));
        }
        let text = literal.replace('_', "");
        let malformed = || self.wrong(span, format!("malformed number {literal}"));
        let radix = match text.get(..2) {
            Some("0x" | "0X") => 16,
            Some("0o") => 8,
            Some("0b") => 2,
            _ => 10,
        };
        if radix != 10 {
            return BigInt::from_str_radix(&text[2..], radix)
                .map_or_else(|_| malformed(), |n| Ok(self.integer(n)));
        }
        let (digits, suffix) = text.split_at(text.find(['K', 'M', 'G', 'T', 'P']).unwrap_or(text.len()));
        let Ok(number) = digits.parse::<BigDecimal>() else { return malformed() };
        let Some(power) = suffix.get(..1).and_then(|letter| "KMGTP".find(letter)) else {
            return self.number(
                number,
                if digits.contains(['.', 'e', 'E']) { Kinds::FLOAT } else { Kinds::INT },
                span,
            );
        };
        let unit: u64 = if suffix.ends_with('i') { 1024 } else { 1000 };
        match self.number(number * BigDecimal::from(unit.pow(power as u32 + 1)), Kinds::INT, span)? {
            Val::Float(_) => self.wrong(span, format!("{literal} is not a whole number")),
            integer => Ok(integer),
        }
    }

    /// The same with an optional sign.
    pub(crate) fn parse_signed(&self, text: &str, span: Span) -> Option<Val<'a>> {
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        let number = self.parse_number(digits, span).ok().filter(|_| !digits.starts_with(['-', '+', '_']))?;
        Some(if text.starts_with('-') { self.negate(number) } else { number })
    }

    pub(crate) fn negate(&self, value: Val<'a>) -> Val<'a> {
        match value {
            Val::Int(number) => {
                number.checked_neg().map_or_else(|| self.integer(-BigInt::from(number)), Val::Int)
            }
            Val::Big(number) => self.integer(-to_integer(number)),
            Val::Float(number) => Val::Float(self.decimal(-number)),
            other => other,
        }
    }

    pub(crate) fn arithmetic(&self, op: BinaryOp, a: Val<'a>, b: Val<'a>, span: Span) -> Res<'a, Val<'a>> {
        if let (Val::Int(a), Val::Int(b)) = (a, b)
            && let Some(result) = match op {
                BinaryOp::Add => a.checked_add(b),
                BinaryOp::Subtract => a.checked_sub(b),
                BinaryOp::Multiply => a.checked_mul(b),
                _ => None,
            }
        {
            return Ok(Val::Int(result));
        }
        let whole = (a.kinds() | b.kinds()) == Kinds::INT && op != BinaryOp::Divide;
        let (Some(a), Some(b)) = (to_decimal(a), to_decimal(b)) else {
            return self.wrong(span, "expected numbers");
        };
        let scale = a.fractional_digit_count().max(b.fractional_digit_count());
        let result = match op {
            BinaryOp::Add => (&*a + &*b).with_scale(scale),
            BinaryOp::Subtract => (&*a - &*b).with_scale(scale),
            BinaryOp::Multiply => product(&a, &b),
            _ if b.is_zero() => return self.wrong(span, "division by zero"),
            _ => {
                let result = quotient(&a, &b);
                let scale = result.fractional_digit_count();
                if scale <= 0 { result.with_scale(scale + 1) } else { result }
            }
        };
        if whole {
            self.number(result, Kinds::INT, span)
        } else {
            self.number(rounded(result), Kinds::FLOAT, span)
        }
    }
}
