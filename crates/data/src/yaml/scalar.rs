//! What an unquoted scalar means.

use crate::{Str, Value, go};

/// The value of unquoted text: `yes` is true, `0755` is 493, `1_000` is 1000, and dates stay text.
pub fn resolve(text: &str) -> Value {
    resolve_typed(text).unwrap_or_else(|| text.into())
}

/// As [`resolve`], but `None` for a string.
pub(super) fn resolve_typed(text: &str) -> Option<Value> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => false.into(),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => f64::INFINITY.into(),
        "-.inf" | "-.Inf" | "-.INF" => f64::NEG_INFINITY.into(),
        ".nan" | ".NaN" | ".NAN" => f64::NAN.into(),
        _ if text.starts_with('.') => fraction(text)?,
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-') => return None,
        _ if text.contains('_') => number(&text.replace('_', ""))?,
        _ => number(text)?,
    })
}

fn number(text: &str) -> Option<Value> {
    // Helm's parser reads a sign after `0b` too.
    let binary = || i64::from_str_radix(text.strip_prefix("0b")?, 2).ok().map(Value::Int);
    integer(text).or_else(|| float(text)).or_else(binary)
}

/// After a leading point, an underscore may only stand between digits.
fn fraction(text: &str) -> Option<Value> {
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    text.match_indices('_')
        .all(|(at, _)| is_digit(at - 1) && is_digit(at + 1))
        .then(|| float(&text.replace('_', "")))?
}

fn integer(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = go::split_radix(unsigned);
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let signed = if text.starts_with('-') { -magnitude } else { magnitude };
    Some(i64::try_from(signed).map_or(Value::Float(signed as f64), Value::Int))
}

fn float(text: &str) -> Option<Value> {
    // Rust also reads `inf` and `nan`, which are not finite.
    text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::Float)
}

/// The string that a scalar becomes when it is a map's key; null and collections cannot be keys.
pub fn key_text(key: &Value) -> Option<Str> {
    match key {
        Value::String(text) => Some(text.clone()),
        Value::Bool(value) => Some(value.to_string().into()),
        Value::Int(value) => Some(value.to_string().into()),
        Value::Float(value) => Some(go::format_float(*value).into()),
        Value::Null | Value::List(_) | Value::Map(_) => None,
    }
}

/// The same as Helm does it, in keys and in `Chart.yaml`: it keeps only 32 bits of a float.
pub fn coerced_text(value: &Value) -> Option<Str> {
    let &Value::Float(number) = value else { return key_text(value) };
    Some(match number as f32 {
        f32::INFINITY => ".inf".into(),
        f32::NEG_INFINITY => "-.inf".into(),
        short if short.is_nan() => ".nan".into(),
        short => go::format_float(short.to_string().parse().ok()?).into(),
    })
}
