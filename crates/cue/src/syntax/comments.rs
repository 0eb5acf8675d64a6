//! Gives each comment to a declaration: the one below it or beside it. One that stands in the middle
//! of an expression moves above the declaration that holds it, so none is lost.

use cuechart_data::Str;

use super::ast::{Decl, DeclKind, Trivia};
use super::parser::Parser;

impl Parser<'_> {
    /// Takes the comments before a declaration. Those that a blank line sets apart go to `decls`.
    pub(super) fn leading(&mut self, decls: &mut Vec<Decl>) -> Trivia {
        let mut trivia = Trivia::default();
        self.passed = 0;
        if self.comments.is_empty() {
            return Trivia { blank_before: self.token.breaks > 1, ..trivia };
        }
        let comments = self.comments.drain(..).map(|comment| (Some(comment.text), comment.breaks));
        for (text, breaks) in comments.chain([(None, self.token.breaks)]) {
            if breaks > 1 {
                if !trivia.above.is_empty() {
                    decls.push(Decl { trivia: std::mem::take(&mut trivia), ..DeclKind::Comment.into() });
                }
                trivia.blank_before = true;
            }
            trivia.above.extend(text.map(Str::from));
        }
        trivia
    }

    /// Takes the comments inside and beside the declaration that just ended.
    pub(super) fn trailing(&mut self, trivia: &mut Trivia) {
        if self.comments.is_empty() {
            return;
        }
        let passed = std::mem::take(&mut self.passed).min(self.comments.len());
        trivia.above.extend(self.comments.drain(..passed).map(|comment| Str::from(comment.text)));
        if self.comments.first().is_some_and(|comment| comment.breaks == 0) {
            trivia.beside = Some(self.comments.remove(0).text.into());
        }
    }
}
