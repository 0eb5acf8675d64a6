//! Constructors for generated code.

use cuechart_data::{Span, Str, Value};

use super::ast::*;
use super::quote::is_plain_label;

/// The longest list of scalars that [`Expr::from_value`] keeps on one line, in characters.
const SHORT_LIST: usize = 60;

impl Ident {
    /// A name without a position.
    pub fn new(name: impl Into<Str>) -> Ident {
        Ident { name: name.into(), span: Span::NONE }
    }
}

impl Import {
    /// `import "path"`, or `import alias "path"`.
    pub fn new(path: impl Into<Str>, alias: Option<&str>) -> Import {
        Import {
            alias: alias.map(Ident::new),
            path: path.into(),
            span: Span::NONE,
            trivia: Trivia::default(),
        }
    }
}

impl Attribute {
    /// `@name(body)`.
    pub fn new(name: impl Into<Str>, body: impl Into<Str>) -> Attribute {
        Attribute { name: name.into(), body: body.into(), span: Span::NONE }
    }
}

impl Label {
    /// The label of the regular field `key`: an identifier where that means the same, else quoted.
    pub fn key(key: impl Into<Str>) -> Label {
        let key = key.into();
        if is_plain_label(&key) { Label::Ident(key) } else { Label::String(key) }
    }

    /// The name, unless it is computed.
    pub fn name(&self) -> Option<&Str> {
        match self {
            Label::Ident(name) | Label::String(name) => Some(name),
            _ => None,
        }
    }
}

impl Clause {
    /// `for key, value in source`.
    pub fn each(key: Option<&str>, value: &str, source: Expr) -> Clause {
        Clause::For { key: key.map(Ident::new), value: Ident::new(value), source }
    }
}

impl From<DeclKind> for Decl {
    fn from(kind: DeclKind) -> Decl {
        Decl { kind, span: Span::NONE, trivia: Trivia::default() }
    }
}

impl From<Expr> for Decl {
    fn from(value: Expr) -> Decl {
        DeclKind::Embed(value).into()
    }
}

impl Decl {
    /// `label: value`.
    pub fn field(label: Label, value: Expr) -> Decl {
        Decl::field_with(label, Presence::Regular, value)
    }

    /// `label: value`, `label!: value` or `label?: value`.
    pub fn field_with(label: Label, presence: Presence, value: Expr) -> Decl {
        let field =
            Field { alias: None, label, label_span: Span::NONE, presence, value, attributes: Vec::new() };
        DeclKind::Field(Box::new(field)).into()
    }

    /// `let name = value`.
    pub fn binding(name: impl Into<Str>, value: Expr) -> Decl {
        DeclKind::Let(Ident::new(name), value).into()
    }

    /// `clauses body`. A body that is no struct literal is embedded in one, as in `if c {x}`.
    pub fn comprehension(clauses: Vec<Clause>, body: Expr) -> Decl {
        let body = match body.kind {
            ExprKind::Struct(_) => body,
            _ => Expr::inline_struct(vec![body.into()]),
        };
        DeclKind::Comprehension(clauses, body).into()
    }

    /// `...`.
    pub fn ellipsis() -> Decl {
        DeclKind::Ellipsis(None).into()
    }

    /// Adds the lines of `text` as a comment above.
    pub fn with_comment(mut self, text: &str) -> Decl {
        let spaced = |line: &str| if line.is_empty() { Str::new() } else { format!(" {line}").into() };
        self.trivia.above.extend(text.lines().map(str::trim_end).map(spaced));
        self
    }

    /// Puts a blank line first.
    pub fn after_blank(mut self) -> Decl {
        self.trivia.blank_before = true;
        self
    }
}

impl From<ExprKind> for Expr {
    fn from(kind: ExprKind) -> Expr {
        Expr { kind, span: Span::NONE, layout: Layout::Line, on_new_line: false }
    }
}

impl Expr {
    /// A reference, a type's name or `_`.
    pub fn ident(name: impl Into<Str>) -> Expr {
        ExprKind::Ident(name.into()).into()
    }

    /// `null`.
    pub fn null() -> Expr {
        ExprKind::Null.into()
    }

    /// `_|_`.
    pub fn bottom() -> Expr {
        ExprKind::Bottom.into()
    }

    /// `true` or `false`.
    pub fn bool(value: bool) -> Expr {
        ExprKind::Bool(value).into()
    }

    /// An integer.
    pub fn int(value: i64) -> Expr {
        Expr::signed(value < 0, value.unsigned_abs().to_string())
    }

    /// A finite float, always with a fraction or an exponent.
    pub fn float(value: f64) -> Expr {
        Expr::signed(value < 0.0, format!("{:?}", value.abs()))
    }

    fn signed(negative: bool, digits: String) -> Expr {
        let number = ExprKind::Number(digits.into()).into();
        if negative { Expr::unary(UnaryOp::Minus, number) } else { number }
    }

    /// A string, between triple quotes if it has several lines.
    pub fn string(text: impl Into<Str>) -> Expr {
        let text = text.into();
        let layout = if text.trim_matches('\n').contains('\n') { Layout::Block } else { Layout::Line };
        Expr::from(ExprKind::String(text)).with_layout(layout)
    }

    /// A string with holes. Neighbouring text is joined, and holes that are string literals are inlined.
    pub fn interpolation(parts: impl IntoIterator<Item = Part>) -> Expr {
        fn add(joined: &mut Vec<Part>, part: Part) {
            match (joined.last_mut(), part) {
                (_, Part::Expr(Expr { kind: ExprKind::String(text), .. })) => add(joined, Part::Text(text)),
                (_, Part::Expr(Expr { kind: ExprKind::Interpolation(parts), .. })) => {
                    parts.into_iter().for_each(|part| add(joined, part));
                }
                (_, Part::Text(text)) if text.is_empty() => {}
                (Some(Part::Text(before)), Part::Text(text)) => before.push_str(&text),
                (_, part) => joined.push(part),
            }
        }
        let mut joined = Vec::new();
        parts.into_iter().for_each(|part| add(&mut joined, part));
        match joined.as_slice() {
            [] => return Expr::string(""),
            [Part::Text(text)] => return Expr::string(text.clone()),
            _ => {}
        }
        let outline: String =
            joined.iter().map(|part| if let Part::Text(text) = part { text.as_str() } else { "_" }).collect();
        let layout = if outline.trim_matches('\n').contains('\n') { Layout::Block } else { Layout::Line };
        Expr::from(ExprKind::Interpolation(joined)).with_layout(layout)
    }

    /// A struct with a member on each line, or without braces if it is one plain field.
    pub fn structure(decls: Vec<Decl>) -> Expr {
        let layout = match decls.as_slice() {
            [Decl { kind: DeclKind::Field(_), .. }] => Layout::Bare,
            [] | [Decl { kind: DeclKind::Ellipsis(_), .. }] => Layout::Line,
            _ => Layout::Block,
        };
        Expr::from(ExprKind::Struct(decls)).with_layout(layout)
    }

    /// A struct on one line.
    pub fn inline_struct(decls: Vec<Decl>) -> Expr {
        ExprKind::Struct(decls).into()
    }

    /// A list on one line; see [`Expr::with_layout`].
    pub fn list(items: impl IntoIterator<Item = impl Into<Decl>>) -> Expr {
        ExprKind::List(items.into_iter().map(Into::into).collect()).into()
    }

    /// The same, laid out differently.
    pub fn with_layout(mut self, layout: Layout) -> Expr {
        self.layout = layout;
        self
    }

    /// `self.name`, where the name may be `#Name` or `_name`.
    pub fn dot(self, name: impl Into<Str>) -> Expr {
        ExprKind::Select(Box::new(self), Box::new(Label::Ident(name.into()))).into()
    }

    /// The regular field `key`: `self.key` or `self["key"]`.
    pub fn select(self, key: &str) -> Expr {
        if is_plain_label(key) { self.dot(key) } else { self.index(ExprKind::String(key.into()).into()) }
    }

    /// `self[index]`.
    pub fn index(self, index: Expr) -> Expr {
        ExprKind::Index(Box::new(self), Box::new(index)).into()
    }

    /// `self(arguments)`.
    pub fn call(self, arguments: Vec<Expr>) -> Expr {
        ExprKind::Call(Box::new(self), arguments).into()
    }

    /// `op operand`.
    pub fn unary(op: UnaryOp, operand: Expr) -> Expr {
        ExprKind::Unary(op, Box::new(operand)).into()
    }

    /// `left op right`.
    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
        ExprKind::Binary(op, Box::new(left), Box::new(right)).into()
    }

    /// `a op b op c`; `None` without operands.
    pub fn chain(op: BinaryOp, operands: impl IntoIterator<Item = Expr>) -> Option<Expr> {
        operands.into_iter().reduce(|left, right| Expr::binary(op, left, right))
    }

    /// Plain data as CUE.
    pub fn from_value(value: &Value) -> Expr {
        match value {
            Value::Null => Expr::null(),
            Value::Bool(value) => Expr::bool(*value),
            Value::Int(value) => Expr::int(*value),
            Value::Float(value) => Expr::float(*value),
            Value::String(text) => Expr::string(text.clone()),
            Value::Map(map) => Expr::structure(
                map.iter()
                    .map(|(key, item)| Decl::field(Label::key(key.clone()), Expr::from_value(item)))
                    .collect(),
            ),
            Value::List(items) => {
                let width = |item: &Value| match item {
                    Value::String(text) if text.contains('\n') => SHORT_LIST,
                    Value::String(text) => text.len() + 4,
                    Value::List(_) | Value::Map(_) => SHORT_LIST,
                    _ => 6,
                };
                let short = items.iter().map(|item| width(item)).sum::<usize>() <= SHORT_LIST;
                let list = Expr::list(items.iter().map(|item| Expr::from_value(item)));
                list.with_layout(if short { Layout::Line } else { Layout::Block })
            }
        }
    }
}
