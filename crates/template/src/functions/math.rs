//! Sprig's arithmetic and conversions. What cannot be converted counts as zero.

use bigdecimal::{BigDecimal, RoundingMode, Zero};

use crate::work::check_count;
use crate::{Error, Function, Result, Value, bail, format, function, strconv, types};

pub(super) const FUNCTIONS: &[Function] = &[
    function("int", "a", |_, a| Ok(Value::Int(to_int(&a[0])))),
    function("int64", "a", |_, a| Ok(Value::Int64(to_int(&a[0])))),
    function("float64", "a", |_, a| Ok(to_float(&a[0]).into())),
    function("atoi", "s", |_, a| {
        let wide = a[0].text().parse::<i128>().unwrap_or(0);
        Ok(Value::Int(wide.clamp(i64::MIN.into(), i64::MAX.into()) as i64))
    }),
    function("toDecimal", "a", |_, a| {
        Ok(Value::Int64(i64::from_str_radix(&format::to_text(&a[0])?, 8).unwrap_or(0)))
    }),
    function("add1", "a", |_, a| Ok(Value::Int64(to_int(&a[0]).wrapping_add(1)))),
    function("add", "a*", |_, a| Ok(fold(a, i64::wrapping_add))),
    function("sub", "aa", |_, a| Ok(fold(a, i64::wrapping_sub))),
    function("mul", "aa*", |_, a| Ok(fold(a, i64::wrapping_mul))),
    function("div", "aa", |_, a| divide(a, i64::wrapping_div)),
    function("mod", "aa", |_, a| divide(a, i64::wrapping_rem)),
    function("max biggest", "aa*", |_, a| Ok(fold(a, i64::max))),
    function("min", "aa*", |_, a| Ok(fold(a, i64::min))),
    function("maxf", "aa*", |_, a| Ok(a.iter().map(to_float).fold(f64::NEG_INFINITY, f64::max).into())),
    function("minf", "aa*", |_, a| Ok(a.iter().map(to_float).fold(f64::INFINITY, f64::min).into())),
    function("add1f", "a", |_, a| decimal(&[a[0].clone(), Value::Int(1)], |x, y| Some(x + y))),
    function("addf", "a*", |_, a| decimal(a, |x, y| Some(x + y))),
    function("subf", "aa*", |_, a| decimal(a, |x, y| Some(x - y))),
    function("mulf", "aa*", |_, a| decimal(a, |x, y| Some(x * y))),
    function("divf", "aa*", |_, a| {
        decimal(a, |x, y| (!y.is_zero()).then(|| (x / y).with_scale_round(16, RoundingMode::HalfUp)))
    }),
    function("floor", "a", |_, a| Ok(to_float(&a[0]).floor().into())),
    function("ceil", "a", |_, a| Ok(to_float(&a[0]).ceil().into())),
    function("round", "aif*", |_, a| {
        // Go's power, which squares repeatedly. In one piece, the smallest powers of ten would become zero.
        let places = a[1].int().clamp(-400, 400) as i32;
        let scale = 5f64.powi(places) * 2f64.powi(places);
        let scaled = to_float(&a[0]) * scale;
        let goes_up = scaled.fract() >= a.get(2).map_or(0.5, to_float);
        Ok((if goes_up { scaled.ceil() } else { scaled.floor() } / scale).into())
    }),
    function("until", "i", |_, a| steps(0, a[0].int().into(), if a[0].int() < 0 { -1 } else { 1 })),
    function("untilStep", "iii", |_, a| steps(a[0].int().into(), a[1].int().into(), a[2].int().into())),
    function("seq", "i*", |_, a| {
        let numbers: Vec<i128> = a.iter().map(|number| number.int().into()).collect();
        let (first, step, last) = match numbers[..] {
            [last] => (1, None, last),
            [first, last] => (first, None, last),
            [first, step, last] => (first, Some(step), last),
            _ => return Ok("".into()),
        };
        let direction = if last < first { -1 } else { 1 };
        format::print(steps(first, last + direction, step.unwrap_or(direction))?.items()?, true)
            .map(Value::from)
    }),
];

pub(super) fn to_int(value: &Value) -> i64 {
    match value {
        Value::Int(number) | Value::Int64(number) => *number,
        // Out of range, the processor's conversion gives the least integer.
        Value::Float(number) if number.abs() >= 2f64.powi(63) => i64::MIN,
        Value::Float(number) => *number as i64,
        Value::Bool(value) => (*value).into(),
        Value::String(text) => {
            let whole = text
                .rsplit_once('.')
                .filter(|(_, zeros)| !zeros.is_empty() && zeros.bytes().all(|b| b == b'0'));
            strconv::parse_int(whole.map_or(text, |(whole, _)| whole)).unwrap_or(0)
        }
        _ => 0,
    }
}

fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::String(text) => strconv::parse_float(text).unwrap_or(0.0),
        other => to_int(other) as f64,
    }
}

fn fold(values: &[Value], operation: fn(i64, i64) -> i64) -> Value {
    Value::Int64(values.iter().map(to_int).reduce(operation).unwrap_or(0))
}

fn divide(values: &[Value], operation: fn(i64, i64) -> i64) -> Result<Value> {
    if to_int(&values[1]) == 0 {
        bail!("cannot divide by zero");
    }
    Ok(fold(values, operation))
}

/// Sprig computes in decimal, so that `addf 0.1 0.2` is 0.3.
fn decimal(values: &[Value], operation: fn(BigDecimal, BigDecimal) -> Option<BigDecimal>) -> Result<Value> {
    let mut total: Option<BigDecimal> = None;
    for value in values {
        let Ok(number) = format!("{:e}", to_float(value)).parse() else { bail!("the number is not finite") };
        total = Some(match total {
            Some(total) => operation(total, number).ok_or_else(|| Error::new("cannot divide by zero"))?,
            None => number,
        });
    }
    Ok(total.and_then(|total| total.to_string().parse::<f64>().ok()).unwrap_or(0.0).into())
}

fn steps(start: i128, stop: i128, step: i128) -> Result<Value> {
    let leads_there = step != 0 && (stop - start).signum() == step.signum();
    let count = if leads_there { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
    check_count(count)?;
    Ok(Value::typed_list(&types::INTS, (0..count as i128).map(|n| Value::Int((start + n * step) as i64))))
}
