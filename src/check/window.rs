//! The stored values, with those at hand that the check of one block reads again and again.

use std::borrow::Cow;
use std::ops::{BitXor, Range};

use super::SparseSpace;
use crate::Result;
use crate::game::{Game, Leaves, Nimber, Nimber16};
use crate::ranges::cut_at_multiples;

/// Gives the stored values of a range of heaps.
pub type Read<'a> = &'a dyn Fn(Range<u64>) -> Result<Vec<Nimber>>;

pub type Values<'a, V> = Cow<'a, [V]>;

/// A value in the width in which it is compared. The narrow one is twice as fast.
pub trait Value: Copy + Ord + BitXor<Output = Self> + Into<Nimber> + 'static {
    const MAX: Self;

    /// One that does not fit becomes `MAX`, which the records then contradict.
    fn saturating(value: Nimber) -> Self;
}

impl Value for Nimber16 {
    const MAX: Self = Self::MAX;

    fn saturating(value: Nimber) -> Self {
        value.min(Self::MAX.into()) as Self
    }
}

impl Value for Nimber {
    const MAX: Self = Self::MAX;

    fn saturating(value: Nimber) -> Self {
        value
    }
}

/// The least and the most values to keep on each side. These decide speed and memory, never a verdict.
const MIN_DEPTH: u64 = 1 << 17;
const MAX_DEPTH: u64 = 1 << 24;

pub struct Window<'a, V> {
    read: Read<'a>,
    /// From heap 0: the smaller parts of most splits that matter.
    first: Vec<V>,
    /// From `latest_start` to the block's end: their larger parts, and the block itself.
    latest: Vec<V>,
    latest_start: u64,
}

impl<'a, V: Value> Window<'a, V> {
    pub fn new(game: &Game, read: Read<'a>, block: Range<u64>, sparse_space: Option<&SparseSpace>) -> Result<Self> {
        let depth = match sparse_space {
            Some(space) => {
                let last_rare = space.rare_in(0..MAX_DEPTH.min(block.end)).last();
                last_rare.map_or(0, |&(heap, _)| heap + 1).next_multiple_of(MIN_DEPTH).max(MIN_DEPTH)
            }
            None if game.takes(Leaves::TwoHeaps).next().is_none() => MIN_DEPTH,
            None => MAX_DEPTH,
        };
        let latest_start = block.start.saturating_sub(depth);
        let (first, latest) = (read_as(read, 0..depth.min(block.end))?, read_as(read, latest_start..block.end)?);
        Ok(Self { read, first, latest, latest_start })
    }

    /// How many values from heap 0 are at hand.
    pub fn depth(&self) -> u64 {
        self.first.len() as u64
    }

    #[inline]
    pub fn values(&self, heaps: Range<u64>) -> Result<Values<'_, V>> {
        let len = (heaps.end - heaps.start) as usize;
        Ok(if heaps.start >= self.latest_start {
            Cow::Borrowed(&self.latest[(heaps.start - self.latest_start) as usize..][..len])
        } else if heaps.end <= self.depth() {
            Cow::Borrowed(&self.first[heaps.start as usize..][..len])
        } else {
            Cow::Owned(read_as(self.read, heaps)?)
        })
    }

    #[inline(always)]
    pub fn value(&self, heap: u64) -> Result<Nimber> {
        match heap.checked_sub(self.latest_start) {
            Some(at) => Ok(self.latest[at as usize].into()),
            None => self.earlier_value(heap),
        }
    }

    #[cold]
    fn earlier_value(&self, heap: u64) -> Result<Nimber> {
        Ok(self.values(heap..heap + 1)?[0].into())
    }
}

fn read_as<V: Value>(read: Read, heaps: Range<u64>) -> Result<Vec<V>> {
    let mut values = Vec::with_capacity((heaps.end - heaps.start) as usize);
    for piece in cut_at_multiples(heaps, MIN_DEPTH) {
        values.extend(read(piece)?.into_iter().map(V::saturating));
    }
    Ok(values)
}
