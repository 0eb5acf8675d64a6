//! `range`.
//!
//! A loop over a written-out list is unrolled. Any other body runs once to learn which variables
//! and dicts it changes, and again with a stand-in for each. A change that only appends, or only
//! overwrites, becomes a comprehension; the rest become a list of successive states.

use cuechart_data::{Kinds, Str};
use cuechart_template::syntax::Range;
use cuechart_term::Function;
use rustc_hash::FxHashMap;

use super::accumulation::Accumulation;
use super::items::Items;
use super::store::Place;
use super::{Lifted, Lowerer, SKIP, STOP, unliftable};
use cuechart_term::Sharing;
use cuechart_term::{Head, Id, Input, Ir, Monoid, is_truthy};

const MAX_UNROLLED: usize = 64;

/// Something that one round of a loop leaves for the next.
#[derive(Clone, PartialEq)]
enum Slot {
    Variable(usize),
    Place(Place),
}

/// A slot's value before the loop, what stands in for it during a round, and what the round leaves there.
pub(super) struct Carried {
    slot: Slot,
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
    pub(super) fn range(&mut self, range: &Range) -> Lifted {
        let collection = self.commands(&range.pipeline)?;
        self.range_over(range, collection)
    }

    fn range_over(&mut self, range: &Range, collection: Id) -> Lifted {
        let contents = self.contents(collection);
        // Paths that are put together from constants can then still be followed.
        if *self.ir.head(contents) == Head::If
            && self.ir.has_constant_arms(contents, 0)
            && self.ir.kinds(contents) == Kinds::LIST
        {
            let args = self.ir.args(contents);
            return self.branch(
                args[0],
                |this| this.range_over(range, args[1]),
                |this| this.range_over(range, args[2]),
            );
        }
        let is_filled = self.test(collection);
        let (scope, no) = (self.state.variables.len(), self.ir.bool(false));
        self.declare(STOP, no);
        let text = match self.written_out(contents, range.pipeline.variables.len() > 1) {
            Some(rounds) => {
                // As variables, the later elements are kept from what the earlier rounds replace.
                let start = self.state.variables.len();
                rounds.iter().for_each(|&[.., element]| self.declare("", element));
                let texts = rounds.into_iter().enumerate().map(|(position, [condition, key, _])| {
                    let element = self.state.variables[start + position].1;
                    // Where the collection holds a dict itself, a write to the element is one to that.
                    let is_inside = !self.ir.has_place(element) && self.ir.kinds(element).may_be(Kinds::MAP);
                    let element = match self
                        .as_place(collection)
                        .filter(|_| is_inside && self.ir.as_str(key).is_some())
                    {
                        Some(_) => self.select(collection, key),
                        None => self.allocate(element),
                    };
                    if is_inside && self.ir.as_str(key).is_none() {
                        self.share(element, Sharing::Part, &[collection]);
                    }
                    let mut names =
                        range.pipeline.variables.iter().rev().map(|name| name.text.trim_start_matches('$'));
                    let (own, key_name) = (names.next().unwrap_or("item"), names.next().unwrap_or("key"));
                    let round = |this: &mut Self| {
                        let text = this.round(range, key, element)?;
                        Ok(this.mark_round(text, [(key_name, key), (own, element)]))
                    };
                    self.branch(condition, round, |this| Ok(this.ir.str("")))
                });
                let texts = texts.collect::<Lifted<Vec<Id>>>()?;
                self.ir.text(&texts)
            }
            None => self.repeat(range, collection)?,
        };
        self.state.variables.truncate(scope);
        match &range.otherwise {
            Some(otherwise) => self.branch(
                is_filled,
                |_| Ok(text),
                |this| {
                    this.note_way((range.pipeline.span, false));
                    this.block(otherwise)
                },
            ),
            None => Ok(text),
        }
    }

    /// The condition, key and element of each round, for a short list or map that the template itself
    /// spells out.
    fn written_out(&mut self, collection: Id, needs_keys: bool) -> Option<Vec<[Id; 3]>> {
        let monoid = if self.ir.kinds(collection) == Kinds::MAP { Monoid::Map } else { Monoid::List };
        // A list of values has no constant that the body could be specialised on.
        if self.lists_values(collection) {
            return None;
        }
        let mut pending: Vec<(Id, Id)> = vec![(self.ir.bool(true), collection)];
        let mut rounds = Vec::new();
        while let Some((condition, piece)) = pending.pop().filter(|_| rounds.len() <= MAX_UNROLLED) {
            let (args, is_certain) = (self.ir.args(piece), self.ir.as_bool(condition).is_some());
            match self.ir.head(piece) {
                Head::Join(own) if *own == monoid => {
                    pending.extend(args.iter().rev().map(|&inner| (condition, inner)))
                }
                // Unrolling conditional items only pays where the body can be specialised on them.
                Head::Item
                    if is_certain
                        || self.ir.is_constant(args[0])
                        || self.ir.known_keys(args[0]).is_some() =>
                {
                    rounds.push([condition, self.ir.int(rounds.len() as i64), args[0]]);
                }
                Head::Entry if self.ir.as_str(args[0]).is_some() => {
                    rounds.push([condition, args[0], args[1]])
                }
                Head::If if monoid == Monoid::List && !needs_keys => {
                    for (test, arm) in [(self.ir.not(args[0]), args[2]), (args[0], args[1])] {
                        pending.push((self.ir.and(&[condition, test]), arm));
                    }
                }
                _ => return None,
            }
        }
        rounds.sort_by_key(|&[_, key, _]| self.ir.as_str(key).cloned());
        (rounds.len() <= MAX_UNROLLED).then_some(rounds)
    }

    /// Whether a list is written out as more than two parts of the values.
    pub(super) fn lists_values(&self, list: Id) -> bool {
        let is_value = |&item: &Id| {
            let place =
                (*self.ir.head(item) == Head::Item).then(|| self.as_place(self.ir.arg(item, 0))).flatten();
            place.is_some_and(|place| place.cell == super::store::ROOT && place.path.len() > 1)
        };
        let items = self.ir.pieces(Monoid::List, list);
        items.len() > 2 && items.iter().all(is_value)
    }

    fn round(&mut self, range: &Range, key: Id, element: Id) -> Lifted {
        let body = |this: &mut Self| {
            let no = this.ir.bool(false);
            this.note_way((range.pipeline.span, true));
            for (variable, value) in range.pipeline.variables.iter().rev().zip([element, key]) {
                if range.pipeline.is_assignment {
                    this.assign(&variable.text, value);
                } else {
                    this.declare(&variable.text, value);
                }
            }
            this.declare(".", element);
            this.declare(SKIP, no);
            this.block(&range.body)
        };
        let stop = self.variable(STOP);
        let is_stopped = self.test(stop);
        self.branch(is_stopped, |this| Ok(this.ir.str("")), body)
    }

    fn repeat(&mut self, range: &Range, collection: Id) -> Lifted {
        if !self.loops.is_empty() {
            self.note_counted(collection);
        }
        let over = self.read(collection);
        let over = self.with_globals(over);
        let binder = self.bind(over);
        let (key, element) = (self.ir.raw(Head::Key, &[binder]), self.ir.raw(Head::Element, &[binder]));
        for (variable, value) in range.pipeline.variables.iter().rev().zip([element, key]) {
            self.name(value, &variable.text);
        }
        let (mut before, cells, outer_refusals) =
            (self.state.clone(), self.cells.len(), std::mem::take(&mut self.refusals));
        let mut carried: Vec<Carried> = Vec::new();
        self.loops.push(binder);
        self.conditions.push(self.ir.truthy(over));
        let (earlier, mut passing) = (self.doubts(), Vec::new());
        let (text, left, is_selected, is_item_read) = loop {
            for each in &carried {
                self.put(each, each.stand_in);
            }
            let (start, writes, doubts) = (self.state.clone(), self.writes.len(), self.doubts());
            self.refusals.clear();
            let dict = self.allocate(element);
            let (places, cell) = (self.places_of(collection), self.as_place(dict).map(|item| item.cell));
            self.items.push(Items { places, cell, is_selected: false });
            let text = self.round(range, key, dict)?;
            let items = self.items.pop();
            items.iter().for_each(|items| self.note_lent(items, key, writes));
            let is_selected = items.is_some_and(|items| items.is_selected);
            let left = self.snapshot(dict);
            let written = self.written_fields(collection, writes);
            for each in &mut carried {
                let is_replaced = |write: &Place| Slot::Place(write.clone()).holds(&each.slot);
                each.is_replaced = self.writes[writes..].iter().any(is_replaced);
            }
            let is_fixed = |write: &&Place| {
                (write.cell as usize) < cells
                    && !write.path.is_empty()
                    && write.path.iter().all(|&key| self.ir.is_constant(key))
            };
            let fields: Vec<Place> = self.writes[writes..].iter().filter(is_fixed).cloned().collect();
            let changed = self.changed_slots(&start, writes, cells, binder);
            let is_new = |slot: &Slot| !carried.iter().any(|each| each.slot.holds(slot));
            let new: Vec<Slot> = changed.into_iter().filter(is_new).collect();
            let mut has_new_alias = false;
            for each in &mut carried {
                each.next = self.take(&each.slot);
                let mut named = self.aliases_of(&each.slot);
                if let Slot::Variable(position) = each.slot {
                    named.extend(self.kept_items(self.state.variables[position].1, cell, collection));
                }
                for place in named
                    .into_iter()
                    .filter(|place| (place.cell as usize) < cells)
                    .filter(|place| !each.aliases.iter().any(|known| known.holds(place)))
                    .collect::<Vec<_>>()
                {
                    each.aliases.push(place);
                    has_new_alias = true;
                }
            }
            let read: Vec<Id> = carried.iter().map(|each| each.next).chain([text]).collect();
            if self.reads_field(element, &written, &read) {
                return unliftable(
                    "a loop reads its items and changes them by another name",
                    range.pipeline.span,
                );
            }
            self.state = before.clone();
            // Until the items are written back, their other names do not show what earlier rounds wrote.
            if left != element {
                let known = self.stale.len();
                self.other_item_places(collection).into_iter().for_each(|place| self.make_stale(place));
                passing.extend_from_slice(&self.stale[known..]);
            }
            // The next round reads what this one has made stale or changed by a merge.
            if new.is_empty()
                && !has_new_alias
                && self.doubts().iter().all(|place| doubts.contains(place) || place.cell as usize >= cells)
            {
                let read = [&read[..], &self.refusals].concat();
                break (text, left, is_selected, self.ir.terms(&read).contains(&element));
            }
            // The stand-in for a field must not show through the names that its old value has.
            fields.iter().for_each(|field| self.detach_linked(field));
            before = self.state.clone();
            for slot in new {
                self.carry(slot, &mut carried);
            }
        };
        self.stale.retain(|stale| !passing.contains(stale));
        // The items were read before the first round, and a round may have changed a later one by another name.
        if is_item_read && self.doubts() != earlier {
            self.snapshot(collection);
        }
        self.loops.pop();
        self.conditions.pop();
        let refusals = std::mem::replace(&mut self.refusals, outer_refusals);
        let refusals = self.ir.join(Monoid::List, &refusals);
        let [text, refusals, left] = self.close_loop(binder, &carried, [text, refusals, left]);
        if left != element {
            if is_selected || self.reads_again(binder, &[text, refusals, left]) {
                return unliftable(
                    "a loop changes the items of what it also reads in another way",
                    range.pipeline.span,
                );
            }
            self.write_back(collection, binder, left);
        }
        let refusals = self.ir.each(Monoid::List, binder, refusals);
        self.refusals.push(refusals);
        Ok(self.ir.each(Monoid::Text, binder, text))
    }

    /// The same loop gets the same binder everywhere, unless it is nested in itself.
    pub(super) fn bind(&mut self, over: Id) -> Id {
        let mut depth = 0;
        loop {
            let binder = self.ir.raw(Head::Loop(depth), &[over]);
            let bare = self.ir.bare(over);
            let is_taken = self.loops.clone().into_iter().any(|outer| {
                *self.ir.head(outer) == Head::Loop(depth) && self.ir.bare(self.ir.arg(outer, 0)) == bare
            });
            if !is_taken {
                return binder;
            }
            depth += 1;
        }
    }

    fn changed_slots(&self, start: &super::State, writes: usize, cells: usize, binder: Id) -> Vec<Slot> {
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
        let Some((&key, path)) = place.path.split_last() else { return slot };
        let parent = Place { cell: place.cell, path: path.to_vec() };
        let dict = self.load(&parent);
        let (is_there, root) = (self.ir.has_key(dict, key), self.ir.input(Input::Root));
        let is_dot = self.ir.has_place(dict) || self.ir.terms(&[dict]).contains(&root);
        let has_defaults = self
            .ir
            .pieces(Monoid::Map, dict)
            .iter()
            .any(|&piece| self.ir.default_of(piece).is_some_and(|default| is_truthy(default)));
        if self.ir.as_bool(is_there) == Some(true)
            || is_dot
            || has_defaults && !self.counted.contains(&parent)
        {
            return slot;
        }
        // The dict's own key may be missing too.
        match path.split_last().map(|(_, path)| Place { cell: parent.cell, path: path.to_vec() }) {
            Some(outer) if self.counted.contains(&outer) => self.widened(Slot::Place(parent)),
            _ => Slot::Place(parent),
        }
    }

    fn carry(&mut self, slot: Slot, carried: &mut Vec<Carried>) {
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
        let aliases = self.aliases_of(&slot);
        carried.push(Carried { slot, name, first, stand_in, next: stand_in, aliases, is_replaced: true });
    }

    fn aliases_of(&mut self, slot: &Slot) -> Vec<Place> {
        let Slot::Variable(position) = slot else { return Vec::new() };
        let (always, mut places) = (self.ir.bool(true), self.sources_of(self.state.variables[*position].1));
        for place in places.clone() {
            places.extend(self.mirrors(always, &place).into_iter().map(|mirror| mirror.place));
        }
        places.into_iter().map(|place| place.fixed(self.ir)).collect()
    }

    fn take(&mut self, slot: &Slot) -> Id {
        let value = match slot {
            Slot::Variable(position) => self.state.variables[*position].1,
            Slot::Place(place) => {
                self.link_held(place);
                self.load(place)
            }
        };
        self.snapshot(value)
    }

    /// A variable gets a copy, so a write through it is one to its aliases that cannot be followed.
    fn put(&mut self, carried: &Carried, value: Id) {
        match &carried.slot {
            Slot::Variable(position) => {
                let dict = self.allocate(value);
                self.share_with(dict, &carried.aliases);
                self.state.variables[*position].1 = dict;
            }
            Slot::Place(place) => self.store(place, value),
        }
    }

    /// Stores what the loop leaves behind, and removes the stand-ins from what each round gives.
    fn close_loop(&mut self, binder: Id, carried: &[Carried], outputs: [Id; 3]) -> [Id; 3] {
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
            _ => self.put(carried, result),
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
    fn holds(&self, other: &Slot) -> bool {
        match (self, other) {
            (Slot::Place(outer), Slot::Place(inner)) => outer.holds(inner),
            _ => self == other,
        }
    }
}
