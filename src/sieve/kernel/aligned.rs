//! Memory for the tables that the kernels load from.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

use super::WIDEST;

const HUGE_PAGE: usize = 2 << 20;

/// Zeroed bytes that start on a cache line.
pub struct Aligned {
    pages: MmapMut,
    start: usize,
}

impl Aligned {
    /// At least `len` bytes. A large table is read all over, so it asks for huge pages.
    pub fn zeroed(len: usize) -> Self {
        let alignment = if len > HUGE_PAGE / 4 { HUGE_PAGE } else { WIDEST };
        let pages = MmapMut::map_anon(len.next_multiple_of(alignment) + alignment).expect("out of memory");
        #[cfg(target_os = "linux")]
        if alignment == HUGE_PAGE {
            let _ = pages.advise(memmap2::Advice::HugePage);
        }
        Self { start: pages.as_ptr().addr().wrapping_neg() % alignment, pages }
    }

    /// A distance between rows of at least `len` bytes that spreads them over the sets of a cache.
    pub fn stride(len: usize) -> usize {
        len.next_multiple_of(4096) + 17 * WIDEST
    }
}

impl Deref for Aligned {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.pages[self.start..]
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.pages[self.start..]
    }
}
