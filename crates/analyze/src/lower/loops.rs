//! `range`.
//!
//! A loop over a written-out list is unrolled. Any other body runs once to learn which variables
//! and dicts it changes, and again with a stand-in for each. A change that only appends, or only
//! overwrites, becomes a comprehension; the rest become a list of successive states.

use cuechart_data::Kinds;
use cuechart_template::syntax::Range;
use cuechart_term::{Head, Id, Monoid};

use super::carried::{Carried, Slot};
use super::items::Items;
use super::leaks::Leak;
use super::store::{Place, ROOT};
use super::{Lifted, Lowerer, SKIP, STOP, unliftable};

const MAX_UNROLLED: usize = 64;
/// A loop over this many of the values reads better round by round, unless it has more bytes than a long one.
pub(super) const FEW_VALUES: usize = 2;
const LONG_LOOP: u32 = 400;
/// The most dicts that a loop may give to its variables. Each may cost another run of it, and of all the loops in it.
const MOST_ALIASES: usize = 100;

/// What any one round of a loop does.
struct AnyRound {
    text: Id,
    /// What it leaves of its item, and the leaks into that.
    left: Id,
    leaks: Vec<Leak>,
    carried: Vec<Carried>,
    items: Items,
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
        let text = match self.written_out(contents, range) {
            Some(rounds) => {
                // As variables, the collection and the later elements are kept from what the earlier rounds replace.
                self.declare("", collection);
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
                        None if self.places_of(element).is_empty() => self.allocate(element),
                        None => element,
                    };
                    if is_inside && self.ir.as_str(key).is_none() {
                        self.share_with(element, &self.sources_of(collection));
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
    fn written_out(&mut self, collection: Id, range: &Range) -> Option<Vec<[Id; 3]>> {
        let needs_keys = range.pipeline.variables.len() > 1;
        let monoid = if self.ir.kinds(collection) == Kinds::MAP { Monoid::Map } else { Monoid::List };
        // A list of values has no constant that the body could be specialised on.
        let is_long = range.span.end - range.span.start > LONG_LOOP;
        if self.listed_values(collection) > if is_long { 1 } else { FEW_VALUES } {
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

    /// How many parts of the values a list is written out as, if it has nothing else.
    pub(super) fn listed_values(&self, list: Id) -> usize {
        let is_value = |&item: &Id| {
            let place =
                (*self.ir.head(item) == Head::Item).then(|| self.as_place(self.ir.arg(item, 0))).flatten();
            place.is_some_and(|place| place.cell == ROOT && place.path.len() > 1)
        };
        let items = self.ir.pieces(Monoid::List, list);
        if items.iter().all(is_value) { items.len() } else { 0 }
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
        let (over, leaks) = self.read_collection(collection);
        let binder = self.bind(over);
        let (key, element) = (self.ir.raw(Head::Key, &[binder]), self.ir.raw(Head::Element, &[binder]));
        for (variable, value) in range.pipeline.variables.iter().rev().zip([element, key]) {
            self.name(value, &variable.text);
        }
        let outer_refusals = std::mem::take(&mut self.refusals);
        self.loops.push(binder);
        self.conditions.push(self.ir.truthy(over));
        let AnyRound { text, left, carried, items, leaks } =
            self.any_round(range, collection, binder, &leaks)?;
        self.loops.pop();
        self.conditions.pop();
        let refusals = std::mem::replace(&mut self.refusals, outer_refusals);
        let refusals = self.ir.join(Monoid::List, &refusals);
        self.refuse_carried_nils(&carried);
        let [text, refusals, left] = self.close_loop(binder, &carried, [text, refusals, left]);
        if left != element {
            let states = carried.iter().flat_map(|each| [each.first, each.next]);
            let terms: Vec<Id> = states.chain([text, refusals, left]).collect();
            if items.has_other_name || self.reads_again(binder, &terms) || self.holds_twice(&items) {
                return unliftable(
                    "a loop changes the items of what it also reads in another way",
                    range.pipeline.span,
                );
            }
            // An item that this loop has lent or kept was taken when its round had ended, and so is up to date.
            let own = self.without_lent(&items);
            self.write_back(collection, binder, left);
            self.lent.extend(own);
            self.stale.retain(|stale| stale.place.cell < items.first_cell);
        }
        self.leak_into_items(leaks, binder, collection);
        let refusals = self.ir.each(Monoid::List, binder, refusals);
        self.refusals.push(refusals);
        Ok(self.ir.each(Monoid::Text, binder, text))
    }

    /// Runs a loop's body until all that it changes has a stand-in. Its item starts with these `leaks`.
    fn any_round(&mut self, range: &Range, collection: Id, binder: Id, leaks: &[Leak]) -> Lifted<AnyRound> {
        let (key, element) = (self.ir.raw(Head::Key, &[binder]), self.ir.raw(Head::Element, &[binder]));
        let (mut before, cells, earlier) = (self.state.clone(), self.cells.len(), self.doubts());
        let (mut carried, mut passing, mut aliases) = (Vec::<Carried>::new(), Vec::new(), 0);
        loop {
            for each in &carried {
                self.put(each, each.stand_in);
            }
            let (start, writes, doubts) = (self.state.clone(), self.writes.len(), self.doubts());
            self.refusals.clear();
            let dict = self.allocate(element);
            let mut items = Items {
                collection,
                places: self.places_of(collection),
                cell: self.as_place(dict).map(|item| item.cell),
                first_cell: cells as u32,
                has_other_name: false,
            };
            for (mut leak, cell) in leaks.iter().filter_map(|leak| Some((leak.clone(), items.cell?))) {
                leak.place.cell = cell;
                self.leaks.push(leak);
            }
            self.items.push(items.clone());
            let text = self.round(range, key, dict)?;
            self.refuse_carried_nils(&carried);
            items.has_other_name =
                self.items.pop().is_some_and(|items| items.has_other_name) || self.is_written(&items, writes);
            self.note_lent(&items, key, writes);
            let left = self.without_leaks(|this| this.snapshot(dict));
            let written = self.written_fields(collection, writes);
            let is_fixed = |write: &&Place| {
                (write.cell as usize) < cells
                    && !write.path.is_empty()
                    && write.path.iter().all(|&key| self.ir.is_constant(key))
            };
            let fields: Vec<Place> = self.writes[writes..].iter().filter(is_fixed).cloned().collect();
            let changed = self.changed_slots(&start, writes, cells, binder);
            let is_new = |slot: &Slot| !carried.iter().any(|each| each.slot.holds(slot));
            let new: Vec<Slot> = changed.into_iter().filter(is_new).collect();
            let new_aliases = self.take_round(&mut carried, &mut items, writes);
            aliases += new_aliases;
            let leaks = self.end_leaks(&items);
            if aliases > MOST_ALIASES {
                return unliftable("a loop's variable may name too many dicts", range.pipeline.span);
            }
            let read: Vec<Id> =
                carried.iter().map(|each| each.next).chain([text]).chain(self.refusals.clone()).collect();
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
                self.other_item_places(&items).into_iter().for_each(|place| self.make_stale(place));
                passing.extend_from_slice(&self.stale[known..]);
            }
            // The next round reads what this one has made stale or changed by a merge.
            if new.is_empty()
                && new_aliases == 0
                && self.doubts().iter().all(|place| doubts.contains(place) || place.cell as usize >= cells)
            {
                self.stale.retain(|stale| !passing.contains(stale));
                // The items were read before the first round, which may have changed a later one by another name.
                if self.doubts() != earlier && self.ir.terms(&read).contains(&element) {
                    self.snapshot(collection);
                }
                return Ok(AnyRound { text, left, carried, items, leaks });
            }
            // The stand-in for a field must not show through the names that its old value has.
            fields.iter().for_each(|field| self.detach_linked(field));
            before = self.state.clone();
            for slot in new {
                self.carry(slot, &mut carried);
            }
        }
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
}
