//! The sift: each split with one of the best parts marks the value that it reaches, which closes most values at once.

use std::ops::BitXor;

use bytemuck::Pod;

use super::seeker::{Code, Seeker};
use super::splits::{Parts, Row, SCATTERED_RUN, Splits, transpose};
use crate::game::{Nimber, Nimber16, VALUE_LIMIT};
use crate::sieve::kernel::Simd;

/// The runs that are read at a time. The fewest stay in the second-level cache.
const MIN_RUNS: usize = 16;
const MAX_RUNS: usize = 512;

/// The room for a sift in which the place of a value is a `T`.
#[derive(Default)]
pub struct Sift<T> {
    runs: Vec<Parts<T>>,
    transposed: Vec<Row>,
    /// A byte for each place, since storing one is several times as fast as setting a bit.
    marks: Vec<u8>,
}

impl<T: Pod + Default + BitXor<Output = T>> Sift<T> {
    /// With a mark for every place of this type, there are no bounds to check.
    const MARKS: usize =
        if size_of::<T>() == size_of::<Nimber16>() { 1 << Nimber16::BITS } else { VALUE_LIMIT as usize };

    /// Closes the values that these splits reach. All their runs are scattered.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, code: Code<S>, seekers: &mut [Seeker], splits: &Splits) {
        let (bound, band) = (code.bound() as usize, S::BYTES / size_of::<T>());
        self.marks.resize(Self::MARKS, 0);
        // Clearing and reading the marks should take little time beside making them.
        let at_a_time = (bound / SCATTERED_RUN).clamp(MIN_RUNS, MAX_RUNS);
        for runs in Vec::from_iter(0..splits.runs()).chunks(at_a_time) {
            self.runs.resize_with(self.runs.len().max(runs.len()), Parts::new);
            self.transposed.resize(self.runs.len() * S::BYTES, [0; _]);
            for (&run, parts) in runs.iter().zip(&mut self.runs) {
                splits.read(
                    run,
                    parts,
                    #[inline(always)]
                    |value| narrowed(code.place(value)),
                );
            }
            for (first, seekers) in (0..).step_by(band).zip(seekers.chunks_mut(band)) {
                for (parts, rows) in self.runs[..runs.len()].iter().zip(self.transposed.chunks_mut(S::BYTES)) {
                    transpose(simd, &parts.other[first..], &parts.starts, rows);
                }
                for (nth, seeker) in seekers.iter_mut().enumerate() {
                    self.marks[..bound].fill(0);
                    self.mark_options::<S>(runs.len(), nth);
                    seeker.close(simd, &self.marks[..bound]);
                }
            }
        }
    }

    /// For the heap that is `nth` of those whose other parts are transposed.
    #[inline(always)]
    fn mark_options<S: Simd>(&mut self, runs: usize, nth: usize) {
        let (marks, mut places) = (&mut self.marks[..Self::MARKS], [T::default(); SCATTERED_RUN]);
        for (parts, rows) in self.runs[..runs].iter().zip(self.transposed.chunks(S::BYTES)) {
            let rows = &rows[nth * size_of::<T>()..][..size_of::<T>()];
            for (split, place) in places.iter_mut().enumerate() {
                let other = rows.iter().rev().fold(0, |other, row| other << 8 | Nimber::from(row[split]));
                *place = parts.own[split] ^ narrowed(other);
            }
            // A load may wait for the address of every store before it, so many places are loaded before any is marked.
            for bytes in bytemuck::cast_slice(&places).as_chunks::<64>().0 {
                for word in bytemuck::pod_read_unaligned::<[u64; 8]>(bytes) {
                    for shift in (0..64).step_by(8 * size_of::<T>()) {
                        marks[(word >> shift) as usize % Self::MARKS] = 1;
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn narrowed<T: Pod>(value: Nimber) -> T {
    bytemuck::pod_read_unaligned(&value.to_le_bytes()[..size_of::<T>()])
}
