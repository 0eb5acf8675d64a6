//! What cuechart's commands do: loading sources, checking, sealing, and changing releases and stacks.
//!
//! Every front end is a shell around this crate. It knows no flags, terminals or signals, and reads no variable
//! of the environment. All that differs between two runs is a value that the caller passes, so any number of
//! them can share a process.

pub mod check;
mod compare;
pub mod distribution;
pub mod editor;
mod keys;
pub mod live;
pub mod migrate;
pub mod release;
pub mod repository;
mod seal;
mod shape;
pub mod source;
pub mod stack;
pub mod unittest;
pub mod update;

pub use compare::comparable;
use cuechart_data::Scope;
use cuechart_data::limits::{INCLUDE_DEPTH, NESTING};
pub use seal::{Sealer, seal, seal_with_holes};
pub use shape::Shape;
pub use source::Source;

/// Does `work` on this thread, under the limits and the cancellation of `scope`, and with as much stack as those
/// limits call for.
pub fn run<T>(scope: &Scope, work: impl FnOnce() -> T) -> T {
    scope.enter(|| stacker::grow(stack_bytes(), work))
}

/// The stack that a thread needs to render or convert. The engines recurse as deep as their inputs
/// nest, which the [limits](cuechart_data::limits) bound.
pub fn stack_bytes() -> usize {
    let levels = INCLUDE_DEPTH.get().max(4 * NESTING.get());
    levels.max(1000) * (192 << 10)
}
