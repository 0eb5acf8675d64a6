//! Nulls that a chart writes into its values.
//!
//! A template that is kept gets the values without the nulls of the package, which mostly stand for absent keys. It would
//! so miss one that was written.

use cuechart_data::Kinds;
use cuechart_term::{Head, Id};
use rustc_hash::FxHashSet;

use super::Lowerer;

/// How a package refuses values that lead to this.
pub const NULL_WRITTEN: &str =
    "the chart would write this null into its values, for a piece that stayed a template";

impl Lowerer<'_> {
    /// Notes when a `set` of `key` in `map` puts a null among the values.
    pub(super) fn note_null_write(&mut self, map: Id, key: Id, value: Id) {
        let place = self.as_place(value);
        let value = self.contents(value);
        if !self.ir.kinds(value).may_be(Kinds::NULL) || self.ir.has_place(value) {
            return;
        }
        let (is_null, always) = (self.ir.is(Kinds::NULL, value), self.ir.bool(true));
        for (condition, dict) in self.targets(always, map) {
            if self.keys_in_values(&dict).is_some() && place != Some(dict.join(key)) {
                let is_written = self.ir.and(&[&self.conditions[..], &[condition, is_null]].concat());
                let is_written =
                    self.loops.iter().rev().fold(is_written, |inner, &binder| self.ir.any(binder, inner));
                self.null_writes.push((key, is_written));
            }
        }
    }

    /// Refuses the values with which a kept template's `dot` would lack such a null.
    pub(super) fn refuse_null_writes(&mut self, dot: Id) {
        if self.null_writes.is_empty() {
            return;
        }
        // Only what a dot has under this name is taken for the values.
        let holds_values = |&term: &Id| {
            *self.ir.head(term) == Head::Entry
                && self.ir.as_str(self.ir.arg(term, 0)).is_some_and(|key| key == "Values")
        };
        let values: Vec<Id> = self.ir.terms(&[dot]).into_iter().filter(holds_values).collect();
        let entries = self.ir.terms(&values).into_iter().filter(|&term| *self.ir.head(term) == Head::Entry);
        let keys: FxHashSet<Id> = entries.map(|entry| self.ir.arg(entry, 0)).collect();
        let seen: Vec<Id> =
            self.null_writes.iter().filter(|(key, _)| keys.contains(key)).map(|&(_, when)| when).collect();
        if !seen.is_empty() {
            let (is_written, message) = (self.ir.or(&seen), self.ir.str(NULL_WRITTEN));
            self.refuse(is_written, message);
        }
    }
}
