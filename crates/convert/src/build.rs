//! Turns an analysis into the files of a module.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use cuechart_analyze::{Analysis, Compiled, Define, Defines, Shapes};
use cuechart_data::limits::MEMORY;
use cuechart_data::{Diagnostic, SourceMap, Str};
use cuechart_term::{Head, Input};

use crate::print::{self, Module, Needs, print_chart};
use crate::simplify::{Reach, Simplifier, show_nulls};
use crate::{kept, names, reading, subcharts};

pub struct Built<'a> {
    pub files: BTreeMap<String, String>,
    pub charts: Vec<Compiled<'a>>,
    pub shapes: Rc<Shapes>,
    /// The named templates that the package still runs.
    pub kept: BTreeSet<Str>,
}

pub fn build<'a>(
    Analysis { top, charts, shapes, .. }: Analysis<'a>,
    defines: &Defines,
    sources: &SourceMap,
) -> Result<Built<'a>, Diagnostic> {
    let (shapes, mut preconditions) = (Rc::new(shapes), reading::Preconditions::default());
    let mut charts: Vec<Compiled<'a>> =
        charts.into_iter().map(|chart| simplified(chart, &shapes, &mut preconditions)).collect();
    if charts.iter().any(|chart| chart.ir.is_exhausted()) {
        return Err(MEMORY.error("the converted chart is too large"));
    }
    let module = Module {
        path: names::module_path(&top.name),
        defines,
        shapes: &shapes,
        sources,
        helpers: Default::default(),
    };
    let (mut files, mut kept, mut runs_tpl) = (BTreeMap::new(), BTreeSet::new(), false);
    for chart in &mut charts {
        let needed = kept::needed(chart, defines);
        let needs = Needs {
            files: chart.reads_files || kept::reads_files(&needed, defines),
            tpl: needed.runs_tpl || calls_tpl(chart),
        };
        runs_tpl |= needs.tpl;
        kept.extend(needed.reached);
        print_chart(&module, chart, needs, &mut files)?;
        if let Some(schema) = &chart.unit.tree.chart.schema {
            files
                .insert(format!("{}values.schema.json", chart.unit.folder()), schema.source.text.to_string());
        }
    }
    if !kept.is_empty() {
        files.insert(cuechart_package::KEPT_TEMPLATES.to_owned(), kept::text(kept.iter(), defines));
    }
    let rules = reading::rules(top, &shapes, preconditions);
    print::reading(
        names::package_name(&top.path),
        [rules, subcharts::while_off(&charts), subcharts::while_set(top, &shapes)],
        &mut files,
    );
    if runs_tpl {
        let is_named = |(_, define): &(&Str, &Define)| !define.is_file() || !define.is_in_partial;
        let named: BTreeSet<&Str> = defines.iter().filter(is_named).map(|(name, _)| name).collect();
        files.insert(cuechart_package::DEFINES.to_owned(), kept::text(named.into_iter(), defines));
        let sums = cuechart_package::define_sums(&module.helpers.take(), &files);
        files.insert(cuechart_package::DEFINE_SUMS.to_owned(), sums);
    }
    files.extend(cuechart_package::module_files(&module.path));
    Ok(Built { files, charts, shapes, kept })
}

/// Whether a chart runs text from the values as a template.
fn calls_tpl(chart: &Compiled<'_>) -> bool {
    chart
        .ir
        .terms(&chart.roots())
        .into_iter()
        .any(|term| matches!(chart.ir.head(term), Head::Call(name) if name.runs_tpl()))
}

fn simplified<'a>(
    mut chart: Compiled<'a>,
    shapes: &Rc<Shapes>,
    preconditions: &mut reading::Preconditions,
) -> Compiled<'a> {
    // A null among the globals reaches the subcharts.
    let global = shapes.field(chart.values, "global").filter(|_| !chart.conditions.is_empty());
    global.into_iter().for_each(|global| _ = show_nulls(shapes, global, Reach::All));
    for keys in &chart.hidden_writes {
        preconditions
            .entry(chart.values)
            .or_default()
            .insert((keys.clone(), cuechart_package::Rule::Written));
    }
    let root = chart.ir.input(Input::Root);
    let fields = cuechart_term::ROOT_FIELDS.map(|name| (name, chart.ir.field(root, name)));
    let mut simplifier = Simplifier::new(
        &chart.ir,
        chart.ir.typed(shapes.clone(), chart.values),
        shapes,
        &chart.sinks,
        &chart.reads,
    );
    for (name, value) in fields {
        let value = simplifier.term(value);
        simplifier.ir.define_root_field(name, value);
    }
    for piece in &mut chart.pieces {
        (piece.result, piece.refusals) = (simplifier.term(piece.result), simplifier.term(piece.refusals));
    }
    for function in &mut chart.recursions {
        function.parameters.iter_mut().for_each(|(_, parameter)| *parameter = simplifier.term(*parameter));
        function.body = simplifier.term(function.body);
    }
    for (_, condition) in &mut chart.conditions {
        *condition = simplifier.term(*condition);
    }
    simplifier.constrain_holes();
    for (mut shape, mut keys, rule) in std::mem::take(&mut simplifier.preconditions) {
        while let Some(field) = keys.first().and_then(|key| shapes.field(shape, key)) {
            (shape, _) = (field, keys.remove(0));
        }
        preconditions.entry(shape).or_default().insert((keys, rule));
    }
    let kept =
        chart.kept.into_iter().filter_map(|(call, why)| Some((simplifier.image(call)?, why))).collect();
    (chart.ir, chart.kept) = (simplifier.ir, kept);
    chart
}
