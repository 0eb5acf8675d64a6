//! What a Kubernetes API server would say about an object, worked out offline.
//! This crate never uses the network.
//!
//! [`Schemas`] holds the schemas of one Kubernetes version and of any CRDs added to it. It checks
//! objects, tells the schema of a field, and generates [CUE definitions](cue).

mod api;
mod cel;
mod check;
pub mod cue;
mod finding;
mod formats;
pub mod openapi;
mod quantity;
mod rules;
mod schema;
mod schemas;

pub use api::{Api, NEWEST_DUMPED};
pub use finding::{Finding, Verdict};
pub use schema::{Field, Schema, Type};
pub use schemas::Schemas;
