//! `cuechart apply`.

use std::path::{Path, PathBuf};

use cuechart_data::{Diagnostic, SourceMap};

use super::Outcome;
use super::release_flags::{ChangeFlags, reported};
use super::release_output::OutputFlag;
use crate::fetch_flags::SourceFlags;
use crate::flags::ConnectionFlags;
use crate::redact;

/// Install or upgrade a release from a bundle
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart apply shop.bundle --create-namespace --wait")]
pub struct Args {
    /// A file from `cuechart bundle`, the oci:// reference that one was pushed to, or a folder from `stack bundle`
    bundle: PathBuf,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    change: ChangeFlags,
    #[command(flatten)]
    connection: ConnectionFlags,
    #[command(flatten)]
    origin: SourceFlags,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    // Each is read and verified before the first is applied.
    let read =
        |path: &PathBuf| args.origin.find(path)?.0.bundle().inspect(|bundle| redact::hide(&bundle.sensitive));
    let bundles = bundle_paths(&args.bundle)?.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let client = args.connection.client()?;
    let mut options = args.change.options();
    // The folder's order stands for the stack's needs, and what is needed must be ready.
    options.wait |= args.bundle.is_dir();
    reported([&client], sources, |progress| {
        bundles.iter().try_for_each(|bundle| {
            Ok(args.output.print_applied(&cuechart::apply::apply(&client, bundle, &options, progress)?)?)
        })
    })
}

/// The bundles of a folder in the order of their names, or else `path` itself.
fn bundle_paths(path: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = path
        .read_dir()
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
    let mut paths = entries.map_err(|error| Diagnostic::io("read", path, &error))?;
    paths.retain(|path| path.extension().is_some_and(|end| end == "bundle"));
    paths.sort();
    if paths.is_empty() {
        Err(Diagnostic::io("read", path, &"it is a folder without bundles"))
    } else {
        Ok(paths)
    }
}
