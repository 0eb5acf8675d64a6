//! Running the hooks of one event, one at a time.

use cuechart_bundle::{Bundle, DeletePolicy, Event, Hook, is_kept};
use cuechart_data::{Diagnostics, Node};
use http::Method;

use crate::deletion::Deletion;
use crate::nodes::set;
use crate::ownership::{self, Owner, is_being_deleted};
use crate::plan::Planner;
use crate::run::Run;
use crate::session::Session;
use crate::target::{Target, Work};
use crate::wait::Goal;
use crate::{Client, Listener, Options, Record};

/// How much of a failed hook's log is shown.
const LOG_LINES: usize = 20;

/// How one of a release's tests did.
#[derive(Clone, Debug, serde::Serialize)]
pub struct TestResult {
    /// The hook, as `Kind/name`.
    pub object: String,
    /// `Succeeded` or `Failed`; empty if an earlier failure kept it from running.
    pub phase: String,
    /// What its pod printed, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
}

/// Runs those test hooks of a release whose names are `selected`. Gives their results, and why one failed.
pub fn test(
    client: &Client,
    namespace: &str,
    name: &str,
    selected: impl Fn(&str) -> bool,
    wants_logs: bool,
    options: &Options,
    progress: Listener<'_>,
) -> Result<(Vec<TestResult>, Diagnostics), Diagnostics> {
    Run::new(client, options, progress).locked_existing(namespace, name, |run, history| {
        let mut record = history.in_force().last().ok_or_else(|| history.absence())?.clone();
        let mut bundle = record.bundle(Vec::new())?;
        bundle.hooks.retain(|hook| selected(hook.object.name()));
        let plan = Planner::new(client, &bundle, options).plan(&history, &[], &[Event::Test])?.accepted()?;
        let mut mask = bundle.mask();
        record.objects()?.iter().for_each(|object| mask.add_object(&object.node));
        let mut results: Vec<TestResult> = plan
            .hooks
            .iter()
            .map(|(_, target)| TestResult {
                object: target.object.to_string(),
                phase: String::new(),
                log: None,
            })
            .collect();
        let mut unfilled = results.iter_mut();
        let ran =
            Session::new(run, &bundle, &plan).run_hooks_with(Event::Test, &mut record, |target, phase| {
                let Some(result) = unfilled.next() else { return };
                result.phase = phase.into();
                if wants_logs && target.object.kind() == "Pod" {
                    match client.text(Method::GET, &format!("{}/log", target.path()), None) {
                        Ok(log) => result.log = Some(mask.text(&log)),
                        Err(error) => run.step(format!("cannot read the log of {}: {error}", target.object)),
                    }
                }
            });
        if !results.is_empty() {
            record.save(client)?;
        }
        Ok((results, mask.diagnostics(ran.err().unwrap_or_default())))
    })
}

impl Session<'_> {
    pub(crate) fn run_hooks(&self, event: Event, record: &mut Record) -> Result<(), Diagnostics> {
        self.run_hooks_with(event, record, |_, _| {})
    }

    /// `ended` hears of each hook's last phase while its object still exists.
    fn run_hooks_with(
        &self,
        event: Event,
        record: &mut Record,
        mut ended: impl FnMut(&Target, &str),
    ) -> Result<(), Diagnostics> {
        let mut succeeded = Vec::new();
        let mut outcome = Ok(());
        for (hook, planned) in self.plan.hooks.iter().filter(|(hook, _)| hook.events.contains(&event)) {
            let mut target = planned.clone();
            self.run.check()?;
            self.run.step(format!("running the hook {}", target.object));
            record.set_hook_phase(&planned.object, "Running");
            record.save(self.run.client)?;
            outcome = self.run_hook(hook, &mut target);
            let phase = if outcome.is_ok() { "Succeeded" } else { "Failed" };
            record.set_hook_phase(&planned.object, phase);
            ended(&target, phase);
            if let Err(errors) = &mut outcome {
                errors.iter_mut().for_each(|error| error.message.insert_str(0, "in a hook, "));
                if let Some((error, log)) = errors
                    .first_mut()
                    .zip((event != Event::Test).then(|| self.log_of(&target, record)).flatten())
                {
                    error.message += &format!("\nits log ends:\n{log}");
                }
                // The hook's failure is the news, not any trouble in clearing it away.
                let _ = self.clear(&target, hook.delete_policies.contains(&DeletePolicy::HookFailed));
                break;
            }
            succeeded.push((target, hook.delete_policies.contains(&DeletePolicy::HookSucceeded)));
        }
        let cleared = succeeded.into_iter().rev().map(|(target, is_due)| self.clear(&target, is_due));
        cleared.fold(outcome, Result::and)
    }

    /// The last lines that a hook's newest pod printed, without secrets. `None` if they cannot be had.
    fn log_of(&self, target: &Target, record: &Record) -> Option<String> {
        let (client, live) = (self.run.client, target.live.as_ref()?);
        let pods = format!("/api/v1/namespaces/{}/pods", live.str_in(&["metadata", "namespace"])?);
        let pod = match target.object.kind() {
            "Pod" => live.clone(),
            "Job" => {
                let selector =
                    format!("batch.kubernetes.io/controller-uid={}", live.str_in(&["metadata", "uid"])?);
                let own = client
                    .list(&pods, &format!("labelSelector={}", crate::client::escape(&selector)))
                    .ok()?;
                own.into_iter()
                    .max_by_key(|pod| pod.str_in(&["metadata", "creationTimestamp"]).map(String::from))?
            }
            _ => return None,
        };
        let name = pod.str_in(&["metadata", "name"])?;
        let containers =
            pod.get_in(&["spec", "containers"])?.as_list()?.iter().filter_map(|one| one.str_in(&["name"]));
        let read = |container: &str| {
            client
                .text(
                    Method::GET,
                    &format!("{pods}/{name}/log?container={container}&tailLines={LOG_LINES}"),
                    None,
                )
                .ok()
        };
        let mut mask = self.bundle.mask();
        record.objects().ok()?.iter().for_each(|object| mask.add_object(&object.node));
        Some(mask.text(containers.filter_map(read).collect::<String>().trim_end()))
            .filter(|log| !log.is_empty())
    }

    /// Leaves in `target` the object that was made, with the name that the server gave it.
    fn run_hook(&self, hook: &Hook, target: &mut Target) -> Result<(), Diagnostics> {
        if target.work == Work::Nothing {
            return Ok(());
        }
        // A Job or a Pod that is left from an earlier run would not run again, whatever its policy.
        self.clear(
            target,
            target.runs_once() || hook.delete_policies.contains(&DeletePolicy::BeforeHookCreation),
        )?;
        let mut live = target.read(self.run.client)?;
        if let Some(old) = live.take_if(|live| is_being_deleted(live)) {
            self.wait_for(&[(target, Goal::Gone(&old))])?;
        }
        self.refuse_newcomer(target, live.as_ref())?;
        target.live = live;
        let written = self.write_object(target)?;
        set(
            &mut target.object.node,
            &["metadata", "name"],
            written.str_in(&["metadata", "name"]).unwrap_or(""),
        );
        target.live = Some(written);
        self.wait_for(&[(target, if target.is_crd() { Goal::Served } else { Goal::Complete })])
    }

    /// Deletes a hook's object if that `is_due`, and nothing speaks for keeping it.
    fn clear(&self, target: &Target, is_due: bool) -> Result<(), Diagnostics> {
        if !is_due || self.plan.protected.contains(&target.identity()) {
            return Ok(());
        }
        let Some(live) = target.read(self.run.client)? else { return Ok(()) };
        match reason_to_stay(&self.run, target, &live, self.bundle) {
            Some(reason) => self.run.step(format!("left {}: {reason}", target.object)),
            None => self.remove_now(target, &live)?,
        }
        Ok(())
    }
}

/// Why a hook's object is not deleted, although its policy says so.
pub(crate) fn reason_to_stay(run: &Run<'_>, target: &Target, live: &Node, bundle: &Bundle) -> Option<String> {
    let deletion = Deletion { allows_cascade: run.options.allow_cascade, ..Deletion::default() };
    match ownership::owner(live, bundle) {
        _ if target.is_crd() => Some("a CRD that is a hook is never deleted".into()),
        Owner::Other(owner) if !(target.runs_once() && run.options.take_ownership) => {
            Some(format!("it belongs to {owner}"))
        }
        _ if is_kept(live) && !target.runs_once() => Some("its resource policy says so".into()),
        _ => deletion.contents_reason(run.client, target, live, bundle),
    }
}
