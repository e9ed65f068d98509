//! A range of values and those before it, laid out for the proof.
//!
//! Where the heap's parity joins the mask, a value is rare at only every other heap. Rows and witnesses are therefore
//! for a `Pair` of values, one at even heaps and one at odd ones, and no bit is wasted.

use std::ops::Range;

use crate::Result;
use crate::game::Nimber;
use crate::sieve::history::{Archive, for_each_run};
use crate::sieve::kernel::{Aligned, Kernel, Simd, WIDEST, with_simd};

/// The heaps in the widest tile. The range is padded to a multiple of it with zeros, which need no witnesses.
pub const TILE: usize = 16 * 8 * WIDEST;
/// The words of a row that are worked on at a time, in registers.
const WORDS: usize = 16;
const SLICES: usize = Nimber::BITS as usize;

/// A value at even heaps, and the one that stands for it at odd heaps.
pub type Pair = [Nimber; 2];

pub struct Rows {
    /// The heaps to prove.
    pub heaps: Range<u64>,
    /// How many values come before them: a multiple of 64.
    pub reach: usize,
    /// The OR of the values, which bounds them.
    pub bound: Nimber,
    /// The low byte of each value, and the high byte.
    pub bytes: [Vec<u8>; 2],
    /// The values again, from the first heap to prove.
    sliced: Vec<Sliced>,
    /// A bit for each heap, in a row for each frequent value.
    pub bits: Aligned,
    stride: usize,
}

/// The values of `64 * WORDS` heaps, bit by bit. Comparing them so takes one operation a bit for a whole vector.
#[derive(Clone, Copy)]
struct Sliced {
    slices: [[u64; WORDS]; SLICES],
    /// The higher slices are not kept up: they stand for zeros.
    width: usize,
}

impl Rows {
    pub fn new() -> Self {
        let (bytes, sliced) = Default::default();
        Self { heaps: 0..0, reach: 0, bound: 0, bytes, sliced, bits: Aligned::zeroed(0), stride: 0 }
    }

    /// Lays out `heaps`, with a row for each of `frequent`.
    pub fn load(
        &mut self,
        kernel: Kernel,
        past: &dyn Archive,
        heaps: Range<u64>,
        reach: usize,
        frequent: &[Pair],
        pause: &mut dyn FnMut(),
    ) -> Result<()> {
        let len = reach + ((heaps.end - heaps.start) as usize).next_multiple_of(TILE);
        (self.heaps, self.reach, self.bound, self.stride) = (heaps, reach, 0, Aligned::stride(len / 8 + WIDEST));
        if self.bits.len() < frequent.len() * self.stride {
            self.bits = Aligned::zeroed(frequent.len() * self.stride);
        }
        self.fill_from(kernel, past, 0, frequent, pause)
    }

    /// Moves on to the heaps up to `end`, and keeps what is laid out of those before them. There are no more of them
    /// than of the present ones, which fill whole tiles.
    pub fn advance(
        &mut self,
        kernel: Kernel,
        past: &dyn Archive,
        end: u64,
        frequent: &[Pair],
        pause: &mut dyn FnMut(),
    ) -> Result<()> {
        let passed = (self.heaps.end - self.heaps.start) as usize;
        assert!(passed.is_multiple_of(TILE) && end - self.heaps.end <= passed as u64);
        self.heaps = self.heaps.end..end;
        for bytes in &mut self.bytes {
            bytes.copy_within(passed.., 0);
        }
        for row in self.bits.chunks_exact_mut(self.stride).take(frequent.len()) {
            row.copy_within(passed / 8..(passed + self.reach) / 8, 0);
        }
        self.fill_from(kernel, past, self.reach, frequent, pause)
    }

    /// Lays out the values from the `first`th on, which is the first of all or the first to prove.
    fn fill_from(
        &mut self,
        kernel: Kernel,
        past: &dyn Archive,
        first: usize,
        frequent: &[Pair],
        pause: &mut dyn FnMut(),
    ) -> Result<()> {
        let (origin, count) = (self.heaps.start - self.reach as u64, (self.heaps.end - self.heaps.start) as usize);
        let len = self.reach + count.next_multiple_of(TILE);
        for bytes in &mut self.bytes {
            bytes.resize(len, 0);
            bytes[self.reach + count..].fill(0);
        }
        for_each_run(past, origin + first as u64..self.heaps.end, |heap, run| {
            let [low, high] = self.bytes.each_mut().map(|bytes| &mut bytes[(heap - origin) as usize..]);
            self.bound |= with_simd!(kernel, |_| split_into_bytes(run, low, high));
        })?;

        self.sliced.resize((len - self.reach) / (64 * WORDS), Sliced { slices: [[0; WORDS]; SLICES], width: 0 });
        // The heaps before the range need no slices of their own, and use those that the range will overwrite.
        let before = (first..self.reach).step_by(64 * WORDS).map(|at| (at, 0));
        for (at, place) in before.chain((self.reach..len).step_by(64 * WORDS).zip(0..)) {
            with_simd!(kernel, |simd| self.fill(simd, at, place, frequent));
            if place % (TILE / (64 * WORDS)) == 0 {
                pause();
            }
        }
        Ok(())
    }

    /// Slices the values from the `at`th into one place, and makes their rows.
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, at: usize, place: usize, frequent: &[Pair]) {
        let sliced = &mut self.sliced[place];
        sliced.width = (Nimber::BITS - self.bound.leading_zeros()) as usize;
        for (bytes, slices) in self.bytes.iter().zip(sliced.slices.chunks_exact_mut(8)).take(sliced.width.div_ceil(8)) {
            for (word, bytes) in bytes[at..][..64 * WORDS].chunks_exact(64).enumerate() {
                slices.iter_mut().zip(simd.bit_rows(bytes)).for_each(|(slice, bits)| slice[word] = bits);
            }
        }
        for (row, &pair) in self.bits.chunks_exact_mut(self.stride).zip(frequent) {
            sliced.equal_to(simd, Pattern::new(pair, self.heaps.start), &mut row[at / 8..][..8 * WORDS]);
        }
    }

    /// The value of a heap, counted from the first to prove, less `back`.
    #[inline(always)]
    pub fn value(&self, at: u32, back: u64) -> Nimber {
        Nimber::from_le_bytes(self.bytes.each_ref().map(|bytes| bytes[self.reach + at as usize - back as usize]))
    }

    /// Where in `bits` a row, moved by `lag` (a multiple of 8), has the bit of the first heap.
    #[inline(always)]
    pub fn offset(&self, row: u8, lag: u32) -> usize {
        usize::from(row) * self.stride + (self.reach - lag as usize) / 8
    }

    /// Sets a bit for each heap from the `at`th (a multiple of 1024) that is not above its value of a rare pair, and so
    /// needs no witness for it. Says whether any does.
    #[inline(always)]
    pub fn exempt<S: Simd>(&self, simd: S, rare: Pair, at: usize, words: &mut [u64]) -> bool {
        let (pattern, mut any_above) = (Pattern::new(rare, self.heaps.start), 0);
        for (words, sliced) in words.chunks_mut(WORDS).zip(&self.sliced[at / (64 * WORDS)..]) {
            for (word, above) in words.iter_mut().zip(sliced.above(simd, pattern)) {
                *word = !above;
                any_above |= above;
            }
        }
        any_above != 0
    }
}

/// Returns the OR of the values.
#[inline(always)]
fn split_into_bytes(values: &[Nimber], low: &mut [u8], high: &mut [u8]) -> Nimber {
    let mut bound = 0;
    for ((low, high), &value) in low.iter_mut().zip(high).zip(values) {
        (*low, *high) = (value as u8, (value >> 8) as u8);
        bound |= value;
    }
    bound
}

/// The values of a pair in the order in which the heaps of a slice have them.
#[derive(Clone, Copy)]
struct Pattern([Nimber; 2]);

impl Pattern {
    #[inline(always)]
    fn new([even, odd]: Pair, first_heap: u64) -> Self {
        Self(if first_heap.is_multiple_of(2) { [even, odd] } else { [odd, even] })
    }

    /// What eight heaps with these values have in a slice.
    #[inline(always)]
    fn byte(self, bit: usize) -> u8 {
        let [first, second] = self.0.map(|value| (value >> bit) as u8 & 1);
        (first * 0x55) | (second * 0xAA)
    }

    /// Those of the eight whose value has a bit beyond `width`.
    #[inline(always)]
    fn too_wide(self, width: usize) -> u8 {
        Self(self.0.map(|value| Nimber::from(u32::from(value) >> width != 0))).byte(0)
    }
}

/// The vectors in a slice, at their narrowest.
const MOST_VECTORS: usize = 8 * WORDS / 16;

impl Sliced {
    /// Writes a bit for each heap that has its value of the pattern.
    #[inline(always)]
    fn equal_to<S: Simd>(&self, simd: S, pattern: Pattern, row: &mut [u8]) {
        let differ = &mut [simd.splat(pattern.too_wide(self.width)); MOST_VECTORS][..8 * WORDS / S::BYTES];
        for (bit, slice) in self.slices[..self.width].iter().enumerate() {
            let wanted = simd.splat(pattern.byte(bit));
            for (differ, bits) in differ.iter_mut().zip(bytemuck::bytes_of(slice).chunks_exact(S::BYTES)) {
                *differ = simd.or(*differ, simd.xor(simd.load(bits), wanted));
            }
        }
        for (&differ, bits) in differ.iter().zip(row.chunks_exact_mut(S::BYTES)) {
            simd.store(simd.xor(differ, simd.splat(255)), bits);
        }
    }

    /// A bit for each heap with more than that. The highest bit in which two values differ decides.
    #[inline(always)]
    fn above<S: Simd>(&self, simd: S, pattern: Pattern) -> [u64; WORDS] {
        let (above, mut words) = (&mut [simd.splat(0); MOST_VECTORS][..8 * WORDS / S::BYTES], [0; WORDS]);
        for (bit, slice) in self.slices[..self.width].iter().enumerate() {
            // With a one in the pattern, a heap needs the same and a lead so far. With a zero, either will do.
            let either = simd.splat(!pattern.byte(bit));
            for (above, bits) in above.iter_mut().zip(bytemuck::bytes_of(slice).chunks_exact(S::BYTES)) {
                let bits = simd.load(bits);
                *above = simd.or(simd.and(*above, simd.or(bits, either)), simd.and(bits, either));
            }
        }
        for (&above, bits) in above.iter().zip(bytemuck::bytes_of_mut(&mut words).chunks_exact_mut(S::BYTES)) {
            simd.store(simd.and(above, simd.splat(!pattern.too_wide(self.width))), bits);
        }
        words
    }
}
