//! Numbers whose default the templates repeat: `periodSeconds: 10`, and `.periodSeconds | default 10` at every use.
//! A package can put the default for an empty value on the way in, and then needs no choice at any use.

use cuechart_data::Str;
use cuechart_term::{Function, Head, Id, Ir, is_truthy};
use rustc_hash::FxHashMap;

use super::Shapes;
use crate::Compiled;

impl Shapes {
    /// Notes the numbers of which each test in the top chart only chooses between the value and its default.
    pub fn note_fallbacks(&mut self, chart: &mut Compiled<'_>) {
        let (terms, mut found) = (chart.ir.terms(&chart.roots()), FxHashMap::<Vec<Str>, bool>::default());
        let ir = &mut chart.ir;
        for user in terms {
            for (position, &test) in ir.args(user).iter().enumerate() {
                let Some(value) = (*ir.head(test) == Head::Truthy).then(|| ir.arg(test, 0)) else { continue };
                let Some(path) = ir.values_path(value) else { continue };
                let is_fallback = position == 0 && *ir.head(user) == Head::If && falls_back(ir, user, value);
                *found.entry(path).or_insert(true) &= is_fallback;
            }
        }
        // Other charts may read a global, or a subchart's values, in another way.
        let is_own = |path: &[Str]| {
            path.first().is_some_and(|key| {
                key != "global" && chart.unit.subcharts.iter().all(|other| other.name != *key)
            })
        };
        for (path, _) in found.into_iter().filter(|(path, holds)| *holds && is_own(path)) {
            let shape = self.at(chart.values, path);
            shape.into_iter().for_each(|shape| self[shape].falls_back = true);
        }
    }
}

/// Whether the second arm of a `choice` is the first with the default in the place of `value`.
fn falls_back(ir: &mut Ir, choice: Id, value: Id) -> bool {
    let Some(default) =
        ir.default_of(value).filter(|default| default.as_f64().is_some() && is_truthy(default)).cloned()
    else {
        return false;
    };
    let (then, sure, default) = (ir.arg(choice, 1), ir.sure(value), ir.constant(&default));
    let hole = if *ir.head(then) == Head::Scalar { ir.arg(then, 0) } else { then };
    let is_value = hole == sure || matches!(ir.head(hole), Head::Show(_)) && ir.arg(hole, 0) == sure;
    let given =
        is_value.then(|| ir.replace(hole, &mut FxHashMap::from_iter([(sure, default)]), &|_, _| true));
    given.is_some_and(|given| {
        ir.arg(choice, 2) == if hole == then { given } else { ir.call(Function::Parse, &[given]) }
    })
}
