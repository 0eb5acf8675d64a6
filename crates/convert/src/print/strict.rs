//! `#Strict`: what Kubernetes asks of the fields that the values become.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cuechart_cue::syntax::{
    BinaryOp, Decl, DeclKind, Expr, File, Ident, Import, Label, Layout, Presence, format_file, parse_expr,
    parse_file,
};
use cuechart_data::{Diagnostic, Kinds, Path, SourceFile, SourceMap, Step, Str};
use cuechart_schema::cue::{self, Options, Place};
use cuechart_schema::{Schema, Schemas, Type};

use super::{data_label, tidy};
use cuechart_analyze::{Known, Shape, ShapeId, Shapes};

const OPTIONS: Options = Options { admits_null: true };

pub struct Strict<'a> {
    pub shapes: &'a Shapes,
    pub schemas: &'a Schemas,
    /// The paths of values that the chart itself sets to something that Kubernetes would refuse.
    pub excused: &'a BTreeSet<String>,
}

/// Which keys of a value have an effect.
#[derive(Clone, Copy)]
enum Keys<'a> {
    /// `#Values` says.
    Declared,
    /// Some parent is used whole.
    Any,
    /// It is `global`, whose other keys are often meant for other releases.
    Globals(&'a Known),
    Only(&'a Known),
}

impl Strict<'_> {
    /// `strict.cue` for the package `name`, and the Kubernetes definitions that it imports.
    pub fn files(&self, name: &str) -> Result<BTreeMap<String, String>, Diagnostic> {
        let mut used = BTreeSet::new();
        let Some(limits) = self.limits(Shapes::ROOT, &Path::default(), Keys::Declared, &mut used)? else {
            return Ok(BTreeMap::new());
        };
        let comment =
            "What Kubernetes asks of the fields that these values flow into, and the keys that are read.";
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

    fn limits(
        &self,
        id: ShapeId,
        path: &Path,
        keys: Keys<'_>,
        used: &mut BTreeSet<Str>,
    ) -> Result<Option<Expr>, Diagnostic> {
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
        if shape.kinds - Kinds::NULL == Kinds::LIST
            && matches!(keys, Keys::Declared)
            && !self.is_excused(path)
            && let Some(items) = self.shapes.items(id)
        {
            return Ok(Some(Expr::list([Decl::from(DeclKind::Ellipsis(Some(only_keys(&items))))])));
        }
        if shape.kinds - Kinds::NULL != Kinds::MAP {
            return Ok(None);
        }
        let is_exposed = matches!(keys, Keys::Any) || shape.shows_any_key();
        let globals = (shape.is_chart && !is_exposed).then(|| self.shapes.globals(id));
        let mut fields = Vec::new();
        let optional =
            |key: &Str, limits: Expr| Decl::field_with(data_label(key.clone()), Presence::Optional, limits);
        let only = match keys {
            Keys::Only(known) if !known.is_free && !self.is_excused(path) => Some(known),
            _ => None,
        };
        for (key, field) in &shape.fields {
            let inner = match (keys, &globals) {
                (_, Some(globals)) if key == "global" => Keys::Globals(globals),
                (Keys::Globals(known) | Keys::Only(known), _) => {
                    known.field(key).map_or(Keys::Any, Keys::Only)
                }
                _ if is_exposed => Keys::Any,
                _ => Keys::Declared,
            };
            let limits = self.limits(*field, &path.join(Step::Key(key.clone())), inner, used)?;
            fields.extend(
                limits.or_else(|| only.map(|_| Expr::ident("_"))).map(|limits| optional(key, limits)),
            );
        }
        match only {
            Some(known) => {
                let others = known.fields.iter().filter(|(key, _)| self.shapes.field(id, key).is_none());
                fields.extend(others.map(|(key, _)| optional(key, Expr::ident("_"))));
            }
            None if fields.is_empty() => return Ok(None),
            None => fields.push(Decl::ellipsis()),
        }
        Ok(Some(Expr::inline_struct(fields).with_layout(Layout::Block)))
    }

    fn is_excused(&self, path: &Path) -> bool {
        let own = path.to_string();
        self.excused.iter().any(|wrong| {
            wrong.strip_prefix(&own).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        })
    }
}

/// A closed struct that admits anything under the keys that are read.
fn only_keys(known: &Known) -> Expr {
    let field = |(key, _): &(Str, Known)| {
        Decl::field_with(data_label(key.clone()), Presence::Optional, Expr::ident("_"))
    };
    tidy::embed(Vec::new(), Expr::inline_struct(known.fields.iter().map(field).collect()))
}

fn generated(text: String) -> Arc<SourceFile> {
    SourceMap::new().add("generated schema", text)
}

/// The schema that a value has to meet: that of the one field that it becomes, unchanged.
pub(super) fn binding_schema(shape: &Shape) -> Option<&Schema> {
    let [sink] = &shape.sinks[..] else { return None };
    let is_alike = (shape.kinds - Kinds::NULL - Kinds::FLOAT).within(sink.kinds);
    sink.schema.as_ref().filter(|_| is_alike && !shape.is_chart)
}
