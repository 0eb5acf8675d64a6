//! The applier: it installs and upgrades releases from bundles, and keeps Helm's own records of
//! them. This crate knows nothing of CUE or templates.
//!
//! [`apply`] takes the release's lock, plans by reading alone, records its intent, and
//! only then writes. Whatever can be refused is refused in the plan.

mod assumptions;
mod client;
mod crds;
mod discovery;
mod hooks;
mod lock;
mod ownership;
mod parallel;
mod plan;
mod readiness;
mod record;
mod release;
mod target;
mod wait;

pub use client::{ApiError, Client, Connection};
pub use discovery::Resource;
pub use record::History;
pub use release::{Options, Outcome, Progress, apply};
