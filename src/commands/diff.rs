//! `cuechart diff`.

use cuechart_apply::Options;
use cuechart_data::SourceMap;
use serde_json::json;

use super::Outcome;
use super::release_flags::{OverrideFlags, RequestFlags, ReuseFlags};
use super::release_output::OutputFlag;
use crate::report;

/// What `--detailed-exitcode` ends with if there are changes, as Terraform and helm-diff do.
const HAS_CHANGES: i32 = 2;

/// Show what an upgrade would change in the cluster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart diff shop ./chart -f prod.yaml -n shop --detailed-exitcode")]
pub struct Args {
    /// Exit with 2 if there are changes
    #[arg(long)]
    detailed_exitcode: bool,
    /// Leave out the objects of crds/
    #[arg(long)]
    skip_crds: bool,
    /// Show what replacing generated passwords, keys and certificates would change
    #[arg(long)]
    rotate_generated: bool,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    request: RequestFlags,
    #[command(flatten)]
    reuse: ReuseFlags,
    #[command(flatten)]
    overrides: OverrideFlags,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let options =
        Options { skip_crds: args.skip_crds, rotate_generated: args.rotate_generated, ..Options::default() };
    let options = args.overrides.over(options);
    let diff = args.request.with(args.reuse.reuse(), sources, |request, cluster, progress| {
        request.diff(cluster, &options, progress)
    })?;
    args.output.print_diff(json!(diff), diff.to_string())?;
    conclude(diff.is_empty(), args.detailed_exitcode);
    Ok(())
}

/// Says that nothing would change, or else ends as `--detailed-exitcode` asks.
pub fn conclude(is_empty: bool, detailed_exitcode: bool) {
    if is_empty {
        report::note("nothing would change");
    } else if detailed_exitcode {
        std::process::exit(HAS_CHANGES);
    }
}
