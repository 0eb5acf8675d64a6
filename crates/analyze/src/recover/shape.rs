//! What can be told about a text without cutting it into lines.

use super::Recovery;
use cuechart_term::Function;
use cuechart_term::{Head, Id, Monoid};

impl Recovery<'_> {
    /// Whether `test` holds for some piece of the text, looking through its control flow.
    pub(super) fn any_piece(&self, text: Id, test: impl Fn(&Head) -> bool) -> bool {
        let (mut pending, mut seen) = (vec![text], rustc_hash::FxHashSet::default());
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            let (head, args) = (self.ir.head(id), self.ir.args(id));
            if test(head) {
                return true;
            }
            match head {
                Head::If | Head::For(_) => pending.extend(&args[1..]),
                Head::Join(_) => pending.extend(args.iter()),
                Head::Helper(_) | Head::Hang(_) | Head::Sure => pending.push(args[0]),
                Head::Call(Function::Trim) => pending.push(args[0]),
                _ => {}
            }
        }
        false
    }

    /// Whether the template's own text may put a space at the start.
    pub(super) fn may_start_with_space(&self, text: Id) -> bool {
        let follow = |id: Id| match self.ir.head(id) {
            Head::If | Head::For(_) => usize::MAX,
            Head::Join(_) | Head::Helper(_) | Head::Hang(_) | Head::Sure => 1,
            _ => 0,
        };
        self.ir
            .reachable(&[text], follow)
            .into_iter()
            .any(|id| self.ir.as_str(id).is_some_and(|text| text.starts_with(' ')))
    }

    pub(super) fn is_multiline(&self, text: Id) -> bool {
        self.any_piece(text, |head| matches!(head, Head::Str(text) if text.contains('\n')))
    }

    /// Whether the text holds YAML's own syntax, beyond that of a plain scalar.
    pub(super) fn is_structured(&self, text: Id) -> bool {
        self.any_piece(text, |head| match head {
            Head::Str(text) => text.lines().map(str::trim).any(|line| {
                line.contains(": ")
                    || line.ends_with(':')
                    || line.starts_with(['-', '|', '>', '#', '[', '{', '"', '\''])
            }),
            Head::Hang(_) => true,
            Head::Call(name) => name.prints_data(),
            _ => false,
        })
    }

    /// Whether the text, and then whatever follows it, always starts a new line. `next` says that
    /// of what follows.
    pub(super) fn breaks(&self, text: Id, next: bool) -> bool {
        let args = self.ir.args(text);
        match self.ir.head(text) {
            Head::Str(text) => {
                let text = if self.is_exact { text.as_str() } else { text.trim_start_matches(' ') };
                if text.is_empty() { next } else { text.starts_with(['\n', '\r']) }
            }
            Head::If => self.breaks(args[1], next) && self.breaks(args[2], next),
            Head::For(_) => next && self.breaks(args[1], true),
            Head::Helper(_) | Head::Hang(_) | Head::Sure => self.breaks(args[0], next),
            Head::Join(_) => {
                // Only a piece that may be empty lets the later ones decide.
                for &piece in args.iter() {
                    if !self.breaks(piece, true) {
                        return false;
                    }
                    if self.breaks(piece, false) {
                        return true;
                    }
                }
                next
            }
            _ => false,
        }
    }

    /// The text without the white space that it is certain to start with.
    pub(super) fn trim_start(&mut self, text: Id) -> Id {
        let args = self.ir.args(text);
        match self.ir.head(text).clone() {
            Head::Str(text) => self.ir.str(text.trim_start()),
            Head::Join(Monoid::Text) => {
                let mut pieces = args.to_vec();
                let may_vanish = |arm: &Id| self.ir.as_str(*arm).is_some_and(|text| text.trim().is_empty());
                if *self.ir.head(pieces[0]) == Head::If && self.ir.args(pieces[0]).iter().any(may_vanish) {
                    return text;
                }
                pieces[0] = self.trim_start(pieces[0]);
                let is_gone = self.ir.is_empty(pieces[0]);
                let rest = self.ir.text(&pieces);
                if is_gone { self.trim_start(rest) } else { rest }
            }
            Head::If => {
                let (then, otherwise) = (self.trim_start(args[1]), self.trim_start(args[2]));
                self.ir.choose(args[0], then, otherwise)
            }
            head @ (Head::Helper(_) | Head::Hang(_)) => {
                let mut args = args.to_vec();
                args[0] = self.trim_start(args[0]);
                self.ir.build(head, &args)
            }
            _ => text,
        }
    }
}
