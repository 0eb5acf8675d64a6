//! `cuechart vet`.

use std::path::PathBuf;

use cuechart::check::{Report, vet};
use cuechart_data::{Diagnostics, SourceMap};

use super::Outcome;
use crate::flags::InputFlags;
use crate::{machine, output, redact, report};

/// Report every mistake in the values and in the objects that they give
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart vet ./chart -f prod.yaml --kube-version 1.33.0")]
pub struct Args {
    /// A chart or a package
    source: PathBuf,
    /// The name of the release [default: release-name]
    #[arg(long)]
    name: Option<String>,
    /// The form of the report
    #[arg(short, long, value_enum, default_value = "text")]
    output: Format,
    #[command(flatten)]
    input: InputFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One JSON object
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let report = match args.input.load(args.name.as_deref(), &args.source, sources) {
        Ok(input) => vet(&input.source, &input.values, input.options, input.checks, sources),
        Err(diagnostics) => Report { diagnostics, ..Report::default() },
    };
    conclude(&report, args.output, sources)
}

/// Prints the report, and fails if it has errors.
pub fn conclude(report: &Report, format: Format, sources: &SourceMap) -> Outcome {
    let redacted = || Report {
        diagnostics: Diagnostics(report.diagnostics.iter().map(redact::diagnostic).collect()),
        unchecked: report.unchecked.clone(),
        rendered: None,
    };
    match format {
        Format::Text => print_text(report, sources),
        Format::Json => output::print_json(machine::json(&redacted(), sources))?,
        Format::Sarif => output::print_json(machine::sarif(&redacted(), sources))?,
        Format::Github => output::print(machine::github(&redacted(), sources).as_bytes())?,
    }
    if report.diagnostics.has_errors() { Err(Diagnostics::default()) } else { Ok(()) }
}

fn print_text(report: &Report, sources: &SourceMap) {
    report::print(&report.diagnostics, sources);
    for object in &report.unchecked {
        report::note(&format!("unchecked: {object}"));
    }
    let errors = report.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let warnings = report::count(report.diagnostics.len() - errors, "warning");
    match &report.rendered {
        Some(rendered) => {
            let objects = rendered.documents.iter().map(|document| document.objects().len()).sum::<usize>();
            report::note(&format!(
                "ok: {} checked, {warnings}",
                report::count(objects - report.unchecked.len().min(objects), "object")
            ));
        }
        None => report::note(&format!("{}, {warnings}", report::count(errors, "error"))),
    }
}
