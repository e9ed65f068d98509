//! The sweep: the runs come round and round, one each *tick*, until every heap of the group is done.

use super::GROUP;
use super::seeker::{Code, Goal, Seeker};
use super::splits::{Parts, RUN, Row, SCATTERED_RUN, Splits, transpose};
use crate::game::Nimber;
use crate::sieve::kernel::{Simd, WIDEST, ones};

/// The vectors whose lanes share one bit for their hits.
const FOLDED: usize = 4;
/// For a heap that is done.
const NEVER: usize = usize::MAX;

/// Sweeps the splits for values that take `P` bytes. Returns the ticks of all heaps together.
pub fn sweep<S: Simd, const P: usize, const RIDERS: bool>(
    simd: S,
    code: Code<S>,
    goal: Goal,
    seekers: &mut [Seeker],
    splits: &Splits,
) -> usize {
    simd.enter(
        #[inline(always)]
        || Sweep::<S, P, RIDERS>::new(simd, code, goal, seekers).run(splits),
    )
}

struct Sweep<'a, S, const P: usize, const RIDERS: bool> {
    simd: S,
    code: Code<S>,
    goal: Goal<'a>,
    seekers: &'a mut [Seeker],
    tick: usize,
    /// For each vector of heaps, a bit for each that is not done.
    seeking: [u64; GROUP / 16],
    /// For each heap, the tick before which it is to be reviewed, and the least of those.
    due: [usize; GROUP],
    next_due: usize,
    /// Rows with a bit for each lane in which a split reaches what its slot seeks, and the offset of each row's heap.
    hits: Vec<u8>,
    offsets: [usize; GROUP],
    /// The bytes of `hits` that are not 0.
    places: Vec<u16>,
}

impl<'a, S: Simd, const P: usize, const RIDERS: bool> Sweep<'a, S, P, RIDERS> {
    fn new(simd: S, code: Code<S>, goal: Goal<'a>, seekers: &'a mut [Seeker]) -> Self {
        let bytes = GROUP * RUN / FOLDED / 8 + WIDEST;
        let (hits, places) = (vec![0; bytes], vec![0; bytes]);
        let (seeking, due, offsets) = ([0; _], [NEVER; _], [0; _]);
        Self { simd, code, goal, seekers, tick: 0, seeking, due, next_due: 0, hits, offsets, places }
    }

    #[inline(always)]
    fn run(mut self, splits: &Splits) -> usize {
        for (offset, seeker) in self.seekers.iter_mut().enumerate() {
            seeker.begin(self.code, &self.goal);
            self.due[offset] = 0;
            self.seeking[offset / S::BYTES] |= 1 << (offset % S::BYTES);
        }
        let (mut planes, mut ticks): ([Parts<u8>; P], _) = (std::array::from_fn(|_| Parts::new()), 0);
        let mut transposed = [[[0; _]; _]; P];
        loop {
            let seeking = self.review();
            if seeking == 0 {
                return ticks;
            }
            let run = self.tick % splits.runs();
            splits.read(
                run,
                &mut planes[0],
                #[inline(always)]
                |value| Code::<S>::first_byte(Code::<S>::slot(value), if RIDERS { Code::<S>::tag(value) } else { 0 }),
            );
            for (byte, plane) in planes[1..].iter_mut().enumerate() {
                splits.read(
                    run,
                    plane,
                    #[inline(always)]
                    |value| (Code::<S>::tag(value) >> (8 * byte)) as u8,
                );
            }
            if !planes[0].starts.is_empty() {
                self.meet_scattered(&planes, &mut transposed);
            } else if S::ACCUMULATORS > 8 && self.seekers.len() > 2 * S::BYTES {
                self.meet_neighbours::<4>(&planes);
            } else {
                self.meet_neighbours::<2>(&planes);
            }
            self.tick += 1;
            ticks += seeking;
        }
    }

    /// Returns how many heaps are not done.
    #[inline(always)]
    fn review(&mut self) -> usize {
        if self.next_due <= self.tick {
            self.next_due = NEVER;
            for (first, seeking) in (0..GROUP).step_by(S::BYTES).zip(&mut self.seeking) {
                for offset in ones(*seeking).map(|nth| first + nth) {
                    if self.due[offset] <= self.tick {
                        let due = self.seekers[offset].review(self.code, &self.goal, self.tick);
                        *seeking ^= u64::from(due.is_none()) << (offset - first);
                        self.due[offset] = due.unwrap_or(NEVER);
                    }
                    self.next_due = self.next_due.min(self.due[offset]);
                }
            }
        }
        self.seeking.iter().map(|seeking| seeking.count_ones() as usize).sum()
    }

    /// `N` heaps that are a vector apart share their loads.
    #[inline(always)]
    fn meet_neighbours<const N: usize>(&mut self, planes: &[Parts<u8>; P]) {
        for band in (0..GROUP).step_by(N * S::BYTES) {
            let (seeking, mut rows): ([u64; N], _) =
                (std::array::from_fn(|nth| self.seeking[band / S::BYTES + nth]), 0);
            for lane in ones(seeking.iter().fold(0, |any, seeking| any | seeking)) {
                let (offset, is_seeking) = (band + lane, |&nth: &usize| seeking[nth] >> lane & 1 == 1);
                if (0..N).filter(is_seeking).count() > N / 2 {
                    self.look_up::<N, RUN>(offset, planes, |byte| &planes[byte].other[offset..], rows);
                    rows += N;
                    continue;
                }
                for offset in (0..N).filter(is_seeking).map(|nth| offset + nth * S::BYTES) {
                    self.look_up::<1, RUN>(offset, planes, |byte| &planes[byte].other[offset..], rows);
                    rows += 1;
                }
            }
            self.strike::<RUN>(planes, rows);
        }
    }

    /// The other parts of one part are neighbours, so those of a vector of heaps are loaded and transposed.
    #[inline(always)]
    fn meet_scattered(&mut self, planes: &[Parts<u8>; P], others: &mut [[Row; WIDEST]; P]) {
        for band in (0..GROUP).step_by(S::BYTES) {
            let seeking = self.seeking[band / S::BYTES];
            if seeking == 0 {
                continue;
            }
            for (plane, others) in planes.iter().zip(&mut *others) {
                transpose(self.simd, &plane.other[band..], &plane.starts, others);
            }
            for (row, lane) in ones(seeking).enumerate() {
                self.look_up::<1, SCATTERED_RUN>(band + lane, planes, |byte| &others[byte][lane], row);
            }
            self.strike::<SCATTERED_RUN>(planes, seeking.count_ones() as usize);
        }
    }

    /// Fills `N` rows of hits, for the heap at `offset` and those whose other parts start a vector later each.
    #[inline(always)]
    fn look_up<'b, const N: usize, const SPLITS: usize>(
        &mut self,
        offset: usize,
        planes: &[Parts<u8>; P],
        other_parts: impl Fn(usize) -> &'b [u8],
        row: usize,
    ) {
        let (simd, mut other) = (self.simd, [&[][..]; P]);
        for (byte, other) in other.iter_mut().enumerate() {
            *other = &other_parts(byte)[..SPLITS + (N - 1) * S::BYTES];
        }
        let hits = &mut self.hits[row * SPLITS / FOLDED / 8..][..N * SPLITS / FOLDED / 8];

        let mut tables = [[simd.table(&self.seekers[0].codes[0]); P]; N];
        let mut others = [[simd.splat(0); P]; N];
        for nth in 0..N {
            self.offsets[row + nth] = offset + nth * S::BYTES;
            let seeker = &self.seekers[(offset + nth * S::BYTES).min(self.seekers.len() - 1)];
            for byte in 0..P {
                tables[nth][byte] = simd.table(&seeker.codes[byte]);
                others[nth][byte] = simd.load(&other[byte][nth.saturating_sub(1) * S::BYTES..]);
            }
        }
        for step in 0..SPLITS / FOLDED / S::BYTES {
            let mut least = [simd.splat(u8::MAX); N];
            for vector in 0..FOLDED {
                let (at, mut owns) = ((FOLDED * step + vector) * S::BYTES, [simd.splat(0); P]);
                for nth in 1..N {
                    others[nth - 1] = others[nth];
                }
                for byte in 0..P {
                    owns[byte] = simd.load(&planes[byte].own[at..]);
                    others[N - 1][byte] = simd.load(&other[byte][at + (N - 1) * S::BYTES..]);
                }
                for nth in 0..N {
                    let (slots, mut differences) = (simd.xor(owns[0], others[nth][0]), simd.splat(0));
                    for byte in usize::from(!RIDERS)..P {
                        let tags = simd.xor(owns[byte], others[nth][byte]);
                        differences = simd.or(differences, simd.xor(tags, simd.look_up(tables[nth][byte], slots)));
                    }
                    least[nth] = simd.min(least[nth], differences);
                }
            }
            for nth in 0..N {
                let lanes = simd.equal(least[nth], simd.splat(0)).to_le_bytes();
                hits[(nth * SPLITS / FOLDED + step * S::BYTES) / 8..][..S::BYTES / 8]
                    .copy_from_slice(&lanes[..S::BYTES / 8]);
            }
        }
    }

    /// Tells the seekers of the hits in so many rows.
    #[inline(always)]
    fn strike<const SPLITS: usize>(&mut self, planes: &[Parts<u8>; P], rows: usize) {
        let (simd, end) = (self.simd, rows * SPLITS / FOLDED / 8);
        self.hits[end..end + WIDEST].fill(0);
        // First a list, so that no strike waits for a branch that depends on the one before.
        let mut count = 0;
        for first in (0..end).step_by(WIDEST) {
            let mut empty = 0;
            for at in (0..WIDEST).step_by(S::BYTES) {
                empty |= simd.equal(simd.load(&self.hits[first + at..]), simd.splat(0)) << at;
            }
            let mut places = !empty;
            loop {
                self.places[count] = (first + places.trailing_zeros() as usize) as u16;
                count += usize::from(places != 0);
                places &= places.wrapping_sub(1);
                if places == 0 {
                    break;
                }
            }
        }
        let mut others = [&[][..]; P];
        for byte in 0..P {
            others[byte] = &planes[byte].other[..planes[0].other.len()];
        }
        for &place in &self.places[..count] {
            let (first, mut lanes) = (8 * usize::from(place), self.hits[usize::from(place)]);
            let offset = self.offsets[first / (SPLITS / FOLDED)];
            while lanes != 0 && self.due[offset] != NEVER {
                let (bit, seeker) =
                    (first % (SPLITS / FOLDED) + lanes.trailing_zeros() as usize, &mut self.seekers[offset]);
                lanes &= lanes - 1;
                let (mut options, mut sought) = ([(0, 0); FOLDED], 0u32);
                for (vector, option) in options.iter_mut().enumerate() {
                    let split = (bit / S::BYTES * FOLDED + vector) * S::BYTES + bit % S::BYTES;
                    let other = offset + if SPLITS == RUN { split } else { planes[0].starts[split] };
                    let byte = |byte: usize| planes[byte].own[split % RUN] ^ others[byte][other];
                    let slot = usize::from(byte(0)) % S::SLOTS;
                    let riders = if RIDERS { Nimber::from(byte(0)) / S::SLOTS as Nimber } else { 0 };
                    *option = (slot, (1..P).rev().fold(riders, |tag, place| tag << 8 | Nimber::from(byte(place))));
                    sought |= u32::from(seeker.codes[1][slot] == byte(1)) << vector;
                }
                while sought != 0 {
                    let (slot, tag) = options[sought.trailing_zeros() as usize % FOLDED];
                    if seeker.strike(self.code, &self.goal, slot, tag, self.tick) {
                        (self.due[offset], self.next_due) = (0, 0);
                    }
                    sought &= sought - 1;
                }
            }
        }
    }
}
