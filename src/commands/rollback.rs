//! `cuechart rollback`.

use cuechart_data::SourceMap;

use super::Outcome;
use super::release_flags::{RevisionFlags, reported};
use super::release_output::OutputFlag;
use crate::flags::PlaceFlags;

/// Bring an earlier revision of a release back
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart rollback shop 3 -n shop --wait")]
pub struct Args {
    /// The name of the release
    name: String,
    /// The revision to go back to [default, or 0: the one before the last]
    revision: Option<u32>,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    change: RevisionFlags,
    #[command(flatten)]
    place: PlaceFlags,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let (client, namespace) = args.place.connect()?;
    let (revision, options) = (args.revision.filter(|&revision| revision > 0), args.change.options());
    let outcome = reported([&client], sources, |progress| {
        cuechart_apply::rollback(&client, &namespace, &args.name, revision, &options, progress)
    })?;
    Ok(args.output.print_revision("rolled back", &outcome)?)
}
