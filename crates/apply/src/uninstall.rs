//! Removing a release.

use cuechart_bundle::Event;
use cuechart_data::{Code, Diagnostic, Diagnostics};

use crate::nodes::set;
use crate::plan::Planner;
use crate::run::Run;
use crate::session::Session;
use crate::wait::Goal;
use crate::{Client, History, Listener, Options, Outcome, Record, record};

/// Deletes a release's objects and, unless its history is to be kept, its records.
pub fn uninstall(
    client: &Client,
    namespace: &str,
    name: &str,
    options: &Options,
    progress: Listener<'_>,
) -> Result<Outcome, Diagnostics> {
    Run::new(client, options, progress).locked_existing(namespace, name, |run, mut history| {
        if history.records.is_empty() && run.repeats_finished_work(&history) {
            return Ok(Outcome { name: name.into(), namespace: namespace.into(), ..Outcome::default() });
        }
        run.uninstall(&mut history)
    })
}

impl Run<'_> {
    pub(crate) fn uninstall(self, history: &mut History) -> Result<Outcome, Diagnostics> {
        let Run { client, options, .. } = self;
        let mut last = history.record(None)?.clone();
        let is_uninstalled = last.status() == "uninstalled";
        let events = if is_uninstalled { &[][..] } else { &[Event::PreDelete, Event::PostDelete] };
        let bundle = last.bundle(Vec::new())?;
        let plan =
            Planner::new(client, &bundle, options).plan(history, history.in_force(), events)?.accepted()?;
        let session = Session::new(self, &bundle, &plan);
        let outcome = Outcome { notes: String::new(), ..session.outcome(history, last.revision()) };
        if options.dry_run {
            return Ok(outcome);
        }
        if !is_uninstalled {
            self.check()?;
            self.close_abandoned(history)?;
            last.is_under_lock = self.lock.is_some();
            session.remove(&mut last).map_err(|errors| bundle.mask().diagnostics(errors))?;
            self.check_lock()?;
            last.conclude(
                client,
                "uninstalled",
                Some(options.description.as_deref().unwrap_or("Uninstallation complete")),
            )?;
            history.records.pop();
            history.records.push(last);
        }
        if options.keep_history {
            history.tidy(client, 0)?;
        } else {
            // The last record goes last, since it is what says that the others are spent.
            history.records.drain(..).try_for_each(|record| record.delete(client))?;
        }
        Ok(outcome)
    }
}

impl Session<'_> {
    fn remove(&self, last: &mut Record) -> Result<(), Diagnostics> {
        let client = self.run.client;
        let mut before = last.clone();
        set(&mut last.release, &["info", "deleted"], record::now());
        last.conclude(client, "uninstalling", Some("Deletion in progress"))?;
        if let Err(mut errors) = self.run_hooks(Event::PreDelete, last) {
            // Nothing has been deleted, so the release is what it was.
            before.stored = last.stored.clone();
            errors.extend(self.run.check_lock().and_then(|()| before.save(client)).err());
            return Err(advised(errors));
        }
        let deleted = self.delete(&Vec::from_iter(&self.plan.dropped))?;
        if self.run.options.waits() {
            self.wait_for(
                &deleted.iter().map(|(target, live)| (*target, Goal::Gone(live))).collect::<Vec<_>>(),
            )?;
        }
        self.run_hooks(Event::PostDelete, last).map_err(advised)
    }
}

fn advised(mut errors: Diagnostics) -> Diagnostics {
    if errors.iter().all(|error| error.code != Code::Interrupted) {
        errors.push(
            Diagnostic::error(Code::NotUninstalled, "the release is not uninstalled")
                .with_help("--no-hooks goes on without its hooks"),
        );
    }
    errors
}
