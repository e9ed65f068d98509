//! Condition 2 for a few heaps, by marking the values that many of their moves reach. It serves games whose values or rare
//! heaps are too many for the rows.

use multiversion::multiversion;

use super::moves::Moves;
use super::window::{Value, Window};
use crate::Result;
use crate::game::{Leaves, Nimber};

/// Splits that are marked between two counts.
const ROUND: u64 = 1024;
/// Neighbouring splits reach much the same values, so each round is this many further on. It is a prime.
const STEP: u64 = 40_507;
/// With no more values unmarked, it is quicker to look for each.
const FEW: usize = 160;

/// The heaps whose splits with a rare part are marked together, since their other parts are neighbours.
pub const TOGETHER: usize = 8;

pub struct Marks {
    /// For each value that two heaps can have together, and then for all higher ones: a mark for each of the heaps.
    by_rare_parts: Vec<[bool; TOGETHER]>,
    bound: usize,
    first: u64,
}

impl Marks {
    /// For the `TOGETHER` heaps before `end`. No heap before the last of them has a value above `largest`.
    pub fn new<V: Value>(moves: &Moves<V>, window: &Window<V>, end: u64, largest: Nimber) -> Result<Self> {
        let (first, bound) = (end.saturating_sub(TOGETHER as u64), (largest as usize + 1).next_power_of_two());
        let Some(space) = moves.sparse_space else { return Ok(Self { by_rare_parts: Vec::new(), bound, first }) };
        let mut marks = vec![[false; TOGETHER]; bound + 1];
        for rest in moves.rests(first, Leaves::TwoHeaps) {
            let (reach, past_last) = (rest.min(window.depth()), rest + TOGETHER as u64);
            let earlier = window.values(rest - reach..past_last)?;
            for unequal in [1..reach.min(rest.div_ceil(2)), reach.min(past_last.div_ceil(2))..reach] {
                for &(part, value) in space.rare_in(unequal) {
                    let others: [V; TOGETHER] = *earlier[(reach - part) as usize..].first_chunk().expect("it is read");
                    for (nth, other) in others.into_iter().enumerate() {
                        marks[bound.min((value ^ other.into()) as usize)][nth] = true;
                    }
                }
            }
        }
        Ok(Self { by_rare_parts: marks, bound, first })
    }

    /// The values below a heap's own to which it may have no move, as far as one that surely has none.
    pub fn unsettled<V: Value>(&self, moves: &Moves<V>, window: &Window<V>, heap: u64) -> Result<Vec<Nimber>> {
        let (own, bound) = (window.value(heap)?, self.bound);
        let below = bound.min(own as usize);
        let marked = &mut vec![false; bound];
        for (marked, marks) in marked[..below].iter_mut().zip(&self.by_rare_parts) {
            *marked = marks[(heap - self.first) as usize];
        }
        let mut options = [0; ROUND as usize];
        let rounds = moves.all_smaller_parts(heap).end.min(window.depth()).div_ceil(ROUND);
        for first in (0..rounds).map(|round| 1 + round * STEP % rounds * ROUND) {
            if count_unmarked(&marked[..below]) <= FEW {
                break;
            }
            for rest in moves.rests(heap, Leaves::TwoHeaps) {
                let (smaller, larger) = moves.splits(rest, first..first + ROUND)?;
                xor_into(&mut options, &smaller, &larger);
                mark(marked, &options[..smaller.len()]);
            }
        }
        let values = 0..own.min(bound as Nimber + 1);
        Ok(values.filter(|&value| marked.get(value as usize) != Some(&true)).collect())
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn xor_into<V: Value>(options: &mut [Nimber], smaller: &[V], larger: &[V]) {
    for ((option, &a), &b) in options.iter_mut().zip(smaller).zip(larger.iter().rev()) {
        *option = (a ^ b).into();
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn count_unmarked(marked: &[bool]) -> usize {
    marked.iter().map(|&marked| u32::from(!marked)).sum::<u32>() as usize
}

fn mark(marked: &mut [bool], values: &[Nimber]) {
    let mut mark = |value: Nimber| marked.get_mut(value as usize).into_iter().for_each(|mark| *mark = true);
    // Loading eight before storing any is faster.
    let (eights, rest) = values.as_chunks::<8>();
    eights.iter().for_each(|&eight| eight.into_iter().for_each(&mut mark));
    rest.iter().copied().for_each(mark);
}
