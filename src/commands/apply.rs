//! `cuechart apply`.

use std::path::PathBuf;
use std::time::Duration;

use cuechart_apply::{Options, Progress};
use cuechart_bundle::Bundle;
use cuechart_data::{Diagnostic, SourceMap};

use super::Outcome;
use crate::flags::ConnectionFlags;
use crate::{output, report};

/// Install or upgrade a release from a bundle
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart apply shop.bundle --create-namespace --wait")]
pub struct Args {
    /// A file from `cuechart bundle`
    bundle: PathBuf,
    /// Create the release's namespace if it is missing
    #[arg(long)]
    create_namespace: bool,
    /// Wait until the objects are ready
    #[arg(long)]
    wait: bool,
    /// Wait, and also until Jobs have completed
    #[arg(long)]
    wait_for_jobs: bool,
    /// How long each hook, and the wait, may take
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    timeout: Duration,
    /// Say what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Run no hooks
    #[arg(long)]
    no_hooks: bool,
    /// Leave out the objects of crds/
    #[arg(long)]
    skip_crds: bool,
    /// How many revisions to keep; 0 keeps all
    #[arg(long, value_name = "COUNT", default_value = "10", env = "HELM_MAX_HISTORY")]
    history_max: usize,
    /// The form of the result
    #[arg(short, long, value_enum, default_value = "text")]
    output: Format,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    connection: ConnectionFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Overriding a refusal")]
struct Overrides {
    /// Adopt existing objects that are not this release's
    #[arg(long)]
    take_ownership: bool,
    /// Take fields over from other field managers
    #[arg(long)]
    force_conflicts: bool,
    /// Go on although Helm left a pending revision
    #[arg(long)]
    take_over: bool,
    /// Replace generated passwords and keys with the bundle's fresh ones
    #[arg(long)]
    rotate_generated: bool,
    /// Let a CRD lose a stored version or a field
    #[arg(long)]
    allow_crd_data_loss: bool,
    /// Make a revision, with its hooks, even if nothing has changed
    #[arg(long)]
    force_revision: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people
    Text,
    /// One JSON object
    Json,
}

fn duration(text: &str) -> Result<Duration, String> {
    let parsed =
        text.parse::<jiff::SignedDuration>().ok().and_then(|duration| Duration::try_from(duration).ok());
    parsed.ok_or_else(|| "expected a duration such as 90s or 5m30s".into())
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let file =
        std::fs::File::open(&args.bundle).map_err(|error| Diagnostic::io("read", &args.bundle, &error))?;
    let bundle = Bundle::read(&args.bundle.to_string_lossy(), file)?;
    let options = Options {
        create_namespace: args.create_namespace,
        wait: args.wait,
        wait_for_jobs: args.wait_for_jobs,
        timeout: args.timeout,
        dry_run: args.dry_run,
        no_hooks: args.no_hooks,
        skip_crds: args.skip_crds,
        history_max: args.history_max,
        take_ownership: args.overrides.take_ownership,
        force_conflicts: args.overrides.force_conflicts,
        take_over: args.overrides.take_over,
        rotate_generated: args.overrides.rotate_generated,
        allow_crd_data_loss: args.overrides.allow_crd_data_loss,
        force_revision: args.overrides.force_revision,
    };
    let show = |progress| match progress {
        Progress::Step(text) => report::note(&text),
        Progress::Warning(warning) => report::print(&[warning], sources),
    };
    let outcome = cuechart_apply::apply(&args.connection.client()?, &bundle, &options, &show)?;
    let text = match args.output {
        Format::Text => describe(&bundle, &outcome, args.dry_run),
        Format::Json => {
            let result = serde_json::json!({
                "name": bundle.name,
                "namespace": bundle.namespace,
                "revision": outcome.revision,
                "isNewRevision": outcome.is_new_revision,
                "isUpgrade": outcome.is_upgrade,
                "isDryRun": args.dry_run,
                "created": outcome.created,
                "changed": outcome.changed,
                "deleted": outcome.deleted,
                "notes": bundle.notes,
            });
            format!("{result:#}\n")
        }
    };
    Ok(output::print(text.as_bytes())?)
}

fn describe(bundle: &Bundle, outcome: &cuechart_apply::Outcome, is_dry_run: bool) -> String {
    let release = format!("{} in the namespace {}", bundle.name, bundle.namespace);
    if !outcome.is_new_revision {
        return format!("nothing has changed: {release} stays at revision {}\n", outcome.revision);
    }
    if is_dry_run {
        let changes =
            [("create", &outcome.created), ("change", &outcome.changed), ("delete", &outcome.deleted)];
        let lines = changes
            .into_iter()
            .flat_map(|(verb, objects)| objects.iter().map(move |object| format!("would {verb} {object}\n")));
        return lines.chain([format!("would make revision {} of {release}\n", outcome.revision)]).collect();
    }
    let notes =
        if bundle.notes.trim().is_empty() { String::new() } else { format!("\n{}\n", bundle.notes.trim()) };
    format!(
        "{} {release}: revision {} is deployed\n{notes}",
        if outcome.is_upgrade { "upgraded" } else { "installed" },
        outcome.revision
    )
}
