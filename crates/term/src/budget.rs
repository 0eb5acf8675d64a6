//! The limits, as a graph meets them.
//!
//! Terms share their parts, so a walk over a small graph can take endless steps, and every pass has such
//! walks. All of them ask what a term is, so that is where work is counted. Once the work is spent, every
//! term reads as [`Head::Undefined`]: each walk ends by itself, and the caller asks [`Budget::check`].

use std::cell::{Cell, OnceCell};

use cuechart_data::Diagnostic;
use cuechart_data::limits::{BYTES_PER_STEP, ENTRIES, MEMORY, Meter, NESTING, OUTPUT_SIZE};

use crate::{Head, Id, Ir};

/// Looking at a term is this much cheaper than a step of [`WORK`](cuechart_data::limits::WORK).
const LOOKS_PER_STEP: usize = 16;
/// What one term costs, with its facts and its places in the tables.
const BYTES_PER_TERM: usize = 160;
/// A graph may take one part in this many of the memory limit.
const SHARE_OF_MEMORY: usize = 6;
/// How many times as deep as data a term may nest. Walks over terms recurse, so this bounds the stack.
const LEVELS_PER_NESTING: usize = 16;

/// What some graphs have spent. The default bounds only their size, for a caller that counts its own steps and
/// still reads the terms after it has run out.
#[derive(Default)]
pub struct Budget {
    meter: Option<Meter>,
    looks: Cell<usize>,
    bytes: Cell<usize>,
    largest_data: Cell<usize>,
    passed: OnceCell<Diagnostic>,
}

impl Budget {
    /// A budget that counts all work on its graphs as one evaluation.
    pub fn metered() -> Budget {
        Budget { meter: Some(Meter::default()), ..Budget::default() }
    }

    /// Counts steps of work.
    pub fn spend(&self, steps: usize) {
        if let Some(meter) = self.meter.as_ref().filter(|_| !self.is_spent()) {
            meter.spend(steps).unwrap_or_else(|error| self.stop(error));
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
    pub(crate) fn write(&self, bytes: usize) {
        if self.meter.is_some() {
            OUTPUT_SIZE.check(bytes, "a text is too long").unwrap_or_else(|error| self.stop(error));
            self.spend(bytes / BYTES_PER_STEP);
        }
    }

    /// Counts a new term, which holds `bytes` more than any and lies `height` above its deepest part.
    pub(crate) fn keep(&self, bytes: usize, height: usize) {
        self.bytes.set(self.bytes.get() + BYTES_PER_TERM + bytes);
        self.spend(1);
        if self.meter.is_some() && height > NESTING.get() * LEVELS_PER_NESTING {
            self.stop(NESTING.error("an expression is nested too deep"));
        }
    }

    /// Notes how large some data is once its shared parts are written out. Thirty maps that each hold the one
    /// before twice are a small graph, and a billion values to whoever reads them.
    pub(crate) fn unfold(&self, size: usize) {
        self.largest_data.set(self.largest_data.get().max(size));
    }

    /// Ends the work. The first cause is the one that is reported.
    pub fn stop(&self, error: Diagnostic) {
        self.passed.get_or_init(|| error);
    }

    /// Whether the work has ended.
    #[inline]
    pub fn is_spent(&self) -> bool {
        self.passed.get().is_some()
    }

    /// Fails if the work has ended. Whatever was made since then is worthless.
    pub fn check(&self) -> Result<(), Diagnostic> {
        self.passed.get().cloned().map_or(Ok(()), Err)
    }
}

impl Ir {
    /// Whether the graph has passed a limit. From then on the constructors cut their work short, and no term
    /// means anything.
    pub fn is_exhausted(&self) -> bool {
        match self.budget.meter {
            // A meter watches the whole process's memory.
            Some(_) => self.budget.is_spent(),
            None => {
                self.budget.bytes.get() > MEMORY.get() / SHARE_OF_MEMORY
                    || self.budget.largest_data.get() > ENTRIES.get()
            }
        }
    }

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
