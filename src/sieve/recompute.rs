//! Checking stored values against the values before them, without the planes or the rows that made them.

use std::cell::RefCell;
use std::collections::btree_map::{BTreeMap, Entry};
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Tally;
use super::history::{Archive, CHUNK, Chunk};
use super::kernel::Kernel;
use super::scalar::{Direct, View};
use super::taps::LONG_LAG;
use crate::Result;
use crate::game::{Game, Nimber};

/// A heap at which a dataset is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub heap: u64,
    pub stored: Nimber,
    /// If this is the stored value, then it is the tally that is wrong.
    pub derived: Nimber,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { heap, stored, derived } = self;
        if stored == derived {
            write!(f, "heap {heap} has the value {stored}, which the manifest's rare heaps or records get wrong")
        } else {
            write!(f, "heap {heap} is wrong: it is stored as {stored}, but the values before it give {derived}")
        }
    }
}

/// The first fault among `heaps`. The derivation leans on the tally's rare heaps and largest value, so those are
/// checked too: once every heap from 0 has passed, nothing has been taken on trust.
pub fn first_fault(
    kernel: Kernel,
    game: &Game,
    tally: &Tally,
    past: &dyn Archive,
    heaps: Range<u64>,
) -> Result<Option<Fault>> {
    let reach = tally.rare.iter().map(|&(heap, _)| heap).take_while(|&heap| heap < LONG_LAG).last().unwrap_or(0);
    let from = heaps.start.saturating_sub(reach + CHUNK);
    let (first, values) = (past.chunk(0)?, past.values(from..heaps.end)?);
    let past = &Nearby { past, chunks: RefCell::default() };
    let mut direct = Direct::new(kernel);
    for heap in heaps {
        let (latest, stored) = (&values[..(heap - from) as usize], values[(heap - from) as usize]);
        let derived = direct.value(game, tally, View { heap, first: &first, latest, past })?;
        let listed = tally.rare.binary_search_by_key(&heap, |&(heap, _)| heap).ok().map(|at| tally.rare[at].1);
        let rare = tally.mask.is_some_and(|mask| !mask.is_common(heap, stored));
        if derived != stored || listed != rare.then_some(stored) || stored > tally.largest() {
            return Ok(Some(Fault { heap, stored, derived }));
        }
    }
    Ok(None)
}

/// Keeps the chunks that long taps read heap after heap, to spare the archive and its lock.
struct Nearby<'a> {
    past: &'a dyn Archive,
    chunks: RefCell<BTreeMap<u64, Chunk>>,
}

impl Archive for Nearby<'_> {
    fn chunk(&self, index: u64) -> Result<Chunk> {
        self.past.chunk(index)
    }

    fn value(&self, heap: u64) -> Result<Nimber> {
        let mut chunks = self.chunks.borrow_mut();
        let chunk = match chunks.entry(heap / CHUNK) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(self.past.chunk(heap / CHUNK)?),
        };
        Ok(chunk[(heap % CHUNK) as usize])
    }
}
