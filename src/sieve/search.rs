//! The search through a heap's splits for one that reaches a value.

use std::ops::Range;

use super::history::{Archive, CHUNK};
use super::kernel::{Kernel, with_simd};
use crate::Result;
use crate::game::Nimber;

/// The first `i` with `smaller[i] ^ larger[len - 1 - i] == value`. The slices are equally long.
#[inline(always)]
pub fn scan(smaller: &[Nimber], larger: &[Nimber], value: Nimber) -> Option<usize> {
    const STRIDE: usize = 128;
    let strides = smaller.as_chunks::<STRIDE>().0.iter().zip(larger.as_rchunks::<STRIDE>().1.iter().rev());
    let mut from = 0;
    for (smaller, larger) in strides {
        // No early exit within a stride, so that it compiles to vectors.
        let mut hit = false;
        for i in 0..STRIDE {
            hit |= smaller[i] ^ larger[STRIDE - 1 - i] == value;
        }
        if hit {
            break;
        }
        from += STRIDE;
    }
    (from..smaller.len()).find(|&i| smaller[i] ^ larger[larger.len() - 1 - i] == value)
}

/// The first size in `smaller` that splits `rest` tokens into heaps whose values xor to `value`, however far back that
/// reads. `pause` is called between chunks.
pub fn deep(
    kernel: Kernel,
    past: &dyn Archive,
    rest: u64,
    mut smaller: Range<u64>,
    value: Nimber,
    pause: &mut dyn FnMut(),
) -> Result<Option<u64>> {
    while !smaller.is_empty() {
        let (low, high) = (smaller.start, rest - smaller.start);
        let (lows, highs) = (past.chunk(low / CHUNK)?, past.chunk(high / CHUNK)?);
        let (lows, highs) = (&lows[(low % CHUNK) as usize..], &highs[..=(high % CHUNK) as usize]);
        let len = (smaller.end - low).min(lows.len().min(highs.len()) as u64) as usize;
        if let Some(at) = with_simd!(kernel, |_| scan(&lows[..len], &highs[highs.len() - len..], value)) {
            return Ok(Some(low + at as u64));
        }
        smaller.start += len as u64;
        pause();
    }
    Ok(None)
}
