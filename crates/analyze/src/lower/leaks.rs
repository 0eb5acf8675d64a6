//! What a merge does to its operands.
//!
//! `merge (dict) a b` puts the maps inside `a` into the new dict, without copying them, and then merges `b` into those.
//! So it changes `a`, though only if both have a map under one key. No chart means that. Where it would show, because
//! `a` is read again, the package refuses the values.

use cuechart_data::Kinds;
use cuechart_term::{Head, Id, Input, Monoid};

use super::Lowerer;
use super::store::{Place, ROOT};

/// An operand that a merge may have changed.
#[derive(Clone)]
pub struct Leak {
    pub place: Place,
    /// Whether the dict there has changed itself, and not only the maps inside it.
    pub is_whole: bool,
    /// What it held, the later operands, the merge's result, and when that changed the operand.
    pub operand: Id,
    pub later: Option<Vec<Id>>,
    pub merged: Id,
    pub condition: Id,
    /// When the merge ran, which may rule out a read.
    pub when: Id,
    pub is_checked: bool,
}

impl Lowerer<'_> {
    /// Notes a merge into `dict` of `operands`, which held `contents`.
    pub(super) fn note_leaks(&mut self, operands: &[Id], contents: &[Id], dict: Id) {
        let (merged, when) = (self.contents(dict), self.fixed_condition(&[]));
        for (position, (&operand, &old)) in operands.iter().zip(contents).enumerate() {
            let places = self.sources_of(operand);
            // The same merge again changes nothing more.
            let earlier =
                self.leaks.iter().filter(|leak| leak.merged == merged && places.contains(&leak.place));
            let earlier = self.ir.or(&Vec::from_iter(earlier.map(|leak| leak.when)));
            let is_again = self.ir.as_bool(earlier) != Some(false) && self.ir.implies(when, earlier);
            if !is_again {
                let operand = self.with_places(operand);
                self.check_whole_read(operand, &mut Default::default());
            }
            if position + 1 == operands.len()
                || self.ir.has_place(merged)
                || !self.ir.element_kinds(old).may_be(Kinds::MAP)
            {
                continue;
            }
            let is_changed = self.changes_inner_maps(old, merged);
            // A loop runs the merge again on the same operand, with another result.
            let is_repeated = self.ir.free(merged).iter().any(|binder| !self.ir.free(old).contains(binder));
            // The maps inside may have places of their own.
            let mut changed = self.reach(operand, Kinds::MAP);
            // With one map under two keys, the result itself shows the change.
            let is_twice = changed.iter().any(|outer| {
                changed.iter().any(|inner| inner != outer && outer.holds(inner))
                    && outer.cell == ROOT
                    && outer.path.len() > 1
            });
            for place in changed.clone() {
                changed.extend(self.inner_links(when, &place).into_iter().map(|link| link.other));
                changed.extend(self.exposed(&place, true));
            }
            self.retain_live(&mut changed);
            for place in changed {
                let later = Some(contents[position + 1..].to_vec());
                let leak = Leak {
                    place,
                    is_whole: false,
                    operand: old,
                    later,
                    merged,
                    condition: is_changed,
                    when,
                    is_checked: false,
                };
                // A later read cannot tell which round, or which of its two keys, has changed an older dict.
                let is_untraceable =
                    is_repeated || is_twice || !is_again && !self.ir.free(is_changed).is_empty();
                match () {
                    () if self.is_exact => self.make_stale(leak.place),
                    () if is_untraceable && !self.is_of_round(&leak.place) => {
                        self.refuse_leak(is_changed, &leak.place)
                    }
                    () if is_again => {}
                    () => self.note_leak(leak),
                }
            }
        }
    }

    /// The dicts that a merge of `operands` reads and may change by following a write, each with when it is an operand
    /// and what it holds.
    pub(super) fn open_operands(&mut self, operands: &[Id]) -> Vec<(Id, Place, Id)> {
        let (always, mut found) = (self.ir.bool(true), Vec::new());
        for &operand in operands {
            let operand = self.with_places(operand);
            for (condition, place) in self.targets(always, operand) {
                let contents = self.load(&place);
                if self.ir.has_place(contents) || place.path.is_empty() {
                    found.push((condition, place.clone(), self.peek(&place)));
                }
            }
        }
        found
    }

    /// Go visits the keys of an operand in any order, so a merge that changes one has no one result.
    pub(super) fn refuse_changed(&mut self, operands: Vec<(Id, Place, Id)>) {
        for (condition, place, old) in operands {
            let new = self.peek(&place);
            if new != old {
                let is_same = self.ir.equal(new, old);
                let tests = [condition, self.ir.not(is_same)];
                let is_changed = self.ir.and(&tests);
                self.refuse_leak(is_changed, &place);
            }
        }
    }

    /// Notes that a write, made under `when`, has changed what `place` held if `condition` holds.
    pub(super) fn leak_into(
        &mut self,
        place: Place,
        is_whole: bool,
        [operand, merged]: [Id; 2],
        condition: Id,
        when: Id,
    ) {
        if self.ir.free(condition).is_empty() {
            let later = None;
            self.note_leak(Leak {
                place,
                is_whole,
                operand,
                later,
                merged,
                condition,
                when,
                is_checked: false,
            });
        } else {
            self.refuse_leak(condition, &place);
        }
    }

    fn note_leak(&mut self, mut leak: Leak) {
        let fixed = self.fixed_condition(&[]);
        leak.condition = self.ir.and(&[fixed, leak.condition]);
        self.leaks.push(leak);
    }

    /// The pure term for what is at `place`, which does not count as a read.
    pub(super) fn peek(&mut self, place: &Place) -> Id {
        let contents = self.load(place);
        self.unobserved(|this| this.snapshot(contents))
    }

    /// Runs `work`, whose reads see neither leaks nor stale places.
    pub(super) fn unobserved<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let conflict = self.conflict.take();
        let result = self.without_leaks(work);
        self.conflict = conflict;
        result
    }

    /// Runs `work`, whose reads see no leaks.
    pub(super) fn without_leaks<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let leaks = std::mem::take(&mut self.leaks);
        let result = work(self);
        self.leaks = leaks;
        result
    }

    pub(super) fn changes_inner_maps(&mut self, operand: Id, merged: Id) -> Id {
        let binder = self.bind(operand);
        let (key, old) = (self.ir.raw(Head::Key, &[binder]), self.ir.raw(Head::Element, &[binder]));
        let new = self.ir.get(merged, key);
        let is_changed = self.are_different_maps(old, new);
        self.ir.any(binder, is_changed)
    }

    pub(super) fn are_different_maps(&mut self, old: Id, new: Id) -> Id {
        let is_same = self.ir.equal(new, old);
        let tests = [self.ir.is(Kinds::MAP, old), self.ir.is(Kinds::MAP, new), self.ir.not(is_same)];
        self.ir.and(&tests)
    }

    /// Notes that all of `place` is read.
    pub(super) fn check_leaks(&mut self, place: &Place) {
        // All the values are handed to every `tpl`, which seldom reads them.
        let is_part = place.cell != ROOT || place.path.len() > 1;
        self.note_seen(place, &|this, leak| this.is_reached(&leak.place, place, is_part));
    }

    /// Notes a look at the keys of a value, or at a scalar in it. Neither shows a change further inside.
    pub(super) fn check_surface(&mut self, value: Id) {
        if self.leaks.is_empty() {
            return;
        }
        let (always, value) = (self.ir.bool(true), self.with_places(value));
        for (condition, place) in self.targets(always, value) {
            self.conditions.push(condition);
            let contents = self.load(&place);
            let is_scalar = self.is_scalar_by_default(contents);
            self.note_seen(&place, &|this, leak| {
                let rest = this.path_between(&leak.place, &place);
                rest.is_some_and(|rest| rest.len() >= usize::from(!leak.is_whole) + usize::from(is_scalar))
            });
            self.conditions.pop();
        }
    }

    fn note_seen(&mut self, read: &Place, shows: &dyn Fn(&Self, &Leak) -> bool) {
        for position in 0..self.leaks.len() {
            let leak = &self.leaks[position];
            if !leak.is_checked
                && shows(self, leak)
                && self.ir.is_possible(&[&self.conditions[..], &[leak.when]].concat())
            {
                let leak = leak.clone();
                if self.ir.free(leak.condition).is_empty() {
                    self.leaks[position].is_checked = true;
                    self.late_leaks.push(leak);
                } else {
                    // It depends on the round, and so is refused in that.
                    let condition = self.shows_at(&leak, read);
                    self.refuse_leak(condition, &leak.place);
                }
            }
        }
    }

    /// The refusals for the leaks that a file has read. An operand of many merges that has no maps in it by default
    /// gets one refusal, whether or not those merges run.
    pub(super) fn refuse_late_leaks(&mut self) {
        let mut late = std::mem::take(&mut self.late_leaks);
        while let Some(Leak { place, operand, .. }) = late.first().cloned() {
            let own: Vec<Leak> =
                late.extract_if(.., |leak| leak.place == place && leak.operand == operand).collect();
            let value = self.load(&place);
            let defaults = self.ir.default_of(value).and_then(|defaults| defaults.as_map());
            let is_flat =
                defaults.is_some_and(|defaults| defaults.iter().all(|(_, inner)| inner.as_map().is_none()));
            let later: Option<Vec<Vec<Id>>> = own.iter().map(|leak| leak.later.clone()).collect();
            let others: Option<Vec<Id>> = later
                .and_then(|later| later.concat().into_iter().map(|other| self.selected(other)).collect());
            match others.filter(|_| own.len() > 1 && is_flat && self.ir.is_bare(value)) {
                Some(others) => {
                    let is_shared = self.shares_inner_map(value, &others);
                    self.refuse_leak(is_shared, &place);
                }
                None => own.into_iter().for_each(|leak| self.refuse_leak(leak.condition, &place)),
            }
        }
    }

    /// The part of the values that an operand is unless it is empty, selected so that it relies on no condition.
    fn selected(&mut self, operand: Id) -> Option<Id> {
        let args = self.ir.args(operand);
        match self.ir.head(operand) {
            Head::If if self.ir.is_empty(args[2]) => self.selected(args[1]),
            Head::Sure => self.selected(args[0]),
            Head::Join(Monoid::Map) if args.len() == 1 => self.selected(args[0]),
            Head::Get if self.ir.is_constant(args[1]) => {
                let map = self.selected(args[0])?;
                Some(self.ir.get(map, args[1]))
            }
            head => (*head == Head::Input(Input::Values)).then_some(operand),
        }
    }

    /// Whether `map` and one of the `others` both have a map at some key.
    fn shares_inner_map(&mut self, map: Id, others: &[Id]) -> Id {
        let binder = self.bind(map);
        let (key, own) = (self.ir.raw(Head::Key, &[binder]), self.ir.raw(Head::Element, &[binder]));
        let inner: Vec<Id> = others.iter().map(|&other| self.ir.get(other, key)).collect();
        let inner = self.ir.list(&inner);
        self.loops.push(binder);
        let each = self.bind(inner);
        self.loops.pop();
        let other = self.ir.raw(Head::Element, &[each]);
        let is_map = self.ir.is(Kinds::MAP, other);
        let tests = [self.ir.is(Kinds::MAP, own), self.ir.any(each, is_map)];
        let is_shared = self.ir.and(&tests);
        self.ir.any(binder, is_shared)
    }

    fn refuse_leak(&mut self, condition: Id, place: &Place) {
        let error = self.leak_error(condition, place);
        self.refusals.push(error);
    }

    fn leak_error(&mut self, condition: Id, place: &Place) -> Id {
        let keys: Vec<&str> =
            place.path.iter().filter_map(|&key| Some(self.ir.as_str(key)?.as_str())).collect();
        let message = format!(
            "a merge in the chart would change the maps inside {}; give no other map at their keys",
            if place.cell == ROOT { keys.join(".") } else { "a dict that it reads again".into() }
        );
        let message = self.ir.str(&message);
        self.refusal(condition, message)
    }
}
