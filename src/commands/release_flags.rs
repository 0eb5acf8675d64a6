//! The flags that the commands on releases share.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cuechart::live::Live;
use cuechart::release::{Request, Reuse};
use cuechart_apply::{Listener, Options};
use cuechart_data::{Diagnostics, SourceMap};

use crate::flags::{CommonFlags, Input};
use crate::progress::Reporter;

/// A release, and what it should be.
#[derive(clap::Args)]
pub struct RequestFlags {
    /// The name of the release
    #[arg(index = 1)]
    pub name: String,
    /// A chart or a package
    #[arg(index = 2, required = true)]
    pub source: Option<PathBuf>,
    #[command(flatten)]
    pub common: CommonFlags,
}

impl RequestFlags {
    /// Loads everything, and hands it to `work`.
    pub fn with<T>(
        &self,
        reuse: Reuse,
        sources: &SourceMap,
        work: impl FnOnce(&mut Request<'_>, &Arc<Live>, Listener<'_>) -> Result<T, Diagnostics>,
    ) -> Result<T, Diagnostics> {
        let cluster = self.common.cluster()?;
        let Input { source, values, options, checks, .. } = self.common.load(
            Some(&self.name),
            self.common.origin.load(self.source.as_deref().unwrap_or("".as_ref()), sources)?,
            Some(cluster.clone()),
            sources,
        )?;
        let mut request = Request { source: &source, values, options, checks, reuse, sources };
        let result = reported([&cluster.0], sources, |progress| work(&mut request, &cluster, progress));
        crate::redact::hide_values(&request.values);
        result
    }
}

/// Does `work` with its progress shown, and with Ctrl-C asking it to stop.
pub fn reported<'c, T>(
    clients: impl IntoIterator<Item = &'c cuechart_apply::Client>,
    sources: &SourceMap,
    work: impl FnOnce(Listener<'_>) -> T,
) -> T {
    clients.into_iter().for_each(cuechart_apply::Client::stop_on_signals);
    let reporter = Reporter::new(sources);
    work(&|progress| reporter.show(progress))
}

#[derive(clap::Args)]
#[command(
    next_help_heading = "The current revision's values (without a flag, they are reused only if no others are given)"
)]
pub struct ReuseFlags {
    /// Start from its values and its defaults
    #[arg(long)]
    reuse_values: bool,
    /// Start from its values, over the new source's defaults
    #[arg(long)]
    reset_then_reuse_values: bool,
    /// Forget them
    #[arg(long)]
    reset_values: bool,
}

impl ReuseFlags {
    /// Of several flags, the one wins that wins in Helm.
    pub fn reuse(&self) -> Reuse {
        match (self.reset_values, self.reuse_values, self.reset_then_reuse_values) {
            (true, _, _) => Reuse::Nothing,
            (_, true, _) => Reuse::ValuesAndDefaults,
            (_, _, true) => Reuse::Values,
            _ => Reuse::UnlessGiven,
        }
    }
}

/// For everything that changes a release.
#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct RunFlags {
    /// Wait until the objects are ready or, when uninstalling, gone
    #[arg(long, value_name = "STRATEGY", num_args = 0..=1, require_equals = true, default_missing_value = "true",
        value_parser = ["true", "watcher", "legacy", "false", "hookOnly"], hide_possible_values = true)]
    wait: Option<String>,
    /// How long each hook, and the wait, may take
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    timeout: Duration,
    /// Say what would change, and write nothing
    #[arg(long, value_name = "KIND", num_args = 0..=1, require_equals = true, default_missing_value = "true",
        value_parser = ["true", "client", "server", "false", "none"], hide_possible_values = true)]
    dry_run: Option<String>,
    /// Run no hooks
    #[arg(long)]
    no_hooks: bool,
    /// What the history says of it
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Go on although Helm left a pending revision
    #[arg(long, help_heading = OVERRIDES)]
    take_over: bool,
    /// Delete a namespace or a CRD that leaves the release, although others' objects go with it
    #[arg(long, help_heading = OVERRIDES)]
    allow_cascade: bool,
}

const OVERRIDES: &str = "Overriding a refusal";

pub fn duration(text: &str) -> Result<Duration, String> {
    let parsed =
        text.parse::<jiff::SignedDuration>().ok().and_then(|duration| Duration::try_from(duration).ok());
    parsed.ok_or_else(|| "expected a duration such as 90s or 5m30s".into())
}

impl RunFlags {
    pub fn options(&self) -> Options {
        let is_on =
            |flag: &Option<String>| !matches!(flag.as_deref(), None | Some("false" | "none" | "hookOnly"));
        Options {
            wait: is_on(&self.wait),
            wait_for_addresses: self.wait.as_deref() == Some("legacy"),
            timeout: self.timeout,
            dry_run: is_on(&self.dry_run),
            no_hooks: self.no_hooks,
            description: self.description.clone(),
            take_over: self.take_over,
            allow_cascade: self.allow_cascade,
            ..Options::default()
        }
    }
}

/// For everything that makes a revision.
#[derive(clap::Args)]
pub struct RevisionFlags {
    #[command(flatten)]
    run: RunFlags,
    /// Wait, and also until Jobs have completed
    #[arg(long, help_heading = "Running")]
    wait_for_jobs: bool,
    /// How many revisions to keep; 0 keeps all
    #[arg(
        long,
        value_name = "COUNT",
        default_value = "10",
        env = "HELM_MAX_HISTORY",
        help_heading = "Running"
    )]
    history_max: usize,
    #[command(flatten)]
    overrides: OverrideFlags,
}

impl RevisionFlags {
    pub fn options(&self) -> Options {
        let options = self.overrides.over(self.run.options());
        Options { wait_for_jobs: self.wait_for_jobs, history_max: self.history_max, ..options }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = OVERRIDES)]
pub struct OverrideFlags {
    /// Adopt existing objects that are not this release's
    #[arg(long)]
    take_ownership: bool,
    /// Also overwrite the fields that controllers have taken, and Secrets that were edited by hand
    #[arg(long)]
    force_conflicts: bool,
    /// Let a CRD lose a stored version or a field
    #[arg(long)]
    allow_crd_data_loss: bool,
    /// Delete this object and make it anew if an immutable field changes; its pods and claims stay where they can
    #[arg(long, value_name = "KIND/NAME", value_delimiter = ',', value_parser = object_name)]
    recreate: Vec<String>,
}

fn object_name(text: &str) -> Result<String, &'static str> {
    let is_whole = text.split_once('/').is_some_and(|(kind, name)| !kind.is_empty() && !name.is_empty());
    if is_whole { Ok(text.into()) } else { Err("expected KIND/NAME, such as StatefulSet/db") }
}

impl OverrideFlags {
    pub fn over(&self, options: Options) -> Options {
        let OverrideFlags { take_ownership, force_conflicts, allow_crd_data_loss, ref recreate } = *self;
        Options {
            take_ownership,
            force_conflicts,
            allow_crd_data_loss,
            recreate: recreate.clone(),
            ..options
        }
    }
}

/// For installing and upgrading.
#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct ChangeFlags {
    /// Create the release's namespace if it is missing
    #[arg(long)]
    create_namespace: bool,
    /// Wait, and if that or anything else fails, go back to the deployed revision, or undo a first install
    #[arg(long, visible_alias = "atomic")]
    rollback_on_failure: bool,
    /// Leave out the objects of crds/
    #[arg(long)]
    skip_crds: bool,
    /// Labels for the release's record; the value null removes one
    #[arg(short, long, value_name = "KEY=VALUE", value_delimiter = ',', value_parser = label)]
    labels: Vec<(String, String)>,
    /// Replace generated passwords, keys and certificates with fresh ones
    #[arg(long)]
    rotate_generated: bool,
    /// Make a revision, with its hooks, even if nothing has changed
    #[arg(long)]
    force_revision: bool,
    #[command(flatten)]
    revision: RevisionFlags,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("expected KEY=VALUE")
}

impl ChangeFlags {
    pub fn options(&self) -> Options {
        Options {
            create_namespace: self.create_namespace,
            rollback_on_failure: self.rollback_on_failure,
            skip_crds: self.skip_crds,
            labels: self.labels.iter().cloned().collect(),
            rotate_generated: self.rotate_generated,
            force_revision: self.force_revision,
            ..self.revision.options()
        }
    }
}
