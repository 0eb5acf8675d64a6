//! Measures cuechart beside Helm and cue, and prints tables in Markdown. It needs GNU time.

mod charts;
mod editor;
mod growth;
mod measure;
mod modules;
mod plot;
mod repository;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use measure::{median, time};

use crate::{e2e, tools};

#[derive(clap::Args)]
pub struct Args {
    /// Charts, Timoni modules, or folders of them. NAME.yaml beside the chart NAME gives it values
    /// [default: examples]
    inputs: Vec<PathBuf>,
    /// Measure only these
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Draw the charts' figures into this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// `template` beside Helm, on charts and on their converted packages
    Charts,
    /// `eval` beside `cue export`
    Cue,
    /// What ten times the objects, the values or the subcharts cost
    Growth,
    /// `vet --recursive` on 200 releases of the charts, beside a loop of `helm template`
    Repository,
    /// The language server's answers on the last of the charts, beside one `helm template`
    Editor,
}

pub fn run(args: &Args) -> Result<()> {
    let cuechart = e2e::build("release")?;
    let is_wanted = |part: Part| args.only.is_empty() || args.only.contains(&part);
    let examples = [tools::root().join("examples")];
    let inputs = if args.inputs.is_empty() { &examples[..] } else { &args.inputs };
    if is_wanted(Part::Charts) {
        let rows = charts::run(&cuechart, &folders_with("Chart.yaml", inputs)?)?;
        if let Some(path) = &args.plot {
            std::fs::write(path, plot::svg(&rows))?;
        }
    }
    if is_wanted(Part::Cue) {
        modules::run(&cuechart, &folders_with("timoni.cue", inputs)?)?;
    }
    if is_wanted(Part::Growth) {
        growth::run(&cuechart)?;
    }
    if is_wanted(Part::Repository) {
        repository::run(&cuechart, &folders_with("Chart.yaml", inputs)?)?;
    }
    if let Some(chart) = folders_with("Chart.yaml", inputs)?.last().filter(|_| is_wanted(Part::Editor)) {
        editor::run(&cuechart, chart)?;
    }
    Ok(())
}

/// The values beside a chart, if any, for the release `number`.
fn numbered_values(chart: &Path, number: usize) -> String {
    let own = std::fs::read_to_string(chart.with_file_name(name_of(chart) + ".yaml")).unwrap_or_default();
    format!("# cuechart: {} name=release-{number}\n{own}\n", chart.display())
}

/// The inputs that hold `file`, and the folders directly inside the others that do.
pub fn folders_with(file: &str, inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for input in inputs {
        let input = std::path::absolute(input)?;
        match input.join(file).exists() {
            true => found.push(input),
            false => found.extend(input.read_dir()?.flatten().map(|entry| entry.path())),
        }
    }
    found.retain(|folder| folder.join(file).exists());
    found.sort();
    Ok(found)
}

fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
