//! The variables and dicts that one round of a loop leaves for the next.

use cuechart_data::{Kinds, Str};
use cuechart_term::{Function, Head, Id, Input, Ir, Monoid, is_truthy};
use rustc_hash::FxHashMap;

use super::Lowerer;
use super::accumulation::Accumulation;
use super::items::Items;
use super::store::{Place, ROOT};

/// Something that one round of a loop leaves for the next.
#[derive(Clone, PartialEq)]
pub(super) enum Slot {
    Variable(usize),
    Place(Place),
}

/// A slot's value before the loop, what stands in for it during a round, and what the round leaves there.
pub(super) struct Carried {
    pub slot: Slot,
    name: Str,
    pub first: Id,
    pub stand_in: Id,
    pub next: Id,
    /// The dicts from before the loop that a variable may name.
    aliases: Vec<Place>,
    /// Whether a round may put something else in the slot's place, and not only write into the dict that is there.
    is_replaced: bool,
}

impl Lowerer<'_> {
    /// Notes what a round, whose writes start at number `first`, has left in each slot. Counts the dicts that it has
    /// given to variables which could not name them before.
    pub(super) fn take_round(&mut self, carried: &mut [Carried], items: &mut Items, first: usize) -> usize {
        let (cells, mut added) = (items.first_cell as usize, 0);
        for each in carried {
            each.is_replaced =
                self.writes[first..].iter().any(|write| Slot::Place(write.clone()).holds(&each.slot));
            each.next = self.take(&each.slot);
            let Slot::Variable(position) = each.slot else { continue };
            let mut named = self.aliases_of(&each.slot, cells);
            items.has_other_name |= named.iter().any(|place| self.is_other_name(place, items));
            named.extend(self.kept_items(self.state.variables[position].1, items));
            for place in named.into_iter().filter(|place| (place.cell as usize) < cells) {
                if !each.aliases.iter().any(|known| known.holds(&place)) {
                    each.aliases.push(place);
                    added += 1;
                }
            }
        }
        added
    }

    pub(super) fn changed_slots(
        &self,
        start: &super::State,
        writes: usize,
        cells: usize,
        binder: Id,
    ) -> Vec<Slot> {
        let now = &self.state.variables;
        let variables =
            (0..start.variables.len()).filter(|&position| start.variables[position].1 != now[position].1);
        let mut slots: Vec<Slot> = variables.map(Slot::Variable).collect();
        for write in &self.writes[writes..] {
            // Under a key that changes from round to round, the whole dict is carried.
            let is_fixed = |key: &&Id| {
                self.ir.is_constant(**key)
                    || self.ir.free(**key).iter().all(|free| *free != binder && self.loops.contains(free))
            };
            if (write.cell as usize) < cells {
                let path = write.path.iter().take_while(is_fixed).copied().collect();
                slots.push(Slot::Place(Place { cell: write.cell, path }));
            }
        }
        slots
    }

    /// A stand-in under a key that its dict may lack would make the key seem to be there in the first round. So the
    /// dict is carried, unless it is a template's dot or has defaults, whose keys nobody counts.
    fn widened(&mut self, slot: Slot) -> Slot {
        let Slot::Place(place) = &slot else { return slot };
        // An item is replaced by making the list anew.
        if let Some(end) = place.path.iter().position(|&key| self.ir.kinds(key) == Kinds::INT) {
            return self.widened(Slot::Place(Place { cell: place.cell, path: place.path[..end].to_vec() }));
        }
        let Some((&key, parent)) = place.path.last().zip(place.parent()) else { return slot };
        let dict = self.load(&parent);
        let is_there = self.ir.has_key(dict, key);
        let has_defaults = self
            .ir
            .pieces(Monoid::Map, dict)
            .iter()
            .any(|&piece| self.ir.default_of(piece).is_some_and(|default| is_truthy(default)));
        let is_kept =
            self.ir.as_bool(is_there) == Some(true) || has_defaults && !self.counted.contains(&parent);
        if self.holds_dot(dict) || (is_kept || self.ir.has_place(dict)) && !self.rekeyed.contains(&parent) {
            return slot;
        }
        // The dict's own key may be missing too.
        match parent.parent() {
            Some(outer) if self.counted.contains(&outer) => self.widened(Slot::Place(parent)),
            _ => Slot::Place(parent),
        }
    }

    /// Whether a dict is the top-level dot, or has it or a part of it.
    fn holds_dot(&self, dict: Id) -> bool {
        let is_dot = |term: Id| {
            *self.ir.head(term) == Head::Input(Input::Root)
                || self.as_place(term).is_some_and(|place| place.cell == ROOT && place.path.len() < 2)
        };
        self.ir.terms(&[dict]).into_iter().any(is_dot)
    }

    pub(super) fn carry(&mut self, slot: Slot, carried: &mut Vec<Carried>) {
        let slot = self.widened(slot);
        if carried.iter().any(|each| each.slot.holds(&slot)) {
            return;
        }
        carried.retain(|each| !slot.holds(&each.slot));
        let name = match &slot {
            Slot::Variable(position) => self.state.variables[*position].0.trim_start_matches('$').into(),
            Slot::Place(place) => {
                let own = self.ir.raw(Head::Place(place.cell), &place.path);
                let key = place.path.last().and_then(|&key| self.ir.as_str(key));
                key.or(self.ir.names.get(&own)).cloned().unwrap_or("dict".into())
            }
        };
        self.carried += 1;
        let (first, stand_in) = (self.take(&slot), self.ir.raw(Head::Carried(self.carried), &[]));
        let aliases = self.aliases_of(&slot, self.cells.len());
        carried.push(Carried { slot, name, first, stand_in, next: stand_in, aliases, is_replaced: true });
    }

    /// The places that a variable may name, among the first `cells`.
    fn aliases_of(&mut self, slot: &Slot, cells: usize) -> Vec<Place> {
        let Slot::Variable(position) = slot else { return Vec::new() };
        let (always, mut places) = (self.ir.bool(true), self.sources_of(self.state.variables[*position].1));
        for place in places.extract_if(.., |place| place.cell as usize >= cells).collect::<Vec<_>>() {
            places.extend(self.mirrors(always, &place).into_iter().map(|mirror| mirror.place));
        }
        places.retain(|place| (place.cell as usize) < cells);
        self.retain_live(&mut places);
        // A computed key is another in the next round.
        let any = self.any_key();
        for place in &mut places {
            if let Some(computed) = place.path.iter().position(|&key| !self.ir.is_constant(key)) {
                place.path[computed] = any;
                let next = place.path.iter().skip(computed + 1).take_while(|&&key| self.ir.is_constant(key));
                place.path.truncate(computed + 1 + next.count());
            }
        }
        places
    }

    fn take(&mut self, slot: &Slot) -> Id {
        let value = match slot {
            Slot::Variable(position) => self.state.variables[*position].1,
            Slot::Place(place) => {
                // A dict on the way to it may be another one, of which the stand-in makes a copy.
                for dict in std::iter::successors(place.parent(), Place::parent) {
                    let contents = self.load(&dict);
                    if !self.places_of(contents).is_empty() {
                        self.link_held(&dict);
                    }
                }
                self.link_held(place);
                self.load(place)
            }
        };
        self.snapshot(value)
    }

    /// A variable gets a copy, so a write through it is one to its aliases that cannot be followed.
    pub(super) fn put(&mut self, carried: &Carried, value: Id) {
        match &carried.slot {
            Slot::Variable(position) => {
                let dict = self.with_cell(value);
                self.share_with(dict, &carried.aliases);
                self.state.variables[*position].1 = dict;
            }
            Slot::Place(place) => self.store(place, value),
        }
    }

    /// Stores what the loop leaves behind, and removes the stand-ins from what each round gives.
    pub(super) fn close_loop(&mut self, binder: Id, carried: &[Carried], outputs: [Id; 3]) -> [Id; 3] {
        let stand_ins: Vec<Id> = carried.iter().map(|each| each.stand_in).collect();
        let mut general = Vec::new();
        for each in carried {
            let others =
                carried.iter().filter(|other| other.stand_in != each.stand_in).map(|other| other.next);
            let is_read = others.chain(outputs).any(|term| self.ir.free(term).contains(&each.stand_in));
            match (!is_read)
                .then(|| Accumulation { binder, carried: each, stand_ins: &stand_ins }.result(self.ir))
                .flatten()
            {
                Some(result) => self.finish(binder, each, result),
                None => general.push(each),
            }
        }
        if general.is_empty() {
            return outputs;
        }
        let mut names: Vec<String> = Vec::new();
        for each in &general {
            names.push(crate::names::unique(&each.name, |name| names.iter().any(|taken| taken == name)));
        }
        let fields = |ir: &mut Ir, state: Id| -> FxHashMap<Id, Id> {
            general.iter().zip(&names).map(|(each, name)| (each.stand_in, ir.field(state, name))).collect()
        };
        let is_open = |ir: &Ir, id: Id| ir.free(id).iter().any(|free| stand_ins.contains(free));
        let state = self.ir.raw(Head::State, &[binder]);
        let mut inside = fields(self.ir, state);
        let first: Vec<(&str, Id)> =
            general.iter().zip(&names).map(|(each, name)| (name.as_str(), each.first)).collect();
        let next: Vec<(&str, Id)> = general
            .iter()
            .zip(&names)
            .map(|(each, name)| (name.as_str(), self.ir.replace(each.next, &mut inside, &is_open)))
            .collect();
        let (first, next) = (self.ir.record(&first), self.ir.record(&next));
        let steps = self.ir.raw(Head::Steps, &[binder, first, next]);
        let last = self.ir.call(Function::Last, &[steps]);
        for (each, name) in general.iter().zip(&names) {
            let result = self.ir.field(last, name);
            self.finish(binder, each, result);
        }
        let round = self.ir.raw(Head::Round, &[binder]);
        let present = self.ir.get(steps, round);
        let mut outside = fields(self.ir, present);
        outputs.map(|output| self.ir.replace(output, &mut outside, &is_open))
    }

    fn finish(&mut self, binder: Id, carried: &Carried, result: Id) {
        self.ir.names.entry(result).or_insert_with(|| carried.name.clone());
        match &carried.slot {
            // A key that no round sets stays absent.
            Slot::Place(place)
                if !place.path.is_empty() && self.ir.kinds(carried.first).may_be(Kinds::NULL) =>
            {
                let [is_left, was_there] = [result, carried.first].map(|value| self.ir.is_set(value));
                let is_nulled = self.sets_null(binder, carried);
                let is_set = if carried.is_replaced {
                    self.ir.or(&[is_left, was_there, is_nulled])
                } else {
                    was_there
                };
                self.store_when(is_set, place, result);
            }
            // Nothing can be written into a nil map.
            Slot::Place(place) if self.rekeyed.contains(place) => {
                let is_there = self.ir.is_set(carried.first);
                self.store_when(is_there, place, result);
            }
            _ => self.put(carried, result),
        }
        // A dot's field is carried by itself, and is null once a round has taken it out.
        if let Slot::Place(place) = &carried.slot
            && let Some((&key, dot)) =
                place.path.last().zip(place.parent().filter(|dot| self.rekeyed.contains(dot)))
        {
            let (old, keys, is_gone) =
                (self.load(&dot), self.ir.list(&[key]), self.ir.is(Kinds::NULL, result));
            let new = self.ir.call(Function::Omit, &[old, keys]);
            self.store_when(is_gone, &dot, new);
        }
    }

    /// Whether some round sets a key of the values to null, which still makes it a key.
    fn sets_null(&mut self, binder: Id, carried: &Carried) -> Id {
        fn when(ir: &mut Ir, next: Id, stand_in: Id) -> Id {
            match ir.head(next) {
                Head::If => ir.in_arms(next, |ir, arm| when(ir, arm, stand_in)),
                _ if ir.free(next).contains(&stand_in) => ir.bool(false),
                _ => ir.is(Kinds::NULL, next),
            }
        }
        let is_in_values = matches!(&carried.slot, Slot::Place(place) if self.keys_in_values(place).is_some_and(|keys| !keys.is_empty()));
        let condition = when(self.ir, carried.next, carried.stand_in);
        // Until the first such round, the key holds what it held before the loop.
        let mut before = FxHashMap::from_iter([(carried.stand_in, carried.first)]);
        let condition =
            self.ir.replace(condition, &mut before, &|ir, id| ir.free(id).contains(&carried.stand_in));
        let is_open =
            self.ir.free(condition).iter().any(|&free| matches!(self.ir.head(free), Head::Carried(_)));
        if is_in_values && !is_open { self.ir.any(binder, condition) } else { self.ir.bool(false) }
    }
}

impl Slot {
    pub fn holds(&self, other: &Slot) -> bool {
        match (self, other) {
            (Slot::Place(outer), Slot::Place(inner)) => outer.holds(inner),
            _ => self == other,
        }
    }
}
