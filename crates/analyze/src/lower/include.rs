//! `include` and `template`.

use cuechart_data::{Kinds, Span, Str};
use cuechart_term::Function;
use rustc_hash::FxHashMap;

use super::store::ROOT;
use super::{Lifted, Lowerer, Unliftable};
use crate::calls::{Calls, Pattern};
use crate::effects::{self, Write};
use cuechart_term::{Head, Id, Monoid, Style};

/// A template may be entered again through a default that calls it; more often is recursion.
const MAX_REENTRIES: usize = 3;
const MAX_CALL_DEPTH: usize = 100;
/// An include that could name more templates than this stays one.
const MAX_CANDIDATES: usize = 32;
/// A helper stays a template if it adds more terms than this, and more than one for so many bytes of its text.
const MAX_TERMS: usize = 1200;
const BYTES_PER_TERM: usize = 3;
/// A helper that took more work than this to fail is not tried again at its other calls.
const COSTLY_STEPS: usize = 2000;

impl Lowerer<'_> {
    pub(super) fn include(&mut self, name: Id, dot: Id, span: Span) -> Lifted {
        let name = self.show(Style::Action, name);
        let choice = self.spread_choice(name);
        if *self.ir.head(choice) == Head::If && self.ir.has_constant_arms(choice, 0) {
            let names = self.ir.args(choice);
            return self.branch(
                names[0],
                |this| this.include(names[1], dot, span),
                |this| this.include(names[2], dot, span),
            );
        }
        let Some(known) = self.known_text(name) else { return self.include_by_value(name, dot, span) };
        self.check_conflict()?;
        if let Some(call) = self.inner_call(&known, dot, span) {
            return call;
        }
        let (is_outermost, steps) = (!self.is_running(&known), self.steps);
        match self.attempt(|this| this.inline_if_small(&known, dot, span)) {
            Err(why)
                if why.recursive.as_ref().is_none_or(|recursive| *recursive == known && is_outermost)
                    && self.calls.len() < why.depth =>
            {
                let call = why.recursive.as_ref().and_then(|_| self.outer_call(&known, dot, &why).ok());
                if why.recursive.is_none() && self.steps - steps > COSTLY_STEPS {
                    self.given_up.insert(known.clone(), why.clone());
                }
                let name = self.ir.str(&known);
                Ok(call.unwrap_or_else(|| self.keep(name, dot, why)))
            }
            outcome => outcome,
        }
    }

    /// A text of constants and a choice between constants, as a choice between whole texts.
    fn spread_choice(&mut self, text: Id) -> Id {
        let mut pieces = self.ir.pieces(Monoid::Text, self.ir.peel(text));
        let open: Vec<usize> = (0..pieces.len()).filter(|&at| !self.ir.is_constant(pieces[at])).collect();
        let [at] = open[..] else { return self.ir.peel(text) };
        let choice = self.ir.peel(pieces[at]);
        if *self.ir.head(choice) != Head::If || !self.ir.has_constant_arms(choice, 0) {
            return self.ir.peel(text);
        }
        let args = self.ir.args(choice);
        let [then, otherwise] = [args[1], args[2]].map(|arm| {
            pieces[at] = arm;
            let whole = self.ir.text(&pieces);
            self.spread_choice(whole)
        });
        self.ir.raw(Head::If, &[args[0], then, otherwise])
    }

    /// An include whose name depends on the values is a choice among the templates that it could name.
    fn include_by_value(&mut self, name: Id, dot: Id, span: Span) -> Lifted {
        let mut candidates = Pattern::of_term(self.ir, name).names(self.defines);
        // A file that leads back here would never end.
        candidates.retain(|candidate| {
            let mut calls = Calls::default();
            if self.defines[candidate].is_file() {
                calls.add(Pattern::exactly(candidate), self.defines);
            }
            !calls.reached.iter().any(|name| self.is_running(name) || *name == self.file)
                && (self.is_own_file(candidate) || !self.defines[candidate].is_file())
        });
        let has_pattern = self.ir.pieces(Monoid::Text, self.ir.peel(name)).len() > 1;
        if candidates.len() > MAX_CANDIDATES || !has_pattern {
            let why =
                Unliftable::new("the name of the included template depends on the values".to_owned(), span);
            return Ok(self.keep(name, dot, why));
        }
        self.include_one_of(&Vec::from_iter(candidates), name, dot, span)
    }

    fn include_one_of(&mut self, candidates: &[Str], name: Id, dot: Id, span: Span) -> Lifted {
        let Some((first, others)) = candidates.split_first() else {
            let (always, start) = (self.ir.bool(true), self.ir.str("the package has no template "));
            let message = self.ir.text(&[start, name]);
            self.refuse(always, message);
            return Ok(self.ir.str(""));
        };
        let first = self.ir.str(first);
        let is_it = self.ir.equal(name, first);
        self.branch(
            is_it,
            |this| this.include(first, dot, span),
            |this| this.include_one_of(others, name, dot, span),
        )
    }

    pub(super) fn is_running(&self, name: &str) -> bool {
        self.calls.iter().any(|call| call.name == name)
    }

    pub(super) fn is_own_file(&self, name: &str) -> bool {
        self.unit.templates.iter().any(|template| template.name == name && template.is_manifest())
    }

    /// Loops over written-out data are unrolled, which can turn a short helper into thousands of lines. Those are
    /// neither read nor run as fast as the helper.
    fn inline_if_small(&mut self, name: &Str, dot: Id, span: Span) -> Lifted {
        if let Some(why) = self.given_up.get(name) {
            return Err(Unliftable::new(why.reason.clone(), why.span));
        }
        let (start, outer) = (self.ir.count(), std::mem::take(&mut self.added_by_calls));
        let text = self.inline(name, dot, span);
        let added = self.ir.count() - start;
        let own = added.saturating_sub(std::mem::replace(&mut self.added_by_calls, outer + added));
        let (text, defines) = (text?, self.defines);
        let is_swollen = |terms: usize| {
            terms > MAX_TERMS
                && defines.get(name).is_some_and(|define| terms > define.text(name).len() / BYTES_PER_TERM)
        };
        if is_swollen(own)
            && is_swollen(
                self.ir.terms(&[text]).into_iter().filter(|term| term.index() >= start).count().min(own),
            )
        {
            let why = Unliftable::new(format!("{name} would be far longer as CUE"), span);
            self.given_up.insert(name.clone(), why.clone());
            return Err(why);
        }
        Ok(text)
    }

    fn inline(&mut self, name: &Str, dot: Id, span: Span) -> Lifted {
        // Helm fails here, so no values that reach this call have a result to agree with.
        let Some(define) = self.defines.get(name) else {
            self.always_fails |= self.conditions.iter().all(|&test| self.ir.as_bool(test).is_some());
            return Ok(self.ir.str(""));
        };
        let entries = self.calls.iter().filter(|call| call.name == *name).count();
        if entries >= MAX_REENTRIES || self.calls.len() >= MAX_CALL_DEPTH {
            let reason = format!("{name} calls itself");
            return Err(Unliftable {
                recursive: (entries > 0).then(|| name.clone()),
                ..Unliftable::new(reason, span)
            });
        }
        // Naming its arguments reads none of them yet.
        let offers = self.without_leaks(|this| this.offers(dot));
        let arguments: Vec<_> = offers.iter().filter(|&&offer| self.is_argument(offer)).copied().collect();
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
        if !self.is_own_file(name) {
            self.mark_checks(name, refusals, &offers);
        }
        Ok(self.mark(name, text, &offers))
    }

    /// A call of the native engine on a named template, whose writes are lost.
    pub(super) fn keep(&mut self, name: Id, dot: Id, why: Unliftable) -> Id {
        let call = self.run_natively(name, dot, why);
        for name in Pattern::of_term(self.ir, name).names(self.defines) {
            for write in self.writes_of(&name) {
                let path: Vec<Id> = write.dict.iter().map(|key| self.ir.str(key)).collect();
                let key = write.key.map(|key| self.ir.str(&key));
                self.make_stale_in(dot, &path, key);
            }
        }
        call
    }

    pub(super) fn writes_of(&mut self, name: &Str) -> Vec<Write> {
        self.effects.entry(name.clone()).or_insert_with(|| effects::writes(self.defines, name)).clone()
    }

    pub(super) fn run_natively(&mut self, name: Id, dot: Id, why: Unliftable) -> Id {
        let dot = self.snapshot(dot);
        self.refuse_null_writes(dot);
        let call = self.ir.call(Function::Include, &[name, dot]);
        self.kept.entry(call).or_insert(why);
        call
    }

    /// A text in which each other file of the chart is replaced by its objects. Its digest changes whenever that of the
    /// text does, and needs no second copy of the file.
    pub(super) fn with_objects(&mut self, text: Id) -> Id {
        let mut objects = FxHashMap::default();
        let is_file = |this: &Self, id: Id| matches!(this.ir.head(id), Head::Helper(name) if this.is_own_file(name) && *name != this.file);
        let follow = |id: Id| {
            if matches!(self.ir.head(id), Head::Helper(_)) {
                usize::from(!is_file(self, id))
            } else {
                usize::MAX
            }
        };
        for term in self.ir.reachable(&[text], follow) {
            let Head::Helper(name) = self.ir.head(term).clone() else { continue };
            let offers = self.ir.pieces(Monoid::Map, self.ir.arg(term, 1));
            let is_plain =
                !offers.iter().any(|&offer| self.is_argument((self.ir.arg(offer, 0), self.ir.arg(offer, 1))));
            if is_file(self, term) && is_plain && self.ir.free(term).is_empty() && !self.is_exact {
                let (all, zero) = (self.ir.raw(Head::Objects(name), &[]), self.ir.int(0));
                let is_text = self.ir.kinds(term) == Kinds::STRING;
                objects.insert(
                    term,
                    if is_text { self.ir.call(Function::ToJson, &[all]) } else { self.ir.get(all, zero) },
                );
            }
        }
        if objects.is_empty() { text } else { self.ir.replace(text, &mut objects, &|_, _| true) }
    }
}
