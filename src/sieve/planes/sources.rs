//! The planes of the latest heaps, which the taps read.
//!
//! A *position* counts heaps from the start of the *halo*, the earlier heaps that a tile is primed with.
//!
//! Each plane of each layer has a *row*, as long as the taps reach back in it. The rows lie end to end and all move
//! forward with the position, so that each grows into the bytes that the next has just left. Only what is still read
//! takes room in the cache.

use std::ops::Range;

use super::pairs::{FARTHEST, Load};
use super::{BLOCK, PLANES_PER_BYTE, STEP, Step, bytes_from};
use crate::sieve::kernel::{Aligned, Simd, WIDEST};
use crate::sieve::mask::Index;

/// The rows move back once they have come as far as their whole length, or this far.
const MIN_SPAN: usize = 8 * BLOCK;

pub struct Sources {
    bytes: Aligned,
    /// The planes that have rows, and the places among them of those that the loads lead into.
    pub planes: Range<usize>,
    own: Range<usize>,
    /// By plane, and then by layer: where a row ends in `before`.
    rows: Vec<Vec<usize>>,
    /// The distance of each layer of paired planes.
    distances: Vec<usize>,
    /// That of all the rows.
    length: usize,
    span: usize,
    /// How far they have moved back.
    slid: usize,
}

impl Sources {
    /// Rows of `planes`, for `loads` into the planes `own`. They may be written up to `delay` heaps late.
    pub fn new(planes: Range<usize>, own: &Range<usize>, distances: Vec<usize>, loads: &[Load], delay: usize) -> Self {
        let mut reaches = vec![vec![delay + FARTHEST; 1 + distances.len()]; planes.len()];
        for load in loads {
            for source in own.clone().map(|target| load.source_plane(target)).filter(|source| planes.contains(source)) {
                let reach = &mut reaches[source - planes.start][load.layer];
                *reach = load.lag.max(*reach);
            }
        }
        let mut length = 0;
        let mut place = |&reach: &usize| {
            length += Aligned::stride(reach + STEP);
            length
        };
        let rows = reaches.iter().map(|layers| layers.iter().map(&mut place).collect()).collect();
        let span = length.max(MIN_SPAN).next_multiple_of(BLOCK);
        let (bytes, own) =
            (Aligned::zeroed(length + span + BLOCK + WIDEST), own.start - planes.start..own.end - planes.start);
        Self { bytes, planes, own, rows, distances, length, span, slid: 0 }
    }

    /// Where in `before` a load finds a plane.
    pub fn offset(&self, load: Load, plane: usize) -> usize {
        self.rows[plane - self.planes.start][load.layer] - load.lag
    }

    /// The rows, as they lie at `position`.
    #[inline(always)]
    pub fn before(&self, position: usize) -> &[u8] {
        &self.bytes[position - self.slid..]
    }

    /// Empties a step that is not decided yet, so that the taps which reach into it find only the heaps before it.
    #[inline(always)]
    pub fn blank(&mut self, position: usize) {
        let bytes = &mut self.bytes[position - self.slid..];
        for row in &self.rows[self.own.clone()] {
            bytes[row[0]..][..STEP].fill(0);
        }
    }

    /// Writes a step, given the index of each heap.
    #[inline(always)]
    pub fn write<S: Simd>(&mut self, simd: S, position: usize, step: &Step) {
        let bytes = &mut self.bytes[..];
        let slid = self.slid;
        let place = |row: usize| row + position - slid;
        for (first, rows) in self.planes.clone().step_by(PLANES_PER_BYTE).zip(self.rows.chunks(PLANES_PER_BYTE)) {
            let indices = bytes_from(step, 8 * first as Index);
            for lane in (0..STEP).step_by(S::BYTES) {
                let indices = simd.load(&indices[lane..]);
                for (plane, row) in (0..).zip(rows) {
                    simd.store(simd.one_hot(indices, plane), &mut bytes[place(row[0]) + lane..]);
                }
            }
        }
        for (layer, &distance) in (1..).zip(&self.distances) {
            for row in &self.rows {
                let (single, paired) = (place(row[0]), place(row[layer]));
                for lane in (0..STEP).step_by(S::BYTES) {
                    let both =
                        simd.or(simd.load(&bytes[single + lane..]), simd.load(&bytes[single + lane - distance..]));
                    simd.store(both, &mut bytes[paired + lane..]);
                }
            }
        }
    }

    /// Makes room for the block from `position`.
    pub fn make_room(&mut self, position: usize) {
        if position - self.slid >= self.span {
            self.bytes.copy_within(self.span..self.span + self.length, 0);
            self.slid += self.span;
        }
    }
}
