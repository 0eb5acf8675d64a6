//! The cores that Linux lets this process use.

#![allow(unsafe_code, reason = "there is no safe way to place another thread")]

use std::os::unix::thread::JoinHandleExt;
use std::thread::JoinHandle;

use libc::cpu_set_t;

const SET_BYTES: usize = size_of::<cpu_set_t>();

fn allowed() -> Option<cpu_set_t> {
    // SAFETY: a set is plain bits, and the call writes no more than its size.
    unsafe {
        let mut set: cpu_set_t = std::mem::zeroed();
        (libc::sched_getaffinity(0, SET_BYTES, &mut set) == 0).then_some(set)
    }
}

/// Unlike the standard library's count, this reads no quota. That takes several files, and a run is over
/// before a quota would slow it.
pub(super) fn count() -> usize {
    // SAFETY: this only counts bits.
    allowed().map_or(1, |set| unsafe { libc::CPU_COUNT(&set) } as usize)
}

/// In a virtual machine, Linux leaves a new thread on its parent's core for milliseconds, which is as long
/// as most work here takes. So the thread is moved once, and may then run anywhere again. Where that is
/// refused, the work is only slower.
pub(super) fn move_off_this_one(thread: &JoinHandle<()>) {
    let Some(allowed) = allowed() else { return };
    let mut others = allowed;
    // SAFETY: the core is within the set, and the handle keeps the thread's id valid.
    unsafe {
        if let Some(core) = usize::try_from(libc::sched_getcpu()).ok().filter(|&core| core < 8 * SET_BYTES) {
            libc::CPU_CLR(core, &mut others);
        }
        for set in [&others, &allowed] {
            libc::pthread_setaffinity_np(thread.as_pthread_t() as libc::pthread_t, SET_BYTES, set);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_moved_thread_may_use_every_core_again() {
        let (moved, wait) = std::sync::mpsc::channel();
        let cores = super::count();
        let thread = std::thread::spawn(move || {
            wait.recv().unwrap();
            assert_eq!(super::count(), cores);
        });
        super::move_off_this_one(&thread);
        moved.send(()).unwrap();
        thread.join().unwrap();
    }
}
