//! `#Strict`: what Kubernetes asks of the fields that the values become.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cuechart_cue::syntax::{
    BinaryOp, Decl, Expr, File, Ident, Import, Label, Layout, Presence, format_file, parse_expr, parse_file,
};
use cuechart_data::{Diagnostic, Path, SourceFile, SourceMap, Step, Str};
use cuechart_schema::cue::{self, Options, Place};
use cuechart_schema::{Schema, Schemas, Type};

use super::{data_label, tidy};
use crate::infer::{Shape, ShapeId, Shapes};
use crate::kinds::Kinds;

const OPTIONS: Options = Options { admits_null: true };

pub struct Strict<'a> {
    pub shapes: &'a Shapes,
    pub schemas: &'a Schemas,
    /// The paths of values that the chart itself sets to something that Kubernetes would refuse.
    pub excused: &'a BTreeSet<String>,
}

impl Strict<'_> {
    /// `strict.cue` for the package `name`, and the Kubernetes definitions that it imports.
    pub fn files(&self, name: &str) -> Result<BTreeMap<String, String>, Diagnostic> {
        let mut used = BTreeSet::new();
        let Some(limits) = self.limits(Shapes::ROOT, &Path::default(), &mut used)? else {
            return Ok(BTreeMap::new());
        };
        let comment = "What Kubernetes asks of the fields that these values flow into.";
        let mut decls = vec![Decl::field(Label::Ident("#Strict".into()), limits).with_comment(comment)];
        tidy::unquote(&mut decls, &mut Vec::new());
        let places: BTreeMap<String, String> =
            used.iter().map(|name| Place::of(name)).map(|place| (place.import_path, place.alias)).collect();
        let imports = places.iter().map(|(path, alias)| Import::new(path.as_str(), Some(alias))).collect();
        let file = File { package: Some(Ident::new(name)), imports, decls, ..File::default() };
        let mut files = BTreeMap::from([("strict.cue".to_owned(), format_file(&file))]);
        for (path, text) in cue::packages(self.schemas, used.iter().map(Str::as_str), OPTIONS) {
            files
                .insert(format!("cue.mod/gen/{path}/types.cue"), format_file(&parse_file(&generated(text))?));
        }
        Ok(files)
    }

    fn limits(&self, id: ShapeId, path: &Path, used: &mut BTreeSet<Str>) -> Result<Option<Expr>, Diagnostic> {
        let shape = &self.shapes[id];
        if let Some(schema) = binding_schema(shape).filter(|_| !self.is_excused(path)) {
            let (text, names) = cue::expression(self.schemas, schema, OPTIONS);
            if matches!(text.as_str(), "string" | "bool" | "_") {
                return Ok(None);
            }
            used.extend(names);
            // A template that tests the value leaves the field out when the value is empty.
            let has_empty = text.ends_with("\"\"")
                || schema.minimum.is_none_or(|(least, _)| least <= 0.0) && schema.kind == Type::Integer;
            let empties = [(Kinds::STRING, Expr::string("")), (Kinds::INT, Expr::int(0))];
            let empties = empties
                .into_iter()
                .filter(|(kind, _)| !has_empty && shape.uses.is_tested && shape.kinds.may_be(*kind))
                .map(|(_, empty)| empty);
            return Ok(Expr::chain(
                BinaryOp::Disjoin,
                std::iter::once(parse_expr(&generated(text))?).chain(empties),
            ));
        }
        let mut fields = Vec::new();
        for (key, field) in shape.fields.iter().filter(|_| shape.kinds - Kinds::NULL == Kinds::MAP) {
            let limits = self.limits(*field, &path.join(Step::Key(key.clone())), used)?;
            fields.extend(
                limits.map(|limits| Decl::field_with(data_label(key.clone()), Presence::Optional, limits)),
            );
        }
        Ok((!fields.is_empty()).then(|| {
            Expr::inline_struct(fields.into_iter().chain([Decl::ellipsis()]).collect())
                .with_layout(Layout::Block)
        }))
    }

    fn is_excused(&self, path: &Path) -> bool {
        let own = path.to_string();
        self.excused.iter().any(|wrong| {
            wrong.strip_prefix(&own).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        })
    }
}

fn generated(text: String) -> Arc<SourceFile> {
    SourceMap::new().add("generated schema", text)
}

/// The schema that a value has to meet: that of the one field that it becomes, unchanged.
fn binding_schema(shape: &Shape) -> Option<&Schema> {
    let [sink] = &shape.sinks[..] else { return None };
    let is_alike = (shape.kinds - Kinds::NULL - Kinds::FLOAT).within(sink.kinds);
    sink.schema.as_ref().filter(|_| is_alike && !shape.is_chart)
}
