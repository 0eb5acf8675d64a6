//! Carrying out a plan.

use cuechart_bundle::{Bundle, Event};
use cuechart_data::{Diagnostic, Diagnostics, Node};

use crate::deletion::Turn;
use crate::nodes::set;
use crate::ownership::{essence, is_being_deleted};
use crate::plan::Plan;
use crate::run::Run;
use crate::target::{Identity, Target, Work};
use crate::trial::Trial;
use crate::wait::Goal;
use crate::{History, Outcome, Record, parallel, survey};

/// A plan, and what it is carried out with.
pub(crate) struct Session<'a> {
    pub run: Run<'a>,
    pub bundle: &'a Bundle,
    pub plan: &'a Plan,
}

impl<'a> Session<'a> {
    pub fn new(run: Run<'a>, bundle: &'a Bundle, plan: &'a Plan) -> Session<'a> {
        plan.warnings.iter().cloned().for_each(|warning| run.warn(warning));
        Session { run, bundle, plan }
    }

    /// What the plan does, as `revision` of a release with this history.
    pub fn outcome(&self, history: &History, revision: u32) -> Outcome {
        let names = |targets: Vec<&Target>| targets.iter().map(|target| target.object.to_string()).collect();
        let written = self.plan.targets().filter(|target| !target.is_unchanged());
        let (changed, created) = written.partition(|target| target.live.is_some());
        let is_spared = |target: &&Target| self.plan.spared.contains_key(&target.identity());
        let (kept, deleted) = self.plan.dropped.iter().partition(is_spared);
        let notes = &self.bundle.notes;
        Outcome {
            name: self.bundle.name.clone(),
            namespace: self.bundle.namespace.clone(),
            revision,
            is_new_revision: revision == history.next_revision(),
            is_upgrade: history.is_installed(),
            is_dry_run: self.run.options.dry_run,
            created: names(created),
            changed: names(changed),
            deleted: names(deleted),
            kept: names(kept),
            notes: if notes.is_empty() { String::new() } else { self.bundle.mask().prose(notes) },
        }
    }

    /// Makes `record` the next revision. If it has joined `history` and there is an error, it has failed.
    pub fn make_revision(
        &self,
        history: &mut History,
        mut record: Record,
        events: [Event; 2],
    ) -> Result<Outcome, Diagnostics> {
        let Run { client, options, .. } = self.run;
        let outcome = self.outcome(history, record.revision());
        record.add_labels(&options.labels);
        if options.dry_run {
            return Ok(record.new_secret().map(|_| outcome)?);
        }
        let (operation, description) = match record.rollback_revision() {
            Some(revision) => ("Rollback", format!("Rollback to {revision}")),
            None if outcome.is_upgrade => ("Upgrade", "Upgrade complete".into()),
            None => ("Install", "Install complete".into()),
        };
        self.run.check()?;
        record.is_under_lock = self.run.lock.is_some();
        let is_found = |target: &&Target| target.live.is_some() && target.earlier.is_empty();
        record.set_found(
            &self
                .plan
                .stages
                .iter()
                .flatten()
                .filter(is_found)
                .map(Target::identity)
                .collect::<Vec<Identity>>(),
        );
        if self.plan.stages.iter().flatten().any(|target| target.is_client_side) {
            // Helm 4 goes on in the manner of the last revision, and could not apply that object either.
            set(&mut record.release, &["apply_method"], "csa");
        }
        record.create(client)?;
        let written = self.run.close_abandoned(history).map_err(Diagnostics::from);
        let written = written.and_then(|()| self.write(&mut record, events));
        self.run.check_lock()?;
        let overtaken = record.check_newest(client);
        let written = written.and_then(|()| Ok(overtaken.clone()?));
        if written.is_ok() {
            record.set_found(&[]);
        }
        let (status, description) =
            match written.clone().map_err(|errors| self.bundle.mask().diagnostics(errors)) {
                Ok(()) => ("deployed", options.description.clone().unwrap_or(description)),
                Err(errors) => ("failed", format!("{operation} \"{}\" failed: {errors}", self.bundle.name)),
            };
        // In this order a crash leaves two deployed records, which Helm copes with, rather than none.
        if let Err(error) = record.conclude(client, status, Some(&description)).and(overtaken) {
            // What became of the release is someone else's doing, or is not known. It is not ours to undo.
            let mut errors = written.err().unwrap_or_default();
            errors.retain(|other| *other != error);
            errors.push(error);
            return Err(errors);
        }
        history.records.push(record);
        let tidied = history.tidy(client, options.history_max);
        written?;
        Ok(tidied.map(|()| outcome)?)
    }

    fn write(&self, record: &mut Record, [before, after]: [Event; 2]) -> Result<(), Diagnostics> {
        self.write_stage(&mut self.plan.crds.clone())?;
        self.run_hooks(before, record)?;
        let mut stages = self.plan.stages.clone();
        let has_waited = |target: &Target| target.work == Work::WriteAfterHooks;
        if self.plan.hooks.iter().any(|(hook, _)| hook.events.contains(&before))
            || stages.iter().flatten().any(has_waited)
        {
            self.judge_again(&mut stages)?;
        }
        stages.iter_mut().try_for_each(|stage| self.write_stage(stage))?;
        let delete = |turn: Turn| {
            let is_due =
                |target: &&Target| Turn::of(target.live.as_ref().unwrap_or(&target.object.node)) == turn;
            self.delete(&self.plan.dropped.iter().filter(is_due).collect::<Vec<_>>()).map(drop)
        };
        delete(Turn::BeforeWaiting)?;
        self.wait(&stages)?;
        delete(Turn::BeforeHooks)?;
        self.run_hooks(after, record)?;
        self.run.check_lock()?;
        delete(Turn::Last)
    }

    /// A hook may have changed anything since the plan was made. What is refused now is still refused before
    /// any object is written.
    fn judge_again(&self, stages: &mut [Vec<Target>]) -> Result<(), Diagnostics> {
        let Run { client, options, is_undoing, .. } = self.run;
        let mut targets: Vec<&mut Target> = stages.iter_mut().flatten().collect();
        let mut now = Vec::new();
        for target in &targets {
            // A kind that the release defines may not be served yet, and then has no objects.
            let is_served = client.resource(target.object.api_version(), target.object.kind())?.is_some();
            now.push(is_served.then(|| (**target).clone()));
        }
        let mut served = now.iter();
        targets.retain(|_| served.next().is_some_and(Option::is_some));
        let mut now: Vec<Target> = now.into_iter().flatten().collect();
        survey::read(client, &mut now)?;
        let leaving = now.iter().filter_map(|target| {
            Some((target, Goal::Gone(target.live.as_ref().filter(|live| is_being_deleted(live))?)))
        });
        self.wait_for(&leaving.collect::<Vec<_>>())?;
        let mut changed = Vec::new();
        for (target, Target { live, .. }) in targets.into_iter().zip(now) {
            let live = live.filter(|live| !is_being_deleted(live));
            self.refuse_newcomer(target, live.as_ref())?;
            let is_same = live.as_ref().map(essence) == target.live.as_ref().map(essence);
            target.live = live;
            changed.extend((!is_same || target.work == Work::WriteAfterHooks).then_some(target));
        }
        let trial = Trial {
            client,
            options,
            defined: &self.plan.defined,
            asks_always: false,
            is_undoing,
            precedes_hooks: false,
        };
        let (refusals, warnings): (Vec<_>, Vec<_>) =
            trial.run(changed.into_iter())?.into_iter().partition(Diagnostic::is_error);
        warnings
            .into_iter()
            .filter(|warning| !self.plan.warnings.contains(warning))
            .for_each(|warning| self.run.warn(warning));
        if refusals.is_empty() { Ok(()) } else { Err(Diagnostics(refusals)) }
    }

    /// Leaves in each target the object as it was written.
    fn write_stage(&self, stage: &mut [Target]) -> Result<(), Diagnostics> {
        for target in
            stage.iter_mut().filter(|target| matches!(target.work, Work::Replace | Work::Recreate { .. }))
        {
            target.live.take().map_or(Ok(()), |leftover| self.remove_now(target, &leftover))?;
        }
        let written = parallel::try_map(stage, |target| {
            (target.work != Work::Nothing).then(|| self.write_object(target)).transpose()
        })?;
        let changed = || stage.iter().filter(|target| !target.is_unchanged());
        self.report("created", changed().filter(|target| target.live.is_none()));
        self.report("changed", changed().filter(|target| target.live.is_some()));
        for (target, written) in stage.iter_mut().zip(written) {
            target.live = written.or(target.live.take());
        }
        let definitions = stage.iter().filter(|target| target.is_crd());
        self.wait_for(&definitions.map(|target| (target, Goal::Served)).collect::<Vec<_>>())
    }

    /// Deletes `live`, and waits until its name is free.
    pub fn remove_now(&self, target: &Target, live: &Node) -> Result<(), Diagnostics> {
        self.run.check()?;
        target.delete(self.run.client, live)?;
        self.wait_for(&[(target, Goal::Gone(live))])
    }

    fn report<'t>(&self, verb: &str, targets: impl Iterator<Item = &'t Target>) {
        const MOST_NAMED: usize = 20;
        let targets: Vec<&Target> = targets.collect();
        match targets.first().filter(|_| targets.len() > MOST_NAMED) {
            Some(first) => self.run.step(format!("{verb} {} and {} more", first.object, targets.len() - 1)),
            None => targets.iter().for_each(|target| self.run.step(format!("{verb} {}", target.object))),
        }
    }

    /// Deletes those of `dropped` that nothing speaks for keeping, and gives each with its last state.
    pub fn delete(&self, dropped: &[&'a Target]) -> Result<Vec<(&'a Target, Node)>, Diagnostics> {
        let client = self.run.client;
        let mut deleted = Vec::new();
        for targets in dropped.chunk_by(|a, b| a.object.kind() == b.object.kind()) {
            let found = parallel::try_map(targets, |&target| {
                self.run.check()?;
                // It may have been given away, or filled, since the plan was made.
                let Some(live) = target.read(client)? else { return Ok(None) };
                let planned = self.plan.spared.get(&target.identity()).cloned();
                if let Some(reason) =
                    planned.or_else(|| self.plan.deletion.reason_to_spare(client, target, &live, self.bundle))
                {
                    self.run.step(format!("left {}: {reason}", target.object));
                    return Ok(None);
                }
                target.delete(client, &live)?;
                Ok::<_, Diagnostic>(Some((target, live)))
            })?;
            self.report("deleted", found.iter().flatten().map(|(target, _)| *target));
            deleted.extend(found.into_iter().flatten());
        }
        if deleted.iter().any(|(target, _)| target.is_crd()) {
            client.cache().resources.clear();
        }
        Ok(deleted)
    }

    /// Waits for the objects, if that is asked for.
    pub fn wait<'t>(&self, stages: &'t [Vec<Target>]) -> Result<(), Diagnostics> {
        let goal = |target: &'t Target| match (target.object.group(), target.object.kind()) {
            ("", "ConfigMap" | "Secret" | "ServiceAccount") | ("rbac.authorization.k8s.io", _) => None,
            ("batch", "Job") => self.run.options.wait_for_jobs.then_some((target, Goal::Complete)),
            ("", "Service") if self.run.options.wait_for_addresses => Some((target, Goal::Addressed)),
            _ => Some((target, Goal::Ready)),
        };
        let goals: Vec<_> = stages.iter().flatten().filter_map(goal).collect();
        if !self.run.options.waits() || goals.is_empty() {
            return Ok(());
        }
        self.run.step("waiting for the objects to become ready".into());
        self.wait_for(&goals)
    }
}
