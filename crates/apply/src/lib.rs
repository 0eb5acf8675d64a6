//! The applier: it installs, upgrades, rolls back and uninstalls releases, and keeps Helm's own
//! records of them. This crate knows nothing of CUE or templates.
//!
//! Every operation takes the release's lock, plans by reading alone, records its intent, and only
//! then writes. Whatever can be refused is refused in the plan.

mod assumptions;
mod client;
mod compare;
mod connection;
mod crds;
mod deletion;
mod diff;
mod discovery;
mod error;
mod handover;
mod history;
mod hooks;
mod lock;
mod network;
mod nodes;
mod nulls;
mod options;
mod ownership;
mod parallel;
mod past;
mod plan;
mod readiness;
mod record;
mod recreate;
mod revise;
mod rollback;
mod run;
mod send;
mod session;
mod status;
mod storage;
mod survey;
mod target;
mod trial;
mod uninstall;
mod wait;

pub use assumptions::check_assumptions;
pub use client::Client;
pub use compare::{FieldChange, changes, leaves};
pub use connection::{Connection, Overrides};
pub use diff::{Action, Diff, ObjectChange, View, compare, diff, drift, review};
pub use discovery::Resource;
pub use error::{ApiError, Cause};
pub use history::{History, list};
pub use hooks::{TestResult, test};
pub use options::{Allowed, Listener, Options, Outcome, Progress};
pub use record::Record;
pub use revise::apply_with;
pub use rollback::rollback;
pub use status::{ObjectStatus, status};
pub use uninstall::uninstall;
