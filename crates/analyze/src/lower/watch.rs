//! What a write does to the far ends of links, where it cannot simply be repeated.
//!
//! A dict of the chart's own that is surely the same gets the new contents. Otherwise the change is a leak, or makes the
//! far end stale if no term can tell when it happened.

use cuechart_data::Kinds;
use cuechart_term::{Head, Id};

use super::Lowerer;
use super::links::Inner;
use super::store::{Place, ROOT};

/// A link, and what its two ends held before a write.
pub(super) struct Watched {
    link: Inner,
    old: Id,
    held: Id,
}

impl Lowerer<'_> {
    /// Notes what the ends of some links hold before a write at their `own` ends.
    pub(super) fn watch(&mut self, mut links: Vec<Inner>) -> Vec<Watched> {
        let readable = self.readable(links.iter());
        links.retain(|link| readable.contains(&link.other));
        let mut watched = Vec::new();
        for link in links {
            let [old, held] = [&link.own, &link.other].map(|place| self.peek(place));
            let may_be_dicts = !self.is_scalar_by_default(old) && !self.is_scalar_by_default(held);
            watched.extend(may_be_dicts.then_some(Watched { link, old, held }));
        }
        watched
    }

    /// Whether a term is a value whose type will refuse a map.
    pub(super) fn is_scalar_by_default(&self, value: Id) -> bool {
        self.ir.default_of(value).is_some_and(|default| !default.is_null() && default.as_map().is_none())
    }

    /// Notes the leaks of that write into `written`, once it is made. `when` is its condition.
    pub(super) fn note_changes(&mut self, when: Id, written: &Place, mut watched: Vec<Watched>) {
        // The write may have dropped the last name of a dict.
        let readable = self.readable(watched.iter().map(|watched| &watched.link));
        watched.retain(|watched| readable.contains(&watched.link.other));
        for Watched { link, old, held } in watched {
            let merged = self.peek(&link.own);
            // A loop changes the items of its list in place. A merge replaces any list that it changes.
            let kinds = if link.own == *written { Kinds::COLLECTION } else { Kinds::MAP };
            let found = if link.is_whole { self.ir.kinds(held) } else { self.ir.element_kinds(held) };
            if merged == old || !found.may_be(if link.is_whole { kinds } else { Kinds::MAP }) {
                continue;
            }
            let is_own = link.other.cell != ROOT && !self.is_item(&link.other);
            if is_own && link.is_certain && old == held {
                let tests = [old, merged].map(|contents| self.ir.is(Kinds::MAP, contents));
                let is_kept = self.ir.and(&tests);
                self.update_place(is_kept, link.other, None, &|_, _| merged);
                continue;
            }
            let condition = if link.is_whole {
                self.is_changed_in_place(kinds, [old, held, merged])
            } else {
                let binder = self.bind(held);
                let (key, inner) = (self.ir.raw(Head::Key, &[binder]), self.ir.raw(Head::Element, &[binder]));
                let (old, new) = (self.ir.get(old, key), self.ir.get(merged, key));
                let is_changed = self.is_changed_in_place(Kinds::MAP, [old, inner, new]);
                self.ir.any(binder, is_changed)
            };
            let is_known = |&key: &Id| self.ir.free(key).iter().all(|binder| self.loops.contains(binder));
            if self.ir.as_bool(condition) == Some(false) {
                continue;
            }
            // A refusal in each round would be for nothing if the chart's own dict is not read again.
            if !link.own.path.iter().chain(&link.other.path).all(is_known)
                || is_own && !self.ir.free(condition).is_empty()
            {
                self.conditions.push(when);
                self.spread_write(&link.other, true);
                self.make_stale(link.other);
                self.conditions.pop();
            } else {
                for other in self.exposed(&link.other, true) {
                    // A field of an item is seldom a map, which is far shorter to test.
                    let is_field =
                        other.path.iter().rev().nth(1).is_some_and(|&key| !self.ir.is_constant(key));
                    let condition =
                        if is_field && link.is_whole { self.is_one_of(kinds, held) } else { condition };
                    self.leak_into(other, true, [held, merged], condition, when);
                }
                self.leak_into(link.other, link.is_whole, [held, merged], condition, when);
            }
        }
    }

    /// The other ends of `links` that something may still read.
    fn readable<'l>(&mut self, links: impl Iterator<Item = &'l Inner>) -> Vec<Place> {
        let (items, mut others): (Vec<Place>, Vec<Place>) =
            links.map(|link| link.other.clone()).partition(|other| self.is_item(other));
        self.retain_live(&mut others);
        [items, others].concat()
    }

    fn is_item(&self, place: &Place) -> bool {
        self.items.iter().any(|items| items.cell == Some(place.cell))
    }

    /// A test for a map, a list or either. The later passes know only tests for one kind.
    fn is_one_of(&mut self, kinds: Kinds, value: Id) -> Id {
        let each = [Kinds::MAP, Kinds::LIST].into_iter().filter(|&kind| kinds.may_be(kind));
        let tests: Vec<Id> = each.map(|kind| self.ir.is(kind, value)).collect();
        self.ir.or(&tests)
    }

    /// Whether a dict that held `old` may be the `other` one, and now holds something else.
    fn is_changed_in_place(&mut self, kinds: Kinds, [old, other, new]: [Id; 3]) -> Id {
        let (is_one, is_same) = (self.ir.equal(old, other), self.ir.equal(new, old));
        let tests = [self.is_one_of(kinds, other), is_one, self.is_one_of(kinds, new), self.ir.not(is_same)];
        self.ir.and(&tests)
    }
}
