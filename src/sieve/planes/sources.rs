//! The planes of the latest heaps, which the taps read.
//!
//! A *position* counts heaps from the start of the *halo*, the earlier heaps that a stage is primed with.
//!
//! Each plane of each layer has a *row*, as long as the taps reach back in it. The rows lie end to end and all move
//! forward with the position, so that each grows into the bytes that the next has just left. Only what is still read
//! takes room in the cache.

use std::ops::Range;

use super::pairs::{FARTHEST, Load};
use super::{BLOCK, STEP, Step, as_bytes};
use crate::sieve::kernel::{Aligned, Simd, WIDEST};

/// The rows move back once they have come as far as their whole length, or this far.
const LEAST_SPAN: usize = 8 * BLOCK;

pub struct Sources {
    bytes: Aligned,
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
    /// Rows for `loads` into the planes `own`. Other planes may be written up to `delay` heaps late.
    pub fn new(planes: usize, own: &Range<usize>, distances: Vec<usize>, loads: &[Load], delay: usize) -> Self {
        let mut reaches = vec![vec![delay + FARTHEST; 1 + distances.len()]; planes];
        for load in loads {
            for source in
                own.clone().map(|target| target ^ usize::from(load.index / 8)).filter(|&source| source < planes)
            {
                reaches[source][load.layer] = reaches[source][load.layer].max(load.lag);
            }
        }
        let mut length = 0;
        let mut place = |&reach: &usize| {
            length += Aligned::stride(reach + STEP);
            length
        };
        let rows = reaches.iter().map(|layers| layers.iter().map(&mut place).collect()).collect();
        let span = length.max(LEAST_SPAN).next_multiple_of(BLOCK);
        Self { bytes: Aligned::zeroed(length + span + BLOCK + WIDEST), rows, distances, length, span, slid: 0 }
    }

    /// Where in `before` a load finds a plane.
    pub fn offset(&self, load: Load, plane: usize) -> usize {
        self.rows[plane][load.layer] - load.lag
    }

    /// The rows, as they lie at `position`.
    #[inline(always)]
    pub fn before(&self, position: usize) -> &[u8] {
        &self.bytes[position - self.slid..]
    }

    /// Empties a step that is not decided yet, so that the taps which reach into it find only the heaps before it.
    #[inline(always)]
    pub fn blank(&mut self, planes: Range<usize>, position: usize) {
        let bytes = &mut self.bytes[position - self.slid..];
        for row in &self.rows[planes] {
            bytes[row[0]..][..STEP].fill(0);
        }
    }

    /// Writes some planes of a step. Returns a bit for each heap that lies in no plane at all.
    #[inline(always)]
    pub fn write<S: Simd>(&mut self, simd: S, planes: Range<usize>, position: usize, step: &Step) -> u64 {
        let (bytes, indices) = (&mut self.bytes[..], as_bytes(step));
        let slid = self.slid;
        let place = |row: usize| row + position - slid;
        let mut cold = 0;
        for lane in (0..STEP).step_by(S::BYTES) {
            let indices = simd.load(&indices[lane..]);
            for (plane, row) in planes.clone().zip(&self.rows[planes.clone()]) {
                simd.store(simd.one_hot(indices, plane as u8), &mut bytes[place(row[0]) + lane..]);
            }
            cold |= simd.at_least(indices, simd.splat(8 * self.rows.len() as u8)) << lane;
        }
        for (layer, &distance) in (1..).zip(&self.distances) {
            for row in &self.rows[planes.clone()] {
                let (single, paired) = (place(row[0]), place(row[layer]));
                for lane in (0..STEP).step_by(S::BYTES) {
                    let both =
                        simd.or(simd.load(&bytes[single + lane..]), simd.load(&bytes[single + lane - distance..]));
                    simd.store(both, &mut bytes[paired + lane..]);
                }
            }
        }
        cold
    }

    /// Makes room for the block from `position`.
    pub fn make_room(&mut self, position: usize) {
        if position - self.slid >= self.span {
            self.bytes.copy_within(self.span..self.span + self.length, 0);
            self.slid += self.span;
        }
    }
}
