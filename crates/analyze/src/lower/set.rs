//! `set` and `unset`, which change one key of a dict.

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Monoid};

use super::Lowerer;
use super::store::Place;

impl Lowerer<'_> {
    pub(super) fn set(&mut self, map: Id, key: Id, value: Id) -> Id {
        let (map, value) = (self.with_places(map), self.as_data(value));
        self.note_null_write(map, key, value);
        let place = self.as_place(map);
        // `set $m "a" (merge $m.a $b)` stores what is there already, or null if nothing is.
        if let Some(place) = place.as_ref().filter(|place| self.as_place(value) == Some(place.join(key))) {
            self.add_key(place, key);
            return map;
        }
        // Places in each arm of a choice would multiply, so those get a copy.
        let copy = (place.is_none() || !self.ir.has_place(value)).then(|| self.snapshot(value));
        // As a variable, the value stays what it is if it lies in the field that it replaces.
        let position = self.state.variables.len();
        self.declare("", value);
        let dict = self.change(map, key, |this, old| {
            let entry = this.ir.entry(key, copy.unwrap_or(this.state.variables[position].1));
            this.ir.join(Monoid::Map, &[old, entry])
        });
        let (_, value) = self.state.variables.remove(position);
        self.link_copy(dict, key, value);
        dict
    }

    pub(super) fn unset(&mut self, map: Id, key: Id) -> Id {
        for dict in self.places_of(map).iter().filter(|_| self.ir.is_constant(key)) {
            self.removed.extend(self.keys_in_values(&dict.join(key)));
        }
        let (keys, first) = (self.ir.list(&[key]), self.writes.len());
        let dict = self.change(map, key, |this, old| this.ir.call(Function::Omit, &[old, keys]));
        self.note_rekeyed(first);
        dict
    }

    /// Makes sure that the dict at `place` has a key, with null if it had none.
    fn add_key(&mut self, place: &Place, key: Id) {
        let (dict, field, first) = (self.load(place), place.join(key), self.writes.len());
        let is_there = self.ir.has_key(dict, key);
        if self.ir.as_bool(is_there) != Some(true) {
            let value = self.load(&field);
            let entry = self.ir.entry(key, value);
            let dict = self.ir.join(Monoid::Map, &[dict, entry]);
            let known = self.fixed_condition(&[]);
            let links = self.own_links(known, place);
            let watched = self.watch(links);
            self.store(place, dict);
            self.note_changes(known, place, watched);
            self.note_write(field);
            self.note_rekeyed(first);
        }
    }

    /// Notes that a running loop must carry the whole dicts of the writes from number `first` on.
    fn note_rekeyed(&mut self, first: usize) {
        if !self.loops.is_empty() {
            self.rekeyed.extend(self.writes[first..].iter().filter_map(Place::parent));
        }
    }

    /// Changes one key of a dict, and gives the dict back.
    fn change(&mut self, map: Id, key: Id, change: impl Fn(&mut Self, Id) -> Id) -> Id {
        let map = self.writable(map);
        let always = self.ir.bool(true);
        for (condition, dict) in self.targets(always, map) {
            self.update(condition, dict, Some(key), Vec::new(), &change);
        }
        map
    }

    /// The dict that a write to `map` goes to. A map that nothing else names becomes one.
    pub(super) fn writable(&mut self, map: Id) -> Id {
        let map = self.with_places(map);
        let (given, map) = (map, self.as_dict(map));
        if self.ir.kinds(given).may_be(Kinds::MAP) {
            self.state
                .variables
                .iter_mut()
                .filter(|(_, held)| *held == given)
                .for_each(|(_, held)| *held = map);
        }
        map
    }

    /// A place, or a choice of places, that holds the value.
    fn as_dict(&mut self, map: Id) -> Id {
        let args = self.ir.args(map);
        match self.ir.head(map) {
            Head::Place(_) => map,
            Head::If if self.ir.has_place(map) => {
                let [then, otherwise] = [args[1], args[2]]
                    .map(|arm| if self.ir.kinds(arm).may_be(Kinds::MAP) { self.as_dict(arm) } else { arm });
                self.ir.choose(args[0], then, otherwise)
            }
            _ => {
                self.lose_write(self.sources_of(map));
                let contents = self.ir.join(Monoid::Map, &[map]);
                self.allocate(contents)
            }
        }
    }
}
