//! The limits, as the exporter meets them.
//!
//! Terms share their parts, so a walk over a small graph can take endless steps, and every pass has such
//! walks. All of them ask what a term is, so that is where work is counted. Once a limit is passed, every
//! term reads as [`Head::Undefined`]: each walk ends by itself, and the caller asks [`Budget::check`].

use std::cell::{Cell, OnceCell};

use cuechart_data::Diagnostic;
use cuechart_data::limits::{BYTES_PER_STEP, Meter, OUTPUT_SIZE};

use super::{Head, Id, Terms};

/// Looking at a term is this much cheaper than a step of [`WORK`](cuechart_data::limits::WORK).
const LOOKS_PER_STEP: usize = 16;

/// What one export has spent, on all of its charts.
#[derive(Default)]
pub struct Budget {
    meter: Meter,
    looks: Cell<usize>,
    passed: OnceCell<Diagnostic>,
}

impl Budget {
    pub fn spend(&self, steps: usize) {
        if !self.is_spent() {
            self.meter.spend(steps).unwrap_or_else(|error| self.stop(error));
        }
    }

    /// Counts looks at terms, or other work that is as cheap.
    #[inline]
    pub fn look(&self, count: usize) {
        let looks = self.looks.get() + count;
        self.looks.set(looks % LOOKS_PER_STEP);
        if looks >= LOOKS_PER_STEP {
            self.spend(looks / LOOKS_PER_STEP);
        }
    }

    /// Counts the making of a text.
    pub fn write(&self, bytes: usize) {
        OUTPUT_SIZE.check(bytes, "a text is too long").unwrap_or_else(|error| self.stop(error));
        self.spend(bytes / BYTES_PER_STEP);
    }

    /// Ends the work. The first cause is the one that is reported.
    pub fn stop(&self, error: Diagnostic) {
        self.passed.get_or_init(|| error);
    }

    #[inline]
    pub fn is_spent(&self) -> bool {
        self.passed.get().is_some()
    }

    /// Fails if a limit was passed. Whatever was made since then is worthless.
    pub fn check(&self) -> Result<(), Diagnostic> {
        self.passed.get().cloned().map_or(Ok(()), Err)
    }
}

impl Terms {
    /// What a term is, as long as the budget lasts.
    #[inline]
    pub fn head(&self, id: Id) -> &Head {
        self.budget.look(1);
        if self.budget.is_spent() { &Head::Undefined } else { self.dag.head(id) }
    }

    /// Every term under `roots`. `follow` says how many of a term's arguments to enter.
    pub fn reachable(&self, roots: &[Id], follow: impl Fn(Id) -> usize) -> Vec<Id> {
        self.dag.reachable(roots, |id| {
            self.budget.look(2);
            if self.budget.is_spent() { 0 } else { follow(id) }
        })
    }
}
