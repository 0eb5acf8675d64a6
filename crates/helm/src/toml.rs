//! `toToml` and `fromToml`.

use cuechart_data::{Map, Node, Value, go, json};

/// Writes data in the layout of Helm's TOML library: sorted, with nested tables indented.
pub(crate) fn write(value: &Value) -> Result<String, &'static str> {
    let mut out = String::new();
    match value {
        Value::Map(map) => table(map, &[], &mut out)?,
        value => inline(value, &mut out)?,
    }
    Ok(out)
}

fn sorted(map: &Map) -> Vec<(String, &Node)> {
    let is_table = |node: &Node| node.as_map().is_some() || tables(node).is_some();
    let mut entries: Vec<_> = map.iter().filter(|(_, node)| !node.is_null()).collect();
    entries.sort_by_key(|&(key, node)| (is_table(node), key));
    let is_bare =
        |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    let written = |key: &str| if is_bare(key) { key.to_owned() } else { json::to_string(&key.into()) };
    entries.into_iter().map(|(key, node)| (written(key), node)).collect()
}

/// The items of a list that holds maps and nothing else.
fn tables(node: &Node) -> Option<Vec<&Map>> {
    node.as_list().filter(|items| !items.is_empty())?.iter().map(|item| item.as_map()).collect()
}

fn table(map: &Map, path: &[&str], out: &mut String) -> Result<(), &'static str> {
    let margin = "  ".repeat(path.len());
    let blank_line = |out: &mut String| out.push_str(if out.is_empty() { "" } else { "\n" });
    for (key, node) in sorted(map) {
        let path = [path, &[&key]].concat();
        if let Some(inner) = node.as_map() {
            if path.len() == 1 {
                blank_line(out);
            }
            out.extend([&margin, "[", &path.join("."), "]\n"]);
            table(inner, &path, out)?;
        } else if let Some(items) = tables(node) {
            for item in items {
                blank_line(out);
                out.extend([&margin, "[[", &path.join("."), "]]\n"]);
                table(item, &path, out)?;
            }
        } else {
            out.extend([&margin, &key, " = "]);
            inline(node, out)?;
            out.push('\n');
        }
    }
    Ok(())
}

fn inline(value: &Value, out: &mut String) -> Result<(), &'static str> {
    match value {
        Value::Null => return Err("toml: cannot encode array with nil element"),
        Value::Float(number) => {
            let text = go::format_float(*number);
            out.extend([text.as_str(), if text.contains(['.', 'e']) { "" } else { ".0" }]);
        }
        Value::List(items) => {
            out.push('[');
            for (at, item) in items.iter().enumerate() {
                out.push_str(if at > 0 { ", " } else { "" });
                inline(item, out)?;
            }
            out.push(']');
        }
        Value::Map(map) => {
            out.push('{');
            for (at, (key, node)) in sorted(map).into_iter().enumerate() {
                out.extend([if at > 0 { ", " } else { "" }, &key, " = "]);
                inline(node, out)?;
            }
            out.push('}');
        }
        scalar => out.push_str(&json::to_string(scalar)),
    }
    Ok(())
}

pub(crate) fn read(text: &str) -> Result<Node, String> {
    fn plain(value: toml::Value) -> Node {
        match value {
            toml::Value::String(text) => text.into(),
            toml::Value::Integer(number) => number.into(),
            toml::Value::Float(number) => number.into(),
            toml::Value::Boolean(value) => value.into(),
            toml::Value::Datetime(time) => time.to_string().into(),
            toml::Value::Array(items) => items.into_iter().map(plain).collect::<Vec<_>>().into(),
            toml::Value::Table(table) => {
                table.into_iter().map(|(key, value)| (key, plain(value))).collect::<Map>().into()
            }
        }
    }
    let table = text.parse().map_err(|error: toml::de::Error| format!("toml: {}", error.message()))?;
    Ok(plain(toml::Value::Table(table)))
}
