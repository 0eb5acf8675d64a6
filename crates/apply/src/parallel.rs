//! Doing the same to many objects at once.

use std::sync::atomic::{AtomicUsize, Ordering};

use cuechart_data::{Diagnostic, Diagnostics, Scope};

/// How many requests are in flight at most.
const WORKERS: usize = 16;

/// `work` on each item, with the results in the items' order.
pub(crate) fn map<'i, T: Sync, R: Send>(items: &'i [T], work: impl Fn(&'i T) -> R + Sync) -> Vec<R> {
    map_on(WORKERS, items, work)
}

/// Like [`map`], on up to `threads` threads.
pub(crate) fn map_on<'i, T: Sync, R: Send>(
    threads: usize,
    items: &'i [T],
    work: impl Fn(&'i T) -> R + Sync,
) -> Vec<R> {
    if items.len() < 2 {
        return items.iter().map(work).collect();
    }
    let (next, settings) = (AtomicUsize::new(0), Scope::current());
    let worker = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|at| Some((at, work(items.get(at)?)))).collect::<Vec<_>>()
    };
    let mut results: Vec<(usize, R)> = std::thread::scope(|scope| {
        let workers: Vec<_> =
            (0..threads.min(items.len())).map(|_| scope.spawn(|| settings.enter(worker))).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Like [`map`], but gives every error if there is any.
pub(crate) fn try_map<'i, T: Sync, R: Send>(
    items: &'i [T],
    work: impl Fn(&'i T) -> Result<R, Diagnostic> + Sync,
) -> Result<Vec<R>, Diagnostics> {
    all(map(items, work))
}

/// The values, or else each error once.
pub(crate) fn all<R>(results: Vec<Result<R, Diagnostic>>) -> Result<Vec<R>, Diagnostics> {
    let (mut values, mut errors) = (Vec::new(), Diagnostics::default());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(error) if errors.contains(&error) => {}
            Err(error) => errors.push(error),
        }
    }
    if errors.is_empty() { Ok(values) } else { Err(errors) }
}
