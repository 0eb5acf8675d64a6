//! `cuechart vet`.

use std::path::PathBuf;

use cuechart::check::{Checks, Report, vet};
use cuechart::repository::{Repository, Verdict, Vetting, canonical};
use cuechart_data::{Diagnostics, SourceMap};

use super::Outcome;
use crate::flags::InputFlags;
use crate::{machine, output, redact, report};

/// Report every mistake in the values and in the objects that they give
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cuechart vet ./chart -f prod.yaml --kube-version 1.33.0\n  cuechart vet --recursive . --strict"
)]
pub struct Args {
    /// A chart or a package; with --recursive, folders or changed files [default with --recursive: .]
    #[arg(value_name = "SOURCE", required_unless_present = "recursive")]
    paths: Vec<PathBuf>,
    /// Check every release in the repository that these paths affect: those of Flux, Argo CD and stacks, charts and
    /// packages, and files of values that name their source
    #[arg(short, long, conflicts_with_all = [
        "name", "cluster", "files", "set", "set_string", "set_file", "set_json", "set_literal", "set_sensitive", "patch",
        "version", "devel", "repo", "verify", "username", "no_validate", "skip_schema_validation",
    ])]
    recursive: bool,
    /// Fail also on warnings, on objects that have no schema, and on what cannot be resolved
    #[arg(long)]
    strict: bool,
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
    let failed = |diagnostics: Diagnostics| Report { diagnostics, ..Report::default() };
    let report = match &args.paths[..] {
        _ if args.recursive => {
            let (report, count) = match vet_repository(&args, sources) {
                Ok(Verdict { diagnostics, unchecked, releases }) => {
                    (Report { diagnostics, unchecked, rendered: None }, releases)
                }
                Err(diagnostics) => (failed(diagnostics), 0),
            };
            conclude_with(&report, args.output, &format!("{}: ", report::count(count, "release")), sources)?;
            report
        }
        [source] => {
            let report = match args.input.load(args.name.as_deref(), source, sources) {
                Ok(input) => vet(&input.source, &input.values, input.options, input.checks, sources),
                Err(diagnostics) => failed(diagnostics),
            };
            conclude(&report, args.output, sources)?;
            report
        }
        _ => {
            clap::Error::raw(clap::error::ErrorKind::TooManyValues, "several paths need --recursive\n").exit()
        }
    };
    let is_clean = report.diagnostics.is_empty() && report.unchecked.is_empty();
    if args.strict && !is_clean { Err(Diagnostics::default()) } else { Ok(()) }
}

fn vet_repository(args: &Args, sources: &SourceMap) -> Result<Verdict, Diagnostics> {
    let here = [PathBuf::from(".")];
    let paths = if args.paths.is_empty() { &here[..] } else { &args.paths };
    let paths = paths.iter().map(|path| canonical(path)).collect::<Result<Vec<_>, _>>()?;
    let (input, saved) = (&args.input, args.input.saved_schemas(sources)?);
    let client = &input.origin().server.client()?;
    let repository = &Repository::read(&Repository::root_for(&paths)?, client, sources)?;
    let vetting = Vetting {
        repository,
        client,
        like: &input.assumed(saved.as_deref(), repository.kube_version())?,
        checks: &|| Ok(Checks { api: saved.clone(), ..input.common.checks(sources)? }),
        on_values: &redact::hide_values,
        threads: std::thread::available_parallelism().map_or(1, usize::from),
    };
    vetting.check(&paths)
}

/// Prints the report, and fails if it has errors.
pub fn conclude(report: &Report, format: Format, sources: &SourceMap) -> Outcome {
    conclude_with(report, format, "", sources)
}

/// `lead` starts the last line of the text.
fn conclude_with(report: &Report, format: Format, lead: &str, sources: &SourceMap) -> Outcome {
    let redacted = || Report {
        diagnostics: Diagnostics(report.diagnostics.iter().map(redact::diagnostic).collect()),
        unchecked: report.unchecked.clone(),
        rendered: None,
    };
    match format {
        Format::Text => print_text(report, lead, sources),
        Format::Json => output::print_json(machine::json(&redacted(), sources))?,
        Format::Sarif => output::print_json(machine::sarif(&redacted(), sources))?,
        Format::Github => output::print(machine::github(&redacted(), sources).as_bytes())?,
    }
    if report.diagnostics.has_errors() { Err(Diagnostics::default()) } else { Ok(()) }
}

fn print_text(report: &Report, lead: &str, sources: &SourceMap) {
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
        None => report::note(&format!("{lead}{}, {warnings}", report::count(errors, "error"))),
    }
}
