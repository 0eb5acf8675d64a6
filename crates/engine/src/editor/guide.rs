//! The keys that may stand in a map of values, with what the source says of each.

use std::sync::Arc;

use cuechart_analyze::{ShapeId, Shapes};
use cuechart_data::yaml::Comments;
use cuechart_data::{Kinds, Node, SourceMap, Span, Step, Str, json};
use cuechart_helm::KubeVersion;
use cuechart_schema::{Schema, Schemas, Type};

use crate::{Shape, Source};

/// A longer default is not shown.
const LONGEST_DEFAULT: usize = 200;

pub enum Guide {
    /// From the analysis of its templates, which goes on in Kubernetes' types where a value becomes one.
    Chart(Arc<Shapes>, Schemas),
    Package(Box<Shape>),
}

/// One key.
#[derive(Default)]
pub struct Entry {
    pub name: Str,
    pub types: String,
    default: Option<Node>,
    comment: String,
    pub choices: Vec<Node>,
    /// Where the source declares it.
    pub span: Span,
}

impl Entry {
    /// Its comment, default and choices, in Markdown.
    pub fn about(&self) -> String {
        let code = |node: &Node| format!("`` {} ``", json::to_string(node));
        let default = self.default.as_ref().map(code).filter(|text| text.len() <= LONGEST_DEFAULT);
        let choices: Vec<String> =
            self.choices.iter().filter(|one| one.as_bool().is_none()).map(code).collect();
        let parts = [
            Some(self.comment.clone()).filter(|text| !text.is_empty()),
            default.map(|text| format!("Default: {text}")),
            (choices.len() > 1).then(|| format!("Choices: {}", choices.join(", "))),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }
}

impl Guide {
    pub fn of(source: &Source, sources: &SourceMap) -> Guide {
        match source {
            Source::Chart(chart) => {
                let shapes = cuechart_analyze::shapes_of(chart)
                    .unwrap_or_else(|| Shapes::unknown(&chart.values).into());
                Guide::Chart(shapes, Schemas::new(KubeVersion::default().minor))
            }
            // A package whose types do not load offers no keys, and rendering it says why.
            Source::Package(_) => Guide::Package(Box::new(Shape::of(source, sources).unwrap_or_default())),
        }
    }

    /// The keys of the map at `path`.
    pub fn entries(&self, path: &[Step], sources: &SourceMap) -> Vec<Entry> {
        match self {
            Guide::Chart(shapes, schemas) => ChartGuide { shapes, schemas }.entries(path, sources),
            Guide::Package(top) => {
                let map = path.iter().try_fold(&**top, |shape, step| match step {
                    Step::Key(key) => shape
                        .fields
                        .iter()
                        .find(|own| own.name == key.as_str())
                        .map(|own| &own.shape)
                        .or(shape.others.as_deref()),
                    Step::Index(_) => shape.items.as_deref(),
                });
                let entries = map.into_iter().flat_map(|map| &map.fields).map(|field| {
                    let types =
                        field.shape.types.join(" or ").replace("object", "map").replace("array", "list");
                    Entry {
                        name: field.name.as_str().into(),
                        default: field.shape.default.clone().filter(|_| field.shape.fields.is_empty()),
                        comment: field.comment.join("\n"),
                        choices: with_booleans(field.shape.choices.clone(), &types),
                        span: field.span,
                        types,
                    }
                });
                entries.collect()
            }
        }
    }
}

fn with_booleans(choices: Vec<Node>, types: &str) -> Vec<Node> {
    if choices.is_empty() && types.starts_with("boolean") { vec![true.into(), false.into()] } else { choices }
}

struct ChartGuide<'g> {
    shapes: &'g Shapes,
    schemas: &'g Schemas,
}

/// What the chart says of a value, and what Kubernetes does.
type Known<'g> = (Option<ShapeId>, Option<&'g Schema>);

impl<'g> ChartGuide<'g> {
    fn step(&self, (id, schema): Known<'g>, step: &Step) -> Known<'g> {
        let id = id.and_then(|id| match step {
            Step::Key(key) => self.shapes.field(id, key).or(self.shapes[id].element),
            Step::Index(_) => self.shapes[id].element,
        });
        let sink = || self.shapes[id?].sinks.iter().find_map(|sink| sink.schema.as_ref());
        (
            id,
            schema
                .and_then(|schema| self.schemas.child(schema, step))
                .or_else(|| Some(self.schemas.resolve(sink()?))),
        )
    }

    fn entries(&self, path: &[Step], sources: &SourceMap) -> Vec<Entry> {
        let map = path.iter().fold((Some(Shapes::ROOT), None), |known, step| self.step(known, step));
        let own = map.0.into_iter().flat_map(|id| &self.shapes[id].fields);
        let mut names: Vec<&Str> = own.clone().map(|(name, _)| name).collect();
        let typed = map.1.into_iter().flat_map(|schema| &schema.fields).map(|field| &field.name);
        names.extend(typed.filter(|name| own.clone().all(|(known, _)| known != *name)));

        let ids =
            std::collections::BTreeSet::from_iter(own.clone().map(|(_, id)| self.shapes[*id].key_span.file));
        let files: Vec<_> = ids.into_iter().filter_map(|id| sources.get(id)).collect();
        let comments: Vec<_> = files.iter().map(|file| (file.id, Comments::of(file))).collect();
        let comment = |key: Span| {
            let (_, comments) = comments.iter().find(|(id, _)| *id == key.file)?;
            let above = comments.above(key);
            let lines =
                above.rsplit(Option::is_none).next()?.iter().flatten().copied().chain(comments.beside(key));
            Some(
                lines
                    .map(|line| line.trim_start_matches(['#', ' ']).trim_start_matches("-- "))
                    .collect::<Vec<_>>()
                    .join("\n"),
            )
        };
        let entry = |name: &Str| {
            let (id, schema) = self.step(map, &Step::Key(name.clone()));
            let mut entry = Entry { name: name.clone(), ..Entry::default() };
            if let Some(shape) = id.map(|id| &self.shapes[id]) {
                (entry.span, entry.comment) = (shape.key_span, comment(shape.key_span).unwrap_or_default());
                entry.default =
                    Some(shape.default.clone()).filter(|node| !node.is_null() && shape.fields.is_empty());
                entry.types =
                    kind_names(if shape.default.is_null() { shape.kinds } else { Kinds::of(&shape.default) });
                let texts = if shape.only_choices.is_empty() { &shape.choices } else { &shape.only_choices };
                entry.choices = texts.iter().cloned().map(Node::from).collect();
                let usual = shape.default.as_str().filter(|text| !text.is_empty()).map(Node::from);
                entry.choices.extend(usual.filter(|usual| !entry.choices.contains(usual)));
            }
            if let Some(schema) = schema {
                entry.types = self.type_name(schema);
                entry.default = entry.default.or(schema.default.clone());
                if !schema.choices.is_empty() {
                    entry.choices.clone_from(&schema.choices);
                }
            }
            Entry { choices: with_booleans(entry.choices.clone(), &entry.types), ..entry }
        };
        names.into_iter().map(entry).collect()
    }

    fn type_name(&self, schema: &Schema) -> String {
        match (schema.kind, &schema.element) {
            (Type::List, Some(item)) => format!("list of {}", self.type_name(self.schemas.resolve(item))),
            (Type::List, None) => "list".into(),
            (Type::Object, _) => schema.short_name().unwrap_or("map").into(),
            (Type::IntOrString, _) => "integer or string".into(),
            (kind, _) => format!("{kind:?}").to_lowercase(),
        }
    }
}

fn kind_names(kinds: Kinds) -> String {
    let all = [
        (Kinds::BOOL, "boolean"),
        (Kinds::STRING, "string"),
        (Kinds::NUMBER, "number"),
        (Kinds::LIST, "list"),
        (Kinds::MAP, "map"),
    ];
    let names: Vec<&str> = all.iter().filter(|(own, _)| kinds.may_be(*own)).map(|(_, name)| *name).collect();
    if names.len() == all.len() { "any".into() } else { names.join(" or ") }
}
