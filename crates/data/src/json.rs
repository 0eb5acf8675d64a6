//! JSON text, and serde for plain values. A JSON file that needs origins is read as YAML.

use std::fmt::{self, Write};

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};

use crate::{Code, Diagnostic, Map, Node, Value, go};

/// Reads JSON text. Values get no origin, and errors name the line.
pub fn parse(text: &str) -> Result<Node, Diagnostic> {
    crate::limits::check_entries([text])?;
    parse_trusted(text)
}

/// The same without the limit on entries, for what is not an input: built-in schemas and a cluster's answers.
pub fn parse_trusted(text: &str) -> Result<Node, Diagnostic> {
    serde_json::from_str(text).map_err(|error| Diagnostic::error(Code::JsonSyntax, error.to_string()))
}

/// Compact JSON that keeps the order of keys.
pub fn to_string(value: &Value) -> String {
    write(value, Format { sort_keys: false, escape_html: false, indent: "" })
}

/// What Go's `json.Marshal` gives: sorted keys, and `<`, `>` and `&` escaped.
pub fn to_go_string(value: &Value) -> String {
    write(value, Format { sort_keys: true, escape_html: true, indent: "" })
}

/// How JSON is laid out.
#[derive(Clone, Copy, Debug)]
pub struct Format<'a> {
    /// Put keys in byte order.
    pub sort_keys: bool,
    /// Escape `<`, `>` and `&`.
    pub escape_html: bool,
    /// One level of indentation; empty for a single line.
    pub indent: &'a str,
}

/// JSON in the given format, with numbers and escapes as Go writes them.
pub fn write(value: &Value, format: Format<'_>) -> String {
    let mut out = String::new();
    format.value(value, 0, &mut out);
    out
}

/// Appends `text` as a JSON string.
pub fn write_string(out: &mut String, text: &str) {
    Format { sort_keys: false, escape_html: false, indent: "" }.string(text, out);
}

impl Format<'_> {
    fn value(self, value: &Value, depth: usize, out: &mut String) {
        match value {
            Value::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
            Value::Int(value) => out.push_str(&value.to_string()),
            Value::Float(value) if value.is_finite() => out.push_str(&go::format_json_float(*value)),
            Value::Null | Value::Float(_) => out.push_str("null"),
            Value::String(text) => self.string(text, out),
            Value::List(items) => self.members(['[', ']'], items.iter().map(|item| (None, item)), depth, out),
            Value::Map(map) => {
                let mut entries: Vec<_> = map.iter().map(|(key, node)| (Some(key.as_str()), node)).collect();
                if self.sort_keys {
                    entries.sort_by_key(|&(key, _)| key);
                }
                self.members(['{', '}'], entries.into_iter(), depth, out);
            }
        }
    }

    fn members<'v>(
        self,
        [open, close]: [char; 2],
        members: impl Iterator<Item = (Option<&'v str>, &'v Node)>,
        depth: usize,
        out: &mut String,
    ) {
        out.push(open);
        let start = out.len();
        for (key, node) in members {
            if out.len() > start {
                out.push(',');
            }
            self.new_line(depth + 1, out);
            if let Some(key) = key {
                self.string(key, out);
                out.push_str(if self.indent.is_empty() { ":" } else { ": " });
            }
            self.value(node, depth + 1, out);
        }
        if out.len() > start {
            self.new_line(depth, out);
        }
        out.push(close);
    }

    fn new_line(self, depth: usize, out: &mut String) {
        if !self.indent.is_empty() {
            out.push('\n');
            out.extend(std::iter::repeat_n(self.indent, depth));
        }
    }

    fn string(self, text: &str, out: &mut String) {
        out.push('"');
        if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && !b"\"\\<>&".contains(&byte)) {
            return out.extend([text, "\""]);
        }
        for c in text.chars() {
            match c {
                '"' | '\\' => out.extend(['\\', c]),
                '\n' => out.push_str("\\n"),
                '\r' => out.push_str("\\r"),
                '\t' => out.push_str("\\t"),
                '\x08' => out.push_str("\\b"),
                '\x0c' => out.push_str("\\f"),
                '<' | '>' | '&' if !self.escape_html => out.push(c),
                ..='\x1f' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                    let _ = write!(out, "\\u{:04x}", u32::from(c));
                }
                _ => out.push(c),
            }
        }
        out.push('"');
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(value) => serializer.serialize_bool(*value),
            Value::Int(value) => serializer.serialize_i64(*value),
            // Go refuses `3.0` for an integer field.
            Value::Float(value) => match self.as_i64() {
                Some(whole) => serializer.serialize_i64(whole),
                None => serializer.serialize_f64(*value),
            },
            Value::String(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items.iter()),
            Value::Map(map) => serializer.collect_map(map.iter().map(|(key, node)| (key.as_str(), node))),
        }
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::default())
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        Ok(i64::try_from(value).map_or((value as f64).into(), Node::from))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<Vec<Node>, _>>().map(Node::from)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Node, A::Error> {
        let entries = std::iter::from_fn(|| entries.next_entry::<String, Node>().transpose());
        entries.collect::<Result<Map, _>>().map(Node::from)
    }
}
