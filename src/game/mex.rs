//! A bit-packed set of nimbers, made to be filled and emptied once a heap.

use bitvec::prelude::{BitArray, Lsb0};

use super::Nimber;

const WORDS: usize = (1 << Nimber::BITS) / 64;

/// The values that a heap's moves reach.
pub struct MexSet {
    /// Room for every nimber, so that inserting needs no bounds check.
    bits: Box<BitArray<[u64; WORDS], Lsb0>>,
    /// A power of two above every member.
    bound: usize,
}

impl MexSet {
    pub fn new() -> Self {
        Self { bits: Box::new(BitArray::ZERO), bound: 1 }
    }

    /// Empties the set, for xors of values up to `largest`.
    #[inline]
    pub fn reset(&mut self, largest: Nimber) {
        self.bits.data[..self.bound.div_ceil(64)].fill(0);
        self.bound = (usize::from(largest) + 1).next_power_of_two();
    }

    #[inline(always)]
    pub fn insert(&mut self, value: Nimber) {
        debug_assert!(usize::from(value) < self.bound);
        self.bits.data[usize::from(value / 64)] |= 1 << (value % 64);
    }

    /// The least absent value among those that `among` selects. It is given a word's first value, and returns a bit
    /// for each of the 64 values from there.
    #[inline]
    pub fn mex_among(&self, among: impl Fn(Nimber) -> u64) -> Option<Nimber> {
        (0..=Nimber::MAX).step_by(64).zip(&self.bits.data).find_map(|(first, word)| {
            let absent = !word & among(first);
            (absent != 0).then(|| first + absent.trailing_zeros() as Nimber)
        })
    }

    /// The values below `limit` that are absent, in order.
    pub fn absent_below(&self, limit: Nimber) -> impl Iterator<Item = Nimber> {
        self.bits[..limit.into()].iter_zeros().map(|value| value as Nimber)
    }

    pub fn count_absent_below(&self, limit: Nimber) -> usize {
        self.bits[..limit.into()].count_zeros()
    }
}
