//! `cuechart convert`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cuechart::Source;
use cuechart_convert::{Example, Form, Report};
use cuechart_data::{Code, Diagnostic, SourceMap};
use cuechart_helm::UserValues;
use cuechart_package::{DEFINES, HELM_LIBRARY};

use super::Outcome;
use crate::fetch_flags::SourceFlags;
use crate::output::{self, Access, Folder};

/// A conversion that takes longer than this says what it is doing.
const PATIENCE: Duration = Duration::from_secs(1);

/// How many of the branches that did not run are printed.
const MOST_UNREACHED: usize = 10;

/// Convert a Helm chart to a CUE package
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart convert ./shop -o shop-cue -f production.yaml")]
pub struct Args {
    /// The chart: a folder, a .tgz, oci://HOST/PATH or REPOSITORY/NAME
    chart: PathBuf,
    /// The folder to write the package into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Bring a folder that is not empty up to date; your own files and edits are never lost
    #[arg(long)]
    force: bool,
    /// Values that the package must handle as the chart does; each file is verified by itself
    #[arg(short = 'f', long = "values", value_name = "FILE")]
    values: Vec<PathBuf>,
    /// Also write the report as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    origin: SourceFlags,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    output::check_folder(&args.output, &args.chart, args.force)?;
    args.report.iter().try_for_each(|path| check_report(path, &args))?;
    let Source::Chart(chart) = args.origin.load(&args.chart, sources)? else {
        return Err(Diagnostic::error(
            Code::InvalidChart,
            format!("{} is a package already", args.chart.display()),
        )
        .into());
    };
    let mut examples = test_values(&args.chart, sources);
    for path in &args.values {
        let mut values = UserValues::default();
        values.add_file(&*sources.read(path)?)?;
        examples.push(Example { name: path.display().to_string(), values });
    }
    let start = Instant::now();
    let progress = |step: &str| {
        if start.elapsed() > PATIENCE {
            crate::report::note(&format!("[{:.0?}] {step}", start.elapsed()));
        }
    };
    let conversion = cuechart_convert::convert_with_tests(
        &chart,
        &examples,
        &unit_tests(&args.chart, sources),
        sources,
        &progress,
    )?;
    if let Some(path) = &args.report {
        check_not_in_package(path, &args.output, conversion.files.keys())?;
    }
    write_package(&args.output, Access::like(&args.chart), &conversion.files)?;
    if let Some(path) = &args.report {
        let json = serde_json::to_string_pretty(&conversion.report)
            .map_err(|error| Diagnostic::io("write", path, &error))?;
        output::write_private_file(path, (json + "\n").as_bytes())?;
    }
    Ok(output::print(describe(&conversion.report, &args.output.display().to_string()).as_bytes())?)
}

/// Writes a package's files, in place of those of an earlier one.
pub(super) fn write_package(
    folder: &Path,
    access: Access,
    files: &BTreeMap<String, String>,
) -> Result<(), Diagnostic> {
    let was_package = folder.join("package.cue").exists();
    let may_be_stale = &|path: &str| {
        let is_code = [".cue", ".tpl", "values.schema.json"].iter().any(|end| path.ends_with(end));
        // A library that nothing imports any more does no harm.
        let is_used = !path.starts_with("cue.mod/")
            || path == DEFINES
            || path.starts_with(&format!("cue.mod/pkg/{HELM_LIBRARY}/"));
        was_package && is_code && is_used
    };
    Folder { path: folder, output: "package", record_in: "cue.mod", access, may_be_stale }.write(files)
}

/// A slip in `--report` must not cost the user a file. Only an earlier report is replaced.
fn check_report(path: &Path, args: &Args) -> Result<(), Diagnostic> {
    output::check_not_input(path, &args.values)?;
    let is_report = |file| {
        serde_json::from_reader(std::io::BufReader::new(file)).is_ok_and(|found: serde_json::Value| {
            ["chart", "actions", "verified"].iter().all(|key| found.get(key).is_some())
        })
    };
    if path.is_dir() || output::is_foreign(path, is_report) {
        let error =
            Diagnostic::error(Code::OutputFile, format!("{} exists, and is not a report", path.display()));
        return Err(error.with_help("choose another file"));
    }
    Ok(())
}

fn check_not_in_package<'f>(
    report: &Path,
    folder: &Path,
    mut files: impl Iterator<Item = &'f String>,
) -> Result<(), Diagnostic> {
    let inner = cuechart_iac::relative_path(folder, report);
    if files.any(|file| Path::new(".").join(file).starts_with(&inner)) {
        let error =
            Diagnostic::error(Code::OutputFile, format!("{} is a part of the package", report.display()));
        return Err(error.with_help("choose another file"));
    }
    Ok(())
}

/// The values under a chart folder's `ci/`, which `.helmignore` often keeps out of the chart itself.
fn test_values(chart: &Path, sources: &SourceMap) -> Vec<Example> {
    let mut paths: Vec<PathBuf> =
        chart.join("ci").read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    let example = |path: &PathBuf| {
        let name = format!("ci/{}", path.file_name()?.to_string_lossy());
        Example::of_test_file(&name, &cuechart_data::limits::read_file(path).ok()?, sources)
    };
    paths.iter().filter_map(example).collect()
}

/// The values of the helm-unittest suites in a chart's folder.
fn unit_tests(chart: &Path, sources: &SourceMap) -> Vec<Example> {
    let read = |path: &Path| cuechart_data::limits::read_file(path).ok();
    let walk =
        |folder: &str| walkdir::WalkDir::new(chart.join(folder)).sort_by_file_name().into_iter().flatten();
    let suite = |path: &Path| {
        let name = path
            .strip_prefix(chart)
            .ok()?
            .to_str()
            .filter(|name| name.ends_with(".yaml") || name.ends_with(".yml"))?;
        let root = chart.canonicalize().ok()?;
        let beside = |file: &str| {
            read(&path.with_file_name(file).canonicalize().ok().filter(|file| file.starts_with(&root))?)
        };
        Some(cuechart_convert::suite_values(name, &read(path)?, &beside, sources))
    };
    let files = ["tests", "unittests"].into_iter().flat_map(walk).filter(|entry| entry.file_type().is_file());
    files.filter_map(|entry| suite(entry.path())).flatten().collect()
}

fn describe(report: &Report, folder: &str) -> String {
    let refused = report.verified.iter().filter(|verified| verified.refused).count();
    let mut lines = vec![
        format!("Converted {} to {folder}", report.chart),
        format!(
            "  {:.1}% of {} actions in {} files lifted to CUE",
            report.percent_lifted(),
            report.actions,
            report.files
        ),
        format!(
            "  verified against the chart on {} sets of values, of which both refuse {refused}",
            report.verified.len()
        ),
    ];
    let ran = report.branches - report.unreached.len();
    lines.extend((report.branches > 0).then(|| format!("  {ran} of {} branches ran", report.branches)));
    let mut unreached: Vec<String> = report
        .unreached
        .iter()
        .take(MOST_UNREACHED)
        .map(|arm| format!("{}, when {}", arm.place, arm.when))
        .collect();
    if report.unreached.len() > MOST_UNREACHED {
        unreached.push(format!("and {} more, which --report lists", report.unreached.len() - MOST_UNREACHED));
    }
    let remainders = report.remainders.iter().map(|remainder| {
        let form = match remainder.form {
            Form::ParsedValues => "parses its unquoted values",
            Form::Text => "is text that is then parsed",
            Form::Template => "stays a template",
            Form::Chart => "keeps the whole chart as templates",
        };
        format!("{} {form}: {}", remainder.place, remainder.reason)
    });
    let sections = [
        ("Not plain CUE:", remainders.collect()),
        ("Not run, so not compared; -f adds values that reach them:", unreached),
        ("Needs cuechart, not the stock cue, for:", report.native_functions.clone()),
        ("Differs from Helm:", report.differences.clone()),
    ];
    for (heading, items) in sections.into_iter().filter(|(_, items): &(_, Vec<String>)| !items.is_empty()) {
        lines.push(heading.to_owned());
        lines.extend(items.into_iter().map(|item| format!("  {item}")));
    }
    lines.join("\n") + "\n"
}
