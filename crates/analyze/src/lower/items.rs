//! Writes into the items of a collection while a loop runs over it.

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Monoid, Style};

use super::Lowerer;
use super::store::Place;

/// A running loop's view of its collection.
pub(super) struct Items {
    /// Where the collection is.
    pub places: Vec<Place>,
    /// The cell of this round's item.
    pub cell: Option<u32>,
    /// Whether the round has selected from the collection by its own name.
    pub is_selected: bool,
}

/// A place where a loop has left one of its items. No term says which one.
#[derive(Clone, PartialEq)]
pub(super) struct Lent {
    holder: Place,
    collection: Place,
    /// The loops that were running, that one last.
    loops: Vec<Id>,
}

impl Lowerer<'_> {
    /// Notes where a round, whose writes start at number `first`, has left its item.
    pub(super) fn note_lent(&mut self, items: &Items, key: Id, first: usize) {
        let (key, any) = (self.ir.show(Style::Action, key), self.any_key());
        let Some(item) = items.cell.map(|cell| Place { cell, path: Vec::new() }) else { return };
        for position in first..self.writes.len() {
            self.link_held(&self.writes[position].clone());
        }
        let known = self.fixed_condition(&[]);
        let holders = self.mirrors(known, &item).into_iter().map(|mirror| mirror.place);
        for holder in holders.filter(|holder| holder.cell < item.cell) {
            for collection in items.places.iter().filter(|collection| collection.join(key) != holder) {
                // Under another key of its own collection, it may be any two of the items.
                let holder = if collection.holds(&holder) { collection.join(any) } else { holder.clone() };
                let lent = Lent { holder, collection: collection.clone(), loops: self.loops.clone() };
                if !self.lent.contains(&lent) {
                    self.lent.push(lent);
                }
            }
        }
    }

    /// Makes stale the collections whose lent items a write into the dict at `place` is about to reach.
    pub(super) fn write_to_lent(&mut self, place: &Place, is_deep: bool) {
        for Lent { holder, collection, .. } in self.lent.clone() {
            if self.is_reached(&holder, place, is_deep) {
                let held = self.load(&holder);
                // Within its round the item is known, and the write is followed exactly.
                if self.as_place(held).is_none() {
                    self.make_stale(collection);
                }
            }
        }
    }

    /// Notes that something is selected from the collection at `place`.
    pub(super) fn note_select(&mut self, place: &Place) {
        for items in &mut self.items {
            items.is_selected |= items.places.iter().any(|own| own.holds(place));
        }
    }

    /// Whether `terms`, or a loop around, look into the collection of a loop other than through that loop's own
    /// element. They would not see what its rounds write.
    pub(super) fn reads_again(&self, binder: Id, terms: &[Id]) -> bool {
        let over = self.ir.arg(binder, 0);
        let looks_into = |term: Id| {
            let is_outline = matches!(
                self.ir.head(term),
                Head::Sure
                    | Head::Helper(_)
                    | Head::Truthy
                    | Head::Is(_)
                    | Head::Has
                    | Head::Call(Function::Len | Function::Keys)
            );
            !is_outline && self.ir.args(term).iter().any(|&arg| self.ir.peel(arg) == self.ir.peel(over))
        };
        // What template text reads of its dot is checked when it runs.
        let follow = |term: Id| match self.ir.head(term) {
            Head::Helper(_) => 1,
            Head::Call(name) if name.runs_tpl() => 1,
            _ => usize::MAX,
        };
        let mut others = self.ir.reachable(terms, follow).into_iter().chain(self.loops.iter().copied());
        others.any(|term| term != binder && looks_into(term))
    }

    /// The fields of its items that a write, from number `first` on, reached through `collection`.
    pub(super) fn written_fields(&mut self, collection: Id, first: usize) -> Vec<Id> {
        let places = if first < self.writes.len() { self.places_of(collection) } else { Vec::new() };
        let any = self.any_key();
        let field = |write: &Place| {
            // A merge into the collection, or above it, may change any.
            let is_deep = write.path.last() == Some(&any);
            let own = |place: &Place| self.path_between(place, write)?.get(1).copied();
            let is_above = |place: &Place| {
                let dict = Place { cell: write.cell, path: write.path[..write.path.len() - 1].to_vec() };
                self.path_between(&dict, place).is_some()
            };
            places.iter().find_map(own).or((is_deep && places.iter().any(is_above)).then_some(any))
        };
        self.writes[first..].iter().filter_map(field).collect()
    }

    /// Whether `terms` may read one of the `written` fields of `element`.
    pub(super) fn reads_field(&self, element: Id, written: &[Id], terms: &[Id]) -> bool {
        let may_be_written = |key: Id| {
            written.iter().any(|&own| own == key || !self.ir.is_constant(own) || !self.ir.is_constant(key))
        };
        let reads = |term: Id| match self.ir.head(term) {
            _ if !self.ir.args(term).iter().any(|&arg| self.ir.peel(arg) == element) => false,
            Head::Get | Head::Has => may_be_written(self.ir.arg(term, 1)),
            head => !matches!(head, Head::Sure | Head::Is(_)),
        };
        !written.is_empty() && self.ir.terms(terms).into_iter().any(reads)
    }

    /// Where the items of `collection` are, if `value` is or holds the one in `cell`.
    pub(super) fn kept_items(&mut self, value: Id, cell: Option<u32>, collection: Id) -> Vec<Place> {
        if !self.reach(value).iter().any(|place| Some(place.cell) == cell) {
            return Vec::new();
        }
        let (any, own) = (self.any_key(), self.places_of(collection));
        let item = |source: Place| if own.contains(&source) { source.join(any) } else { source };
        self.reach(collection).into_iter().map(item).collect()
    }

    /// The other places that the items of `collection` may have.
    pub(super) fn other_item_places(&mut self, collection: Id) -> Vec<Place> {
        let (known, own) = (self.fixed_condition(&[]), self.places_of(collection));
        let mut others = Vec::new();
        for place in &own {
            self.link_held(place);
            others.extend(self.inner_links(known, place).into_iter().map(|link| link.other));
        }
        others.retain(|other| !own.iter().any(|place| place.holds(other)));
        others
    }

    /// Puts what each round `left` of its element back into the collection.
    pub(super) fn write_back(&mut self, collection: Id, binder: Id, left: Id) {
        let (collection, over) = (self.with_places(collection), self.ir.arg(binder, 0));
        if !matches!(self.ir.head(collection), Head::Place(_) | Head::If) || !self.ir.has_place(collection) {
            return self.sources_of(collection).into_iter().for_each(|source| self.make_stale(source));
        }
        let key = self.ir.raw(Head::Key, &[binder]);
        let key = self.ir.show(Style::Action, key);
        let (item, entry) = (self.ir.item(left), self.ir.entry(key, left));
        let (list, map) =
            (self.ir.each(Monoid::List, binder, item), self.ir.each(Monoid::Map, binder, entry));
        let (is_list, is_filled) = (self.ir.is(Kinds::LIST, over), self.ir.truthy(over));
        let new = self.ir.choose(is_list, list, map);
        for (condition, place) in self.targets(is_filled, collection) {
            // An inner loop has lent an item as it was before this one wrote to it.
            let is_inner = |lent: &&Lent| lent.loops.iter().rev().skip(1).any(|&outer| outer == binder);
            let lent = self.lent.iter().filter(is_inner).filter(|lent| lent.collection == place);
            for holder in lent.map(|lent| lent.holder.clone()).collect::<Vec<_>>() {
                self.make_stale(holder);
            }
            let known = self.fixed_condition(&[condition]);
            let inner = self.inner_links(known, &place);
            self.update(condition, place, None, inner, &|_, _| new);
        }
    }
}
