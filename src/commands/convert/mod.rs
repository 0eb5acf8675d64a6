//! `cuechart convert`.

mod report;
mod test_files;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cuechart::Source;
use cuechart::update::{self, Files};
use cuechart_convert::{Example, Report};
use cuechart_data::{Code, Diagnostic, Diagnostics, SourceMap};
use cuechart_helm::UserValues;
use cuechart_package::{DEFINES, HELM_LIBRARY, Package};

use super::Outcome;
use crate::fetch_flags::{OldVersionFlag, SourceFlags};
use crate::output::{self, Access, Change, Folder};

/// A conversion that takes longer than this says what it is doing.
const PATIENCE: Duration = Duration::from_secs(1);

/// Convert a Helm chart to a CUE package
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cuechart convert ./shop -o shop-cue -f production.yaml\n  cuechart convert ./shop-2.0.0.tgz -o shop-cue --update"
)]
pub struct Args {
    /// The chart: a folder, a .tgz, oci://HOST/PATH or REPOSITORY/NAME
    chart: PathBuf,
    /// The folder to write the package into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Bring a folder that is not empty up to date; your own files and edits are never lost
    #[arg(long)]
    force: bool,
    /// Merge this version of the chart into the package in DIR, whose edits stay
    #[arg(long, conflicts_with = "force")]
    update: bool,
    /// With --update, the chart that the package was converted from, if it has no record of that
    #[arg(long, value_name = "OLD_CHART", requires = "update")]
    from: Option<PathBuf>,
    #[command(flatten)]
    old: OldVersionFlag,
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
    output::check_folder(&args.output, &args.chart, args.force || args.update)?;
    args.report.iter().try_for_each(|path| report::check_path(path, &args.values))?;
    let old = args.update.then(|| args.old_files(sources)).transpose()?;
    let (files, report) = args.convert(&args.chart, args.origin.load(&args.chart, sources)?, sources)?;
    let files = update::with_origin(files)?;
    if let Some(path) = &args.report {
        report::check_not_in_package(path, &args.output, files.keys())?;
    }
    let access = Access::like(&args.chart);
    let merged = old.map(|old| update::merge(&args.output, &old, &files, sources)).transpose()?;
    match &merged {
        Some(merged) => {
            let mut change = Change::new(&args.output);
            merged.removals.iter().for_each(|path| change.remove(path));
            let origin = files.get_key_value(update::ORIGIN);
            merged.writes.iter().chain(origin).for_each(|(path, bytes)| change.write(path, bytes, access));
            package_folder(&args.output, access, &|_| false).commit(change, &files)?;
        }
        None => write_package(&args.output, access, &files)?,
    }
    if let Some(path) = &args.report {
        let json =
            serde_json::to_string_pretty(&report).map_err(|error| Diagnostic::io("write", path, &error))?;
        output::write_private_file(path, (json + "\n").as_bytes())?;
    }
    output::print(report::describe(&report, &args.output.display().to_string()).as_bytes())?;
    merged.map_or(Ok(()), |merged| args.conclude(merged, &files, sources))
}

impl Args {
    /// The package's files for the chart at `place`, with its unit tests.
    fn convert(
        &self,
        place: &Path,
        source: Source,
        sources: &SourceMap,
    ) -> Result<(Files, Report), Diagnostics> {
        let Source::Chart(chart) = source else {
            let message = format!("{} is a package already", place.display());
            return Err(Diagnostic::error(Code::InvalidChart, message).into());
        };
        let mut examples = test_files::ci_values(place, sources);
        for path in &self.values {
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
        let tests = test_files::suite_values(place, sources);
        let conversion = cuechart_convert::convert_with_tests(&chart, &examples, &tests, sources, &progress)?;
        let mut files = cuechart::unittest::Suites::of_chart(&chart, place).files_to_keep(sources)?;
        files.extend(conversion.files.into_iter().map(|(path, text)| (path, text.into_bytes())));
        Ok((files, conversion.report))
    }

    /// The package as it was before its maintainer edited it.
    fn old_files(&self, sources: &SourceMap) -> Result<Files, Diagnostics> {
        if !Package::is_at(&self.output) {
            let message = format!("{} is no package, so there is nothing to update", self.output.display());
            return Err(Diagnostic::error(Code::OutputFolder, message).into());
        }
        let Some(place) = &self.from else { return Ok(update::origin(&self.output)?) };
        output::check_folder(&self.output, place, true)?;
        let (found, client) = self.origin.find_version(place, self.old.version.as_deref())?;
        match found.source(&client, sources)? {
            Source::Package(unedited) => Ok(unedited.files()?),
            chart => Ok(self.convert(place, chart, sources)?.0),
        }
    }

    /// Says what an update did, and fails if it has left work to do.
    fn conclude(&self, merged: update::Update, new: &Files, sources: &SourceMap) -> Outcome {
        let [written, removed] =
            [merged.writes.len(), merged.removals.len()].map(|files| crate::report::count(files, "file"));
        let mut text = format!("Wrote {written}, and removed {removed}\n");
        if !merged.edited.is_empty() {
            text += &format!("Kept your edits to:\n  {}\n", merged.edited.join("\n  "));
        }
        output::print(text.as_bytes())?;
        if !merged.conflicts.is_empty() {
            return Err(merged.conflicts);
        }
        let misfits = match self.origin.load_version(&self.output, None, sources) {
            Ok(Source::Package(package)) => update::misfits(&package, new, sources)?,
            other => other.err().unwrap_or_default(),
        };
        let summary = Diagnostic::error(
            Code::MergeConflict,
            "the lines have merged, but your edits do not fit the new chart",
        );
        if misfits.is_empty() {
            Ok(())
        } else {
            Err(Diagnostics(misfits.into_iter().chain([summary]).collect()))
        }
    }
}

/// Writes a package's files, in place of those of an earlier one.
pub(super) fn write_package(
    folder: &Path,
    access: Access,
    files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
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
    package_folder(folder, access, may_be_stale).write(files)
}

fn package_folder<'a>(path: &'a Path, access: Access, may_be_stale: &'a dyn Fn(&str) -> bool) -> Folder<'a> {
    Folder { path, output: "package", record_in: "cue.mod", access, may_be_stale }
}
