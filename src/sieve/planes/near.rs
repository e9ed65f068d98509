//! The taps below lag 64, and the mex: the serial core of the sieve.
//!
//! Here a heap's exclusions are one set of `WORDS` words, with a bit for each index.

use super::band::STEP;
use super::{BLOCK, Layout};
use crate::sieve::kernel::{Simd, or_runs};
use crate::sieve::mask::Index;
use crate::sieve::taps::Tap;

/// Lags below this are looked up heap by heap. The others are applied to this many heaps at once.
pub const GROUP: usize = 8;
/// Rows of each table: every index of the widest set, and as many again that stand for no index at all.
const SLOTS: usize = 512;
/// Sets in a trail: the block, and the heaps before it that a near tap reads.
const TRAIL: usize = STEP + BLOCK;

pub struct Near {
    /// Words in a set: 2 or 4.
    pub words: usize,
    /// By a source's slot and its lag, the set that it excludes. At lag 0 is the set of its own index.
    excludes: Vec<u64>,
    /// The sets at lag 1, word by word. Each heap waits for this lookup, and with its words apart the compiler keeps
    /// it out of the vector registers, which are slow to leave.
    from_last: Box<[[u64; SLOTS]; 4]>,
    /// For each of `trail_indices`, the sets of recent heaps with that index xored in.
    trails: Vec<u64>,
    trail_indices: Vec<Index>,
    /// For each tap from lag `GROUP`, the byte in `trails` that the block's first heap reads.
    trail_taps: Vec<u32>,
    /// The slots of the block's heaps, after those of the group before it.
    slots: Box<[u16; GROUP + BLOCK]>,
}

impl Near {
    /// `before` has the indices of the heaps just before the first block.
    pub fn new(layout: Layout, taps: &[Tap], before: &[Index; STEP]) -> Self {
        let words = if layout.planes <= 16 { 2 } else { 4 };
        let taps = taps.iter().map(|tap| (tap.lag as usize, layout.mask.index(tap.value)));
        // G(n) < 2n in any game, so an index too large for a set stays so under a near tap.
        assert!(taps.clone().all(|(_, index)| index < 128));
        let mut excludes = vec![0; SLOTS * GROUP * words];
        for (lag, index) in taps.clone().filter(|&(lag, _)| lag < GROUP).chain([(0, 0)]) {
            for slot in 0..64 * words {
                let target = slot ^ usize::from(index);
                excludes[(slot * GROUP + lag) * words + target / 64] |= 1 << (target % 64);
            }
        }
        let (mut trail_indices, mut trail_taps) = (Vec::new(), Vec::new());
        for (lag, index) in taps.filter(|&(lag, _)| lag >= GROUP) {
            let trail = trail_indices.iter().position(|&known| known == index).unwrap_or_else(|| {
                trail_indices.push(index);
                trail_indices.len() - 1
            });
            trail_taps.push(((trail * TRAIL + STEP - lag) * 8 * words) as u32);
        }
        let trails = vec![0; trail_indices.len().max(1) * TRAIL * words];
        let from_last = Box::new(std::array::from_fn(|word| {
            std::array::from_fn(|slot| excludes[(slot * GROUP + 1) * words + word % words])
        }));
        let mut near =
            Self { words, excludes, from_last, trails, trail_indices, trail_taps, slots: Box::new([0; GROUP + BLOCK]) };
        for (at, group) in (BLOCK - STEP..).step_by(GROUP).zip(before.as_chunks::<GROUP>().0) {
            let slots = group.map(|index| index.min(64 * words as Index));
            near.slots[GROUP + at..][..GROUP].copy_from_slice(&slots);
            if words == 2 { near.finish_group::<2>(at, slots) } else { near.finish_group::<4>(at, slots) }
        }
        near.finish_block();
        near
    }

    /// Finds the indices of the `GROUP` heaps from `at` in the block. `farther` gives what other taps exclude for each.
    /// `accept` is given each heap's least index left, and returns its true one if that may differ.
    #[inline(always)]
    pub fn sieve_group<S: Simd, const WORDS: usize>(
        &mut self,
        simd: S,
        at: usize,
        farther: impl Fn(usize) -> [u64; WORDS],
        mut accept: impl FnMut(usize, usize) -> Option<Index>,
    ) {
        let mut sets = [[0u64; WORDS]; GROUP];
        let (trails, bytes): (&[u8], &mut [u8]) =
            (bytemuck::cast_slice(&self.trails), bytemuck::cast_slice_mut(sets.as_flattened_mut()));
        for lane in (0..bytes.len()).step_by(2 * S::BYTES) {
            let mut sums = [simd.splat(0); 2];
            or_runs(simd, &mut sums, &trails[at * 8 * WORDS + lane..], &self.trail_taps);
            simd.store(sums[0], &mut bytes[lane..]);
            simd.store(sums[1], &mut bytes[lane + S::BYTES..]);
        }
        let excludes = table::<WORDS>(&self.excludes);
        let mut slots = [0; 2 * GROUP];
        for (slot, &before) in slots.iter_mut().zip(&self.slots[at..][..GROUP]) {
            *slot = usize::from(before) % SLOTS;
        }
        for (heap, set) in sets.into_iter().enumerate() {
            let mut set = union(set, farther(heap));
            for lag in 2..GROUP {
                set = union(set, excludes[slots[GROUP + heap - lag]][lag]);
            }
            let set = union(set, std::array::from_fn(|word| self.from_last[word][slots[GROUP + heap - 1]]));
            let least = mex(set);
            slots[GROUP + heap] = accept(heap, least).map_or(least, |index| usize::from(index).min(64 * WORDS));
            self.slots[GROUP + at + heap] = slots[GROUP + heap] as u16;
        }
        self.finish_group::<WORDS>(at, std::array::from_fn(|heap| slots[GROUP + heap] as u16));
    }

    #[inline(always)]
    fn finish_group<const WORDS: usize>(&mut self, at: usize, slots: [u16; GROUP]) {
        let excludes = table::<WORDS>(&self.excludes);
        for (trail, &index) in self.trails.as_chunks_mut::<WORDS>().0.chunks_exact_mut(TRAIL).zip(&self.trail_indices) {
            for (set, slot) in trail[STEP + at..][..GROUP].iter_mut().zip(slots) {
                *set = excludes[usize::from(slot ^ index) % SLOTS][0];
            }
        }
    }

    pub fn finish_block(&mut self) {
        self.slots.copy_within(BLOCK.., 0);
        for trail in self.trails.chunks_exact_mut(TRAIL * self.words) {
            trail.copy_within(BLOCK * self.words.., 0);
        }
    }
}

#[inline(always)]
fn table<const WORDS: usize>(words: &[u64]) -> &[[[u64; WORDS]; GROUP]] {
    &words.as_chunks().0.as_chunks().0[..SLOTS]
}

#[inline(always)]
fn union<const WORDS: usize>(a: [u64; WORDS], b: [u64; WORDS]) -> [u64; WORDS] {
    std::array::from_fn(|word| a[word] | b[word])
}

/// Without a branch, for which word it lies in is anyone's guess.
#[inline(always)]
fn mex<const WORDS: usize>(set: [u64; WORDS]) -> usize {
    let mex = set
        .iter()
        .rev()
        .fold(0, |beyond, &word| std::hint::select_unpredictable(word == u64::MAX, 64 + beyond, word.trailing_ones()));
    mex as usize
}
