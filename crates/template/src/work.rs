//! The limits, as templates meet them.
//!
//! Values are walked in many places that have no engine at hand, so the meter belongs to the thread.
//! A new [`Engine`](crate::Engine) starts it anew.

use cuechart_data::limits::{BYTES_PER_STEP, LOOP_LENGTH, Meter, NESTING, OUTPUT_SIZE};
use cuechart_data::{Node, Value as Data};

use crate::{Result, Value};

thread_local! {
    static METER: Meter = const { Meter::new() };
}

/// Making an RSA key of 2048 bits. Less than its time would count as, since real charts make dozens.
pub(crate) const STEPS_OF_A_KEY: usize = 250_000;

/// Hashing a password with bcrypt or scrypt.
pub(crate) const STEPS_OF_A_HASH: usize = 1_750_000;

/// Copying a list or a dict into plain data, without its items. Most of that is getting fresh memory.
pub(crate) const STEPS_OF_A_COPY: usize = 16;

/// Finding a template and giving it a frame.
pub(crate) const STEPS_OF_A_CALL: usize = 6;

/// Parsing the shortest text for `tpl`, and keeping the result.
pub(crate) const STEPS_OF_A_PARSE: usize = 50;

/// Much of what a slow function costs is spent on starting, so its arguments' size counts no more than this.
pub(crate) const MOST_COST_BY_SIZE: usize = 6;

pub(crate) fn reset() {
    METER.with(Meter::reset);
}

pub(crate) fn spent() -> usize {
    METER.with(Meter::spent)
}

#[inline]
pub(crate) fn spend(steps: usize) -> Result<()> {
    Ok(METER.with(|meter| meter.spend(steps))?)
}

/// The steps that it takes to read or to make `value`, without what is inside its items.
#[inline]
pub(crate) fn weight(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() / BYTES_PER_STEP,
        Value::Bytes(bytes) => bytes.len() / BYTES_PER_STEP,
        Value::List(list) => list.items.len() / 4,
        Value::Dict(dict) => dict.len() / 16,
        _ => 0,
    }
}

/// Counts a visit to a value `depth` levels down. Values can share their parts, so a small one may take
/// endless visits.
#[inline]
pub(crate) fn visit(value: &Value, depth: usize) -> Result<()> {
    NESTING.check(depth, "a value contains itself, or is nested too deep")?;
    spend(1 + depth / 8 + weight(value))
}

/// Counts the visits that writing plain data out will take.
pub(crate) fn visit_data(data: &Data, depth: usize) -> Result<()> {
    fn steps(data: &Data, depth: usize) -> usize {
        let inner = |node: &Node| steps(node, depth + 1);
        let below = match data {
            Data::String(text) => text.len() / BYTES_PER_STEP,
            Data::List(items) => items.iter().map(inner).sum(),
            Data::Map(map) => map.iter().map(|(key, node)| key.len() / BYTES_PER_STEP + inner(node)).sum(),
            _ => 0,
        };
        1 + depth / 8 + below
    }
    spend(steps(data, depth))
}

#[inline]
pub(crate) fn check_length(bytes: usize) -> Result<()> {
    Ok(OUTPUT_SIZE.check(bytes, "the template makes too much text")?)
}

pub(crate) fn check_count(count: u128) -> Result<()> {
    Ok(LOOP_LENGTH.check(count.try_into().unwrap_or(usize::MAX), "the list or the loop is too long")?)
}
