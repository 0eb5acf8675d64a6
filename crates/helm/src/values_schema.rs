//! A chart's `values.schema.json`.

use std::sync::{Arc, OnceLock};

use cuechart_data::{Code, Diagnostic, Node, Path, SourceFile, Span, Step, nearest};
use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, Registry, ValidationError, Validator};
use serde_json::{Value as Json, json};

use crate::ChartFile;
use crate::schema_dialect;
use crate::schema_references::References;

/// The address of the schema itself.
const OWN: &str = "chart:///values.schema.json";

/// A JSON Schema for values, compiled on first use.
#[derive(Debug)]
pub struct ValuesSchema {
    /// Its text.
    pub source: Arc<SourceFile>,
    references: References,
    compiled: OnceLock<Result<(Json, Validator), Diagnostic>>,
}

impl ValuesSchema {
    /// A schema with this text, which may refer to the chart's other `files`.
    pub fn new(source: Arc<SourceFile>, files: &[ChartFile]) -> ValuesSchema {
        let files = files.iter().filter(|file| file.path.ends_with(".json")).cloned().collect();
        ValuesSchema { source, references: References { files }, compiled: OnceLock::new() }
    }

    /// Compiles it ahead of its use.
    pub fn prepare(&self) {
        self.compiled();
    }

    fn compiled(&self) -> &Result<(Json, Validator), Diagnostic> {
        self.compiled.get_or_init(|| self.compile())
    }

    fn compile(&self) -> Result<(Json, Validator), Diagnostic> {
        let broken = |error: &dyn std::fmt::Display| {
            Diagnostic::error(
                Code::InvalidChart,
                format!("{} is not a JSON Schema: {error}", self.source.name),
            )
        };
        let mut schema: Json = serde_json::from_str(&self.source.text).map_err(|error| broken(&error))?;
        self.references.redirect(&mut schema);
        let declared = schema.as_object_mut().and_then(|fields| fields.shift_remove("$schema"));
        let drafts = [
            ("draft-04", Draft::Draft4),
            ("draft-06", Draft::Draft6),
            ("draft-07", Draft::Draft7),
            ("2019-09", Draft::Draft201909),
        ];
        let url = declared.as_ref().and_then(Json::as_str).unwrap_or("");
        let draft = drafts
            .into_iter()
            .find(|(name, _)| url.contains(name))
            .map_or(Draft::Draft202012, |(_, draft)| draft);
        schema_dialect::check(&schema, draft).map_err(|error| broken(&error))?;
        let mut respelt = schema.clone();
        schema_dialect::respell(&mut respelt);
        // The validator would hold the patterns of a schema that it is handed to the standard, but not those of one
        // that is referred to.
        let registry = Registry::new().draft(draft).retriever(self.references.clone()).add(OWN, respelt);
        let registry = registry.and_then(|registry| registry.prepare()).map_err(|error| broken(&error))?;
        let options = schema_dialect::options().with_draft(draft).with_registry(&registry);
        let validator = options.build(&json!({"$ref": OWN})).map_err(|error| broken(&error))?;
        Ok((schema, validator))
    }

    /// Every way in which `values`, which stand at `path` in the user's values, break the schema.
    pub fn check(&self, values: &Node, path: &Path) -> Vec<Diagnostic> {
        let (schema, validator) = match self.compiled() {
            Ok(compiled) => compiled,
            Err(error) => return vec![error.clone()],
        };
        let instance = serde_json::to_value(values).unwrap_or_default();
        if validator.is_valid(&instance) {
            return Vec::new();
        }
        validator.iter_errors(&instance).flat_map(|error| explain(&error, schema, values, path)).collect()
    }
}

fn explain(error: &ValidationError<'_>, schema: &Json, values: &Node, prefix: &Path) -> Vec<Diagnostic> {
    let (mut node, mut path, mut span) = (values, prefix.clone(), Span::NONE);
    for segment in error.instance_path().as_str().split('/').skip(1) {
        let key = segment.replace("~1", "/").replace("~0", "~");
        if let Some(entry) = node.as_map().and_then(|map| map.entry(&key)) {
            let is_scalar = entry.node.as_map().is_none() && entry.node.as_list().is_none();
            (node, span) = (&entry.node, if is_scalar { entry.node.span } else { entry.key_span });
            path.0.push(Step::Key(key.into()));
        } else if let Some((index, item)) =
            key.parse().ok().and_then(|index: usize| Some((index, node.as_list()?.get(index)?)))
        {
            (node, span) = (item, item.span);
            path.0.push(Step::Index(index));
        }
    }
    let refusal = |message: String| Diagnostic::error(Code::ValuesSchema, message);
    match error.kind() {
        ValidationErrorKind::AdditionalProperties { unexpected }
        | ValidationErrorKind::UnevaluatedProperties { unexpected } => {
            let owner =
                error.schema_path().as_str().rsplit_once('/').and_then(|(owner, _)| schema.pointer(owner));
            let known = owner.and_then(|owner| owner.get("properties")?.as_object());
            let unknown = |key: &String| {
                let span = node.as_map().and_then(|map| map.entry(key)).map_or(span, |entry| entry.key_span);
                let found = refusal("the chart's values.schema.json does not allow this key".into());
                let found = found.with_path(path.join(Step::Key(key.into()))).at(span);
                match nearest(key, known.into_iter().flat_map(|known| known.keys().map(String::as_str))) {
                    Some(near) => found.with_help(format!("did you mean `{near}`?")),
                    None => found,
                }
            };
            unexpected.iter().map(unknown).collect()
        }
        kind => {
            let cause = match (kind, schema.pointer(error.schema_path().as_str())) {
                // The validator knows a pattern only in its own spelling.
                (ValidationErrorKind::Pattern { .. }, Some(Json::String(pattern))) => {
                    format!("the value does not match \"{pattern}\"")
                }
                _ => error.masked_with("the value").to_string(),
            };
            vec![refusal(format!("{cause}, says the chart's values.schema.json")).with_path(path).at(span)]
        }
    }
}
