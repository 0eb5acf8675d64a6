//! `cuechart apply`.

use std::path::PathBuf;

use cuechart_data::SourceMap;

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
    /// A file from `cuechart bundle`, or the oci:// reference that one was pushed to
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
    let bundle = args.origin.find(&args.bundle)?.0.bundle()?;
    redact::hide(&bundle.sensitive);
    let (client, options) = (args.connection.client()?, args.change.options());
    let outcome =
        reported(&client, sources, |progress| cuechart_apply::apply(&client, &bundle, &options, progress))?;
    Ok(args.output.print_applied(&outcome)?)
}
