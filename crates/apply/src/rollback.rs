//! Bringing an earlier revision back.

use cuechart_bundle::Event;
use cuechart_data::{Code, Diagnostic, Diagnostics};

use crate::plan::Planner;
use crate::run::Run;
use crate::session::Session;
use crate::{Client, History, Listener, Options, Outcome};

/// Makes a new revision with the objects of `revision` or, without one, of the revision before the last.
pub fn rollback(
    client: &Client,
    namespace: &str,
    name: &str,
    revision: Option<u32>,
    options: &Options,
    progress: Listener<'_>,
) -> Result<Outcome, Diagnostics> {
    Run::new(client, options, progress).locked_existing(namespace, name, |run, mut history| {
        let revision =
            revision.map_or_else(|| previous(&history, run.repeats_finished_work(&history)), Ok)?;
        run.roll_back(&mut history, revision)
    })
}

fn previous(history: &History, is_repetition: bool) -> Result<u32, Diagnostic> {
    let last = history.record(None)?;
    // Repeating a rollback that did not finish must not go back to what it was leaving.
    let unfinished =
        last.rollback_revision().filter(|_| is_repetition || last.is_pending() || last.status() == "failed");
    unfinished.or(last.revision().checked_sub(1).filter(|&revision| revision > 0)).ok_or_else(|| {
        Diagnostic::error(Code::NoRevision, format!("the release {} has no earlier revision", history.name))
    })
}

impl Run<'_> {
    pub(crate) fn roll_back(self, history: &mut History, revision: u32) -> Result<Outcome, Diagnostics> {
        let target = history.record(Some(revision))?;
        let (bundle, record) = (target.bundle(target.objects()?)?, target.revived(history));
        let events = [Event::PreRollback, Event::PostRollback];
        let mut planner = Planner::new(self.client, &bundle, self.options);
        planner.is_undoing = self.is_undoing;
        let plan = planner.plan(history, history.in_force(), &events).and_then(|plan| plan.accepted());
        plan.and_then(|plan| Session::new(self, &bundle, &plan).make_revision(history, record, events))
            .map_err(|errors| bundle.mask().diagnostics(errors))
    }
}
