//! The values that one heap still seeks.
//!
//! A value is a *slot* and a *tag*, both linear over xor. The tag is its high bits, so the values of a slot are in the
//! order of their tags. Each slot seeks its least open value, and a shuffle looks up a vector of splits in all slots.

use std::hint::select_unpredictable;
use std::marker::PhantomData;

use smallvec::SmallVec;

use super::{Listed, MAX_PROVED, Shortlist};
use crate::game::Nimber;
use crate::sieve::kernel::{MAX_SLOTS, Simd};

/// The most bytes of a value.
const MAX_BYTES: usize = 4;
/// What an empty slot seeks.
const NO_VALUE: Nimber = Nimber::MAX;

/// How a kernel codes the values below a bound.
#[derive(Clone, Copy)]
pub struct Code<S> {
    tag_bits: u32,
    kernel: PhantomData<S>,
}

impl<S: Simd> Code<S> {
    const SLOT_BITS: u32 = S::SLOTS.ilog2();

    pub fn new(bound: Nimber) -> Self {
        Self { tag_bits: bound.max(MAX_SLOTS as Nimber).ilog2() - Self::SLOT_BITS, kernel: PhantomData }
    }

    pub fn bound(self) -> Nimber {
        1 << (self.tag_bits + Self::SLOT_BITS)
    }

    /// Whether the tag is a byte and a few bits, which ride in the slot's byte. A shuffle ignores them there.
    pub fn has_riders(self) -> bool {
        (9..=8 + MAX_SLOTS.ilog2() - Self::SLOT_BITS).contains(&self.tag_bits)
    }

    /// The bytes of a value: its slot, and then those of its tag.
    pub fn bytes(self) -> usize {
        if self.has_riders() { 2 } else { 1 + self.tag_bits.div_ceil(8).max(1) as usize }
    }

    #[inline(always)]
    pub fn first_byte(slot: Nimber, tag: Nimber) -> u8 {
        (slot | tag >> 8 << Self::SLOT_BITS) as u8
    }

    #[inline(always)]
    pub fn tag(value: Nimber) -> Nimber {
        value >> Self::SLOT_BITS
    }

    /// The tag is mixed in, or values that are hard to reach for the same reason would crowd into one slot.
    #[inline(always)]
    pub fn slot(value: Nimber) -> Nimber {
        let tag = Self::tag(value);
        (value ^ tag ^ tag >> 3) % S::SLOTS as Nimber
    }

    #[inline(always)]
    pub fn value(slot: Nimber, tag: Nimber) -> Nimber {
        let high = tag << Self::SLOT_BITS;
        high | (slot ^ Self::slot(high))
    }

    /// Where a value is in a table that has them slot by slot.
    #[inline(always)]
    pub fn place(self, value: Nimber) -> u32 {
        Self::slot(value) << self.tag_bits | Self::tag(value)
    }

    /// By place, a bit for each value that is a member.
    pub fn set(self, is_member: impl Fn(Nimber) -> bool) -> Vec<u64> {
        let mut words = vec![0; self.bound() as usize / 64];
        for value in 0..self.bound() {
            words[self.place(value) as usize / 64] |= u64::from(is_member(value)) << (self.place(value) % 64);
        }
        words
    }
}

/// Which values a sweep is to decide, and when it has.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    /// With a mask, the set of either its common values or its rare ones, at even heaps and at odd heaps.
    pub class: Option<&'a [Vec<u64>; 2]>,
    /// A heap is done once so many of its least values are missed.
    pub length: usize,
    /// A value that lasts for so many ticks has met every run, and is missed.
    pub runs: usize,
}

#[derive(Clone)]
#[repr(C, align(64))]
pub struct Seeker {
    /// Byte by byte, the code of the value that each slot seeks.
    pub codes: [[u8; MAX_SLOTS]; MAX_BYTES],
    sought: [Nimber; MAX_SLOTS],
    /// The first tick that each slot's value has met whole.
    since: [u32; MAX_SLOTS],
    /// The least that any slot seeks.
    least: Nimber,
    heap: u64,
    /// By place, a bit for each value that no split has reached.
    pub open: Vec<u64>,
    /// In order, the values that no far split reaches.
    missed: SmallVec<[Nimber; 2 * MAX_PROVED]>,
    /// No value from this on is needed.
    limit: Nimber,
    pub strikes: usize,
}

impl Seeker {
    pub fn new() -> Self {
        let (codes, sought, since) = ([[0; _]; _], [NO_VALUE; _], [0; _]);
        Self {
            codes,
            sought,
            since,
            least: 0,
            heap: 0,
            open: Vec::new(),
            missed: SmallVec::new(),
            limit: 0,
            strikes: 0,
        }
    }

    /// Takes up a heap, with every value open.
    pub fn reset(&mut self, heap: u64, bound: Nimber) {
        self.open.clear();
        self.open.resize(bound as usize / 64, u64::MAX);
        // No split of known heaps reaches the bound.
        self.missed.clear();
        self.missed.push(bound);
        self.heap = heap;
    }

    /// Closes the values at whose places `marks` is not 0.
    #[inline(always)]
    pub fn close<S: Simd>(&mut self, simd: S, marks: &[u8]) {
        for (open, marks) in self.open.iter_mut().zip(marks.as_chunks::<64>().0) {
            let mut unmarked = 0;
            for at in (0..64).step_by(S::BYTES) {
                unmarked |= simd.equal(simd.load(&marks[at..]), simd.splat(0)) << at;
            }
            *open &= unmarked;
        }
    }

    /// Fills the slots at the start of a sweep.
    #[inline(always)]
    pub fn begin<S: Simd>(&mut self, code: Code<S>, goal: &Goal) {
        self.limit = self.missed[goal.length.min(self.missed.len()) - 1];
        self.strikes = 0;
        for slot in 0..S::SLOTS {
            self.seek_from(code, goal, slot, 0, 0);
        }
    }

    /// Takes note of a split that reaches what a slot seeks, during a tick. Says whether the heap was waiting for that.
    #[inline(always)]
    pub fn strike<S: Simd>(&mut self, code: Code<S>, goal: &Goal, slot: usize, tag: Nimber, tick: usize) -> bool {
        let (value, place) = (self.sought[slot], slot << code.tag_bits | tag as usize);
        if Code::<S>::tag(value) != tag {
            return false;
        }
        self.open[place / 64] &= !(1 << (place % 64));
        self.strikes += 1;
        self.seek_from(code, goal, slot, tag + 1, tick + 1);
        value == self.least
    }

    /// Before a tick, takes note of the least values as far as they are missed. Returns the tick before which the
    /// next may be, unless the heap is done.
    #[inline(always)]
    pub fn review<S: Simd>(&mut self, code: Code<S>, goal: &Goal, tick: usize) -> Option<usize> {
        loop {
            let least = self.sought[..S::SLOTS].iter().fold(NO_VALUE, |least, &value| least.min(value));
            self.least = least;
            if least == NO_VALUE {
                return None;
            }
            let (slot, rank) = (Code::<S>::slot(least) as usize, self.missed.partition_point(|&value| value < least));
            let due = self.since[slot] as usize + goal.runs;
            if due > tick || rank >= MAX_PROVED {
                return (rank < goal.length).then_some(due);
            }
            self.missed.insert(rank, least);
            self.seek_from(code, goal, slot, Code::<S>::tag(least) + 1, tick);
        }
    }

    /// Gives a slot its least open value from some tag on.
    #[inline(always)]
    fn seek_from<S: Simd>(&mut self, code: Code<S>, goal: &Goal, slot: usize, tag: Nimber, tick: usize) {
        let first = slot << code.tag_bits;
        let (mut place, end) = (first + tag as usize, first + (1 << code.tag_bits));
        while place < end {
            let class = goal.class.map_or(u64::MAX, |sets| sets[self.heap as usize % 2][place / 64]);
            let word = (self.open[place / 64] & class) >> (place % 64);
            if word != 0 {
                place += word.trailing_zeros() as usize;
                break;
            }
            place = (place + 1).next_multiple_of(64);
        }
        // Past the end of the slot, this is past the bound.
        let value = Code::<S>::value(slot as Nimber, (place - first) as Nimber);
        let sought = select_unpredictable(value < self.limit, value, NO_VALUE);
        (self.sought[slot], self.since[slot]) = (sought, tick as u32);
        let tag = Code::<S>::tag(sought);
        let bytes = tag << 8 | Nimber::from(Code::<S>::first_byte(slot as Nimber, tag));
        for (codes, byte) in self.codes.iter_mut().zip(bytes.to_le_bytes()) {
            codes[slot] = byte;
        }
    }

    /// Once it is done.
    #[inline(always)]
    pub fn shortlist<S: Simd>(&self, code: Code<S>, length: usize) -> Shortlist {
        let mut list = Shortlist::with_capacity(length);
        for first in (self.missed[0]..code.bound()).step_by(64) {
            let mut open = 0;
            for nth in 0..64.min(code.bound() - first) {
                let place = code.place(first + nth) as usize;
                open |= (self.open[place / 64] >> (place % 64) & 1) << nth;
            }
            while open != 0 {
                let value = first + open.trailing_zeros();
                list.push(Listed { value, is_proved: self.missed.contains(&value) });
                if list.len() == length {
                    return list;
                }
                open &= open - 1;
            }
        }
        list.push(Listed { value: code.bound(), is_proved: true });
        list
    }
}
