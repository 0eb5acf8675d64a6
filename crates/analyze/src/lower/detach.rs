//! What becomes of a name for a field when that field is replaced.
//!
//! In Go, a variable or a dict holds the field's value, and here it holds the field's place. So it is given a copy of
//! the old value.

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use super::store::Place;

impl Lowerer<'_> {
    /// Whatever names a field that is about to be replaced keeps its old value.
    pub(super) fn detach(&mut self, field: &Place, condition: Id) {
        let is_named = self
            .state
            .variables
            .iter()
            .any(|&(_, value)| self.as_place(value).is_some_and(|place| field.holds(&place)));
        if !is_named {
            self.unshare(field, condition);
        }
        self.replace_held(field.cell, &mut |this, place| {
            let copy = this.copy_within(field, place)?;
            this.as_place(copy).into_iter().for_each(|copy| this.copy_links(place, &copy));
            let own = this.ir.raw(Head::Place(place.cell), &place.path);
            Some(this.ir.choose(condition, copy, own))
        });
    }

    /// The same for a field that may be replaced, or may stay the dict that its other names mean.
    pub(super) fn detach_linked(&mut self, field: &Place) {
        self.replace_held(field.cell, &mut |this, place| {
            let copy = this.copy_within(field, place)?;
            this.as_place(copy).into_iter().for_each(|own| this.link(own, place.clone()));
            Some(copy)
        });
    }

    fn copy_within(&mut self, field: &Place, place: &Place) -> Option<Id> {
        field.holds(place).then(|| {
            let old = self.load(place);
            self.allocate(old)
        })
    }

    /// A merge into `dict` changes the maps that it meets with maps in place, and replaces all else. `before` is what
    /// the dict's cell held.
    pub(super) fn detach_replaced(&mut self, dict: &Place, before: Id) {
        let after = self.load(dict);
        let overwrites = self.ir.as_call(after, Function::Merge).is_none();
        let written = self.state.written.clone();
        self.replace_held(dict.cell, &mut |this, place| {
            if place == dict || !dict.holds(place) {
                return None;
            }
            let (old, new) = (this.at_path(before, &place.path), this.load(place));
            if old == new {
                return None;
            }
            // Only `mergeOverwrite` puts something else in the place of a map that has keys.
            let has_keys = this.ir.truthy(old);
            let may_go = overwrites || this.ir.as_bool(has_keys) != Some(true);
            let tests = [this.ir.is(Kinds::MAP, old), this.ir.is(Kinds::MAP, if may_go { new } else { old })];
            let (is_kept, own) = (this.ir.and(&tests), this.ir.raw(Head::Place(place.cell), &place.path));
            let copy = this.allocate(old);
            Some(this.ir.choose(is_kept, own, copy))
        });
        // A loop must carry the dicts that held such a place.
        let is_changed =
            |(cell, contents): &(&u32, &Id)| !self.loops.is_empty() && written.get(cell) != Some(contents);
        let mut cells: Vec<u32> =
            self.state.written.iter().filter(is_changed).map(|(&cell, _)| cell).collect();
        cells.sort_unstable();
        self.writes.extend(cells.into_iter().map(|cell| Place { cell, path: Vec::new() }));
    }

    /// Replaces places in the variables, in `cell`, and in the dicts that those hold.
    fn replace_held(&mut self, cell: u32, replace: &mut impl FnMut(&mut Self, &Place) -> Option<Id>) {
        // Names of one dict get one copy.
        let mut copies = FxHashMap::default();
        let replace = &mut |this: &mut Self, place: &Place| {
            *copies.entry((place.cell, place.path.clone())).or_insert_with(|| replace(this, place))
        };
        let mut visited = FxHashSet::from_iter([cell]);
        self.replace_in_cell(cell, &mut visited, replace);
        for position in 0..self.state.variables.len() {
            let value = self.state.variables[position].1;
            self.state.variables[position].1 = self.replace_places(value, &mut visited, replace);
        }
    }

    fn replace_in_cell(
        &mut self,
        cell: u32,
        visited: &mut FxHashSet<u32>,
        replace: &mut impl FnMut(&mut Self, &Place) -> Option<Id>,
    ) {
        let old = self.cell(cell);
        let new = self.replace_places(old, visited, replace);
        self.state.written.extend((new != old).then_some((cell, new)));
    }

    /// Also replaces what the dicts in `value` hold, unless they are among the `visited`.
    fn replace_places(
        &mut self,
        value: Id,
        visited: &mut FxHashSet<u32>,
        replace: &mut impl FnMut(&mut Self, &Place) -> Option<Id>,
    ) -> Id {
        if !self.ir.has_place(value) {
            return value;
        }
        let is_place = |id: Id| matches!(self.ir.head(id), Head::Place(_));
        let terms = self
            .ir
            .reachable(&[value], |id| if self.ir.has_place(id) && !is_place(id) { usize::MAX } else { 0 });
        let places: Vec<(Id, Place)> =
            terms.into_iter().filter_map(|term| Some((term, self.as_place(term)?))).collect();
        let mut copies = FxHashMap::default();
        for (term, place) in places {
            match replace(self, &place) {
                Some(copy) => {
                    copies.insert(term, copy);
                    // What the copy holds may lie in the same field.
                    for own in self.places_of(copy).into_iter().filter(|own| own.cell != place.cell) {
                        if visited.insert(own.cell) {
                            self.replace_in_cell(own.cell, visited, replace);
                        }
                    }
                }
                None if visited.insert(place.cell) => self.replace_in_cell(place.cell, visited, replace),
                None => {}
            }
        }
        if copies.is_empty() {
            value
        } else {
            self.ir.replace(value, &mut copies, &|ir, id| ir.has_place(id))
        }
    }
}
