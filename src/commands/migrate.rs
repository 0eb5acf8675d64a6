//! `cuechart migrate`.

use std::path::PathBuf;

use cuechart::migrate::migrate;
use cuechart_data::{Code, Diagnostic, SourceMap, limits};
use cuechart_helm::{KubeVersion, UserValues};

use super::Outcome;
use crate::fetch_flags::{OldVersionFlag, SourceFlags};
use crate::flags::RenderFlags;
use crate::{output, redact, report};

/// Carry a file of values to a new version of a chart or a package
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart migrate ./shop-1.0.0.tgz ./shop -f prod.yaml --write")]
pub struct Args {
    /// The chart or the package that the values were written for
    old: PathBuf,
    /// Its new version
    new: PathBuf,
    /// The file of values, in YAML or JSON
    #[arg(short = 'f', long = "values", value_name = "FILE")]
    values: PathBuf,
    /// Replace the file, and do not print it
    #[arg(long)]
    write: bool,
    /// The name of the release [default: release-name]
    #[arg(long)]
    name: Option<String>,
    /// The version of Kubernetes to render for [default: 1.34.0]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<KubeVersion>,
    /// More APIs that the cluster serves, as group/version or group/version/Kind
    #[arg(short, long, value_name = "API", value_delimiter = ',')]
    api_versions: Vec<String>,
    #[command(flatten)]
    render: RenderFlags,
    #[command(flatten)]
    old_version: OldVersionFlag,
    #[command(flatten)]
    origin: SourceFlags,
}

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    if args.values.extension().is_some_and(|ending| ending == "cue") {
        return Err(
            Diagnostic::error(Code::InvalidValues, "only values in YAML or JSON can be migrated").into()
        );
    }
    let bytes = limits::read_file(&args.values)?;
    let mark = if bytes.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK } else { "" };
    let (file, mut values) =
        (sources.add_bytes(args.values.to_string_lossy().as_ref(), bytes)?, UserValues::default());
    values.add_file(&file)?;
    redact::hide_values(&values);
    let old = args.origin.load_version(&args.old, args.old_version.version.as_deref(), sources)?;
    let new = args.origin.load(&args.new, sources)?;
    let mut options = args.render.options(args.name.as_deref())?;
    options.render.capabilities.kube_version = args.kube_version.unwrap_or_default();
    options.render.capabilities.api_versions.extend(args.api_versions.iter().map(Into::into));

    let migration = migrate([&old, &new], &file, &options, sources)?;
    let text = format!("{mark}{}", migration.text);
    if !args.write {
        output::print_whole(text.as_bytes())?;
    } else if !migration.moves.is_empty() {
        output::write_file(&args.values, text.as_bytes())?;
    }
    migration.moves.iter().for_each(|(from, to)| report::note(&format!("moved {from} to {to}")));
    report::print(&migration.diagnostics, sources);
    let (moved, left) = (report::count(migration.moves.len(), "key"), migration.diagnostics.len());
    report::note(&format!("{moved} moved, {} left for you", report::count(left, "problem")));
    if left == 0 { Ok(()) } else { Err(Default::default()) }
}
