//! One schema, in the subset of OpenAPI that Kubernetes uses.

use cuechart_data::{Node, Str};

/// The kind of value that a schema admits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Type {
    /// Anything.
    #[default]
    Any,
    /// A boolean.
    Boolean,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// Text.
    String,
    /// A whole number or text, such as a port or a percentage.
    IntOrString,
    /// A number, or text such as `500m` or `2Gi`.
    Quantity,
    /// A list of [`Schema::element`]s.
    List,
    /// A map with [`Schema::fields`], or with any keys and [`Schema::element`]s as values.
    Object,
}

/// What a value must be like.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// The name of the definition that this is, such as `io.k8s.api.core.v1.Container`.
    pub name: Option<Str>,
    /// The definition that this stands for; see [`crate::Schemas::resolve`].
    pub reference: Option<Str>,
    /// The kind of value.
    pub kind: Type,
    /// An object's known fields, sorted by name.
    pub fields: Vec<Field>,
    /// A list's items, or a map's values.
    pub element: Option<Box<Schema>>,
    /// Whether an object may have fields besides the known ones.
    pub is_open: bool,
    /// Whether an object is a whole resource, with `apiVersion`, `kind` and `metadata`.
    pub is_resource: bool,
    /// The fields that tell a list's items apart.
    pub list_keys: Vec<Str>,
    /// Whether a list's items must differ.
    pub is_set: bool,
    /// Whether null is a value of its own, in a CRD.
    pub is_nullable: bool,
    /// Whether an empty string is checked like any other, rather than taken as no value.
    pub is_pointer: bool,
    /// The only values allowed, if any are listed.
    pub choices: Vec<Node>,
    /// What the server fills in.
    pub default: Option<Node>,
    /// OpenAPI's format, or one of those in `schemas/constraints.yaml`.
    pub format: Option<Str>,
    /// The format of a map's keys.
    pub key_format: Option<Str>,
    /// A regular expression that text must match.
    pub pattern: Option<Str>,
    /// The least number allowed, and whether it is itself excluded.
    pub minimum: Option<(f64, bool)>,
    /// The greatest number allowed, and whether it is itself excluded.
    pub maximum: Option<(f64, bool)>,
    /// The fewest characters, items or keys.
    pub min_size: Option<usize>,
    /// The most characters, items or keys.
    pub max_size: Option<usize>,
    /// Fields of which at most one may be set, and whether one must be.
    pub alternatives: Option<(Vec<Str>, bool)>,
    /// Fields that must be present but have no schema here, as in a branch of `anyOf`.
    pub also_required: Vec<Str>,
    /// `allOf`.
    pub all_of: Vec<Schema>,
    /// `anyOf`.
    pub any_of: Vec<Schema>,
    /// `oneOf`.
    pub one_of: Vec<Schema>,
    /// `not`.
    pub not: Option<Box<Schema>>,
    /// The OpenAPI that this was read from, if that has CEL rules.
    pub with_rules: Option<Node>,
}

/// A known field of an object.
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name.
    pub name: Str,
    /// Whether the server refuses an object without it.
    pub is_required: bool,
    /// Its schema, which may be a reference.
    pub schema: Schema,
}

fn texts(node: Option<&Node>) -> Vec<Str> {
    let items = node.and_then(|node| node.as_list()).unwrap_or_default();
    items.iter().filter_map(|item| item.as_str()).map(Str::from).collect()
}

impl Schema {
    /// Reads OpenAPI. What it does not understand, it admits.
    pub fn from_node(node: &Node) -> Schema {
        let mut schema = Schema::default();
        for (key, value) in node.as_map().into_iter().flat_map(|map| map.iter()) {
            schema.read(key, value, node);
        }
        for name in texts(node.get("required")) {
            match schema.fields.iter_mut().find(|field| field.name == name) {
                Some(field) => field.is_required = field.schema.default.is_none(),
                None => schema.also_required.push(name),
            }
        }
        if node.get("x-kubernetes-int-or-string").is_some_and(|flag| flag.as_bool() == Some(true)) {
            schema.kind = Type::IntOrString;
            schema.any_of.clear();
        }
        schema
    }

    fn read(&mut self, key: &str, value: &Node, whole: &Node) {
        let is_true = |node: Option<&Node>| node.is_some_and(|node| node.as_bool() == Some(true));
        let text = || value.as_str().map(Str::from);
        let size = || value.as_i64().and_then(|size| usize::try_from(size).ok());
        let schemas = || value.as_list().unwrap_or_default().iter().map(Schema::from_node).collect();
        match key {
            "$ref" => self.reference = text(),
            "type" => {
                self.kind = match value.as_str().unwrap_or("") {
                    "boolean" => Type::Boolean,
                    "integer" => Type::Integer,
                    "number" => Type::Number,
                    "string" => Type::String,
                    "quantity" => Type::Quantity,
                    "array" => Type::List,
                    "object" => Type::Object,
                    _ => Type::Any,
                }
            }
            "properties" => {
                let field = |(name, node): (&Str, _)| Field {
                    name: name.clone(),
                    is_required: false,
                    schema: Schema::from_node(node),
                };
                self.fields = value.as_map().into_iter().flat_map(|map| map.iter()).map(field).collect();
                self.fields.sort_by(|a, b| a.name.cmp(&b.name));
            }
            "items" | "additionalProperties" if value.as_map().is_some() => {
                self.element = Some(Box::new(Schema::from_node(value)));
            }
            "additionalProperties" | "x-kubernetes-preserve-unknown-fields" => {
                self.is_open |= is_true(Some(value))
            }
            "x-kubernetes-embedded-resource" => self.is_resource = is_true(Some(value)),
            "x-kubernetes-list-map-keys" => self.list_keys = texts(Some(value)),
            "x-kubernetes-list-type" => self.is_set = value.as_str() == Some("set"),
            "x-kubernetes-validations" => self.with_rules = Some(whole.clone()),
            "enum" => self.choices = value.as_list().unwrap_or_default().to_vec(),
            "default" => self.default = Some(value.clone()),
            "format" => self.format = text(),
            "nullable" => self.is_nullable = is_true(Some(value)),
            "pointer" => self.is_pointer = is_true(Some(value)),
            "pattern" => self.pattern = text(),
            "minimum" => {
                self.minimum = value.as_f64().map(|bound| (bound, is_true(whole.get("exclusiveMinimum"))))
            }
            "maximum" => {
                self.maximum = value.as_f64().map(|bound| (bound, is_true(whole.get("exclusiveMaximum"))))
            }
            "minLength" | "minItems" | "minProperties" => self.min_size = size(),
            "maxLength" | "maxItems" | "maxProperties" => self.max_size = size(),
            "allOf" => self.all_of = schemas(),
            "anyOf" => self.any_of = schemas(),
            "oneOf" => self.one_of = schemas(),
            "not" => self.not = Some(Box::new(Schema::from_node(value))),
            _ => {}
        }
    }

    /// Applies a definition's entry in `schemas/constraints.yaml`.
    pub(crate) fn constrain(&mut self, constraints: &Node) {
        for (name, limits) in constraints.as_map().into_iter().flat_map(|map| map.iter()) {
            if matches!(name.as_str(), "$exactlyOne" | "$atMostOne") {
                let mut names = texts(Some(limits));
                if names.is_empty() {
                    names = self
                        .fields
                        .iter()
                        .map(|field| field.name.clone())
                        .filter(|name| name != "name")
                        .collect();
                }
                self.alternatives = Some((names, name == "$exactlyOne"));
            }
            let Some(field) = self.fields.iter_mut().find(|field| field.name == *name) else { continue };
            for (key, value) in limits.as_map().into_iter().flat_map(|map| map.iter()) {
                match (key.as_str(), &mut field.schema.element) {
                    ("required", _) => field.is_required = value.as_bool() == Some(true),
                    ("keys", _) => field.schema.key_format = value.as_str().map(Str::from),
                    ("format" | "enum" | "minimum" | "maximum", Some(element)) => {
                        element.read(key, value, limits)
                    }
                    _ => field.schema.read(key, value, limits),
                }
            }
        }
    }

    /// The known field `name`.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.binary_search_by(|field| field.name.as_str().cmp(name)).ok().map(|at| &self.fields[at])
    }

    /// Whether this is a definition of Kubernetes itself, rather than of a CRD.
    pub fn is_built_in(&self) -> bool {
        self.name.as_deref().is_some_and(crate::api::is_built_in)
    }

    /// The last part of [`Schema::name`], such as `Container`.
    pub fn short_name(&self) -> Option<&str> {
        self.name.as_deref()?.rsplit('.').next()
    }
}
