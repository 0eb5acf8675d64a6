//! What `fromJson` and `fromJsonArray` make of `null`: a map or a list that is empty, but prints as `null` again.

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id};
use rustc_hash::FxHashMap;

use super::Lowerer;
use super::carried::{Carried, Slot};
use crate::recover;

impl Lowerer<'_> {
    /// The `result` of a call, noted as nil where it is.
    pub(super) fn note_nil(&mut self, result: Id, function: Function, args: &[Id]) -> Id {
        let (Function::FromJson | Function::FromJsonArray, &[text]) = (function, args) else { return result };
        let data = recover::data(self.ir, text, function, self.is_exact);
        let is_nil = if self.ir.is_constant(self.ir.peel(text))
            || self.ir.as_call(self.ir.peel(data), function).is_some()
        {
            let (text, null) = (self.ir.call(Function::Trim, &[text]), self.ir.str("null"));
            self.ir.equal(text, null)
        } else {
            self.ir.is(Kinds::NULL, data)
        };
        self.with_nil(result, is_nil)
    }

    /// The value with a cell, which is nil if `is_nil` holds.
    pub(super) fn with_nil(&mut self, value: Id, is_nil: Id) -> Id {
        if self.ir.as_bool(is_nil) == Some(false) {
            return value;
        }
        let value = if self.as_place(value).is_some() { value } else { self.new_cell(value) };
        self.nil_cells.insert(value, is_nil);
        value
    }

    pub(super) fn is_nil(&mut self, value: Id) -> Id {
        let args = self.ir.args(value);
        if *self.ir.head(value) == Head::If && self.ir.has_place(value) {
            let [then, otherwise] = [args[1], args[2]].map(|arm| self.is_nil(arm));
            return self.ir.choose(args[0], then, otherwise);
        }
        self.nil_cells.get(&value).copied().unwrap_or_else(|| self.ir.bool(false))
    }

    /// A loop's state is plain data, which cannot tell nil from empty.
    pub(super) fn refuse_carried_nils(&mut self, carried: &[Carried]) {
        for each in carried {
            let Slot::Variable(position) = each.slot else { continue };
            self.refuse_nil(self.state.variables[position].1, "hand a loop");
        }
    }

    /// Refuses the values with which `value` is nil. `deed` is what the chart would do with it.
    pub(super) fn refuse_nil(&mut self, value: Id, deed: &str) {
        let is_nil = self.is_nil(value);
        if self.ir.as_bool(is_nil) != Some(false) {
            let message = format!("the chart would {deed} what fromJson makes of null; give a map or a list");
            let message = self.ir.str(message.as_str());
            self.refuse(is_nil, message);
        }
    }

    /// The pure term for a value that is printed, if it holds something that may be nil.
    pub(super) fn with_nulls(&mut self, value: Id) -> Option<Id> {
        if self.nil_cells.is_empty() {
            return None;
        }
        let (mut done, null) = (FxHashMap::default(), self.ir.null());
        for place in self.reach(value, Kinds::COLLECTION).into_iter().filter(|place| place.path.is_empty()) {
            let own = self.ir.raw(Head::Place(place.cell), &[]);
            let Some(&is_nil) = self.nil_cells.get(&own) else { continue };
            let contents = self.peek(&place);
            done.insert(own, self.ir.choose(is_nil, null, contents));
        }
        (!done.is_empty()).then(|| self.resolve(value, &mut done))
    }
}
