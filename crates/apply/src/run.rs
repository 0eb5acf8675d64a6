//! What every operation has in common: the lock, the history, and what an earlier run left unfinished.

use cuechart_bundle::DeletePolicy;
use cuechart_data::{Code, Diagnostic, Diagnostics};

use crate::lock::Lock;
use crate::ownership::{self, Owner};
use crate::{Client, History, Listener, Options, Progress, Record, hooks, plan};

/// One operation on one release.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub client: &'a Client,
    pub options: &'a Options,
    pub progress: Listener<'a>,
    pub lock: Option<&'a Lock<'a>>,
    /// Whether it is undoing a failure, which a first Ctrl-C does not stop.
    pub is_undoing: bool,
}

impl<'a> Run<'a> {
    pub fn new(client: &'a Client, options: &'a Options, progress: Listener<'a>) -> Run<'a> {
        Run { client, options, progress, lock: None, is_undoing: false }
    }

    /// Does `work` under the release's lock, with its history. A dry run needs no lock.
    pub fn locked<T>(
        self,
        namespace: &str,
        name: &str,
        work: impl FnOnce(Run<'_>, History) -> Result<T, Diagnostics>,
    ) -> Result<T, Diagnostics> {
        let begin = |run: Run<'_>| {
            let history = History::read(run.client, namespace, name)?;
            run.refuse_pending(&history)?;
            work(run, history)
        };
        if self.options.dry_run {
            return begin(self);
        }
        let Some(lock) = Lock::take(self.client, namespace, name, self.progress)? else {
            let message =
                "without rights on Leases, only the pending record locks the release, and it does not expire";
            self.warn(Diagnostic::warning(Code::NoLock, message));
            return begin(self);
        };
        let settings = cuechart_data::Scope::current();
        std::thread::scope(|scope| {
            let (_until_done, stop) = std::sync::mpsc::channel();
            scope.spawn(|| settings.enter(|| lock.keep(stop)));
            begin(Run { lock: Some(&lock), ..self })
        })
    }

    /// Like [`Run::locked`], where a missing namespace can only mean a missing release.
    pub fn locked_existing<T>(
        self,
        namespace: &str,
        name: &str,
        work: impl FnOnce(Run<'_>, History) -> Result<T, Diagnostics>,
    ) -> Result<T, Diagnostics> {
        if self.lacks_namespace(namespace)? {
            return Err(History::empty(namespace, name).absence().into());
        }
        self.locked(namespace, name, work)
    }

    fn refuse_pending(&self, history: &History) -> Result<(), Diagnostic> {
        // Whoever wrote a pending record under the lock is gone, now that the lock is ours.
        let is_abandoned = |record: &Record| {
            self.options.take_over || (record.is_under_lock && (self.lock.is_some() || self.options.dry_run))
        };
        match history.records.last().filter(|last| last.is_pending() && !is_abandoned(last)) {
            Some(last) => {
                let message =
                    format!("revision {} of {} is {}", last.revision(), history.name, last.status());
                Err(Diagnostic::error(Code::ReleaseBusy, message)
                    .with_help("if nothing is working on it any more, pass --take-over"))
            }
            None => Ok(()),
        }
    }

    /// Whether the run before this one was killed after its work, with only the lock left to free. This
    /// run is then most likely its repetition.
    pub fn repeats_finished_work(&self, history: &History) -> bool {
        let is_its_work = |since: jiff::Timestamp| {
            let made = |last: &Record| last.text(&["info", "last_deployed"]).parse::<jiff::Timestamp>();
            history.records.last().is_none_or(|last| made(last).is_ok_and(|made| made >= since))
        };
        self.lock.and_then(|lock| lock.abandoned_since).is_some_and(is_its_work)
    }

    pub fn step(&self, text: String) {
        (self.progress)(Progress::Step(text));
    }

    pub fn warn(&self, warning: Diagnostic) {
        (self.progress)(Progress::Warning(warning));
    }

    /// Asks the server whether the lock is still ours. This comes before a result is recorded.
    pub fn check_lock(&self) -> Result<(), Diagnostic> {
        self.lock.map_or(Ok(()), |lock| lock.renew(std::time::Duration::ZERO))
    }

    /// Whether [`Run::check`] is known to fail. Unlike that, it never waits.
    pub fn must_stop(&self) -> bool {
        (!self.is_undoing && self.client.check_interrupt().is_err()) || self.lock.is_some_and(Lock::is_lost)
    }

    /// Fails if the run must write no more objects.
    pub fn check(&self) -> Result<(), Diagnostic> {
        if !self.is_undoing {
            self.client.check_interrupt()?;
        }
        self.lock.map_or(Ok(()), Lock::confirm)
    }

    /// Marks the pending revisions as failed, and deletes the hooks that they would have cleared away.
    pub fn close_abandoned(&self, history: &mut History) -> Result<(), Diagnostic> {
        for record in history.records.iter_mut().filter(|record| record.is_pending()) {
            self.step(format!("revision {} was interrupted; finishing its work", record.revision()));
            let bundle = record.bundle(Vec::new())?;
            for hook in &bundle.hooks {
                let is_leftover = hook.hook.delete_policies.contains(&DeletePolicy::HookSucceeded)
                    && !record.hook_phase(&hook.object).is_empty();
                if is_leftover
                    && let Some(target) = plan::relocate(self.client, &hook.object, &bundle.namespace)?
                    && let Some(live) = target.read(self.client)?
                    && ownership::owner(&live, &bundle) == Owner::Nobody
                    && (target.object.kind(), target.object.name()) != ("Namespace", &bundle.namespace)
                    && hooks::reason_to_stay(self, &target, &live, &bundle).is_none()
                {
                    target.delete(self.client, &live)?;
                }
            }
            if record.status() != "uninstalling" {
                record.conclude(self.client, "failed", Some("Interrupted"))?;
            }
        }
        Ok(())
    }
}
