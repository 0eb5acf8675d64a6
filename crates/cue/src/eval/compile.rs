//! From the syntax tree to [`super::ir`]: resolves names, folds constants and sorts declarations.

use std::cell::Cell;

use cuechart_data::{Diagnostic, Diagnostics, Span, Str, nearest};
use rustc_hash::FxHashMap;

use super::ir::*;
use super::label::{Class, Label};
use super::session::Session;
use super::value::{Kinds, Val};
use super::vertex::{Env, Vertex};
use crate::load::{Package, PackageFile};
use crate::stdlib;
use crate::syntax::{self as ast, BinaryOp, DeclKind, ExprKind, Part, Presence, UnaryOp};

/// What a name stands for.
#[derive(Clone, Copy)]
enum Meaning<'s, 'a> {
    Field(Label<'a>),
    /// An alias of a field with a fixed label.
    FieldAlias(Label<'a>),
    DynamicField(&'s ast::Expr),
    Let(u32),
    Bound,
    Key,
}

/// One lexical scope, which is one environment at run time.
#[derive(Default)]
struct Frame<'s, 'a> {
    names: Vec<(&'s str, Meaning<'s, 'a>)>,
    /// The same for scopes that are too large to scan.
    index: FxHashMap<&'s str, Meaning<'s, 'a>>,
    is_used: bool,
    /// Whether it is a comprehension's clause, whose names count as fields rather than as aliases.
    is_clause: bool,
    /// Whether it or a scope around it has an alias.
    sees_alias: bool,
    /// The aliases and `let`s that nothing has referred to yet.
    unused: Vec<&'s ast::Ident>,
}

impl<'s, 'a> Frame<'s, 'a> {
    fn of(names: Vec<(&'s str, Meaning<'s, 'a>)>) -> Frame<'s, 'a> {
        let index =
            if names.len() > 16 { names.iter().rev().copied().collect() } else { FxHashMap::default() };
        Frame { names, index, ..Frame::default() }
    }

    fn is_alias(&self, meaning: Meaning<'s, 'a>) -> bool {
        !self.is_clause && !matches!(meaning, Meaning::Field(_))
    }

    fn find(&self, name: &str) -> Option<Meaning<'s, 'a>> {
        if self.index.is_empty() {
            self.names.iter().find(|(known, _)| *known == name).map(|(_, meaning)| *meaning)
        } else {
            self.index.get(name).copied()
        }
    }
}

struct Imported<'s, 'a> {
    syntax: &'s ast::Import,
    /// `None` for the standard library.
    slot: Option<&'a Import<'a>>,
    is_used: bool,
}

struct Compiler<'s, 'a> {
    session: &'s Session<'a>,
    package: &'s Package,
    /// The fields at the top of any file of the package.
    shared: FxHashMap<&'s str, Label<'a>>,
    imports: Vec<Imported<'s, 'a>>,
    frames: Vec<Frame<'s, 'a>>,
    file: Option<&'s PackageFile>,
    /// The label of the field whose value is being compiled, and of the one around it.
    field_names: Vec<&'s str>,
    errors: Diagnostics,
}

impl<'a> Session<'a> {
    /// The root of a package, which is compiled once a session.
    pub(crate) fn root_of(&self, package: &Package) -> Result<&'a Vertex<'a>, Diagnostics> {
        if let Some(root) = self.roots.borrow().get(&package.number) {
            return Ok(root);
        }
        let mut compiler = Compiler::new(self, package);
        let mut files: Vec<_> =
            package.files.iter().map(|file| self.site(self.empty).with(compiler.file(file))).collect();
        // The files are one struct, so what one of them embeds does not close the others out.
        if files.len() > 1
            && files.iter().any(|file| matches!(file.expr.op, Op::Struct(literal) if literal.embeds))
        {
            let embeddings = files.iter().map(|file| Member::Embed(file.expr)).collect::<Vec<_>>();
            let whole =
                Struct { members: self.slice(&embeddings), embeds: true, is_data: true, ..Struct::default() };
            files = vec![self.site(self.empty).with(self.expr(Op::Struct(self.alloc(whole)), Span::NONE))];
        }
        if !compiler.errors.is_empty() {
            return Err(compiler.errors);
        }
        let root = self.vertex(None, &files);
        self.roots.borrow_mut().insert(package.number, root);
        Ok(root)
    }

    /// A constant of the standard library.
    pub(crate) fn compile_constant(&self, source: &str) -> Option<Op<'a>> {
        let package = Package { number: u32::MAX, path: Str::new(), files: Vec::new(), is_main: false };
        let syntax = ast::parse_expr(&self.program.sources().add("standard library", source)).ok()?;
        Some(Compiler::new(self, &package).op(&syntax))
    }

    /// A vertex for `expr`, which may refer to the fields of `root` and to the standard library.
    pub(crate) fn compile_in(
        &self,
        package: &Package,
        root: &'a Vertex<'a>,
        expr: &ast::Expr,
    ) -> Result<&'a Vertex<'a>, Diagnostics> {
        let mut compiler = Compiler::new(self, package);
        let vertex = self.holder(root.into()).vertex;
        let labels =
            vertex.body.get().into_iter().flat_map(|body| body.all_fields()).filter_map(Vertex::label);
        compiler.shared.extend(labels.map(|label| (label.text(), label)));
        compiler.frames.push(Frame::default());
        let expr = compiler.expr(expr);
        let env = self.alloc(Env { vertex, ..*self.empty });
        if compiler.errors.is_empty() {
            Ok(self.vertex(None, &[self.site(env).with(expr)]))
        } else {
            Err(compiler.errors)
        }
    }
}

impl<'s, 'a> Compiler<'s, 'a> {
    fn new(session: &'s Session<'a>, package: &'s Package) -> Compiler<'s, 'a> {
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
            shared,
            imports: Vec::new(),
            frames: Vec::new(),
            file: None,
            field_names: Vec::new(),
            errors,
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> Op<'a> {
        self.errors.push(Diagnostic::error("cue-invalid", message).at(span));
        Op::Bottom
    }

    fn file(&mut self, file: &'s PackageFile) -> &'a Expr<'a> {
        self.file = Some(file);
        for syntax in &file.syntax.imports {
            let path = ast::Import::split(&syntax.path).0;
            if path == "tool" || path.starts_with("tool/") {
                self.error(
                    syntax.span,
                    format!("the package \"{path}\" is not supported: cuechart runs no `cue cmd` tasks"),
                );
            } else if self.imports.iter().any(|seen| seen.syntax.name() == syntax.name())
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
            self.imports.push(Imported { syntax, slot, is_used: false });
        }
        let literal = self.structure(&file.syntax.decls, file.span);
        for import in std::mem::take(&mut self.imports) {
            if !import.is_used && self.errors.is_empty() {
                self.error(
                    import.syntax.span,
                    format!("\"{}\" is imported and not used", import.syntax.path),
                );
            }
        }
        self.session.expr(Op::Struct(literal), file.span)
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

    /// Opens a scope. As in cue, an alias or a `let` may not hide a field, nor a field one of them.
    fn enter(&mut self, mut frame: Frame<'s, 'a>, span: Span) {
        let outer_alias = self.frames.last().is_some_and(|outer| outer.sees_alias);
        frame.sees_alias = outer_alias || frame.names.iter().any(|(_, meaning)| frame.is_alias(*meaning));
        for &(name, meaning) in frame
            .names
            .iter()
            .filter(|(name, meaning)| *name != "_" && (outer_alias || frame.is_alias(*meaning)))
        {
            let hidden = self.frames.iter().rev().find_map(|outer| Some(outer.is_alias(outer.find(name)?)));
            if hidden.is_some_and(|is_alias| is_alias != frame.is_alias(meaning)) {
                let span =
                    frame.unused.iter().find(|alias| alias.name == name).map_or(span, |alias| alias.span);
                self.error(
                    span,
                    format!(
                        "`{name}` names both a field and an alias or `let`, one inside the scope of the other"
                    ),
                );
            }
        }
        self.frames.push(frame);
    }

    fn leave(&mut self) -> Frame<'s, 'a> {
        let frame = self.frames.pop().unwrap_or_default();
        for alias in &frame.unused {
            self.error(alias.span, format!("`{}` is declared and not used", alias.name));
        }
        frame
    }

    /// The scope that the declarations of a struct make.
    fn frame(&mut self, decls: &'s [ast::Decl]) -> Frame<'s, 'a> {
        let mut names = Vec::with_capacity(decls.len());
        let mut aliases = Vec::new();
        let mut lets = 0;
        for decl in decls {
            match &decl.kind {
                DeclKind::Field(field) => {
                    let label = self.label(&field.label);
                    if let (ast::Label::Ident(name), Some(label)) = (&field.label, label) {
                        names.push((name.as_str(), Meaning::Field(label)));
                    }
                    match (&field.alias, &field.label, label) {
                        (Some(alias), _, Some(label)) => aliases.push((alias, Meaning::FieldAlias(label))),
                        (Some(alias), ast::Label::Dynamic(name), _) => {
                            aliases.push((alias, Meaning::DynamicField(name)))
                        }
                        _ => {}
                    }
                }
                DeclKind::Let(name, _) => {
                    aliases.push((name, Meaning::Let(lets)));
                    lets += 1;
                }
                _ => {}
            }
        }
        let unused = aliases.iter().map(|(alias, _)| *alias).collect();
        for (alias, meaning) in aliases {
            if names.iter().any(|(known, _)| *known == alias.name) {
                self.error(alias.span, format!("`{}` is declared twice in this scope", alias.name));
            }
            names.push((&alias.name, meaning));
        }
        Frame { unused, ..Frame::of(names) }
    }

    fn structure(&mut self, decls: &'s [ast::Decl], span: Span) -> &'a Struct<'a> {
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
                DeclKind::Let(_, value) => lets.push(self.expr(value)),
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
        self.session.alloc(Struct {
            fields: self.session.slice(&fields),
            optional: self.session.slice(&optional),
            members: self.session.slice(&members),
            lets: self.session.slice(&lets),
            refers_to_itself: self.leave().is_used,
            ..literal
        })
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
        let mut value = self.expr(&field.value);
        self.field_names.pop();
        for attribute in &field.attributes {
            let Some(file) = self.file else { break };
            if attribute.name == "native" && file.is_trusted {
                let names = attribute.body.split(',').map(str::trim).filter(|name| !name.is_empty());
                let parameters: Vec<_> =
                    names.map(|name| session.intern(name, Class::of(name, self.package.number))).collect();
                let native = session.alloc(Native {
                    package: session.text(&self.package.path),
                    function: session.text(self.field_names.last().unwrap_or(&"")),
                    parameters: session.slice(&parameters),
                    pure: value,
                });
                literal.native = Some((label, native));
                value = session.expr(Op::Native(native), value.span);
                continue;
            }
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
                _ => Op::Struct(self.structure(decls, span)),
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

    /// The path of the standard package that `expr` names, if it names one.
    fn standard_package(&mut self, expr: &'s ast::Expr) -> Option<&'s str> {
        let ExprKind::Ident(name) = &expr.kind else { return None };
        let is_shadowed = || self.frames.iter().any(|frame| frame.find(name).is_some());
        if self.file.is_none() {
            return stdlib::package_named(name)
                .filter(|_| !is_shadowed() && !self.shared.contains_key(name.as_str()));
        }
        let at =
            self.imports.iter().position(|import| import.slot.is_none() && import.syntax.name() == name)?;
        if is_shadowed() {
            return None;
        }
        self.imports[at].is_used = true;
        Some(ast::Import::split(&self.imports[at].syntax.path).0)
    }

    fn reference(&mut self, name: &str, span: Span) -> Op<'a> {
        if name == "_" {
            return Op::Const(Val::Type(Kinds::ANY, None));
        }
        let found =
            self.frames.iter().rev().enumerate().find_map(|(up, frame)| Some((up, frame.find(name)?)));
        if let Some((up, meaning)) = found {
            let at = self.frames.len() - 1 - up;
            self.frames[at].is_used = true;
            self.frames[at].unused.retain(|alias| alias.name != name);
            let up = up as u32;
            return match meaning {
                Meaning::Field(label) | Meaning::FieldAlias(label) => Op::Field(up, label),
                Meaning::Let(index) => Op::Let(up, index),
                Meaning::Bound => Op::Bound(up),
                Meaning::Key => Op::Key(up),
                Meaning::DynamicField(label)
                    if label.span.file == span.file && label.span.range().contains(&span.range().start) =>
                {
                    self.error(span, format!("the label of `{name}` depends on itself"))
                }
                Meaning::DynamicField(label) => {
                    let inner = self.frames.split_off(at + 1);
                    let own = std::mem::take(&mut self.frames[at]);
                    // Without the alias itself, labels that name each other cannot recurse.
                    self.frames[at] =
                        Frame::of(own.names.iter().copied().filter(|(other, _)| *other != name).collect());
                    let label = self.expr(label);
                    self.frames[at] = own;
                    self.frames.extend(inner);
                    Op::DynamicField(up, label)
                }
            };
        }
        if let Some(import) = self.imports.iter_mut().find(|import| import.syntax.name() == name) {
            import.is_used = true;
            return match import.slot {
                Some(slot) => Op::Import(slot),
                None => Op::Fail(
                    self.session
                        .constant(self.session.string(&format!("the package {name} is not a value")), span),
                ),
            };
        }
        if let Some(label) = self.shared.get(name) {
            return Op::Field(self.frames.len() as u32 - 1, *label);
        }
        if let Some(value) = stdlib::predeclared(self.session, name.strip_prefix("__").unwrap_or(name), span)
        {
            return Op::Const(value);
        }
        let mut error = Diagnostic::error("cue-undefined", format!("reference `{name}` not found")).at(span);
        let known = self
            .frames
            .iter()
            .flat_map(|frame| &frame.names)
            .map(|(name, _)| *name)
            .chain(self.shared.keys().copied());
        if let Some(path) = stdlib::package_named(name) {
            error = error.with_help(format!("add `import \"{path}\"`"));
        } else if let Some(meant) =
            nearest(name, known.chain(["string", "bool", "int", "number", "float", "bytes"]))
        {
            error = error.with_help(format!("did you mean `{meant}`?"));
        }
        self.errors.push(error);
        Op::Bottom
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
