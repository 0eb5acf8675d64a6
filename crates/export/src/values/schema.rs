//! values.schema.json.

use cuechart_data::{Kinds, Str};
use serde_json::{Value as Json, json};

use super::Declared;
use super::reading::Conversion;

pub fn type_names(kinds: Kinds) -> Json {
    let number = if kinds.may_be(Kinds::FLOAT) { "number" } else { "integer" };
    let names = [
        (Kinds::MAP, "object"),
        (Kinds::LIST, "array"),
        (Kinds::STRING, "string"),
        (Kinds::NUMBER, number),
        (Kinds::BOOL, "boolean"),
        (Kinds::NULL, "null"),
    ];
    match names.into_iter().filter(|(kind, _)| kinds.may_be(*kind)).map(|(_, name)| name).collect::<Vec<_>>()
        [..]
    {
        [only] => only.into(),
        ref names => names.into(),
    }
}

/// A schema that also demands `others`. Their keywords join its own where it has none of the same name.
pub fn all_of(mut schema: Json, others: &[Json]) -> Json {
    let mut apart = Vec::new();
    for other in others {
        match (schema.as_object_mut(), other.as_object()) {
            (Some(own), Some(more))
                if more.iter().all(|(key, value)| own.get(key).is_none_or(|own| own == value)) =>
            {
                own.extend(more.clone())
            }
            _ => apart.push(other.clone()),
        }
    }
    if !apart.is_empty() {
        let known = schema.get("allOf").and_then(Json::as_array).cloned().unwrap_or_default();
        schema["allOf"] = [known, apart].concat().into();
    }
    schema
}

/// The schema of a chart's values. Helm adds `global` to any chart that is a subchart, and the defaults of
/// other people's charts under the `passed` keys.
pub fn of_values(values: &Declared, subcharts: &[&str], passed: &[Str], is_strict: bool) -> Json {
    let mut schema = of(values, is_strict);
    for name in subcharts.iter().filter(|&&name| !values.fields.contains_key(name)) {
        schema["properties"][name] = json!({});
    }
    for key in passed.iter().map(Str::as_str).chain(["global"]) {
        match &mut schema["properties"][key] {
            absent @ Json::Null => *absent = json!({}),
            known => open_up(known),
        }
    }
    schema
}

fn open_up(schema: &mut Json) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|key, value| key != "additionalProperties" || *value != false);
    keywords
        .get_mut("properties")
        .and_then(Json::as_object_mut)
        .into_iter()
        .flat_map(|fields| fields.values_mut())
        .for_each(open_up);
}

/// Null takes a value out. Helm leaves it in if there is no default to delete.
fn of(declared: &Declared, is_strict: bool) -> Json {
    with_kinds(declared, declared.kinds | Kinds::NULL, is_strict)
}

fn with_kinds(declared: &Declared, mut kinds: Kinds, is_strict: bool) -> Json {
    let mut schema = json!({});
    if !declared.comment.is_empty() {
        schema["description"] = declared.comment.join("\n").into();
    }
    let (wider, cases): (Vec<Kinds>, Vec<Json>) =
        declared.conversions.iter().map(|&one| of_conversion(one)).unzip();
    if wider.iter().any(|wider| !wider.within(kinds)) {
        schema["anyOf"] = [vec![json!({"type": type_names(kinds)})], cases].concat().into();
        kinds = wider.into_iter().fold(kinds, |all, wider| all | wider);
    }
    if kinds != Kinds::ANY {
        schema["type"] = type_names(kinds);
    }
    for (key, field) in &declared.fields {
        schema["properties"][key.as_str()] = of(field, is_strict);
    }
    // No number can stand for a deleted one.
    let is_needed = |field: &Declared| {
        field.is_undeletable
            || !field.kinds.may_be(Kinds::NULL)
                && !field.is_withheld
                && !field.falls_back()
                && field.default.as_ref().is_some_and(|default| default.as_f64().is_some())
    };
    let needed: Vec<&str> =
        declared.fields.iter().filter(|(_, field)| is_needed(field)).map(|(key, _)| key.as_str()).collect();
    if !needed.is_empty() {
        schema["required"] = needed.into();
    }
    match &declared.others {
        Some(others) => schema["additionalProperties"] = of(others, is_strict),
        None if declared.is_closed && is_strict => schema["additionalProperties"] = false.into(),
        None => {}
    }
    // In a list, null takes nothing out.
    let items = declared.items.as_ref().map(|items| with_kinds(items, items.kinds, is_strict));
    if let Some(items) = items.filter(|items| *items != json!({})) {
        schema["items"] = items;
    }
    if declared.falls_back() {
        let (_, empties) = of_conversion(Conversion::Default);
        return all_of(schema, &[json!({"if": empties, "else": all_of(json!({}), &declared.limits)})]);
    }
    all_of(schema, &declared.limits)
}

/// The kinds of the values that a conversion takes, and their schema.
fn of_conversion(conversion: Conversion) -> (Kinds, Json) {
    let empties = |kinds: Kinds| {
        let all = [json!(false), json!(0), json!(""), json!([]), json!({})];
        let own = [Kinds::BOOL, Kinds::NUMBER, Kinds::STRING, Kinds::LIST, Kinds::MAP].into_iter().zip(all);
        json!({"enum": own.filter(|(own, _)| kinds.may_be(*own)).map(|(_, empty)| empty).collect::<Vec<_>>()})
    };
    match conversion {
        Conversion::Flag(value) => (Kinds::STRING, json!({"const": value.to_string()})),
        Conversion::Digits => (Kinds::STRING, json!({"type": "string", "pattern": "^-?[1-9][0-9]{0,17}$"})),
        Conversion::Zero => (Kinds::STRING, json!({"const": "0"})),
        Conversion::Blank => (Kinds::STRING, json!({"const": ""})),
        Conversion::Default => (Kinds::ANY, empties(Kinds::ANY)),
        Conversion::Off(kinds) => (kinds, empties(kinds)),
        Conversion::On(kinds) => (kinds, json!({"type": type_names(kinds)})),
        Conversion::Text(kinds) => (kinds, json!({"type": type_names(kinds), "not": empties(kinds)})),
    }
}
