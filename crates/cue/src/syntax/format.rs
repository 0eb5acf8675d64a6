//! Prints the syntax tree as `cue fmt` does.
//!
//! Text is written with marks where columns may line up. A second pass pads each run of lines that
//! have a mark in the same column.
//!
//! Only brackets, a field's value and a clause give a level of indentation, and only once a line breaks directly in
//! them. A line that breaks after an operator or in a call therefore stands as deep as the innermost of those says.

use std::fmt::Write;

use super::ast::*;
use super::quote::{escape, quote};

/// Ends a cell. Literals never hold either mark unescaped, and comments are stripped of them.
const CELL: char = '\x0b';
/// Keeps the line that holds it from lining up with the line before.
const SECTION: char = '\x0c';
/// A line break inside a string. Fields still line up across one with holes.
const TEXT_BREAK: char = '\x01';
const UNARY: u8 = 8;
const PRIMARY: u8 = 9;
/// So many escaped quotes in a text still read better than guards around it.
const FEW_QUOTES: usize = 6;

/// The text of a file.
pub fn format_file(file: &File) -> String {
    let mut printer = Printer::default();
    printer.lines(&file.header, false);
    if let Some(package) = &file.package {
        printer.paragraph();
        printer.comments(&file.doc);
        let _ = write!(printer.out, "package {}", package.name);
    }
    printer.imports(&file.imports);
    if !file.decls.is_empty() {
        printer.paragraph();
        printer.lines(&file.decls, false);
    }
    let text = align(&printer.out);
    if text.is_empty() { text } else { text + "\n" }
}

/// The text of an expression.
pub fn format_expr(expr: &Expr) -> String {
    let mut printer = Printer::default();
    printer.expr(expr, 0, 1);
    align(&printer.out)
}

/// A declaration without the line breaks that its source had.
pub(super) fn format_on_one_line(decl: &Decl) -> String {
    let mut printer = Printer { flat: true, ..Printer::default() };
    printer.decl(decl, false);
    printer.out
}

#[derive(Default)]
struct Printer {
    out: String,
    indent: usize,
    /// For each open level, whether a line has broken in it.
    levels: Vec<bool>,
    /// The line breaks so far, outside strings.
    breaks: usize,
    /// Set inside the holes of a string, where nothing may break the line.
    flat: bool,
}

impl Printer {
    fn newline(&mut self) {
        if let Some(is_broken) = self.levels.last_mut() {
            self.indent += usize::from(!std::mem::replace(is_broken, true));
        }
        self.closing_newline();
    }

    /// Prints in a level of its own.
    fn in_level(&mut self, print: impl FnOnce(&mut Self)) {
        self.levels.push(false);
        print(self);
        self.indent -= usize::from(self.levels.pop() == Some(true));
    }

    /// The break before a closing bracket, which does not count for the level around it.
    fn closing_newline(&mut self) {
        self.breaks += 1;
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n('\t', self.indent));
    }

    fn paragraph(&mut self) {
        if !self.out.is_empty() {
            self.out.push_str("\n\n");
        }
    }

    fn comment(&mut self, text: &str) {
        self.out.push_str("//");
        self.out.extend(text.trim_end().chars().map(|c| if c.is_control() && c != '\t' { ' ' } else { c }));
    }

    fn comments(&mut self, lines: &[cuechart_data::Str]) {
        for line in lines {
            self.comment(line);
            self.newline();
        }
    }

    fn beside(&mut self, trivia: &Trivia) {
        if let Some(comment) = &trivia.beside {
            self.out.push(CELL);
            self.comment(comment);
        }
    }

    fn imports(&mut self, imports: &[Import]) {
        if imports.is_empty() {
            return;
        }
        self.paragraph();
        let grouped = imports.len() > 1;
        if grouped {
            self.out.push_str("import (");
            self.indent += 1;
        }
        for (at, import) in imports.iter().enumerate() {
            if grouped {
                if at > 0 && import.trivia.blank_before {
                    self.out.push('\n');
                }
                self.newline();
            }
            self.comments(&import.trivia.above);
            self.out.push_str(if grouped { "" } else { "import " });
            if let Some(alias) = &import.alias {
                let _ = write!(self.out, "{} ", alias.name);
            }
            self.out.push_str(&quote(&import.path));
            self.beside(&import.trivia);
        }
        if grouped {
            self.indent -= 1;
            self.out.push_str("\n)");
        }
    }

    /// Prints a member on each line, starting on the current one.
    fn lines(&mut self, decls: &[Decl], in_list: bool) {
        let continues = |at: usize| {
            let (before, decl) = (&decls[at - 1], &decls[at]);
            decl.trivia.same_line && !has_comments(before) && decl.trivia.above.is_empty()
        };
        let mut last_shape = None;
        for (at, decl) in decls.iter().enumerate() {
            if at > 0 && continues(at) {
                self.out.push_str(if in_list { " " } else { ", " });
            } else if at > 0 {
                let before = &decls[at - 1];
                let is_regular = matches!(&before.kind, DeclKind::Field(field)
                    if !matches!(&field.label, Label::Ident(name) if name.trim_start_matches('_').starts_with('#')));
                if decl.trivia.blank_before
                    || before.kind == DeclKind::Comment
                    || (!decl.trivia.above.is_empty() && !is_regular && !in_list)
                {
                    self.out.push('\n');
                }
                self.newline();
            }
            if decl.kind == DeclKind::Comment {
                if let Some((last, lines)) = decl.trivia.above.split_last() {
                    self.comments(lines);
                    self.comment(last);
                }
                continue;
            }
            self.comments(&decl.trivia.above);
            let shape = shape(decl);
            if shape != last_shape || shape.is_none() {
                self.out.push(SECTION);
            }
            let start = self.out.len();
            let shares_line = (at > 0 && continues(at)) || (at + 1 < decls.len() && continues(at + 1));
            self.decl(decl, shape.is_some() && !shares_line);
            last_shape = shape.filter(|_| !self.out[start..].contains('\n'));
            if in_list {
                self.out.push(',');
            }
            self.beside(&decl.trivia);
        }
    }

    fn members(&mut self, decls: &[Decl], layout: Layout, in_list: bool) {
        self.out.push(if in_list { '[' } else { '{' });
        let is_block =
            !self.flat && !decls.is_empty() && (layout == Layout::Block || decls.iter().any(has_comments));
        let breaks = self.breaks;
        self.in_level(|this| {
            if is_block {
                this.newline();
                return this.lines(decls, in_list);
            }
            for (at, decl) in decls.iter().filter(|decl| decl.kind != DeclKind::Comment).enumerate() {
                this.out.push_str(if at > 0 { ", " } else { "" });
                this.decl(decl, false);
            }
        });
        if is_block || !in_list && self.breaks > breaks && !self.out.ends_with(['}', ']']) {
            self.closing_newline();
        }
        self.out.push(if in_list { ']' } else { '}' });
    }

    fn decl(&mut self, decl: &Decl, aligned: bool) {
        match &decl.kind {
            DeclKind::Field(field) => self.field(field, aligned),
            DeclKind::Let(name, value) => self.binding(name, value),
            DeclKind::Embed(value) => self.expr(value, 0, 1),
            DeclKind::Comprehension(clauses, body) => {
                for (at, clause) in clauses.iter().enumerate() {
                    let (Clause::For { source: value, .. } | Clause::If(value) | Clause::Let(_, value)) =
                        clause;
                    match at {
                        0 => {}
                        _ if value.on_new_line && !self.flat => self.newline(),
                        _ => self.out.push(' '),
                    }
                    self.in_level(|this| this.clause(clause));
                }
                self.out.push(' ');
                self.expr(body, 0, 1);
            }
            DeclKind::Ellipsis(rest) => {
                self.out.push_str("...");
                rest.iter().for_each(|rest| self.expr(rest, 0, 1));
            }
            DeclKind::Attribute(attribute) => self.attribute(attribute),
            DeclKind::Comment => {}
        }
    }

    fn attribute(&mut self, attribute: &Attribute) {
        let _ = write!(self.out, "@{}({})", attribute.name, attribute.body);
    }

    fn binding(&mut self, name: &Ident, value: &Expr) {
        let _ = write!(self.out, "let {} = ", name.name);
        self.expr(value, 0, 1);
    }

    fn clause(&mut self, clause: &Clause) {
        match clause {
            Clause::For { key, value, source } => {
                let key = key.as_ref().map(|key| format!("{}, ", key.name)).unwrap_or_default();
                let _ = write!(self.out, "for {key}{} in ", value.name);
                self.expr(source, 0, 1);
            }
            Clause::If(condition) => {
                self.out.push_str("if ");
                self.expr(condition, 0, 1);
            }
            Clause::Let(name, value) => self.binding(name, value),
        }
    }

    fn alias(&mut self, alias: Option<&Ident>) {
        if let Some(alias) = alias {
            let _ = write!(self.out, "{}=", alias.name);
        }
    }

    fn field(&mut self, field: &Field, aligned: bool) {
        self.alias(field.alias.as_ref());
        self.label(&field.label);
        self.out.push_str(match field.presence {
            Presence::Regular => ":",
            Presence::Required => "!:",
            Presence::Optional => "?:",
        });
        if let Some(inner) = bare_field(field) {
            self.out.push(' ');
            return crate::with_stack(|| self.field(inner, aligned));
        }
        let gap = if aligned { CELL } else { ' ' };
        self.out.push(gap);
        self.in_level(|this| this.expr(&field.value, 0, 1));
        for (at, attribute) in field.attributes.iter().enumerate() {
            self.out.push(if at == 0 { gap } else { ' ' });
            self.attribute(attribute);
        }
    }

    fn label(&mut self, label: &Label) {
        match label {
            Label::Ident(name) => self.out.push_str(name),
            Label::String(name) => self.out.push_str(&quote(name)),
            Label::Dynamic(Expr { kind: ExprKind::Interpolation(parts), .. }) => {
                self.text(parts, '"', Layout::Line)
            }
            Label::Dynamic(name) => self.enclosed('(', name, ')', 1),
            Label::Pattern(alias, pattern) => {
                self.out.push('[');
                self.alias(alias.as_ref());
                self.expr(pattern, 0, 1);
                self.out.push(']');
            }
        }
    }

    fn enclosed(&mut self, open: char, expr: &Expr, close: char, depth: usize) {
        self.out.push(open);
        self.expr(expr, 0, depth);
        self.out.push(close);
    }

    /// Prints `expr` where operators below `lowest` need parentheses. Arithmetic is written without
    /// spaces at a `depth` above 1, which is inside arguments, indices and looser operators.
    fn expr(&mut self, expr: &Expr, lowest: u8, depth: usize) {
        if precedence(expr) < lowest {
            return self.enclosed('(', expr, ')', depth.saturating_sub(1).max(1));
        }
        crate::with_stack(|| match &expr.kind {
            ExprKind::Bottom => self.out.push_str("_|_"),
            ExprKind::Null => self.out.push_str("null"),
            ExprKind::Bool(value) => self.out.push_str(if *value { "true" } else { "false" }),
            ExprKind::Number(text) | ExprKind::Ident(text) => self.out.push_str(text),
            ExprKind::String(text) => self.text(&[Part::Text(text.clone())], '"', expr.layout),
            ExprKind::Interpolation(parts) => self.text(parts, '"', expr.layout),
            ExprKind::Bytes(parts) => self.text(parts, '\'', expr.layout),
            ExprKind::Struct(decls) => self.members(decls, expr.layout, false),
            ExprKind::List(items) => self.members(items, expr.layout, true),
            ExprKind::Paren(inner) => self.enclosed('(', inner, ')', depth.saturating_sub(1).max(1)),
            ExprKind::Select(base, label) => {
                self.expr(base, PRIMARY, depth);
                self.out.push('.');
                self.label(label);
            }
            ExprKind::Index(base, index) => {
                self.expr(base, PRIMARY, 1);
                self.enclosed('[', index, ']', depth + 1);
            }
            ExprKind::Slice(base, low, high) => {
                self.expr(base, PRIMARY, 1);
                self.out.push('[');
                low.iter().for_each(|low| self.expr(low, 0, depth + 1));
                let spaced = low.iter().chain(high).filter(|_| low.is_some() && high.is_some() && depth <= 1);
                let spaced = spaced.into_iter().any(|end| matches!(end.kind, ExprKind::Binary(..)));
                self.out.push_str(if spaced { " : " } else { ":" });
                high.iter().for_each(|high| self.expr(high, 0, depth + 1));
                self.out.push(']');
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, expr.layout, depth),
            ExprKind::Unary(op, operand) => {
                // After an alias, `X==~a` would read as a comparison. `cue fmt` also parts `++` and `--`.
                if self.out.ends_with(|c| "=+-".contains(c) && op.symbol().starts_with(c)) {
                    self.out.push(' ');
                }
                self.out.push_str(op.symbol());
                // `<-1` and `!=~x` would read as other operators.
                if matches!(&operand.kind, ExprKind::Unary(inner, _) if inner.symbol().starts_with('=')
                    || (op.symbol() == "<" && *inner == UnaryOp::Minus))
                {
                    self.out.push(' ');
                }
                self.expr(operand, UNARY, depth);
            }
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right, depth),
            ExprKind::Alias(name, value) => {
                self.alias(Some(name));
                self.expr(value, 0, depth);
            }
        })
    }

    fn call(&mut self, callee: &Expr, arguments: &[Expr], layout: Layout, depth: usize) {
        let depth = depth + usize::from(arguments.len() > 1);
        self.expr(callee, PRIMARY, depth);
        self.out.push('(');
        for (at, argument) in arguments.iter().enumerate() {
            self.out.push_str(if at > 0 { "," } else { "" });
            if argument.on_new_line && !self.flat {
                self.newline();
            } else if at > 0 {
                self.out.push(' ');
            }
            self.expr(argument, 0, depth);
        }
        if layout == Layout::Block && !self.flat && !arguments.is_empty() {
            self.out.push(',');
            self.newline();
        }
        self.out.push(')');
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr, depth: usize) {
        let level = op.precedence();
        let would_fuse = matches!(&right.kind, ExprKind::Unary(sign, _)
            if matches!((op.symbol(), sign.symbol()), ("+", "+") | ("-", "-") | ("/", "*")));
        let tight = level >= 6 && depth > 1 && !would_fuse;
        let same_level = precedence(left) == level;
        self.expr(left, level, depth + usize::from(!same_level));
        self.out.push_str(if tight { "" } else { " " });
        self.out.push_str(op.symbol());
        if right.on_new_line && !self.flat {
            self.newline();
        } else if !tight {
            self.out.push(' ');
        }
        self.expr(right, level + 1, depth + 1);
    }

    fn text(&mut self, parts: &[Part], quote: char, layout: Layout) {
        let block = layout == Layout::Block && !self.flat;
        let texts =
            || parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None });
        // Guards keep backslashes readable, as in regular expressions, and the many quotes of JSON.
        let count = |mark: char| texts().map(|text| text.matches(mark).count()).sum::<usize>();
        let has_many_quotes = !block && count(quote) > FEW_QUOTES + parts.len() + count('\n');
        let guarded = (count('\\') > 0 && parts.len() == 1 || has_many_quotes)
            && texts().all(|text| !text.contains("\\#") && !text.contains(&format!("{quote}#")))
            && !matches!(parts.first(), Some(Part::Text(text)) if text.starts_with(quote))
            && !parts.iter().any(|part| matches!(part, Part::Byte(_)));
        let hashes = if guarded { "#" } else { "" };
        let quotes = quote.to_string().repeat(if block { 3 } else { 1 });
        let _ = write!(self.out, "{hashes}{quotes}");
        self.indent += 1;
        let mut line_start = block;
        self.out.extend(block.then_some(TEXT_BREAK));
        for part in parts {
            let mut begin = |printer: &mut Printer, breaks: bool| {
                if std::mem::replace(&mut line_start, breaks) && !breaks {
                    printer.out.extend(std::iter::repeat_n('\t', printer.indent));
                }
            };
            match part {
                Part::Text(text) => {
                    for (at, c) in text.char_indices() {
                        begin(self, block && c == '\n');
                        let harmless = c == quote && !text[at..].starts_with(&quotes);
                        if block && c == '\n' {
                            self.out.push(TEXT_BREAK);
                        } else if block && (c == '\t' || harmless) {
                            self.out.push(c);
                        } else {
                            escape(&mut self.out, c, quote, hashes);
                        }
                    }
                }
                Part::Byte(byte) => {
                    begin(self, false);
                    let _ = write!(self.out, "\\x{byte:02x}");
                }
                Part::Expr(hole) => {
                    begin(self, false);
                    let flat = std::mem::replace(&mut self.flat, true);
                    self.out.extend(["\\", hashes]);
                    self.enclosed('(', hole, ')', 2);
                    self.flat = flat;
                }
            }
        }
        if block {
            self.out.push(TEXT_BREAK);
            self.out.extend(std::iter::repeat_n('\t', self.indent));
        }
        self.indent -= 1;
        let _ = write!(self.out, "{quotes}{hashes}");
    }
}

fn precedence(expr: &Expr) -> u8 {
    match &expr.kind {
        ExprKind::Binary(op, ..) => op.precedence(),
        ExprKind::Unary(..) => UNARY,
        _ => PRIMARY,
    }
}

fn has_comments(decl: &Decl) -> bool {
    !decl.trivia.above.is_empty() || decl.trivia.beside.is_some()
}

/// The inner field of `a: b: 1`.
fn bare_field(field: &Field) -> Option<&Field> {
    let ExprKind::Struct(decls) = &field.value.kind else { return None };
    match decls.as_slice() {
        [decl @ Decl { kind: DeclKind::Field(inner), .. }]
            if field.value.layout == Layout::Bare && field.attributes.is_empty() && !has_comments(decl) =>
        {
            Some(inner)
        }
        _ => None,
    }
}

/// Neighbours line up if they have the same shape: the number of labels before a simple value.
fn shape(decl: &Decl) -> Option<usize> {
    match &decl.kind {
        DeclKind::Field(field) => {
            let chain = || std::iter::successors(Some(&**field), |field| bare_field(field));
            chain().last().filter(|last| !stands_apart(&last.value)).map(|_| chain().count())
        }
        DeclKind::Embed(value) if !stands_apart(value) => Some(0),
        _ => None,
    }
}

/// Whether a value has brackets or is a text of several lines, so that its field lines up with no other.
fn stands_apart(expr: &Expr) -> bool {
    crate::with_stack(|| match &expr.kind {
        ExprKind::Struct(_) | ExprKind::List(_) => true,
        ExprKind::String(_) => expr.layout == Layout::Block,
        ExprKind::Paren(inner)
        | ExprKind::Unary(_, inner)
        | ExprKind::Select(inner, _)
        | ExprKind::Index(inner, _) => stands_apart(inner),
        ExprKind::Binary(_, left, right) => stands_apart(right) || stands_apart(left),
        ExprKind::Call(_, arguments) => arguments.iter().any(stands_apart),
        _ => false,
    })
}

/// Replaces the marks with padding.
fn align(text: &str) -> String {
    let mut lines: Vec<String> = text.split('\n').map(String::from).collect();
    let indent = |line: &str| line.bytes().take_while(|&byte| byte == b'\t').count();
    let width = |line: &str| line.chars().take_while(|&c| c != CELL).filter(|&c| c != SECTION).count();
    let mut at = 0;
    while at < lines.len() {
        if !lines[at].contains(CELL) {
            at += 1;
            continue;
        }
        let joins = |line: &&String| {
            indent(line) == indent(&lines[at]) && line.contains(CELL) && !line.contains(SECTION)
        };
        let end = at + 1 + lines[at + 1..].iter().take_while(joins).count();
        let widest = lines[at..end].iter().map(|line| width(line)).max();
        for line in &mut lines[at..end] {
            let padding = (widest.unwrap_or(0) + 1).saturating_sub(width(line));
            *line = line.replacen(CELL, &" ".repeat(padding), 1);
        }
    }
    lines.join("\n").replace(SECTION, "").replace(TEXT_BREAK, "\n")
}
