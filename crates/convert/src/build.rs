//! Turns an analysis into the files of a module.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use cuechart_analyze::{Analysis, Compiled, Define, Defines, Routine, Shapes};
use cuechart_data::limits::MEMORY;
use cuechart_data::{Diagnostic, SourceMap, Str};
use cuechart_term::{Head, Id, Input};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::helpers::{self, Types};
use crate::print::{self, Module, Needs, print_chart};
use crate::simplify::{Calls, Demands, Reach, Simplifier, show_nulls};
use crate::{kept, names, reading, subcharts};

pub struct Built<'a> {
    pub files: BTreeMap<String, String>,
    pub charts: Vec<Compiled<'a>>,
    pub shapes: Rc<Shapes>,
    /// The named templates that the package still runs.
    pub kept: BTreeSet<Str>,
}

/// What is known of a chart's terms once they are typed.
pub struct Typed {
    pub types: Rc<Types>,
    /// The parameters that some calls do not give, since they do not get as far as using them.
    pub partial: FxHashSet<Id>,
}

pub fn build<'a>(
    Analysis { top, charts, shapes, .. }: Analysis<'a>,
    defines: &Defines,
    sources: &SourceMap,
) -> Result<Built<'a>, Diagnostic> {
    let (shapes, mut preconditions) = (Rc::new(shapes), reading::Preconditions::default());
    let (mut charts, typed): (Vec<Compiled<'a>>, Vec<Typed>) =
        charts.into_iter().map(|chart| simplified(chart, &shapes, &mut preconditions)).unzip();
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
    for (chart, typed) in charts.iter_mut().zip(&typed) {
        let needed = kept::needed(chart, defines);
        let needs = Needs {
            files: chart.reads_files || kept::reads_files(&needed, defines),
            tpl: needed.runs_tpl || calls_tpl(chart),
        };
        runs_tpl |= needs.tpl;
        kept.extend(needed.reached);
        print_chart(&module, chart, typed, needs, &mut files)?;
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
) -> (Compiled<'a>, Typed) {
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
    let (inlined_roots, helpers) = (chart.roots(), helpers::share(&mut chart));
    let mut inlined = Box::new(Simplifier::new(&chart, shapes, &fields, None));
    inlined_roots.into_iter().for_each(|root| _ = inlined.term(root));
    let (roots, mut demands) = (chart.roots(), Demands::default());
    let (mut simplifier, mut calls) = loop {
        let mut simplifier =
            Simplifier::new(&chart, shapes, &fields, Some(Calls::new(&helpers, inlined, demands.clone())));
        roots.iter().for_each(|&root| _ = simplifier.term(root));
        let Some(calls) = simplifier.calls.take() else { unreachable!("it was given its calls") };
        if calls.demands == demands {
            break (simplifier, calls);
        }
        (inlined, demands) = (calls.inlined, calls.demands);
    };
    calls.inlined.constrain_holes();
    simplifier.preconditions.append(&mut calls.inlined.preconditions);
    for (mut shape, mut keys, rule) in std::mem::take(&mut simplifier.preconditions) {
        while let Some(field) = keys.first().and_then(|key| shapes.field(shape, key)) {
            (shape, _) = (field, keys.remove(0));
        }
        preconditions.entry(shape).or_default().insert((keys, rule));
    }
    let images: FxHashMap<Id, Id> = simplifier.take_images();
    let (ir, bodies) = (simplifier.ir, calls.bodies);
    let (mut ir, types) = (ir, simplifier.types);
    drop(calls.inlined);
    let nothing = ir.null();
    let typed = |old: Id| images.get(&old).copied().unwrap_or(nothing);
    for piece in &mut chart.pieces {
        (piece.result, piece.refusals) = (typed(piece.result), typed(piece.refusals));
    }
    chart.conditions.iter_mut().for_each(|(_, condition)| *condition = typed(*condition));
    for routine in &mut chart.routines {
        routine.parameters.iter_mut().for_each(|(_, parameter)| *parameter = typed(*parameter));
        routine.body = typed(routine.body);
    }
    let mut partial = FxHashSet::default();
    for definition in helpers.definitions {
        let parameters = definition.parameters.iter();
        partial.extend(
            parameters.clone().filter(|own| own.arguments.contains(&None)).map(|own| typed(own.term)),
        );
        chart.routines.push(Routine {
            template: definition.template,
            parameters: parameters.map(|own| (own.name.as_str().into(), typed(own.term))).collect(),
            body: bodies.get(&(chart.routines.len() as u32)).copied().unwrap_or(nothing),
        });
    }
    let reason = |(term, originals): (&Id, &Vec<Id>)| {
        Some((typed(*term), originals.iter().find_map(|call| chart.kept.get(call))?.clone()))
    };
    (chart.kept, chart.ir) = (helpers.originals.iter().filter_map(reason).collect(), ir);
    (chart, Typed { types, partial })
}
