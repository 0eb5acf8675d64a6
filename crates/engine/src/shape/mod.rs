//! What a source's values must be like, as a tree that can be written in several forms.

mod write;

use std::collections::BTreeSet;

use cuechart_cue::syntax::Presence;
use cuechart_cue::{Kinds, Value, comment_above};
use cuechart_data::{Diagnostics, Node, SourceMap, Span};
use cuechart_package::Package;

use crate::Source;

/// A definition may refer to itself; below this depth, anything is admitted.
const DEEPEST: usize = 16;

/// A key that no package has, to ask what any other key would get.
const ANY_KEY: &str = "\0";

/// What one value must be like.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// The names of JSON Schema for its types; none if it may be anything.
    pub(crate) types: Vec<&'static str>,
    /// The only values allowed, if there is such a list.
    pub(crate) choices: Vec<Node>,
    pub(crate) default: Option<Node>,
    /// Whether its type is that of a Kubernetes field. Other text is printed by a template, for which a
    /// number does as well.
    is_exact: bool,
    /// The CUE for the alternatives that are neither maps nor lists.
    scalars: Vec<String>,
    /// The known keys of a map.
    pub(crate) fields: Vec<Field>,
    /// What a map's other keys hold, if it may have any.
    pub(crate) others: Option<Box<Shape>>,
    /// What a list holds.
    pub(crate) items: Option<Box<Shape>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: String,
    presence: Presence,
    pub comment: Vec<String>,
    pub span: Span,
    pub shape: Shape,
}

impl Shape {
    /// A package's `#Values` and `#Strict`. A chart is converted in memory, to infer them.
    pub fn of(source: &Source, sources: &SourceMap) -> Result<Shape, Diagnostics> {
        match source {
            Source::Package(package) => Shape::of_package(package, sources),
            Source::Chart(chart) => {
                let files = cuechart_convert::convert(chart, &[], sources, &|_| {})?.files;
                let files = files.into_iter().map(|(path, text)| (path, text.into_bytes())).collect();
                Shape::of_package(&Package::from_files(files, sources)?, sources)
            }
        }
    }

    fn of_package(package: &Package, sources: &SourceMap) -> Result<Shape, Diagnostics> {
        // Imports are loaded on demand, and a type whose import is missing would just read as something else.
        let (program, main) = package.code();
        let (mut pending, mut seen) = (vec![main.clone()], BTreeSet::new());
        while let Some(one) = pending.pop() {
            for import in one.imports().filter(|import| seen.insert(import.path.clone())) {
                pending.push(program.import(&import.path, import.span)?);
            }
        }
        package.inspect(|root| {
            let mut shape = Shape::read(root.lookup(&["#Values"])?, false, sources, 0);
            if let Some(strict) = root.get("#Strict") {
                shape.narrow(Shape::read(strict, true, sources, 0));
            }
            Ok(shape)
        })
    }

    fn read(value: Value<'_>, is_exact: bool, sources: &SourceMap, depth: usize) -> Shape {
        let mut shape = Shape { is_exact, ..Shape::default() };
        if depth > DEEPEST {
            return shape;
        }
        let alternatives = value.alternatives();
        let containers =
            |kind: Kinds| alternatives.iter().filter(move |(alternative, _)| alternative.kinds() == kind);
        let is_container = |value: &Value<'_>| [Kinds::STRUCT, Kinds::LIST].contains(&value.kinds());
        let scalars = || alternatives.iter().filter(|(alternative, _)| !is_container(alternative));
        shape.types = type_names(value.kinds());
        shape.scalars = scalars()
            .map(|(value, is_default)| format!("{}{}", if *is_default { "*" } else { "" }, value.describe()))
            .collect();
        shape.default = value.default().and_then(|default| default.export().ok());
        if scalars().count() == alternatives.len() && !value.kinds().admits(Kinds::BOOL) {
            // Each alternative is exported alone, so only a single value succeeds.
            shape.choices =
                scalars().map(|(value, _)| value.export().ok()).collect::<Option<_>>().unwrap_or_default();
        }
        // Of several forms of a map or a list, the general one comes after any default.
        if let Some((list, _)) = containers(Kinds::LIST).next_back() {
            let is_sole = containers(Kinds::LIST).filter(|(_, is_default)| !is_default).count() <= 1;
            let items = list
                .element_type()
                .filter(|_| is_sole)
                .map(|items| Shape::read(items, is_exact, sources, depth + 1));
            shape.items = Some(Box::new(items.unwrap_or_default()));
        }
        if let Some((map, _)) = containers(Kinds::STRUCT).next_back() {
            if containers(Kinds::STRUCT).filter(|(_, is_default)| !is_default).count() > 1 {
                shape.others = Some(Box::default());
                return shape;
            }
            let field = |field: cuechart_cue::Field<'_>| Field {
                name: field.name.into(),
                presence: field.presence,
                span: field.span,
                comment: comment_above(field.span, sources),
                shape: Shape::read(field.value, is_exact, sources, depth + 1),
            };
            shape.fields = map.fields().into_iter().map(field).collect();
            let others = map.field(ANY_KEY).map(|others| Shape::read(others, is_exact, sources, depth + 1));
            shape.others = map.allows(ANY_KEY).then(|| Box::new(others.unwrap_or_default()));
        }
        shape
    }

    /// Adds the limits of `#Strict`, which keeps no defaults and no comments.
    fn narrow(&mut self, strict: Shape) {
        if !strict.types.is_empty() {
            self.is_exact = true;
            let admits = |types: &[&str], name: &str| {
                types.is_empty() || types.contains(&name) || (name == "integer" && types.contains(&"number"))
            };
            let mut types: Vec<&str> = self.types.iter().chain(&strict.types).copied().collect();
            types.retain(|name| admits(&self.types, name) && admits(&strict.types, name));
            self.types =
                JSON_TYPES.iter().map(|(name, _)| *name).filter(|name| types.contains(name)).collect();
            let default = self.scalars.iter().find(|text| text.starts_with('*')).cloned();
            let is_default = |text: &String| default.as_ref().is_some_and(|default| default[1..] == *text);
            self.scalars = default
                .iter()
                .chain(strict.scalars.iter().filter(|text| !is_default(text)))
                .cloned()
                .collect();
        }
        if !strict.choices.is_empty() {
            self.choices = strict.choices;
        }
        if let Some(items) = strict.items.filter(|_| self.types.contains(&"array")) {
            self.items.get_or_insert_default().narrow(*items);
        }
        // Where `#Values` lists no keys, a closed type from Kubernetes says all that there is to say.
        if self.fields.is_empty()
            && !strict.fields.is_empty()
            && (self.others.is_some() || self.items.is_none())
        {
            // An empty map usually means that the field is left out, so no key is required of it.
            self.fields = strict
                .fields
                .into_iter()
                .map(|field| Field { presence: Presence::Optional, ..field })
                .collect();
            self.others = strict.others;
            return;
        }
        for field in strict.fields {
            match self.fields.iter_mut().find(|own| own.name == field.name) {
                Some(own) => own.shape.narrow(field.shape),
                None if self.others.is_some() => {
                    self.fields.push(Field { presence: Presence::Optional, ..field })
                }
                None => {}
            }
        }
        match (&mut self.others, strict.others) {
            (Some(own), Some(others)) => own.narrow(*others),
            (None, Some(others)) if self.fields.is_empty() && self.types.contains(&"object") => {
                self.others = Some(others)
            }
            (Some(_), None) if strict.types.contains(&"object") => self.others = None,
            _ => {}
        }
    }
}

const JSON_TYPES: [(&str, Kinds); 7] = [
    ("object", Kinds::STRUCT),
    ("array", Kinds::LIST),
    ("string", Kinds::STRING),
    ("number", Kinds::FLOAT),
    ("integer", Kinds::INT),
    ("boolean", Kinds::BOOL),
    ("null", Kinds::NULL),
];

fn type_names(kinds: Kinds) -> Vec<&'static str> {
    let mut names: Vec<&str> =
        JSON_TYPES.iter().filter(|(_, kind)| kinds.admits(*kind)).map(|(name, _)| *name).collect();
    if names.len() == JSON_TYPES.len() {
        return Vec::new();
    }
    if names.contains(&"number") {
        names.retain(|&name| name != "integer");
    }
    names
}
