//! A subchart's values as its parent sees them.
//!
//! Helm copies a chart's globals into the values of each subchart that is on, before any template runs. A package does
//! that only for the subchart's own templates, so what the parent reads there has to be worked out.

use cuechart_data::Span;
use cuechart_term::{Function, Head, Id, Ir, Monoid};
use rustc_hash::FxHashMap;

use super::objects::is_on;
use super::{Lowerer, Unliftable};
use crate::chart::Unit;
use crate::effects::Keys;

/// Makes the globals of each subchart below `unit` read as they are once Helm has copied them.
pub fn define(ir: &mut Ir, unit: &Unit, values: Id) {
    let (key, inherited) = (ir.str("global"), ir.field(values, "global"));
    for subchart in &unit.subcharts {
        let own_values = ir.field(values, &subchart.name);
        let own = ir.raw(Head::Get, &[own_values, key]);
        let holder = ir.entry(key, own);
        let both = ir.raw(Head::Call(Function::Subchart), &[holder, inherited]);
        let (merged, is_on) = (ir.raw(Head::Get, &[both, key]), is_on(ir, subchart, values));
        let global = ir.choose(is_on, merged, own);
        ir.define_field(own, global);
        define(ir, subchart, own_values);
    }
}

/// All the `values` of `unit`, with those globals. It is the top of the graph unless `is_below`.
pub fn whole(ir: &mut Ir, unit: &Unit, values: Id, is_below: bool) -> Id {
    let mut fields = Vec::from_iter(is_below.then(|| ("global", ir.field(values, "global"))));
    for subchart in &unit.subcharts {
        let own = ir.field(values, &subchart.name);
        fields.push((&subchart.name, whole(ir, subchart, own, true)));
    }
    let mut pieces = vec![values];
    for (name, value) in fields {
        let (key, is_there) = (ir.str(name), ir.is_set(value));
        let entry = ir.entry(key, value);
        pieces.push(if name == "global" { ir.when(Monoid::Map, is_there, entry) } else { entry });
    }
    ir.join(Monoid::Map, &pieces)
}

impl Lowerer<'_> {
    /// Keeps the whole chart if it has read a subchart's globals, and that subchart has `written` into them.
    pub fn check_written_globals(&mut self, written: &[(Keys, Span)]) {
        let is_read = |keys: &Keys| {
            keys.iter()
                .position(|key| key == "global")
                .is_some_and(|at| at > 0 && self.reads.contains_key(&keys[..=at]))
        };
        if let Some((_, span)) = written.iter().find(|(keys, _)| is_read(keys)) {
            self.whole.get_or_insert(Unliftable::new(
                "its parent reads the globals that are written here".into(),
                *span,
            ));
        }
    }

    /// Data that is used whole, with the globals in each subchart's values that it holds.
    pub(super) fn with_globals(&mut self, data: Id) -> Id {
        if self.unit.subcharts.is_empty() { data } else { self.globals_in(data, &mut FxHashMap::default()) }
    }

    fn globals_in(&mut self, data: Id, done: &mut FxHashMap<Id, Id>) -> Id {
        if let Some(&known) = done.get(&data) {
            return known;
        }
        let (head, mut args) = (self.ir.head(data).clone(), self.ir.args(data).to_vec());
        let parts = match &head {
            Head::Join(Monoid::Map | Monoid::List) | Head::Item => 0..args.len(),
            Head::Entry | Head::If => 1..args.len(),
            Head::Call(name) if name.merges() => 0..args.len(),
            Head::Call(Function::Omit | Function::Pick) => 0..1,
            _ => {
                let Some(path) = self.ir.values_path(data) else { return data };
                let unit = path
                    .iter()
                    .try_fold(self.unit, |unit, key| unit.subcharts.iter().find(|own| own.name == *key));
                return unit.map_or(data, |unit| whole(self.ir, unit, data, !path.is_empty()));
            }
        };
        parts.for_each(|position| args[position] = self.globals_in(args[position], done));
        let built = if args[..] == self.ir.args(data)[..] { data } else { self.ir.build(head, &args) };
        done.insert(data, built);
        built
    }
}
