//! JSON.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cuechart_data::Diagnostic;
pub(super) use cuechart_data::json::write_string;
use cuechart_data::limits::NESTING;
use serde::de::IgnoredAny;

use super::Input;
use crate::eval::export::Exact;
use crate::eval::ir::{Expr, Item};
use crate::eval::number;
use crate::eval::session::Session;
use crate::eval::value::Val;

/// Checks that `text` is a sequence of JSON values, and counts them.
pub(crate) fn count(input: Input<'_>) -> Result<usize, Diagnostic> {
    let mut stream = serde_json::Deserializer::from_str(input.text).into_iter::<IgnoredAny>();
    stream.try_fold(0, |count, value| value.map(|_| count + 1)).map_err(|error| {
        let line: usize =
            input.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let message = error.to_string();
        let at = input.text.floor_char_boundary(line + error.column().saturating_sub(1));
        input.error("JSON", at, message.split(" at line").next().unwrap_or_default())
    })
}

pub(crate) fn read<'a>(session: &Session<'a>, input: Input<'_>) -> Result<Vec<&'a Expr<'a>>, Diagnostic> {
    input.check_entries()?;
    let mut reader = Reader { session, input, tokens: Tokens { text: input.text, at: 0 } };
    (0..count(input)?).map(|_| reader.value(0)).collect()
}

/// The tokens of text that is known to be JSON.
#[derive(Clone, Copy)]
struct Tokens<'t> {
    text: &'t str,
    at: usize,
}

impl<'t> Iterator for Tokens<'t> {
    type Item = &'t str;

    fn next(&mut self) -> Option<&'t str> {
        let rest = self.text[self.at..].trim_ascii_start();
        let length = match rest.bytes().next()? {
            b'"' => {
                let mut escaped = true;
                1 + rest.bytes().position(|byte| {
                    let was_escaped = std::mem::replace(&mut escaped, false);
                    escaped = !was_escaped && byte == b'\\';
                    !was_escaped && byte == b'"'
                })?
            }
            b'{' | b'}' | b'[' | b']' | b',' | b':' => 1,
            _ => rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c)).unwrap_or(rest.len()),
        };
        self.at = self.text.len() - rest.len() + length;
        Some(&rest[..length])
    }
}

struct Reader<'s, 'a> {
    session: &'s Session<'a>,
    input: Input<'s>,
    tokens: Tokens<'s>,
}

impl<'a> Reader<'_, 'a> {
    /// Whether another member follows. Consumes the comma before it, or the closing bracket.
    fn has_member(&mut self) -> bool {
        let mut ahead = self.tokens;
        let token = ahead.next();
        if matches!(token, Some("," | "]" | "}")) {
            self.tokens = ahead;
        }
        !matches!(token, None | Some("]" | "}"))
    }

    fn value(&mut self, depth: usize) -> Result<&'a Expr<'a>, Diagnostic> {
        let (session, input) = (self.session, self.input);
        let token = self.tokens.next().unwrap_or("null");
        let start = self.tokens.at.saturating_sub(token.len());
        let span = input.span(start, self.tokens.at);
        NESTING
            .check(depth, "the JSON is nested too deep")
            .map_err(|error| error.at(input.span(start, start)))?;
        let value = match token {
            "null" => Val::Null,
            "true" | "false" => Val::Bool(token == "true"),
            "[" => {
                let mut items = Vec::new();
                while self.has_member() {
                    items.push(Item::Value(crate::with_stack(|| self.value(depth + 1))?));
                }
                return Ok(session.list_expr(&items, false, span));
            }
            "{" => {
                let mut fields = Vec::new();
                while self.has_member() {
                    let key = self.value(depth)?;
                    self.tokens.next();
                    let value = crate::with_stack(|| self.value(depth + 1))?;
                    if let crate::eval::ir::Op::Const(Val::Str(name)) = key.op {
                        fields.push(session.data_field(name, value, key.span));
                    }
                }
                return Ok(session.struct_expr(&fields, span));
            }
            _ if token.starts_with('"') => {
                let text: String =
                    serde_json::from_str(token).map_err(|error| input.error("JSON", start, error))?;
                session.string(&text)
            }
            _ => session
                .parse_signed(token, span)
                .ok_or_else(|| input.error("JSON", start, "the number is too large"))?,
        };
        Ok(session.constant(value, span))
    }
}

/// Compact JSON, or JSON with a member on each line.
pub(crate) fn write(data: &Exact<'_>, indent: Option<&str>) -> String {
    let mut out = String::new();
    write_value(&mut out, data, indent, 0);
    out
}

fn write_value(out: &mut String, data: &Exact<'_>, indent: Option<&str>, depth: usize) {
    let line = |out: &mut String, depth| {
        if let Some(indent) = indent {
            out.push('\n');
            out.extend(std::iter::repeat_n(indent, depth));
        }
    };
    let mut members = |brackets: [char; 2], members: &mut dyn Iterator<Item = (Option<&str>, &Exact<'_>)>| {
        out.push(brackets[0]);
        let mut any = false;
        for (key, value) in members {
            out.extend(std::mem::replace(&mut any, true).then_some(','));
            line(out, depth + 1);
            if let Some(key) = key {
                write_string(out, key);
                out.push_str(if indent.is_some() { ": " } else { ":" });
            }
            crate::with_stack(|| write_value(out, value, indent, depth + 1));
        }
        if any {
            line(out, depth);
        }
        out.push(brackets[1]);
    };
    match data {
        Exact::List(items) => members(['[', ']'], &mut items.iter().map(|item| (None, item))),
        Exact::Map(entries) => {
            members(['{', '}'], &mut entries.iter().map(|(key, _, value)| (Some(key.text()), value)))
        }
        Exact::Scalar(Val::Str(text)) => write_string(out, text),
        Exact::Scalar(Val::Bytes(bytes)) => write_string(out, &STANDARD.encode(bytes)),
        Exact::Scalar(other) => write_atom(out, *other),
    }
}

/// Writes null, a boolean or a number.
pub(super) fn write_atom(out: &mut String, value: Val<'_>) {
    let _ = match value {
        Val::Bool(value) => write!(out, "{value}"),
        Val::Int(value) => write!(out, "{value}"),
        Val::Big(value) | Val::Float(value) => out.write_str(&number::format(value)),
        _ => out.write_str("null"),
    };
}

/// Lays valid JSON out again without touching its numbers and strings, as Go's `Compact` and `Indent` do.
pub(crate) fn reformat(text: &str, layout: Option<(&str, &str)>) -> Result<String, Diagnostic> {
    let mut out = String::new();
    let (mut depth, mut previous) = (0, "");
    for token in (Tokens { text, at: 0 }) {
        let (opened, closes) = (matches!(previous, "[" | "{"), matches!(token, "]" | "}"));
        depth = depth + usize::from(opened) - usize::from(closes);
        if let Some((prefix, indent)) = layout {
            if opened != closes || previous == "," {
                let margin = prefix.len() + indent.len().saturating_mul(depth);
                cuechart_data::limits::OUTPUT_SIZE.check(out.len() + margin, "the text is too long")?;
                let _ = write!(out, "\n{prefix}{}", indent.repeat(depth));
            } else if previous == ":" {
                out.push(' ');
            }
        }
        out.push_str(token);
        previous = token;
    }
    Ok(if layout.is_some() { out + &text[text.trim_ascii_end().len()..] } else { out })
}
