//! `cuechart unittest`.

use std::path::PathBuf;

use cuechart::distribution::Content;
use cuechart::unittest::{self, Options, Report, Suites, TestResult, Verdict};
use cuechart_data::{Code, Diagnostic, Diagnostics, SourceMap};
use serde_json::json;

use super::Outcome;
use crate::fetch_flags::SourceFlags;
use crate::{junit, output, redact, report};

/// Run a source's tests, with no cluster: helm-unittest's suites, and *_test.cue
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cuechart unittest ./shop\n  cuechart unittest ./shop -o junit > tests.xml"
)]
pub struct Args {
    /// A chart or a package
    source: PathBuf,
    /// The files of tests, by a pattern for their paths in SOURCE [default: *_test.cue, and *_test.yaml in tests/ or unittests/]
    #[arg(short, long = "file", value_name = "PATTERN")]
    files: Vec<String>,
    /// Record the snapshots that differ or are missing
    #[arg(short, long)]
    update_snapshot: bool,
    /// The form of the report
    #[arg(short, long, value_enum, default_value = "text")]
    output: Format,
    #[command(flatten)]
    origin: SourceFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people
    Text,
    /// One JSON object
    Json,
    /// JUnit's XML, for CI
    Junit,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let (found, client) = args.origin.find(&args.source)?;
    if args.update_snapshot && !matches!(found.content, Content::Folder(_)) {
        return Err(Diagnostic::error(Code::Usage, "snapshots can be recorded only in a folder").into());
    }
    let options = Options { files: args.files, updates_snapshots: args.update_snapshot };
    let results = unittest::run(found.source(&client, sources)?, &Suites::of(&found)?, &options, sources)?;
    if !results.snapshots.is_empty() {
        output::Change::of(&args.source, &results.snapshots).commit()?;
        results
            .snapshots
            .keys()
            .for_each(|path| report::note(&format!("wrote {}", args.source.join(path).display())));
    }
    match args.output {
        Format::Text => print_text(&results, sources)?,
        Format::Json => output::print_json(data(&results, sources))?,
        Format::Junit => output::print_whole(junit::text(&results, sources).as_bytes())?,
    }
    match results.counts() {
        [0, 0, _] => Err(Diagnostic::error(Code::InvalidTest, "every test is skipped").into()),
        [_, 0, _] => Ok(()),
        _ => Err(Diagnostics::default()),
    }
}

fn print_text(results: &Report, sources: &SourceMap) -> Result<(), Diagnostic> {
    for TestResult { file, name, verdict, .. } in &results.tests {
        let title = if name.is_empty() { file.clone() } else { format!("{file}: {name}") };
        match verdict {
            Verdict::Passed => {}
            Verdict::Skipped(reason) => output::print(format!("SKIP {title} ({reason})\n").as_bytes())?,
            Verdict::Failed(errors) => {
                output::print(format!("FAIL {title}\n").as_bytes())?;
                report::print(errors, sources);
            }
        }
    }
    let [passed, failed, skipped] = results.counts();
    output::print(format!("{passed} passed, {failed} failed, {skipped} skipped\n").as_bytes())
}

fn data(results: &Report, sources: &SourceMap) -> serde_json::Value {
    let error = |error: &Diagnostic| {
        let place = error.labels.first().and_then(|label| sources.locate(label.span));
        json!({
            "code": error.code.as_str(),
            "message": redact::diagnostic(error).to_string(),
            "file": place.as_ref().map(|place| place.file.as_str()),
            "line": place.as_ref().map(|place| place.line),
        })
    };
    let test = |TestResult { file, suite, name, verdict, .. }: &TestResult| {
        let (status, reason, errors) = match verdict {
            Verdict::Passed => ("passed", None, Vec::new()),
            Verdict::Skipped(reason) => ("skipped", Some(reason), Vec::new()),
            Verdict::Failed(errors) => ("failed", None, errors.iter().map(error).collect()),
        };
        json!({"file": file, "suite": suite, "name": name, "status": status, "reason": reason, "errors": errors})
    };
    let [passed, failed, skipped] = results.counts();
    json!({"passed": passed, "failed": failed, "skipped": skipped, "tests": Vec::from_iter(results.tests.iter().map(test))})
}
