//! Applying, comparing and deleting the releases of a stack in a cluster.
//!
//! A stack changes only its own releases. It refuses one that another stack has, deletes none that it did not
//! install, and prunes nothing once a release has failed.

use cuechart_apply::{Diff, Listener, Options, Outcome, Progress};
use cuechart_data::{Code, Diagnostic, Diagnostics};

use super::{Assumed, Clusters, Direction, Fetched, Installed, Release, Stack, Standing, Status};
use crate::live::Live;

/// A stack and its clusters, and how to work on them.
pub struct Deployment<'a> {
    /// The whole stack, even if only a [part](Stack::narrowed) is worked on. What it does not list is pruned.
    pub whole: &'a Stack,
    /// Its clusters.
    pub clusters: &'a Clusters,
    /// The options of every release, under its own.
    pub options: &'a Options,
    /// What becomes of the releases that the stack installed and no longer lists.
    pub pruning: Pruning,
    /// How many releases are worked on at once.
    pub parallel: usize,
    /// Hears of each step, which starts with its release's key.
    pub progress: Listener<'a>,
}

/// What becomes of the releases that have left a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pruning {
    /// They stay.
    Off,
    /// They are uninstalled, but applying a stack that has no releases at all is refused.
    On,
    /// They are uninstalled in any case.
    EvenIfEmpty,
}

/// What became of one release or, in a dry run, would.
#[derive(Debug)]
pub struct Handled {
    /// Its name.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
    /// How the work on it ended.
    pub status: Status<Change>,
}

/// What was done to a release.
#[derive(Debug)]
pub enum Change {
    /// It was installed or upgraded, or was as it should be already.
    Applied(Outcome),
    /// A dry run only compared it with the cluster, since those that it needs are not there yet.
    Compared(Diff),
    /// The same for one that is not there either, and so would be installed.
    New,
    /// It had left the stack, and was uninstalled.
    Pruned(Outcome),
    /// It was uninstalled.
    Deleted(Outcome),
    /// It was not deleted, since it is absent or not this stack's.
    Left(Standing),
}

/// What became of each release, in the order of the work.
#[derive(Debug, Default)]
pub struct Summary {
    /// The releases.
    pub releases: Vec<Handled>,
    /// Why the releases to prune could not be found.
    pub pruning_error: Option<Diagnostic>,
}

/// What applying a stack would change.
#[derive(Debug)]
pub struct Changes {
    /// For each release that was compared, in order.
    pub diffs: Vec<Diff>,
    /// The releases that would be pruned.
    pub pruned: Vec<Installed>,
    /// The releases that are switched off, and would stay for want of pruning.
    pub disabled: Vec<Installed>,
}

impl Deployment<'_> {
    /// Installs or upgrades the fetched releases, and then prunes. If one has a mistake, none is written.
    pub fn apply(&self, fetched: &Fetched<'_>) -> Result<Summary, Diagnostics> {
        self.check_prunable()?;
        let (stack, mut summary) = (fetched.stack, Summary::default());
        // A single release is checked before its first write anyway.
        if stack.releases.len() > 1 {
            let statuses =
                fetched.rehearse(self.clusters, self.parallel, |release| self.options_of(release))?;
            if let Some(failed) = statuses.iter().position(|status| matches!(status, Status::Failed(_))) {
                let refused = |status| match status {
                    Status::Done(()) => Status::Skipped(stack.releases[failed].key.clone()),
                    Status::Skipped(cause) => Status::Skipped(cause),
                    Status::Failed(errors) => Status::Failed(errors),
                };
                summary.add(stack, statuses.into_iter().map(refused));
                return Ok(summary);
            }
        }
        let apply = |position, earlier: Vec<&Change>| self.apply_one(fetched, position, &earlier);
        summary.add(stack, stack.walk(Direction::Forward, self.parallel, apply));
        summary.pruning_error = self.prune(&mut summary).err();
        Ok(summary)
    }

    /// What [`Deployment::apply`] would change. Writes nothing.
    pub fn diff(&self, fetched: &Fetched<'_>) -> Result<Changes, Diagnostics> {
        self.check_prunable()?;
        // This rendering only finds the CRDs, so the version of any of the clusters will do.
        let version = self.clusters.all().next().map(|cluster| cluster.0.version()).transpose()?;
        let assumed = Assumed {
            kube_version: version.map(|text| text.parse()).transpose()?.unwrap_or_default(),
            ..Assumed::default()
        };
        let checked = fetched.check(&assumed, false)?;
        let diffs = fetched.stack.for_each(self.parallel, |position| {
            let release = &fetched.stack.releases[position];
            let (options, progress) = (self.options_of(release), self.labelled(&release.key));
            self.claim(release, &options, &progress)?;
            fetched.with_request(position, fetched.earlier_crds(position, &checked), |mut request| {
                request.diff(self.clusters.for_release(release)?, &options, &progress)
            })
        })?;
        let mut disabled = Vec::new();
        for release in self.whole.disabled.iter().filter(|_| self.pruning == Pruning::Off) {
            if self.whole.standing(release, &self.clusters.for_release(release)?.0)? == Standing::Own {
                disabled.push(Installed { name: release.name.clone(), namespace: release.namespace.clone() });
            }
        }
        Ok(Changes {
            diffs,
            pruned: self.left_behind()?.into_iter().map(|(_, left)| left).collect(),
            disabled,
        })
    }

    /// Prunes, and then uninstalls the releases of `part` that are this stack's, each after those that need it.
    pub fn delete(&self, part: &Stack) -> Result<Summary, Diagnostic> {
        let mut summary = Summary::default();
        self.prune(&mut summary)?;
        if summary.first_failed().is_some() {
            return Ok(summary);
        }
        let statuses = part.walk(Direction::Backward, self.parallel, |position, _| {
            let release = &part.releases[position];
            let client = &self.clusters.for_release(release)?.0;
            client.check_interrupt()?;
            let standing = self.whole.standing(release, client)?;
            if standing != Standing::Own {
                return Ok(Change::Left(standing));
            }
            let options =
                Options { description: self.options.description.clone(), ..self.options_of(release) };
            let progress = self.labelled(&release.key);
            cuechart_apply::uninstall(client, &release.namespace, &release.name, &options, &progress)
                .map(Change::Deleted)
        });
        summary.add(part, statuses);
        Ok(summary)
    }

    fn apply_one(
        &self,
        fetched: &Fetched<'_>,
        position: usize,
        earlier: &[&Change],
    ) -> Result<Change, Diagnostics> {
        let release = &fetched.stack.releases[position];
        let (options, progress) = (self.options_of(release), self.labelled(&release.key));
        let cluster = self.clusters.for_release(release)?;
        cluster.0.check_interrupt()?;
        let is_new = self.claim(release, &options, &progress)? == Standing::Absent;
        // The server cannot try what needs a namespace or a CRD that a dry run has not made.
        let is_too_early = self.options.dry_run && earlier.iter().any(|change| change.is_a_change());
        fetched.with_request(position, Vec::new(), |mut request| match is_too_early {
            true => request
                .diff(cluster, &options, &progress)
                .map(|diff| if is_new { Change::New } else { Change::Compared(diff) }),
            false => request.apply(cluster, &options, &progress).map(Change::Applied),
        })
    }

    /// Refuses a release that another stack has, and says so when one that no stack has is taken over.
    fn claim(
        &self,
        release: &Release,
        options: &Options,
        progress: Listener<'_>,
    ) -> Result<Standing, Diagnostic> {
        let standing = self.whole.standing(release, &self.clusters.for_release(release)?.0)?;
        match &standing {
            Standing::Foreign(owner) if !options.take_ownership => {
                let message = format!(
                    "the release {} in the namespace {} belongs to {owner}",
                    release.name, release.namespace
                );
                let error = Diagnostic::error(Code::NotOwned, message);
                return Err(error.with_help("--take-ownership moves it to this stack"));
            }
            Standing::Foreign(_) | Standing::Free => {
                progress(Progress::Step("the release exists, and joins the stack".into()))
            }
            Standing::Own | Standing::Absent => {}
        }
        Ok(standing)
    }

    fn check_prunable(&self) -> Result<(), Diagnostic> {
        self.clusters
            .all()
            .filter(|_| self.pruning == Pruning::On)
            .try_for_each(|cluster| self.whole.check_prunable(&cluster.0))
    }

    /// Each with its cluster. Two contexts may be one cluster, whose releases are then found twice.
    fn left_behind(&self) -> Result<Vec<(&Live, Installed)>, Diagnostic> {
        let mut all = Vec::new();
        for cluster in self.clusters.all().filter(|_| self.pruning != Pruning::Off) {
            all.extend(self.whole.left_behind(&cluster.0)?.into_iter().map(|left| (&**cluster, left)));
        }
        Ok(all)
    }

    /// Uninstalls the releases that left the stack, one by one, as long as nothing has failed.
    fn prune(&self, summary: &mut Summary) -> Result<(), Diagnostic> {
        let options = Options { wait: true, ..self.options.clone() };
        for (cluster, Installed { name, namespace }) in self.left_behind()? {
            if cuechart_apply::list(&cluster.0, &namespace, &format!("name={name}"))?.is_empty() {
                continue;
            }
            let status = match summary.first_failed() {
                Some(failed) => Status::Skipped(failed.name.clone()),
                None => {
                    cuechart_apply::uninstall(&cluster.0, &namespace, &name, &options, &self.labelled(&name))
                        .map_or_else(Status::Failed, |outcome| Status::Done(Change::Pruned(outcome)))
                }
            };
            summary.releases.push(Handled { name, namespace, status });
        }
        Ok(())
    }

    fn options_of(&self, release: &Release) -> Options {
        self.whole.options(release, self.options)
    }

    /// Says whose progress it is, since several releases report at once.
    fn labelled(&self, key: &str) -> impl Fn(Progress) + Sync {
        move |progress| match progress {
            Progress::Step(text) => (self.progress)(Progress::Step(format!("{key}: {text}"))),
            other => (self.progress)(other),
        }
    }
}

impl Change {
    /// Whether the cluster is different for it or, in a dry run, would be.
    pub fn is_a_change(&self) -> bool {
        match self {
            Change::Applied(outcome) => outcome.is_new_revision,
            Change::Compared(diff) => !diff.is_empty(),
            Change::New | Change::Pruned(_) | Change::Deleted(_) => true,
            Change::Left(_) => false,
        }
    }
}

impl Summary {
    /// Every error, in order.
    pub fn errors(&self) -> Diagnostics {
        let failures = self.releases.iter().flat_map(|release| match &release.status {
            Status::Failed(errors) => &errors[..],
            _ => &[],
        });
        Diagnostics(failures.chain(&self.pruning_error).cloned().collect())
    }

    fn first_failed(&self) -> Option<&Handled> {
        self.releases.iter().find(|release| matches!(release.status, Status::Failed(_)))
    }

    fn add(&mut self, stack: &Stack, statuses: impl IntoIterator<Item = Status<Change>>) {
        self.releases.extend(stack.releases.iter().zip(statuses).map(|(release, status)| Handled {
            name: release.name.clone(),
            namespace: release.namespace.clone(),
            status: match status {
                Status::Failed(errors) => Status::Failed(release.blame("", errors)),
                other => other,
            },
        }));
    }
}
