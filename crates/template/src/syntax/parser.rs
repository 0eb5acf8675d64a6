//! A recursive-descent parser that accepts what Go's `text/template/parse` accepts.

use std::sync::Arc;

use cuechart_data::limits::{NESTING, check_entries};
use cuechart_data::{Code, Diagnostic, FileId, Span, Str, share};

use super::lexer::{Kind, Lexer, Token, is_space};
use super::{
    Action, Arm, Block, Branches, Command, Define, Expr, ExprKind, File, Item, Name, Pipeline, Range,
    TemplateCall, Text, is_blank, literal,
};

type Result<T> = std::result::Result<T, Diagnostic>;

/// Parses `text`, whose spans will point into `file`. Any name may be called as a function.
pub fn parse(text: &str, file: FileId) -> Result<File> {
    parse_checked(text, file, &|_| true)
}

/// Like [`parse`], but refuses a call of an unknown function, even one that would never run.
pub fn parse_checked(text: &str, file: FileId, is_function: &dyn Fn(&str) -> bool) -> Result<File> {
    check_entries([text]).map_err(|error| error.at(Span::new(file, 0, 0)))?;
    let lexer = Lexer { text, file, at: 0 };
    let mut parser = Parser {
        lexer,
        token: Token { kind: Kind::Close { trims: false }, text: "", span: Span::NONE, after_space: false },
        action_start: 0,
        is_function,
        variables: Vec::new(),
        defines: Vec::new(),
        items: Vec::new(),
        commands: Vec::new(),
        arguments: Vec::new(),
        fields: Vec::new(),
        nesting: 0,
        loops: 0,
    };
    match parser.block()? {
        (body, Ending::EndOfText) => Ok(File { body, defines: parser.defines }),
        _ => Err(error(parser.token.span, format!("`{}` has nothing to close", parser.token.text))),
    }
}

pub(super) fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::TemplateSyntax, message).at(span)
}

fn take_from<T>(parts: &mut Vec<T>, first: usize) -> Vec<T> {
    let mut taken = Vec::with_capacity(parts.len() - first);
    taken.extend(parts.drain(first..));
    taken
}

/// What stopped a block. For `Else` and `End`, the keyword is the current token.
#[derive(PartialEq)]
enum Ending {
    EndOfText,
    Else,
    End,
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    /// The token to be consumed next. Nothing is read beyond a `}}`.
    token: Token<'a>,
    action_start: usize,
    is_function: &'a dyn Fn(&str) -> bool,
    variables: Vec<&'a str>,
    defines: Vec<Arc<Define>>,
    /// The parts of what is being read, so that each list is allocated once, at its final size.
    items: Vec<Item>,
    commands: Vec<Command>,
    arguments: Vec<Expr>,
    fields: Vec<Name>,
    nesting: usize,
    loops: usize,
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Result<Token<'a>> {
        let next = self.lexer.next(self.action_start)?;
        Ok(std::mem::replace(&mut self.token, next))
    }

    fn unexpected<T>(&self, context: &str) -> Result<T> {
        Err(error(self.token.span, format!("unexpected `{}` in {context}", self.token.text)))
    }

    fn at_word(&self, word: &str) -> bool {
        self.token.kind == Kind::Word && self.token.text == word
    }

    /// Expects `}}`, and gives the span from `start` to it.
    fn close(&mut self, start: usize, context: &str) -> Result<Span> {
        let Kind::Close { trims } = self.token.kind else { return self.unexpected(context) };
        if trims {
            self.skip_space();
        }
        Ok(self.lexer.span(start, self.token.span.end as usize))
    }

    fn skip_space(&mut self) {
        self.lexer.at +=
            self.lexer.text.as_bytes()[self.lexer.at..].iter().take_while(|&&b| is_space(b)).count();
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        NESTING
            .check(self.nesting + 1, "the template is nested too deep")
            .map_err(|error| error.at(self.token.span))?;
        self.nesting += 1;
        let result = parse(self);
        self.nesting -= 1;
        result
    }

    fn block(&mut self) -> Result<(Block, Ending)> {
        let first = self.items.len();
        let ending = self.items_until_ending()?;
        Ok((take_from(&mut self.items, first), ending))
    }

    fn items_until_ending(&mut self) -> Result<Ending> {
        while self.text_until_action() {
            let start = self.action_start;
            if self.lexer.text[self.lexer.at..].starts_with("/*") {
                let comment = self.comment()?;
                self.items.push(comment);
                continue;
            }
            self.advance()?;
            let keyword = if self.token.kind == Kind::Word { self.token.text } else { "" };
            let item = match keyword {
                "else" => return Ok(Ending::Else),
                "end" => return Ok(Ending::End),
                "if" => Item::If(self.nested(|parser| parser.branches("if"))?),
                "with" => Item::With(self.nested(|parser| parser.branches("with"))?),
                "range" => Item::Range(self.nested(Self::range)?),
                "template" => Item::Template(self.template_call()?),
                "define" => Item::Define(self.define()?),
                "block" => {
                    let call = self.template_call()?;
                    if call.argument.is_none() {
                        return Err(error(call.span, "missing value for block"));
                    }
                    let define = self.define_body(call.name.clone(), start)?;
                    self.items.push(Item::Define(define));
                    Item::Template(call)
                }
                "break" | "continue" => self.jump(keyword)?,
                _ => {
                    let pipeline = self.pipeline("command")?;
                    Item::Action(Action { pipeline, span: self.close(start, "command")? })
                }
            };
            self.items.push(item);
        }
        Ok(Ending::EndOfText)
    }

    /// Reads text and the `{{` after it; false at the end of the input.
    fn text_until_action(&mut self) -> bool {
        let (source, start) = (self.lexer.text, self.lexer.at);
        let bytes = source.as_bytes();
        let open = memchr::memchr_iter(b'{', &bytes[start..])
            .map(|offset| start + offset)
            .find(|&at| bytes.get(at + 1) == Some(&b'{'));
        let mut text = &source[start..open.unwrap_or(source.len())];
        self.lexer.at = source.len();
        if let Some(open) = open {
            let trims = matches!(bytes[open + 2..], [b'-', next, ..] if is_space(next));
            if trims {
                text = text.trim_end_matches([' ', '\t', '\r', '\n']);
            }
            self.action_start = open;
            self.lexer.at = open + if trims { 4 } else { 2 };
        }
        if !text.is_empty() {
            self.items.push(Item::Text(Text {
                text: share(text),
                span: self.lexer.span(start, start + text.len()),
            }));
        }
        open.is_some()
    }

    fn comment(&mut self) -> Result<Item> {
        let (start, inside) = (self.action_start, self.lexer.at + 2);
        let opening = self.lexer.span(start, inside);
        let (text, after) =
            self.lexer.text[inside..].split_once("*/").ok_or_else(|| error(opening, "unclosed comment"))?;
        let (length, trims) = match after.as_bytes() {
            [b'}', b'}', ..] => (2, false),
            [space, b'-', b'}', b'}', ..] if is_space(*space) => (4, true),
            _ => return Err(error(opening, "the comment ends before its closing braces")),
        };
        self.lexer.at = inside + text.len() + 2 + length;
        let span = self.lexer.span(start, self.lexer.at);
        if trims {
            self.skip_space();
        }
        Ok(Item::Comment(Text { text: share(text), span }))
    }

    fn jump(&mut self, keyword: &str) -> Result<Item> {
        self.advance()?;
        let span = self.close(self.action_start, keyword)?;
        if self.loops == 0 {
            return Err(error(span, format!("`{keyword}` outside `range`")));
        }
        Ok(if keyword == "break" { Item::Break(span) } else { Item::Continue(span) })
    }

    /// Reads from a control's keyword to its `}}`.
    fn header(&mut self, keyword: &str) -> Result<Pipeline> {
        self.advance()?;
        let pipeline = self.pipeline(keyword)?;
        self.close(self.action_start, keyword)?;
        Ok(pipeline)
    }

    /// Expects the `end` of the control that began at `start`, and gives the control's span.
    fn end(&mut self, ending: Ending, start: usize, keyword: &str) -> Result<Span> {
        match ending {
            Ending::EndOfText => {
                Err(error(self.lexer.span(start, start + 2), format!("this `{keyword}` has no `end`")))
            }
            Ending::Else => self.unexpected(keyword),
            Ending::End => {
                self.advance()?;
                self.close(start, "end")
            }
        }
    }

    /// Reads what follows a plain `else`, whose keyword has been consumed.
    fn otherwise(&mut self) -> Result<(Option<Block>, Ending)> {
        self.close(self.action_start, "else")?;
        self.block().map(|(body, ending)| (Some(body), ending))
    }

    fn branches(&mut self, keyword: &str) -> Result<Branches> {
        let (start, scope) = (self.action_start, self.variables.len());
        let mut arms = Vec::with_capacity(1);
        let (otherwise, ending) = loop {
            let pipeline = self.header(keyword)?;
            let (body, ending) = self.block()?;
            arms.push(Arm { pipeline, body });
            if ending != Ending::Else {
                break (None, ending);
            }
            self.advance()?;
            if !self.at_word(keyword) {
                break self.otherwise()?;
            }
        };
        self.variables.truncate(scope);
        Ok(Branches { arms, otherwise, span: self.end(ending, start, keyword)? })
    }

    fn range(&mut self) -> Result<Range> {
        let (start, scope) = (self.action_start, self.variables.len());
        let pipeline = self.header("range")?;
        self.loops += 1;
        let (body, ending) = self.block()?;
        self.loops -= 1;
        let (otherwise, ending) = if ending == Ending::Else {
            self.advance()?;
            self.otherwise()?
        } else {
            (None, ending)
        };
        self.variables.truncate(scope);
        Ok(Range { pipeline, body, otherwise, span: self.end(ending, start, "range")? })
    }

    /// Reads a keyword and the quoted name after it.
    fn template_name(&mut self) -> Result<Str> {
        let keyword = self.advance()?;
        match self.token.kind {
            Kind::String | Kind::RawString => self.string(),
            _ => self.unexpected(keyword.text),
        }
    }

    fn template_call(&mut self) -> Result<TemplateCall> {
        let name = self.template_name()?;
        let argument = match self.token.kind {
            Kind::Close { .. } => None,
            _ => Some(self.pipeline("template")?),
        };
        Ok(TemplateCall { name, argument, span: self.close(self.action_start, "template")? })
    }

    fn define(&mut self) -> Result<Arc<Define>> {
        if self.nesting > 0 {
            return Err(error(self.token.span, "`define` must be at the top level of a file"));
        }
        let name = self.template_name()?;
        self.close(self.action_start, "define")?;
        self.define_body(name, self.action_start)
    }

    fn define_body(&mut self, name: Str, start: usize) -> Result<Arc<Define>> {
        let outer = (std::mem::take(&mut self.variables), std::mem::take(&mut self.loops));
        let (body, ending) = self.nested(Self::block)?;
        (self.variables, self.loops) = outer;
        let define = Arc::new(Define { name, body, span: self.end(ending, start, "define")? });
        let clashes = |earlier: &&Arc<Define>| earlier.name == define.name && !is_blank(&earlier.body);
        if let Some(earlier) = self.defines.iter().find(clashes)
            && !is_blank(&define.body)
        {
            let message = format!("template {:?} is defined twice in one file", define.name);
            return Err(error(define.span, message).with_label(earlier.span, "first defined here"));
        }
        self.defines.push(define.clone());
        Ok(define)
    }

    /// Reads up to, but not including, a `}}` or `)`.
    fn pipeline(&mut self, context: &str) -> Result<Pipeline> {
        let first = self.token.span;
        let (variables, is_assignment) = self.declarations(context)?;
        let outer = self.commands.len();
        while !matches!(self.token.kind, Kind::Close { .. } | Kind::RightParen) {
            let command = self.command()?;
            let is_constant = matches!(
                command.head.kind,
                ExprKind::Nil
                    | ExprKind::Bool(_)
                    | ExprKind::Int(_)
                    | ExprKind::Float(_)
                    | ExprKind::String(_)
                    | ExprKind::Dot
            );
            if is_constant && self.commands.len() > outer {
                return Err(error(command.span, "only a function or a method can follow `|`"));
            }
            self.commands.push(command);
            if self.token.kind == Kind::Pipe {
                self.advance()?;
            }
        }
        let commands: Vec<Command> = take_from(&mut self.commands, outer);
        let last = commands.last().ok_or_else(|| error(first, format!("missing value for {context}")))?;
        Ok(Pipeline { span: first.to(last.span), variables, is_assignment, commands })
    }

    fn declarations(&mut self, context: &str) -> Result<(Vec<Name>, bool)> {
        let mut names = Vec::new();
        while self.token.kind == Kind::Variable {
            let following = { self.lexer }.next(self.action_start)?.kind;
            if !matches!(following, Kind::Declare | Kind::Assign | Kind::Comma) {
                break;
            }
            let variable = self.advance()?;
            names.push(Name { text: variable.text.into(), span: variable.span });
            self.variables.push(variable.text);
            if following == Kind::Comma && (context != "range" || names.len() > 1) {
                return Err(error(variable.span, format!("too many variables in {context}")));
            }
            self.advance()?;
            if following != Kind::Comma {
                return Ok((names, following == Kind::Assign));
            }
        }
        if names.is_empty() { Ok((names, false)) } else { self.unexpected("the variables of range") }
    }

    fn command(&mut self) -> Result<Command> {
        let head = self.operand()?;
        let outer = self.arguments.len();
        while !matches!(self.token.kind, Kind::Close { .. } | Kind::RightParen | Kind::Pipe) {
            if !self.token.after_space {
                return self.unexpected("an operand");
            }
            let argument = self.operand()?;
            self.arguments.push(argument);
        }
        let arguments: Vec<Expr> = take_from(&mut self.arguments, outer);
        let span = head.span.to(arguments.last().map_or(head.span, |last| last.span));
        Ok(Command { head, arguments, span })
    }

    fn operand(&mut self) -> Result<Expr> {
        if self.token.kind == Kind::Field {
            let first = self.token.span;
            self.token.after_space = false;
            let fields = self.fields()?;
            let span = fields.last().map_or(first, |last| first.to(last.span));
            return Ok(Expr { kind: ExprKind::Field(fields), span });
        }
        let term = self.term()?;
        let fields = self.fields()?;
        let Some(last) = fields.last() else { return Ok(term) };
        let span = term.span.to(last.span);
        let kind = match term.kind {
            ExprKind::Variable(name, _) => ExprKind::Variable(name, fields),
            ExprKind::Function(_) | ExprKind::Pipeline(_) => ExprKind::Chain(Box::new(term), fields),
            _ => return Err(error(span, "unexpected `.` after a constant")),
        };
        Ok(Expr { kind, span })
    }

    fn fields(&mut self) -> Result<Vec<Name>> {
        while self.token.kind == Kind::Field && !self.token.after_space {
            let field = self.advance()?;
            self.fields.push(Name { text: share(&field.text[1..]), span: field.span });
        }
        Ok(take_from(&mut self.fields, 0))
    }

    fn term(&mut self) -> Result<Expr> {
        let Token { kind, text, span, .. } = self.token;
        let malformed = |what: &str| error(span, format!("malformed {what} {text}"));
        let kind = match kind {
            Kind::LeftParen => return self.nested(Self::parenthesized),
            Kind::String | Kind::RawString => {
                return Ok(Expr { kind: ExprKind::String(self.string()?), span });
            }
            Kind::Dot => ExprKind::Dot,
            Kind::Number => literal::number(text).ok_or_else(|| malformed("number"))?,
            Kind::Character => literal::character(text).ok_or_else(|| malformed("character constant"))?,
            Kind::Variable if text == "$" || self.variables.contains(&text) => {
                ExprKind::Variable(text.into(), Vec::new())
            }
            Kind::Variable => return Err(error(span, format!("undefined variable {text}"))),
            Kind::Word => match text {
                "nil" => ExprKind::Nil,
                "true" | "false" => ExprKind::Bool(text == "true"),
                "block" | "break" | "continue" | "define" | "else" | "end" | "if" | "range" | "template"
                | "with" => return self.unexpected("an operand"),
                _ if (self.is_function)(text) => ExprKind::Function(text.into()),
                _ => return Err(error(span, format!("function {text:?} is not defined"))),
            },
            _ => return self.unexpected("an operand"),
        };
        self.advance()?;
        Ok(Expr { kind, span })
    }

    fn parenthesized(&mut self) -> Result<Expr> {
        let open = self.advance()?.span;
        let pipeline = self.pipeline("parentheses")?;
        if self.token.kind != Kind::RightParen {
            return Err(error(open, "unclosed left parenthesis"));
        }
        Ok(Expr { kind: ExprKind::Pipeline(Box::new(pipeline)), span: open.to(self.advance()?.span) })
    }

    fn string(&mut self) -> Result<Str> {
        let token = self.advance()?;
        match token.kind {
            Kind::RawString => Ok(literal::raw_string(token.text)),
            _ => literal::string(token.text).ok_or_else(|| error(token.span, "malformed escape in a string")),
        }
    }
}
