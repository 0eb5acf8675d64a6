//! Installing and upgrading.

use cuechart_bundle::{Bundle, Event};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node};

use crate::client::escape;
use crate::nodes::set;
use crate::plan::{Plan, Planner};
use crate::run::Run;
use crate::session::Session;
use crate::{Allowed, Client, History, Listener, Options, Outcome, Record, assumptions, ownership, storage};

/// Installs or upgrades the release `name` from the bundle that `seal` makes for its history. The
/// release is locked meanwhile, so that history stays true.
pub fn apply_with(
    client: &Client,
    namespace: &str,
    name: &str,
    options: &Options,
    progress: Listener<'_>,
    seal: impl FnMut(&History) -> Result<Bundle, Diagnostics>,
) -> Result<Outcome, Diagnostics> {
    Run::new(client, options, progress).apply(namespace, name, seal)
}

impl Run<'_> {
    fn apply(
        self,
        namespace: &str,
        name: &str,
        mut seal: impl FnMut(&History) -> Result<Bundle, Diagnostics>,
    ) -> Result<Outcome, Diagnostics> {
        if let Some(label) =
            self.options.labels.keys().find(|key| storage::HELMS_LABELS.contains(&key.as_str()))
        {
            return Err(
                Diagnostic::error(Code::InvalidLabel, format!("the label {label} is Helm's own")).into()
            );
        }
        let mut first = None;
        if self.lacks_namespace(namespace)? {
            let history = History::empty(namespace, name);
            self.refuse_operation(&history)?;
            if !self.options.create_namespace {
                let message = format!("the namespace {namespace} does not exist");
                return Err(Diagnostic::error(Code::NoNamespace, message)
                    .with_help("pass --create-namespace")
                    .into());
            }
            let bundle = seal(&history)?;
            if !self.options.dry_run {
                self.create_namespace(&bundle, &history)
                    .map_err(|errors| bundle.mask().diagnostics(errors))?;
            }
            first = Some(bundle);
        }
        self.locked(namespace, name, |run, mut history| {
            run.refuse_operation(&history)?;
            let bundle = first.filter(|_| history.records.is_empty()).map_or_else(|| seal(&history), Ok)?;
            run.revise(&bundle, &mut history).map_err(|errors| bundle.mask().diagnostics(errors))
        })
    }

    /// A user who may not read the namespace is taken to have it.
    pub(crate) fn lacks_namespace(&self, namespace: &str) -> Result<bool, Diagnostic> {
        match self.client.get(&format!("/api/v1/namespaces/{}", escape(namespace))) {
            Err(error) if error.status() == Some(403) => Ok(false),
            Ok(Some(found)) if ownership::is_being_deleted(&found) => Err(Diagnostic::error(
                Code::BeingDeleted,
                format!("the namespace {namespace} is being deleted"),
            )),
            found => Ok(found?.is_none()),
        }
    }

    fn refuse_operation(&self, history: &History) -> Result<(), Diagnostic> {
        match self.options.allowed {
            Allowed::Install if history.is_installed() && !self.repeats_finished_work(history) => {
                let message = format!(
                    "the release {} already exists in the namespace {}",
                    history.name, history.namespace
                );
                Err(Diagnostic::error(Code::ReleaseExists, message).with_help("use `cuechart upgrade`"))
            }
            Allowed::Upgrade if history.in_force().is_empty() => {
                Err(history.absence().with_help("pass --install"))
            }
            _ => Ok(()),
        }
    }

    fn create_namespace(&self, bundle: &Bundle, history: &History) -> Result<(), Diagnostics> {
        // The lock lives in the namespace, so a bundle that will be refused must be refused before both.
        self.plan(bundle, history)?;
        Record::new(bundle, history).new_secret()?;
        let mut namespace = Node::default();
        set(&mut namespace, &["metadata", "name"], bundle.namespace.as_str());
        set(&mut namespace, &["metadata", "labels", "name"], bundle.namespace.as_str());
        if bundle.objects().any(|object| object.kind() == "Namespace" && object.name() == bundle.namespace) {
            ownership::mark(&mut namespace, bundle);
        }
        match self.client.create("/api/v1/namespaces", &namespace) {
            Err(error) if error.status() != Some(409) => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn plan(&self, bundle: &Bundle, history: &History) -> Result<Plan, Diagnostics> {
        let planner = Planner::new(self.client, bundle, self.options);
        let plan =
            planner.plan(history, history.in_force(), &Event::around(history.is_installed()))?.accepted()?;
        assumptions::check_generated(bundle, &plan, self.options)?;
        Ok(plan)
    }

    fn revise(self, bundle: &Bundle, history: &mut History) -> Result<Outcome, Diagnostics> {
        let plan = self.plan(bundle, history)?;
        let session = Session::new(self, bundle, &plan);
        let is_current = |last: &&Record| {
            let mut relabelled = (*last).clone();
            relabelled.add_labels(&self.options.labels);
            last.status() == "deployed" && last.has_input_of(bundle) && relabelled.labels == last.labels
        };
        if let Some(last) = history.records.last().filter(is_current)
            && plan.changes_nothing()
            && !self.options.force_revision
        {
            let outcome = session.outcome(history, last.revision());
            if !self.options.dry_run {
                history.tidy(self.client, 0)?;
            }
            return session.wait(&plan.stages).map(|()| outcome);
        }
        let (record, events) = (Record::new(bundle, history), Event::around(history.is_installed()));
        let (revision, is_first) = (record.revision(), history.in_force().is_empty());
        session.make_revision(history, record, events).map_err(|mut errors| {
            let has_failed = history
                .records
                .last()
                .is_some_and(|last| (last.revision(), last.status()) == (revision, "failed"));
            if has_failed && self.options.rollback_on_failure && !is_first && !history.is_installed() {
                // An install that only timed out may have been running for months.
                let message = format!("revision {revision} failed, and no earlier one has succeeded, so the release is left as it is");
                errors.push(Diagnostic::error(Code::RollbackFailed, message).with_help("upgrade it again, or uninstall it"));
            } else if has_failed && self.options.rollback_on_failure {
                match self.undo(history) {
                    Ok(undone) => errors.push(Diagnostic::error(
                        Code::RolledBack,
                        format!("revision {revision} failed, so {undone}"),
                    )),
                    Err(further) => {
                        errors.push(Diagnostic::error(
                            Code::RollbackFailed,
                            format!("revision {revision} failed, and could not be undone"),
                        ));
                        errors.extend(further);
                    }
                }
            }
            errors
        })
    }

    /// Goes back to the deployed revision or, after a first install, uninstalls. Says which.
    fn undo(self, history: &mut History) -> Result<String, Diagnostics> {
        let options = Options { description: None, labels: Default::default(), ..self.options.clone() };
        let run = Run { is_undoing: true, options: &options, ..self };
        let sound = |record: &&Record| matches!(record.status(), "deployed" | "superseded");
        match history.records.iter().rfind(sound).filter(|_| history.is_installed()).map(Record::revision) {
            Some(revision) => {
                run.step(format!("rolling back to revision {revision}"));
                run.roll_back(history, revision)
                    .map(|_| format!("the release was rolled back to revision {revision}"))
            }
            None => {
                run.step("uninstalling".into());
                run.uninstall(history).map(|_| "the release was uninstalled".into())
            }
        }
    }
}
