//! TOML.

use cuechart_data::{Diagnostic, Map, Node};

use super::Input;
use crate::eval::export::Exact;
use crate::eval::ir::Expr;
use crate::eval::session::Session;
use crate::eval::value::Val;

pub(crate) fn read<'a>(session: &Session<'a>, input: Input<'_>) -> Result<&'a Expr<'a>, Diagnostic> {
    match input.text.parse() {
        Ok(table) => Ok(session.data(&to_node(toml::Value::Table(table)), false)),
        Err(error) => Err(input.error("TOML", error.span().map_or(0, |span| span.start), error.message())),
    }
}

fn to_node(value: toml::Value) -> Node {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => number.into(),
        toml::Value::Boolean(value) => value.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(to_node).collect::<Vec<_>>().into(),
        toml::Value::Table(table) => {
            let mut map = Map::new();
            for (key, value) in table {
                map.insert(key, to_node(value));
            }
            map.into()
        }
    }
}

/// A struct as TOML with sorted keys; `None` for anything else.
pub(crate) fn write(data: &Exact<'_>) -> Option<String> {
    let mut out = String::new();
    matches!(data, Exact::Map(_)).then(|| write_table(&mut out, data, ""))?;
    Some(out)
}

fn entries<'d, 'a>(data: &'d Exact<'a>) -> Vec<(String, &'d Exact<'a>)> {
    let Exact::Map(entries) = data else { return Vec::new() };
    let mut entries: Vec<_> =
        entries.iter().filter(|entry| !matches!(entry.2, Exact::Scalar(Val::Null))).collect();
    entries.sort_by_key(|entry| entry.0.text());
    let key = |text: &str| {
        let is_bare = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if is_bare { text.to_string() } else { string(text) }
    };
    entries.into_iter().map(|(label, _, value)| (key(label.text()), value)).collect()
}

fn string(text: &str) -> String {
    if !text.contains(|c: char| c == '\'' || (c.is_control() && c != '\t')) {
        return format!("'{text}'");
    }
    let mut out = String::new();
    super::json::write_string(&mut out, text);
    out
}

fn inline(data: &Exact<'_>) -> String {
    crate::with_stack(|| match data {
        Exact::Scalar(Val::Str(text)) => string(text),
        Exact::Scalar(_) => super::json::write(data, None),
        Exact::List(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Exact::Map(_) => {
            let members: Vec<_> =
                entries(data).into_iter().map(|(key, value)| format!("{key} = {}", inline(value))).collect();
            format!("{{{}}}", members.join(", "))
        }
    })
}

fn write_table(out: &mut String, table: &Exact<'_>, prefix: &str) {
    let is_table = |data: &Exact<'_>| matches!(data, Exact::Map(_));
    let (sections, plain): (Vec<_>, Vec<_>) = entries(table).into_iter().partition(|(_, value)| {
        is_table(value)
            || matches!(value, Exact::List(items) if !items.is_empty() && items.iter().all(is_table))
    });
    for (key, value) in &plain {
        out.push_str(&format!("{key} = {}\n", inline(value)));
    }
    let mut needs_gap = !plain.is_empty();
    for (key, value) in sections {
        let (tables, open, close) = if let Exact::List(items) = value {
            (&items[..], "[[", "]]")
        } else {
            (std::slice::from_ref(value), "[", "]")
        };
        for table in tables {
            out.extend(std::mem::replace(&mut needs_gap, true).then_some('\n'));
            out.push_str(&format!("{open}{prefix}{key}{close}\n"));
            crate::with_stack(|| write_table(out, table, &format!("{prefix}{key}.")));
        }
    }
}
