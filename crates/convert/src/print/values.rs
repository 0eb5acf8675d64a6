//! `#Values`: the defaults, their documentation and their types.

use cuechart_cue::syntax::{BinaryOp, Decl, DeclKind, Expr, Layout, Presence, UnaryOp};
use cuechart_data::yaml::Comments;
use cuechart_data::{Kinds, SourceMap, Str, Value};

use super::comments::{self, Documentation};
use super::strict::binding_schema;
use super::{data_label, tidy};
use cuechart_analyze::{Shape, ShapeId, Shapes};
use cuechart_schema::Schemas;
use cuechart_schema::cue::{self, Options};
use rustc_hash::FxHashMap;

pub struct ValuesPrinter<'a> {
    pub shapes: &'a Shapes,
    pub sources: &'a SourceMap,
    /// None if no value is known to become a Kubernetes field.
    pub schemas: Option<&'a Schemas>,
    /// The type of each subchart's values, by their key.
    pub subcharts: Vec<(Str, Expr)>,
}

impl ValuesPrinter<'_> {
    pub fn chart(&self, id: ShapeId) -> Expr {
        let files: Vec<_> = self.files(id).into_iter().filter_map(|file| self.sources.get(file)).collect();
        let comments: Vec<_> = files.iter().map(|file| (file.id, Comments::of(file))).collect();
        self.structure(id, &comments::read(self.shapes, id, &comments)).with_layout(Layout::Block)
    }

    /// The values files that the keys under a shape were written in.
    fn files(&self, id: ShapeId) -> Vec<cuechart_data::FileId> {
        let mut files = Vec::new();
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            let shape = &self.shapes[id];
            if !shape.key_span.is_none() && !files.contains(&shape.key_span.file) {
                files.push(shape.key_span.file);
            }
            pending.extend(shape.fields.iter().map(|&(_, field)| field));
        }
        files
    }

    fn structure(&self, id: ShapeId, comments: &FxHashMap<ShapeId, Documentation>) -> Expr {
        let shape = &self.shapes[id];
        let mut members = Vec::new();
        for (key, field) in &shape.fields {
            let subchart = self.subcharts.iter().find(|(name, _)| shape.is_chart && name == key);
            let value = subchart.map_or_else(|| self.value(*field, comments), |(_, values)| values.clone());
            let presence =
                if self.shapes[*field].is_optional() { Presence::Optional } else { Presence::Regular };
            let mut member =
                documented(Decl::field_with(data_label(key.clone()), presence, value), comments.get(field));
            member
                .trivia
                .above
                .extend(self.kubernetes_type(&self.shapes[*field]).filter(|_| shape.item_kinds.is_none()));
            members.push(member);
        }
        members.extend((shape.is_open || shape.item_kinds.is_some()).then(Decl::ellipsis));
        let has_comments =
            members.iter().any(|member| !member.trivia.above.is_empty() || member.trivia.beside.is_some());
        let structure = Expr::structure(members);
        if has_comments { structure.with_layout(Layout::Block) } else { structure }
    }

    fn value(&self, id: ShapeId, comments: &FxHashMap<ShapeId, Documentation>) -> Expr {
        let (shape, kinds) = (&self.shapes[id], self.shapes[id].declared_kinds());
        let list = || {
            let items = self.shapes.typed_item(id).map(|item| match self.shapes[item].item_kinds {
                Some(Kinds::MAP) => self.structure(item, comments),
                _ => Expr::chain(BinaryOp::Disjoin, ["string", "number", "bool"].map(Expr::ident))
                    .unwrap_or_else(Expr::null),
            });
            Expr::list([Decl::from(DeclKind::Ellipsis(items))])
        };
        if kinds == Kinds::MAP {
            return self.structure(id, comments);
        }
        if kinds == Kinds::LIST && shape.default.as_list().is_some_and(<[_]>::is_empty) {
            return list();
        }
        let map = || {
            let map = self.structure(id, comments);
            if map.layout == Layout::Bare { map.with_layout(Layout::Block) } else { map }
        };
        let (default, rest) = match &shape.default.value {
            Value::Map(_) => (map(), kinds - Kinds::MAP),
            Value::Null if shape.is_optional() => (Expr::null(), kinds),
            Value::Null => (Expr::null(), kinds - Kinds::NULL),
            other => (Expr::from_value(other), kinds),
        };
        let mut alternatives =
            Vec::from_iter((!shape.is_optional()).then(|| Expr::unary(UnaryOp::Default, default)));
        if kinds == Kinds::ANY && (shape.fields.is_empty() || shape.item_kinds.is_some()) {
            alternatives.push(Expr::ident("_"));
        } else {
            let (choices, is_closed) = choices(shape);
            alternatives.extend(choices.into_iter().map(Expr::string));
            let rest = if is_closed { rest - Kinds::STRING } else { rest };
            let number = if rest.may_be(Kinds::FLOAT) { "number" } else { "int" };
            if shape.falls_back {
                return Expr::binary(
                    BinaryOp::Disjoin,
                    alternatives.remove(0),
                    all_but(number, Expr::int(0)),
                );
            }
            let mut scalars = [(Kinds::STRING, "string"), (Kinds::NUMBER, number), (Kinds::BOOL, "bool")];
            scalars.sort_by_key(|(kinds, _)| !kinds.may_be(Kinds::of(&shape.default)));
            let only_empty = shape.only_empty().map(|empty| Kinds::of(empty));
            let scalar = |(kinds, name): (Kinds, &str)| match kinds {
                _ if only_empty.is_none_or(|empty| kinds.may_be(empty)) => Expr::ident(name),
                Kinds::BOOL => Expr::bool(true),
                Kinds::STRING => all_but(name, Expr::string("")),
                _ => all_but(name, Expr::int(0)),
            };
            alternatives.extend(scalars.into_iter().filter(|(kinds, _)| rest.may_be(*kinds)).map(scalar));
            alternatives.extend(rest.may_be(Kinds::LIST).then(list));
            alternatives.extend(rest.may_be(Kinds::MAP).then(map));
            alternatives.extend((rest.may_be(Kinds::NULL) && only_empty.is_none()).then(Expr::null));
        }
        Expr::chain(BinaryOp::Disjoin, alternatives).unwrap_or_else(Expr::null)
    }

    /// The definition in `#Strict` that a value has to meet, as a comment.
    fn kubernetes_type(&self, shape: &Shape) -> Option<Str> {
        let (text, names) =
            cue::expression(self.schemas?, binding_schema(shape)?, Options { admits_null: false });
        (names.len() == 1 && !text.contains(['\n', '{'])).then(|| format!(" Kubernetes' {text}").into())
    }
}

/// `int & !=0`
fn all_but(kind: &str, value: Expr) -> Expr {
    Expr::binary(BinaryOp::Unify, Expr::ident(kind), Expr::unary(UnaryOp::Bound(BinaryOp::NotEqual), value))
}

/// The texts besides its default that mean something for a key, and whether the chart refuses all others.
fn choices(shape: &Shape) -> (Vec<Str>, bool) {
    let (kinds, default) = (shape.declared_kinds(), shape.default.as_str());
    let is_closed = default.is_some_and(|default| shape.only_choices.iter().any(|own| own == default));
    let mut choices = if is_closed { shape.only_choices.clone() } else { shape.choices.clone() };
    // That is what a deleted default leaves.
    if is_closed && !kinds.may_be(Kinds::NULL) && !choices.contains(&Str::new()) {
        choices.push(Str::new());
    }
    choices.retain(|choice| kinds.may_be(Kinds::STRING) && Some(choice.as_str()) != default);
    (choices, is_closed)
}

fn documented(mut field: Decl, comments: Option<&Documentation>) -> Decl {
    let Some(comments) = comments else { return field };
    (field.trivia.blank_before, field.trivia.above) = (comments.has_blank_before, comments.above.clone());
    // Beside a struct's first line is not where CUE would put it. After `{...}`, `cue fmt` lines a comment up with the
    // next field's value.
    match &field.kind {
        DeclKind::Field(own)
            if tidy::is_multiline(&own.value)
                || own.value.layout == Layout::Bare
                || tidy::has_ellipsis(&own.value) =>
        {
            field.trivia.above.extend(comments.beside.clone())
        }
        _ => field.trivia.beside.clone_from(&comments.beside),
    }
    field
}
