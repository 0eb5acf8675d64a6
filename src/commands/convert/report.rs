//! What `convert` says about a conversion.

use std::path::{Path, PathBuf};

use cuechart_convert::{Form, Report};
use cuechart_data::{Code, Diagnostic};

use crate::output;

/// How many of the branches that did not run are printed.
const MOST_UNREACHED: usize = 10;

/// A slip in `--report` must not cost the user a file. Only an earlier report is replaced.
pub fn check_path(path: &Path, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    output::check_not_input(path, inputs)?;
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

pub fn check_not_in_package<'f>(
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

pub fn describe(report: &Report, folder: &str) -> String {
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
