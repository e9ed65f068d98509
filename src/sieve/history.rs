//! Where earlier values are found: in memory at both ends of the sequence, and in an archive between.

use std::collections::BTreeMap;
use std::ops::{Deref, Range};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::game::Nimber;
use crate::game::periodicity::{FINGERPRINT_STRIDE, FINGERPRINT_WIDTH, fingerprint};
use crate::ranges::cut_at_multiples;
use crate::{Error, Result};

/// Values are kept, shared and proved in chunks of this many heaps.
pub const CHUNK: u64 = 1 << 16;
/// The most heaps that may be sieved and not yet proved.
pub const MOST_UNPROVED: u64 = 1 << 20;

/// Consecutive values that threads can share. They may lie in a mapped file.
#[derive(Clone)]
pub struct Chunk {
    owner: Arc<dyn AsRef<[Nimber]> + Send + Sync>,
    part: Range<usize>,
    /// The OR of the values, which bounds them.
    bits: Nimber,
}

impl Chunk {
    /// Cuts values that start at a multiple of `CHUNK` into chunks.
    pub fn cut(values: impl AsRef<[Nimber]> + Send + Sync + 'static) -> Vec<Self> {
        let len = values.as_ref().len();
        let owner: Arc<dyn AsRef<[Nimber]> + Send + Sync> = Arc::new(values);
        (0..len).step_by(CHUNK as usize).map(|at| Self::part(owner.clone(), at..len.min(at + CHUNK as usize))).collect()
    }

    fn part(owner: Arc<dyn AsRef<[Nimber]> + Send + Sync>, part: Range<usize>) -> Self {
        let bits = (*owner).as_ref()[part.clone()].iter().fold(0, |bits, value| bits | value);
        Self { owner, part, bits }
    }

    /// A lower bound on `value ^ v` over all values v here.
    pub fn least_xor(&self, value: Nimber) -> Nimber {
        value & !self.bits
    }
}

impl From<Vec<Nimber>> for Chunk {
    fn from(values: Vec<Nimber>) -> Self {
        let whole = 0..values.len();
        Self::part(Arc::new(values), whole)
    }
}

impl Deref for Chunk {
    type Target = [Nimber];

    fn deref(&self) -> &[Nimber] {
        &(*self.owner).as_ref()[self.part.clone()]
    }
}

impl Serialize for Chunk {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytemuck::cast_slice(self))
    }
}

impl<'de> Deserialize<'de> for Chunk {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(bytemuck::pod_collect_to_vec(<&[u8]>::deserialize(deserializer)?).into())
    }
}

/// Anything that can give earlier values.
pub trait Archive {
    /// The values from heap `index * CHUNK`. Only the last chunk may be short.
    fn chunk(&self, index: u64) -> Result<Chunk>;

    fn value(&self, heap: u64) -> Result<Nimber> {
        Ok(self.chunk(heap / CHUNK)?[(heap % CHUNK) as usize])
    }

    fn values(&self, heaps: Range<u64>) -> Result<Vec<Nimber>> {
        let mut values = Vec::with_capacity(heaps.end.saturating_sub(heaps.start) as usize);
        for_each_run(self, heaps, |_, run| values.extend_from_slice(run))?;
        Ok(values)
    }
}

/// Visits a range in order, a chunk at a time, giving each run of values with its first heap.
pub fn for_each_run(
    archive: &(impl Archive + ?Sized),
    heaps: Range<u64>,
    mut visit: impl FnMut(u64, &[Nimber]),
) -> Result<()> {
    for run in cut_at_multiples(heaps, CHUNK) {
        let chunk = archive.chunk(run.start / CHUNK)?;
        visit(run.start, &chunk[(run.start % CHUNK) as usize..][..(run.end - run.start) as usize]);
    }
    Ok(())
}

/// The first and the latest values, which serve nearly every lookup.
#[derive(Clone)]
pub struct History {
    chunks: BTreeMap<u64, Chunk>,
    len: u64,
    depth: u64,
}

impl History {
    /// The depth that serves every published witness of Grundy's game.
    pub const USUAL_DEPTH: u64 = 1 << 26;
    const LEAST_DEPTH: u64 = 1 << 20;

    /// Keeps `depth` values at each end.
    pub fn new(depth: u64) -> Self {
        Self { chunks: BTreeMap::new(), len: 0, depth }
    }

    /// Keeps every value, and so needs no archive.
    pub fn whole() -> Self {
        Self::new(1 << 60)
    }

    /// Whether a run may have this depth.
    pub fn is_depth(depth: u64) -> bool {
        depth.is_power_of_two() && (Self::LEAST_DEPTH..=1 << 32).contains(&depth)
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn depth(&self) -> u64 {
        self.depth
    }

    /// The ranges that are sure to be in memory once `len` heaps are proved, in pieces of a sixteenth of the depth.
    pub fn segments(depth: u64, len: u64) -> impl Iterator<Item = Range<u64>> {
        let step = depth / 16;
        let latest = (len.saturating_sub(depth) / step * step).max(depth);
        cut_at_multiples(0..len.min(depth), step).chain(cut_at_multiples(latest..len, step))
    }

    /// Makes `chunk` the last one.
    pub fn put(&mut self, index: u64, chunk: Chunk) {
        self.chunks.split_off(&index);
        self.len = index * CHUNK + chunk.len() as u64;
        self.chunks.insert(index, chunk);
        // The margin covers a segment's rounding, and candidates that may yet be thrown away.
        let margin = self.depth / 16 + MOST_UNPROVED + 2 * CHUNK;
        if let Some(old) = self.len.checked_sub(self.depth + margin).filter(|&old| old >= self.depth) {
            self.chunks.remove(&(old / CHUNK));
        }
    }

    pub fn extend(&mut self, mut values: &[Nimber]) {
        for run in cut_at_multiples(self.len..self.len + values.len() as u64, CHUNK) {
            let (new, rest) = values.split_at((run.end - run.start) as usize);
            let old = self.chunks.get(&(run.start / CHUNK)).map_or(&[][..], Deref::deref);
            self.put(run.start / CHUNK, [old, new].concat().into());
            values = rest;
        }
    }

    /// Throws away the candidates from heap `len` on.
    pub fn truncate(&mut self, len: u64) {
        if len < self.len {
            let kept = self.chunks[&(len / CHUNK)][..(len % CHUNK) as usize].to_vec();
            self.put(len / CHUNK, kept.into());
        }
    }

    /// The chunks in memory from the one that holds `heap`, with their indices.
    pub fn chunks_from(&self, heap: u64) -> impl Iterator<Item = (u64, &Chunk)> {
        self.chunks.range(heap / CHUNK..).map(|(&index, chunk)| (index, chunk))
    }

    /// Adds the fingerprints of the windows completed since the last call.
    pub fn extend_fingerprints(&self, archive: &dyn Archive, fingerprints: &mut Vec<u64>) -> Result<()> {
        let firsts = (fingerprints.len() as u64 * FINGERPRINT_STRIDE..).step_by(FINGERPRINT_STRIDE as usize);
        for first in firsts.take_while(|first| first + FINGERPRINT_WIDTH <= self.len) {
            fingerprints.push(fingerprint(&self.over(archive).values(first..first + FINGERPRINT_WIDTH)?));
        }
        Ok(())
    }

    /// This history, with `archive` for what it has dropped.
    pub fn over<'a>(&'a self, archive: &'a dyn Archive) -> Past<'a> {
        Past { history: self, archive }
    }
}

impl Archive for History {
    fn chunk(&self, index: u64) -> Result<Chunk> {
        self.chunks.get(&index).map_or_else(|| NoArchive.chunk(index), |chunk| Ok(chunk.clone()))
    }
}

/// Every value so far.
pub struct Past<'a> {
    history: &'a History,
    archive: &'a dyn Archive,
}

impl Archive for Past<'_> {
    fn chunk(&self, index: u64) -> Result<Chunk> {
        self.history.chunks.get(&index).map_or_else(|| self.archive.chunk(index), |chunk| Ok(chunk.clone()))
    }
}

/// The archive of a run that stores nothing.
pub struct NoArchive;

impl Archive for NoArchive {
    fn chunk(&self, index: u64) -> Result<Chunk> {
        Err(Error::Failed(format!("the values from heap {} are no longer in memory", index * CHUNK)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_stay_in_memory_through_the_deepest_roll_back_and_the_middle_goes() {
        let depth = History::LEAST_DEPTH;
        let values: Vec<_> = (0..6 * depth + 5).map(|heap| (heap % 251) as Nimber).collect();
        let mut history = History::new(depth);
        values.chunks(100_003).for_each(|run| history.extend(run));
        history.truncate(history.len() - MOST_UNPROVED - CHUNK / 2);
        for segment in History::segments(depth, history.len()) {
            assert_eq!(history.values(segment.clone()).unwrap(), values[segment.start as usize..segment.end as usize]);
        }
        assert!(history.value(2 * depth).is_err());
    }
}
