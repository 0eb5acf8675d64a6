//! Go's `text/template` and the Sprig function library. This crate knows nothing of Helm or CUE.

pub mod bytes;
pub mod strconv;
pub mod syntax;
