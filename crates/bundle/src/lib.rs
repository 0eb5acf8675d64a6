//! A release, sealed: its objects and hooks in order, and what its rendering assumed.
//! This crate knows nothing of CUE or templates.

mod hook;
mod order;

pub use hook::{DeletePolicy, Event, Hook, Role};
pub use order::kind_rank;
