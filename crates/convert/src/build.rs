//! Turns an analysis into the files of a module.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use cuechart_analyze::{Analysis, Analyzer, Compiled, Define, Shapes};
use cuechart_data::limits::MEMORY;
use cuechart_data::{Diagnostic, SourceMap, Str};
use cuechart_term::Head;

use crate::print::{self, Module, Needs, print_chart};
use crate::simplify::{Typed, simplified};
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
    &Analyzer { defines, schemas, .. }: &Analyzer<'_>,
    refuses_defaults: bool,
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
        schemas,
        refuses_defaults,
        helpers: Default::default(),
    };
    let (mut files, mut kept, mut runs_tpl) = (BTreeMap::new(), BTreeSet::new(), false);
    let mut with_text = Vec::new();
    for (chart, typed) in charts.iter_mut().zip(&typed) {
        let needed = kept::needed(chart, defines);
        let needs = Needs {
            files: chart.reads_files || kept::reads_files(&needed, defines),
            tpl: needed.runs_tpl || calls_tpl(chart),
        };
        runs_tpl |= needs.tpl;
        with_text.extend((needs.tpl || !needed.reached.is_empty()).then_some(chart.unit));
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
    let (rules, optional) = (reading::rules(top, &shapes, preconditions), subcharts::optional(top));
    print::reading(
        names::package_name(&top.path),
        [
            rules,
            subcharts::while_off(&optional, &charts, &shapes),
            subcharts::while_set(top, &shapes),
            subcharts::own_defaults(&optional, top, &with_text),
        ],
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
