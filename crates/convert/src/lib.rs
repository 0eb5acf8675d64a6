//! Converts a Helm chart to a CUE package, and infers the types of a chart's values.
//!
//! The passes are `lower` (templates to pure terms), `recover` (YAML text to data), `infer` (the
//! values' types), `simplify`, `print` and `verify`. A file that verification finds wrong is
//! converted again in a safer form, down to staying a template, and at last the whole chart does. Nothing here matches on the name of
//! a chart or a helper, and nothing touches the network.

mod build;
mod chart;
mod defines;
mod effects;
mod functions;
mod infer;
mod ir;
mod kept;
mod ladder;
mod lower;
mod names;
#[cfg(test)]
mod pass_tests;
mod print;
mod reading;
mod recover;
mod report;
mod simplify;
mod verify;
mod vet;
mod whole;

use std::collections::BTreeMap;
use std::sync::Arc;

use cuechart_data::{Diagnostic, Diagnostics, SourceMap};
use cuechart_helm::{Chart, UserValues};

pub use report::{Form, Remainder, Report, Verified};
pub use verify::Unreached;
pub use vet::check_values;

/// A converted chart.
#[derive(Debug)]
pub struct Conversion {
    /// The package's files, by path.
    pub files: BTreeMap<String, String>,
    /// What was done.
    pub report: Report,
}

/// Values that the chart is meant to accept. They inform the types, and are verified.
#[derive(Clone, Debug)]
pub struct Example {
    /// What the report calls them.
    pub name: String,
    /// The values.
    pub values: UserValues,
}

impl Example {
    /// A file at `path` in a chart, if that is values under `ci/`. One that does not parse is no example of anything.
    pub fn of_test_file(path: &str, bytes: &[u8], sources: &SourceMap) -> Option<Example> {
        let is_values = path.starts_with("ci/") && (path.ends_with(".yaml") || path.ends_with(".yml"));
        let mut values = UserValues::default();
        values.add_file(&*sources.add_bytes(path, is_values.then(|| bytes.to_vec())?).ok()?).ok()?;
        Some(Example { name: path.into(), values })
    }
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
    if chart.metadata.is_library {
        let message =
            format!("{} is a library chart, which has no meaning without a caller", chart.metadata.name);
        return Err(Diagnostic::error("invalid-chart", message)
            .with_help("convert a chart that depends on it")
            .into());
    }
    let own = own_examples(chart, sources)
        .into_iter()
        .filter(|own| examples.iter().all(|given| given.name != own.name));
    let examples: Vec<Example> = examples.iter().cloned().chain(own).collect();
    ladder::convert(chart, &examples, sources, progress)
}

fn own_examples(chart: &Chart, sources: &SourceMap) -> Vec<Example> {
    chart.files.iter().filter_map(|file| Example::of_test_file(&file.path, &file.bytes, sources)).collect()
}
