//! Tests that need no cluster: helm-unittest's suites as they are, and `*_test.cue`. Both run on a chart and on a
//! package alike.

mod assertion;
mod cue_tests;
mod fields;
mod files;
mod json_path;
mod judge;
mod rendering;
mod snapshots;
mod suite;
mod values;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use cuechart_data::{Code, Diagnostic, Diagnostics, SourceMap};
use cuechart_helm::Glob;

use crate::Source;
pub use files::Suites;
use rendering::Subject;
use snapshots::Snapshots;

/// Which tests to run, and how.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Patterns for the paths of the files. Without any, they are found by their names.
    pub files: Vec<String>,
    /// Whether snapshots are recorded, and not compared.
    pub updates_snapshots: bool,
}

/// How one test ended.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// All its assertions hold.
    Passed,
    /// Each error points at an assertion, or at what cannot be read.
    Failed(Diagnostics),
    /// It asks not to run, for this reason. That is no pass.
    Skipped(String),
}

/// One test that was met.
#[derive(Clone, Debug)]
pub struct TestResult {
    /// The path of its file in the source.
    pub file: String,
    /// The name of its suite; may be empty.
    pub suite: String,
    /// Its name. It is empty where a whole file cannot be read.
    pub name: String,
    /// How it ended.
    pub verdict: Verdict,
    /// How long it took.
    pub time: Duration,
}

/// The outcome of [`run`].
#[derive(Debug, Default)]
pub struct Report {
    /// In the order of their files.
    pub tests: Vec<TestResult>,
    /// The files of snapshots that have changed, by their paths in the source. Nothing has been written.
    pub snapshots: BTreeMap<String, String>,
}

impl Report {
    /// How many tests passed, failed and were skipped.
    pub fn counts(&self) -> [usize; 3] {
        let mut counts = [0; 3];
        for test in &self.tests {
            counts[match test.verdict {
                Verdict::Passed => 0,
                Verdict::Failed(_) => 1,
                Verdict::Skipped(_) => 2,
            }] += 1;
        }
        counts
    }

    fn add(
        &mut self,
        [file, suite, name]: [&str; 3],
        run: impl FnOnce() -> Verdict,
    ) -> Result<(), Diagnostic> {
        let (start, verdict) = (Instant::now(), run());
        if let Verdict::Failed(errors) = &verdict
            && let Some(stop) = errors.iter().find(|error| error.code == Code::Interrupted)
        {
            return Err(stop.clone());
        }
        let (file, suite, name) = (file.to_owned(), suite.to_owned(), name.to_owned());
        self.tests.push(TestResult { file, suite, name, verdict, time: start.elapsed() });
        Ok(())
    }
}

/// Runs the tests among the `suites` on `source`. It is an error if there are none.
pub fn run(
    source: Source,
    suites: &Suites,
    options: &Options,
    sources: &SourceMap,
) -> Result<Report, Diagnostics> {
    let glob = |pattern: &String| {
        Glob::new(pattern.trim_start_matches("./"))
            .ok_or_else(|| Diagnostic::error(Code::Usage, format!("{pattern:?} is no pattern for files")))
    };
    let paths = suites.paths(&options.files.iter().map(glob).collect::<Result<Vec<_>, _>>()?);
    if paths.is_empty() {
        let help = "tests are in files named *_test.cue, or in tests/ or unittests/ and named *_test.yaml; see --file";
        return Err(Diagnostic::error(Code::InvalidTest, "there are no tests").with_help(help).into());
    }
    let (mut subject, mut report) = (Subject::new(source, sources), Report::default());
    for path in paths {
        let ran = match path.ends_with(".cue") {
            true => cue_tests::run(&subject, suites, path, &mut report),
            false => run_suites(&mut subject, suites, path, options, &mut report),
        };
        if let Err(errors) = ran {
            report.add([path, "", ""], || Verdict::Failed(errors))?;
        }
    }
    Ok(report)
}

fn run_suites(
    subject: &mut Subject<'_>,
    suites: &Suites,
    path: &str,
    options: &Options,
    report: &mut Report,
) -> Result<(), Diagnostics> {
    let mut snapshots = Snapshots::read(suites, path, options.updates_snapshots, subject.sources)?;
    for suite in suite::read(&*suites.text(path, subject.sources)?)? {
        for test in &suite.tests {
            let run = || match &test.skip {
                Some(reason) => Verdict::Skipped(reason.clone()),
                None => match values::of(test, path, suites, subject.sources) {
                    Ok(values) => judge::test(test, &subject.render(&suite, test, &values), &mut snapshots),
                    Err(error) => Verdict::Failed(error.into()),
                },
            };
            report.add([path, &suite.name, &test.name], run)?;
        }
    }
    report.snapshots.extend(snapshots.changed());
    Ok(())
}
