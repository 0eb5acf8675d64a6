//! A plan as the CUE of a stack.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use cuechart_cue::syntax::{
    self, BinaryOp, Decl, DeclKind, Expr, ExprKind, File, Ident, Import, Label, Layout, Part, UnaryOp,
};
use cuechart_data::{Node, SourceFile, Step, Value};

use crate::holes::Piece;
use crate::names::set_name;
use crate::{Hole, Kind, Origin, Plan, Release};

/// A field with one of these names would hide the stack's own from the references inside it.
const OUTER_NAMES: [&str; 3] = ["inputs", "secrets", "base64"];

impl Plan {
    /// The text of a stack file. Each hole becomes an input or a secret.
    pub fn to_stack(&self) -> String {
        let used = self.used_holes(&[]);
        let writer = Writer {
            plan: self,
            holes: used.iter().map(|(number, hole)| (*number, hole)).collect(),
            encodes: Cell::new(false),
        };
        let declared = |is_secret: bool| {
            used.iter()
                .filter(|(_, hole)| hole.is_secret == is_secret)
                .map(|(_, hole)| declaration(hole))
                .collect()
        };
        let releases =
            |releases: &[Release]| Vec::from_iter(releases.iter().map(|release| writer.release(release)));
        let environment = |(name, own): &(String, Vec<Release>)| {
            let overrides = (!own.is_empty()).then(|| field("releases", block(releases(own))));
            field(name, Expr::structure(Vec::from_iter(overrides)))
        };
        let mut decls = vec![field("name", Expr::string(self.name.as_str()))];
        if !self.environments.is_empty() {
            let default = self
                .default_environment
                .iter()
                .map(|name| Expr::unary(UnaryOp::Default, Expr::string(name.as_str())));
            let choices = Expr::chain(BinaryOp::Disjoin, default.chain([Expr::ident("string")]));
            decls.extend(choices.map(|choices| field("environment", choices)));
        }
        for (name, members) in [
            ("inputs", declared(false)),
            ("secrets", declared(true)),
            ("releases", releases(&self.releases)),
            ("environments", self.environments.iter().map(environment).collect()),
        ] {
            let members: Vec<Decl> = members
                .into_iter()
                .enumerate()
                .map(|(at, one)| if at > 0 { one.after_blank() } else { one })
                .collect();
            if !members.is_empty() {
                decls.push(Decl::field(Label::key(name), block(members)).after_blank());
            }
        }
        let imports = Vec::from_iter(writer.encodes.get().then(|| Import::new("encoding/base64", None)));
        syntax::format_file(&File { package: Some(Ident::new("stack")), imports, decls, ..File::default() })
    }

    /// The name of the stack in `file`, if that lists one of these releases.
    pub fn name_in(&self, file: &Arc<SourceFile>) -> Option<String> {
        let decls = syntax::parse_file(file).ok()?.decls;
        let is_listed = |releases: &Expr| {
            let ExprKind::Struct(inner) = &releases.kind else { return false };
            self.releases.iter().any(|release| values_of(inner, &release.key).next().is_some())
        };
        let ExprKind::String(name) = &values_of(&decls, "name").next()?.kind else { return None };
        values_of(&decls, "releases").any(is_listed).then(|| name.to_string())
    }
}

impl Hole {
    /// The environment variable from which a stack reads it, if it is a secret.
    pub fn variable(&self) -> String {
        if let Origin::Variable(name) = &self.origin { name.clone() } else { self.name.to_uppercase() }
    }
}

/// What is written for the field `name`.
fn values_of<'d>(decls: &'d [Decl], name: &'d str) -> impl Iterator<Item = &'d Expr> {
    decls.iter().filter_map(move |decl| match &decl.kind {
        DeclKind::Field(field) if field.label.name().is_some_and(|own| own == name) => Some(&field.value),
        _ => None,
    })
}

fn block(decls: Vec<Decl>) -> Expr {
    Expr::structure(decls).with_layout(Layout::Block)
}

fn field(name: &str, value: Expr) -> Decl {
    Decl::field(label(name), value)
}

fn label(name: &str) -> Label {
    let is_hiding = OUTER_NAMES.contains(&name) || ["string", "number", "bool", "int"].contains(&name);
    if is_hiding { Label::String(name.into()) } else { Label::key(name) }
}

fn declaration(hole: &Hole) -> Decl {
    let union = |names: &[&str]| {
        Expr::chain(BinaryOp::Disjoin, names.iter().map(|name| Expr::ident(*name)))
            .unwrap_or_else(Expr::bottom)
    };
    let value = match hole.kind {
        _ if hole.is_secret => {
            let (way, place) = match &hole.origin {
                Origin::Sops(path) => ("sops", path.clone()),
                Origin::File(path) => ("file", path.clone()),
                _ => ("env", hole.variable()),
            };
            let format =
                (hole.kind == Kind::Values && way != "sops").then(|| field("format", Expr::string("yaml")));
            Expr::structure([field(way, Expr::string(place))].into_iter().chain(format).collect())
        }
        Kind::Any => union(&["_"]),
        Kind::Text => union(&["string"]),
        Kind::Number => union(&["number"]),
        Kind::Bool => union(&["bool"]),
        Kind::Scalar => union(&["string", "int", "bool"]),
        Kind::Values => Expr::structure(vec![Decl::ellipsis()]),
    };
    // Without the mark, an empty struct would already be a value.
    let presence = if hole.kind == Kind::Values && !hole.is_secret {
        syntax::Presence::Required
    } else {
        syntax::Presence::Regular
    };
    Decl::field_with(label(&hole.name), presence, value).with_comment(&hole.note)
}

struct Writer<'a> {
    plan: &'a Plan,
    holes: BTreeMap<usize, &'a Hole>,
    /// Whether anything is written with `base64`.
    encodes: Cell<bool>,
}

impl Writer<'_> {
    fn release(&self, release: &Release) -> Decl {
        let fields = release
            .fields
            .iter()
            .filter(|(name, value)| *name != "name" || value.as_str() != Some(&release.key));
        let mut decls: Vec<Decl> = fields.map(|(name, value)| field(name, self.data(value))).collect();
        if !release.needs.is_empty() {
            decls
                .push(field("needs", Expr::list(release.needs.iter().map(|key| Expr::string(key.as_str())))));
        }
        match &release.values[..] {
            [] => {}
            [only] if only.as_str().is_none_or(|text| self.plan.holes.whole(text).is_some()) => {
                decls.push(field("values", self.data(only)))
            }
            layers => decls.push(field("values", self.data(&layers.to_vec().into()))),
        }
        if !release.integers.is_empty() {
            decls.push(field(
                "integers",
                Expr::list(release.integers.iter().map(|path| self.text(&set_name(path)))),
            ));
        }
        let decl = field(&release.key, block(decls));
        if release.remarks.is_empty() { decl } else { decl.with_comment(&release.remarks.join("\n")) }
    }

    fn data(&self, node: &Node) -> Expr {
        match &node.value {
            Value::String(text) => {
                self.plan.holes.whole(text).map_or_else(|| self.text(text), |number| self.reference(number))
            }
            Value::Map(map) => {
                let key = |key: &str| {
                    if self.plan.holes.within(key).is_empty() {
                        label(key)
                    } else {
                        Label::Dynamic(self.text(key))
                    }
                };
                Expr::structure(
                    map.iter().map(|(name, value)| Decl::field(key(name), self.data(value))).collect(),
                )
            }
            Value::List(items) => {
                let layout = Expr::from_value(node).layout;
                Expr::list(items.iter().map(|item| self.data(item))).with_layout(layout)
            }
            scalar => Expr::from_value(scalar),
        }
    }

    fn text(&self, text: &str) -> Expr {
        Expr::interpolation(self.plan.holes.pieces(text).into_iter().map(|piece| match piece {
            Piece::Text(text) => Part::Text(text.into()),
            Piece::Hole(number) => Part::Expr(self.reference(number)),
        }))
    }

    fn reference(&self, number: usize) -> Expr {
        let select = |outer: Expr, step: &Step| match step {
            Step::Key(key) => outer.select(key),
            Step::Index(index) => outer.index(Expr::int(*index as i64)),
        };
        match &self.plan.holes.0[number].origin {
            Origin::Part(whole, path) => path.0.iter().fold(self.reference(*whole), select),
            Origin::Encoded(text) => {
                self.encodes.set(true);
                Expr::ident("base64").dot("Encode").call(vec![Expr::null(), self.text(text)])
            }
            _ => match self.holes[&number] {
                hole if hole.is_secret => Expr::ident("secrets").select(&hole.name).dot("value"),
                hole => Expr::ident("inputs").select(&hole.name),
            },
        }
    }
}
