//! Writes whose target has other names.
//!
//! A function such as `omit` or `first` gives a pure term, though in Go its result shares dicts with its
//! arguments. A write through such a result, or by a template that is kept, cannot be followed. The places
//! that it may have changed become *stale*, and whatever reads one stays a template along with the write.

use cuechart_data::{Kinds, Span, Str};
use rustc_hash::FxHashSet;

use super::store::{Place, ROOT};
use super::{Lifted, Lowerer, Unliftable};
use crate::effects::Keys;
use cuechart_term::Sharing;
use cuechart_term::{Head, Id};

/// Past this many parts of one value, the conditions that choose them are no longer followed.
const MAX_VISITS: usize = 1000;

/// A place whose contents are no longer known.
#[derive(Clone, PartialEq)]
pub struct Stale {
    place: Place,
    /// When the write was made.
    condition: Id,
    /// The write, and the file and the calls in which it was made.
    span: Span,
    file: Str,
    calls: Vec<usize>,
}

/// The places that a value shares dicts with.
#[derive(Clone)]
pub struct Shared {
    sources: Vec<Place>,
    /// Whether it is a new map with the keys of its sources, so that links follow its writes.
    keeps_keys: bool,
}

impl Lowerer<'_> {
    /// Notes that `result` came from a function with this `sharing` of `args`, which may still be places.
    pub(super) fn share(&mut self, result: Id, sharing: Sharing, args: &[Id]) {
        if sharing == Sharing::Nothing || !self.ir.kinds(result).may_be(Kinds::COLLECTION) {
            return;
        }
        let mut sources: Vec<Place> =
            self.shared.get(&result).map(|known| known.sources.clone()).unwrap_or_default();
        for place in args.iter().flat_map(|&arg| self.sources_of(arg)).collect::<Vec<_>>() {
            sources.extend((!sources.contains(&place)).then_some(place));
        }
        let keeps_keys = sharing == Sharing::Parts && self.as_place(result).is_some();
        if !sources.is_empty() {
            self.shared.insert(result, Shared { sources, keeps_keys });
        }
    }

    /// Notes that the dict in a field, which has no other name, is being replaced.
    pub(super) fn unshare(&mut self, field: &Place) {
        self.shared.values_mut().for_each(|shared| shared.sources.retain(|source| !field.holds(source)));
    }

    /// Notes that a value may be or hold any of `sources`, or a part of one.
    pub(super) fn share_with(&mut self, value: Id, sources: &[Place]) {
        if !sources.is_empty() && self.ir.kinds(value).may_be(Kinds::COLLECTION) {
            self.shared.insert(value, Shared { sources: sources.to_vec(), keeps_keys: false });
        }
    }

    /// The places that a value is, holds or shares dicts with.
    pub(super) fn sources_of(&self, value: Id) -> Vec<Place> {
        let mut found = Vec::new();
        for term in self.held_terms(value) {
            found.extend(self.as_place(term));
            found.extend(self.shared.get(&term).into_iter().flat_map(|shared| shared.sources.clone()));
        }
        found
    }

    /// Notes a write into the dict at `place` for what it shares parts with under unknown keys, in both directions.
    pub(super) fn spread_write(&mut self, place: &Place, is_deep: bool) {
        let dict = self.ir.raw(Head::Place(place.cell), &[]);
        let own = self.shared.get(&dict).filter(|shared| !shared.keeps_keys);
        for source in own.map(|shared| shared.sources.clone()).unwrap_or_default() {
            self.make_stale(source);
        }
        // A merge does not go into the lists that it finds.
        let is_hit = |term: Id, shared: &Shared| {
            let is_deep = is_deep && self.ir.kinds(term) != Kinds::LIST;
            !shared.keeps_keys && shared.sources.iter().any(|source| self.is_reached(source, place, is_deep))
        };
        let hit: FxHashSet<Id> = self
            .shared
            .iter()
            .filter(|(term, shared)| is_hit(**term, shared))
            .map(|(&term, _)| term)
            .collect();
        for position in 0..if hit.is_empty() { 0 } else { self.state.variables.len() } {
            let mut value = self.state.variables[position].1;
            if value != dict && self.held_terms(value).iter().any(|term| hit.contains(term)) {
                if self.as_place(value).is_none() {
                    value = self.new_cell(value);
                    self.state.variables[position].1 = value;
                }
                self.as_place(value).into_iter().for_each(|place| self.make_stale(place));
            }
        }
    }

    /// Makes stale one key of the dict at `path` in a value, or else all that lies there.
    pub(super) fn make_stale_in(&mut self, value: Id, path: &[Id], key: Option<Id>) {
        let (conflict, reads) = (self.conflict.take(), std::mem::take(&mut self.reads));
        let dict = path.iter().fold(value, |base, &key| self.select(base, key));
        let places = match key {
            Some(key) => self.sources_of(dict).iter().map(|place| place.join(key)).collect(),
            None => self.reach(dict),
        };
        (self.conflict, self.reads) = (conflict, reads);
        places.into_iter().for_each(|place| self.make_stale(place));
    }

    /// The places in a value, and those that they hold.
    pub(super) fn reach(&mut self, value: Id) -> Vec<Place> {
        let (mut found, mut position) = (self.sources_of(value), 0);
        while let Some(place) = found.get(position).cloned() {
            let contents = self.load(&place);
            let inner = if self.ir.has_place(contents) { self.sources_of(contents) } else { Vec::new() };
            found.extend(inner.into_iter().filter(|place| !found.contains(place)).collect::<Vec<_>>());
            position += 1;
        }
        found
    }

    /// All the `tests` but those on a loop's variable, which mean something else in another round.
    pub(super) fn without_rounds(&mut self, tests: &[Id]) -> Id {
        let parts = tests.iter().flat_map(|&test| self.ir.conjuncts(test));
        let fixed: Vec<Id> = parts.filter(|&test| self.ir.free(test).is_empty()).collect();
        self.ir.and(&fixed)
    }

    /// What holds here in any round, with `more`.
    pub(super) fn fixed_condition(&mut self, more: &[Id]) -> Id {
        self.without_rounds(&[&self.conditions, more].concat())
    }

    pub(super) fn make_stale(&mut self, place: Place) {
        let place = place.fixed(self.ir);
        let (condition, always) = (self.fixed_condition(&[]), self.ir.bool(true));
        if !self
            .stale
            .iter()
            .any(|known| known.place.holds(&place) && [condition, always].contains(&known.condition))
        {
            let calls = self.calls.iter().map(|call| call.number).collect();
            self.stale.push(Stale { place, condition, span: self.at, file: self.file.clone(), calls });
        }
    }

    /// The places that are stale, or that a merge may have changed.
    pub(super) fn doubts(&self) -> Vec<Place> {
        self.stale
            .iter()
            .map(|stale| &stale.place)
            .chain(self.leaks.iter().map(|leak| &leak.place))
            .cloned()
            .collect()
    }

    /// Notes that a template which ran before this chart's may have written at these paths of the values.
    pub fn assume_written(&mut self, written: &[(Keys, Span)]) {
        for (keys, span) in written {
            let path = std::iter::once("Values")
                .chain(keys.iter().map(Str::as_str))
                .map(|key| self.ir.str(key))
                .collect();
            self.stale.push(Stale {
                place: Place { cell: ROOT, path },
                condition: self.ir.bool(true),
                span: *span,
                file: Str::new(),
                calls: Vec::new(),
            });
        }
    }

    /// The paths of the values that this chart's templates write, as far as they are known.
    pub fn written(&self) -> Vec<(Keys, Span)> {
        self.lasting
            .iter()
            .filter_map(|(place, span)| Some((self.keys_in_values(place)?, *span)))
            .chain(self.lost())
            .collect()
    }

    /// Those of them whose writes could not be followed.
    pub fn lost(&self) -> Vec<(Keys, Span)> {
        self.stale.iter().filter_map(|stale| Some((self.keys_in_values(&stale.place)?, stale.span))).collect()
    }

    pub(super) fn keys_in_values(&self, place: &Place) -> Option<Keys> {
        let mut keys = place.path.iter().map_while(|&key| self.ir.as_str(key).cloned());
        (place.cell == ROOT && keys.next().is_none_or(|first| first == "Values")).then(|| keys.collect())
    }

    /// Whether the chart has put other values in the place of its own.
    pub fn replaces_values(&mut self) -> bool {
        let values = self.ir.field(self.cell(ROOT), "Values");
        self.written_part(values).is_none()
    }

    /// Notes a read of `place`, which with `is_whole` takes in all that lies below it.
    pub(super) fn check_read(&mut self, place: &Place, is_whole: bool) {
        let is_hit = |stale: &&Stale| stale.place.holds(place) || (is_whole && place.holds(&stale.place));
        for stale in self.stale.iter().filter(is_hit) {
            if self.conflict.is_none()
                && self.ir.is_possible(&[&self.conditions[..], &[stale.condition]].concat())
            {
                self.conflict = Some(stale.clone());
            }
        }
    }

    /// Takes out the stale places that lie more than one level inside a value.
    pub(super) fn without_deep_stale(&mut self, value: Id) -> Vec<Stale> {
        let Some(place) = self.as_place(value) else { return Vec::new() };
        self.stale
            .extract_if(.., |stale| {
                place.holds(&stale.place) && stale.place.path.len() > place.path.len() + 1
            })
            .collect()
    }

    /// Notes a read of all of a value, each part under the conditions that choose it.
    pub(super) fn check_whole_read(&mut self, value: Id, visited: &mut FxHashSet<(Id, Option<Id>)>) {
        let key = (value, self.conditions.last().copied().filter(|_| visited.len() < MAX_VISITS));
        if !self.ir.has_place(value) || self.conflict.is_some() || !visited.insert(key) {
            return;
        }
        let args = self.ir.args(value);
        if let Some(place) = self.as_place(value) {
            self.check_read(&place, true);
            self.check_leaks(&place);
            let contents = self.load(&place);
            return self.check_whole_read(contents, visited);
        }
        if *self.ir.head(value) != Head::If || visited.len() >= MAX_VISITS {
            return args.iter().for_each(|&part| self.check_whole_read(part, visited));
        }
        for (test, arm) in [(args[0], args[1]), (self.ir.not(args[0]), args[2])] {
            let outer: Vec<Id> = self.conditions.last().copied().into_iter().chain([test]).collect();
            self.conditions.push(self.ir.and(&outer));
            self.check_whole_read(arm, visited);
            self.conditions.pop();
        }
    }

    /// Fails if a stale place has been read. The error names the calls that hold both the write and the read.
    pub(super) fn check_conflict(&mut self) -> Lifted<()> {
        let Some(stale) = self.conflict.take() else { return Ok(()) };
        let mut why =
            Unliftable::new("it reads a dict that is written here through another name".into(), stale.span);
        if stale.file == self.file {
            why.depth = self
                .calls
                .iter()
                .zip(&stale.calls)
                .take_while(|(call, number)| call.number == **number)
                .count();
        } else {
            why.depth = 0;
            self.whole.get_or_insert(Unliftable::new(
                format!("{} reads values that are written here", self.file),
                stale.span,
            ));
        }
        Err(why)
    }

    /// Between files, only the top-level dot can be stale.
    pub(super) fn forget_stale(&mut self) {
        self.stale.retain(|stale| stale.place.cell == ROOT);
        self.leaks.retain(|leak| leak.place.cell == ROOT);
        self.shared.clear();
        self.named.clear();
        self.filled_choices.clear();
        self.counted.clear();
        self.conflict = None;
    }
}
