//! Huge pages for glibc's heap.

const HUGE_PAGE: usize = 2 << 20;
/// Address space, of which only what is used takes memory.
const RESERVED: usize = 96 << 20;
/// The start of the heap keeps small pages: clearing a huge one costs a short run more than it saves.
const IN_SMALL_PAGES: usize = 8 << 20;
/// More than a young heap has free, so that it has to grow.
const FIRST_BLOCK: usize = 160 << 10;
/// The largest block that glibc will take from its heap.
const LARGEST_BLOCK: usize = 32 << 20;

/// Grows the main thread's heap once, and asks for huge pages there. Call it before starting threads. Where a
/// step is refused, the program is only slower.
#[allow(unsafe_code, reason = "glibc's allocator has no safe interface")]
pub(super) fn ask_for() {
    // SAFETY: no other thread exists yet, and the amounts are within what each setting takes.
    let set = |setting: libc::c_int, bytes: usize| unsafe { libc::mallopt(setting, bytes as libc::c_int) };
    set(libc::M_MMAP_THRESHOLD, LARGEST_BLOCK);
    set(libc::M_TRIM_THRESHOLD, 2 * RESERVED);
    set(libc::M_TOP_PAD, RESERVED);
    let first = std::hint::black_box(Vec::<u8>::with_capacity(FIRST_BLOCK).leak().as_mut_ptr());
    set(libc::M_TOP_PAD, 4 * HUGE_PAGE);
    let start = first.map_addr(|at| (at + FIRST_BLOCK + IN_SMALL_PAGES).next_multiple_of(HUGE_PAGE));
    // SAFETY: this advice changes no contents, and is refused for addresses that are not mapped.
    unsafe { libc::madvise(start.cast(), RESERVED - IN_SMALL_PAGES - HUGE_PAGE, libc::MADV_HUGEPAGE) };
}
