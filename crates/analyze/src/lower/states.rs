//! Joining the states that the two arms of a condition leave, and seeing through the writes that pile up in them.

use cuechart_data::Kinds;
use cuechart_term::{Head, Id, Input, Monoid};

use super::Lowerer;
use super::store::State;

/// How many levels of a choice between other things are looked through.
const MAX_CHOICES: usize = 4;

impl Lowerer<'_> {
    /// Joins the state after a condition's first arm with the present one, from its second.
    pub(super) fn join_states(&mut self, condition: Id, mut then: State) {
        let differs = |position: &usize| then.variables[*position].1 != self.state.variables[*position].1;
        let changed: Vec<usize> = (0..then.variables.len()).filter(differs).collect();
        let fused: Vec<Option<Id>> =
            changed.iter().map(|&position| self.fused(condition, &mut then, position)).collect();
        for (position, fused) in changed.into_iter().zip(fused) {
            let ((name, first), second) = (&then.variables[position], self.state.variables[position].1);
            let joined = fused.unwrap_or_else(|| self.ir.choose(condition, *first, second));
            self.name(joined, name);
            self.state.variables[position].1 = joined;
        }
        let mut cells: Vec<u32> = then.written.keys().chain(self.state.written.keys()).copied().collect();
        cells.sort_unstable();
        cells.dedup();
        for cell in cells {
            let first = then.written.get(&cell).copied().unwrap_or(self.cells[cell as usize]);
            let second = self.cell(cell);
            if first != second {
                let joined = self.either(condition, first, second);
                self.state.written.insert(cell, joined);
            }
        }
    }

    /// A choice between two states of a dict. Where they differ only in keys that both have, the choice moves to those
    /// keys, so that reading any other need not pass through it.
    pub(super) fn either(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        let split = |this: &Self, map: Id| -> (Vec<Id>, Vec<Id>) {
            let mut pieces = this.ir.pieces(Monoid::Map, map);
            let is_entry = |piece: &&Id| {
                *this.ir.head(**piece) == Head::Entry && this.ir.is_constant(this.ir.arg(**piece, 0))
            };
            let entries = pieces.split_off(pieces.len() - pieces.iter().rev().take_while(is_entry).count());
            (pieces, entries.into_iter().map(|entry| this.ir.arg(entry, 0)).collect())
        };
        let ((mut pieces, first), (base, second)) = (split(self, then), split(self, otherwise));
        let is_values = |piece: &Id| {
            *self.ir.head(*piece) == Head::Input(Input::Root) || self.ir.values_path(*piece).is_some()
        };
        let are_maps = self.ir.kinds(then) == Kinds::MAP && self.ir.kinds(otherwise) == Kinds::MAP;
        if self.ir.as_bool(condition).is_some()
            || !are_maps
            || pieces != base
            || !pieces.first().is_some_and(is_values)
        {
            return self.ir.choose(condition, then, otherwise);
        }
        let base = self.ir.join(Monoid::Map, &base);
        for &key in first.iter().chain(second.iter().filter(|key| !first.contains(key))) {
            let [own, new, old] = [base, then, otherwise].map(|map| self.ir.get(map, key));
            let is_there = self.ir.kinds(own) == Kinds::MAP || self.ir.default_of(own).is_some();
            pieces.push(if is_there || first.contains(&key) && second.contains(&key) {
                let value = if new == old { new } else { self.either(condition, new, old) };
                self.ir.entry(key, value)
            } else {
                let (test, value) =
                    if first.contains(&key) { (condition, new) } else { (self.ir.not(condition), old) };
                let entry = self.ir.entry(key, value);
                self.ir.when(Monoid::Map, test, entry)
            });
        }
        self.ir.join(Monoid::Map, &pieces)
    }

    /// A term with the same kind and the same keys. A write deep in the values changes neither for the maps above it,
    /// so tests of those need not depend on whether it was made.
    pub(super) fn outline(&mut self, value: Id) -> Id {
        self.outline_within(value, MAX_CHOICES)
    }

    fn outline_within(&mut self, value: Id, depth: usize) -> Id {
        let args = self.ir.args(value);
        match self.written_part(value) {
            Some((part, true)) => part,
            None if depth > 0
                && *self.ir.head(value) == Head::If
                && self.ir.kinds(value).may_be(Kinds::MAP) =>
            {
                let [then, otherwise] = [args[1], args[2]].map(|arm| self.outline_within(arm, depth - 1));
                if [then, otherwise] == args[1..] { value } else { self.ir.choose(args[0], then, otherwise) }
            }
            _ => value,
        }
    }

    /// The part of the values that a term is after some writes, and whether those only went into the maps under it.
    pub(super) fn written_part(&mut self, value: Id) -> Option<(Id, bool)> {
        if let Some(&known) = self.written_parts.get(&value) {
            return known;
        }
        let args = self.ir.args(value);
        let found = match self.ir.head(value) {
            Head::If => match (self.written_part(args[1]), self.written_part(args[2])) {
                (Some(then), Some(otherwise)) if then.0 == otherwise.0 => {
                    Some((then.0, then.1 && otherwise.1))
                }
                _ => None,
            },
            Head::Join(Monoid::Map) if args.len() > 1 => self.written_part(args[0]).map(|(part, is_deep)| {
                let is_inner = |&piece: &Id| {
                    *self.ir.head(piece) == Head::Entry && {
                        let field = self.ir.get(part, self.ir.arg(piece, 0));
                        let value = self.ir.arg(piece, 1);
                        // Setting a key to itself may add the key.
                        value != field && self.written_part(value).is_some_and(|(own, _)| own == field)
                    }
                };
                (part, is_deep && args[1..].iter().all(is_inner))
            }),
            Head::Sure if *self.ir.head(args[0]) != Head::Get => self.written_part(args[0]),
            _ => self.ir.values_path(value).map(|_| (value, true)),
        };
        self.written_parts.insert(value, found);
        found
    }
}
