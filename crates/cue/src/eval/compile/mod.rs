//! From the syntax tree to [`super::ir`]: resolves names, folds constants and sorts declarations.

mod deferred;
mod package;
mod scope;

use std::cell::Cell;
use std::rc::Rc;

use cuechart_data::{Code, Diagnostic, Diagnostics, Span};
use rustc_hash::FxHashMap;

use super::ir::*;
use super::label::{Class, Label};
use super::session::Session;
use super::value::{Kinds, Val};
use crate::load::{Package, PackageFile};
use crate::stdlib;
use crate::syntax::{self as ast, BinaryOp, DeclKind, ExprKind, Part, Presence, UnaryOp};
pub(crate) use deferred::{Paused, SavedFrame};
use scope::{Frame, Meaning};

#[derive(Clone)]
struct Imported<'s, 'a> {
    syntax: &'s ast::Import,
    name: &'s str,
    /// `None` for the standard library.
    slot: Option<&'a Import<'a>>,
    is_used: bool,
}

struct Compiler<'c, 's, 'a> {
    session: &'c Session<'a>,
    package: &'s Package,
    /// The fields at the top of any file of the package.
    shared: Rc<FxHashMap<&'s str, Label<'a>>>,
    imports: Vec<Imported<'s, 'a>>,
    frames: Vec<Frame<'s, 'a>>,
    file: Option<&'s PackageFile>,
    /// The label of the field whose value is being compiled, and of the one around it.
    field_names: Vec<&'s str>,
    /// The `let`s whose values are being compiled. A name inside may hide one of them.
    open_lets: Vec<&'s str>,
    /// The values that are missing from the syntax, in order.
    skipped: Vec<ast::Skipped>,
    /// The deferred value that is being compiled, if it is not a whole file.
    resumed: Option<&'c Deferred<'a>>,
    errors: Diagnostics,
}

impl<'c, 's, 'a> Compiler<'c, 's, 'a> {
    fn new(session: &'c Session<'a>, package: &'s Package) -> Compiler<'c, 's, 'a> {
        let mut shared = FxHashMap::default();
        for decl in package.files.iter().flat_map(|file| &file.syntax.decls) {
            if let DeclKind::Field(field) = &decl.kind
                && let ast::Label::Ident(name) = &field.label
            {
                shared.insert(name.as_str(), session.intern(name, Class::of(name, package.number)));
            }
        }
        let errors = Diagnostics::default();
        Compiler {
            session,
            package,
            shared: Rc::new(shared),
            imports: Vec::new(),
            frames: Vec::new(),
            file: None,
            field_names: Vec::new(),
            open_lets: Vec::new(),
            skipped: Vec::new(),
            resumed: None,
            errors,
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> Op<'a> {
        self.errors.push(Diagnostic::error(Code::CueInvalid, message).at(span));
        Op::Bottom
    }

    fn file(&mut self, file: &'s PackageFile) -> (&'a Struct<'a>, Frame<'s, 'a>) {
        self.file = Some(file);
        self.skipped = file.deferred.iter().map(|(skipped, _)| *skipped).collect();
        for syntax in &file.syntax.imports {
            let path = ast::Import::split(&syntax.path).0;
            if path == "tool" || path.starts_with("tool/") {
                self.error(
                    syntax.span,
                    format!("the package \"{path}\" is not supported: cuechart runs no `cue cmd` tasks"),
                );
            } else if self.imports.iter().any(|seen| seen.name == syntax.name())
                || self.declares(file, syntax.name())
            {
                self.error(syntax.span, format!("`{}` is declared twice in this file", syntax.name()));
            }
            let slot = (!stdlib::has_package(path)).then(|| {
                self.session.alloc(Import {
                    path: self.session.text(&syntax.path),
                    span: syntax.span,
                    root: Cell::new(None),
                })
            });
            self.imports.push(Imported { syntax, name: syntax.name(), slot, is_used: false });
        }
        let (literal, frame) = self.structure(&file.syntax.decls, file.span);
        let is_unused = |import: &&Imported<'s, 'a>| !import.is_used && !self.may_be_used_later(import.name);
        if let Some(import) = self.imports.iter().find(is_unused).filter(|_| self.errors.is_empty()) {
            self.error(import.syntax.span, format!("\"{}\" is imported and not used", import.syntax.path));
        }
        (literal, frame)
    }

    fn declares(&self, file: &PackageFile, name: &str) -> bool {
        self.shared.contains_key(name)
            && file.syntax.decls.iter().any(|decl| {
                matches!(&decl.kind, DeclKind::Field(field) if matches!(&field.label, ast::Label::Ident(own) if own == name))
            })
    }

    fn label(&self, label: &ast::Label) -> Option<Label<'a>> {
        match label {
            ast::Label::Ident(name) => Some(self.session.intern(name, Class::of(name, self.package.number))),
            ast::Label::String(name) => Some(self.session.label(name)),
            _ => None,
        }
    }

    fn structure(&mut self, decls: &'s [ast::Decl], span: Span) -> (&'a Struct<'a>, Frame<'s, 'a>) {
        let frame = self.frame(decls);
        self.enter(frame, span);
        let mut literal = Struct { span, ..Struct::default() };
        let (mut fields, mut members, mut lets) = (Vec::with_capacity(decls.len()), Vec::new(), Vec::new());
        for decl in decls {
            match &decl.kind {
                DeclKind::Field(field) => match self.label(&field.label) {
                    Some(label) => {
                        if matches!(&field.label, ast::Label::Ident(name) if name == "_") {
                            self.error(field.label_span, "`_` cannot be the label of a field");
                        }
                        let value = self.field_value(field, label, &mut literal);
                        literal.has_regular |= label.is_regular() && field.presence == Presence::Regular;
                        fields.push(Field { label, presence: field.presence, value, span: field.label_span });
                    }
                    None => {
                        literal.has_regular |= matches!(field.label, ast::Label::Dynamic(_))
                            && field.presence == Presence::Regular;
                        members.extend(self.computed_field(field));
                    }
                },
                DeclKind::Let(name, value) => {
                    self.open_lets.push(&name.name);
                    lets.push(self.expr(value));
                    self.open_lets.pop();
                }
                DeclKind::Embed(value) => {
                    literal.embeds = true;
                    members.push(Member::Embed(self.expr(value)));
                }
                DeclKind::Comprehension(clauses, body) => {
                    let comprehension = self.comprehension(clauses, body);
                    literal.embeds |= !matches!(comprehension.body.op, Op::Struct(body) if !body.embeds);
                    literal.may_be_anything |= comprehension.labels.is_empty();
                    members.push(Member::Comprehension(comprehension));
                }
                DeclKind::Ellipsis(None) => literal.is_open = true,
                DeclKind::Ellipsis(Some(rest)) => {
                    self.error(rest.span, "`...` takes no type in a struct; write `[string]: T`");
                }
                DeclKind::Attribute(_) | DeclKind::Comment => {}
            }
        }
        let mut optional: Vec<_> =
            fields.extract_if(.., |field| field.presence == Presence::Optional).collect();
        optional.sort_by_key(|field| field.label.id());
        let frame = self.leave();
        let literal = self.session.alloc(Struct {
            fields: self.session.slice(&fields),
            optional: self.session.slice(&optional),
            members: self.session.slice(&members),
            lets: self.session.slice(&lets),
            refers_to_itself: frame.is_used,
            ..literal
        });
        (literal, frame)
    }

    /// The value of a field with a fixed label, as its attributes change it.
    fn field_value(
        &mut self,
        field: &'s ast::Field,
        label: Label<'a>,
        literal: &mut Struct<'a>,
    ) -> &'a Expr<'a> {
        let session = self.session;
        self.field_names.push(field.label.name().map_or("", |name| name.as_str()));
        let mut value = self.defer(&field.value).unwrap_or_else(|| self.expr(&field.value));
        self.field_names.pop();
        if let Some(native) = self.native(field, value) {
            literal.native = Some((label, native));
            value = session.expr(Op::Native(native), value.span);
        }
        for attribute in &field.attributes {
            let Some(file) = self.file else { break };
            match session.injected(self.package, file, attribute) {
                Ok(Some(injected)) => {
                    value = session.expr(Op::Unify(session.slice(&[value, injected])), value.span)
                }
                Ok(None) => {}
                Err(error) => self.errors.push(error),
            }
        }
        value
    }

    /// What the host computes in place of `pure`, if `field` is the result of a function that it binds.
    fn native(&self, field: &ast::Field, pure: &'a Expr<'a>) -> Option<&'a Native<'a>> {
        let (&[function], session, bindings) = (&self.field_names[..], self.session, &self.package.bindings)
        else {
            return None;
        };
        let names: Vec<&str> = match bindings.intrinsic(function) {
            Some(intrinsic) => (field.label.name()? == "out").then(|| intrinsic.parameters.to_vec())?,
            None if bindings.is_unedited(function) => {
                let attribute = field.attributes.iter().find(|attribute| attribute.name == "native")?;
                attribute.body.split(',').map(str::trim).filter(|name| !name.is_empty()).collect()
            }
            None => return None,
        };
        let label = |name: &&str| session.intern(name, Class::of(name, self.package.number));
        Some(session.alloc(Native {
            package: session.text(&self.package.path),
            function: session.text(function),
            parameters: session.slice(&names.iter().map(label).collect::<Vec<_>>()),
            pure,
        }))
    }

    fn computed_field(&mut self, field: &'s ast::Field) -> Option<Member<'a>> {
        match &field.label {
            ast::Label::Dynamic(label) => Some(Member::Dynamic {
                label: self.expr(label),
                presence: field.presence,
                value: self.expr(&field.value),
            }),
            ast::Label::Pattern(key, pattern) => {
                let key = key.iter().map(|key| (key.name.as_str(), Meaning::Key));
                let names = key
                    .chain(field.alias.iter().map(|alias| (alias.name.as_str(), Meaning::Bound)))
                    .collect();
                let pattern = self.expr(pattern);
                self.enter(Frame::of(names), field.label_span);
                let value = self.expr(&field.value);
                self.leave();
                Some(Member::Pattern { pattern, value })
            }
            _ => None,
        }
    }

    fn comprehension(&mut self, clauses: &'s [ast::Clause], body: &'s ast::Expr) -> &'a Comprehension<'a> {
        let outer = self.frames.len();
        let mut compiled = Vec::with_capacity(clauses.len());
        for clause in clauses {
            compiled.push(match clause {
                ast::Clause::If(condition) => Clause::If(self.expr(condition)),
                ast::Clause::For { key, value, source } => {
                    let source = self.expr(source);
                    let key = key.iter().map(|key| (key.name.as_str(), Meaning::Key));
                    let names = [(value.name.as_str(), Meaning::Bound)].into_iter().chain(key).collect();
                    self.enter(Frame { is_clause: true, ..Frame::of(names) }, value.span);
                    Clause::For(source)
                }
                ast::Clause::Let(name, value) => {
                    self.enter(Frame::default(), name.span);
                    let value = self.expr(value);
                    self.frames.pop();
                    self.enter(
                        Frame { is_clause: true, ..Frame::of(vec![(&name.name, Meaning::Let(0))]) },
                        name.span,
                    );
                    Clause::Let(self.session.slice(&[value]))
                }
            });
        }
        let body = self.expr(body);
        self.frames.truncate(outer);
        let (mut labels, mut reach) = (Vec::new(), Reach::Any);
        if let Op::Struct(literal) = body.op {
            labels.extend(literal.fields.iter().chain(literal.optional).map(|field| field.label));
            let reaches = literal.members.iter().map(|member| match member {
                Member::Dynamic { .. } => Reach::New,
                Member::Embed(_) | Member::Pattern { .. } => Reach::Any,
                Member::Comprehension(inner) => {
                    labels.extend(inner.labels);
                    inner.reach
                }
            });
            reach = reaches.max().unwrap_or(Reach::None);
        }
        self.session.alloc(Comprehension {
            clauses: self.session.slice(&compiled),
            body,
            labels: self.session.slice(&labels),
            reach,
        })
    }

    fn list(&mut self, decls: &'s [ast::Decl]) -> Op<'a> {
        let (mut items, mut rest) = (Vec::with_capacity(decls.len()), None);
        for decl in decls.iter().filter(|decl| decl.kind != DeclKind::Comment) {
            match &decl.kind {
                _ if rest.is_some() => return self.error(decl.span, "nothing may follow `...` in a list"),
                DeclKind::Embed(value) => items.push(Item::Value(self.expr(value))),
                DeclKind::Comprehension(clauses, body) => {
                    items.push(Item::Comprehension(self.comprehension(clauses, body)))
                }
                DeclKind::Ellipsis(Some(value)) => rest = Some(self.expr(value)),
                DeclKind::Ellipsis(None) => {
                    rest = Some(self.session.constant(Val::Type(Kinds::ANY, None), decl.span))
                }
                _ => return self.error(decl.span, "a list holds only values and comprehensions"),
            }
        }
        let has_comprehension = items.iter().any(|item| matches!(item, Item::Comprehension(_)));
        Op::List(self.session.alloc(List {
            items: self.session.slice(&items),
            rest,
            has_comprehension,
            from_host: false,
        }))
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'s ast::Expr>) -> &'a [&'a Expr<'a>] {
        let compiled: smallvec::SmallVec<[_; 4]> = exprs.into_iter().map(|expr| self.expr(expr)).collect();
        self.session.slice(&compiled)
    }

    fn expr(&mut self, expr: &'s ast::Expr) -> &'a Expr<'a> {
        let op = crate::with_stack(|| self.op(expr));
        self.session.expr(op, expr.span)
    }

    fn op(&mut self, expr: &'s ast::Expr) -> Op<'a> {
        let (session, span) = (self.session, expr.span);
        match &expr.kind {
            ExprKind::Bottom => Op::Bottom,
            ExprKind::Null => Op::Const(Val::Null),
            ExprKind::Bool(value) => Op::Const(Val::Bool(*value)),
            ExprKind::String(text) => Op::Const(session.string(text)),
            ExprKind::Number(text) => match session.parse_number(text, span) {
                Ok(number) => Op::Const(number),
                Err(error) => self.error(span, session.diagnose(error).message.clone()),
            },
            ExprKind::Interpolation(parts) | ExprKind::Bytes(parts) => {
                let parts = parts.iter().map(|part| match part {
                    Part::Text(text) => session.constant(session.string(text), span),
                    Part::Byte(byte) => session.constant(Val::Bytes(session.slice(&[*byte])), span),
                    Part::Expr(hole) => self.expr(hole),
                });
                let parts = session.slice(&parts.collect::<Vec<_>>());
                self.fold(
                    Op::Interpolation { bytes: matches!(expr.kind, ExprKind::Bytes(_)), parts },
                    parts,
                    span,
                )
            }
            ExprKind::Ident(name) => self.reference(name, span),
            ExprKind::Struct(decls) => match decls.as_slice() {
                [ast::Decl { kind: DeclKind::Embed(only), .. }] => self.expr(only).op,
                _ => Op::Struct(self.structure(decls, span).0),
            },
            ExprKind::List(items) => self.list(items),
            ExprKind::Paren(inner) => self.expr(inner).op,
            ExprKind::Select(base, label) => match (self.standard_package(base), self.label(label)) {
                (Some(path), Some(label)) => stdlib::member(session, path, label, span),
                (_, Some(label)) => Op::Select(self.expr(base), label),
                (_, None) => self.error(span, "a selector must be a name or a plain string"),
            },
            ExprKind::Index(base, index) => Op::Index(self.expr(base), self.expr(index)),
            ExprKind::Slice(base, low, high) => Op::Slice(
                self.expr(base),
                low.as_ref().map(|low| self.expr(low)),
                high.as_ref().map(|high| self.expr(high)),
            ),
            ExprKind::Call(callee, arguments) => {
                let (callee, arguments) = (self.expr(callee), self.exprs(arguments));
                match (callee.op, arguments) {
                    (Op::Const(Val::Function(builtin)), [only]) if let Some(form) = builtin.form => {
                        form(only)
                    }
                    _ => Op::Call(callee, arguments),
                }
            }
            ExprKind::Unary(UnaryOp::Default, _) => {
                self.error(span, "`*` marks a default only inside a disjunction")
            }
            ExprKind::Unary(op, operand) => {
                let operand = self.expr(operand);
                self.fold(Op::Unary(*op, operand), &[operand], span)
            }
            ExprKind::Binary(BinaryOp::Unify, ..) => Op::Unify(self.exprs(operands(expr, BinaryOp::Unify))),
            ExprKind::Binary(BinaryOp::Disjoin, ..) => {
                let items = operands(expr, BinaryOp::Disjoin).map(|operand| match &operand.kind {
                    ExprKind::Unary(UnaryOp::Default, value) => {
                        Disjunct { expr: self.expr(value), is_default: true }
                    }
                    _ => Disjunct { expr: self.expr(operand), is_default: false },
                });
                Op::Disjoin(session.slice(&items.collect::<Vec<_>>()))
            }
            ExprKind::Binary(op, left, right) => Op::Binary(*op, self.expr(left), self.expr(right)),
            ExprKind::Alias(name, value) => {
                self.enter(
                    Frame { unused: vec![name], ..Frame::of(vec![(&name.name, Meaning::Bound)]) },
                    name.span,
                );
                let value = self.expr(value);
                self.leave();
                Op::Alias(value)
            }
        }
    }

    /// Evaluates `op` now if its operands are constants and it succeeds.
    fn fold(&self, op: Op<'a>, operands: &[&'a Expr<'a>], span: Span) -> Op<'a> {
        if !operands.iter().all(|operand| matches!(operand.op, Op::Const(_))) {
            return op;
        }
        self.session.eval(self.session.expr(op, span), self.session.empty).map_or(op, Op::Const)
    }
}

/// The operands of `a op b op c`.
fn operands(mut expr: &ast::Expr, op: BinaryOp) -> impl Iterator<Item = &ast::Expr> {
    let mut reversed = smallvec::SmallVec::<[_; 4]>::new();
    while let ExprKind::Binary(own, left, right) = &expr.kind
        && *own == op
    {
        reversed.push(&**right);
        expr = left;
    }
    reversed.push(expr);
    reversed.into_iter().rev()
}
