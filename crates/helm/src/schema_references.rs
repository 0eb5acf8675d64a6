//! What a `$ref` in `values.schema.json` leads to. Rendering never uses the network, so that is a file of the chart,
//! one of Kubernetes' definitions, or else a schema that admits anything.

use cuechart_schema::Api;
use serde_json::Value as Json;

use crate::{ChartFile, schema_dialect};

/// Starts the address of a built-in definition.
const KUBERNETES: &str = "kubernetes:///";

#[derive(Clone, Debug)]
pub struct References {
    pub files: Vec<ChartFile>,
}

impl References {
    /// The chart's file that an address ends in. A schema's `$id` may have put any host and folders before it.
    fn file(&self, address: &str) -> Option<&ChartFile> {
        let is_named = |file: &&ChartFile| {
            address
                .strip_suffix(file.path.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        self.files.iter().filter(is_named).max_by_key(|file| file.path.len())
    }

    /// Points references to Kubernetes at the built-in definitions. Drops those into a part of a document that is
    /// not here, since "anything" has no parts.
    pub fn redirect(&self, schema: &mut Json) {
        let mut own = Vec::new();
        ids(schema, &mut own);
        self.redirect_within(schema, &own);
    }

    fn redirect_within(&self, schema: &mut Json, own: &[String]) {
        match schema {
            Json::Object(fields) => {
                let target =
                    fields.get("$ref").and_then(Json::as_str).and_then(|target| target.split_once("#/"));
                let is_here = |address: &str| {
                    let is_beside =
                        |file: &ChartFile| file.path.ends_with(address.trim_start_matches(['.', '/']));
                    address.is_empty()
                        || own.iter().any(|id| id.ends_with(address))
                        || self.files.iter().any(is_beside)
                };
                if let Some((_, pointer)) = target.filter(|(address, _)| !is_here(address)) {
                    let name = pointer.rsplit_once('/').map_or("", |(_, name)| name);
                    match name.starts_with("io.k8s.").then(|| format!("{KUBERNETES}{name}")) {
                        Some(address) => _ = fields.insert("$ref".into(), address.into()),
                        None => _ = fields.shift_remove("$ref"),
                    }
                }
                fields.values_mut().for_each(|inner| self.redirect_within(inner, own));
            }
            Json::Array(items) => items.iter_mut().for_each(|inner| self.redirect_within(inner, own)),
            _ => {}
        }
    }
}

fn ids(schema: &Json, found: &mut Vec<String>) {
    // Draft 4 writes it without the dollar.
    let id = schema.get("$id").or_else(|| schema.get("id")).and_then(Json::as_str);
    found.extend(id.map(|id| id.trim_end_matches('#').to_owned()));
    schema.as_object().into_iter().flat_map(|fields| fields.values()).for_each(|inner| ids(inner, found));
}

impl jsonschema::Retrieve for References {
    fn retrieve(
        &self,
        address: &jsonschema::Uri<String>,
    ) -> Result<Json, Box<dyn std::error::Error + Send + Sync>> {
        if let Some(name) = address.as_str().strip_prefix(KUBERNETES) {
            let definition = Api::nearest(u32::MAX).json_schema(name, KUBERNETES);
            return Ok(definition.map_or(Ok(Json::Bool(true)), serde_json::to_value)?);
        }
        let Some(file) = self.file(address.as_str()) else { return Ok(Json::Bool(true)) };
        let mut schema: Json =
            serde_json::from_slice(&file.bytes).map_err(|error| format!("{}: {error}", file.path))?;
        // Like the chart's own schema, it may name a draft by an address that only Helm knows.
        schema.as_object_mut().into_iter().for_each(|fields| _ = fields.shift_remove("$schema"));
        self.redirect(&mut schema);
        schema_dialect::respell(&mut schema);
        Ok(schema)
    }
}
