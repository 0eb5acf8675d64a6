//! The applier: it installs and upgrades releases from bundles, and keeps Helm's own records of
//! them. This crate knows nothing of CUE or templates.

mod client;
mod discovery;

pub use client::{ApiError, Client, Connection};
pub use discovery::Resource;
