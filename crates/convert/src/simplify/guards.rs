//! Tests of a map that its keys make needless, and of a collection that a loop over it does.
//!
//! A template must ask for `.http` before it reads `.http.tls`. CUE's selection with a fallback need not.

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Monoid};

use super::{Reach, Simplifier};

impl Simplifier<'_> {
    /// The pieces under a test of a map, without that test, if each stands under a test of a key in that map.
    pub(super) fn without_map_test(&mut self, choice: &[Id]) -> Option<Id> {
        let kinds = self.ir.kinds(choice[1]);
        let monoid =
            [Monoid::List, Monoid::Map, Monoid::Text].into_iter().find(|own| own.kinds() == kinds)?;
        if !self.ir.is_empty(choice[2]) || self.ir.kinds(choice[2]) != kinds {
            return None;
        }
        let mut outer = self.ir.conjuncts(choice[0]);
        let map = self.tested_map(outer.pop()?)?;
        let mut pieces = self.ir.pieces(monoid, choice[1]);
        for piece in &mut pieces {
            let (condition, inner) = self.ir.as_guarded(*piece)?;
            let condition = self.with_key_test(map, &self.ir.conjuncts(condition))?;
            *piece = self.ir.when(monoid, condition, inner);
        }
        let (outer, pieces) = (self.ir.and(&outer), self.ir.join(monoid, &pieces));
        Some(self.ir.when(monoid, outer, pieces))
    }

    /// The pieces of a choice that only asks if there is anything in the values which they go through.
    pub(super) fn without_loop_test(&mut self, choice: &[Id]) -> Option<Id> {
        let kinds = self.ir.kinds(choice[1]);
        let monoid = [Monoid::List, Monoid::Map, Monoid::Text].into_iter().find(|own| own.kinds() == kinds);
        let monoid = monoid.filter(|_| self.ir.is_empty(choice[2]) && self.ir.kinds(choice[2]) == kinds)?;
        let whole =
            if *self.ir.head(choice[1]) == Head::Sure { self.ir.arg(choice[1], 0) } else { choice[1] };
        let is_needless = self.ir.kinds(whole) == kinds
            && self.ir.pieces(monoid, whole).into_iter().all(|piece| {
                let given = match self.ir.head(piece) {
                    Head::For(_) => self.ir.arg(self.ir.arg(piece, 0), 0),
                    _ if monoid == Monoid::List => piece,
                    _ => return false,
                };
                let value = self.ir.bare(given);
                let is_filled = self.ir.truthy(value);
                // Without the test, the value must be as safe to read as with it.
                self.key(value).is_some()
                    && self.ir.kinds(value) == self.ir.kinds(given)
                    && self.ir.kinds(value).within(Kinds::COLLECTION | Kinds::NULL)
                    && self.ir.implies(is_filled, choice[0])
            });
        is_needless.then_some(whole)
    }

    /// The pieces of a map, where a field that is added only if the map before it lacks that key stands under that map.
    pub(super) fn with_fallbacks_first(&mut self, pieces: Vec<Id>) -> Vec<Id> {
        let mut sorted: Vec<Id> = Vec::new();
        for piece in pieces {
            match sorted.last().and_then(|&last| self.fallback_for(last, piece)) {
                Some(field) => sorted.insert(sorted.len() - 1, field),
                None => sorted.push(piece),
            }
        }
        sorted
    }

    fn fallback_for(&mut self, map: Id, piece: Id) -> Option<Id> {
        let (condition, field) = self.ir.as_guarded(piece)?;
        let has = self.ir.not(condition);
        let is_own_key = *self.ir.head(has) == Head::Has
            && *self.ir.head(field) == Head::Entry
            && self.ir.arg(field, 0) == self.ir.arg(has, 1);
        let asked = is_own_key.then(|| self.ir.arg(has, 0))?;
        // The map may itself stand under a test for being empty.
        let is_filled = self.ir.truthy(asked);
        let map =
            self.ir.as_guarded(map).filter(|&(test, _)| test == is_filled).map_or(map, |(_, inner)| inner);
        let [map] = self.ir.pieces(Monoid::Map, map)[..] else { return None };
        let map = self.with_true_nulls(self.ir.peel(map), Reach::Keys);
        // Without its condition, the field is computed in any case.
        let may_fail = self
            .ir
            .terms(&[field])
            .iter()
            .any(|&term| matches!(self.ir.head(term), Head::Call(_) | Head::Apply(_)));
        (map == asked && !may_fail).then_some(field)
    }

    /// The conjunction of `tests`, less each test of a map that the next one makes needless.
    pub(super) fn all_of(&mut self, tests: &[Id]) -> Id {
        let mut rest: Vec<Id> = Vec::new();
        for &test in tests.iter().rev() {
            let shorter = self.tested_map(test).and_then(|map| self.with_key_test(map, &rest));
            match shorter {
                Some(shorter) => rest = self.ir.conjuncts(shorter),
                None => rest.insert(0, test),
            }
        }
        self.ir.and(&rest)
    }

    /// The map that a test finds not to be empty, or not to be null.
    fn tested_map(&mut self, test: Id) -> Option<Id> {
        let value = match self.ir.head(test) {
            Head::Truthy => self.ir.arg(test, 0),
            Head::Not if *self.ir.head(self.ir.arg(test, 0)) == Head::Is(Kinds::NULL) => {
                self.ir.arg(self.ir.arg(test, 0), 0)
            }
            _ => return None,
        };
        let value = self.ir.as_call(value, Function::Prune).map_or(value, |pruned| pruned[0]);
        Some(self.ir.bare(value))
    }

    /// The conjunction of `tests`, if the first shows a key in `map` to be there and needs a fallback in any case.
    fn with_key_test(&mut self, map: Id, tests: &[Id]) -> Option<Id> {
        let first = self.ir.bare(*tests.first()?);
        let key = match self.ir.head(first) {
            Head::Equal if !self.ir.kinds(self.ir.arg(first, 1)).may_be(Kinds::NULL) => self.ir.arg(first, 0),
            _ => self.tested_map(first)?,
        };
        let is_loose = self.ir.shape(key).is_none_or(|shape| self.types.is_optional(shape));
        let parent = |&field: &Id| (*self.ir.head(field) == Head::Get).then(|| self.ir.arg(field, 0));
        let is_inside = std::iter::successors(parent(&key), parent).any(|outer| outer == map);
        // What else the test reads may rely on the conditions further out.
        let is_alone = self.ir.args(first).iter().skip(1).all(|&other| self.ir.is_constant(other))
            && !self
                .ir
                .terms(&[key])
                .iter()
                .any(|&term| matches!(self.ir.head(term), Head::Call(name) if *name != Function::Prune));
        (is_loose && is_inside && is_alone).then(|| self.ir.and(&[&[first], &tests[1..]].concat()))
    }
}
