//! The slow work on a run's values that has no chain, and so divides into ranges.

use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::Result;
use crate::analysis::period::last_difference;
use crate::dataset::{Stored, frame, take_fingerprints};
use crate::sieve::history::Archive;
use crate::sieve::kernel::Kernel;
use crate::sieve::search::{DeepSearch, Doubt, Witness};
use crate::sieve::{Mask, RareHeap, find_rare};

/// Work on a range of heaps, any piece of which any thread can do.
pub trait Scan: Clone + Sync {
    /// What a piece gives.
    type Found: Send + Serialize + DeserializeOwned;
    /// What `status` calls it.
    const PHASE: &'static str;
    /// The heaps of a task. One restart file's worth wastes no replay.
    const TASK: u64 = 1 << 26;
    const IS_BACKWARD: bool = false;

    fn range(&self) -> Range<u64>;

    fn work(&self, stored: &Stored, piece: Range<u64>) -> Result<Self::Found>;

    /// Whether no later piece can matter after this one.
    fn is_last(&self, _found: &Self::Found) -> bool {
        false
    }

    fn into_any(self) -> AnyScan;
}

/// A scan as it travels to the other ranks.
#[derive(Serialize, Deserialize)]
pub enum AnyScan {
    Compare(Compare),
    Search(Search),
    Copy(Copy),
    Fingerprint(Fingerprint),
    ListRare(ListRare),
}

/// For the last of `heaps` whose value is not that `shift` later.
#[derive(Clone, Serialize, Deserialize)]
pub struct Compare {
    pub heaps: Range<u64>,
    pub shift: u64,
}

impl Scan for Compare {
    type Found = Option<u64>;
    const PHASE: &'static str = "comparing a candidate period";
    const IS_BACKWARD: bool = true;

    fn range(&self) -> Range<u64> {
        self.heaps.clone()
    }

    fn work(&self, stored: &Stored, piece: Range<u64>) -> Result<Option<u64>> {
        last_difference(stored, piece, self.shift)
    }

    fn is_last(&self, difference: &Option<u64>) -> bool {
        difference.is_some()
    }

    fn into_any(self) -> AnyScan {
        AnyScan::Compare(self)
    }
}

/// For the witnesses that a heap in doubt lacks. Its range is that of the smaller parts.
#[derive(Clone, Serialize, Deserialize)]
pub struct Search(pub Doubt);

impl Scan for Search {
    type Found = Vec<Witness>;
    const PHASE: &'static str = "searching the splits of a heap in doubt";

    fn range(&self) -> Range<u64> {
        self.0.unsearched()
    }

    fn work(&self, stored: &Stored, piece: Range<u64>) -> Result<Vec<Witness>> {
        DeepSearch::default().witnesses(Kernel::detect(), stored.game(), stored, &self.0, piece)
    }

    fn is_last(&self, witnesses: &Vec<Witness>) -> bool {
        witnesses.len() == self.0.missing.len()
    }

    fn into_any(self) -> AnyScan {
        AnyScan::Search(self)
    }
}

/// For the values themselves, compressed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Copy(pub Range<u64>);

impl Scan for Copy {
    type Found = ByteBuf;
    const PHASE: &'static str = "rebuilding the history";
    /// Results wait their turn in memory.
    const TASK: u64 = 1 << 23;

    fn range(&self) -> Range<u64> {
        self.0.clone()
    }

    fn work(&self, stored: &Stored, piece: Range<u64>) -> Result<ByteBuf> {
        Ok(frame::pack(&stored.values(piece)?, &mut || ()).into())
    }

    fn into_any(self) -> AnyScan {
        AnyScan::Copy(self)
    }
}

/// For the fingerprints of the windows that start in a range.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fingerprint(pub Range<u64>);

impl Scan for Fingerprint {
    type Found = Vec<u64>;
    const PHASE: &'static str = "rebuilding fingerprints";

    fn range(&self) -> Range<u64> {
        self.0.clone()
    }

    fn work(&self, stored: &Stored, piece: Range<u64>) -> Result<Vec<u64>> {
        take_fingerprints(stored, stored.heaps(), piece)
    }

    fn into_any(self) -> AnyScan {
        AnyScan::Fingerprint(self)
    }
}

/// For the heaps that are rare under a new mask.
#[derive(Clone, Serialize, Deserialize)]
pub struct ListRare {
    pub mask: Mask,
    pub heaps: Range<u64>,
}

impl Scan for ListRare {
    type Found = Vec<RareHeap>;
    const PHASE: &'static str = "listing the rare heaps of a better mask";

    fn range(&self) -> Range<u64> {
        self.heaps.clone()
    }

    fn work(&self, stored: &Stored, piece: Range<u64>) -> Result<Vec<RareHeap>> {
        find_rare(self.mask, stored, piece)
    }

    fn into_any(self) -> AnyScan {
        AnyScan::ListRare(self)
    }
}
