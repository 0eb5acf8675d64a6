//! `list` and `struct`.

use std::cmp::Ordering;

use bigdecimal::{BigDecimal, Signed, Zero};

use super::call::{Builtin, Call, function, validator};
use super::predeclared::judge_count;
use crate::eval::equivalence::Depth;
use crate::eval::error::Res;
use crate::eval::number;
use crate::eval::value::{Kinds, Val};
use crate::eval::vertex::Vertex;
use crate::syntax::Presence;

pub(super) static CONSTANTS: &[(&str, &str)] = &[
    ("Comparer", "{T: _, x: T, y: T, less: bool}"),
    ("Ascending", "{T: number | string, x: T, y: T, less: x < y}"),
    ("Descending", "{T: number | string, x: T, y: T, less: x > y}"),
];

pub(super) static FUNCTIONS: &[Builtin] = &[
    function("list.Drop", 2, |c| c.give(c.list(0)?.get(c.get(1)?..).unwrap_or_default().to_vec())),
    function("list.Take", 2, |c| c.give(c.list(0)?.iter().copied().take(c.get(1)?).collect::<Vec<_>>())),
    function("list.Slice", 3, |c| {
        c.give(c.check(c.list(0)?.get(c.get(1)?..c.get(2)?).ok_or("index out of range"))?.to_vec())
    }),
    function("list.Reverse", 1, |c| c.give(c.list(0)?.iter().rev().copied().collect::<Vec<_>>())),
    function("list.Repeat", 2, |c| {
        let (list, count) = (c.list(0)?, c.get::<usize>(1)?);
        limit(c, list.len().saturating_mul(count))?;
        c.give(list.repeat(count))
    }),
    function("list.Concat", 1, |c| {
        let lists = c.get::<Vec<&[&Vertex<'_>]>>(0)?;
        limit(c, lists.iter().map(|list| list.len()).sum())?;
        c.give(lists.concat())
    }),
    function("list.FlattenN", 2, |c| {
        let mut flat = Vec::new();
        flatten(c, c.list(0)?, c.int(1)?, &mut flat)?;
        c.give(flat)
    }),
    validator("list.MinItems", 2, Kinds::LIST, |c| {
        let (count, least) = (c.list(0)?.len() as i64, c.int(1)?);
        if count < least && is_open(c)? {
            c.undecided(format!("{count} items, expected {least}"))
        } else {
            c.give(count >= least)
        }
    }),
    validator("list.MaxItems", 2, Kinds::LIST, |c| c.give(c.list(0)?.len() as i64 <= c.int(1)?)),
    validator("list.UniqueItems", 1, Kinds::LIST, unique),
    validator("list.Contains", 2, Kinds::LIST, |c| {
        let wanted = c.session.vertex(None, &[c.conjunct(1)]);
        c.session.value_of(wanted)?;
        c.give(c.list(0)?.iter().any(|element| are_equal(c, element, wanted)))
    }),
    validator("list.MatchN", 3, Kinds::LIST, |c| {
        let mut matched = 0;
        for element in c.list(0)? {
            matched +=
                usize::from(c.conform(c.snapshot(c.session.value_of(element)?)?, c.conjunct(2)).is_ok());
        }
        judge_count(c, matched, 0, "elements")
    }),
    function("list.Sum", 1, |c| whole(c, c.get::<Vec<BigDecimal>>(0)?.into_iter().sum())),
    function("list.Product", 1, |c| {
        whole(
            c,
            c.get::<Vec<BigDecimal>>(0)?
                .iter()
                .fold(1.into(), |all, one| number::rounded(number::product(&all, one))),
        )
    }),
    function("list.Avg", 1, |c| match c.get::<Vec<BigDecimal>>(0)? {
        numbers if numbers.is_empty() => c.fail("the list is empty"),
        numbers => whole(c, number::quotient(&numbers.iter().sum(), &(numbers.len() as u64).into())),
    }),
    function("list.Max", 1, |c| {
        whole(c, c.check(c.get::<Vec<BigDecimal>>(0)?.into_iter().max().ok_or("the list is empty"))?)
    }),
    function("list.Min", 1, |c| {
        whole(c, c.check(c.get::<Vec<BigDecimal>>(0)?.into_iter().min().ok_or("the list is empty"))?)
    }),
    function("list.Range", 3, range),
    function("list.Sort", 2, sort),
    function("list.SortStable", 2, sort),
    function("list.SortStrings", 1, |c| {
        let mut strings = c.get::<Vec<&str>>(0)?;
        strings.sort_unstable();
        c.give(strings.into_iter().map(Val::Str).collect::<Vec<_>>())
    }),
    validator("list.IsSorted", 2, Kinds::LIST, |c| {
        c.give(
            c.list(0)?
                .windows(2)
                .try_fold(true, |sorted, pair| Ok(sorted && !is_less(c, pair[1], pair[0])?))?,
        )
    }),
    validator("list.IsSortedStrings", 1, Kinds::LIST, |c| c.give(c.get::<Vec<&str>>(0)?.is_sorted())),
];

pub(super) static STRUCT: &[Builtin] = &[
    validator("struct.MinFields", 2, Kinds::STRUCT, |c| match (count_fields(c)?, c.int(1)?) {
        (count, least) if count < least && c.is_validating() && may_grow(c)? => {
            c.undecided(format!("{count} fields, expected {least}"))
        }
        (count, least) => c.give(count >= least),
    }),
    validator("struct.MaxFields", 2, Kinds::STRUCT, |c| c.give(count_fields(c)? <= c.int(1)?)),
];

fn count_fields<'a>(call: &Call<'_, 'a>) -> Res<'a, i64> {
    let Val::Struct(vertex) = call.typed(0, Kinds::STRUCT)? else { return Ok(0) };
    Ok(call.session.settled_body(vertex)?.data_fields().count() as i64)
}

fn may_grow<'a>(call: &Call<'_, 'a>) -> Res<'a, bool> {
    let session = call.session;
    let Val::Struct(vertex) = call.typed(0, Kinds::STRUCT)? else { return Ok(false) };
    let body = session.settled_body(vertex)?;
    Ok(!body.constraints.borrow().is_empty()
        || body.all_fields().any(|field| field.presence.get() != Presence::Regular)
        || session.allows(vertex, body, session.probe_field(vertex, body, session.label("\0"))))
}

fn is_open<'a>(call: &Call<'_, 'a>) -> Res<'a, bool> {
    let Val::List(list) = call.typed(0, Kinds::LIST)? else { return Ok(false) };
    Ok(call.is_validating() && call.session.settled_body(list)?.rest.get().is_some())
}

fn limit<'a>(call: &Call<'_, 'a>, count: usize) -> Res<'a, ()> {
    call.session.limit_length(count, call.span)
}

/// A number that is an integer if it is whole.
pub(super) fn whole<'a>(call: &Call<'_, 'a>, result: BigDecimal) -> Res<'a, Val<'a>> {
    call.session.number(result, Kinds::NUMBER, call.span)
}

fn flatten<'a>(
    call: &Call<'_, 'a>,
    list: &[&'a Vertex<'a>],
    depth: i64,
    flat: &mut Vec<&'a Vertex<'a>>,
) -> Res<'a, ()> {
    let session = call.session;
    session.spend(1 + list.len(), call.span)?;
    for &element in list {
        match if depth == 0 { Val::Null } else { session.default_of(session.value_of(element)?)? } {
            _ if depth < -i64::from(crate::eval::limits::max_depth()) => {
                return call.fail("the list contains itself");
            }
            inner @ Val::List(_) => {
                crate::with_stack(|| flatten(call, session.elements_of(inner, call.span)?, depth - 1, flat))?;
            }
            _ => flat.push(element),
        }
    }
    limit(call, flat.len())
}

/// Unlike `==`, this tells `1` from `1.0`.
fn are_equal<'a>(call: &Call<'_, 'a>, a: &'a Vertex<'a>, b: &'a Vertex<'a>) -> bool {
    let session = call.session;
    // Past the limit no answer counts, and this one ends a search.
    if session.spend(2, call.span).is_err() {
        return true;
    }
    let value = |vertex| session.require_concrete(session.value_of(vertex)?, call.span);
    let same = || session.same_data(value(a)?, value(b)?, call.span, 0);
    same().unwrap_or_else(|_| session.equivalent(a, b, Depth::LOOSE))
}

fn unique<'a>(call: &Call<'_, 'a>) -> Res<'a, Val<'a>> {
    let list = call.list(0)?;
    if let Ok(strings) = call.get::<Vec<&str>>(0) {
        return call.give(strings.into_iter().collect::<rustc_hash::FxHashSet<_>>().len() == list.len());
    }
    for (at, element) in list.iter().enumerate() {
        if list[..at].iter().any(|earlier| are_equal(call, earlier, element)) {
            return match call.session.export::<()>(element) {
                Ok(()) => call.give(false),
                Err(_) => call.undecided("two elements may turn out to be equal"),
            };
        }
    }
    call.give(true)
}

fn range<'a>(call: &Call<'_, 'a>) -> Res<'a, Val<'a>> {
    let (mut next, end, step): (BigDecimal, BigDecimal, BigDecimal) =
        (call.get(0)?, call.get(1)?, call.get(2)?);
    let before = if step.is_negative() { Ordering::Greater } else { Ordering::Less };
    if step.is_zero() || next.cmp(&end) == before.reverse() {
        return call.fail("the step must lead from the start to the end");
    }
    limit(call, number::to_f64(&number::quotient(&(&end - &next), &step)) as usize)?;
    let mut numbers = Vec::new();
    while next.cmp(&end) == before {
        numbers.push(whole(call, next.clone())?);
        next += &step;
    }
    call.give(numbers)
}

fn is_less<'a>(call: &Call<'_, 'a>, x: &'a Vertex<'a>, y: &'a Vertex<'a>) -> Res<'a, bool> {
    let session = call.session;
    let data = |vertex| call.snapshot(session.default_of(session.value_of(vertex)?)?);
    let pair = session.site(session.empty).with(call.record([("x", data(x)?), ("y", data(y)?)]));
    let comparer = session.vertex(session.current.get(), &[call.conjunct(1), pair]);
    call.of(session.select(comparer.into(), session.label("less"), call.span)?.vertex)
}

/// A stable merge sort, which unlike the standard one tolerates any comparer.
fn sort<'a>(call: &Call<'_, 'a>) -> Res<'a, Val<'a>> {
    fn sorted<'a>(call: &Call<'_, 'a>, list: &[&'a Vertex<'a>]) -> Res<'a, Vec<&'a Vertex<'a>>> {
        if list.len() < 2 {
            return Ok(list.to_vec());
        }
        let (left, right) = list.split_at(list.len() / 2);
        let mut right = sorted(call, right)?.into_iter().peekable();
        let mut merged = Vec::with_capacity(list.len());
        for element in sorted(call, left)? {
            while let Some(&other) = right.peek()
                && is_less(call, other, element)?
            {
                merged.extend(right.next());
            }
            merged.push(element);
        }
        merged.extend(right);
        Ok(merged)
    }
    call.typed(1, Kinds::STRUCT)?;
    call.give(sorted(call, call.list(0)?)?)
}
