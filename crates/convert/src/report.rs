//! What a conversion did, and what it left undone.

use std::collections::BTreeSet;

use cuechart_data::{SourceMap, Span};
use cuechart_helm::Chart;
use cuechart_template::syntax::Item;
use serde::Serialize;

use crate::build::Built;
use crate::print::targets::parameters_of_untyped;
use cuechart_analyze::Defines;
use cuechart_analyze::{Level, Levels};
use cuechart_term::Function;
use cuechart_term::Head;
use cuechart_verify::Unreached;

/// The account of one conversion.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The chart's name.
    pub chart: String,
    /// The template files that give objects or notes, with those of subcharts.
    pub files: usize,
    /// The actions in all templates and helpers.
    pub actions: usize,
    /// The actions that stay in a template, or whose file stays text to parse.
    pub actions_not_lifted: usize,
    /// The pieces that are not plain CUE.
    pub remainders: Vec<Remainder>,
    /// The functions that only cuechart can run. The stock cue fails where it needs their result.
    pub native_functions: Vec<String>,
    /// The sets of values on which the package was compared with the chart.
    pub verified: Vec<Verified>,
    /// The arms of the conditions and loops that the chart's files lead to.
    pub branches: usize,
    /// Those that ran on none of these values.
    pub unreached: Vec<Unreached>,
    /// The ways in which the package's objects differ from Helm's.
    pub differences: Vec<String>,
}

/// A piece of the chart that did not become plain CUE.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Remainder {
    /// Its file and line in the chart.
    pub place: String,
    /// What it is now.
    pub form: Form,
    /// Why.
    pub reason: String,
}

/// What a [`Remainder`] is now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// CUE, whose unquoted values and block scalars are parsed as YAML.
    ParsedValues,
    /// Text that CUE builds and then parses.
    Text,
    /// A Go template.
    Template,
    /// Go templates, as all of the chart is.
    Chart,
}

/// One set of values that the package was checked on.
#[derive(Clone, Debug, Serialize)]
pub struct Verified {
    /// The file, or what was generated.
    pub values: String,
    /// Whether chart and package both refuse these values, rather than give the same objects.
    pub refused: bool,
}

impl Report {
    pub(crate) fn new(built: &Built<'_>, defines: &Defines, levels: &Levels, sources: &SourceMap) -> Report {
        let place =
            |span: Span| sources.locate(span).map(|location| location.to_string()).unwrap_or_default();
        let mut report = Report {
            actions: defines.values().map(|define| actions(define.body())).sum(),
            ..Report::default()
        };
        report.actions_not_lifted = built.kept.iter().map(|name| actions(defines[name].body())).sum();
        let (mut remainders, mut native) = (BTreeSet::new(), BTreeSet::new());
        for chart in &built.charts {
            report.files += chart.pieces.len();
            for piece in &chart.pieces {
                if piece.text_reason.is_some() && !built.kept.contains(&piece.file) {
                    report.actions_not_lifted +=
                        defines.get(&piece.file).map_or(0, |define| actions(define.body()));
                }
                let (form, reason) = match (&piece.text_reason, levels.get(&piece.file)) {
                    (Some(reason), _) => (Form::Text, reason.clone()),
                    (None, Some((Level::Exact, reason))) => (Form::ParsedValues, reason.clone()),
                    _ => continue,
                };
                remainders.insert(Remainder { place: piece.file.to_string(), form, reason });
            }
            for term in chart.ir.terms(&chart.roots()) {
                if let Some(why) = chart.kept.get(&term) {
                    remainders.insert(Remainder {
                        place: place(why.span),
                        form: Form::Template,
                        reason: why.reason.clone(),
                    });
                }
                match chart.ir.head(term) {
                    Head::Call(name) if name.runs_tpl() => {
                        native.insert("tpl, on actions in users' values".to_owned())
                    }
                    Head::Call(name)
                        if *name == Function::Include
                            || name.signature().parameters.is_none()
                                && parameters_of_untyped(*name).is_none() =>
                    {
                        native.insert(name.name().to_owned())
                    }
                    _ => false,
                };
            }
        }
        report.chart = built.charts.first().map(|chart| chart.unit.name.to_string()).unwrap_or_default();
        (report.remainders, report.native_functions) =
            (remainders.into_iter().collect(), native.into_iter().collect());
        report
    }

    pub(crate) fn of_whole(chart: &Chart, defines: &Defines, why: Remainder) -> Report {
        let actions = defines.values().map(|define| actions(define.body())).sum::<usize>().max(1);
        let files = defines.values().filter(|define| !define.is_in_partial && define.is_file()).count();
        let (chart, native_functions) = (chart.metadata.name.to_string(), vec!["every template".to_owned()]);
        Report {
            chart,
            files,
            actions,
            actions_not_lifted: actions,
            remainders: vec![why],
            native_functions,
            ..Report::default()
        }
    }

    /// The share of the chart's actions that became CUE, from 0 to 100.
    pub fn percent_lifted(&self) -> f64 {
        100.0 * (1.0 - self.actions_not_lifted as f64 / self.actions.max(1) as f64)
    }
}

fn actions(items: &[Item]) -> usize {
    let count = |item: &Item| match item {
        Item::Text(_) | Item::Comment(_) | Item::Define(_) => 0,
        Item::If(branches) | Item::With(branches) => {
            branches.arms.iter().map(|arm| 1 + actions(&arm.body)).sum::<usize>()
                + branches.otherwise.as_deref().map_or(0, actions)
        }
        Item::Range(range) => 1 + actions(&range.body) + range.otherwise.as_deref().map_or(0, actions),
        _ => 1,
    };
    items.iter().map(count).sum()
}
