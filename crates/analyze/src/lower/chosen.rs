//! Pure choices among dicts.
//!
//! `a | default b` reads best as a pure term, but in Go it is one of the two dicts. So the choice of their places is
//! remembered beside it, and takes over when something is written to either.

use cuechart_data::Kinds;
use cuechart_term::{Head, Id, Ir, Monoid};
use rustc_hash::FxHashMap;

use super::Lowerer;
use super::store::Place;

/// Whether a term is one of its parts, or a list of them, without a cell of its own.
fn passes_on(ir: &Ir, term: Id) -> bool {
    matches!(ir.head(term), Head::If | Head::Item | Head::Join(Monoid::List))
        && ir.kinds(term).may_be(Kinds::COLLECTION)
}

impl Lowerer<'_> {
    /// Notes that a write to `pure` goes to `places`.
    pub(super) fn remember_places(&mut self, pure: Id, places: Id) {
        if self.ir.has_place(places)
            && !self.ir.has_place(pure)
            && self.ir.kinds(pure).may_be(Kinds::COLLECTION)
        {
            self.named.insert(pure, places);
        }
    }

    /// Notes that `value` is chosen only if it is filled, which `test` tells.
    pub(super) fn note_filled_choice(&mut self, value: Id, test: Id) {
        let tests = self.places_of(value).into_iter().map(|place| (place, test));
        self.filled_choices.extend(tests);
    }

    /// Whether `known` shows that `place` was chosen for being filled. Writes have then left a dict there.
    pub(super) fn is_chosen_as_filled(&mut self, place: &Place, known: Id) -> bool {
        let tests: Vec<Id> =
            self.filled_choices.iter().filter(|(own, _)| own == place).map(|&(_, test)| test).collect();
        tests.into_iter().any(|test| self.ir.implies(known, test))
    }

    /// The pure choices that a value is, in one arm or another, or lists.
    fn choices_in(&self, value: Id) -> Vec<Id> {
        if self.named.is_empty() {
            return Vec::new();
        }
        let is_choice = |term: &Id| self.named.contains_key(term);
        let follow = |term: Id| if !is_choice(&term) && passes_on(self.ir, term) { usize::MAX } else { 0 };
        self.ir.reachable(&[value], follow).into_iter().filter(is_choice).collect()
    }

    /// The value with places for its pure choices.
    pub(super) fn with_places(&mut self, value: Id) -> Id {
        let mut places: FxHashMap<Id, Id> =
            self.choices_in(value).into_iter().map(|choice| (choice, self.named[&choice])).collect();
        if places.is_empty() { value } else { self.ir.replace(value, &mut places, &passes_on) }
    }

    /// Makes the variables follow their places that hold a pure choice of the dict at `written`.
    pub(super) fn follow_chosen(&mut self, written: &Place, is_deep: bool) {
        for position in 0..self.state.variables.len() {
            let value = self.state.variables[position].1;
            let mut places = self.choices_in(value).into_iter().flat_map(|choice| self.sources_of(choice));
            if places.any(|place| self.is_reached(&place, written, is_deep)) {
                self.state.variables[position].1 = self.with_places(value);
            }
        }
    }

    /// The places that a value is, in one arm or another.
    pub(super) fn places_of(&self, value: Id) -> Vec<Place> {
        self.alternatives(value).into_iter().filter_map(|term| self.as_place(term)).collect()
    }

    /// What a value may be, if it is a choice among places.
    pub(super) fn alternatives(&self, value: Id) -> Vec<Id> {
        let is_open =
            |term: Id| self.ir.has_place(term) || passes_on(self.ir, term) && !self.named.is_empty();
        let is_choice =
            |term: Id| *self.ir.head(term) == Head::If && !self.named.contains_key(&term) && is_open(term);
        let mut terms =
            self.through_choices(value, &|term| if is_choice(term) { usize::MAX } else { 0 }, &[]);
        terms.retain(|&term| !is_choice(term));
        terms
    }

    /// The terms that a value is or holds.
    pub(super) fn held_terms(&self, value: Id) -> Vec<Id> {
        let follow = |term: Id| match self.ir.head(term) {
            _ if self.named.contains_key(&term) => 0,
            Head::Get | Head::Sure => 1,
            Head::If | Head::Join(_) | Head::Item | Head::Entry => usize::MAX,
            _ => 0,
        };
        self.through_choices(value, &follow, &[])
    }

    /// The terms that `follow` reaches, with those of its places for each pure choice. The places may hold that same
    /// choice again, so the ones that are `open` stand for themselves.
    fn through_choices(&self, value: Id, follow: &dyn Fn(Id) -> usize, open: &[Id]) -> Vec<Id> {
        let terms = |term: Id| match self.named.get(&term).filter(|_| !open.contains(&term)) {
            Some(&places) => self.through_choices(places, follow, &[open, &[term]].concat()),
            None => vec![term],
        };
        self.ir.reachable(&[value], follow).into_iter().flat_map(terms).collect()
    }
}
