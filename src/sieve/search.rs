//! The search through a heap's splits for one that reaches a value.

use std::ops::Range;

use super::history::{Archive, CHUNK};
use super::kernel::{Kernel, with_simd};
use crate::Result;
use crate::game::Nimber;

/// Whether `smaller[i] ^ larger[len - 1 - i] == value` for some `i`. The slices are equally long.
#[inline(always)]
pub fn reaches(smaller: &[Nimber], larger: &[Nimber], value: Nimber) -> bool {
    const STRIDE: usize = 128;
    let ((smaller, last_smaller), (last_larger, larger)) =
        (smaller.as_chunks::<STRIDE>(), larger.as_rchunks::<STRIDE>());
    for (smaller, larger) in smaller.iter().zip(larger.iter().rev()) {
        // No early exit within a stride, so that it compiles to vectors.
        let mut hit = false;
        for i in 0..STRIDE {
            hit |= smaller[i] ^ larger[STRIDE - 1 - i] == value;
        }
        if hit {
            return true;
        }
    }
    position(last_smaller, last_larger, value).is_some()
}

fn position(smaller: &[Nimber], larger: &[Nimber], value: Nimber) -> Option<usize> {
    smaller.iter().zip(larger.iter().rev()).position(|(smaller, larger)| smaller ^ larger == value)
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
        let (lows, highs) = (&lows[..len], &highs[highs.len() - len..]);
        if with_simd!(kernel, |_| reaches(lows, highs, value)) {
            return Ok(position(lows, highs, value).map(|at| low + at as u64));
        }
        smaller.start += len as u64;
        pause();
    }
    Ok(None)
}
