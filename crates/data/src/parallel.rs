//! Sharing work among the machine's cores.
//!
//! Most work here takes a millisecond, which is what starting and joining a thread can cost. So the helpers are
//! started once, and nobody waits for one that has not begun: on a busy machine the caller does it all.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::Scope;
use crate::limits::NESTING;

/// What one level of nesting may take of a thread's stack.
const STACK_BYTES_PER_LEVEL: usize = 64 << 10;

/// More would take longer to start than they save.
const MOST_THREADS: usize = 4;

/// The helpers, and the nesting that their stacks have room for.
static POOL: OnceLock<Option<(ThreadPool, usize)>> = OnceLock::new();

/// Starts threads that help this one for the rest of the process. Without that, all work stays on its caller's
/// thread. The current limit on nesting sizes their stacks, and a run that allows more does without them.
pub fn start() {
    POOL.get_or_init(|| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = Some(cores.min(MOST_THREADS)).filter(|&threads| threads > 1)?;
        let nesting = NESTING.get().max(64);
        let builder = ThreadPoolBuilder::new().num_threads(threads).use_current_thread();
        Some((builder.stack_size(nesting * STACK_BYTES_PER_LEVEL).build().ok()?, nesting))
    });
}

fn pool() -> Option<&'static ThreadPool> {
    POOL.get()?.as_ref().filter(|(_, nesting)| NESTING.get() <= *nesting).map(|(pool, _)| pool)
}

/// Runs `work` on this thread and on others, up to `wanted` in all.
pub fn run<T: Send>(wanted: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    let Some(pool) = pool().filter(|_| wanted > 1) else { return vec![work()] };
    let (results, settings) = (Mutex::new(Vec::new()), Scope::current());
    let share = || {
        let result = settings.enter(&work);
        results.lock().unwrap_or_else(PoisonError::into_inner).push(result);
    };
    pool.in_place_scope(|scope| {
        (1..wanted.min(pool.current_num_threads())).for_each(|_| scope.spawn(|_| share()));
        share();
    });
    results.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// What `change` makes of each item, in order, computed on up to `threads` threads.
pub fn map<'i, I: Sync, T: Send>(
    items: &'i [I],
    threads: usize,
    change: impl Fn(&'i I) -> T + Sync,
) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let shares = run(threads.min(items.len()), || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|at| Some((at, change(items.get(at)?)))).collect::<Vec<_>>()
    });
    let mut results: Vec<(usize, T)> = shares.into_iter().flatten().collect();
    results.sort_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Runs `own` on this thread, and meanwhile `other` on another.
pub fn both<A, B: Send + Default>(own: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    let Some(pool) = pool() else { return (own(), other()) };
    let (mut others, settings) = (B::default(), Scope::current());
    let result = pool.in_place_scope(|scope| {
        scope.spawn(|_| others = settings.enter(other));
        own()
    });
    (result, others)
}

/// Lets a helper, if there is one, fill a cache that will be needed later. Nobody waits for it.
pub fn ahead(fill: impl FnOnce() + Send + 'static) {
    if let Some(pool) = pool() {
        // The cache is for all runs, so the limits of this one do not apply.
        pool.spawn(|| Scope::default().enter(fill));
    }
}

/// Between the steps of work that is done [`ahead`], does any that somebody is waiting for.
pub fn give_way() {
    while pool().and_then(ThreadPool::yield_now) == Some(rayon_core::Yield::Executed) {}
}

#[cfg(test)]
mod tests {
    use crate::Scope;
    use crate::limits::WORK;

    #[test]
    fn helpers_work_under_the_limits_of_their_caller() {
        super::start();
        let scope = Scope { limits: ["work=5".parse().unwrap()].into_iter().collect(), ..Scope::default() };
        let seen = scope.enter(|| super::both(|| super::run(4, || WORK.get()), || WORK.get()));
        assert!(seen.0.iter().all(|&work| work == 5) && seen.1 == 5, "{seen:?}");
        assert!(super::run(4, || WORK.get()).iter().all(|&work| work > 5));
    }

    #[test]
    fn results_keep_the_order_of_their_items() {
        super::start();
        let items: Vec<u32> = (0..1000).collect();
        let map = || super::map(&items, 8, |item| *item);
        assert_eq!(super::both(map, map), (items.clone(), items.clone()));
        assert_eq!(std::thread::scope(|scope| scope.spawn(map).join().unwrap()), items);
    }
}
