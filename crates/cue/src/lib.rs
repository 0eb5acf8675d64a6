//! The CUE language. This crate knows nothing of Helm or Kubernetes.

pub mod syntax;

/// Runs `work` with room on the stack, so that only stated limits bound the depth of an input.
#[inline]
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(192 << 10, 4 << 20, work)
}
