//! The commands on stacks that work on a cluster.

use cuechart::stack::{Clusters, Deployment, Direction, Installed, Pruning, Stack};
use cuechart_apply::Options;
use cuechart_data::{Diagnostic, SourceMap};
use serde_json::json;

use super::{FetchFlags, ScopeFlags, summary};
use crate::commands::Outcome;
use crate::commands::diff_flags::DiffFlags;
use crate::commands::release_flags::{ChangeFlags, OverrideFlags, RunFlags, reported};
use crate::commands::release_output::OutputFlag;
use crate::flags::ConnectionFlags;
use crate::report;

pub(super) fn connect(stack: &Stack, flags: &ConnectionFlags) -> Result<Clusters, Diagnostic> {
    Clusters::of(stack, |context| flags.client_for(context))
}

fn pruning(prune: bool, allow_empty: bool) -> Pruning {
    match (prune, allow_empty) {
        (false, _) => Pruning::Off,
        (true, false) => Pruning::On,
        (true, true) => Pruning::EvenIfEmpty,
    }
}

/// Install or upgrade every release; those that do not need each other go in parallel
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart stack apply -e prod --prune")]
pub struct Apply {
    /// Afterwards, uninstall the releases that this stack installed and no longer lists
    #[arg(long)]
    prune: bool,
    /// Prune also if the stack has no releases at all
    #[arg(long, requires = "prune")]
    allow_empty: bool,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    fetch: FetchFlags,
    #[command(flatten)]
    change: ChangeFlags,
    #[command(flatten)]
    connection: ConnectionFlags,
}

impl Apply {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        let options = &self.change.options();
        let (pruning, parallel) = (pruning(self.prune, self.allow_empty), self.fetch.scope.parallel);
        let summary = self.fetch.with(!options.dry_run, sources, |fetched, whole| {
            let clusters = &connect(whole, &self.connection)?;
            reported(clusters.clients(), sources, |progress| {
                Deployment { whole, clusters, options, pruning, parallel, progress }.apply(fetched)
            })
        })?;
        summary::conclude(&summary, &self.output, options.dry_run, sources)
    }
}

/// Uninstall the stack's releases, each after those that need it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart stack delete -e staging")]
pub struct Delete {
    /// First uninstall the releases that this stack installed and no longer lists
    #[arg(long)]
    prune: bool,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    connection: ConnectionFlags,
}

impl Delete {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        let whole = &self.scope.file.load_outline(Vec::new(), &Default::default(), sources)?;
        let part = self.scope.part(whole, Direction::Backward)?;
        let (clusters, options) = (&connect(whole, &self.connection)?, &self.run.options());
        let (pruning, parallel) = (pruning(self.prune, true), self.scope.parallel);
        let summary = reported(clusters.clients(), sources, |progress| {
            Deployment { whole, clusters, options, pruning, parallel, progress }.delete(&part)
        })?;
        summary::conclude(&summary, &self.output, options.dry_run, sources)
    }
}

/// Show what `apply` would change in the cluster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart stack diff -e prod --detailed-exitcode")]
pub struct Diff {
    /// Also list the releases that --prune would uninstall
    #[arg(long)]
    prune: bool,
    /// List them also if the stack has no releases at all
    #[arg(long, requires = "prune")]
    allow_empty: bool,
    /// Leave out the fields that have these keys in their path, such as helm.sh/chart
    #[arg(long, value_name = "FIELD")]
    ignore: Vec<String>,
    #[command(flatten)]
    output: DiffFlags,
    #[command(flatten)]
    fetch: FetchFlags,
    #[command(flatten)]
    overrides: OverrideFlags,
    #[command(flatten)]
    connection: ConnectionFlags,
}

impl Diff {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        let options = &self.overrides.over(Options::default());
        let (pruning, parallel) = (pruning(self.prune, self.allow_empty), self.fetch.scope.parallel);
        let (mut data, mut text) = (Vec::new(), String::new());
        self.fetch.with(false, sources, |fetched, whole| {
            let clusters = &connect(whole, &self.connection)?;
            let mut found = reported(clusters.clients(), sources, |progress| {
                Deployment { whole, clusters, options, pruning, parallel, progress }.diff(fetched)
            })?;
            found.diffs.iter_mut().try_for_each(|diff| diff.ignore(&self.ignore))?;
            let diffs = fetched.stack.releases.iter().zip(found.diffs);
            for (release, changes) in diffs.filter(|(_, changes)| !changes.is_empty()) {
                let shown = self.output.text(&changes);
                text +=
                    &format!("release {} in the namespace {}\n{shown}\n", release.name, release.namespace);
                data.push(json!({"name": release.name, "namespace": release.namespace, "diff": changes}));
            }
            for left in found.pruned {
                text +=
                    &format!("release {} in the namespace {} would be pruned\n", left.name, left.namespace);
                data.push(json!({"name": left.name, "namespace": left.namespace, "isPruned": true}));
            }
            for Installed { name, namespace } in found.disabled {
                report::note(&format!(
                    "release {name} in the namespace {namespace} is switched off, but stays until --prune"
                ));
            }
            Ok(())
        })?;
        let is_empty = data.is_empty();
        Ok(self.output.conclude(data.into(), &text, is_empty)?)
    }
}
