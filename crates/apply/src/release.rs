//! Making one revision of a release.

use std::time::{Duration, Instant};

use cuechart_bundle::Bundle;
use cuechart_data::{Diagnostic, Diagnostics, Node};

use crate::client::escape;
use crate::lock::Lock;
use crate::ownership::{self, Owner};
use crate::plan::Plan;
use crate::record::Record;
use crate::target::Target;
use crate::{Client, History, parallel, readiness, wait};

/// How a bundle is applied.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Creates the release's namespace if it is missing.
    pub create_namespace: bool,
    /// Waits until the objects are ready.
    pub wait: bool,
    /// Also waits until Jobs have completed.
    pub wait_for_jobs: bool,
    /// How long each hook, and the wait, may take.
    pub timeout: Duration,
    /// Plans, and writes nothing.
    pub dry_run: bool,
    /// Runs no hooks.
    pub no_hooks: bool,
    /// Leaves the objects of `crds/` out.
    pub skip_crds: bool,
    /// Adopts existing objects, whoever's they are.
    pub take_ownership: bool,
    /// Takes fields over from other managers.
    pub force_conflicts: bool,
    /// Goes on although Helm left a pending revision.
    pub take_over: bool,
    /// Replaces generated passwords and keys with the bundle's fresh ones.
    pub rotate_generated: bool,
    /// Lets a CRD lose a stored version or a field.
    pub allow_crd_data_loss: bool,
    /// Makes a revision, with its hooks, even if nothing has changed.
    pub force_revision: bool,
    /// How many records to keep; 0 keeps all.
    pub history_max: usize,
}

/// Something that the user may want to know while waiting.
#[derive(Clone, Debug)]
pub enum Progress {
    /// What is being done.
    Step(String),
    /// Something that was not done as asked.
    Warning(Diagnostic),
}

/// What was done or, in a dry run, would be. Objects are named `Kind/name`.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The revision that is now deployed.
    pub revision: u32,
    /// Whether that is a new one.
    pub is_new_revision: bool,
    /// Whether the release existed.
    pub is_upgrade: bool,
    /// The objects that did not exist.
    pub created: Vec<String>,
    /// The objects that changed.
    pub changed: Vec<String>,
    /// The objects that were dropped and deleted.
    pub deleted: Vec<String>,
}

type Listener<'a> = &'a (dyn Fn(Progress) + Sync);

/// Installs or upgrades the bundle's release.
pub fn apply(
    client: &Client,
    bundle: &Bundle,
    options: &Options,
    progress: Listener<'_>,
) -> Result<Outcome, Diagnostics> {
    ensure_namespace(client, bundle, options)?;
    if options.dry_run {
        return revise(client, bundle, options, None, progress);
    }
    let Some(lock) = Lock::take(client, &bundle.namespace, &bundle.name, progress)? else {
        let message =
            "without rights on Leases, only the pending record locks the release, and it does not expire";
        progress(Progress::Warning(Diagnostic::warning("no-lock", message)));
        return revise(client, bundle, options, None, progress);
    };
    std::thread::scope(|scope| {
        let (_until_done, stop) = std::sync::mpsc::channel();
        scope.spawn(|| lock.keep(stop));
        revise(client, bundle, options, Some(&lock), progress)
    })
}

fn ensure_namespace(client: &Client, bundle: &Bundle, options: &Options) -> Result<(), Diagnostics> {
    match client.get(&format!("/api/v1/namespaces/{}", escape(&bundle.namespace))) {
        Ok(None) => {}
        Err(error) if error.status() != Some(403) => return Err(Diagnostic::from(error).into()),
        _ => return Ok(()),
    }
    if !options.create_namespace {
        let found =
            Diagnostic::error("no-namespace", format!("the namespace {} does not exist", bundle.namespace));
        return Err(found.with_help("pass --create-namespace").into());
    }
    if options.dry_run {
        return Ok(());
    }
    // The lock lives in the namespace, so a bundle that will be refused must be refused before both.
    Plan::make(client, bundle, &History::default(), options)?;
    Record::new(bundle, &History::default(), false).encode("createdAt")?;
    let mut namespace = Node::default();
    ownership::set(&mut namespace, &["metadata", "name"], bundle.namespace.as_str());
    ownership::set(&mut namespace, &["metadata", "labels", "name"], bundle.namespace.as_str());
    if bundle.objects().any(|object| object.kind() == "Namespace" && object.name() == bundle.namespace) {
        ownership::mark(&mut namespace, bundle);
    }
    match client.create("/api/v1/namespaces", &namespace) {
        Err(error) if error.status() != Some(409) => Err(Diagnostic::from(error).into()),
        _ => Ok(()),
    }
}

fn revise(
    client: &Client,
    bundle: &Bundle,
    options: &Options,
    lock: Option<&Lock<'_>>,
    progress: Listener<'_>,
) -> Result<Outcome, Diagnostics> {
    let mut history = History::read(client, &bundle.namespace, &bundle.name)?;
    // Whoever wrote a pending record under the lock is gone, now that the lock is ours.
    let is_abandoned =
        |record: &Record| options.take_over || (record.is_under_lock && (lock.is_some() || options.dry_run));
    if let Some(last) = history.records.last().filter(|last| last.is_pending() && !is_abandoned(last)) {
        let message = format!("revision {} of {} is {}", last.revision(), bundle.name, last.status());
        return Err(Diagnostic::error("release-busy", message)
            .with_help("if nothing is working on it any more, pass --take-over")
            .into());
    }
    let plan = Plan::make(client, bundle, &history, options)?;
    plan.warnings.iter().cloned().map(Progress::Warning).for_each(progress);
    let session = Session { client, bundle, options, plan: &plan, lock, progress };
    let mut outcome = Outcome {
        revision: history.next_revision(),
        is_upgrade: history.is_installed(),
        ..Outcome::default()
    };

    let is_current =
        history.records.last().is_some_and(|last| last.status() == "deployed" && last.is_of(bundle));
    if is_current && plan.changes_nothing() && !options.force_revision {
        session.wait()?;
        return Ok(Outcome { revision: outcome.revision - 1, ..outcome });
    }
    outcome.is_new_revision = true;
    for target in plan.crds.iter().chain(plan.stages.iter().flatten()).filter(|target| !target.is_unchanged) {
        if target.live.is_some() { &mut outcome.changed } else { &mut outcome.created }
            .push(target.object.to_string());
    }
    let mut record = Record::new(bundle, &history, lock.is_some());
    if options.dry_run {
        record.encode("createdAt")?;
        return Ok(Outcome { deleted: session.delete_dropped()?, ..outcome });
    }

    record.create(client)?;
    let operation = if outcome.is_upgrade { "Upgrade" } else { "Install" };
    let written = session.close_abandoned(&mut history).and_then(|()| session.write(&mut record));
    session.check_lock()?;
    match written {
        Ok(deleted) => outcome.deleted = deleted,
        Err(mut errors) => {
            let concluded = record.conclude(
                client,
                "failed",
                Some(&format!("{operation} \"{}\" failed: {errors}", bundle.name)),
            );
            let further = concluded.err().filter(|error| !errors.contains(error));
            errors.extend(further);
            return Err(errors);
        }
    }
    // In this order a crash leaves two deployed records, which Helm copes with, rather than none.
    record.conclude(client, "deployed", Some(&format!("{operation} complete")))?;
    for earlier in history.records.iter_mut().filter(|earlier| earlier.status() == "deployed") {
        earlier.conclude(client, "superseded", None)?;
    }
    if options.history_max > 0 {
        let surplus = (history.records.len() + 1).saturating_sub(options.history_max);
        history.records[..surplus].iter().try_for_each(|old| old.delete(client))?;
    }
    Ok(outcome)
}

/// The writing of one revision.
pub(crate) struct Session<'a> {
    pub client: &'a Client,
    pub bundle: &'a Bundle,
    pub options: &'a Options,
    pub plan: &'a Plan,
    lock: Option<&'a Lock<'a>>,
    progress: Listener<'a>,
}

impl Session<'_> {
    pub fn step(&self, text: String) {
        (self.progress)(Progress::Step(text));
    }

    pub fn deadline(&self) -> Instant {
        Instant::now() + self.options.timeout.min(Duration::from_secs(u32::MAX.into()))
    }

    pub fn check_lock(&self) -> Result<(), Diagnostic> {
        match self.lock {
            Some(lock) if !lock.is_held() => {
                Err(Diagnostic::error("release-busy", "another run has taken the release over"))
            }
            _ => Ok(()),
        }
    }

    fn close_abandoned(&self, history: &mut History) -> Result<(), Diagnostics> {
        for record in history.records.iter_mut().filter(|record| record.is_pending()) {
            self.step(format!("revision {} was interrupted; finishing its work", record.revision()));
            record.conclude(self.client, "failed", Some("Interrupted"))?;
        }
        Ok(())
    }

    /// Gives the objects that were deleted.
    fn write(&self, record: &mut Record) -> Result<Vec<String>, Diagnostics> {
        let [before, after] = self.plan.events;
        self.write_stage(&self.plan.crds, true)?;
        self.run_hooks(before, record)?;
        // A hook may have changed anything since the plan was made.
        let is_plan_fresh =
            !self.plan.hooks.iter().any(|(index, _)| self.bundle.hooks[*index].hook.events.contains(&before));
        self.plan.stages.iter().try_for_each(|stage| self.write_stage(stage, is_plan_fresh))?;
        let deleted = self.delete_dropped()?;
        self.wait()?;
        self.run_hooks(after, record)?;
        Ok(deleted)
    }

    fn write_stage(&self, stage: &[Target], skips_unchanged: bool) -> Result<(), Diagnostics> {
        self.check_lock()?;
        let written = parallel::try_map(stage, |target| {
            if !(skips_unchanged && target.is_unchanged) {
                target.write(self.client, self.options.force_conflicts)?;
            }
            if target.is_crd() {
                wait::until_ready(self.client, target, self.deadline(), readiness::readiness)?;
            }
            Ok(target)
        })?;
        for target in written.into_iter().filter(|target| !target.is_unchanged) {
            self.step(format!(
                "{} {}",
                if target.live.is_some() { "changed" } else { "created" },
                target.object
            ));
        }
        Ok(())
    }

    fn delete_dropped(&self) -> Result<Vec<String>, Diagnostics> {
        let delete = |target: &Target| {
            let Some(live) = target.read(self.client)? else { return Ok(None) };
            let reason = match ownership::owner(&live, self.bundle) {
                Owner::Other(owner) => format!("it belongs to {owner}"),
                Owner::Nobody => "it is not marked as this release's".into(),
                _ if ownership::is_kept(&live) || ownership::is_kept(&target.object.node) => {
                    "its resource policy is keep".into()
                }
                _ if self.options.dry_run => return Ok(Some(target.object.to_string())),
                _ => {
                    target.delete(self.client, &live)?;
                    self.step(format!("deleted {}", target.object));
                    return Ok(Some(target.object.to_string()));
                }
            };
            self.step(format!("left {}: {reason}", target.object));
            Ok(None)
        };
        let mut deleted = Vec::new();
        for targets in self.plan.dropped.chunk_by(|a, b| a.object.kind() == b.object.kind()) {
            self.check_lock()?;
            deleted.extend(parallel::try_map(targets, delete)?.into_iter().flatten());
        }
        Ok(deleted)
    }

    fn wait(&self) -> Result<(), Diagnostics> {
        if !(self.options.wait || self.options.wait_for_jobs) || self.options.dry_run {
            return Ok(());
        }
        self.step("waiting for the objects to become ready".into());
        let has_status = |target: &&Target| {
            !matches!(
                (target.object.group(), target.object.kind()),
                ("", "ConfigMap" | "Secret" | "ServiceAccount") | ("rbac.authorization.k8s.io", _)
            )
        };
        let targets: Vec<&Target> = self.plan.stages.iter().flatten().filter(has_status).collect();
        let deadline = self.deadline();
        parallel::try_map(&targets, |target| match (target.object.group(), target.object.kind()) {
            ("batch", "Job") if self.options.wait_for_jobs => {
                wait::until_ready(self.client, target, deadline, readiness::completion)
            }
            ("batch", "Job") => Ok(()),
            _ => wait::until_ready(self.client, target, deadline, readiness::readiness),
        })?;
        Ok(())
    }
}
