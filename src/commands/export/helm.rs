//! `cuechart export helm`.

use std::path::PathBuf;

use cuechart::Source;
use cuechart_data::{Code, Diagnostic, SourceMap};
use cuechart_export::Options;
use cuechart_helm::UserValues;

use crate::commands::Outcome;
use crate::commands::pull::is_rendered;
use crate::fetch_flags::SourceFlags;
use crate::output::{self, Access, Folder};

/// Compile a CUE package to a Helm chart
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart export helm examples/web -o web-chart")]
pub struct Args {
    /// The package
    package: PathBuf,
    /// The folder to write the chart into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Bring a folder that is not empty up to date; your own files and edits are never lost
    #[arg(long)]
    force: bool,
    /// Put #Strict in the chart's schema, and refuse unknown keys
    #[arg(long)]
    strict: bool,
    /// Fix a value at its default; the chart then refuses any other
    #[arg(long, value_name = "PATH")]
    freeze: Vec<String>,
    /// Values that the chart must handle as the package does; each file is verified by itself
    #[arg(short = 'f', long = "values", value_name = "FILE")]
    values: Vec<PathBuf>,
    #[command(flatten)]
    origin: SourceFlags,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    output::check_folder(&args.output, &args.package, args.force)?;
    let Source::Package(package) = args.origin.load(&args.package, sources)? else {
        let error =
            Diagnostic::error(Code::InvalidPackage, format!("{} is a chart already", args.package.display()));
        return Err(error.with_help("`cuechart convert` makes a package of it").into());
    };
    let mut options = Options { strict: args.strict, freeze: args.freeze, ..Options::default() };
    for path in &args.values {
        let mut values = UserValues::default();
        values.add_file(&*sources.read(path)?)?;
        options.examples.push((path.display().to_string(), values));
    }
    let export = cuechart_export::export(&package, &options, sources)?;
    let mut files = export.binary_files;
    files.extend(export.files.into_iter().map(|(path, text)| (path, text.into_bytes())));
    let was_chart = args.output.join("Chart.yaml").exists();
    Folder {
        path: &args.output,
        output: "chart",
        // Only here does Helm pass over a hidden file, also when the chart is a subchart.
        record_in: "charts",
        access: Access::like(&args.package),
        may_be_stale: &|path| was_chart && is_rendered(path),
    }
    .write(&files)?;

    let mut lines = vec![format!("Exported {} to {}", package.metadata.name, args.output.display())];
    lines.push(match export.verified.len() {
        0 => "  no objects were compared: pass -f with values that the package accepts".to_owned(),
        count => format!("  verified against the package on {count} sets of values"),
    });
    let cuechart_export::Branches { ran, total } = export.branches;
    lines.extend((total > 0).then(|| format!("  {ran} of {total} branches ran")));
    lines.extend((!export.differences.is_empty()).then(|| "Differs from the package:".to_owned()));
    lines.extend(export.differences.iter().map(|difference| format!("  {difference}")));
    Ok(output::print((lines.join("\n") + "\n").as_bytes())?)
}
