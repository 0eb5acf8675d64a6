//! Places whose contents are no longer known.
//!
//! A write through a result of `last` or `append`, or by a template that is kept, cannot be followed. The places that
//! it may have changed become *stale*, and whatever reads one stays a template along with the write.

use cuechart_data::{Kinds, Span, Str};
use rustc_hash::FxHashSet;

use super::store::{Place, ROOT};
use super::{Lifted, Lowerer, Unliftable};
use crate::effects::Keys;
use cuechart_term::{Head, Id};

/// Past this many parts of one value, the conditions that choose them are no longer followed.
const MAX_VISITS: usize = 1000;

/// A place whose contents are no longer known.
#[derive(Clone, PartialEq)]
pub struct Stale {
    pub place: Place,
    /// When the write was made.
    condition: Id,
    /// The write, and the file and the calls in which it was made.
    span: Span,
    file: Str,
    calls: Vec<usize>,
}

impl Lowerer<'_> {
    /// Makes stale one key of the dict at `path` in a value, or else all that lies there.
    pub(super) fn make_stale_in(&mut self, value: Id, path: &[Id], key: Option<Id>) {
        let (conflict, reads) = (self.conflict.take(), std::mem::take(&mut self.reads));
        let dict = path.iter().fold(value, |base, &key| self.select(base, key));
        let places = match key {
            Some(key) => self.sources_of(dict).iter().map(|place| place.join(key)).collect(),
            None => self.reach(dict, Kinds::COLLECTION),
        };
        (self.conflict, self.reads) = (conflict, reads);
        self.lose_write(places);
    }

    /// The places in a value, and those that they hold, as far as each may be of some `kinds`.
    pub(super) fn reach(&mut self, value: Id, kinds: Kinds) -> Vec<Place> {
        let (mut found, mut pending) = (Vec::new(), vec![value]);
        while let Some(value) = pending.pop() {
            for term in self.held_terms(value) {
                let Some(place) = self.as_place(term).filter(|place| !found.contains(place)) else {
                    continue;
                };
                let contents = self.load(&place);
                if self.ir.kinds(contents).may_be(kinds) {
                    let sources = self.sources_of(term).into_iter().filter(|source| *source != place);
                    pending.extend(sources.map(|source| self.ir.raw(Head::Place(source.cell), &source.path)));
                    pending.extend(self.ir.has_place(contents).then_some(contents));
                    found.push(place);
                }
            }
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

    /// When each write was made that has put a place in `cell` in doubt.
    pub(super) fn doubt_conditions(&self, cell: u32) -> Vec<Id> {
        let stale = self.stale.iter().map(|stale| (&stale.place, stale.condition));
        let all = stale.chain(self.leaks.iter().map(|leak| (&leak.place, leak.when)));
        all.filter(|(place, _)| place.cell == cell).map(|(_, when)| when).collect()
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
        self.nil_cells.clear();
        self.filled_choices.clear();
        self.counted.clear();
        self.rekeyed.clear();
        self.conflict = None;
    }
}
