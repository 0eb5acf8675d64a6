//! Writes into the items of a collection while a loop runs over it.

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Monoid, Style};

use super::Lowerer;
use super::store::Place;

/// A running loop's view of its collection.
#[derive(Clone)]
pub(super) struct Items {
    /// The collection, and where it is.
    pub collection: Id,
    pub places: Vec<Place>,
    /// The cell of this round's item.
    pub cell: Option<u32>,
    /// The first cell that the loop has made, which also tells it from others.
    pub first_cell: u32,
    /// Whether the round has reached into the collection other than through its item.
    pub has_other_name: bool,
}

/// A place where a loop has left one of its items. No term says which one.
#[derive(Clone, PartialEq)]
pub(super) struct Lent {
    pub holder: Place,
    /// When the loop ran.
    pub when: Id,
    collection: Place,
    /// As for the loop's [`Items`].
    first_cell: u32,
}

impl Lowerer<'_> {
    /// Notes where a round, whose writes start at number `first`, has left its item.
    pub(super) fn note_lent(&mut self, items: &Items, key: Id, first: usize) {
        let (key, any) = (self.ir.show(Style::Action, key), self.any_key());
        let Some(item) = items.cell.map(|cell| Place { cell, path: Vec::new() }) else { return };
        for position in first..self.writes.len() {
            self.link_held(&self.writes[position].clone());
        }
        let (known, when) = (self.fixed_condition(&[]), self.ir.and(&self.conditions));
        let holders = self.mirrors(known, &item).into_iter().map(|mirror| mirror.place);
        for holder in holders.filter(|holder| holder.cell < item.cell) {
            for collection in items.places.iter().filter(|collection| collection.join(key) != holder) {
                // Under another key of its own collection, it may be any two of the items.
                let holder = if collection.holds(&holder) { collection.join(any) } else { holder.clone() };
                let lent =
                    Lent { holder, when, collection: collection.clone(), first_cell: items.first_cell };
                if !self.lent.contains(&lent) {
                    self.lent.push(lent);
                }
            }
        }
    }

    /// Takes out what a loop has lent, and what that took the place of.
    pub(super) fn without_lent(&mut self, items: &Items) -> Vec<Lent> {
        let own: Vec<Lent> =
            self.lent.iter().filter(|lent| lent.first_cell == items.first_cell).cloned().collect();
        let is_replaced = |lent: &mut Lent| {
            own.iter().any(|own| own.holder == lent.holder && own.collection == lent.collection)
        };
        self.lent.extract_if(.., is_replaced).collect()
    }

    /// The other place of each lent item that a write into the dict at `place` may reach. The loop that lent it
    /// either `is_running` or has ended.
    pub(super) fn lent_places(&mut self, place: &Place, is_deep: bool, is_running: bool) -> Vec<Place> {
        let (any, mut found) = (self.any_key(), Vec::new());
        for Lent { holder, collection, first_cell, .. } in self.lent.clone() {
            if self.items.iter().any(|items| items.first_cell == first_cell) != is_running {
                continue;
            }
            if self.is_reached(&holder, place, is_deep) {
                let held = self.load(&holder);
                // Within its round the item is known, and the write is followed exactly.
                found.extend(self.as_place(held).is_none().then_some(collection));
            } else if self.is_reached(&collection.join(any), place, is_deep) {
                found.push(holder);
            }
        }
        found
    }

    /// Whether a loop has left an item in `cell`, or taken one from there.
    pub(super) fn is_lent(&self, cell: u32) -> bool {
        self.lent.iter().any(|lent| lent.holder.cell == cell || lent.collection.cell == cell)
    }

    /// Whether the dict at `place` was made in the innermost running loop.
    pub(super) fn is_of_round(&self, place: &Place) -> bool {
        self.items.last().is_some_and(|items| place.cell >= items.first_cell)
    }

    /// Notes that something is selected from the collection at `place`.
    pub(super) fn note_select(&mut self, place: &Place) {
        for items in &mut self.items {
            items.has_other_name |= items.places.iter().any(|own| own.holds(place));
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

    /// Whether one dict may be in the collection twice, so that a round's write into its item shows in another round.
    pub(super) fn holds_twice(&mut self, items: &Items) -> bool {
        let (known, mut parts) = (self.fixed_condition(&[]), self.reach(items.collection, Kinds::COLLECTION));
        for place in &items.places {
            let links = self.inner_links(known, place).into_iter();
            parts.extend(links.filter(|link| link.is_whole && link.other != link.own).map(|link| link.other));
        }
        let holds_another = |outer: &Place| parts.iter().any(|inner| inner != outer && outer.holds(inner));
        parts.iter().any(|part| self.has_repeats(part.cell) || holds_another(part))
    }

    /// Whether a write, from number `first` on, went into the collection by another name than the item.
    pub(super) fn is_written(&self, items: &Items, first: usize) -> bool {
        let is_inside = |place: &Place| {
            self.writes[first..].iter().any(|write| self.path_between(place, write).is_some())
        };
        items.places.iter().any(is_inside)
    }

    /// Whether `place` is the collection, holds it or lies in it, other than as any of its items.
    pub(super) fn is_other_name(&mut self, place: &Place, items: &Items) -> bool {
        let any = self.any_key();
        items.places.iter().any(|own| !own.join(any).holds(place) && self.is_reached(own, place, true))
    }

    /// The fields of its items that a write, from number `first` on, reached through `collection`.
    pub(super) fn written_fields(&mut self, collection: Id, first: usize) -> Vec<Id> {
        let places = if first < self.writes.len() { self.places_of(collection) } else { Vec::new() };
        // The collection may hold dicts that have places of their own.
        let mut held = if places.is_empty() { Vec::new() } else { self.reach(collection, Kinds::COLLECTION) };
        held.retain(|place| !places.contains(place));
        let any = self.any_key();
        let field = |write: &Place| {
            if let Some(rest) = held.iter().find_map(|item| self.path_between(item, write)) {
                return rest.first().copied();
            }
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
        !written.is_empty() && (terms.contains(&element) || self.ir.terms(terms).into_iter().any(reads))
    }

    /// The places in the collection of those parts of the round's item that `value` is or holds.
    pub(super) fn kept_items(&mut self, value: Id, items: &Items) -> Vec<Place> {
        let (any, mut found) = (self.any_key(), Vec::new());
        for part in
            self.reach(value, Kinds::COLLECTION).into_iter().filter(|part| Some(part.cell) == items.cell)
        {
            let within = |source: Place| {
                if items.places.contains(&source) { source.join(any).below(&part.path) } else { source }
            };
            found.extend(self.reach(items.collection, Kinds::COLLECTION).into_iter().map(within));
        }
        found
    }

    /// The other places that the items may have.
    pub(super) fn other_item_places(&mut self, items: &Items) -> Vec<Place> {
        let (known, mut others) = (self.fixed_condition(&[]), Vec::new());
        for place in &items.places {
            self.link_held(place);
            others.extend(self.inner_links(known, place).into_iter().map(|link| link.other));
        }
        others.retain(|other| !items.places.iter().any(|place| place.holds(other)));
        // No term shows that one arm of a choice is the collection.
        others.extend(items.places.iter().filter(|_| self.as_place(items.collection).is_none()).cloned());
        others
    }

    /// Puts what each round `left` of its element back into the collection.
    pub(super) fn write_back(&mut self, collection: Id, binder: Id, left: Id) {
        let (collection, over) = (self.with_places(collection), self.ir.arg(binder, 0));
        for arm in self
            .alternatives(collection)
            .into_iter()
            .filter(|&arm| self.as_place(arm).is_none())
            .collect::<Vec<_>>()
        {
            self.lose_write(self.sources_of(arm));
        }
        let key = self.ir.raw(Head::Key, &[binder]);
        let key = self.ir.show(Style::Action, key);
        let (item, entry) = (self.ir.item(left), self.ir.entry(key, left));
        let (list, map) =
            (self.ir.each(Monoid::List, binder, item), self.ir.each(Monoid::Map, binder, entry));
        let (is_list, is_filled) = (self.ir.is(Kinds::LIST, over), self.ir.truthy(over));
        let (new, any) = (self.ir.choose(is_list, list, map), self.any_key());
        for (condition, place) in self.targets(is_filled, collection) {
            let known = self.fixed_condition(&[condition]);
            let inner = self.inner_links(known, &place);
            self.spread_write(&place.join(any), false);
            self.update(condition, place, None, inner, &|_, _| new);
        }
    }
}
