//! The checks that a chart's own defaults fail, because the user must give a value.
//!
//! A plain `error` there would make `cue vet -c=false` fail on a sound package. They are printed as
//! `error("…") | helm.#Awaited`, which the stock cue counts as a value that is still missing.

use std::collections::hash_map::Entry;

use cuechart_analyze::{Routine, ShapeId, Shapes};
use cuechart_data::Node;
use cuechart_term::{Function, Head, Id, Inputs, Interpreter, Ir, is_truthy};
use rustc_hash::FxHashMap;

use super::refusals::is_checks;

/// How many terms may be worked out for one file. A test past that counts as unknown.
const BUDGET: usize = 20_000;

/// What a chart's terms see when the user sets nothing.
pub fn inputs(shapes: &Shapes, values: ShapeId) -> Inputs {
    Inputs { values: defaults(shapes, values), ..Inputs::default() }
}

/// The package's defaults, with those that the chart did not have.
fn defaults(shapes: &Shapes, shape: ShapeId) -> Node {
    let mut node = shapes[shape].default.clone();
    if let Some(map) = node.as_map_mut() {
        for (key, field) in &shapes[shape].fields {
            let own = defaults(shapes, *field);
            if !own.is_null() {
                map.insert(key.clone(), own);
            }
        }
    }
    node
}

/// The calls of `fail` in a file's list of checks that are not known to pass on `inputs`.
pub fn errors(ir: &Ir, checks: Id, routines: &[Routine], inputs: &Inputs) -> Vec<Id> {
    Search { ir, routines, interpreter: Interpreter::new(ir, inputs, BUDGET), helpers: FxHashMap::default() }
        .errors(checks)
}

struct Search<'a> {
    ir: &'a Ir,
    routines: &'a [Routine],
    interpreter: Interpreter<'a>,
    /// Whether the checks of each helper may fail.
    helpers: FxHashMap<u32, bool>,
}

impl Search<'_> {
    fn errors(&mut self, checks: Id) -> Vec<Id> {
        let args = self.ir.args(checks);
        let parts = match self.ir.head(checks) {
            Head::Call(Function::Fail) => return vec![checks],
            Head::Apply(_) if self.may_be_filled(checks) => return vec![checks],
            Head::If => match self.interpreter.value(args[0]) {
                Some(test) if is_truthy(&test) => &args[1..2],
                Some(_) => &args[2..],
                None => &args[1..],
            },
            Head::For(_) if self.may_be_filled(self.ir.arg(args[0], 0)) => &args[1..],
            Head::Join(_) | Head::Item => &args[..],
            _ => &[],
        };
        parts.iter().flat_map(|&part| self.errors(part)).collect()
    }

    /// Whether a loop over this has a round. A helper's checks give one for each that fails.
    fn may_be_filled(&mut self, items: Id) -> bool {
        match *self.ir.head(items) {
            Head::Apply(number) if is_checks(&self.routines[number as usize]) => {
                if let Entry::Vacant(entry) = self.helpers.entry(number) {
                    // A helper that calls itself adds no other checks by that.
                    entry.insert(false);
                    let may_fail = !self.errors(self.routines[number as usize].body).is_empty();
                    self.helpers.insert(number, may_fail);
                }
                self.helpers[&number]
            }
            _ => self.interpreter.value(items).is_none_or(|items| is_truthy(&items)),
        }
    }
}
