//! What a caller decides for one run: its limits, and when it should stop.
//!
//! Limits are checked in every parser and on every turn of a loop, where no argument leads. So
//! [`Scope::enter`] gives them to the current thread for the length of one call. Code that hands work to
//! another thread enters [`Scope::current`] there. Runs on other threads see none of it.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::limits::Limits;
use crate::{Code, Diagnostic};

/// The settings of one run. The default has the default limits, and nothing cancels it.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// What its inputs may cost.
    pub limits: Limits,
    /// Stops it from another thread.
    pub cancellation: Cancellation,
    /// Gives the bytes that the process takes. A program that does one run at a time can set this, and the
    /// [limit on memory](crate::limits::MEMORY) then also covers what the engines do not count themselves.
    pub process_size: Option<fn() -> Option<usize>>,
}

thread_local! {
    static CURRENT: RefCell<Scope> = RefCell::default();
}

impl Scope {
    /// The scope that this thread is in.
    pub fn current() -> Scope {
        Scope { limits: Limits::current(), ..CURRENT.with_borrow(Scope::clone) }
    }

    /// Does `work` in this scope. The earlier one holds again afterwards, also after a panic.
    pub fn enter<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Restore(Scope);
        impl Drop for Restore {
            fn drop(&mut self) {
                self.0.install();
            }
        }
        let _restore = Restore(Scope::current());
        self.install();
        work()
    }

    fn install(&self) {
        self.limits.install();
        CURRENT.set(self.clone());
    }
}

/// A request to stop. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Asks every run that has this in its [`Scope`] to stop at its next step.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Fails once it has been cancelled.
    pub fn check(&self) -> Result<(), Diagnostic> {
        match self.0.load(Ordering::Relaxed) {
            true => Err(Diagnostic::error(Code::Interrupted, "the run was cancelled")),
            false => Ok(()),
        }
    }
}
