//! A [`Shape`] as JSON Schema, as Markdown and as CUE.

use cuechart_cue::syntax::{self, Presence};
use cuechart_data::{Diagnostic, Node, Path, SourceMap, Step, json};
use serde_json::{Value as Json, json};

use super::{Field, Shape};

impl Shape {
    /// A `values.schema.json`. It admits what Helm adds or cannot tell from a mistake: `global`,
    /// null, and unknown maps at the top, which may only hold YAML anchors.
    pub fn to_json_schema(&self) -> String {
        let mut schema = json!({"$schema": "http://json-schema.org/draft-07/schema#"});
        let mut body = self.json_schema();
        if self.others.is_none() {
            body["additionalProperties"] = json!({"type": "object"});
        }
        if let (Some(schema), Json::Object(body)) = (schema.as_object_mut(), body) {
            schema.extend(body);
        }
        format!("{schema:#}\n")
    }

    fn json_schema(&self) -> Json {
        let mut schema = json!({});
        if !self.types.is_empty() {
            let is_text = !self.is_exact && self.choices.is_empty() && self.types.contains(&"string");
            let printed = (is_text && !self.types.contains(&"number")).then_some("number");
            schema["type"] = self
                .types
                .iter()
                .copied()
                .filter(|&name| name != "null")
                .chain(printed)
                .chain(["null"])
                .collect();
        }
        if !self.choices.is_empty() {
            schema["enum"] = json!(
                self.choices
                    .iter()
                    .filter(|choice| !choice.is_null())
                    .chain([&Node::default()])
                    .collect::<Vec<_>>()
            );
        }
        for (keyword, bound) in self.bounds() {
            schema[keyword] = bound;
        }
        if let Some(default) = self.default.as_ref().filter(|_| self.fields.is_empty()) {
            schema["default"] = json!(default);
        }
        if let Some(items) = self.items.as_ref().filter(|items| !items.types.is_empty()) {
            schema["items"] = items.json_schema();
        }
        for field in &self.fields {
            let mut inner = field.shape.json_schema();
            if !field.comment.is_empty() {
                inner["description"] = field.comment.join("\n").into();
            }
            schema["properties"][&field.name] = inner;
        }
        let required: Vec<&str> = self
            .fields
            .iter()
            .filter(|field| field.presence == Presence::Required)
            .map(|field| field.name.as_str())
            .collect();
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        match &self.others {
            Some(others) if others.types.is_empty() => {}
            Some(others) => schema["additionalProperties"] = others.json_schema(),
            None if self.fields.is_empty() => {}
            None => {
                schema["additionalProperties"] = false.into();
                // Helm copies the parent's globals into the values of each subchart.
                schema["patternProperties"] = json!({"^global$": {}});
            }
        }
        if let Some(global) = schema.pointer_mut("/properties/global").and_then(Json::as_object_mut) {
            open_up(global);
        }
        schema
    }

    /// The keywords for the range of its numbers, if they have one range.
    fn bounds(&self) -> Vec<(&'static str, Json)> {
        const KEYWORDS: [(&str, &str); 4] =
            [(">=", "minimum"), ("<=", "maximum"), (">", "exclusiveMinimum"), ("<", "exclusiveMaximum")];
        let bound = |part: &str| {
            let (keyword, number) =
                KEYWORDS.iter().find_map(|(sign, keyword)| Some((*keyword, part.strip_prefix(sign)?)))?;
            Some((keyword, serde_json::from_str(number).ok().filter(Json::is_number)?))
        };
        let bounds = |text: &str| text.split(" & ").filter_map(bound).collect::<Vec<_>>();
        let texts = self.scalars.iter().map(|text| text.trim_start_matches('*'));
        let (literals, others): (Vec<&str>, Vec<&str>) = texts.partition(|text| text.parse::<f64>().is_ok());
        let is_number = |text: &&str| {
            !bounds(text).is_empty()
                || ["int", "number", "float", "_"].iter().any(|name| text.starts_with(name))
        };
        let [range] = others.into_iter().filter(is_number).collect::<Vec<_>>()[..] else { return Vec::new() };
        // A default such as 0, for "off", may lie outside.
        let holds = |(keyword, bound): &(&str, Json)| {
            literals.iter().filter_map(|text| text.parse::<f64>().ok().zip(bound.as_f64())).all(
                |(number, bound)| match *keyword {
                    "minimum" => number >= bound,
                    "maximum" => number <= bound,
                    "exclusiveMinimum" => number > bound,
                    _ => number < bound,
                },
            )
        };
        bounds(range).into_iter().filter(holds).collect()
    }

    /// A table with a row for each value.
    pub fn to_markdown(&self) -> String {
        let mut text = String::from("| Key | Type | Default | Description |\n| --- | --- | --- | --- |\n");
        self.add_rows(&Path::default(), &mut text);
        text
    }

    fn add_rows(&self, path: &Path, text: &mut String) {
        for Field { name, presence, comment, shape, .. } in &self.fields {
            let path = path.join(Step::Key(name.into()));
            // A map whose keys are all optional is a type from Kubernetes, and gets one row.
            let has_rows = shape.fields.iter().any(|field| field.presence != Presence::Optional);
            let types: Vec<String> = match shape.choices.is_empty() {
                true => shape
                    .types
                    .iter()
                    .map(|name| name.replace("object", "map").replace("array", "list"))
                    .collect(),
                false => shape.choices.iter().map(|choice| code(&json::to_string(choice))).collect(),
            };
            let default = match &shape.default {
                _ if *presence == Presence::Required => "required".into(),
                Some(default) if !has_rows && *presence == Presence::Regular => {
                    code(&json::to_string(default))
                }
                _ => String::new(),
            };
            let types = if types.is_empty() { "any".into() } else { types.join(", ") };
            if !has_rows || !comment.is_empty() {
                let cells = [code(&path.to_string()), types, default, comment.join(" ").replace('<', "&lt;")];
                *text += &format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
            }
            if has_rows {
                shape.add_rows(&path, text);
            }
        }
    }

    /// One `#Values` that imports nothing.
    pub fn to_cue(&self) -> Result<String, Diagnostic> {
        let file = SourceMap::new().add("schema.cue", format!("#Values: {}\n", self.cue()));
        Ok(syntax::format_file(&syntax::parse_file(&file)?))
    }

    fn cue(&self) -> String {
        // A call of a validator would need its import, so its type stands for it.
        let is_plain = |text: &&String| text.trim_start_matches('*').starts_with('"') || !text.contains('(');
        let mut alternatives: Vec<String> = self.scalars.iter().filter(is_plain).cloned().collect();
        if alternatives.len() < self.scalars.len() {
            let names = self.types.iter().filter(|name| !matches!(**name, "object" | "array"));
            alternatives.extend(names.map(|name| name.replace("integer", "int").replace("boolean", "bool")));
        }
        let is_stated = |default: &&Node| default.as_list().is_some_and(|items| !items.is_empty());
        if let Some(default) = self.default.as_ref().filter(is_stated) {
            alternatives.insert(0, format!("*{}", json::to_string(default)));
        }
        let mark = |is_default: bool| if is_default && self.types.len() > 1 { "*" } else { "" };
        if let Some(items) = self.items.as_ref().filter(|_| self.types.contains(&"array")) {
            let is_default = self
                .default
                .as_ref()
                .is_some_and(|default| default.as_list().is_some_and(<[Node]>::is_empty));
            let items = if items.types.is_empty() { String::new() } else { items.cue() };
            let items = if items.contains(" | ") && !(items.starts_with('{') && items.ends_with('}')) {
                format!("({items})")
            } else {
                items
            };
            alternatives.push(format!("{}[...{items}]", mark(is_default)));
        }
        if self.types.contains(&"object") {
            let is_default = self.default.as_ref().is_some_and(|default| default.as_map().is_some());
            alternatives.push(format!("{}{}", mark(is_default), self.cue_struct()));
        }
        if self.types.is_empty() && !alternatives.iter().any(|text| text == "_") {
            alternatives.push("_".into());
        }
        alternatives.join(" | ")
    }

    fn cue_struct(&self) -> String {
        let mut lines = Vec::new();
        for field in &self.fields {
            lines.extend(field.comment.iter().map(|line| format!("// {line}").trim_end().to_owned()));
            let hides_type =
                matches!(field.name.as_str(), "string" | "int" | "number" | "float" | "bool" | "bytes");
            let label = if syntax::is_plain_label(&field.name) && !hides_type {
                field.name.clone()
            } else {
                json::to_string(&field.name.as_str().into())
            };
            let mark = match field.presence {
                Presence::Regular => "",
                Presence::Required => "!",
                Presence::Optional => "?",
            };
            lines.push(format!("{label}{mark}: {}", field.shape.cue()));
        }
        lines.extend(self.others.iter().map(|others| {
            if others.types.is_empty() { "...".into() } else { format!("[string]: {}", others.cue()) }
        }));
        if self.fields.is_empty() {
            format!("{{{}}}", lines.concat())
        } else {
            format!("{{\n{}\n}}", lines.join("\n"))
        }
    }
}

/// Lets a map, and the maps inside it, have any other key.
fn open_up(schema: &mut serde_json::Map<String, Json>) {
    schema.retain(|key, value| {
        key != "patternProperties" && !(key == "additionalProperties" && *value == false)
    });
    let fields = schema
        .get_mut("properties")
        .and_then(Json::as_object_mut)
        .into_iter()
        .flat_map(|fields| fields.values_mut());
    fields.filter_map(Json::as_object_mut).for_each(open_up);
}

/// A Markdown code span, whatever backticks the text holds.
fn code(text: &str) -> String {
    match text.split(|c| c != '`').map(str::len).max().unwrap_or(0) {
        0 => format!("`{text}`"),
        longest => format!("{fence} {text} {fence}", fence = "`".repeat(longest + 1)),
    }
}
