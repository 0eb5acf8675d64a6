//! `cuechart test`.

use std::time::Duration;

use cuechart_apply::{Options, TestResult};
use cuechart_data::SourceMap;
use serde_json::json;

use super::Outcome;
use super::release_flags::{duration, reported};
use super::release_output::{OutputFlag, paragraph};
use crate::flags::PlaceFlags;
use crate::report;

/// Run a release's test hooks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart test shop -n shop --logs")]
pub struct Args {
    /// The name of the release
    name: String,
    /// Run only the tests name=NAME, or all but the tests !name=NAME
    #[arg(long, value_name = "FILTER", value_delimiter = ',', value_parser = filter)]
    filter: Vec<Filter>,
    /// Print what the test pods printed
    #[arg(long)]
    logs: bool,
    /// How long each test may take
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    timeout: Duration,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    place: PlaceFlags,
}

#[derive(Clone)]
struct Filter {
    name: String,
    includes: bool,
}

fn filter(text: &str) -> Result<Filter, &'static str> {
    match text.split_once('=') {
        Some((key @ ("name" | "!name"), name)) => Ok(Filter { name: name.into(), includes: key == "name" }),
        _ => Err("expected name=NAME or !name=NAME"),
    }
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let (client, namespace) = args.place.connect()?;
    let is_selected = |name: &str| match args.filter.iter().find(|filter| filter.name == name) {
        Some(filter) => filter.includes,
        None => args.filter.iter().all(|filter| !filter.includes),
    };
    let options = Options { timeout: args.timeout, ..Options::default() };
    let (results, errors) = reported([&client], sources, |progress| {
        cuechart_apply::test(&client, &namespace, &args.name, is_selected, args.logs, &options, progress)
    })?;
    if results.is_empty() {
        report::note("there is no test to run");
    }
    let line = |TestResult { object, phase, log }: &TestResult| {
        let phase = if phase.is_empty() { "not run" } else { phase };
        format!("{object}: {phase}\n{}", paragraph(log.as_deref().unwrap_or("")))
    };
    args.output.print(json!(results), results.iter().map(line).collect())?;
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
