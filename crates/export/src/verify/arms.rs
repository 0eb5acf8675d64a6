//! Values that reach the arms of an exported chart.
//!
//! The generator wants an analysis of the chart: its terms, the conditions before each arm, and the types of its
//! values. A chart that was written from terms has all three already.

use std::sync::Arc;

use cuechart_analyze::{Analysis, Compiled, ShapeId, Shapes, Unit, Way};
use cuechart_data::{Diagnostic, Kinds, SourceMap, Span};
use cuechart_helm::{Chart, Tree};
use cuechart_term::Monoid;
use cuechart_verify::{Role, Scenario};

use crate::chart::{Built, Written};
use crate::values::Declared;

/// Scenarios that take the chart where the `given` do not, and all the ways to its arms.
pub fn scenarios(
    chart: &Arc<Chart>,
    mut written: Vec<Written>,
    built: &Built,
    given: &[Scenario],
    sources: &SourceMap,
) -> Result<(Vec<Scenario>, Vec<Way>), Diagnostic> {
    let top = Unit::new(&Tree::all(chart)?)?;
    let mut shapes = Shapes::new(&top.defaults);
    declare(&mut shapes, Shapes::ROOT, &built.values);
    shapes[Shapes::ROOT].has_schema = built.carries_schema;
    let mut charts = Vec::new();
    for unit in top.walk() {
        let own = unit.keys().iter().fold(Shapes::ROOT, |parent, key| shapes.field_or_add(parent, key));
        shapes[own].is_chart = true;
        let position = written.iter().position(|one| one.path == unit.path.as_str());
        charts.extend(position.map(|position| compiled(unit, written.swap_remove(position))));
    }
    let analysis = Analysis { top: &top, charts, shapes, whole: None, is_cut_short: false };
    let found = cuechart_verify::generated_for(Role::Export, chart, &analysis, given, sources);
    Ok((found, analysis.charts.into_iter().flat_map(|chart| chart.ways).collect()))
}

fn compiled(unit: &Unit, Written { mut terms, arms, tests, switches, .. }: Written) -> Compiled<'_> {
    // The generator has bounds of its own, and may not cost the user the export.
    terms.budget = Default::default();
    let (mut ways, mut refusals) = (Vec::new(), Vec::new());
    for arm in arms {
        let Some((file, place)) = tests.get(&arm.test) else { continue };
        let Some(file) = unit.tree.chart.templates.iter().find(|own| own.path == file.as_str()) else {
            continue;
        };
        if arm.refuses {
            let (holds, mark) = (terms.and(&arm.conditions), terms.list(&arm.conditions[..1]));
            refusals.push(terms.when(Monoid::List, holds, mark));
        }
        let branch = (Span::new(file.source.id, place.start, place.end), arm.holds);
        ways.push(Way { branch, conditions: arm.conditions, refuses: arm.refuses });
    }
    let refusals = terms.join(Monoid::List, &refusals);
    let mut chart = Compiled::of_terms(unit, terms, ways, refusals);
    chart.conditions = switches;
    chart
}

/// Tells the generator what it may make up for a value.
fn declare(shapes: &mut Shapes, id: ShapeId, declared: &Declared) {
    let shape = &mut shapes[id];
    let is_free = !declared.is_fixed && declared.frozen.is_none();
    shape.kinds = if is_free { declared.kinds } else { Kinds::NONE };
    let likely = if shape.default.is_null() { declared.kinds } else { Kinds::of(&shape.default) };
    shape.uses.is_printed = likely.may_be(Kinds::SCALAR - Kinds::NULL);
    shape.uses.has_read_fields = !declared.fields.is_empty();
    shape.uses.is_whole = !shape.uses.is_printed && declared.fields.is_empty();
    for (key, field) in declared.fields.iter().filter(|(_, field)| !field.is_computed) {
        let inner = shapes.field_or_add(id, key);
        declare(shapes, inner, field);
    }
    if let Some(element) = declared.element().filter(|element| element.kinds != Kinds::ANY) {
        let inner = shapes.element_or_add(id);
        declare(shapes, inner, element);
    }
}
