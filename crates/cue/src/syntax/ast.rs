//! The syntax tree. Generated code uses [`Span::NONE`] and the constructors on these types.

use cuechart_data::{Span, Str};

/// One source file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct File {
    /// Comments and attributes before the package clause.
    pub header: Vec<Decl>,
    /// The comment directly above the package clause.
    pub doc: Vec<Str>,
    /// The package's name.
    pub package: Option<Ident>,
    /// The imports, in order.
    pub imports: Vec<Import>,
    /// Everything else.
    pub decls: Vec<Decl>,
}

/// A name and where it stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Ident {
    /// The name.
    pub name: Str,
    /// Its position.
    pub span: Span,
}

/// `import name "path"`.
#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    /// The name given to the package, if not its own.
    pub alias: Option<Ident>,
    /// The import path, with any `:qualifier`.
    pub path: Str,
    /// The position of the path.
    pub span: Span,
    /// Comments and spacing.
    pub trivia: Trivia,
}

/// What surrounds a declaration without changing its meaning. Comments are the text after `//`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trivia {
    /// Whether a blank line comes first.
    pub blank_before: bool,
    /// Whether it continues the line of what comes before it, inside a [`Layout::Block`].
    pub same_line: bool,
    /// The comment lines above.
    pub above: Vec<Str>,
    /// The comment at the end of the last line.
    pub beside: Option<Str>,
}

/// A member of a file, a struct or a list.
#[derive(Clone, Debug, PartialEq)]
pub struct Decl {
    /// What it is.
    pub kind: DeclKind,
    /// Its position.
    pub span: Span,
    /// Comments and spacing.
    pub trivia: Trivia,
}

/// The kinds of [`Decl`].
#[derive(Clone, Debug, PartialEq)]
pub enum DeclKind {
    /// `label: value`.
    Field(Box<Field>),
    /// `let name = value`.
    Let(Ident, Expr),
    /// An embedded value, or an element of a list.
    Embed(Expr),
    /// Clauses, and a body that is always a struct literal.
    Comprehension(Vec<Clause>, Expr),
    /// `...` or `...T`.
    Ellipsis(Option<Expr>),
    /// `@name(body)` on its own.
    Attribute(Attribute),
    /// Nothing but the comment in [`Trivia::above`].
    Comment,
}

/// `alias=label?: value @attribute()`.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Another name for the field.
    pub alias: Option<Ident>,
    /// Its label.
    pub label: Label,
    /// The position of the label.
    pub label_span: Span,
    /// Regular, required or optional.
    pub presence: Presence,
    /// Its value.
    pub value: Expr,
    /// Its attributes.
    pub attributes: Vec<Attribute>,
}

/// The marker after a label. Unifying two fields gives the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    /// `a: x`.
    Regular,
    /// `a!: x`.
    Required,
    /// `a?: x`.
    Optional,
}

/// What stands before a field's colon.
#[derive(Clone, Debug, PartialEq)]
pub enum Label {
    /// `name`, `#Name` or `_name`, which references can find.
    Ident(Str),
    /// `"name"`, which they cannot.
    String(Str),
    /// `(expr)`, or an interpolation.
    Dynamic(Expr),
    /// `[expr]` or `[Name=expr]`.
    Pattern(Option<Ident>, Expr),
}

/// `@name(body)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    /// The name.
    pub name: Str,
    /// The text between the parentheses.
    pub body: Str,
    /// Its position.
    pub span: Span,
}

/// One clause of a comprehension.
#[derive(Clone, Debug, PartialEq)]
pub enum Clause {
    /// `for key, value in source`.
    For {
        /// The name of the label or index.
        key: Option<Ident>,
        /// The name of the element.
        value: Ident,
        /// A list or a struct.
        source: Expr,
    },
    /// `if condition`.
    If(Expr),
    /// `let name = value`.
    Let(Ident, Expr),
}

/// An expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    /// What it is.
    pub kind: ExprKind,
    /// Its position.
    pub span: Span,
    /// How a struct, list, call or string is spread over lines.
    pub layout: Layout,
    /// Whether it starts a new line, as a right operand, an argument, or with its clause.
    pub on_new_line: bool,
}

/// How a literal is spread over lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// `{a: 1, b: 2}`, `[1, 2]`, `"text"`. Members may still span lines: `[{` ... `}]`.
    #[default]
    Line,
    /// A member on each line, or a string between triple quotes.
    Block,
    /// A struct of one field without braces, as in `a: b: 1`; elsewhere the same as `Line`.
    Bare,
}

/// The kinds of [`Expr`].
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// `_|_`.
    Bottom,
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number as written, without a sign.
    Number(Str),
    /// A string without holes.
    String(Str),
    /// A string with holes.
    Interpolation(Vec<Part>),
    /// Bytes, with or without holes.
    Bytes(Vec<Part>),
    /// A reference, a predeclared name or `_`.
    Ident(Str),
    /// `{...}`.
    Struct(Vec<Decl>),
    /// `[...]`.
    List(Vec<Decl>),
    /// `(x)`. The formatter adds the parentheses that precedence needs by itself.
    Paren(Box<Expr>),
    /// `x.label`, where the label is [`Label::Ident`] or [`Label::String`].
    Select(Box<Expr>, Box<Label>),
    /// `x[index]`.
    Index(Box<Expr>, Box<Expr>),
    /// `x[low:high]`.
    Slice(Box<Expr>, Option<Box<Expr>>, Option<Box<Expr>>),
    /// `f(arguments)`.
    Call(Box<Expr>, Vec<Expr>),
    /// `op x`.
    Unary(UnaryOp, Box<Expr>),
    /// `x op y`.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `Name=x`, as the value of a field.
    Alias(Box<Ident>, Box<Expr>),
}

/// A piece of a string or of bytes.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// Text, without escapes.
    Text(Str),
    /// `\xff`, in bytes only.
    Byte(u8),
    /// `\(x)`.
    Expr(Expr),
}

/// An operator before its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// `+`.
    Plus,
    /// `-`.
    Minus,
    /// `!`.
    Not,
    /// `*`, which marks a default.
    Default,
    /// A comparison that makes a bound, such as `>=0` or `=~"^a"`.
    Bound(BinaryOp),
}

/// An operator between its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    /// `|`.
    Disjoin,
    /// `&`.
    Unify,
    /// `||`.
    Or,
    /// `&&`.
    And,
    /// `==`.
    Equal,
    /// `!=`.
    NotEqual,
    /// `<`.
    Less,
    /// `<=`.
    LessEqual,
    /// `>`.
    Greater,
    /// `>=`.
    GreaterEqual,
    /// `=~`.
    Match,
    /// `!~`.
    NotMatch,
    /// `+`.
    Add,
    /// `-`.
    Subtract,
    /// `*`.
    Multiply,
    /// `/`.
    Divide,
}

impl BinaryOp {
    /// From 1 for `|` to 7 for `*`.
    pub fn precedence(self) -> u8 {
        match self {
            BinaryOp::Disjoin => 1,
            BinaryOp::Unify => 2,
            BinaryOp::Or => 3,
            BinaryOp::And => 4,
            BinaryOp::Add | BinaryOp::Subtract => 6,
            BinaryOp::Multiply | BinaryOp::Divide => 7,
            _ => 5,
        }
    }

    /// Whether it relates two values, and so also makes a bound of one.
    pub fn is_comparison(self) -> bool {
        self.precedence() == BinaryOp::Equal.precedence()
    }

    /// How it is written.
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Disjoin => "|",
            BinaryOp::Unify => "&",
            BinaryOp::Or => "||",
            BinaryOp::And => "&&",
            BinaryOp::Equal => "==",
            BinaryOp::NotEqual => "!=",
            BinaryOp::Less => "<",
            BinaryOp::LessEqual => "<=",
            BinaryOp::Greater => ">",
            BinaryOp::GreaterEqual => ">=",
            BinaryOp::Match => "=~",
            BinaryOp::NotMatch => "!~",
            BinaryOp::Add => "+",
            BinaryOp::Subtract => "-",
            BinaryOp::Multiply => "*",
            BinaryOp::Divide => "/",
        }
    }
}

impl UnaryOp {
    /// How it is written.
    pub fn symbol(self) -> &'static str {
        match self {
            UnaryOp::Plus => "+",
            UnaryOp::Minus => "-",
            UnaryOp::Not => "!",
            UnaryOp::Default => "*",
            UnaryOp::Bound(op) => op.symbol(),
        }
    }
}

impl Import {
    /// The name by which the file refers to the package.
    pub fn name(&self) -> &str {
        match &self.alias {
            Some(alias) => &alias.name,
            None => Import::split(&self.path).1,
        }
    }

    /// The major version that an import path or a module path names: `v1` for `a.com/b@v1:c`.
    pub fn major(path: &str) -> Option<&str> {
        path.split_once('@')?.1.split(':').next()
    }

    /// The folder and the package name of an import path: `a.com/b@v1:c` gives `a.com/b` and `c`.
    pub fn split(path: &str) -> (&str, &str) {
        let (versioned, qualifier) = path.rsplit_once(':').map_or((path, None), |(p, q)| (p, Some(q)));
        let folder = versioned.split('@').next().unwrap_or(versioned);
        (folder, qualifier.unwrap_or_else(|| folder.rsplit('/').next().unwrap_or(folder)))
    }
}

impl Expr {
    /// Calls `visit` on each expression directly inside this one, other than in labels.
    pub fn for_each_child<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        match &self.kind {
            ExprKind::Struct(members) | ExprKind::List(members) => {
                for member in members {
                    match &member.kind {
                        DeclKind::Field(field) => visit(&field.value),
                        DeclKind::Let(_, value)
                        | DeclKind::Embed(value)
                        | DeclKind::Ellipsis(Some(value)) => visit(value),
                        DeclKind::Comprehension(clauses, body) => {
                            for Clause::For { source: value, .. }
                            | Clause::If(value)
                            | Clause::Let(_, value) in clauses
                            {
                                visit(value);
                            }
                            visit(body);
                        }
                        _ => {}
                    }
                }
            }
            ExprKind::Paren(inner)
            | ExprKind::Select(inner, _)
            | ExprKind::Unary(_, inner)
            | ExprKind::Alias(_, inner) => visit(inner),
            ExprKind::Index(first, second) | ExprKind::Binary(_, first, second) => {
                [first, second].into_iter().for_each(|part| visit(part))
            }
            ExprKind::Slice(base, low, high) => {
                std::iter::once(base).chain(low).chain(high).for_each(|part| visit(part))
            }
            ExprKind::Call(callee, arguments) => std::iter::once(&**callee).chain(arguments).for_each(visit),
            ExprKind::Interpolation(parts) | ExprKind::Bytes(parts) => {
                for part in parts {
                    if let Part::Expr(hole) = part {
                        visit(hole);
                    }
                }
            }
            _ => {}
        }
    }
}
