//! Evidence from the chart's example values and its values.schema.json.

use cuechart_data::{Kinds, Node, Value};
use cuechart_package::is_plain;

use super::{ShapeId, Shapes};

impl Shapes {
    /// Notes a values file that the chart is known to accept. Call it after the uses are noted.
    pub fn sample(&mut self, shape: ShapeId, values: &Node, is_mentioned: &impl Fn(&str) -> bool) {
        self[shape].sampled |= Kinds::of(values) - Kinds::NULL;
        let is_other_empty = !cuechart_term::is_truthy(values) && *values != self[shape].default;
        self[shape].has_empty_sample |= is_other_empty;
        self.note_text(shape, values);
        if let Some(element) = self[shape].element {
            let fields = values.as_map().into_iter().flat_map(|map| map.iter().map(|(_, field)| field));
            fields
                .chain(values.as_list().unwrap_or_default())
                .for_each(|item| self.sample(element, item, is_mentioned));
        }
        for (key, value) in values.as_map().into_iter().flat_map(|map| map.iter()) {
            // A key that no template reads is there for the template text in other values.
            let field =
                if is_mentioned(key) { Some(self.field_or_add(shape, key)) } else { self.field(shape, key) };
            if let Some(field) = field {
                self.sample(field, value, is_mentioned);
            }
        }
    }

    pub(super) fn note_text(&mut self, shape: ShapeId, value: &Node) {
        if cuechart_term::is_truthy(value) {
            self[shape].filled_samples |= Kinds::of(value);
            self[shape].has_odd_sample |= Kinds::COLLECTION.may_be(Kinds::of(value));
        }
        self[shape].texts.extend(value.as_str().map(Into::into));
        if let Some(text) = value.as_str().filter(|text| !text.is_empty() && !text.contains("{{")) {
            let shape = &mut self[shape];
            *if is_plain(text) { &mut shape.has_plain_sample } else { &mut shape.has_odd_sample } = true;
        }
    }

    /// Admits what a JSON Schema says that the keys may be. `root` resolves its references.
    /// Unless it `is_binding`, it is one of several alternatives.
    pub fn admit(&mut self, shape: ShapeId, schema: &Node, root: &Node, depth: usize, is_binding: bool) {
        const MAX_DEPTH: usize = 64;
        if depth > MAX_DEPTH {
            return;
        }
        let types = match schema.get("type").map(|node| &node.value) {
            Some(Value::List(types)) => &types[..],
            _ => schema.get("type").map(std::slice::from_ref).unwrap_or_default(),
        };
        for name in types.iter().filter_map(|name| name.as_str()) {
            self[shape].sampled |= match name {
                "boolean" => Kinds::BOOL,
                "integer" => Kinds::INT,
                "number" => Kinds::NUMBER,
                "string" => Kinds::STRING,
                "array" => Kinds::LIST,
                "object" => Kinds::MAP,
                _ => Kinds::NONE,
            };
        }
        if let Some(options) = schema.get("enum").and_then(|options| options.as_list()).filter(|_| is_binding)
        {
            let texts: Option<Vec<_>> =
                options.iter().map(|option| option.as_str().map(Into::into)).collect();
            self[shape].only_choices = texts.unwrap_or_default();
        }
        let target = schema.str_in(&["$ref"]).and_then(|target| target.strip_prefix("#/"));
        let target = target.and_then(|target| target.split('/').try_fold(root, |node, key| node.get(key)));
        let choices =
            ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema.get(key)?.as_list()).flatten();
        for other in choices.chain(target) {
            self.admit(shape, other, root, depth + 8, false);
        }
        let properties = schema.get("properties").and_then(|properties| properties.as_map());
        self[shape].also_known.extend(properties.into_iter().flat_map(|map| map.keys().cloned()));
        if let (Some(element), Some(items)) = (self[shape].element, schema.get("items")) {
            self.admit(element, items, root, depth + 1, is_binding);
        }
        for (key, field) in self[shape].fields.clone() {
            if let Some(property) = schema.get_in(&["properties", &key]) {
                self.admit(field, property, root, depth + 1, is_binding);
            }
        }
    }
}
