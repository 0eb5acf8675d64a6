//! Walking an object beside its schema.

use cuechart_data::{Code, Map, Node, Path, Step, Value, json, nearest, regex};

use crate::quantity::{self, Quantity};
use crate::schemas::OBJECT_META;
use crate::{Finding, Schema, Schemas, Type, formats, rules};

pub(crate) struct Checker<'a> {
    pub schemas: &'a Schemas,
    /// The whole object.
    pub root: &'a Node,
    path: Vec<Step>,
    /// Whether the schema is a Go type's, to which an empty string is the same as no value.
    is_built_in: bool,
    pub findings: Vec<Finding>,
    pub unchecked_rules: usize,
}

/// Whether a field says anything: to Go, null and the empty string do not.
pub(crate) fn is_set(node: Option<&Node>) -> bool {
    node.is_some_and(|node| !node.is_null() && node.as_str() != Some(""))
}

fn with_article(kind: &str) -> String {
    match kind {
        "null" => kind.into(),
        "integer" => "an integer".into(),
        _ => format!("a {kind}"),
    }
}

impl<'a> Checker<'a> {
    pub fn new(schemas: &'a Schemas, root: &'a Node) -> Checker<'a> {
        Checker {
            schemas,
            root,
            path: Vec::new(),
            is_built_in: true,
            findings: Vec::new(),
            unchecked_rules: 0,
        }
    }

    /// Adds a finding at `steps` below the current value.
    pub fn report(&mut self, steps: &[Step], code: Code, message: impl Into<String>) -> &mut Finding {
        let path = Path([&self.path[..], steps].concat());
        self.findings.push_mut(Finding {
            code,
            path,
            is_about_key: false,
            message: message.into(),
            help: None,
        })
    }

    /// Checks the whole object.
    pub fn object(&mut self, schema: &Schema) {
        self.is_built_in = schema.is_built_in();
        self.value(self.root, schema);
        rules::object_name(self);
        // Of a claim template's metadata, the server checks only the shape.
        let is_in_claim = |path: &Path| {
            path.0.get(1) == Some(&"volumeClaimTemplates".into()) && path.0.get(3) == Some(&"metadata".into())
        };
        self.findings.retain(|finding| finding.code != Code::InvalidName || !is_in_claim(&finding.path));
        // A rule may restate what the field's own schema already refused.
        let mut seen = std::collections::HashSet::new();
        self.findings.retain(|finding| {
            matches!(finding.code, Code::MissingField | Code::CrdRule) || seen.insert(finding.path.clone())
        });
    }

    fn inside(&mut self, step: Step, node: &Node, schema: &Schema) {
        self.path.push(step);
        self.value(node, schema);
        self.path.pop();
    }

    fn value(&mut self, node: &Node, written: &Schema) {
        let schema = self.schemas.resolve(written);
        let is_item = matches!(self.path.last(), Some(Step::Index(_)));
        if node.is_null() {
            // Go reads a null item as its type's zero. For a CRD, a server-side apply refuses null.
            match schema.kind {
                Type::Object if self.is_built_in && is_item => {
                    return self.value(&Map::new().into(), written);
                }
                Type::String if self.is_built_in && is_item => return self.value(&"".into(), written),
                _ if self.is_built_in || schema.is_nullable || schema.default.is_some() => return,
                _ => {}
            }
        }
        if !self.has_type(node, schema) {
            return;
        }
        let before = self.findings.len();
        self.limits(node, schema);
        if !std::ptr::eq(schema, written) && self.findings.len() == before {
            self.limits(node, written);
        }
        match &node.value {
            Value::List(items) => self.list(items, schema),
            Value::Map(map) => {
                self.map(map, schema);
                if let Some(name) = &schema.name {
                    rules::apply(crate::api::tail(name), node, self);
                }
            }
            _ => {}
        }
        self.combinations(node, schema);
        // Like the server, run no rule on a value of the wrong shape.
        if let Some(source) = &schema.with_rules
            && !self.findings[before..].iter().any(|finding| {
                matches!(finding.code, Code::WrongType | Code::MissingField | Code::UnknownField)
            })
        {
            crate::cel::check(source, node, self);
        }
    }

    fn has_type(&mut self, node: &Node, schema: &Schema) -> bool {
        let (is_integer, is_text) = (node.as_i64().is_some(), node.as_str().is_some());
        let (fits, wanted) = match schema.kind {
            Type::Any => return true,
            Type::Boolean => (node.as_bool().is_some(), "true or false"),
            Type::Integer => (is_integer, "an integer"),
            Type::Number => (node.as_f64().is_some(), "a number"),
            Type::String => (is_text, "a string"),
            Type::IntOrString => (is_integer || is_text, "an integer or a string"),
            Type::Quantity => (node.as_f64().is_some() || is_text, "a quantity"),
            Type::List => (node.as_list().is_some(), "a list"),
            Type::Object => (node.as_map().is_some(), "a map"),
        };
        if !fits {
            let finding = self.report(
                &[],
                Code::WrongType,
                format!("expected {wanted}, found {}", with_article(node.kind_name())),
            );
            finding.help = match (schema.kind, &node.value) {
                (Type::String, Value::Bool(_) | Value::Int(_) | Value::Float(_)) => {
                    Some("put it in quotes".into())
                }
                (_, Value::Null) => Some("leave the field out instead".into()),
                (Type::List, Value::Map(_) | Value::String(_)) => Some("start each item with `- `".into()),
                (Type::Object, Value::String(_)) if schema.field("name").is_some() => {
                    Some("write it as `name: ...`".into())
                }
                _ => None,
            };
        }
        fits
    }

    /// A value for a message.
    fn show(&self, node: &Node) -> String {
        let is_secret =
            self.root.str_in(&["kind"]) == Some("Secret") && self.path.first() != Some(&"metadata".into());
        let text = json::to_string(node);
        if is_secret || text.len() > 100 { "the value".into() } else { text }
    }

    fn limits(&mut self, node: &Node, schema: &Schema) {
        let keeps_empty = schema.kind == Type::Quantity
            || schema.is_pointer
            || matches!(self.path.last(), Some(Step::Index(_)));
        if self.is_built_in && node.as_str() == Some("") && !keeps_empty {
            return;
        }
        if !schema.choices.is_empty() && !schema.choices.contains(node) {
            let names = || schema.choices.iter().filter_map(|choice| choice.as_str());
            let all: Vec<String> = schema.choices.iter().map(|choice| json::to_string(choice)).collect();
            let message = format!("{} is not one of {}", self.show(node), all.join(", "));
            let near = node.as_str().and_then(|text| nearest(text, names()));
            self.report(&[], Code::InvalidChoice, message).help =
                near.map(|near| format!("did you mean `{near}`?"));
            return;
        }
        let size = match &node.value {
            Value::String(text) => {
                self.text(node, text, schema);
                Some((text.as_str(), text.len(), "characters"))
            }
            Value::List(items) => Some(("", items.len(), "items")),
            Value::Map(map) => Some(("", map.len(), "keys")),
            _ => None,
        };
        if let Some(number) = node.as_f64() {
            self.number(number, schema);
        }
        let Some((text, size, unit)) = size.filter(|_| schema.min_size.or(schema.max_size).is_some()) else {
            return;
        };
        let size = if text.is_empty() { size } else { text.chars().count() };
        match (schema.min_size, schema.max_size) {
            (Some(least), _) if size < least => {
                self.report(&[], Code::OutOfRange, format!("has {size} {unit}, but needs at least {least}"))
            }
            (_, Some(most)) if size > most => {
                self.report(&[], Code::OutOfRange, format!("has {size} {unit}, but may have at most {most}"))
            }
            _ => return,
        };
    }

    fn text(&mut self, node: &Node, text: &str, schema: &Schema) {
        if schema.kind == Type::Quantity {
            match Quantity::parse(text) {
                Some(quantity) => self.number(quantity.0, schema),
                None => {
                    let message = format!("{} is not a quantity", self.show(node));
                    self.report(&[], Code::InvalidQuantity, message).help(quantity::advice(text));
                }
            }
        } else if let Some((code, problem)) =
            schema.format.as_deref().and_then(|format| formats::problem(format, text))
        {
            self.report(&[], code, format!("{} {problem}", self.show(node)));
        } else if let Some(pattern) = &schema.pattern
            && regex::compile(pattern).is_ok_and(|regex| !regex.is_match(text))
        {
            self.report(&[], Code::InvalidFormat, format!("{} does not match {pattern}", self.show(node)));
        }
    }

    fn number(&mut self, number: f64, schema: &Schema) {
        let (least, most) = match schema.format.as_deref() {
            Some("int32") if self.is_built_in => (i32::MIN.into(), i32::MAX.into()),
            Some("port") => (1.0, 65535.0),
            Some("optional-port") => (0.0, 65535.0),
            Some("count-or-percent") => (0.0, i32::MAX.into()),
            _ => (f64::NEG_INFINITY, f64::INFINITY),
        };
        let message =
            match (schema.minimum.unwrap_or((least, false)), schema.maximum.unwrap_or((most, false))) {
                _ if most == 65535.0 && !(least..=most).contains(&number) => {
                    "must be a port from 1 to 65535".into()
                }
                ((bound, true), _) if number <= bound => format!("must be more than {bound}"),
                ((bound, _), _) if number < bound => format!("must be at least {bound}"),
                (_, (bound, true)) if number >= bound => format!("must be less than {bound}"),
                (_, (bound, _)) if number > bound => format!("must be at most {bound}"),
                _ => return,
            };
        self.report(&[], Code::OutOfRange, format!("{number} {message}"));
    }

    fn list(&mut self, items: &[Node], schema: &Schema) {
        let Some(element) = &schema.element else { return };
        for (index, item) in items.iter().enumerate() {
            self.inside(Step::Index(index), item, element);
        }
        if schema.list_keys.is_empty() && !schema.is_set {
            return;
        }
        let element = self.schemas.resolve(element);
        let mut seen = std::collections::HashSet::new();
        for (index, item) in items.iter().enumerate() {
            let part = |key: &cuechart_data::Str| {
                let value = item
                    .get(key)
                    .filter(|value| !value.is_null())
                    .or_else(|| element.field(key)?.schema.default.as_ref());
                value.map(|value| format!("{key} {}", json::to_string(value)))
            };
            let identity = match schema.is_set {
                true => json::to_go_string(item),
                false => schema.list_keys.iter().filter_map(part).collect::<Vec<_>>().join(" and "),
            };
            if item.is_null() {
                self.report(&[Step::Index(index)], Code::WrongType, "this item is empty");
            } else if !identity.is_empty() && !seen.insert(identity.clone()) {
                let message = format!(
                    "an earlier item {} {identity}",
                    if schema.is_set { "is also" } else { "also has" }
                );
                self.report(&[Step::Index(index)], Code::RepeatedItem, message).help =
                    Some("remove one of the two".into());
            }
        }
    }

    fn map(&mut self, map: &Map, schema: &Schema) {
        let mut misspelt = Vec::new();
        for (key, node) in map.iter() {
            let step = Step::Key(key.clone());
            if let Some((code, problem)) =
                schema.key_format.as_deref().and_then(|format| formats::problem(format, key))
            {
                self.report(std::slice::from_ref(&step), code, format!("the key {key:?} {problem}"))
                    .is_about_key = true;
            }
            match (schema.field(key), &schema.element) {
                _ if schema.is_resource && key == "metadata" => self.metadata(node),
                // The server drops the status of what it is given.
                (Some(_), _) if key == "status" && self.path.is_empty() => {}
                (Some(field), _) => self.inside(step, node, &field.schema),
                (None, Some(element)) => self.inside(step, node, element),
                _ if schema.is_open || schema.kind != Type::Object => {}
                _ if schema.is_resource && matches!(key.as_str(), "apiVersion" | "kind") => {}
                _ => misspelt.extend(self.unknown_field(key, schema)),
            }
        }
        let is_built_in = self.is_built_in;
        let is_present = |name: &str| {
            if is_built_in {
                is_set(map.get(name))
            } else {
                map.get(name).is_some_and(|node| !node.is_null())
            }
        };
        let required = schema
            .fields
            .iter()
            .filter(|field| field.is_required)
            .map(|field| &field.name)
            .chain(&schema.also_required);
        for name in required.filter(|name| !is_present(name) && !misspelt.contains(&name.as_str())) {
            self.report(&[], Code::MissingField, format!("`{name}` is required"));
        }
        if let Some((names, needs_one)) = &schema.alternatives {
            let mut given = map.keys().filter(|key| names.contains(key) && is_set(map.get(key)));
            match (given.next(), given.next()) {
                (Some(first), Some(second)) => {
                    let message = format!("`{second}` cannot be set together with `{first}`");
                    let finding = self.report(&[Step::Key(second.clone())], Code::ConflictingFields, message);
                    finding.help("to drop one that the chart sets by default, set it to null").is_about_key =
                        true;
                }
                (None, _) if *needs_one && misspelt.is_empty() => {
                    self.report(&[], Code::MissingField, format!("one of {} is required", names.join(", ")));
                }
                _ => {}
            }
        }
    }

    fn metadata(&mut self, node: &Node) {
        if let Some(schema) = self.schemas.definition(OBJECT_META) {
            let outer = std::mem::replace(&mut self.is_built_in, true);
            self.inside("metadata".into(), node, schema);
            self.is_built_in = outer;
        }
    }

    /// Reports it, and gives the field that was probably meant.
    fn unknown_field<'s>(&mut self, key: &str, schema: &'s Schema) -> Option<&'s str> {
        let near = nearest(key, schema.fields.iter().map(|field| field.name.as_str()));
        let holder =
            schema.fields.iter().find(|field| self.schemas.resolve(&field.schema).field(key).is_some());
        let owner = schema.short_name().unwrap_or("the schema");
        let finding = self.report(&[key.into()], Code::UnknownField, format!("{owner} has no field `{key}`"));
        finding.is_about_key = true;
        finding.help = near.map(|near| format!("did you mean `{near}`?"));
        if let (None, Some(holder)) = (near, holder) {
            finding.help(format!("there is one under `{}`", holder.name));
        }
        near
    }

    fn combinations(&mut self, node: &Node, schema: &Schema) {
        schema.all_of.iter().for_each(|part| self.value(node, part));
        let mut count_fitting = |branches: &[Schema]| {
            let before = self.findings.len();
            let fits = |branch: &&Schema| {
                self.value(node, branch);
                self.findings.drain(before..).count() == 0
            };
            branches.iter().filter(fits).count()
        };
        let problem = if !schema.any_of.is_empty() && count_fitting(&schema.any_of) == 0 {
            "fits none of the forms that the schema allows"
        } else if !schema.one_of.is_empty() && count_fitting(&schema.one_of) != 1 {
            "must fit exactly one of the forms that the schema allows"
        } else if schema.not.as_deref().is_some_and(|not| count_fitting(std::slice::from_ref(not)) == 1) {
            "has a form that the schema forbids"
        } else {
            return;
        };
        self.report(&[], Code::ConflictingFields, problem);
    }
}
