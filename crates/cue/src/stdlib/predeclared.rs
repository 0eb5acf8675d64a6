//! The names that need no import.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{Signed, Zero};
use cuechart_data::Span;

use super::call::{Builtin, Call, function, special, validator};
use crate::eval::error::Res;
use crate::eval::ir::Op;
use crate::eval::session::Session;
use crate::eval::value::{Check, Kinds, Test, Val};
use crate::syntax::BinaryOp;

static FUNCTIONS: &[Builtin] = &[
    function("len", 1, length),
    special("close", |value| Op::Close(value)),
    special("and", |list| Op::Fold(BinaryOp::Unify, list)),
    special("or", |list| Op::Fold(BinaryOp::Disjoin, list)),
    special("error", |message| Op::Fail(message)),
    function("quo", 2, |call| divide(call, |a, b| a / b)),
    function("rem", 2, |call| divide(call, |a, b| a % b)),
    function("div", 2, |call| divide(call, |a, b| (a - modulo(a, b)) / b)),
    function("mod", 2, |call| divide(call, modulo)),
    validator("matchN", 3, Kinds::ANY, match_n),
    validator("matchIf", 4, Kinds::ANY, match_if),
];

pub(crate) fn predeclared<'a>(session: &Session<'a>, name: &str, span: Span) -> Option<Val<'a>> {
    let bound = |op, limit, next| Some(session.alloc(Check { test: Test::Bound(op, limit), span, next }));
    let between = |kinds, low, high| {
        Val::Type(kinds, bound(BinaryOp::LessEqual, high, bound(BinaryOp::GreaterEqual, low, None)))
    };
    let float = |limit| {
        session.parse_number(limit, span).ok().map(|high| between(Kinds::NUMBER, session.negate(high), high))
    };
    let below = |bits: &str, less: usize| {
        Some(session.integer((BigInt::from(1) << (bits.parse::<usize>().ok()? - less)) - 1))
    };
    Some(match name {
        "bool" => Val::Type(Kinds::BOOL, None),
        "int" => Val::Type(Kinds::INT, None),
        "float" => Val::Type(Kinds::FLOAT, None),
        "number" => Val::Type(Kinds::NUMBER, None),
        "string" => Val::Type(Kinds::STRING, None),
        "bytes" => Val::Type(Kinds::BYTES, None),
        "uint" => Val::Type(Kinds::INT, bound(BinaryOp::GreaterEqual, Val::Int(0), None)),
        "rune" => between(Kinds::INT, Val::Int(0), Val::Int(0x10ffff)),
        "uint8" | "uint16" | "uint32" | "uint64" | "uint128" => {
            between(Kinds::INT, Val::Int(0), below(&name[4..], 0)?)
        }
        "int8" | "int16" | "int32" | "int64" | "int128" => {
            let high = below(&name[3..], 1)?;
            between(Kinds::INT, session.arithmetic(BinaryOp::Subtract, Val::Int(-1), high, span).ok()?, high)
        }
        "float32" => float("3.40282346638528859811704183484516925440e+38")?,
        "float64" => float("1.797693134862315708145274237317043567981e+308")?,
        _ => Val::Function(FUNCTIONS.iter().find(|function| function.name == name)?),
    })
}

fn length<'a>(call: &Call<'_, 'a>) -> Res<'a, Val<'a>> {
    call.give(match call.typed(0, Kinds::TEXT | Kinds::LIST | Kinds::STRUCT)? {
        Val::Str(text) => text.len(),
        Val::Bytes(bytes) => bytes.len(),
        Val::Struct(vertex) => call.session.enumerated_body(vertex)?.data_fields().count(),
        list => call.session.elements_of(list, call.span)?.len(),
    })
}

fn modulo(a: &BigInt, b: &BigInt) -> BigInt {
    let remainder = a % b;
    if remainder.is_negative() { remainder + b.abs() } else { remainder }
}

fn divide<'a>(call: &Call<'_, 'a>, operation: fn(&BigInt, &BigInt) -> BigInt) -> Res<'a, Val<'a>> {
    let (a, b): (BigInt, BigInt) = (call.get(0)?, call.get(1)?);
    if b.is_zero() { call.fail("division by zero") } else { call.give(operation(&a, &b)) }
}

fn match_n<'a>(call: &Call<'_, 'a>) -> Res<'a, Val<'a>> {
    let session = call.session;
    let data = call.snapshot(call.value(0)?)?;
    let results = call
        .list(2)?
        .iter()
        .map(|schema| call.conform(data, session.site(session.empty).with(session.reference(schema))));
    let failures: Vec<_> = results.map(Result::err).collect();
    let matched = failures.iter().filter(|failure| failure.is_none()).count();
    let undecided = failures.iter().flatten().filter(|error| !error.is_wrong()).count();
    judge_count(call, matched, undecided, "schemas")
}

/// Holds the number of matches against argument 1. `undecided` more could match later.
pub(super) fn judge_count<'a>(
    call: &Call<'_, 'a>,
    matched: usize,
    undecided: usize,
    what: &str,
) -> Res<'a, Val<'a>> {
    let wanted = call.value(1)?;
    let fits = |count: usize| call.session.matches(wanted, Val::Int(count as i64));
    let cause = format!("{matched} {what} matched, expected {}", call.session.describe(wanted));
    match (matched..=matched + undecided).position(fits) {
        Some(0) => call.give(true),
        Some(_) => call.undecided(cause),
        None => call.fail(cause),
    }
}

fn match_if<'a>(call: &Call<'_, 'a>) -> Res<'a, Val<'a>> {
    let data = call.snapshot(call.value(0)?)?;
    let branch = if call.conform(data, call.conjunct(1)).is_ok() { 2 } else { 3 };
    call.conform(data, call.conjunct(branch))?;
    call.give(true)
}
