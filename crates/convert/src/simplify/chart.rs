//! Simplifies a whole chart: first with each call of a helper inlined, and then with the helpers as definitions.

use std::rc::Rc;

use cuechart_analyze::{Compiled, Routine, Shapes};
use cuechart_data::Str;
use cuechart_package::Rule;
use cuechart_term::{Id, Input, ROOT_FIELDS};
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::{Calls, Demands};
use super::{Reach, Simplifier, show_nulls};
use crate::helpers::{self, Helpers, Types};
use crate::reading::Preconditions;

/// What is known of a chart's terms once they are typed.
pub struct Typed {
    pub types: Rc<Types>,
    /// The parameters that some calls do not give, since they do not get as far as using them.
    pub partial: FxHashSet<Id>,
}

/// The chart with typed terms. What its shortcuts ask of the values is added to `preconditions`.
pub fn simplified<'a>(
    mut chart: Compiled<'a>,
    shapes: &Rc<Shapes>,
    preconditions: &mut Preconditions,
) -> (Compiled<'a>, Typed) {
    // A null among the globals reaches the subcharts.
    if let Some(global) = shapes.field(chart.values, "global").filter(|_| !chart.conditions.is_empty()) {
        show_nulls(shapes, global, Reach::All);
    }
    for keys in &chart.hidden_writes {
        preconditions.entry(chart.values).or_default().insert((keys.clone(), Rule::Written));
    }
    // A template would get the user's null back, as it gets all that the package has dropped.
    let has_no_default = |keys: &&Vec<Str>| {
        chart.unit.defaults.get_in(&Vec::from_iter(keys.iter().map(Str::as_str))).is_none()
    };
    for keys in chart.removed.iter().filter(has_no_default).filter(|_| !chart.kept.is_empty()) {
        preconditions.entry(chart.values).or_default().insert((keys.clone(), Rule::Fixed));
    }
    let root = chart.ir.input(Input::Root);
    let fields = ROOT_FIELDS.map(|name| (name, chart.ir.field(root, name)));
    let (inlined_roots, helpers) = (chart.roots(), helpers::share(&mut chart));
    let mut inlined = Simplifier::new(&chart, shapes, &fields, None);
    inlined_roots.into_iter().for_each(|root| _ = inlined.term(root));

    let (simplifier, bodies) = with_definitions(&chart, &helpers, &fields, shapes, inlined);
    let Simplifier { mut ir, types, done, preconditions: asked, .. } = simplifier;
    for (mut shape, mut keys, rule) in asked {
        while let Some(field) = keys.first().and_then(|key| shapes.field(shape, key)) {
            (shape, _) = (field, keys.remove(0));
        }
        preconditions.entry(shape).or_default().insert((keys, rule));
    }
    let nothing = ir.null();
    let typed = |old: Id| done.get(&old).copied().unwrap_or(nothing);
    replace_terms(&mut chart, &helpers, typed);
    let mut partial = FxHashSet::default();
    for definition in helpers.definitions {
        let parameters = definition.parameters.iter();
        let omitted = parameters.clone().filter(|own| own.arguments.contains(&None));
        partial.extend(omitted.map(|own| typed(own.term)));
        chart.routines.push(Routine {
            template: definition.template,
            parameters: parameters.map(|own| (own.name.as_str().into(), typed(own.term))).collect(),
            body: bodies.get(&(chart.routines.len() as u32)).copied().unwrap_or(nothing),
        });
    }
    chart.ir = ir;
    (chart, Typed { types, partial })
}

/// Types the chart with its helpers as definitions, again and again until no use asks for more true nulls. Also gives
/// the body of each definition.
fn with_definitions<'a>(
    chart: &'a Compiled<'_>,
    helpers: &'a Helpers,
    fields: &[(&str, Id)],
    shapes: &'a Rc<Shapes>,
    inlined: Simplifier<'a>,
) -> (Simplifier<'a>, FxHashMap<u32, Id>) {
    let mut calls = Calls::new(helpers, Box::new(inlined), Demands::default());
    loop {
        let demands = calls.demands.clone();
        let mut simplifier = Simplifier::new(chart, shapes, fields, Some(calls));
        chart.roots().into_iter().for_each(|root| _ = simplifier.term(root));
        match simplifier.calls.take() {
            Some(done) if done.demands != demands => calls = Calls::new(helpers, done.inlined, done.demands),
            Some(mut done) => {
                done.inlined.constrain_holes();
                simplifier.preconditions.append(&mut done.inlined.preconditions);
                return (simplifier, done.bodies);
            }
            None => return (simplifier, FxHashMap::default()),
        }
    }
}

fn replace_terms(chart: &mut Compiled<'_>, helpers: &Helpers, typed: impl Fn(Id) -> Id) {
    for piece in &mut chart.pieces {
        (piece.result, piece.refusals) = (typed(piece.result), typed(piece.refusals));
    }
    chart.conditions.iter_mut().for_each(|(_, condition)| *condition = typed(*condition));
    for routine in &mut chart.routines {
        routine.parameters.iter_mut().for_each(|(_, parameter)| *parameter = typed(*parameter));
        routine.body = typed(routine.body);
    }
    let reason = |(term, originals): (&Id, &Vec<Id>)| {
        Some((typed(*term), originals.iter().find_map(|call| chart.kept.get(call))?.clone()))
    };
    chart.kept = helpers.originals.iter().filter_map(reason).collect();
}
