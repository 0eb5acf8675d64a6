//! Which arms of the templates' conditions and loops have run.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use cuechart_data::Span;
use rustc_hash::FxHashSet;

/// One arm: the pipeline that decides it, and whether it runs when that is true or filled. An `else` is
/// the other arm of the last pipeline before it.
pub type Branch = (Span, bool);

/// The arms that some runs have entered.
#[derive(Debug, Default)]
pub struct Coverage {
    branches: Mutex<FxHashSet<Branch>>,
    steps: AtomicUsize,
}

impl Coverage {
    pub(crate) fn note(&self, branch: Branch) {
        self.branches.lock().unwrap_or_else(PoisonError::into_inner).insert(branch);
        self.steps.fetch_max(crate::work::spent(), Ordering::Relaxed);
    }

    /// Those since the last call.
    pub fn take(&self) -> FxHashSet<Branch> {
        std::mem::take(&mut self.branches.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The most work that a run had done when it entered one, as the limit on work counts it.
    pub fn steps(&self) -> usize {
        self.steps.load(Ordering::Relaxed)
    }
}
