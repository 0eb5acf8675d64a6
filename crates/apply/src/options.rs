//! What an operation is told, and what it tells.

use std::collections::BTreeMap;
use std::time::Duration;

use cuechart_data::Diagnostic;

/// How a release is changed.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether the release may, or must, exist already.
    pub allowed: Allowed,
    /// Creates the release's namespace if it is missing.
    pub create_namespace: bool,
    /// Waits until the objects are ready or, in an uninstall, gone.
    pub wait: bool,
    /// Also waits until Jobs have completed.
    pub wait_for_jobs: bool,
    /// Also waits until each load balancer has an address.
    pub wait_for_addresses: bool,
    /// How long each hook, and the wait, may take.
    pub timeout: Duration,
    /// Waits, and undoes a revision that fails.
    pub rollback_on_failure: bool,
    /// Plans, and writes nothing.
    pub dry_run: bool,
    /// Runs no hooks.
    pub no_hooks: bool,
    /// Leaves the objects of `crds/` out.
    pub skip_crds: bool,
    /// Adopts existing objects, whoever's they are.
    pub take_ownership: bool,
    /// Also takes the fields that would be left to controllers, and the keys of Secrets that were edited by hand.
    pub force_conflicts: bool,
    /// Goes on although Helm left a pending revision.
    pub take_over: bool,
    /// Replaces generated passwords and keys with fresh ones.
    pub rotate_generated: bool,
    /// Lets a CRD lose a stored version or a field.
    pub allow_crd_data_loss: bool,
    /// Deletes a namespace or a CRD although others' objects go with it.
    pub allow_cascade: bool,
    /// The objects, as `Kind/name`, that are deleted and made anew if the server will not change them.
    pub recreate: Vec<String>,
    /// Makes a revision, with its hooks, even if nothing has changed.
    pub force_revision: bool,
    /// How many records to keep; 0 keeps all.
    pub history_max: usize,
    /// Leaves the records of an uninstalled release.
    pub keep_history: bool,
    /// Labels for the record, besides those of the last revision. The value `null` removes one.
    pub labels: BTreeMap<String, String>,
    /// What the history says of the revision.
    pub description: Option<String>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            allowed: Allowed::Either,
            create_namespace: false,
            wait: false,
            wait_for_jobs: false,
            wait_for_addresses: false,
            timeout: Duration::from_secs(300),
            rollback_on_failure: false,
            dry_run: false,
            no_hooks: false,
            skip_crds: false,
            take_ownership: false,
            force_conflicts: false,
            take_over: false,
            rotate_generated: false,
            allow_crd_data_loss: false,
            allow_cascade: false,
            recreate: Vec::new(),
            force_revision: false,
            history_max: 10,
            keep_history: false,
            labels: BTreeMap::new(),
            description: None,
        }
    }
}

impl Options {
    pub(crate) fn waits(&self) -> bool {
        (self.wait || self.wait_for_jobs || self.rollback_on_failure) && !self.dry_run
    }
}

/// The operations that applying a bundle may turn out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allowed {
    /// The release must not be installed.
    Install,
    /// It must exist.
    Upgrade,
    /// Whichever fits.
    Either,
}

/// Something that the user may want to know while waiting.
#[derive(Clone, Debug)]
pub enum Progress {
    /// What is being done.
    Step(String),
    /// Something that was not done as asked.
    Warning(Diagnostic),
    /// The objects that are waited for now, each with the reason; none once the wait is over.
    Waiting(Vec<String>),
}

/// Hears of an operation's progress, from any of its threads.
pub type Listener<'a> = &'a (dyn Fn(Progress) + Sync);

/// What was done or, in a dry run, would be. Objects are named `Kind/name`.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    /// The release's name.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
    /// Its latest revision.
    pub revision: u32,
    /// Whether that is a new one.
    pub is_new_revision: bool,
    /// Whether the release existed.
    pub is_upgrade: bool,
    /// Whether nothing was written.
    pub is_dry_run: bool,
    /// The objects that did not exist.
    pub created: Vec<String>,
    /// The objects that changed.
    pub changed: Vec<String>,
    /// The objects that were deleted.
    pub deleted: Vec<String>,
    /// The objects that left the release, but stay in the cluster.
    pub kept: Vec<String>,
    /// The source's notes, without sensitive values.
    pub notes: String,
}
