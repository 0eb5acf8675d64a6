//! Small blocks, for as long as a fixed region lasts.
//!
//! Nearly all that a rendering allocates is small, and glibc spends a tenth of the run on it. Here a block is
//! the next in a list or in a chunk, both the thread's own. A freed block is only used again for its size, by
//! the thread that freed it, so the region is the most that this can waste.

#![allow(unsafe_code, reason = "an allocator hands out raw memory")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Sizes are multiples of this, and so are addresses.
const STEP: usize = 16;
const LARGEST: usize = 1024;
/// What a thread takes of the region at a time.
const CHUNK: usize = 64 << 10;
const REGION_BYTES: usize = 16 << 20;

/// Takes small blocks from the region, and all others from the system's allocator.
pub(super) struct SmallFirst;

// SAFETY: a block's address tells where it came from, and it is returned there. A block of the region is in one
// thread's list or chunk, or in use. Nothing here allocates or unwinds.
unsafe impl GlobalAlloc for SmallFirst {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        take(layout).unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !in_region(block) {
            return unsafe { System.realloc(block, layout, size) };
        }
        if class_of(size) == class_of(layout.size()) {
            return block;
        }
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !in_region(block) {
            return unsafe { System.dealloc(block, layout) };
        }
        let before = OWN.with(|own| own.freed[class_of(layout.size())].replace(block));
        // SAFETY: the smallest block has room for an address, and is aligned for one.
        unsafe { block.cast::<*mut u8>().write(before) }
    }
}

#[repr(align(4096))]
struct Region(UnsafeCell<[u8; REGION_BYTES]>);

// SAFETY: `TAKEN` hands each chunk to one thread.
unsafe impl Sync for Region {}

/// Takes memory only where it is used.
static REGION: Region = Region(UnsafeCell::new([0; REGION_BYTES]));
static TAKEN: AtomicUsize = AtomicUsize::new(0);

struct Own {
    /// For each class, the block that was freed last. It holds the address of the one before.
    freed: [Cell<*mut u8>; LARGEST / STEP + 1],
    /// The offsets of what is left of the thread's chunk.
    rest: Cell<(usize, usize)>,
}

thread_local! {
    // Without a destructor, so it is there for as long as the thread runs any code.
    static OWN: Own = const { Own { freed: [const { Cell::new(null_mut()) }; _], rest: Cell::new((0, 0)) } };
}

fn start() -> *mut u8 {
    REGION.0.get().cast()
}

/// The size, in steps, of the block that holds `bytes`.
fn class_of(bytes: usize) -> usize {
    bytes.div_ceil(STEP)
}

fn in_region(block: *const u8) -> bool {
    block.addr().wrapping_sub(start().addr()) < REGION_BYTES
}

#[inline]
fn take(layout: Layout) -> Option<*mut u8> {
    if layout.size() > LARGEST || layout.align() > STEP {
        return None;
    }
    let class = class_of(layout.size());
    OWN.with(|own| {
        let block = own.freed[class].get();
        if block.is_null() {
            return own.cut(class * STEP);
        }
        // SAFETY: `dealloc` wrote this, and nobody has had the block since.
        own.freed[class].set(unsafe { block.cast::<*mut u8>().read() });
        Some(block)
    })
}

impl Own {
    #[inline]
    fn cut(&self, size: usize) -> Option<*mut u8> {
        let (at, end) = Some(self.rest.get()).filter(|(at, end)| at + size <= *end).or_else(new_chunk)?;
        self.rest.set((at + size, end));
        Some(start().wrapping_add(at))
    }
}

#[cold]
fn new_chunk() -> Option<(usize, usize)> {
    let next = |taken: usize| (taken < REGION_BYTES).then_some(taken + CHUNK);
    let at = TAKEN.fetch_update(Ordering::Relaxed, Ordering::Relaxed, next).ok()?;
    // One call for all of its pages costs less than a fault for each. Linux before 5.14 refuses it, and faults.
    // SAFETY: the chunk is within the region, and this advice changes no contents.
    unsafe { libc::madvise(start().add(at).cast(), CHUNK, libc::MADV_POPULATE_WRITE) };
    Some((at, at + CHUNK))
}

#[cfg(test)]
mod tests {
    use super::{LARGEST, REGION_BYTES, in_region};

    fn filled(size: usize) -> Vec<u8> {
        std::iter::repeat_n(size as u8 | 1, size).collect()
    }

    fn is_intact(block: &[u8]) -> bool {
        block.iter().all(|&byte| byte == block.len() as u8 | 1)
    }

    /// One test, because its end uses up the region of the process.
    #[test]
    fn blocks_keep_their_contents_in_and_past_the_region() {
        let first = filled(40);
        let address = first.as_ptr().addr();
        assert!(in_region(first.as_ptr()));
        drop(first);
        let second = filled(48);
        assert_eq!(second.as_ptr().addr(), address, "a freed block serves its class again");

        #[repr(align(64))]
        struct Wide(u8);
        let wide: Vec<Box<Wide>> = (0..8).map(|at| Box::new(Wide(at))).collect();
        assert!(wide.iter().all(|wide| std::ptr::from_ref(&wide.0).addr() % 64 == 0));

        let bytes = |count: usize| (0..count).map(|at| at as u8);
        let mut resized = Vec::new();
        for byte in bytes(2 * LARGEST) {
            resized.reserve_exact(1);
            resized.push(byte);
        }
        assert!(!in_region(resized.as_ptr()) && resized.iter().copied().eq(bytes(2 * LARGEST)));
        let mut shrunk: Vec<u8> = bytes(LARGEST).collect();
        shrunk.truncate(17);
        shrunk.shrink_to_fit();
        assert!(shrunk.iter().copied().eq(bytes(17)));

        let all_sizes = || (1..=LARGEST + 1).map(filled).collect::<Vec<_>>();
        let mut foreign = std::thread::spawn(all_sizes).join().unwrap();
        foreign.retain(|block| block.len() % 2 == 0);
        let rounds = 2 * REGION_BYTES / (LARGEST * LARGEST) + 1;
        let own: Vec<Vec<u8>> = (0..rounds).flat_map(|_| all_sizes()).collect();
        assert!(!in_region(own[own.len() - 2].as_ptr()), "the region is used up");
        assert!(foreign.iter().chain(&own).all(|block| is_intact(block)));
    }
}
