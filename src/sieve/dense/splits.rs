//! The far splits of a group of heaps, in *runs* that are read once for all of them.

use std::ops::Range;

use bytemuck::Pod;

use super::GROUP;
use crate::game::{Game, Leaves, Nimber};
use crate::sieve::Mask;
use crate::sieve::chunk::{CHUNK, Slice, with_values};
use crate::sieve::history::History;
use crate::sieve::kernel::{Simd, WIDEST};

/// The splits of each heap in a run of neighbouring parts, and in a run of scattered parts.
pub const RUN: usize = 1024;
pub const SCATTERED_RUN: usize = 256;
/// With so many rare heaps among its parts, a run of neighbours is the quicker way to sweep them.
const MIN_RARE_IN_RUN: usize = RUN / 10;

/// One byte of the other part of each split in a scattered run.
pub type Row = [u8; SCATTERED_RUN];

/// Every value that is known, without a search for its chunk.
pub struct Known<'a> {
    chunks: Vec<Slice<'a>>,
    pub heaps: usize,
    /// A power of two above every value, and so above the xor of any two.
    pub bound: Nimber,
}

impl<'a> Known<'a> {
    pub fn new(history: &'a History) -> Self {
        let chunks = Vec::from_iter(history.chunks_from(0).map(|(_, chunk)| chunk.values()));
        assert_eq!(chunks.len() as u64, history.len().div_ceil(CHUNK), "shortlists need every value");
        let bits = history.chunks_from(0).fold(0, |bits, (_, chunk)| bits | chunk.bits());
        Self { chunks, heaps: history.len() as usize, bound: (bits + 1).next_power_of_two() }
    }

    #[inline(always)]
    pub fn value(&self, heap: usize) -> Nimber {
        with_values!(self.chunks[heap / CHUNK as usize], |values| values[heap % CHUNK as usize].into())
    }

    /// Writes the codes of the values from some heap on.
    #[inline(always)]
    fn read<T>(&self, mut heap: usize, mut codes: &mut [T], code: impl Fn(Nimber) -> T) {
        assert!(heap + codes.len() <= self.heaps, "the parts are known");
        while !codes.is_empty() {
            let place = heap % CHUNK as usize;
            let (now, later) = codes.split_at_mut(codes.len().min(CHUNK as usize - place));
            with_values!(self.chunks[heap / CHUNK as usize], |values| {
                for (out, &value) in now.iter_mut().zip(&values[place..]) {
                    *out = code(value.into());
                }
            });
            (heap, codes) = (heap + now.len(), later);
        }
    }
}

/// A run's parts, in some code of values that is linear over xor. Split i of the heap at some offset in the group has
/// the code `own[i] ^ other[starts[i] + offset]`. For neighbouring parts, `starts` is empty and stands for 0, 1, 2...
#[repr(C, align(64))]
pub struct Parts<T> {
    pub own: [T; RUN],
    pub other: Vec<T>,
    pub starts: Vec<usize>,
}

impl<T: Copy + Default> Parts<T> {
    pub fn new() -> Self {
        Self { own: [T::default(); _], other: Vec::new(), starts: Vec::new() }
    }

    /// Puts the other parts of some heaps at a place.
    #[inline(always)]
    fn read_other(&mut self, place: usize, known: &Known, heaps: Range<usize>, code: impl Fn(Nimber) -> T) {
        self.other.resize(self.other.len().max(place + heaps.len()), T::default());
        known.read(heaps.start, &mut self.other[place..][..heaps.len()], code);
    }
}

/// Makes row h of byte h of the codes from each start on, for a vector of h.
#[inline(always)]
pub fn transpose<S: Simd, T: Pod>(simd: S, codes: &[T], starts: &[usize], rows: &mut [Row]) {
    let rows = &mut rows[..S::BYTES];
    for (column, starts) in (0..SCATTERED_RUN).step_by(16).zip(starts.as_chunks::<16>().0) {
        let mut vectors = [simd.splat(0); 16];
        for (vector, &start) in vectors.iter_mut().zip(starts) {
            *vector = simd.load(bytemuck::cast_slice(&codes[start..]));
        }
        for _ in 0..4 {
            let before = vectors;
            for nth in 0..8 {
                [vectors[2 * nth], vectors[2 * nth + 1]] = simd.interleave(before[nth], before[nth + 8]);
            }
        }
        for (row, vector) in vectors.into_iter().enumerate() {
            let mut lanes = [0; WIDEST];
            simd.store(vector, &mut lanes);
            for lane in (0..S::BYTES).step_by(16) {
                rows[lane + row][column..column + 16].copy_from_slice(&lanes[lane..lane + 16]);
            }
        }
    }
}

/// Splits of what the first heap of a group has left after one take, and of the heaps after it.
#[derive(Clone, Copy)]
enum Run {
    /// One part is each of `RUN` from this on.
    Neighbours { rest: usize, part: usize },
    /// One part is each of `SCATTERED_RUN` from this place on in `Splits::parts`.
    Scattered { rest: usize, place: usize },
}

/// Some far splits of each heap of a group. Some come twice, and near ones may come too.
pub struct Splits<'a> {
    known: &'a Known<'a>,
    /// In the order of their use.
    runs: Vec<Run>,
    /// Those of the scattered runs, in order.
    parts: Vec<usize>,
}

impl<'a> Splits<'a> {
    /// Every far split of the group from `first`.
    pub fn all(game: &Game, known: &'a Known, first: usize) -> Self {
        let mut runs = Vec::new();
        for rest in rests(game, first) {
            let parts = least_far_part(known, first)..(rest + GROUP) / 2 + 1;
            runs.extend(parts.step_by(RUN).map(|part| Run::Neighbours { rest, part }));
        }
        Self { known, runs: scatter(&runs), parts: Vec::new() }
    }

    /// Every one that has one of these parts, which are in order.
    pub fn with_parts(game: &Game, known: &'a Known, first: usize, mut parts: Vec<usize>) -> Self {
        parts.drain(..parts.partition_point(|&part| part < least_far_part(known, first)));
        let mut runs = Vec::new();
        for rest in rests(game, first) {
            // A larger one leaves only near splits.
            let places = 0..parts.partition_point(|&part| part < rest);
            runs.extend(places.step_by(SCATTERED_RUN).map(|place| Run::Scattered { rest, place }));
        }
        Self { known, runs, parts }
    }

    /// The same, and with all their neighbours where they are crowded.
    pub fn to_sweep(game: &Game, known: &'a Known, first: usize, parts: &[usize]) -> Self {
        let (far, mut lone, mut runs) = (least_far_part(known, first), Vec::new(), Vec::new());
        let parts = &parts[parts.partition_point(|&part| part < far)..];
        for parts in parts.chunk_by(|one, next| (one - far) / RUN == (next - far) / RUN) {
            let part = parts[0] - (parts[0] - far) % RUN;
            if parts.len() < MIN_RARE_IN_RUN || part + RUN + game.longest_take() as usize > known.heaps {
                lone.extend(parts);
            } else {
                runs.extend(rests(game, first).map(|rest| Run::Neighbours { rest, part }));
            }
        }
        let splits = Self::with_parts(game, known, first, lone);
        runs.extend(&splits.runs);
        Self { runs: scatter(&runs), ..splits }
    }

    pub fn runs(&self) -> usize {
        self.runs.len()
    }

    #[inline(always)]
    pub fn read<T: Copy + Default>(&self, run: usize, parts: &mut Parts<T>, code: impl Fn(Nimber) -> T + Copy) {
        parts.starts.clear();
        let (rest, place) = match self.runs[run] {
            Run::Scattered { rest, place } => (rest, place),
            Run::Neighbours { rest, part } => {
                self.known.read(part, &mut parts.own, code);
                parts.own.reverse();
                let least = rest - (part + RUN - 1);
                return parts.read_other(0, self.known, least..least + RUN + GROUP - 1, code);
            }
        };
        let last = self.parts.partition_point(|&heap| heap < rest) - 1;
        // Where the other parts of two parts overlap, they are read together.
        let (mut filled, mut unread) = (0, 0..0);
        for split in 0..SCATTERED_RUN {
            let part = self.parts[last.min(place + SCATTERED_RUN - 1 - split)];
            let least = rest - part;
            if least > unread.end {
                parts.read_other(filled, self.known, unread.clone(), code);
                (filled, unread.start) = (filled + unread.len(), least);
            }
            unread.end = least + GROUP;
            parts.own[split] = code(self.known.value(part));
            parts.starts.push(filled + least - unread.start);
        }
        parts.read_other(filled, self.known, unread, code);
    }
}

/// What a heap has left to split after each take.
pub fn rests(game: &Game, heap: usize) -> impl Iterator<Item = usize> + Clone {
    game.takes(Leaves::TwoHeaps).map(move |take| heap - take as usize)
}

fn scatter(runs: &[Run]) -> Vec<Run> {
    scattered(runs.len()).map(|run| runs[run]).collect()
}

/// From this smaller part on, the other part is known for every heap of the group from `first`.
pub fn least_far_part(known: &Known, first: usize) -> usize {
    // So the near splits fill whole vectors.
    (first + GROUP - known.heaps).next_multiple_of(128) + 1
}

/// Each of so many runs once, by steps of about the golden section of their number. Values drift, so neighbouring
/// splits reach much the same ones. Runs from all over the heap reach the last few several times sooner.
pub fn scattered(count: usize) -> impl Iterator<Item = usize> {
    let mut step = (count as f64 * 0.381_966) as usize;
    while greatest_common_divisor(step, count) > 1 {
        step += 1;
    }
    (0..count).map(move |nth| nth * step % count)
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// The rare heaps. They follow from the values and the mask alone, so a mask that is out of date is slow at worst.
#[derive(Default)]
pub struct RareParts {
    pub mask: Option<Mask>,
    /// In order, and without heap 0, which is no part.
    pub heaps: Vec<usize>,
    /// The heaps below this have been looked at.
    classed: usize,
}

impl RareParts {
    /// The values must agree with those of earlier calls.
    pub fn update(&mut self, mask: Option<Mask>, known: &Known) {
        if mask != self.mask || known.heaps < self.classed {
            *self = Self { mask, ..Self::default() };
        }
        let Some(mask) = mask else { return };
        for heap in self.classed.max(1)..known.heaps {
            if !mask.is_common(heap as u64, known.value(heap)) {
                self.heaps.push(heap);
            }
        }
        self.classed = known.heaps;
    }

    pub fn count_below(&self, limit: usize) -> usize {
        self.heaps.partition_point(|&heap| heap < limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_run_comes_once() {
        for count in 0..500 {
            let mut runs = Vec::from_iter(scattered(count));
            runs.sort_unstable();
            assert!(runs.into_iter().eq(0..count), "{count}");
        }
    }
}
