//! `strconv`.

use std::fmt::Write;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{Num, Signed};
use cuechart_data::SourceMap;

use super::call::{Builtin, Call, function, validator};
use crate::eval::error::Res;
use crate::eval::value::{Kinds, Val};
use crate::syntax::{self, ExprKind, Part, UnaryOp};

pub(super) static FUNCTIONS: &[Builtin] = &[
    function("strconv.Atoi", 1, |c| parse_integer(c, 10, 0, true)),
    function("strconv.ParseInt", 3, |c| parse_integer(c, c.int(1)?, c.get(2)?, true)),
    function("strconv.ParseUint", 3, |c| parse_integer(c, c.int(1)?, c.get(2)?, false)),
    validator("strconv.ParseBool", 1, Kinds::STRING, |c| {
        parse_bool(c.str(0)?).map_or_else(|| invalid(c), |value| c.give(value))
    }),
    function("strconv.ParseFloat", 2, |c| match c.str(0)?.parse::<f64>() {
        Ok(number) => {
            c.session.shortest_float(if c.int(1)? == 32 { f64::from(number as f32) } else { number }, c.span)
        }
        Err(_) => invalid(c),
    }),
    function("strconv.ParseNumber", 1, |c| {
        let is_number = match literal(c)? {
            ExprKind::Unary(UnaryOp::Minus | UnaryOp::Plus, operand) => {
                matches!(operand.kind, ExprKind::Number(_))
            }
            other => matches!(other, ExprKind::Number(_)),
        };
        c.session.parse_signed(c.str(0)?, c.span).filter(|_| is_number).map_or_else(|| invalid(c), Ok)
    }),
    function("strconv.FormatBool", 1, |c| c.give(c.get::<bool>(0)?.to_string())),
    function("strconv.FormatInt", 2, format_integer),
    function("strconv.FormatUint", 2, format_integer),
    function("strconv.FormatFloat", 4, format_float),
    function("strconv.Quote", 1, |c| c.give(quote(c.str(0)?, '"', is_print))),
    function("strconv.QuoteToASCII", 1, |c| c.give(quote(c.str(0)?, '"', is_ascii_print))),
    function("strconv.QuoteToGraphic", 1, |c| c.give(quote(c.str(0)?, '"', is_graphic))),
    function("strconv.QuoteRune", 1, |c| c.give(quote(&rune(c)?.to_string(), '\'', is_print))),
    function("strconv.QuoteRuneToASCII", 1, |c| c.give(quote(&rune(c)?.to_string(), '\'', is_ascii_print))),
    function("strconv.QuoteRuneToGraphic", 1, |c| c.give(quote(&rune(c)?.to_string(), '\'', is_graphic))),
    validator("strconv.IsPrint", 1, Kinds::INT, |c| c.give(is_print(rune(c)?))),
    validator("strconv.IsGraphic", 1, Kinds::INT, |c| c.give(is_graphic(rune(c)?))),
    function("strconv.Unquote", 1, |c| match literal(c)? {
        ExprKind::String(text) => c.give(text.as_str()),
        ExprKind::Bytes(parts) => {
            let mut bytes = Vec::new();
            for part in parts {
                match part {
                    Part::Text(text) => bytes.extend(text.bytes()),
                    Part::Byte(byte) => bytes.push(byte),
                    Part::Expr(_) => return invalid(c),
                }
            }
            c.give(&*String::from_utf8_lossy(&bytes))
        }
        _ => invalid(c),
    }),
];

pub(crate) fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "TRUE" | "true" | "True" => Some(true),
        "0" | "f" | "F" | "FALSE" | "false" | "False" => Some(false),
        _ => None,
    }
}

fn invalid<'a, T>(call: &Call<'_, 'a>) -> Res<'a, T> {
    call.fail(format!("cannot parse {}", syntax::quote(call.str(0)?)))
}

fn literal<'a>(call: &Call<'_, 'a>) -> Res<'a, ExprKind> {
    syntax::parse_expr(&SourceMap::new().add("", call.str(0)?))
        .map_or_else(|_| invalid(call), |expr| Ok(expr.kind))
}

fn rune<'a>(call: &Call<'_, 'a>) -> Res<'a, char> {
    Ok(u32::try_from(call.int(0)?).ok().and_then(char::from_u32).unwrap_or('\u{fffd}'))
}

/// Base 0 takes the base from a prefix. A size of 0 bits is unlimited.
fn parse_integer<'a>(call: &Call<'_, 'a>, base: i64, bits: usize, is_signed: bool) -> Res<'a, Val<'a>> {
    let text = call.str(0)?.to_ascii_lowercase();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (radix, digits) = match (base, unsigned.get(..2)) {
        (0, Some("0x")) => (16, &unsigned[2..]),
        (0, Some("0o")) => (8, &unsigned[2..]),
        (0, Some("0b")) => (2, &unsigned[2..]),
        (0, _) => (if unsigned.starts_with('0') { 8 } else { 10 }, unsigned),
        (2..=36, _) => (base as u32, unsigned),
        _ => return call.fail(format!("there is no base {base}")),
    };
    let is_spaced_well =
        base == 0 && !unsigned.starts_with('_') && !digits.ends_with('_') && !digits.contains("__");
    let digits = if is_spaced_well { digits.replace('_', "") } else { digits.to_string() };
    let Some(size) =
        BigInt::from_str_radix(&digits, radix).ok().filter(|_| digits.chars().all(|c| c.is_digit(radix)))
    else {
        return invalid(call);
    };
    let number = if text.starts_with('-') { -size } else { size };
    let needed =
        if number.is_negative() { (-&number - 1u8).bits() } else { number.bits() } + u64::from(is_signed);
    if (number.is_negative() && !is_signed) || (bits > 0 && needed > bits as u64) {
        return call.fail(format!("{number} is out of range"));
    }
    call.give(number)
}

fn format_integer<'a>(call: &Call<'_, 'a>) -> Res<'a, Val<'a>> {
    const DIGITS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let (number, base @ 2..=62) = (call.get::<BigInt>(0)?, call.int(1)?) else {
        return call.fail("the base must be from 2 to 62");
    };
    let digits = number.to_radix_be(base as u32).1.into_iter().map(|digit| DIGITS[digit as usize] as char);
    call.give(number.is_negative().then_some('-').into_iter().chain(digits).collect::<String>())
}

fn format_float<'a>(call: &Call<'_, 'a>) -> Res<'a, Val<'a>> {
    let verb = char::from(call.check(u8::try_from(call.int(1)?))?);
    let mut number: f64 = call.get(0)?;
    let precision = usize::try_from(call.int(2)?.min(2000)).ok();
    let shortest = match call.int(3)? {
        32 => {
            number = f64::from(number as f32);
            format!("{:e}", number as f32)
        }
        64 => format!("{number:e}"),
        _ => return call.fail("the size must be 32 or 64 bits"),
    };
    let scientific = |decimals: Option<usize>| {
        decimals.map_or(shortest.clone(), |decimals| format!("{number:.decimals$e}"))
    };
    let exponent =
        |text: &str| text.split_once('e').and_then(|(_, exponent)| exponent.parse::<i32>().ok()).unwrap_or(0);
    let padded = |text: &str| format!("{}e{:+03}", text.split('e').next().unwrap_or(text), exponent(text));
    let reread = |text: &str| text.parse::<f64>().unwrap_or(number);
    let text = match (verb.to_ascii_lowercase(), precision) {
        ('e', _) => padded(&scientific(precision)),
        ('f', Some(decimals)) => format!("{number:.decimals$}"),
        ('f', None) => reread(&shortest).to_string(),
        ('g', _) => {
            let value = reread(&scientific(precision.map(|digits| digits.max(1) - 1)));
            let trimmed = format!("{value:e}");
            let limit = precision.map_or(6, |digits| digits.max(1) as i32);
            if (-4..limit).contains(&exponent(&trimmed)) { value.to_string() } else { padded(&trimmed) }
        }
        _ => format!("%{verb}"),
    };
    call.give(if verb.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text })
}

fn is_ascii_print(c: char) -> bool {
    matches!(c, ' '..='~')
}

fn is_print(c: char) -> bool {
    is_ascii_print(c) || (!c.is_ascii() && format!("a{c}").escape_debug().count() == 2)
}

fn is_graphic(c: char) -> bool {
    is_print(c) || (c.is_whitespace() && !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}'))
}

fn quote(text: &str, mark: char, is_plain: fn(char) -> bool) -> String {
    let mut out = String::from(mark);
    for c in text.chars() {
        let _ = match "\x07\x08\x0c\n\r\t\x0b".find(c) {
            Some(at) => write!(out, "\\{}", &"abfnrtv"[at..=at]),
            None if c == mark || c == '\\' => write!(out, "\\{c}"),
            None if is_plain(c) => out.write_char(c),
            None if c.is_ascii() => write!(out, "\\x{:02x}", c as u32),
            None if c <= '\u{ffff}' => write!(out, "\\u{:04x}", c as u32),
            None => write!(out, "\\U{:08x}", c as u32),
        };
    }
    out.push(mark);
    out
}
