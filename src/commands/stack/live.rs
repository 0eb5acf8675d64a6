//! The commands on stacks that work on a cluster.

use std::sync::Arc;

use cuechart::live::Live;
use cuechart::stack::{Assumed, Direction, Release, Stack, Standing, Status};
use cuechart_apply::{Client, Listener, Options, Progress};
use cuechart_data::{Code, Diagnostic, SourceMap};
use serde_json::json;

use super::summary::{Done, Summary};
use super::{FetchFlags, ScopeFlags};
use crate::commands::release_flags::{ChangeFlags, OverrideFlags, RunFlags, reported};
use crate::commands::release_output::OutputFlag;
use crate::commands::{Outcome, diff};
use crate::flags::ConnectionFlags;

/// Says whose progress it is, since several releases report at once.
fn labelled<'a>(key: &'a str, listener: Listener<'a>) -> impl Fn(Progress) + Sync + 'a {
    move |progress| match progress {
        Progress::Step(text) => listener(Progress::Step(format!("{key}: {text}"))),
        other => listener(other),
    }
}

/// What an uninstall left in the cluster, for the table.
fn spared(outcome: &cuechart_apply::Outcome) -> String {
    if outcome.kept.is_empty() { String::new() } else { format!("spared {}", outcome.kept.join(", ")) }
}

/// Uninstalls the releases that left the stack, one by one, as long as nothing has failed.
fn prune(
    summary: &mut Summary,
    stack: &Stack,
    client: &Client,
    options: &Options,
    listener: Listener<'_>,
) -> Result<(), Diagnostic> {
    let options = Options { wait: true, ..options.clone() };
    for left in stack.left_behind(client)? {
        let status = match summary.first_failed() {
            Some(failed) => Status::Skipped(failed.clone()),
            None => cuechart_apply::uninstall(
                client,
                &left.namespace,
                &left.name,
                &options,
                &labelled(&left.name, listener),
            )
            .map_or_else(Status::Failed, |outcome| Status::Done(("pruned", spared(&outcome)))),
        };
        summary.add(&left.name, &left.namespace, status);
    }
    Ok(())
}

/// Refuses a release that another stack has, and says so when one that no stack has is taken over.
fn claim(
    stack: &Stack,
    release: &Release,
    client: &Client,
    options: &Options,
    listener: Listener<'_>,
) -> Result<(), Diagnostic> {
    match stack.standing(release, client)? {
        Standing::Foreign(owner) if !options.take_ownership => {
            let message = format!(
                "the release {} in the namespace {} belongs to {owner}",
                release.name, release.namespace
            );
            return Err(Diagnostic::error(Code::NotOwned, message)
                .with_help("--take-ownership moves it to this stack"));
        }
        Standing::Foreign(_) | Standing::Free => {
            listener(Progress::Step("the release exists, and joins the stack".into()))
        }
        Standing::Own | Standing::Absent => {}
    }
    Ok(())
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
        let (cluster, base, mut summary) =
            (Arc::new(Live(self.connection.client()?)), self.change.options(), Summary::default());
        self.fetch.with(!base.dry_run, sources, |fetched, whole| {
            let stack = fetched.stack;
            if self.prune && !self.allow_empty {
                whole.check_prunable(&cluster.0)?;
            }
            // A single release is checked before its first write anyway.
            if stack.releases.len() > 1 {
                let options = |release: &Release| whole.options(release, &base);
                summary.add_refused(stack, fetched.rehearse(&cluster, self.fetch.scope.parallel, options)?);
                if !summary.errors.is_empty() {
                    return Ok(());
                }
            }
            reported(&cluster.0, sources, |listener| {
                let statuses = stack.walk(
                    Direction::Forward,
                    self.fetch.scope.parallel,
                    |position, earlier: Vec<&Done>| {
                        let release = &stack.releases[position];
                        let (options, listener) =
                            (whole.options(release, &base), labelled(&release.key, listener));
                        cluster.0.check_interrupt()?;
                        claim(stack, release, &cluster.0, &options, &listener)?;
                        // The server cannot try what needs a namespace or a CRD that a dry run has not made.
                        if base.dry_run && earlier.iter().any(|(result, _)| *result != "unchanged") {
                            let diff = fetched.with_request(position, Vec::new(), |mut request| {
                                request.diff(&cluster, &options, &listener)
                            })?;
                            return Ok((
                                if diff.is_empty() { "unchanged" } else { "changed" },
                                "after those that it needs".into(),
                            ));
                        }
                        let outcome = fetched.with_request(position, Vec::new(), |mut request| {
                            request.apply(&cluster, &options, &listener)
                        })?;
                        let result = match (outcome.is_new_revision, outcome.is_upgrade) {
                            (false, _) => "unchanged",
                            (true, true) => "upgraded",
                            (true, false) => "installed",
                        };
                        Ok((result, format!("revision {}", outcome.revision)))
                    },
                );
                summary.add_all(stack, statuses);
                if self.prune
                    && let Err(error) = prune(&mut summary, whole, &cluster.0, &base, listener)
                {
                    summary.errors.push(error);
                }
            });
            Ok(())
        })?;
        summary.conclude(&self.output, base.dry_run, sources)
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
        let whole = self.scope.file.load_outline(sources)?;
        let stack = whole.narrowed(&self.scope.only, Direction::Backward)?;
        let (client, base, mut summary) = (self.connection.client()?, self.run.options(), Summary::default());
        reported(&client, sources, |listener| {
            if self.prune {
                prune(&mut summary, &whole, &client, &base, listener)?;
            }
            if summary.errors.is_empty() {
                let statuses = stack.walk(Direction::Backward, self.scope.parallel, |position, _| {
                    let release = &stack.releases[position];
                    client.check_interrupt()?;
                    match stack.standing(release, &client)? {
                        Standing::Absent => Ok(("absent", String::new())),
                        Standing::Free => Ok(("left", "no stack installed it".into())),
                        Standing::Foreign(owner) => Ok(("left", format!("it belongs to {owner}"))),
                        Standing::Own => {
                            let options = Options {
                                description: base.description.clone(),
                                ..whole.options(release, &base)
                            };
                            let listener = labelled(&release.key, listener);
                            let outcome = cuechart_apply::uninstall(
                                &client,
                                &release.namespace,
                                &release.name,
                                &options,
                                &listener,
                            )?;
                            Ok(("deleted", spared(&outcome)))
                        }
                    }
                });
                summary.add_all(&stack, statuses);
            }
            Ok::<_, Diagnostic>(())
        })?;
        summary.conclude(&self.output, base.dry_run, sources)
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
    /// Exit with 2 if there are changes
    #[arg(long)]
    detailed_exitcode: bool,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    fetch: FetchFlags,
    #[command(flatten)]
    overrides: OverrideFlags,
    #[command(flatten)]
    connection: ConnectionFlags,
}

impl Diff {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        let (cluster, base) =
            (Arc::new(Live(self.connection.client()?)), self.overrides.over(Options::default()));
        let (mut data, mut text) = (Vec::new(), String::new());
        self.fetch.with(false, sources, |fetched, whole| {
            let stack = fetched.stack;
            if self.prune && !self.allow_empty {
                whole.check_prunable(&cluster.0)?;
            }
            let assumed = Assumed { kube_version: cluster.0.version()?.parse()?, ..Assumed::default() };
            let checked = fetched.check(&assumed, false)?;
            let diffs = reported(&cluster.0, sources, |listener| {
                stack.for_each(self.fetch.scope.parallel, |position| {
                    let release = &stack.releases[position];
                    let (options, listener) =
                        (whole.options(release, &base), labelled(&release.key, listener));
                    claim(stack, release, &cluster.0, &options, &listener)?;
                    fetched.with_request(position, fetched.earlier_crds(position, &checked), |mut request| {
                        request.diff(&cluster, &options, &listener)
                    })
                })
            })?;
            for (release, changes) in
                stack.releases.iter().zip(diffs).filter(|(_, changes)| !changes.is_empty())
            {
                text +=
                    &format!("release {} in the namespace {}\n{changes}\n", release.name, release.namespace);
                data.push(json!({"name": release.name, "namespace": release.namespace, "diff": changes}));
            }
            for left in if self.prune { whole.left_behind(&cluster.0)? } else { Vec::new() } {
                text +=
                    &format!("release {} in the namespace {} would be pruned\n", left.name, left.namespace);
                data.push(json!({"name": left.name, "namespace": left.namespace, "isPruned": true}));
            }
            Ok(())
        })?;
        let is_empty = data.is_empty();
        self.output.print_diff(data.into(), text)?;
        diff::conclude(is_empty, self.detailed_exitcode);
        Ok(())
    }
}
