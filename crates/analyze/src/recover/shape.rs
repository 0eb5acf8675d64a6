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

    /// Whether the text has no lines, quotes or other syntax of its own, and is more than one value.
    pub(super) fn is_one_word(&self, text: Id) -> bool {
        let is_quoted = self.any_piece(text, |head| *head == Head::Call(Function::Quote));
        !is_quoted
            && !self.is_multiline(text)
            && !self.is_structured(text)
            && !self.ir.has_constant_arms(text, 0)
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

    /// `{{- if a -}}` before a key glues the key to whichever line came last, which no chart means. Following each way
    /// that it could go would multiply those lines, so the values that lead there are refused.
    pub(super) fn without_glued_keys(&mut self, pieces: &[Id]) -> Vec<Id> {
        let mut pieces = pieces.to_vec();
        let mut is_after_lines = false;
        for position in 0..pieces.len() {
            let guarded = self.ir.as_guarded(pieces[position]);
            let is_glued = guarded.is_some_and(|(_, text)| {
                is_after_lines && self.starts_with_key(text) && !self.is_multiline(text)
            });
            let next = pieces[position..].iter().find_map(|&piece| self.ir.as_str(piece)?.strip_prefix('\n'));
            match guarded.zip(next).filter(|_| is_glued && !self.is_exact) {
                Some(((condition, _), next)) => {
                    let key =
                        format!("\n{}misplaced: ", &next[..next.len() - next.trim_start_matches(' ').len()]);
                    let error = self
                        .ir
                        .fail("with these values the chart would put a key at the end of another line");
                    let line = self.ir.between(&key, error, "");
                    pieces[position] = self.ir.when(Monoid::Text, condition, line);
                }
                None => {
                    is_after_lines = guarded.is_some_and(|(_, text)| {
                        self.is_multiline(text) && self.breaks(text, false) && self.ends_in_hole(text)
                    })
                }
            }
        }
        pieces
    }

    fn starts_with_key(&self, text: Id) -> bool {
        let first = self.ir.pieces(Monoid::Text, text).first().and_then(|&first| self.ir.as_str(first));
        let key = first.and_then(|first| first.split_once(": ")).map_or("", |(key, _)| key);
        !key.is_empty() && key.chars().all(char::is_alphanumeric)
    }

    fn ends_in_hole(&self, text: Id) -> bool {
        let last = self.ir.pieces(Monoid::Text, text).pop();
        last.is_some_and(|last| matches!(self.ir.head(last), Head::Show(_) | Head::Hang(_) | Head::Call(_)))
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
