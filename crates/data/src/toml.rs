//! TOML. Helm and cue read it alike. They write it through different Go libraries, so the writer has two layouts.

use std::ops::Range;

use crate::limits::check_entries;
use crate::{Diagnostic, Map, Node, Value, go, json};

/// Why a text could not be read.
#[derive(Debug)]
pub enum Error {
    /// It is not TOML.
    Syntax {
        /// What is wrong.
        message: String,
        /// The bytes at fault.
        place: Range<usize>,
    },
    /// It passes a limit.
    Limit(Diagnostic),
}

/// Reads a document. Dates become strings.
pub fn parse(text: &str) -> Result<Node, Error> {
    check_entries([text]).map_err(Error::Limit)?;
    let table = text.parse().map_err(|error: toml::de::Error| Error::Syntax {
        message: error.message().into(),
        place: error.span().unwrap_or_default(),
    })?;
    Ok(to_node(toml::Value::Table(table)))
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
            table.into_iter().map(|(key, value)| (key, to_node(value))).collect::<Map>().into()
        }
    }
}

/// Data to be written. Numbers are text already, since CUE's have more digits than a [`Value`] holds.
#[derive(Debug)]
pub enum Item<'a> {
    /// Left out of a table, and refused in a list.
    Null,
    /// A number or a boolean, as it is written.
    Literal(String),
    /// A string.
    Text(&'a str),
    /// An array.
    List(Vec<Item<'a>>),
    /// A table, in any order.
    Table(Vec<(&'a str, Item<'a>)>),
}

impl<'a> From<&'a Value> for Item<'a> {
    fn from(value: &'a Value) -> Item<'a> {
        match value {
            Value::Null => Item::Null,
            Value::String(text) => Item::Text(text),
            Value::Float(number) => {
                let text = go::format_float(*number);
                Item::Literal(if text.contains(['.', 'e']) { text } else { text + ".0" })
            }
            Value::List(items) => Item::List(items.iter().map(|item| (&item.value).into()).collect()),
            Value::Map(map) => {
                Item::Table(map.iter().map(|(key, node)| (key.as_str(), (&node.value).into())).collect())
            }
            scalar => Item::Literal(json::to_string(scalar)),
        }
    }
}

impl Item<'_> {
    /// The tables that this is written as, each under a header. Empty if it is written on its key's line.
    fn sections(&self) -> &[Self] {
        match self {
            Item::Table(_) => std::slice::from_ref(self),
            Item::List(items) if items.iter().all(|item| matches!(item, Item::Table(_))) => items,
            _ => &[],
        }
    }
}

/// Whose output to match. Both sort the keys.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// `toToml`: double quotes, and nested tables indented.
    Helm,
    /// `toml.Marshal`: single quotes where they will do, and no indentation.
    Cue,
}

/// A list holds a null, which TOML cannot write.
#[derive(Debug)]
pub struct NullInList;

/// Writes a table as a document, and anything else as one value.
pub fn write(item: &Item<'_>, layout: Layout) -> Result<String, NullInList> {
    let mut writer = Writer { layout, out: String::new() };
    match item {
        Item::Table(_) => writer.table(item, &[])?,
        _ => writer.inline(item)?,
    }
    Ok(writer.out)
}

struct Writer {
    layout: Layout,
    out: String,
}

impl Writer {
    fn string(&self, text: &str) -> String {
        let needs_escapes = text.contains(|c: char| c == '\'' || (c.is_control() && c != '\t'));
        match self.layout {
            Layout::Cue if !needs_escapes => format!("'{text}'"),
            _ => json::to_string(&text.into()),
        }
    }

    /// The entries that are not null, with their keys as they are written.
    fn entries<'t, 'a>(&self, table: &'t Item<'a>, sections_last: bool) -> Vec<(String, &'t Item<'a>)> {
        let Item::Table(entries) = table else { return Vec::new() };
        let mut entries: Vec<_> = entries.iter().filter(|(_, item)| !matches!(item, Item::Null)).collect();
        entries.sort_by_key(|(key, item)| (sections_last && !item.sections().is_empty(), *key));
        let is_bare =
            |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let written = |key: &str| if is_bare(key) { key.to_owned() } else { self.string(key) };
        entries.into_iter().map(|(key, item)| (written(key), item)).collect()
    }

    fn table(&mut self, table: &Item<'_>, path: &[&str]) -> Result<(), NullInList> {
        let margin = if self.layout == Layout::Helm { "  ".repeat(path.len()) } else { String::new() };
        let start = self.out.len();
        for (key, item) in self.entries(table, true) {
            if item.sections().is_empty() {
                self.out.extend([&margin, &key, " = "]);
                self.inline(item)?;
                self.out.push('\n');
            }
            let (path, is_list) = ([path, &[&key]].concat(), matches!(item, Item::List(_)));
            let (open, close) = if is_list { ("[[", "]]\n") } else { ("[", "]\n") };
            for section in item.sections() {
                let has_gap = match self.layout {
                    Layout::Helm => !self.out.is_empty() && (is_list || path.len() == 1),
                    Layout::Cue => self.out.len() > start,
                };
                self.out.extend([if has_gap { "\n" } else { "" }, &margin, open, &path.join("."), close]);
                self.table(section, &path)?;
            }
        }
        Ok(())
    }

    fn inline(&mut self, item: &Item<'_>) -> Result<(), NullInList> {
        match item {
            Item::Null => return Err(NullInList),
            Item::Literal(text) => self.out.push_str(text),
            Item::Text(text) => self.out += &self.string(text),
            Item::List(items) => {
                self.out.push('[');
                for (at, item) in items.iter().enumerate() {
                    self.out.push_str(if at > 0 { ", " } else { "" });
                    self.inline(item)?;
                }
                self.out.push(']');
            }
            Item::Table(_) => {
                self.out.push('{');
                for (at, (key, item)) in
                    self.entries(item, self.layout == Layout::Helm).into_iter().enumerate()
                {
                    self.out.extend([if at > 0 { ", " } else { "" }, &key, " = "]);
                    self.inline(item)?;
                }
                self.out.push('}');
            }
        }
        Ok(())
    }
}
