//! What is known about the proved values without reading them again: counts, records, the mask and its rare heaps.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::history::{Archive, for_each_run};
use super::mask::Mask;
use crate::Result;
use crate::game::{Game, Nimber};

/// A game with more rare heaps than this, or than a quarter of its heaps, has no sparse space worth the name.
const MOST_RARE: u64 = 1 << 18;
const TAIL: usize = 16;
/// The values that are counted at a time.
const RUN: usize = 1 << 14;

/// A heap whose value is rare under the mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(u64, Nimber)", into = "(u64, Nimber)")]
pub struct RareHeap {
    pub heap: u64,
    pub value: Nimber,
}

/// A heap whose value exceeds all before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(u64, Nimber)", into = "(u64, Nimber)")]
pub struct Record {
    pub heap: u64,
    pub value: Nimber,
}

/// JSON has them as `[heap, value]`.
macro_rules! convert_to_and_from_pairs {
    ($($name:ident),*) => {$(
        impl From<(u64, Nimber)> for $name {
            fn from((heap, value): (u64, Nimber)) -> Self {
                Self { heap, value }
            }
        }

        impl From<$name> for (u64, Nimber) {
            fn from($name { heap, value }: $name) -> Self {
                (heap, value)
            }
        }
    )*};
}
convert_to_and_from_pairs!(RareHeap, Record);

/// Statistics of heaps `0..heaps`. With the best mask they depend on the values alone, not on how the run went.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub heaps: u64,
    /// By value, its count at even heaps and at odd heaps.
    pub histogram: Vec<[u64; 2]>,
    /// Each heap whose value exceeds all before it.
    pub records: Vec<Record>,
    pub mask: Option<Mask>,
    /// Every heap that is rare under the mask, in order.
    pub rare: Vec<RareHeap>,
    /// The last values.
    pub tail: Vec<Nimber>,
}

impl Tally {
    pub fn rare_heaps(&self) -> impl DoubleEndedIterator<Item = RareHeap> + ExactSizeIterator + Clone {
        self.rare.iter().copied()
    }

    pub fn record_heaps(&self) -> impl DoubleEndedIterator<Item = Record> + ExactSizeIterator + Clone {
        self.records.iter().copied()
    }

    pub fn last_rare(&self) -> Option<RareHeap> {
        self.rare_heaps().next_back()
    }

    pub fn largest(&self) -> Nimber {
        self.record_heaps().next_back().map_or(0, |record| record.value)
    }

    /// The mask as it is published: without the bits that no value has.
    pub fn mask_bits(&self) -> Option<Nimber> {
        self.mask.map(|mask| mask.bits & (self.histogram.len().next_power_of_two() - 1) as Nimber)
    }

    /// Adds a tally that began, empty, where this one ends.
    pub fn join(&mut self, next: Self) {
        let known = self.histogram.len();
        self.histogram.resize(known.max(next.histogram.len()), [0; 2]);
        self.histogram
            .as_flattened_mut()
            .iter_mut()
            .zip(next.histogram.as_flattened())
            .for_each(|(count, more)| *count += more);
        self.records.extend(next.records.into_iter().filter(|record| usize::from(record.value) >= known));
        self.rare.extend(next.rare);
        self.heaps = next.heaps;
        self.extend_tail(&next.tail);
    }

    /// Counts the next values.
    pub fn record(&mut self, values: &[Nimber]) {
        if let Some(mask) = self.mask {
            list_rare(mask, self.heaps, values, &mut self.rare);
        }
        if self.rare.len() as u64 > MOST_RARE {
            (self.mask, self.rare) = (None, Vec::new());
        }
        self.record_common(values);
    }

    /// Counts the next values, which are known to be common.
    pub fn record_common(&mut self, values: &[Nimber]) {
        for run in values.chunks(RUN) {
            let largest = run.iter().fold(0, |largest, &value| largest.max(value));
            // Nearly always there is no record, and values fit a byte.
            if run.len() >= RUN / 4 && usize::from(largest) < self.histogram.len().min(256) {
                self.count_bytes(run);
            } else {
                self.count(run);
            }
            self.heaps += run.len() as u64;
        }
        self.extend_tail(values);
    }

    fn count(&mut self, values: &[Nimber]) {
        for (heap, &value) in (self.heaps..).zip(values) {
            if usize::from(value) >= self.histogram.len() {
                self.histogram.resize(usize::from(value) + 1, [0; 2]);
                self.records.push(Record { heap, value });
            }
            self.histogram[usize::from(value)][heap as usize % 2] += 1;
        }
    }

    /// Neighbouring heaps often have one value, so each of eight in a row has its own counts, and none waits for another.
    fn count_bytes(&mut self, values: &[Nimber]) {
        let (mut counts, (eights, rest)) = ([[0u16; 8]; 256], values.as_chunks::<8>());
        for eight in eights {
            for (lane, &value) in eight.iter().enumerate() {
                counts[usize::from(value as u8)][lane] += 1;
            }
        }
        for (lane, &value) in rest.iter().enumerate() {
            counts[usize::from(value)][lane] += 1;
        }
        for (total, lanes) in self.histogram.iter_mut().zip(counts) {
            for (lane, count) in lanes.into_iter().enumerate() {
                total[(self.heaps as usize + lane) % 2] += u64::from(count);
            }
        }
    }

    fn extend_tail(&mut self, values: &[Nimber]) {
        self.tail.extend(&values[values.len().saturating_sub(TAIL)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
    }

    /// The change to the best mask for the values so far, if that is another. Without a sparse space, the mask goes.
    pub fn review_mask(&mut self, game: &Game) -> Option<MaskChange> {
        let best = Mask::best(game, &self.histogram).filter(|&(_, rare)| rare <= MOST_RARE.min(self.heaps / 4));
        let Some((mask, _)) = best else {
            (self.mask, self.rare) = (None, Vec::new());
            return None;
        };
        let from = match self.mask {
            Some(old) if old == mask => return None,
            Some(old) if old.heap_parity == mask.heap_parity => {
                let least_changed = 1 << (old.bits ^ mask.bits).trailing_zeros();
                let first_changed = self.record_heaps().find(|record| record.value >= least_changed);
                first_changed.map_or(self.heaps, |record| record.heap)
            }
            _ => 0,
        };
        let rare = self.rare_heaps().take_while(|rare| rare.heap < from).collect();
        Some(MaskChange { mask, rare, unread: from..self.heaps })
    }

    /// Takes a new mask, whose rare heaps are all listed.
    pub fn change_mask(&mut self, change: MaskChange) {
        assert_eq!(change.unread, self.heaps..self.heaps, "a rare heap might be missing");
        (self.mask, self.rare) = (Some(change.mask), change.rare);
    }
}

/// A better mask, while the heaps that it may class anew are read. Until then the old one serves.
#[derive(Clone, Serialize, Deserialize)]
pub struct MaskChange {
    pub mask: Mask,
    /// Its rare heaps before the unread ones.
    rare: Vec<RareHeap>,
    pub unread: Range<u64>,
}

impl MaskChange {
    /// Adds the rare heaps among the next unread ones.
    pub fn record(&mut self, heaps: Range<u64>, rare: Vec<RareHeap>) {
        assert_eq!(heaps.start, self.unread.start, "a rare heap might be missing");
        self.rare.extend(rare);
        self.unread.start = heaps.end;
    }
}

pub fn find_rare(mask: Mask, past: &dyn Archive, heaps: Range<u64>) -> Result<Vec<RareHeap>> {
    let mut rare = Vec::new();
    for_each_run(past, heaps, |first, values| list_rare(mask, first, values, &mut rare))?;
    Ok(rare)
}

fn list_rare(mask: Mask, first: u64, values: &[Nimber], rare: &mut Vec<RareHeap>) {
    let heaps = (first..).zip(values).map(|(heap, &value)| RareHeap { heap, value });
    rare.extend(heaps.filter(|rare| !mask.is_common(rare.heap, rare.value)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counting_long_runs_equals_counting_one_value_at_a_time() {
        let value = |heap: usize| if heap == 70_001 { 300 } else { (heap * heap % 1009 % 200) as Nimber };
        let values: Vec<_> = (0..120_000).map(value).collect();
        let (mut in_runs, mut singly) = (Tally::default(), Tally::default());
        values.chunks(RUN + 5003).for_each(|run| in_runs.record_common(run));
        values.chunks(1).for_each(|one| singly.record_common(one));
        assert_eq!(in_runs, singly);
    }
}
