//! Working through a stack: in order where there is one, and otherwise in parallel.

use std::sync::{OnceLock, mpsc};

use cuechart_data::{Code, Diagnostic, Diagnostics, Scope};

use super::Stack;

/// Which end of `needs` comes first.
#[derive(Clone, Copy, Debug)]
pub enum Direction {
    /// What is needed, as for installing.
    Forward,
    /// What needs, as for deleting.
    Backward,
}

/// How the work on one release ended.
#[derive(Debug)]
pub enum Status<T> {
    /// It succeeded.
    Done(T),
    /// It failed.
    Failed(Diagnostics),
    /// It was not tried, because the release with this key failed.
    Skipped(String),
}

impl Stack {
    /// Does `work` for the position of each release, at most `parallel` at once, and gives it the results
    /// of all that had to come before. A failure stops only those that had to come after.
    pub fn walk<T: Send + Sync>(
        &self,
        direction: Direction,
        parallel: usize,
        work: impl Fn(usize, Vec<&T>) -> Result<T, Diagnostics> + Sync,
    ) -> Vec<Status<T>> {
        let before = (0..self.releases.len()).map(|position| self.before(position, direction)).collect();
        self.schedule(before, parallel, work)
    }

    /// Does `work` for the position of each release, in no order.
    pub fn for_each<T: Send + Sync>(
        &self,
        parallel: usize,
        work: impl Fn(usize) -> Result<T, Diagnostics> + Sync,
    ) -> Result<Vec<T>, Diagnostics> {
        all_done(self.schedule(vec![Vec::new(); self.releases.len()], parallel, |position, _| work(position)))
    }

    fn schedule<T: Send + Sync>(
        &self,
        before: Vec<Vec<usize>>,
        parallel: usize,
        work: impl Fn(usize, Vec<&T>) -> Result<T, Diagnostics> + Sync,
    ) -> Vec<Status<T>> {
        let statuses: Vec<OnceLock<Status<T>>> = before.iter().map(|_| OnceLock::new()).collect();
        let run = |position: usize| {
            let mut earlier = Vec::new();
            for &other in &before[position] {
                match statuses[other].get() {
                    Some(Status::Done(result)) => earlier.push(result),
                    Some(Status::Skipped(cause)) => return Status::Skipped(cause.clone()),
                    _ => return Status::Skipped(self.releases[other].key.clone()),
                }
            }
            work(position, earlier).map_or_else(Status::Failed, Status::Done)
        };
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            let (mut waiting, mut running) = (Vec::from_iter(0..before.len()), 0);
            loop {
                let is_ready =
                    |&position: &usize| before[position].iter().all(|&other| statuses[other].get().is_some());
                if let Some(next) = waiting.iter().position(is_ready).filter(|_| running < parallel.max(1)) {
                    let (position, run) = (waiting.remove(next), &run);
                    let mut report = Report { position, status: None, sender: sender.clone() };
                    let settings = Scope::current();
                    let thread = std::thread::Builder::new().stack_size(crate::stack_bytes());
                    let _ = thread.spawn_scoped(scope, move || report.set(settings.enter(|| run(position))));
                    running += 1;
                } else if let Some((position, status)) = (running > 0).then(|| receiver.recv().ok()).flatten()
                {
                    statuses[position].get_or_init(|| status);
                    running -= 1;
                } else {
                    return;
                }
            }
        });
        statuses.into_iter().filter_map(OnceLock::into_inner).collect()
    }
}

/// Reports when it is dropped, so that a thread which cannot start or finish is not waited for.
struct Report<T> {
    position: usize,
    status: Option<Status<T>>,
    sender: mpsc::Sender<(usize, Status<T>)>,
}

impl<T> Report<T> {
    fn set(&mut self, status: Status<T>) {
        self.status = Some(status);
    }
}

impl<T> Drop for Report<T> {
    fn drop(&mut self) {
        let lost = || {
            Status::Failed(
                Diagnostic::error(Code::Io, "the thread for a release did not run to its end").into(),
            )
        };
        let _ = self.sender.send((self.position, self.status.take().unwrap_or_else(lost)));
    }
}

/// Every result, or every error.
pub(super) fn all_done<T>(statuses: Vec<Status<T>>) -> Result<Vec<T>, Diagnostics> {
    let (count, mut results, mut errors) = (statuses.len(), Vec::new(), Diagnostics::default());
    for status in statuses {
        match status {
            Status::Done(result) => results.push(result),
            Status::Failed(found) => errors.extend(found),
            Status::Skipped(_) => {}
        }
    }
    if results.len() == count { Ok(results) } else { Err(errors) }
}
