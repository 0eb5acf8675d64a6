//! values.yaml, and what a chart does to its values before it reads them.

use std::rc::Rc;

use cuechart_data::{Kinds, Map, Node, Str, Value, yaml};

use super::Declared;

/// The defaults with their comments. A value without a default stands in a comment, with its type.
pub fn text(values: &Declared) -> String {
    let mut lines = Vec::new();
    add_fields(values, "", &mut lines);
    lines
        .iter()
        .skip_while(|line| line.is_empty())
        .map(|line| format!("{}\n", line.trim_end_matches('\r')))
        .collect()
}

fn has_written_null(map: &Declared) -> bool {
    map.fields.values().any(|field| field.is_written_null || has_written_null(field))
}

/// A map whose defaults are left out, less all but its nulls.
fn only_nulls(map: &Declared) -> Declared {
    let mut nulls =
        map.without(|key| !map.fields[key].is_written_null && !has_written_null(&map.fields[key]));
    nulls.fields.values_mut().for_each(|field| Rc::make_mut(field).is_withheld = true);
    nulls
}

fn add_fields(map: &Declared, indent: &str, lines: &mut Vec<String>) {
    for (key, field) in map.fields.iter().filter(|(_, field)| !field.is_fixed || field.default.is_some()) {
        if !field.comment.is_empty() && lines.last().is_some_and(|last| !last.ends_with(':')) {
            lines.push(String::new());
        }
        lines.extend(field.comment.iter().map(|line| format!("{indent}# {line}").trim_end().to_owned()));
        let written = |value: Node| {
            let text = yaml::to_string(&Map::from_iter([(key.clone(), value.clone())]).into());
            // A block that keeps its final line breaks would take in the blank line after it.
            if text.ends_with("\n\n") {
                cuechart_data::json::to_string(&key.clone().into())
                    + ": "
                    + &cuechart_data::json::to_string(&value)
            } else {
                text
            }
        };
        let label =
            || written(true.into()).replace('\n', " ").trim_end().trim_end_matches(" true").to_owned();
        let indented = |text: String| {
            text.lines()
                .map(|line| if line.is_empty() { String::new() } else { format!("{indent}{line}") })
                .collect::<Vec<_>>()
        };
        match field.defaults().filter(|_| !field.is_withheld) {
            _ if field.is_written_null => lines.push(format!("{indent}{} null", label())),
            None if has_written_null(field) => {
                lines.push(format!("{indent}{}", label()));
                add_fields(&only_nulls(field), &format!("{indent}  "), lines);
            }
            Some(Node { value: Value::Map(defaults), .. }) => {
                let is_empty =
                    defaults.keys().all(|key| field.fields[key].is_withheld) && !has_written_null(field);
                lines.push(format!("{indent}{}{}", label(), if is_empty { " {}" } else { "" }));
                add_fields(field, &format!("{indent}  "), lines);
            }
            // Helm 3 would keep a null where the package has no value.
            Some(default) if default.is_null() => lines.push(format!("{indent}# {}", label())),
            Some(default) => lines.extend(indented(written(default))),
            None => lines.push(format!(
                "{indent}# {} {}",
                label(),
                if field.fields.is_empty() { &field.written } else { "{}" }
            )),
        }
    }
}

/// What the runtime's `fill` needs in order to give the values the package's meaning. Each key has a
/// mark: `!` is set to the value here if the user has deleted it, or refused if that is null, and `?` is a map
/// that may be absent. The key `*` takes out nulls, and `-` those of the keys that it names.
pub fn blanks(map: &Declared, restores_defaults: bool) -> Map {
    let mut blanks = Map::new();
    for (key, field) in &map.fields {
        let default =
            field.default.as_ref().filter(|_| restores_defaults || !field.kinds.may_be(Kinds::NULL));
        let inner = self::blanks(field, restores_defaults);
        let blank: Node = match default.map(|default| &default.value) {
            Some(Value::Map(_)) => inner.into(),
            Some(default) if restores_defaults || field.falls_back() => default.clone().into(),
            Some(Value::String(_)) => "".into(),
            Some(Value::Bool(_)) => false.into(),
            Some(Value::List(_)) => Vec::new().into(),
            Some(Value::Int(_) | Value::Float(_)) => Node::default(),
            _ if inner.is_empty() => continue,
            _ => {
                blanks.insert(format!("?{key}"), inner);
                continue;
            }
        };
        blanks.insert(format!("!{key}"), blank);
    }
    if map.others.as_ref().is_some_and(|others| !others.kinds.may_be(Kinds::NULL)) {
        blanks.insert("*", true);
    }
    // values.yaml has no default here for Helm to delete.
    let is_null = |(key, field): &(&Str, &Rc<Declared>)| {
        !key.contains(' ') && field.default.as_ref().is_some_and(|own| own.is_null())
    };
    let nulls: Vec<&str> = map.fields.iter().filter(is_null).map(|(key, _)| key.as_str()).collect();
    if !nulls.is_empty() {
        blanks.insert("-", Node::from(nulls.join(" ").as_str()));
    }
    blanks
}
