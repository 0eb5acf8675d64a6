//! A release, sealed: its objects and hooks in order, and what its rendering assumed.
//! This crate knows nothing of CUE or templates.

mod archive;
mod assumptions;
mod bundle;
mod holes;
mod hook;
mod mask;
mod order;
mod secret;

pub use assumptions::{Assumptions, Generated, Lookup, fingerprint};
pub use bundle::{Bundle, HookObject, Object, is_kept};
pub use holes::{Call, Filler, Filling, Find, Hole, MARKER_START, marker};
pub use hook::{DeletePolicy, Event, Hook, Role};
pub use mask::{HIDDEN, Mask, may_be_secret};
pub use order::kind_rank;
pub use secret::{SECRET_SECTIONS, decoded, is_secret, stored_form};

/// Bytes as lower-case hexadecimal.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
