//! Results that share dicts with their arguments.
//!
//! `last` or `append` gives a copy here, and in Go the very dicts that it got. The copy has a cell, which remembers
//! where those came from. Nothing tells which dict is which, so a write on either side makes the other stale.

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Sharing, Takes};

use super::Lowerer;
use super::links::MOST_DEPTH;
use super::store::Place;

/// The places that a cell shares dicts with.
pub struct Shared {
    /// When the cell was made.
    when: Id,
    /// Those whose keys it has, so that links follow its writes.
    linked: Vec<Place>,
    /// Those that it may be, hold or be a part of.
    unknown: Vec<Place>,
    /// Whether it may have got one dict from two arguments.
    has_repeats: bool,
}

fn add_new(places: &mut Vec<Place>, more: impl IntoIterator<Item = Place>) {
    for place in more {
        places.extend((!places.contains(&place)).then_some(place));
    }
}

/// Whether a function that shares dicts takes them from a list in this position.
fn takes_list(function: Function, position: usize) -> bool {
    match function {
        Function::Concat | Function::Chunk => true,
        Function::Append | Function::Prepend | Function::Slice => position == 0,
        _ => function.signature().parameters.is_some_and(|all| position == 0 && all[0] == Takes::List),
    }
}

impl Lowerer<'_> {
    /// A key that may be any other, and is known to select from a list.
    fn any_index(&mut self) -> Id {
        self.ir.raw(Head::Carried(u32::MAX), &[])
    }

    /// Gives a value a cell if it may be a dict or hold one.
    pub(super) fn with_cell(&mut self, value: Id) -> Id {
        let holds_dicts = self.ir.kinds(value).may_be(Kinds::LIST)
            && self.ir.element_kinds(value).may_be(Kinds::COLLECTION)
            && self.as_place(value).is_none();
        if holds_dicts { self.new_cell(value) } else { self.allocate(value) }
    }

    /// Notes that `result`, if it has a cell, came from a call of `function` on `args`.
    pub(super) fn share(&mut self, result: Id, function: Function, args: &[Id]) {
        let sharing = function.signature().sharing;
        let Some(place) = self.as_place(result).filter(|_| sharing != Sharing::Nothing) else { return };
        let (index, mut sources, mut has_repeats) = (self.any_index(), Vec::new(), false);
        for (position, &arg) in args.iter().enumerate() {
            let lists = if takes_list(function, position) { self.places_of(arg) } else { Vec::new() };
            let items = |source: Place| if lists.contains(&source) { source.join(index) } else { source };
            let own: Vec<Place> = self.sources_of(arg).into_iter().map(items).collect();
            has_repeats |=
                own.iter().any(|new| sources.iter().any(|known| self.is_reached(known, new, true)));
            sources.extend(own);
        }
        if sharing == Sharing::Parts && self.ir.kinds(self.cell(place.cell)) == Kinds::MAP {
            add_new(&mut self.shared_by(place.cell).linked, sources);
        } else {
            self.share_with(result, &sources);
            if has_repeats {
                self.shared_by(place.cell).has_repeats = true;
            }
        }
    }

    pub(super) fn has_repeats(&self, cell: u32) -> bool {
        self.shared.get(&cell).is_some_and(|shared| shared.has_repeats)
    }

    /// Notes that a value with a cell may be or hold any of `sources`, or a part of one.
    pub(super) fn share_with(&mut self, value: Id, sources: &[Place]) {
        if let Some(place) = self.as_place(value).filter(|_| !sources.is_empty()) {
            add_new(&mut self.shared_by(place.cell).unknown, sources.iter().cloned());
        }
    }

    fn shared_by(&mut self, cell: u32) -> &mut Shared {
        let when = self.ir.and(&self.conditions);
        self.shared.entry(cell).or_insert(Shared {
            when,
            linked: Vec::new(),
            unknown: Vec::new(),
            has_repeats: false,
        })
    }

    /// Notes that the dict in a field, which has no other name, is being replaced if `condition` holds.
    pub(super) fn unshare(&mut self, field: &Place, condition: Id) {
        let is_replaced = self.ir.and(&[&self.conditions[..], &[condition]].concat());
        let (is_left, ir) = (self.ir.not(is_replaced), &mut *self.ir);
        for Shared { when, linked, unknown, .. } in self.shared.values_mut() {
            if linked.iter().chain(&*unknown).any(|source| field.holds(source))
                && !ir.is_possible(&[*when, is_left])
            {
                linked.retain(|source| !field.holds(source));
                unknown.retain(|source| !field.holds(source));
            }
        }
        self.lent.retain(|lent| !field.holds(&lent.holder) || ir.is_possible(&[lent.when, is_left]));
    }

    /// The places that a value is, holds or shares dicts with.
    pub(super) fn sources_of(&self, value: Id) -> Vec<Place> {
        let mut found = Vec::new();
        for place in self.held_terms(value).into_iter().filter_map(|term| self.as_place(term)) {
            let shared = self.shared.get(&place.cell);
            let linked = shared.filter(|_| place.path.is_empty()).map(|shared| &shared.linked);
            let sources = linked.into_iter().chain(shared.map(|shared| &shared.unknown)).flatten().cloned();
            add_new(&mut found, std::iter::once(place).chain(sources));
        }
        found
    }

    /// When each result was made that shares dicts with `cell`, or is that cell.
    pub(super) fn share_conditions(&self, cell: u32) -> Vec<Id> {
        let is_tied = |(own, shared): &(&u32, &Shared)| {
            shared.linked.iter().chain(&shared.unknown).any(|source| **own == cell || source.cell == cell)
        };
        self.shared.iter().filter(is_tied).map(|(_, shared)| shared.when).collect()
    }

    /// Whether a write into a cell may show elsewhere, in a way that no link follows.
    pub(super) fn is_shared(&self, cell: u32) -> bool {
        self.shared.get(&cell).is_some_and(|shared| !shared.unknown.is_empty())
    }

    /// Whether a cell may hold the dict at `place`, or one that a merge into it reaches, in a way that no link follows.
    pub(super) fn is_source(&mut self, place: &Place) -> bool {
        !self.holders(&mut |this, source| this.is_changed_by(source, place, true)).is_empty()
    }

    /// The places that may show a change of the dict at `place`, or with `is_deep` of those inside it, by sharing.
    pub(super) fn exposed(&mut self, place: &Place, is_deep: bool) -> Vec<Place> {
        let mut sources = self.shared.get(&place.cell).map(|own| own.unknown.clone()).unwrap_or_default();
        sources.extend(self.lent_places(place, is_deep, false));
        let mut found = self.with_all_names(&[], sources);
        let holders = self.holders(&mut |this, source| this.is_changed_by(source, place, is_deep));
        found.extend(self.with_copies(holders));
        // A dict shows its own change, but one further inside may be there twice.
        found.retain(|other| other != place);
        found
    }

    /// The `given` places, those of the `pending` that may hold dicts, and all the others that may hold one of those.
    fn with_all_names(&mut self, given: &[Place], mut pending: Vec<Place>) -> Vec<Place> {
        let mut found: Vec<Place> = Vec::new();
        pending.extend_from_slice(given);
        while let Some(mut place) = pending.pop().filter(|_| !self.is_exhausted()) {
            // Dicts that hold one another have paths without end.
            place.path.truncate(MOST_DEPTH);
            let contents = self.load(&place);
            let is_scalar = self.is_scalar_by_default(contents)
                && self.ir.default_of(contents).is_some_and(|it| it.as_list().is_none());
            if is_scalar && !given.contains(&place) || found.iter().any(|known| known.holds(&place)) {
                continue;
            }
            self.steps += 1;
            self.link_held(&place);
            pending.extend(self.linked_places(&place));
            pending.extend(
                [false, true].into_iter().flat_map(|is_running| self.lent_places(&place, true, is_running)),
            );
            pending.extend(self.shared.get(&place.cell).into_iter().flat_map(|own| own.unknown.clone()));
            found.push(place);
        }
        let holders =
            self.holders(&mut |this, source| found.iter().any(|own| this.is_reached(source, own, true)));
        [found, self.with_copies(holders)].concat()
    }

    /// Some cells, and the places that have got one of their dicts.
    fn with_copies(&mut self, cells: Vec<Place>) -> Vec<Place> {
        let (known, mut found) = (self.fixed_condition(&[]), Vec::new());
        for cell in cells {
            found.extend(self.mirrors(known, &cell).into_iter().map(|mirror| mirror.place));
            found.extend(self.linked_places(&cell));
            found.push(cell);
        }
        found
    }

    /// The cells with a source that `is_changed`.
    fn holders(&mut self, is_changed: &mut dyn FnMut(&mut Self, &Place) -> bool) -> Vec<Place> {
        let mut found = Vec::new();
        for cell in Vec::from_iter(self.shared.keys().copied().filter(|&cell| self.is_shared(cell))) {
            let is_hit = self.shared[&cell].unknown.clone().iter().any(|source| is_changed(self, source));
            found.extend(is_hit.then_some(Place { cell, path: Vec::new() }));
        }
        found
    }

    /// Whether a write into the dict at `written` may change what is at `place`. A merge does not go into lists.
    fn is_changed_by(&mut self, place: &Place, written: &Place, is_deep: bool) -> bool {
        let (index, is_inside) = (self.any_index(), self.is_reached(place, written, false));
        let rest = self.path_between(written, place).filter(|_| is_deep);
        is_inside
            || rest.is_some_and(|rest| !rest.contains(&index)) && {
                let contents = self.load(place);
                self.ir.kinds(contents).may_be(Kinds::MAP) && !self.is_scalar_by_default(contents)
            }
    }

    /// Makes stale what shares dicts with the one at `place`, which is written to.
    pub(super) fn spread_write(&mut self, place: &Place, is_deep: bool) {
        self.exposed(place, is_deep).into_iter().for_each(|other| self.make_stale(other));
    }

    /// Notes a write into the dicts at `places`, or below them, that cannot be followed.
    pub(super) fn lose_write(&mut self, places: Vec<Place>) {
        self.with_all_names(&places, Vec::new()).into_iter().for_each(|place| self.make_stale(place));
    }
}
