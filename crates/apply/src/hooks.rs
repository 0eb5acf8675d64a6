//! Running the hooks of one event, one at a time.

use cuechart_bundle::{DeletePolicy, Event};
use cuechart_data::Diagnostic;

use crate::ownership::{self, Owner};
use crate::record::Record;
use crate::release::Session;
use crate::target::Target;
use crate::{readiness, wait};

impl Session<'_> {
    pub(crate) fn run_hooks(&self, event: Event, record: &mut Record) -> Result<(), Diagnostic> {
        let mut succeeded = Vec::new();
        let mut outcome = Ok(());
        for (index, target) in
            self.plan.hooks.iter().filter(|(index, _)| self.bundle.hooks[*index].hook.events.contains(&event))
        {
            self.check_lock()?;
            self.step(format!("running the hook {}", target.object));
            record.set_hook_phase(*index, "Running");
            record.save(self.client)?;
            outcome = self.run_hook(*index, target);
            record.set_hook_phase(*index, if outcome.is_ok() { "Succeeded" } else { "Failed" });
            if let Err(error) = &mut outcome {
                error.message.insert_str(0, "a hook did not succeed: ");
                // The hook's failure is the news, not any trouble in clearing it away.
                let _ = self.clear(*index, target, DeletePolicy::HookFailed);
                break;
            }
            succeeded.push((*index, target));
        }
        let cleared = succeeded
            .into_iter()
            .rev()
            .try_for_each(|(index, target)| self.clear(index, target, DeletePolicy::HookSucceeded));
        outcome.and(cleared)
    }

    fn run_hook(&self, index: usize, target: &Target) -> Result<(), Diagnostic> {
        self.clear(index, target, DeletePolicy::BeforeHookCreation)?;
        target.write(self.client, self.options.force_conflicts)?;
        wait::until_ready(self.client, target, self.deadline(), readiness::completion)
    }

    /// Deletes a hook's object if it has this policy, and nothing speaks for keeping it.
    fn clear(&self, index: usize, target: &Target, policy: DeletePolicy) -> Result<(), Diagnostic> {
        let is_protected = target.is_crd() || self.plan.protected.contains(&target.identity());
        if is_protected || !self.bundle.hooks[index].hook.delete_policies.contains(&policy) {
            return Ok(());
        }
        let Some(live) = target.read(self.client)? else { return Ok(()) };
        if ownership::is_kept(&live) || matches!(ownership::owner(&live, self.bundle), Owner::Other(_)) {
            return Ok(());
        }
        target.delete(self.client, &live)?;
        wait::until_gone(self.client, target, &live, self.deadline())
    }
}
