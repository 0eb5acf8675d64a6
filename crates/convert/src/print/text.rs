//! Text: interpolations where they are readable, and joined lists where it has control flow.

use cuechart_cue::syntax::{Decl, Expr, Layout, Part};
use cuechart_data::Kinds;

use super::{Printer, builtin, library, tidy};
use cuechart_term::{Head, Id, Monoid, Style};

impl Printer<'_> {
    pub(super) fn text(&mut self, id: Id) -> Expr {
        let args = self.ir.args(id);
        match self.ir.head(id).clone() {
            Head::Hang(width) => {
                let indented = Expr::string(format!("\n{}", " ".repeat(width as usize)));
                builtin(
                    "strings",
                    "Replace",
                    vec![self.expression(args[0]), Expr::string("\n"), indented, Expr::int(-1)],
                )
            }
            Head::Show(_) if self.kinds_here(args[0]) == Kinds::STRING => self.expression(args[0]),
            Head::Show(Style::Action)
                if self.ir.kinds(args[0]) == Kinds::STRING | Kinds::NULL
                    && let Some((_, text)) = self.or_empty(args[0]) =>
            {
                text
            }
            Head::Show(Style::Action | Style::Value) if self.kinds_here(args[0]).within(Kinds::SCALAR) => {
                Expr::interpolation([Part::Expr(self.expression(args[0]))])
            }
            Head::Show(Style::Action) if let Some(field) = self.derived(id) => field,
            Head::Show(Style::Action) => library("Text", vec![("of", self.expression(args[0]))]),
            Head::Show(Style::Value) => library("ToString", vec![("of", self.expression(args[0]))]),
            Head::Show(Style::String) => self.formatted(&[id]),
            _ => {
                let mut members = self.text_members(id);
                match members.pop() {
                    Some(Decl { kind: cuechart_cue::syntax::DeclKind::Embed(only), .. })
                        if members.is_empty() =>
                    {
                        only
                    }
                    last => {
                        let list = Expr::list(members.into_iter().chain(last)).with_layout(Layout::Block);
                        builtin("strings", "Join", vec![list, Expr::string("")])
                    }
                }
            }
        }
    }

    /// The members of a list whose strings make the text.
    pub(super) fn text_members(&mut self, id: Id) -> Vec<Decl> {
        let mut members = Vec::new();
        let mut run = Vec::new();
        for piece in self.ir.pieces(Monoid::Text, id) {
            let args = self.ir.args(piece);
            let is_flow = piece == id || !self.is_named(piece);
            match self.ir.head(piece) {
                Head::For(_) if is_flow => {
                    members.extend(self.run(&std::mem::take(&mut run)));
                    members.push(self.loop_of_items(args[0], |this| vec![this.text_member(args[1])]));
                }
                Head::If if is_flow && self.ir.is_empty(args[2]) && self.spans_lines(args[1]) => {
                    members.extend(self.run(&std::mem::take(&mut run)));
                    members.push(self.guarded_text(args[0], args[1]));
                }
                _ => run.push(piece),
            }
        }
        members.extend(self.run(&run));
        members
    }

    /// A text as one member of such a list. Its own condition or loop joins the clauses around it.
    fn text_member(&mut self, text: Id) -> Decl {
        let args = self.ir.args(text);
        match self.ir.head(text).clone() {
            _ if self.is_named(text) => self.expression(text).into(),
            Head::For(_) => self.loop_of_items(args[0], |this| vec![this.text_member(args[1])]),
            Head::If if self.ir.is_empty(args[2]) => self.guarded_text(args[0], args[1]),
            _ => self.expression(text).into(),
        }
    }

    fn guarded_text(&mut self, condition: Id, text: Id) -> Decl {
        let (clauses, member) = self.guard(condition, |this| this.text_member(text));
        tidy::prefixed(clauses, member)
    }

    fn spans_lines(&self, text: Id) -> bool {
        self.ir.pieces(Monoid::Text, text).into_iter().any(|piece| match self.ir.head(piece) {
            Head::Str(text) => text.contains('\n'),
            head => matches!(head, Head::For(_) | Head::If),
        })
    }

    /// Pieces without control flow, as few strings as stay readable.
    fn run(&mut self, pieces: &[Id]) -> Vec<Decl> {
        let needs_format = |&piece: &Id| match self.ir.head(piece) {
            Head::Show(Style::String) => self.kinds_here(self.ir.arg(piece, 0)) != Kinds::STRING,
            Head::Show(Style::Value) => !self.kinds_here(self.ir.arg(piece, 0)).within(Kinds::SCALAR),
            _ => false,
        };
        if pieces.len() > 1
            && pieces.iter().any(needs_format)
            && !pieces.iter().any(|&piece| self.spans_lines(piece) && self.ir.as_str(piece).is_some())
        {
            return vec![self.formatted(pieces).into()];
        }
        let (mut members, mut parts): (Vec<Decl>, Vec<Part>) = (Vec::new(), Vec::new());
        let flush = |parts: &mut Vec<Part>, members: &mut Vec<Decl>| match std::mem::take(parts).as_slice() {
            [] => {}
            [Part::Expr(only)] => members.push(only.clone().into()),
            parts => members.push(Expr::interpolation(parts.to_vec()).into()),
        };
        for &piece in pieces {
            match self.ir.as_str(piece).cloned() {
                Some(text) => parts.push(Part::Text(text)),
                None => match self.expression(piece) {
                    hole if tidy::is_multiline(&hole) => {
                        flush(&mut parts, &mut members);
                        members.push(hole.into());
                    }
                    hole => parts.push(Part::Expr(hole)),
                },
            }
        }
        flush(&mut parts, &mut members);
        members
    }

    /// `printf`, for values that Go prints in a way of its own when they are null or of another kind.
    fn formatted(&mut self, pieces: &[Id]) -> Expr {
        let (mut format, mut values) = (String::new(), Vec::new());
        for &piece in pieces {
            match self.ir.head(piece).clone() {
                Head::Str(text) => format.push_str(&text.replace("%", "%%")),
                Head::Show(style) if style != Style::Action => {
                    format.push_str(if style == Style::String { "%s" } else { "%v" });
                    values.push(self.expression(self.ir.arg(piece, 0)));
                }
                _ => {
                    format.push_str("%s");
                    values.push(self.expression(piece));
                }
            }
        }
        library(
            "Printf",
            vec![
                ("format", Expr::string(format)),
                ("args", tidy::list(values.into_iter().map(Decl::from).collect())),
            ],
        )
    }
}
