//! Whether the pieces of a map can be written one after the other, which needs their keys to differ.

use rustc_hash::FxHashMap;

use cuechart_term::{Function, Head, Id, Known, Monoid, Style};

use super::Writer;
use crate::go::Go;

/// A piece of a map that has no pieces itself.
pub struct Leaf {
    pub piece: Id,
    pub known: Known,
    pub guards: Vec<Id>,
    /// The loops around it.
    pub loops: Vec<Id>,
}

impl Writer<'_> {
    pub(super) fn leaves(&mut self, map: Id) -> Vec<Leaf> {
        let mut pending =
            vec![Leaf { piece: map, known: Known::default(), guards: Vec::new(), loops: Vec::new() }];
        let mut leaves = Vec::new();
        while let Some(leaf) = pending.pop() {
            let args = self.terms.args(leaf.piece);
            let inner = |piece: Id| Leaf {
                piece,
                known: leaf.known.clone(),
                guards: leaf.guards.clone(),
                loops: leaf.loops.clone(),
            };
            match self.terms.head(leaf.piece) {
                Head::Call(Function::Fail) => {}

                Head::Join(Monoid::Map) => pending.extend(args.iter().rev().map(|&piece| inner(piece))),
                Head::For(Monoid::Map) => {
                    pending.push(Leaf { loops: [&leaf.loops[..], &args[..1]].concat(), ..inner(args[1]) })
                }
                Head::If if self.is_spread(leaf.piece) => {
                    for (guard, arm) in [(self.terms.not(args[0]), args[2]), (args[0], args[1])] {
                        let known = self.terms.assuming(&leaf.known, guard, true);
                        pending.push(Leaf {
                            known,
                            guards: [&leaf.guards[..], &[guard]].concat(),
                            ..inner(arm)
                        });
                    }
                }
                _ => leaves.push(leaf),
            }
        }
        leaves
    }

    /// Whether a choice is written as members under `if`, rather than as one value.
    pub(super) fn is_spread(&self, choice: Id) -> bool {
        let mut arms = vec![choice];
        for _ in 0..64 {
            let Some(arm) = arms.pop() else { break };
            match self.terms.head(arm) {
                Head::If if arm == choice || !self.plan.is_shared(arm) => {
                    arms.extend(&self.terms.args(arm)[1..])
                }

                Head::Entry
                | Head::Item
                | Head::Call(Function::Fail)
                | Head::For(Monoid::Map | Monoid::List) => return true,
                Head::Join(Monoid::Map | Monoid::List) if !self.terms.is_empty(arm) => return true,
                _ => {}
            }
        }
        false
    }

    pub(super) fn fixed_key(&self, leaf: &Leaf) -> Option<Id> {
        (*self.terms.head(leaf.piece) == Head::Entry)
            .then(|| self.terms.arg(leaf.piece, 0))
            .filter(|&key| self.terms.is_constant(key))
    }

    pub(super) fn has_distinct_keys(&mut self, map: Id) -> bool {
        let leaves = self.leaves(map);
        let (mut fixed, mut others): (FxHashMap<Id, Vec<&Leaf>>, Vec<&Leaf>) = Default::default();
        for (position, leaf) in leaves.iter().enumerate() {
            let key = self.fixed_key(leaf);
            let rivals: Vec<&Leaf> = match key {
                Some(key) => fixed.get(&key).into_iter().flatten().chain(&others).copied().collect(),
                None => leaves[..position].iter().collect(),
            };
            if !self.is_once_a_loop(leaf)
                || rivals.into_iter().any(|rival| self.may_meet(rival, leaf) && self.may_meet(leaf, rival))
            {
                return false;
            }
            key.map_or(&mut others, |key| fixed.entry(key).or_default()).push(leaf);
        }
        true
    }

    /// Whether no two rounds give the same key.
    fn is_once_a_loop(&self, leaf: &Leaf) -> bool {
        let [binder] = leaf.loops[..] else { return leaf.loops.is_empty() };
        let is_key = |id: Id| *self.terms.head(id) == Head::Key && self.terms.arg(id, 0) == binder;
        let is_shown_key = |id: Id| {
            is_key(id) || *self.terms.head(id) == Head::Show(Style::Action) && is_key(self.terms.arg(id, 0))
        };
        *self.terms.head(leaf.piece) == Head::Entry
            && self.terms.pieces(Monoid::Text, self.terms.arg(leaf.piece, 0)).into_iter().any(is_shown_key)
    }

    /// False if `first` is known not to have the key of `second` when both are there.
    fn may_meet(&mut self, first: &Leaf, second: &Leaf) -> bool {
        let guard = self.terms.and(&second.guards);
        let guard = self.terms.decide(&first.known, guard);
        if self.terms.as_bool(guard) == Some(false) && (first.loops.is_empty() || second.loops.is_empty()) {
            return false;
        }
        if *self.terms.head(second.piece) != Head::Entry || !second.loops.is_empty() {
            return true;
        }
        let (key, mut source) = (self.terms.arg(second.piece, 0), first.piece);
        if *self.terms.head(source) == Head::Entry {
            let own = self.terms.arg(source, 0);
            let is_same = self.terms.equal(own, key);
            let is_same = self.terms.decide(&first.known, is_same);
            if *self.terms.head(own) != Head::Key || self.terms.as_bool(is_same) == Some(false) {
                return self.terms.as_bool(is_same) != Some(false);
            }
            source = self.terms.arg(self.terms.arg(own, 0), 0);
        }
        if matches!(self.terms.head(source), Head::Apply(_)) {
            let has = self.terms.has_key(source, key);
            return self.terms.as_bool(has) != Some(false);
        }
        !self.terms.as_call(source, Function::Omit).is_some_and(|omitted| {
            self.terms.pieces(Monoid::List, omitted[1]).iter().any(|&item| self.terms.arg(item, 0) == key)
        })
    }

    /// The same map with each fixed key once, and then all other keys as one piece.
    pub(super) fn with_distinct_keys(&mut self, map: Id) -> Vec<Id> {
        let mut keys = Vec::new();
        for leaf in self.leaves(map) {
            keys.extend(self.fixed_key(&leaf).filter(|key| !keys.contains(key)));
        }
        let mut pieces = Vec::new();
        for &key in &keys {
            let (has, value) = (self.terms.has(map, key), self.terms.get(map, key));
            let entry = self.terms.entry(key, value);
            pieces.push(self.terms.when(Monoid::Map, has, entry));
        }
        let rest = self.terms.restrict(map, &keys, false);
        pieces.extend((!self.terms.is_empty(rest)).then(|| self.terms.raw(Head::As(Monoid::Map), &[rest])));
        pieces
    }
}
