//! Taps too long for planes. They read the history, and each index that they exclude is listed by itself.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{BLOCK, Correct, Exclusion, Grid, PLANES_PER_BYTE, STEP, bytes_from};
use crate::Result;
use crate::game::{HeapValue, Nimber16};
use crate::ranges::cut_at_multiples;
use crate::sieve::history::{CHUNK, Chunk, ValueSource};
use crate::sieve::kernel::{Kernel, Simd, ones, with_simd};
use crate::sieve::mask::Index;
use crate::sieve::taps::Tap;

/// A range is cut short once it has this many exclusions, to bound their memory.
const MAX_EXCLUSIONS: usize = 1 << 18;

/// The long taps, with what they read for one range of heaps.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LongTaps {
    taps: Vec<TapSources>,
    /// The heaps whose candidate was overruled, with their values. Given these, the short taps replay the sequence.
    pub corrections: Vec<HeapValue>,
}

#[derive(Clone, Serialize, Deserialize)]
struct TapSources {
    tap: Tap,
    first_chunk: u64,
    chunks: Vec<Chunk>,
}

impl TapSources {
    /// The chunk that a heap reads, and the place in it.
    #[inline(always)]
    fn source(&self, heap: u64) -> (&Chunk, usize) {
        let source = heap - self.tap.lag;
        (&self.chunks[(source / CHUNK - self.first_chunk) as usize], (source % CHUNK) as usize)
    }
}

impl LongTaps {
    /// Adds taps, and fetches their sources for `heaps`, which must be known already.
    pub fn fetch(&mut self, taps: &[Tap], past: &dyn ValueSource, heaps: &Range<u64>) -> Result<()> {
        for &tap in taps {
            let indices = (heaps.start - tap.lag) / CHUNK..(heaps.end - tap.lag).div_ceil(CHUNK);
            let chunks = indices.clone().map(|index| past.chunk(index)).collect::<Result<_>>()?;
            self.taps.push(TapSources { tap, first_chunk: indices.start, chunks });
        }
        Ok(())
    }

    /// Drops the taps below a lag.
    pub fn keep_from(&mut self, lag: u64) {
        self.taps.retain(|sources| sources.tap.lag >= lag);
    }

    /// What the taps exclude in the planes, in order, for whole blocks of `heaps`. Returns the end of those blocks too.
    pub fn exclusions(&self, kernel: Kernel, grid: &Grid, heaps: Range<u64>) -> (Vec<Exclusion>, u64) {
        let (mut exclusions, mut sets) = (Vec::new(), [const { Vec::new() }; BLOCK / STEP]);
        for first in heaps.clone().step_by(BLOCK) {
            if exclusions.len() >= MAX_EXCLUSIONS {
                return (exclusions, first);
            }
            with_simd!(kernel, |simd| for sources in &self.taps {
                exclude(simd, sources, grid, first, &mut sets);
            });
            for (first, planes) in (first..).step_by(STEP).zip(&mut sets).filter(|(_, planes)| !planes.is_empty()) {
                for (at, heap) in (first..).take(STEP).enumerate() {
                    for (plane, set) in (0..).zip(&*planes).filter(|(_, set)| set[at] != 0) {
                        let indices = ones(set[at].into()).map(|bit| 8 * plane + bit as Index);
                        exclusions.extend(indices.map(|index| Exclusion { heap, index }));
                    }
                }
                planes.clear();
            }
        }
        (exclusions, heaps.end)
    }

    fn reach(&self, heap: u64, value: Nimber16) -> bool {
        self.taps.iter().any(|sources| {
            let (chunk, at) = sources.source(heap);
            chunk.least_xor(sources.tap.value) <= value && chunk.narrow()[at] ^ sources.tap.value == value
        })
    }
}

/// Adds what one tap excludes in the block from `first` to the planes of each step. Most steps have none, and stay empty.
#[inline(always)]
fn exclude<S: Simd>(simd: S, sources: &TapSources, grid: &Grid, first: u64, sets: &mut [Vec<[u8; STEP]>]) {
    let (Tap { lag, value }, mask, first_cold) = (sources.tap, grid.mask, 8 * grid.planes() as Index);
    let limit = mask.common_value(0, first_cold).max(mask.common_value(1, first_cold));
    // A burst's taps have values so high that only another burst brings them below the limit.
    if [first, first + BLOCK as u64 - 1].iter().all(|&heap| sources.source(heap).0.least_xor(value) >= limit) {
        return;
    }
    let mut block = [0; BLOCK];
    for run in cut_at_multiples(first - lag..first - lag + BLOCK as u64, CHUNK) {
        let ((chunk, at), len) = (sources.source(run.start + lag), (run.end - run.start) as usize);
        block[(run.start + lag - first) as usize..][..len].copy_from_slice(&chunk.narrow()[at..][..len]);
    }
    for (sources, planes) in block.as_chunks::<STEP>().0.iter().zip(sets) {
        if sources.iter().fold(Nimber16::MAX, |least, source| least.min(source ^ value)) >= limit {
            continue;
        }
        let mut step = [0; STEP];
        for (at, (index, source)) in step.iter_mut().zip(sources).enumerate() {
            // Any heap of this parity but 0 will do, and one that fits a byte compiles to vectors.
            *index = mask.source_index(u64::from((first as u8 ^ at as u8) | 2), source ^ value);
        }
        planes.resize(grid.planes(), [0; STEP]);
        for (least, planes) in (0..).step_by(8 * PLANES_PER_BYTE).zip(planes.chunks_mut(PLANES_PER_BYTE)) {
            let indices = bytes_from(&step, least);
            for (plane, set) in (0..).zip(planes) {
                for lane in (0..STEP).step_by(S::BYTES) {
                    let excluded = simd.one_hot(simd.load(&indices[lane..]), plane);
                    simd.store(simd.or(simd.load(&set[lane..]), excluded), &mut set[lane..]);
                }
            }
        }
    }
}

impl Correct for LongTaps {
    fn correct(&mut self, heap: u64, candidate: Nimber16, next: &mut dyn FnMut(Nimber16) -> Nimber16) -> Nimber16 {
        let mut value = candidate;
        while value < Nimber16::MAX && self.reach(heap, value) {
            value = next(value);
        }
        if value != candidate {
            self.corrections.push(HeapValue { heap, value: value.into() });
        }
        value
    }
}
