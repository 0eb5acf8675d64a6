//! `include` and `template`.

use cuechart_data::{Span, Str};
use cuechart_term::Function;

use super::store::ROOT;
use super::{Lifted, Lowerer, Unliftable};
use crate::effects;
use cuechart_term::{Head, Id, Input, Monoid, Style};

/// A template may be entered again through a default that calls it; more often is recursion.
const MAX_REENTRIES: usize = 3;
const MAX_CALL_DEPTH: usize = 100;

impl Lowerer<'_> {
    pub(super) fn include(&mut self, name: Id, dot: Id, span: Span) -> Lifted {
        let name = self.show(Style::Action, name);
        let choice = self.ir.peel(name);
        if *self.ir.head(choice) == Head::If && self.ir.has_constant_arms(choice, 0) {
            let names = self.ir.args(choice);
            return self.branch(
                names[0],
                |this| this.include(names[1], dot, span),
                |this| this.include(names[2], dot, span),
            );
        }
        let Some(known) = self.known_text(name) else {
            let why =
                Unliftable::new("the name of the included template depends on the values".to_owned(), span);
            return Ok(self.keep(name, dot, why));
        };
        self.check_conflict()?;
        let is_outermost = !self.is_running(&known);
        match self.attempt(|this| this.inline(&known, dot, span)) {
            Err(why)
                if why.recursive.as_ref().is_none_or(|recursive| *recursive == known && is_outermost)
                    && self.calls.len() < why.depth =>
            {
                let name = self.ir.str(&known);
                Ok(self.keep(name, dot, why))
            }
            outcome => outcome,
        }
    }

    pub(super) fn is_running(&self, name: &str) -> bool {
        self.calls.iter().any(|call| call.name == name)
    }

    pub(super) fn is_own_file(&self, name: &str) -> bool {
        self.unit.templates.iter().any(|template| template.name == name && template.is_manifest())
    }

    fn inline(&mut self, name: &Str, dot: Id, span: Span) -> Lifted {
        // Helm fails here, so no values that reach this call have a result to agree with.
        let Some(define) = self.defines.get(name) else { return Ok(self.ir.str("")) };
        let entries = self.calls.iter().filter(|call| call.name == *name).count();
        if entries >= MAX_REENTRIES || self.calls.len() >= MAX_CALL_DEPTH {
            let reason = format!("{name} calls itself");
            return Err(Unliftable {
                recursive: (entries > 0).then(|| name.clone()),
                ..Unliftable::new(reason, span)
            });
        }
        // Naming its arguments reads none of them yet.
        let arguments = self.arguments(dot);
        self.conflict = None;
        // A helper is printed once for all its callers, so it may rely only on what is known of its
        // own arguments.
        let bare: Vec<Id> = arguments.iter().map(|&(_, value)| self.ir.bare(value)).collect();
        let own = self.filled.iter().copied().filter(|known| bare.contains(known)).collect();
        let outer = std::mem::replace(&mut self.filled, own);
        self.enter(name.clone(), span);
        let refusals = self.refusals.len();
        let (before, dot_before, writes) = (self.state.clone(), self.cell(ROOT), self.writes.len());
        self.recall(name);
        let mut text = self.run(define.body(), dot)?;
        if arguments.is_empty()
            && !self.is_own_file(name)
            && self.learn_memory(name, dot_before, writes, text)
        {
            // Its draw is now named after the helper alone.
            self.state = before;
            self.refusals.truncate(refusals);
            text = self.run(define.body(), dot)?;
        }
        if self.is_own_file(name) && dot == self.root() {
            // The file makes these checks when it runs by itself.
            self.refusals.truncate(refusals);
        }
        self.calls.pop();
        self.filled = outer;
        let entries: Vec<Id> = arguments.iter().map(|&(key, value)| self.ir.entry(key, value)).collect();
        let arguments = self.ir.raw(Head::Join(Monoid::Map), &entries);
        Ok(self.ir.helper(name, text, arguments))
    }

    /// The named parts of a helper's dot: the candidates for its parameters.
    fn arguments(&mut self, dot: Id) -> Vec<(Id, Id)> {
        let contents = self.contents(dot);
        let pieces = self.ir.pieces(Monoid::Map, contents);
        let is_root = |this: &Self, piece: Id| *this.ir.head(piece) == Head::Input(Input::Root);
        let mut found = Vec::new();
        if pieces.iter().any(|&piece| is_root(self, piece) || *self.ir.head(piece) == Head::Entry) {
            let is_context = pieces.iter().any(|&piece| is_root(self, piece));
            for piece in pieces {
                let key = (*self.ir.head(piece) == Head::Entry).then(|| self.ir.arg(piece, 0));
                let name = key
                    .and_then(|key| self.ir.as_str(key))
                    .filter(|name| !is_context || *name != "Values")
                    .cloned();
                if let Some(name) = name {
                    self.add_argument(&name, self.ir.arg(piece, 1), &mut found);
                }
            }
        } else {
            self.add_argument("arg", dot, &mut found);
        }
        found
    }

    fn add_argument(&mut self, name: &str, value: Id, found: &mut Vec<(Id, Id)>) {
        let contents = self.contents(value);
        if self
            .ir
            .pieces(Monoid::Map, contents)
            .iter()
            .any(|&piece| *self.ir.head(piece) == Head::Input(Input::Root))
        {
            return;
        }
        let items = self.ir.pieces(Monoid::List, contents);
        if !items.is_empty() && items.iter().all(|&item| *self.ir.head(item) == Head::Item) {
            for (position, item) in items.into_iter().enumerate() {
                self.add_argument(&format!("{name}{}", position + 1), self.ir.arg(item, 0), found);
            }
            return;
        }
        let value = self.read(value);
        if !self.ir.is_constant(value) && !matches!(self.ir.head(value), Head::Input(_)) {
            found.push((self.ir.str(name), value));
        }
    }

    /// A call of the native engine on a named template, whose writes are lost.
    pub(super) fn keep(&mut self, name: Id, dot: Id, why: Unliftable) -> Id {
        if std::env::var("S").is_ok() { eprintln!("KEEP {:.60} {} {}", self.ir.display(name), why.reason, why.span.start); } // DEBUG
 let call = self.run_natively(name, dot, why);
        let parts: Vec<Str> = self
            .ir
            .pieces(Monoid::Text, name)
            .iter()
            .filter_map(|&part| self.ir.as_str(part).cloned())
            .collect();
        let (is_whole, defines) = (self.ir.as_str(name).is_some(), self.defines);
        let matches = |own: &str| {
            if is_whole {
                own == parts.concat()
            } else {
                parts.iter().all(|part| own.contains(part.as_str()))
            }
        };
        let written =
            self.effects.entry(parts.join("*").into()).or_insert_with(|| effects::writes(defines, matches));
        for keys in written.clone() {
            let keys: Vec<Id> = keys.iter().map(|key| self.ir.str(key)).collect();
            self.make_stale_in(dot, &keys);
        }
        call
    }

    pub(super) fn run_natively(&mut self, name: Id, dot: Id, why: Unliftable) -> Id {
        let dot = self.snapshot(dot);
        let call = self.ir.call(Function::Include, &[name, dot]);
        self.kept.entry(call).or_insert(why);
        call
    }

    /// The objects of the file whose text this is. Their digest changes whenever that of the text
    /// does, and needs no second copy of the file.
    pub(super) fn objects_of_file(&mut self, text: Id) -> Option<Id> {
        let Head::Helper(name) = self.ir.head(text).clone() else { return None };
        let is_plain = self.ir.is_empty(self.ir.arg(text, 1)) && self.ir.free(text).is_empty();

        (is_plain && self.is_own_file(&name) && !self.is_exact && name != self.file)
            .then(|| self.ir.raw(Head::Objects(name), &[]))
    }
}
