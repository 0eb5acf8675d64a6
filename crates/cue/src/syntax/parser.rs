//! Recursive descent from text to the syntax tree. It stops at the first error.

use cuechart_data::limits::{NESTING, check_entries};
use cuechart_data::{Code, Diagnostic, FileId, SourceFile, Span};

use super::ast::*;
use super::lexer::{Comment, Kind, Lexer, Token};

const LINKS_PER_LEVEL: usize = 10;

pub(super) type Parsed<T> = Result<T, Diagnostic>;

/// Parses a whole file.
pub fn parse_file(source: &SourceFile) -> Result<File, Diagnostic> {
    Parser::new(source).whole_file(source)
}

/// A value that the parser passed over. In the tree it is `_|_`.
#[derive(Clone, Copy)]
pub(crate) struct Skipped {
    pub span: Span,
    /// How deep it stands, so that the limit on nesting still holds when it is parsed.
    pub depth: usize,
}

/// Parses a file without its comments, and without the top-level values of `least_skipped` bytes or more.
pub(crate) fn parse_code(
    source: &SourceFile,
    least_skipped: usize,
) -> Result<(File, Vec<Skipped>), Diagnostic> {
    let mut parser = Parser { least_skipped, keeps_comments: false, ..Parser::new(source) };
    Ok((parser.whole_file(source)?, parser.skipped))
}

/// Parses a value that was skipped. Where an `if` or a `for` in it declares a field, that field may never be
/// needed, so its value is skipped in turn if it has `least_skipped` bytes or more.
pub(crate) fn parse_skipped(
    source: &SourceFile,
    skipped: Skipped,
    least_skipped: usize,
) -> Result<(Expr, Vec<Skipped>), Diagnostic> {
    let mut parser = Parser {
        keeps_comments: false,
        least_skipped,
        skips: Skips::InComprehension(None),
        depth: skipped.depth,
        ..Parser::within(source, skipped.span.range())
    };
    let value = parser.field_value()?;
    if parser.token.kind != Kind::End {
        return Err(parser.expected("`,` or a new line"));
    }
    // Such an alias stands for the syntax of its label, which would be gone when a skipped value is compiled.
    if parser.has_dynamic_alias && !parser.skipped.is_empty() {
        return parse_skipped(source, skipped, usize::MAX);
    }
    Ok((value, parser.skipped))
}

/// Parses a file as far as its imports.
pub fn parse_header(source: &SourceFile) -> Result<File, Diagnostic> {
    Parser::new(source).header()
}

/// Parses a text that is one expression.
pub fn parse_expr(source: &SourceFile) -> Result<Expr, Diagnostic> {
    let mut parser = Parser::new(source);
    let expr = parser.expr()?;
    parser.skip_newline();
    if parser.token.kind == Kind::End { Ok(expr) } else { Err(parser.expected("the end of the expression")) }
}

pub(super) struct Parser<'t> {
    pub lexer: Lexer<'t>,
    pub token: Token,
    file: FileId,
    last_end: usize,
    /// Comments that have been read and belong to nothing yet.
    pub comments: Vec<Comment<'t>>,
    /// How many of them stand before the token that was consumed last.
    pub passed: usize,
    depth: usize,
    /// The depth of the deepest leaf in the expression being read.
    peak: usize,
    /// Values of this many bytes are skipped in the places that `skips` names, and noted in `skipped`.
    least_skipped: usize,
    skips: Skips,
    skipped: Vec<Skipped>,
    /// Whether a field with a computed label has had an alias.
    has_dynamic_alias: bool,
    keeps_comments: bool,
}

/// The fields whose values may be skipped.
#[derive(Clone, Copy)]
enum Skips {
    TopLevel,
    /// Those that a comprehension's body declares. This is the depth of the innermost body that is open.
    InComprehension(Option<usize>),
}

impl<'t> Parser<'t> {
    fn new(source: &'t SourceFile) -> Parser<'t> {
        Parser::within(source, 0..source.text.len())
    }

    /// The string or bytes literal that `range` starts with.
    pub fn literal_at(source: &'t SourceFile, range: std::ops::Range<usize>) -> Option<Expr> {
        let mut parser = Parser { keeps_comments: false, ..Parser::within(source, range) };
        (parser.token.kind == Kind::Quote).then(|| parser.literal().ok())?
    }

    fn whole_file(&mut self, source: &SourceFile) -> Parsed<File> {
        check_entries([source.text.as_str()]).map_err(|error| error.at(Span::new(source.id, 0, 0)))?;
        let mut file = self.header()?;
        file.decls = self.members(Kind::End, 0, false)?;
        Ok(file)
    }

    fn within(source: &'t SourceFile, range: std::ops::Range<usize>) -> Parser<'t> {
        let mut lexer = Lexer { text: &source.text[..range.end], at: range.start, can_end: false };
        let mut comments = Vec::new();
        let token = lexer.next(&mut comments);
        Parser {
            lexer,
            token,
            file: source.id,
            last_end: 0,
            comments,
            passed: 0,
            depth: 0,
            peak: 0,
            least_skipped: usize::MAX,
            skips: Skips::TopLevel,
            skipped: Vec::new(),
            has_dynamic_alias: false,
            keeps_comments: true,
        }
    }

    pub fn advance(&mut self) {
        if !matches!(self.token.kind, Kind::Newline | Kind::Mark(b',')) {
            self.last_end = self.token.end;
            self.passed = self.comments.len();
        }
        self.token = self.lexer.next(&mut self.comments);
        if !self.keeps_comments {
            self.comments.clear();
        }
    }

    fn peek(&self) -> Kind {
        { self.lexer }.next(&mut Vec::new()).kind
    }

    fn text(&self) -> &'t str {
        &self.lexer.text[self.token.start..self.token.end]
    }

    fn at(&self, mark: u8) -> bool {
        self.token.kind == Kind::Mark(mark)
    }

    fn eat(&mut self, mark: u8) -> bool {
        let found = self.at(mark);
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, mark: u8) -> Parsed<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{}`", mark as char))) }
    }

    pub fn skip_newline(&mut self) {
        if self.token.kind == Kind::Newline {
            self.advance();
        }
    }

    /// Whether the token is the keyword `word`, and not a label or a reference of that name.
    fn at_keyword(&self, word: &str) -> bool {
        if self.token.kind != Kind::Ident || self.text() != word {
            return false;
        }
        let mut ahead = self.lexer;
        match ahead.next(&mut Vec::new()).kind {
            Kind::Mark(b':' | b'?' | b'=' | b',' | b'}' | b']' | b'.') | Kind::Newline | Kind::End => false,
            Kind::Mark(b'!') => ahead.next(&mut Vec::new()).kind != Kind::Mark(b':'),
            _ => true,
        }
    }

    pub fn error_at(&self, start: usize, end: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Code::CueSyntax, message).at(Span::new(self.file, start, end))
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.token.kind {
            Kind::Invalid(message) => return self.error_at(self.token.start, self.token.end, message),
            Kind::End => "the end of the file".into(),
            Kind::Newline => "the end of the line".into(),
            Kind::Quote => "a string".into(),
            _ => format!("`{}`", self.text()),
        };
        self.error_at(self.token.start, self.token.end, format!("expected {what}, found {found}"))
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(self.file, start, self.last_end)
    }

    pub fn finish(&self, start: usize, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span_from(start), layout: Layout::Line, on_new_line: false }
    }

    fn ident(&mut self) -> Parsed<Ident> {
        if self.token.kind != Kind::Ident {
            return Err(self.expected("a name"));
        }
        let (name, start) = (self.text().into(), self.token.start);
        self.advance();
        Ok(Ident { name, span: self.span_from(start) })
    }

    fn header(&mut self) -> Parsed<File> {
        let mut file = File::default();
        let mut ahead = self.lexer;
        let mut first = self.token;
        while matches!(first.kind, Kind::Attribute | Kind::Newline) {
            first = ahead.next(&mut Vec::new());
        }
        if matches!(&self.lexer.text[first.start..first.end], "package" | "import") {
            while self.token.kind == Kind::Attribute {
                let trivia = self.leading(&mut file.header);
                let attribute = self.attribute();
                file.header.push(Decl { span: attribute.span, kind: DeclKind::Attribute(attribute), trivia });
                self.skip_newline();
            }
        }
        if self.at_keyword("package") {
            file.doc = self.leading(&mut file.header).above;
            self.advance();
            file.package = Some(self.ident()?);
            self.separator(Kind::End)?;
        }
        while self.at_keyword("import") {
            self.advance();
            if self.eat(b'(') {
                while !self.eat(b')') {
                    self.import(&mut file.imports, Kind::Mark(b')'))?;
                }
                self.separator(Kind::End)?;
            } else {
                self.import(&mut file.imports, Kind::End)?;
            }
        }
        Ok(file)
    }

    fn import(&mut self, imports: &mut Vec<Import>, close: Kind) -> Parsed<()> {
        let blank_before = self.comments.first().map_or(self.token.breaks, |comment| comment.breaks) > 1;
        let above = self.comments.drain(..).map(|comment| comment.text.into()).collect();
        let alias = if self.token.kind == Kind::Ident { Some(self.ident()?) } else { None };
        if self.token.kind != Kind::Quote {
            return Err(self.expected("an import path"));
        }
        let Expr { kind: ExprKind::String(path), span, .. } = self.literal()? else {
            return Err(self.error_at(
                self.last_end - 1,
                self.last_end,
                "an import path must be a plain string",
            ));
        };
        let mut trivia = Trivia { blank_before, above, ..Trivia::default() };
        self.separator(close)?;
        self.trailing(&mut trivia);
        imports.push(Import { alias, path, span, trivia });
        Ok(())
    }

    fn separator(&mut self, close: Kind) -> Parsed<()> {
        match self.token.kind {
            Kind::Newline | Kind::Mark(b',') => self.advance(),
            kind if kind == close || kind == Kind::End => {}
            _ => return Err(self.expected("`,` or a new line")),
        }
        Ok(())
    }

    /// Reads declarations up to `close`, which is left unread.
    fn members(&mut self, close: Kind, open: usize, in_list: bool) -> Parsed<Vec<Decl>> {
        let mut decls = Vec::new();
        loop {
            let mut trivia = self.leading(&mut decls);
            if self.token.kind == close {
                if !trivia.above.is_empty() {
                    decls.push(Decl { trivia, ..DeclKind::Comment.into() });
                }
                return Ok(decls);
            }
            if self.token.kind == Kind::End {
                return Err(self.error_at(open, open + 1, "this bracket is never closed"));
            }
            trivia.same_line = self.token.breaks == 0 && !decls.is_empty();
            let start = self.token.start;
            let kind = self.member(in_list)?;
            let span = self.span_from(start);
            if in_list
                && self.token.kind == Kind::Newline
                && !matches!(self.peek(), Kind::Mark(b']') | Kind::End)
            {
                return Err(self.expected("`,` between the elements of a list"));
            }
            self.separator(close)?;
            self.trailing(&mut trivia);
            decls.push(Decl { kind, span, trivia });
        }
    }

    fn member(&mut self, in_list: bool) -> Parsed<DeclKind> {
        match self.token.kind {
            Kind::Ellipsis => {
                self.advance();
                let ends =
                    matches!(self.token.kind, Kind::Newline | Kind::End | Kind::Mark(b',' | b']' | b'}'));
                return Ok(DeclKind::Ellipsis(if ends { None } else { Some(self.expr()?) }));
            }
            Kind::Attribute if !in_list => return Ok(DeclKind::Attribute(self.attribute())),
            Kind::Ident if self.at_keyword("for") || self.at_keyword("if") => return self.comprehension(),
            Kind::Ident if !in_list && self.at_keyword("let") => {
                let (name, value) = self.binding()?;
                return Ok(DeclKind::Let(name, value));
            }
            _ => {}
        }
        if !in_list && self.at_plain_label() {
            return self.plain_field();
        }
        let expr = self.aliased()?;
        if !in_list && self.at_label_end() { self.field(expr) } else { Ok(DeclKind::Embed(expr)) }
    }

    /// Whether `name:` is next. Most labels are that, and need not be read as expressions first.
    fn at_plain_label(&self) -> bool {
        self.token.kind == Kind::Ident && self.lexer.byte(0) == b':'
    }

    fn at_label_end(&self) -> bool {
        matches!(self.token.kind, Kind::Mark(b':' | b'?' | b'!'))
    }

    fn attribute(&mut self) -> Attribute {
        let (text, start) = (self.text(), self.token.start);
        let (name, body) = text[1..text.len() - 1].split_once('(').unwrap_or_default();
        self.advance();
        Attribute { name: name.into(), body: body.into(), span: self.span_from(start) }
    }

    fn binding(&mut self) -> Parsed<(Ident, Expr)> {
        self.advance();
        let name = self.ident()?;
        self.expect(b'=')?;
        Ok((name, self.expr()?))
    }

    fn comprehension(&mut self) -> Parsed<DeclKind> {
        let mut clauses = Vec::new();
        while !self.at(b'{') {
            clauses.push(match self.text() {
                "for" => {
                    self.advance();
                    let (mut key, mut value) = (None, self.ident()?);
                    if self.eat(b',') {
                        key = Some(std::mem::replace(&mut value, self.ident()?));
                    }
                    if self.text() != "in" {
                        return Err(self.expected("`in`"));
                    }
                    self.advance();
                    Clause::For { key, value, source: self.expr()? }
                }
                "if" => {
                    self.advance();
                    Clause::If(self.expr()?)
                }
                "let" => self.binding().map(|(name, value)| Clause::Let(name, value))?,
                _ => return Err(self.expected("`{` or another clause")),
            });
            if !self.eat(b',') {
                self.skip_newline();
            }
        }
        let outer = self.skips;
        if let Skips::InComprehension(depth) = &mut self.skips {
            *depth = Some(self.depth + LINKS_PER_LEVEL);
        }
        let body = self.nested(Self::operand)?;
        self.skips = outer;
        Ok(DeclKind::Comprehension(clauses, body))
    }

    fn plain_field(&mut self) -> Parsed<DeclKind> {
        let Ident { name, span } = self.ident()?;
        self.after_label(None, Label::Ident(name), span)
    }

    /// Reads the rest of a field whose label was read as `expr`.
    fn field(&mut self, expr: Expr) -> Parsed<DeclKind> {
        let (alias, expr) = split_alias(expr);
        let label_span = expr.span;
        let label = label_of(expr).ok_or_else(|| {
            Diagnostic::error(Code::CueSyntax, "this cannot be the label of a field")
                .at(label_span)
                .with_help("put a name in double quotes, and an expression in parentheses")
        })?;
        self.has_dynamic_alias |= alias.is_some() && matches!(label, Label::Dynamic(_));
        self.after_label(alias, label, label_span)
    }

    fn after_label(&mut self, alias: Option<Ident>, label: Label, label_span: Span) -> Parsed<DeclKind> {
        let presence = match self.token.kind {
            Kind::Mark(b'?') => Presence::Optional,
            Kind::Mark(b'!') => Presence::Required,
            _ => Presence::Regular,
        };
        if presence != Presence::Regular {
            self.advance();
        }
        self.expect(b':')?;
        let skipped = if matches!(label, Label::Ident(_)) { self.skip_large_value() } else { None };
        let value = skipped.map_or_else(|| self.field_value(), Ok)?;
        let mut attributes = Vec::new();
        while self.token.kind == Kind::Attribute {
            attributes.push(self.attribute());
        }
        Ok(DeclKind::Field(Box::new(Field { alias, label, label_span, presence, value, attributes })))
    }

    fn skip_large_value(&mut self) -> Option<Expr> {
        let start = self.token.start;
        let depth = match self.skips {
            Skips::TopLevel => 0,
            Skips::InComprehension(depth) => depth?,
        };
        let rest = &self.lexer.text[start..];
        if depth != self.depth || rest.len() < self.least_skipped {
            return None;
        }
        self.token.end = start + super::skim::large_value(rest, self.least_skipped)?;
        self.skipped.push(Skipped { span: Span::new(self.file, start, self.token.end), depth });
        (self.lexer.at, self.lexer.can_end) = (self.token.end, true);
        self.advance();
        Some(self.finish(start, ExprKind::Bottom))
    }

    fn field_value(&mut self) -> Parsed<Expr> {
        let start = self.token.start;
        let kind = if self.at_plain_label() {
            self.nested(Self::plain_field)?
        } else {
            let value = self.aliased()?;
            if !self.at_label_end() {
                return Ok(value);
            }
            self.nested(|parser| parser.field(value))?
        };
        let inner = Decl { kind, span: self.span_from(start), trivia: Trivia::default() };
        Ok(self.finish(start, ExprKind::Struct(vec![inner])).with_layout(Layout::Bare))
    }

    fn aliased(&mut self) -> Parsed<Expr> {
        let expr = self.expr()?;
        match expr.kind {
            ExprKind::Ident(name) if self.eat(b'=') => {
                let (name, value) = (Ident { name, span: expr.span }, self.expr()?);
                Ok(self.finish(expr.span.start as usize, ExprKind::Alias(Box::new(name), Box::new(value))))
            }
            _ => Ok(expr),
        }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth += LINKS_PER_LEVEL;
        let outer = std::mem::replace(&mut self.peak, self.depth);
        self.link()?;
        let result = crate::with_stack(|| read(self));
        self.depth -= LINKS_PER_LEVEL;
        self.peak = self.peak.max(outer);
        result
    }

    /// Counts one more operator above everything that was read of this expression.
    fn link(&mut self) -> Parsed<()> {
        self.peak += 1;
        if self.peak <= (NESTING.get() + 2) * LINKS_PER_LEVEL {
            return Ok(());
        }
        let mut error = NESTING.error("the expression is nested too deep");
        error.labels.clone_from(&self.error_at(self.token.start, self.token.end, "").labels);
        Err(error)
    }

    pub fn expr(&mut self) -> Parsed<Expr> {
        self.nested(|parser| parser.binary(1))
    }

    fn binary(&mut self, lowest: u8) -> Parsed<Expr> {
        let start = self.token.start;
        let mut left = self.unary()?;
        if self.token.kind == Kind::Ident && lowest <= BinaryOp::Divide.precedence() {
            left = self.divided(start, left)?;
        }
        while let Kind::Op(op) = self.token.kind
            && op.precedence() >= lowest
        {
            self.advance();
            let on_new_line = self.token.breaks > 0;
            let right = Expr { on_new_line, ..self.binary(op.precedence() + 1)? };
            self.link()?;
            left = self.finish(start, ExprKind::Binary(op, Box::new(left), Box::new(right)));
            left = self.divided(start, left)?;
        }
        Ok(left)
    }

    /// Reads the old operators `div`, `mod`, `quo` and `rem` after `left`, as calls of their functions.
    fn divided(&mut self, start: usize, mut left: Expr) -> Parsed<Expr> {
        while self.token.kind == Kind::Ident && matches!(self.text(), "div" | "mod" | "quo" | "rem") {
            let name = self.ident()?;
            let function = Expr { span: name.span, ..Expr::ident(format!("__{}", name.name)) };
            let right = self.unary()?;
            self.link()?;
            left = self.finish(start, ExprKind::Call(Box::new(function), vec![left, right]));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let op = match self.token.kind {
            Kind::Op(BinaryOp::Add) => UnaryOp::Plus,
            Kind::Op(BinaryOp::Subtract) => UnaryOp::Minus,
            Kind::Op(BinaryOp::Multiply) => UnaryOp::Default,
            Kind::Mark(b'!') => UnaryOp::Not,
            Kind::Op(op) if op.is_comparison() => UnaryOp::Bound(op),
            _ => return self.primary(),
        };
        let start = self.token.start;
        self.advance();
        let operand = self.nested(Self::unary)?;
        Ok(self.finish(start, ExprKind::Unary(op, Box::new(operand))))
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let start = self.token.start;
        let mut expr = self.operand()?;
        while let Kind::Mark(mark @ (b'.' | b'[' | b'(')) = self.token.kind {
            self.advance();
            let mut layout = Layout::Line;
            let kind = match mark {
                b'.' => ExprKind::Select(Box::new(expr), Box::new(self.selector()?)),
                b'[' => self.index(Box::new(expr))?,
                _ => {
                    let mut arguments = Vec::new();
                    while !self.at(b')') {
                        let on_new_line = self.token.breaks > 0;
                        arguments.push(Expr { on_new_line, ..self.expr()? });
                        self.separator(Kind::Mark(b')'))?;
                    }
                    if self.token.breaks > 0 {
                        layout = Layout::Block;
                    }
                    self.advance();
                    ExprKind::Call(Box::new(expr), arguments)
                }
            };
            self.link()?;
            expr = self.finish(start, kind).with_layout(layout);
        }
        Ok(expr)
    }

    fn selector(&mut self) -> Parsed<Label> {
        let start = self.token.start;
        if self.token.kind != Kind::Quote {
            return Ok(Label::Ident(self.ident()?.name));
        }
        match self.literal()?.kind {
            ExprKind::String(name) => Ok(Label::String(name)),
            _ => Err(self.error_at(start, self.last_end, "a selector must be a name or a plain string")),
        }
    }

    fn index(&mut self, base: Box<Expr>) -> Parsed<ExprKind> {
        let low = if self.at(b':') { None } else { Some(Box::new(self.expr()?)) };
        let kind = match (self.eat(b':'), low) {
            (false, Some(index)) => ExprKind::Index(base, index),
            (_, low) => {
                ExprKind::Slice(base, low, if self.at(b']') { None } else { Some(Box::new(self.expr()?)) })
            }
        };
        if !self.eat(b',') {
            self.skip_newline();
        }
        self.expect(b']')?;
        Ok(kind)
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let start = self.token.start;
        let mut layout = Layout::Line;
        let kind = match self.token.kind {
            Kind::Quote => return self.literal(),
            Kind::Bottom => ExprKind::Bottom,
            Kind::Number => ExprKind::Number(self.text().into()),
            Kind::Ident => match self.text() {
                "null" if self.peek() != Kind::Mark(b'=') => ExprKind::Null,
                "true" => ExprKind::Bool(true),
                "false" => ExprKind::Bool(false),
                name => ExprKind::Ident(name.into()),
            },
            Kind::Mark(b'(') => {
                self.advance();
                let inner = self.expr()?;
                self.skip_newline();
                if !self.at(b')') {
                    return Err(self.expected("`)`"));
                }
                ExprKind::Paren(Box::new(inner))
            }
            Kind::Mark(open @ (b'{' | b'[')) => {
                let outer = std::mem::take(&mut self.comments);
                self.advance();
                if self.token.breaks > 0 {
                    layout = Layout::Block;
                }
                let in_list = open == b'[';
                let members = self.members(Kind::Mark(if in_list { b']' } else { b'}' }), start, in_list)?;
                if members.iter().skip(1).any(|member| !member.trivia.same_line) {
                    layout = Layout::Block;
                }
                self.comments = outer;
                if in_list { ExprKind::List(members) } else { ExprKind::Struct(members) }
            }
            _ => return Err(self.expected("a value")),
        };
        self.advance();
        Ok(self.finish(start, kind).with_layout(layout))
    }
}

fn split_alias(expr: Expr) -> (Option<Ident>, Expr) {
    match expr.kind {
        ExprKind::Alias(name, value) => (Some(*name), *value),
        _ => (None, expr),
    }
}

fn label_of(expr: Expr) -> Option<Label> {
    Some(match expr.kind {
        ExprKind::Ident(name) => Label::Ident(name),
        ExprKind::Null => Label::Ident("null".into()),
        ExprKind::Bool(value) => Label::Ident(value.to_string().into()),
        ExprKind::String(name) if expr.layout == Layout::Line => Label::String(name),
        ExprKind::Interpolation(_) => Label::Dynamic(expr),
        ExprKind::Paren(inner) => Label::Dynamic(*inner),
        ExprKind::List(items) => {
            let Ok([Decl { kind: DeclKind::Embed(pattern), .. }]) = <[Decl; 1]>::try_from(items) else {
                return None;
            };
            let (alias, pattern) = split_alias(pattern);
            Label::Pattern(alias, pattern)
        }
        _ => return None,
    })
}
