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
        self.may_have(source, key)
    }

    /// A map's pieces, each with whether its keys are unknown, if those are a small part and no fixed key repeats.
    pub(super) fn sorted_pieces(&mut self, map: Id) -> Option<Vec<(Id, bool)>> {
        let mut pieces = Vec::new();
        for piece in self.terms.pieces(Monoid::Map, map) {
            let leaves = self.leaves(piece);
            pieces.push((
                piece,
                !leaves.iter().all(|leaf| self.fixed_key(leaf).is_some() || self.terms.is_wrong(leaf.piece)),
            ));
        }
        let those =
            |are_unknown: bool| pieces.iter().filter(move |own| own.1 == are_unknown).map(|own| own.0);
        let weight: usize = those(true).map(|piece| self.plan.weight(piece)).sum();
        let fixed = self.terms.join(Monoid::Map, &Vec::from_iter(those(false)));
        (2 * weight < self.plan.weight(map) && self.has_distinct_keys(fixed)).then_some(pieces)
    }

    /// False if a map is known not to have a key.
    pub(super) fn may_have(&mut self, map: Id, key: Id) -> bool {
        let args = self.terms.args(map);
        match self.terms.head(map) {
            Head::If => self.may_have(args[1], key) || self.may_have(args[2], key),
            Head::As(_) | Head::Opaque => self.may_have(args[0], key),
            Head::Call(Function::Omit) => {
                let omitted = self.terms.pieces(Monoid::List, args[1]);
                omitted.iter().all(|&item| self.terms.args(item)[..] != [key]) && self.may_have(args[0], key)
            }
            _ => {
                let has = self.terms.has_key(map, key);
                self.terms.as_bool(has) != Some(false)
            }
        }
    }

    /// A map of fixed keys, without those that `others` has.
    pub(super) fn unless_among(&mut self, map: Id, others: Id) -> Id {
        let (head, mut args) = (self.terms.head(map).clone(), self.terms.args(map).to_vec());
        let start = match head {
            Head::Entry if self.may_have(others, args[0]) => {
                let has = self.terms.raw(Head::Has, &[others, args[0]]);
                let (lacks, nothing) = (self.terms.not(has), self.terms.empty(Monoid::Map));
                return self.terms.raw(Head::If, &[lacks, map, nothing]);
            }
            Head::If | Head::For(_) => 1,
            Head::Join(_) => 0,
            _ => return map,
        };
        args[start..].iter_mut().for_each(|piece| *piece = self.unless_among(*piece, others));
        self.terms.raw(head, &args)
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
