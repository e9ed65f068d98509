//! Checks stored values against the definition of the game. It shares no code with the engines that made them.
//!
//! G(n) is the least value that no move from a heap of n reaches. So if all values before heap n are right, its stored
//! value is right exactly when
//!
//! 1. no move reaches that value, and
//! 2. some move reaches each smaller value.
//!
//! `moves.rs` answers "does a move from this heap reach this value?", and it alone can find a value wrong. Asking it
//! every such question would be slow, so `taps.rs` settles most of the first kind, and `rows.rs`, or `marks.rs` and
//! `slices.rs`, most of the second. They hand on whatever they cannot settle.
//!
//! The first kind is quick only with a list of the rare heaps. `claims.rs` checks that list along with the values, so
//! once every heap from 0 has passed, nothing has been taken on trust.

mod claims;
mod marks;
mod moves;
mod rows;
mod slices;
mod sparse_space;
mod taps;
#[cfg(test)]
mod tests;
mod trials;
mod window;

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::claims::Claims;
use self::marks::Marks;
use self::moves::Moves;
use self::rows::{Rows, TILE};
use self::slices::Slices;
pub use self::sparse_space::SparseSpace;
use self::trials::ROWS;
pub use self::window::Read;
use self::window::{Value, Window};
use crate::game::{Game, NARROW_LIMIT, Nimber, Nimber16};
use crate::ranges::cut_at_multiples;
use crate::{Error, Result, cancel};

/// The most heaps that are checked together.
pub const BLOCK: u64 = 1 << 18;
/// For fewer heaps the rows take too long to set up, and with more rare heaps they leave too much unsettled.
const MIN_HEAPS_FOR_ROWS: usize = 2048;
const MAX_RARE_FOR_ROWS: usize = 8192;
/// The heaps that share one set of slices.
const SLICED_TOGETHER: u64 = 4096;

/// A heap at which a run is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// The stored value is not the one that the values before it give, which is `derived` unless a stop came first.
    Value { heap: u64, stored: Nimber, derived: Option<Nimber> },
    /// The stored value contradicts the list of rare heaps or of records.
    Claim { heap: u64, stored: Nimber },
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Value { heap, stored, derived } => {
                let derived = derived.map_or("another".into(), |derived| derived.to_string());
                write!(f, "heap {heap} is wrong: it is stored as {stored}, but the values before it give {derived}")
            }
            Self::Claim { heap, stored } => {
                write!(f, "heap {heap} has the value {stored}, which the manifest's rare heaps or records get wrong")
            }
        }
    }
}

/// The first fault among `heaps`, or in a claim about an earlier heap. No later heap is read.
pub fn first_fault(game: &Game, claims: &Claims, read: Read, heaps: Range<u64>) -> Result<Option<Fault>> {
    if claims.sparse_space.as_ref().is_some_and(|space| !space.suits(game)) {
        return Err(Error::Failed(format!("the run's mask takes in the heap's parity, which {game} does not allow")));
    }
    let mut start = heaps.start;
    while start < heaps.end {
        // Early blocks are short, since the rows use only splits that are legal for a whole block.
        let end = heaps.end.min(start + BLOCK).min(2 * start + 1);
        let fault = match claims.largest_before(end) {
            ..NARROW_LIMIT => first_fault_in_block::<Nimber16>(game, claims, read, start..end)?,
            _ => first_fault_in_block::<Nimber>(game, claims, read, start..end)?,
        };
        if fault.is_some() {
            return Ok(fault);
        }
        start = end;
    }
    Ok(None)
}

fn first_fault_in_block<V: Value>(
    game: &Game,
    claims: &Claims,
    read: Read,
    block: Range<u64>,
) -> Result<Option<Fault>> {
    let window = Window::<V>::new(game, read, block.clone(), claims.sparse_space.as_ref())?;
    let moves = Moves::new(game, claims.sparse_space.as_ref(), &window);

    // The claims hold before a heap that contradicts them, so its own value can still be judged.
    let contradiction = claims.first_contradiction(&window, &block)?;
    let end = contradiction.map_or(block.end, |heap| block.start.max(heap + 1));
    let fails_1 = first_with_own_value(&moves, &window, block.start..end)?;
    let fails_2 = first_without_smaller_value(&moves, &window, block.start..fails_1.unwrap_or(end), claims)?;

    let stored = |heap| read(heap..heap + 1).map(|values| values[0]);
    Ok(match (fails_2.or(fails_1), contradiction) {
        (Some(heap), _) => Some(Fault::Value { heap, stored: stored(heap)?, derived: moves.mex(heap).ok() }),
        (None, Some(heap)) => Some(Fault::Claim { heap, stored: stored(heap)? }),
        (None, None) => None,
    })
}

/// The first heap that fails condition 1.
fn first_with_own_value<V: Value>(moves: &Moves<V>, window: &Window<V>, heaps: Range<u64>) -> Result<Option<u64>> {
    for heap in taps::unsettled(moves, window, heaps)? {
        cancel::check()?;
        if moves.reach(heap, window.value(heap)?)? {
            return Ok(Some(heap));
        }
    }
    Ok(None)
}

/// The first heap that fails condition 2.
fn first_without_smaller_value<V: Value>(
    moves: &Moves<V>,
    window: &Window<V>,
    heaps: Range<u64>,
    claims: &Claims,
) -> Result<Option<u64>> {
    let rare = moves.sparse_space.map_or(0, |space| space.rare_in(0..heaps.end).len());
    let values = window.values(heaps.clone())?;
    let all_have_rows = values.iter().all(|&value| value.into() < ROWS as Nimber);
    if all_have_rows && values.len() >= MIN_HEAPS_FOR_ROWS && rare <= MAX_RARE_FOR_ROWS {
        return first_without_smaller_value_by_rows(moves, window, heaps);
    }
    for together in cut_at_multiples(heaps, SLICED_TOGETHER) {
        let mut slices = None;
        for few in cut_at_multiples(together.clone(), marks::TOGETHER as u64) {
            let marks = Marks::new(moves, window, few.end, claims.largest_before(few.end - 1))?;
            for heap in few {
                cancel::check()?;
                let mut values = marks.unsettled(moves, window, heap)?;
                if values.len() > slices::FEW && !moves.all_smaller_parts(heap).is_empty() {
                    let slices = match &slices {
                        Some(slices) => slices,
                        None => slices.insert(Slices::new(
                            moves,
                            window,
                            together.clone(),
                            claims.largest_before(together.end - 1),
                        )?),
                    };
                    slices.settle(moves, heap, &mut values);
                }
                for value in values {
                    if !moves.reach(heap, value)? {
                        return Ok(Some(heap));
                    }
                }
            }
        }
    }
    Ok(None)
}

fn first_without_smaller_value_by_rows<V: Value>(
    moves: &Moves<V>,
    window: &Window<V>,
    heaps: Range<u64>,
) -> Result<Option<u64>> {
    let rows = Rows::new(moves.game, window, heaps.clone())?;
    for start in heaps.clone().step_by(TILE) {
        cancel::check()?;
        let mut first = None;
        for (heap, value) in rows.unsettled(start, &window.values(start..heaps.end.min(start + TILE as u64))?) {
            if first.is_none_or(|first| heap < first) && !moves.reach(heap, value)? {
                first = Some(heap);
            }
        }
        if first.is_some() {
            return Ok(first);
        }
    }
    Ok(None)
}
