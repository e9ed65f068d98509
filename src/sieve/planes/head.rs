//! The head: the one place where candidates are made, a block at a time.

use std::time::{Duration, Instant};

use bitvec::array::BitArray;

use super::band::{Band, STEP};
use super::near::{GROUP, Near};
use super::{BLOCK, Layout};
use crate::Result;
use crate::game::Nimber;
use crate::sieve::history::Archive;
use crate::sieve::kernel::{Kernel, Simd, WIDEST, with_simd};
use crate::sieve::mask::{Index, NO_INDEX};
use crate::sieve::taps::{self, Tap};

pub type Watched = BitArray<[u64; BLOCK / 64]>;

/// Has the last word on a candidate, knowing more than the head's taps do.
pub trait Overrule {
    /// A bit for each heap of the block from `first` at which it might overrule a candidate below `limit`. Elsewhere it
    /// is asked about cold candidates only.
    fn watched(&self, first: u64, limit: Nimber) -> Watched;
    /// The heap's value, given its candidate. `next` rules that one out and gives the next.
    fn overrule(&mut self, heap: u64, candidate: Nimber, next: &mut dyn FnMut(Nimber) -> Nimber) -> Nimber;
}

pub struct Head {
    kernel: Kernel,
    band: Band,
    near: Near,
    window: Window,
    /// Time spent on taps that another worker could take over.
    pub far_time: Duration,
}

/// The latest values, and the slow way from them to a candidate.
struct Window {
    kernel: Kernel,
    layout: Layout,
    /// Every tap, whoever applies it to planes: its source's place in a heap's halo, and its value.
    taps: Vec<(u32, Nimber)>,
    /// The value of each index, at even heaps and at odd ones.
    common: [[Nimber; 256]; 2],
    values: Vec<Nimber>,
    /// How many values must be kept when they slide back.
    halo: usize,
    /// Where in `values` the block starts.
    at: usize,
    /// The block's first heap.
    heap: u64,
    /// What each tap excludes, for the heap at hand.
    options: Vec<Nimber>,
}

impl Head {
    /// A head for the heaps from `start`, where every lag is below `start`. It applies the first `kept` taps, and
    /// will be handed the exclusions of the rest.
    pub fn new(
        kernel: Kernel,
        layout: Layout,
        taps: &[Tap],
        kept: usize,
        past: &dyn Archive,
        start: u64,
    ) -> Result<Self> {
        let (near, banded) = taps::split_at(&taps[..kept], STEP as u64);
        let halo = Self::halo(taps) as usize;
        let mut values = past.values(start - halo as u64..start)?;
        let before =
            std::array::from_fn(|at| layout.mask.source_index(start - (STEP - at) as u64, values[halo - STEP + at]));
        let common = [0, 1].map(|heap| std::array::from_fn(|index| layout.mask.common_value(heap, index as Index)));
        values.resize(2 * halo + 16 * BLOCK, 0);
        let window = Window {
            kernel,
            layout,
            taps: taps.iter().map(|tap| ((halo - tap.lag as usize) as u32, tap.value)).collect(),
            common,
            values,
            halo,
            at: halo,
            heap: start,
            options: vec![0; taps.len()],
        };
        let (band, near) = (Band::new(kernel, layout, banded, past, start)?, Near::new(layout, near, &before));
        Ok(Self { kernel, band, near, window, far_time: Duration::ZERO })
    }

    /// How many earlier values a head with these taps starts from.
    pub fn halo(taps: &[Tap]) -> u64 {
        taps.last().map_or(0, |tap| tap.lag).max(STEP as u64)
    }

    /// Takes in another band's exclusions for the next block.
    pub fn receive(&mut self, planes: &[u8]) {
        with_simd!(self.kernel, |_| for (plane, bytes) in planes.chunks_exact(BLOCK).enumerate() {
            let excluded = self.band.excluded(plane, self.band.position());
            excluded.iter_mut().zip(bytes).for_each(|(ours, theirs)| *ours |= theirs);
        });
    }

    /// The candidates of the next `BLOCK` heaps.
    pub fn next_block(&mut self, judge: &mut dyn Overrule) -> &[Nimber] {
        let (position, began) = (self.band.position(), Instant::now());
        with_simd!(self.kernel, |simd| self.band.sift(simd, position, BLOCK..));
        self.far_time += began.elapsed();
        match self.near.words {
            2 => with_simd!(self.kernel, |simd| self.sieve_block::<_, 2>(simd, judge)),
            _ => with_simd!(self.kernel, |simd| self.sieve_block::<_, 4>(simd, judge)),
        }
        self.band.clear(position);
        self.near.finish_block();
        self.window.finish_block()
    }

    #[inline(always)]
    fn sieve_block<S: Simd, const WORDS: usize>(&mut self, simd: S, judge: &mut dyn Overrule) {
        let (first, layout) = (self.window.heap, self.window.layout);
        let limit = self.window.common.iter().map(|values| values[usize::from(layout.first_cold())]).max().unwrap_or(0);
        let watched = judge.watched(first, limit).data;
        let mut sets = [[[0; WIDEST]; 16]; 2];
        for step in (0..BLOCK).step_by(STEP) {
            self.band.sift(simd, self.band.position(), ..BLOCK);
            let watched = watched[step / STEP];
            for (half, sets) in sets.iter_mut().enumerate().take(WORDS / 2) {
                self.transpose(simd, 16 * half, sets);
            }
            let mut indices = [NO_INDEX; STEP];
            for group in (0..STEP).step_by(GROUP) {
                let window = &mut self.window;
                self.near.sieve_group::<S, WORDS>(
                    simd,
                    step + group,
                    #[inline(always)]
                    |heap| {
                        let (row, lane) = ((group + heap) % 16, (group + heap) & 48);
                        std::array::from_fn(|word| {
                            bytemuck::pod_read_unaligned(&sets[word / 2][row][lane + word % 2 * 8..][..8])
                        })
                    },
                    #[inline(always)]
                    |heap, least| {
                        let (at, index) = (step + group + heap, &mut indices[group + heap]);
                        if least < 8 * layout.planes && watched >> (group + heap) & 1 == 0 {
                            window.values[window.at + at] = window.common[(first as usize + heap) % 2][least % 256];
                            *index = least as Index;
                            return None;
                        }
                        *index = window.resolve(at, least as Index, judge);
                        Some(*index)
                    },
                );
            }
            self.band.append(simd, &indices);
        }
    }

    /// Turns 16 planes of the next `STEP` heaps into a set of 16 bytes for each: that of heap h is in row `h % 16`,
    /// from byte `h / 16 * 16`.
    #[inline(always)]
    fn transpose<S: Simd>(&mut self, simd: S, first_plane: usize, sets: &mut [[u8; WIDEST]; 16]) {
        for lane in (0..STEP).step_by(S::BYTES) {
            let mut rows = [simd.splat(0); 16];
            for (plane, row) in (first_plane..).zip(&mut rows) {
                if plane < self.window.layout.planes {
                    *row = simd.load(self.band.excluded(plane, self.band.position() + lane));
                }
            }
            for _ in 0..4 {
                let before = rows;
                for pair in 0..8 {
                    [rows[2 * pair], rows[2 * pair + 1]] = simd.interleave(before[pair], before[pair + 8]);
                }
            }
            for (row, bytes) in rows.into_iter().zip(sets.iter_mut()) {
                simd.store(row, &mut bytes[lane..]);
            }
        }
    }
}

impl Window {
    /// Settles a heap that is cold or watched, given the least index that the planes leave. Returns its true index.
    #[cold]
    #[inline(never)]
    fn resolve(&mut self, at: usize, index: Index, judge: &mut dyn Overrule) -> Index {
        let (heap, mask) = (self.heap + at as u64, self.layout.mask);
        let least = self.common[heap as usize % 2][usize::from(index.min(self.layout.first_cold()))];
        let candidate = if index < self.layout.first_cold() { least } else { self.candidate_from(at, least) };
        let value = judge.overrule(heap, candidate, &mut |ruled_out| self.candidate_from(at, ruled_out + 1));
        self.values[self.at + at] = value;
        mask.source_index(heap, value)
    }

    /// The least common value from `floor` on that no tap excludes.
    fn candidate_from(&mut self, at: usize, floor: Nimber) -> Nimber {
        let before = &self.values[self.at + at - self.halo..][..self.halo];
        // A rare source, or an equal split, adds a rare value, which does no harm.
        for (option, &(offset, value)) in self.options.iter_mut().zip(&self.taps) {
            *option = before[offset as usize] ^ value;
        }
        let common = self.layout.mask.common_words(self.heap + at as u64);
        // Only a word or two of the set matter, and a word on its own is made with vectors.
        let least = (floor & !63..=Nimber::MAX).step_by(64).find_map(|first| {
            let mut reached = !u64::MAX.unbounded_shl(floor.saturating_sub(first).into());
            with_simd!(self.kernel, |_| for &option in &self.options {
                reached |= 1u64.unbounded_shl((option ^ first).into());
            });
            let absent = common(first) & !reached;
            (absent != 0).then(|| first + absent.trailing_zeros() as Nimber)
        });
        least.unwrap_or(Nimber::MAX)
    }

    fn finish_block(&mut self) -> &[Nimber] {
        (self.at, self.heap) = (self.at + BLOCK, self.heap + BLOCK as u64);
        if self.at + BLOCK > self.values.len() {
            let kept = self.halo.max(BLOCK);
            self.values.copy_within(self.at - kept..self.at, 0);
            self.at = kept;
        }
        &self.values[self.at - BLOCK..self.at]
    }
}
