//! Values as the program that embeds the evaluator sees them.

use std::rc::Rc;

use cuechart_data::{Code, Diagnostic, Diagnostics, Node, Path, SourceFile, Span};

use crate::codec;
use crate::eval::error::{Cause, Error, Severity};
use crate::eval::export::Exact;
use crate::eval::ir::{Expr, Field as FieldExpr, Op, Struct};
use crate::eval::label::{Class, Label};
use crate::eval::report::path_of;
use crate::eval::session::{Origin, Session};
use crate::eval::value::{Kinds, Val};
use crate::eval::vertex::{Body, Vertex, flag};
use crate::load::Package;
use crate::syntax::{self, Presence};

/// The package of data.
const DETACHED: u32 = u32::MAX;

/// Computes the functions that a package binds by name.
///
/// In `F: {s: _, n: _, out: ... @native(s, n)}` the function is `F` and the arguments are `s` and `n`.
pub trait Natives {
    /// The result of `function` from the package with the import path `package`, or `None` to have
    /// the CUE evaluated instead. The call's position is added to an error.
    fn call(&self, package: &str, function: &str, arguments: &[Node]) -> Option<Result<Node, Diagnostic>>;
}

/// A text form of data, written as cue writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Indented JSON.
    Json,
    /// YAML.
    Yaml,
    /// A string as it is.
    Text,
}

/// A CUE value. Nothing is evaluated until a question is asked about it.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    session: &'a Session<'a>,
    vertex: &'a Vertex<'a>,
    /// Whether it was reached through a definition.
    is_closed: bool,
    /// The package whose hidden fields it can name.
    package: u32,
}

/// One field of a struct.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    /// Its label, without quotes.
    pub name: &'a str,
    /// Regular, required or optional.
    pub presence: Presence,
    /// Where its label is written: in the host's data if it is there, and otherwise first.
    pub span: Span,
    /// Its value.
    pub value: Value<'a>,
}

impl<'a> Session<'a> {
    /// The root of `package`. It is compiled on the first call and shared afterwards.
    pub fn instantiate(&'a self, package: &Rc<Package>) -> Result<Value<'a>, Diagnostics> {
        Ok(Value { session: self, vertex: self.root_of(package)?, is_closed: false, package: package.number })
    }

    /// Plain data. Errors name its positions first, and its lists replace default lists.
    pub fn value(&'a self, node: &Node) -> Value<'a> {
        self.detached(self.data(node, Origin::Host))
    }

    /// The documents of a file that is `json`, `jsonl`, `yaml` or `toml`, read as cue reads them.
    pub fn decode(&'a self, source: &SourceFile, kind: &str) -> Result<Vec<Value<'a>>, Diagnostic> {
        self.data_files.borrow_mut().push(source.id);
        Ok(self.documents(source, kind)?.into_iter().map(|expr| self.detached(expr)).collect())
    }

    pub(crate) fn detached(&'a self, expr: &'a Expr<'a>) -> Value<'a> {
        Value { session: self, vertex: self.standalone(expr), is_closed: false, package: DETACHED }
    }
}

impl<'a> Value<'a> {
    fn at(self, vertex: &'a Vertex<'a>, is_closed: bool) -> Value<'a> {
        Value { vertex, is_closed, ..self }
    }

    fn as_expr(self) -> &'a Expr<'a> {
        // Data stays a literal, so that loops see its fields first, as they do in cue.
        let only = self.vertex.last.get().filter(|link| {
            link.previous.is_none() && self.package == DETACHED && self.vertex.parent.is_none()
        });
        if let Some(link) = only {
            return link.conjunct.expr;
        }
        self.session.expr(
            if self.is_closed { Op::Definition(self.vertex) } else { Op::Vertex(self.vertex) },
            Span::NONE,
        )
    }

    /// `self & other`. Paths in errors continue the path of `self`.
    pub fn unify(self, other: Value<'a>) -> Value<'a> {
        self.with(other.as_expr())
    }

    fn with(self, other: &'a Expr<'a>) -> Value<'a> {
        let session = self.session;
        let vertex = session.alloc(Vertex::new(self.vertex.parent, self.vertex.identity().place));
        for expr in [self.as_expr(), other] {
            session.link(vertex, session.site(session.empty).with(expr), &Span::NONE, None);
        }
        self.at(vertex, false)
    }

    /// `self & {name: node}`, with `node` as in [`Session::value`].
    pub fn fill(self, name: &str, node: &Node) -> Value<'a> {
        self.with(self.struct_with(name, self.session.data(node, Origin::Host)))
    }

    /// `{name: self}`.
    pub fn under(self, name: &str) -> Value<'a> {
        self.session.detached(self.struct_with(name, self.as_expr()))
    }

    fn struct_with(self, name: &str, value: &'a Expr<'a>) -> &'a Expr<'a> {
        let session = self.session;
        let field =
            FieldExpr { label: self.label(name), presence: Presence::Regular, value, span: Span::NONE };
        let literal =
            Struct { fields: session.slice(&[field]), has_regular: true, is_data: true, ..Struct::default() };
        session.expr(Op::Struct(session.alloc(literal)), Span::NONE)
    }

    fn label(self, name: &str) -> Label<'a> {
        self.session.intern(name, Class::of(name, self.package))
    }

    /// The value at `path`, where `#Name` is a definition and `_name` is hidden.
    pub fn lookup(self, path: &[&str]) -> Result<Value<'a>, Diagnostics> {
        path.iter().try_fold(self, |value, name| {
            value.validate_shallow()?;
            let found = value.session.select(value.vertex.into(), value.label(name), Span::NONE);
            let found = found.map_err(|error| value.failure(error))?;
            let is_closed = value.body().is_some_and(|(holder, _)| holder.is_closed);
            Ok(value.at(found.vertex, is_closed || found.is_closed))
        })
    }

    /// The errors of a value that cannot be selected from: all its fields that are not allowed, or `error`.
    fn failure(self, error: &'a Error<'a>) -> Diagnostics {
        match (error.cause, self.validate()) {
            (Cause::NotAllowed, Err(all)) => all,
            _ => self.session.report(&[error]),
        }
    }

    /// The field or definition `name`, if this struct has it, even if the struct has errors elsewhere.
    pub fn get(self, name: &str) -> Option<Value<'a>> {
        let label = self.label(name);
        let (holder, body) = self.body()?;
        let field =
            self.session.find_field(body, label).filter(|field| field.presence.get() == Presence::Regular)?;
        Some(self.at(field, holder.is_closed || label.is_definition()))
    }

    /// The default or only struct or list, and its children.
    fn body(self) -> Option<(Value<'a>, &'a Body<'a>)> {
        let holder = self.session.holder(self.vertex.into());
        Some((self.at(holder.vertex, self.is_closed || holder.is_closed), holder.vertex.body.get()?))
    }

    /// What the regular field `key` is or would be, counting optional fields and patterns. `None`
    /// if this is no struct, or a closed one that does not allow the key. A disjunction is taken to
    /// be its default; see [`Value::alternatives`].
    pub fn field(self, key: &str) -> Option<Value<'a>> {
        let (holder, body) = self.body().filter(|(_, body)| !body.leaves.borrow().is_empty())?;
        let field = self.session.probe_field(holder.vertex, body, self.session.label(key));
        let is_declared =
            field.last.get().is_some() || body.leaves.borrow().iter().any(|leaf| leaf.literal.is_open);
        let is_allowed =
            (is_declared || !holder.is_closed) && self.session.allows(holder.vertex, body, field);
        is_allowed.then(|| self.at(field, holder.is_closed))
    }

    /// Whether any alternative of this value is a struct that may have the field `key`.
    pub fn allows(self, key: &str) -> bool {
        self.alternatives().into_iter().any(|(one, _)| match one.body() {
            Some(_) => one.field(key).is_some(),
            None => one.kinds().admits(Kinds::STRUCT),
        })
    }

    /// The regular fields in cue's order, then the optional ones that were not given, in source order.
    pub fn fields(self) -> Vec<Field<'a>> {
        let session = self.session;
        let Some((holder, body)) = self.body() else { return Vec::new() };
        let mut optional: Vec<_> =
            body.leaves.borrow().iter().flat_map(|leaf| leaf.literal.optional).collect();
        optional.sort_by_key(|field| field.span);
        let mut seen = rustc_hash::FxHashSet::default();
        optional.retain(|field| session.find_field(body, field.label).is_none() && seen.insert(field.label));
        let absent = optional.into_iter().map(|field| session.probe_field(holder.vertex, body, field.label));
        let describe = |field: &'a Vertex<'a>| {
            let name = field.label().filter(|label| label.is_regular())?.text();
            let value = self.at(field, holder.is_closed);
            Some(Field { name, presence: field.presence.get(), span: session.key_span(field), value })
        };
        session.ordered_fields(body).into_iter().chain(absent).filter_map(describe).collect()
    }

    /// The elements of a list.
    pub fn elements(self) -> Vec<Value<'a>> {
        let Some((holder, body)) = self.body() else { return Vec::new() };
        body.elements.get().iter().map(|element| self.at(element, holder.is_closed)).collect()
    }

    /// The `T` of an open list `[...T]`.
    pub fn element_type(self) -> Option<Value<'a>> {
        let (holder, body) = self.body()?;
        Some(self.at(self.session.vertex(Some(holder.vertex), body.rest.get()?), holder.is_closed))
    }

    /// The alternatives of a disjunction and whether each is a default; or else the value alone.
    pub fn alternatives(self) -> Vec<(Value<'a>, bool)> {
        let Ok(Val::Choice(choice)) = self.session.value_of(self.vertex) else { return vec![(self, false)] };
        let is_closed = self.is_closed || self.vertex.has(flag::SHARES_CLOSED);
        let all = choice.alternatives.iter().enumerate();
        all.map(|(at, one)| (self.at(one, is_closed), at < choice.defaults)).collect()
    }

    /// The default of a disjunction; any other value as it is. `None` if no single one is marked.
    pub fn default(self) -> Option<Value<'a>> {
        match self.alternatives()[..] {
            [(only, _)] | [(only, true), (_, false), ..] => Some(only),
            _ => None,
        }
    }

    /// The kinds of value that it admits; none if it is an error.
    pub fn kinds(self) -> Kinds {
        self.session.value_of(self.vertex).map_or(Kinds::NONE, Val::kinds)
    }

    /// Where it was written.
    pub fn span(self) -> Span {
        *self.session.settle(self.vertex).span.get()
    }

    /// The way to it from its root.
    pub fn path(self) -> Path {
        path_of(self.vertex)
    }

    /// How it would be written, with structs and lists left out: `*1 | int | null`.
    pub fn describe(self) -> String {
        self.session.value_of(self.vertex).map_or("_|_".into(), |value| self.session.describe(value))
    }

    /// Evaluates `expr` with the fields of this value, a root of `package`, in scope. As in cue,
    /// `a.b` fails if anything in `a` is wrong.
    pub fn evaluate(self, package: &Package, expr: &syntax::Expr) -> Result<Value<'a>, Diagnostics> {
        let mut first = expr;
        while let syntax::ExprKind::Select(base, _) | syntax::ExprKind::Index(base, _) = &first.kind {
            first = base;
        }
        if let syntax::ExprKind::Ident(name) = &first.kind {
            self.get(name).map_or(Ok(()), Value::validate)?;
        }
        Ok(self.at(self.session.compile_in(package, self.vertex, expr)?, false))
    }

    /// Fails if the value itself is wrong, without looking at its children.
    pub fn validate_shallow(self) -> Result<(), Diagnostics> {
        match self.session.value_of(self.vertex) {
            Err(error) if error.severity == Severity::Wrong => Err(self.failure(error)),
            _ => Ok(()),
        }
    }

    /// Reports every conflict at any depth, also in hidden fields and definitions. Incomplete values pass.
    pub fn validate(self) -> Result<(), Diagnostics> {
        let mut errors = Vec::new();
        let _ = self.session.check_below(self.vertex, None, &mut |error| {
            errors.push(error);
            if errors.len() < crate::eval::export::MAX_ERRORS { Ok(()) } else { Err(error) }
        });
        self.finish(if errors.is_empty() { Ok(()) } else { Err(errors) })
    }

    /// The value as data, in cue's order of fields and with positions. Only what it needs is evaluated.
    /// Bytes become base64, and integers beyond 64 bits become floats.
    pub fn export(self) -> Result<Node, Diagnostics> {
        self.finish(self.session.export_all(self.vertex))
    }

    /// The value as text, with exact numbers and a final line break.
    pub fn encode(self, encoding: Encoding) -> Result<String, Diagnostics> {
        match (encoding, self.finish(self.session.export_all(self.vertex))?) {
            (Encoding::Json, data) => Ok(codec::json::write(&data, Some("    ")) + "\n"),
            (Encoding::Yaml, data) => Ok(codec::yaml::write(&data)),
            (Encoding::Text, Exact::Scalar(Val::Str(text))) => Ok(format!("{text}\n")),
            (Encoding::Text, _) => {
                let message = format!("only a string can be written as text, and this is {}", self.kinds());
                Err(Diagnostic::error(Code::CueInvalid, message).at(self.span()).into())
            }
        }
    }

    fn finish<T>(self, result: Result<T, Vec<&'a Error<'a>>>) -> Result<T, Diagnostics> {
        match result {
            Ok(value) if self.session.fatal.get().is_none() => Ok(value),
            other => Err(self.session.report(&other.err().unwrap_or_default())),
        }
    }
}
