//! Converts a Helm chart to a CUE package, and infers the types of a chart's values.
//!
//! The passes are `lower` (templates to pure terms), `recover` (YAML text to data), `infer` (the
//! values' types), `simplify`, `print` and `verify`. A file that verification finds wrong is
//! converted again in a safer form, down to staying a template, and at last the whole chart does. Nothing here matches on the name of
//! a chart or a helper, and nothing touches the network.

mod belongings;
mod build;
mod helpers;
mod kept;
mod ladder;
mod names;
#[cfg(test)]
mod pass_tests;
mod print;
mod reading;
mod report;
mod simplify;
mod subcharts;
mod whole;

use std::collections::BTreeMap;
use std::sync::Arc;

use cuechart_data::{Code, Diagnostic, Diagnostics, SourceMap};
use cuechart_helm::Chart;

pub use cuechart_analyze::check_values;
pub use cuechart_verify::{Example, Unreached, suite_values};
pub use report::{Form, Remainder, Report, Verified};

/// A converted chart.
#[derive(Debug)]
pub struct Conversion {
    /// The package's files, by path.
    pub files: BTreeMap<String, String>,
    /// What was done.
    pub report: Report,
}

/// Converts a chart. `examples` add to the chart's own `ci/*.yaml`; `progress` hears of each step.
///
/// It needs a stack as deep as the template engine does.
pub fn convert(
    chart: &Arc<Chart>,
    examples: &[Example],
    sources: &SourceMap,
    progress: &dyn Fn(&str),
) -> Result<Conversion, Diagnostics> {
    convert_with_tests(chart, examples, &[], sources, progress)
}

/// The same, also compared on those of the chart's unit `tests` that reach further arms.
pub fn convert_with_tests(
    chart: &Arc<Chart>,
    examples: &[Example],
    tests: &[Example],
    sources: &SourceMap,
    progress: &dyn Fn(&str),
) -> Result<Conversion, Diagnostics> {
    if chart.metadata.is_library {
        let message =
            format!("{} is a library chart, which has no meaning without a caller", chart.metadata.name);
        return Err(Diagnostic::error(Code::InvalidChart, message)
            .with_help("convert a chart that depends on it")
            .into());
    }
    let own = own_examples(chart, sources)
        .into_iter()
        .filter(|own| examples.iter().all(|given| given.name != own.name));
    let examples: Vec<Example> = examples.iter().cloned().chain(own).collect();
    ladder::convert(chart, &examples, tests, sources, progress)
        .map(|conversion| belongings::added(conversion, chart))
}

fn own_examples(chart: &Chart, sources: &SourceMap) -> Vec<Example> {
    chart.files.iter().filter_map(|file| Example::of_test_file(&file.path, &file.bytes, sources)).collect()
}
