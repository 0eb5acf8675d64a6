//! The choice of allocator.
//!
//! Most of a short run's cost in memory is faulting in fresh pages, so a dense heap wins. With glibc, we keep
//! its heap, put a quicker way for small blocks before it, and give a large run huge pages. Elsewhere
//! mimalloc does it all.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod huge_pages;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod small;

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
use mimalloc::MiMalloc as Inner;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
use small::SmallFirst as Inner;

/// Ends the program with an error like any other, rather than an abort, where the system caps its memory.
struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

// SAFETY: each call is passed on as it is, and none unwinds.
#[allow(unsafe_code, reason = "an allocator cannot be wrapped without it")]
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { Inner.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { Inner.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { Inner.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { Inner.dealloc(block, layout) }
    }
}

fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() { refuse() } else { block }
}

/// Allocates nothing.
#[cold]
fn refuse() -> ! {
    let limit = cuechart_data::limits::MEMORY.get() >> 20;
    let _ = writeln!(
        std::io::stderr(),
        "limit\n\n  this takes too much memory: the limit memory is {limit}MiB, and the system grants no more"
    );
    std::process::exit(1)
}

/// Tunes the heap for work. Call it before starting threads.
pub fn prepare() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    huge_pages::ask_for();
}
