//! `cuechart diff`.

use cuechart_apply::{Diff, Options};
use cuechart_data::{Code, Diagnostic, Diagnostics, SourceMap};
use serde_json::json;

use super::Outcome;
use super::diff_flags::DiffFlags;
use super::release_flags::{OverrideFlags, RequestFlags, ReuseFlags, reported};

/// Show what an upgrade would change in the cluster
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cuechart diff shop ./chart -f prod.yaml -n shop --detailed-exitcode\n  cuechart diff shop.bundle"
)]
#[command(mut_arg("source", |source| source.required(false)))]
#[command(mut_arg("name", |name| name.help("The name of the release, or a bundle")))]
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
    let mut diff = match args.request.source {
        Some(_) => args.request.with(args.reuse.reuse(), sources, |request, cluster, progress| {
            request.diff(cluster, &options, progress)
        })?,
        None => of_bundle(&args.request, &options, sources)?,
    };
    diff.ignore(&args.request.common.ignored_fields())?;
    Ok(args.output.conclude(json!(diff), &args.output.text(&diff), diff.is_empty())?)
}

fn of_bundle(
    RequestFlags { name, common, .. }: &RequestFlags,
    options: &Options,
    sources: &SourceMap,
) -> Result<Diff, Diagnostics> {
    let (found, _) = common.origin.find(name.as_ref()).map_err(|error| match error.code {
        Code::Io => error.with_help("give a bundle, or a release's name and its source"),
        _ => error,
    })?;
    let bundle = found.bundle()?;
    if common.has_values() {
        return Err(Diagnostic::error(
            Code::Usage,
            format!("{name} is a bundle, whose values are sealed in it"),
        )
        .into());
    }
    crate::redact::hide(&bundle.sensitive);
    let client = &common.cluster()?.0;
    reported([client], sources, |progress| cuechart::apply::review(client, &bundle, options, progress))
}
