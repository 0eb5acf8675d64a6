//! `cuechart diff`.

use cuechart_apply::Options;
use cuechart_data::SourceMap;
use serde_json::json;

use super::Outcome;
use super::diff_flags::DiffFlags;
use super::release_flags::{OverrideFlags, RequestFlags, ReuseFlags};

/// Show what an upgrade would change in the cluster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart diff shop ./chart -f prod.yaml -n shop --detailed-exitcode")]
pub struct Args {
    /// Leave out the objects of crds/
    #[arg(long)]
    skip_crds: bool,
    /// Show what replacing generated passwords, keys and certificates would change
    #[arg(long)]
    rotate_generated: bool,
    #[command(flatten)]
    output: DiffFlags,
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
    let mut diff = args.request.with(args.reuse.reuse(), sources, |request, cluster, progress| {
        request.diff(cluster, &options, progress)
    })?;
    diff.ignore(&args.request.common.ignored_fields())?;
    Ok(args.output.conclude(json!(diff), &args.output.text(&diff), diff.is_empty())?)
}
