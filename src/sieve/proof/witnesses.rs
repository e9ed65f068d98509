//! Choosing witnesses. Any choice is sound, for each is a true move; a good one leaves few stragglers.
//!
//! Values follow slow waves, so neighbouring or random witnesses miss the same heaps. These are chosen by greedy cover
//! on a sample of proved heaps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::rows::{Rows, TILE};
use crate::Result;
use crate::game::{Game, Nimber};
use crate::sieve::history::{Archive, CHUNK};
use crate::sieve::kernel::{Kernel, Simd, with_simd};
use crate::sieve::mask::Mask;

const ROWS: usize = 40;
const POOL: usize = 2048;
const MOST_WITNESSES: usize = 384;
const LARGEST_SAMPLE: u64 = 1 << 17;
/// Consecutive splits that a straggler tries at once.
pub const RUN: usize = 64;

/// Every heap with the value of `row`, `lag` heaps back, gives a move to the value that this witness is listed under.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Witness {
    pub row: u8,
    pub lag: u32,
}

/// `RUN` splits: the i-th leaves the heap `lag - i` back, and a heap of value `partners[i]`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub lag: u32,
    pub partners: Vec<Nimber>,
}

/// Moves that are legal, and not equal splits, for every heap from the one they were chosen at.
#[derive(Serialize, Deserialize)]
pub struct Witnesses {
    pub chosen_at: u64,
    pub mask: Mask,
    /// No lag is longer.
    pub reach: usize,
    /// The value of each row.
    pub frequent: Vec<Nimber>,
    /// By rare value, the best first.
    pub lists: Vec<Vec<Witness>>,
    /// All splits within reach, in scattered order.
    pub runs: Vec<Run>,
    pub largest_partner: Nimber,
}

impl Witnesses {
    /// Whether a new choice at `heap` would repay its cost. It grows with the sample, and the sample with the run.
    pub fn are_stale(&self, mask: Mask, heap: u64) -> bool {
        mask != self.mask || heap >= self.chosen_at * 8 && self.chosen_at < 16 * LARGEST_SAMPLE
    }

    /// Chooses from the proved heaps `0..heaps`, of which there are at least `4 * RUN`.
    pub fn choose(kernel: Kernel, game: &Game, mask: Mask, past: &dyn Archive, heaps: u64) -> Result<Self> {
        let reach = (heaps / 4).min(CHUNK) as usize / RUN * RUN;
        let sample = heaps - (heaps / 16).clamp(TILE as u64, LARGEST_SAMPLE).min(heaps / 2)..heaps;
        let first = past.values(0..reach as u64 + 1)?;

        let mut counts = vec![0u32; 1 << Nimber::BITS];
        past.values(sample.clone())?.into_iter().for_each(|value| counts[usize::from(value)] += 1);
        let mut frequent: Vec<_> = (0..=Nimber::MAX).filter(|&value| counts[usize::from(value)] > 0).collect();
        let largest = frequent.last().copied().unwrap_or(0);
        frequent.sort_by_key(|&value| Reverse(counts[usize::from(value)]));
        frequent.truncate(ROWS);

        let mut rows = Rows::new();
        rows.load(kernel, past, sample, reach, &frequent, &mut || ())?;
        let largest_partner = first.iter().copied().max().unwrap_or(0);
        let mut lags_by_partner = vec![Vec::new(); usize::from(largest_partner) + 1];
        for lag in (8..=reach).rev().step_by(8) {
            for take in game.takes(2).filter(|&take| take < lag as u64) {
                lags_by_partner[usize::from(first[lag - take as usize])].push(lag as u32);
            }
        }
        let list = |value: Nimber| {
            if mask.is_common(0, value) && mask.is_common(1, value) {
                return Vec::new();
            }
            let pool = (0..).zip(&frequent).flat_map(|(row, source)| {
                let lags = lags_by_partner.get(usize::from(value ^ source)).into_iter().flatten();
                lags.map(move |&lag| Witness { row, lag })
            });
            let pool: Vec<_> = pool.take(POOL).collect();
            with_simd!(kernel, |simd| cover(simd, &rows, mask, value, &pool))
        };
        let lists = (0..largest.saturating_add(1)).into_par_iter().map(list).collect();
        Ok(Self { chosen_at: heaps, mask, reach, lists, frequent, runs: scattered_runs(game, &first), largest_partner })
    }
}

/// Greedy cover. Gains only fall, so a stale gain is an upper bound and most need no second look.
#[inline(always)]
fn cover<S: Simd>(simd: S, rows: &Rows, mask: Mask, value: Nimber, pool: &[Witness]) -> Vec<Witness> {
    let mut exempt = vec![0; (rows.heaps.end - rows.heaps.start) as usize / 64];
    rows.exempt(simd, mask, value, 0, &mut exempt);
    // A high value is seldom needed, until a storm comes. Any heap will do as a sample for that.
    if exempt.iter().map(|word| word.count_zeros() as usize).sum::<usize>() < exempt.len() {
        exempt.fill(0);
    }
    let mut covered = exempt.clone();
    let hits = |witness: Witness| rows.bits[rows.offset(witness.row, witness.lag)..].as_chunks::<8>().0;
    let mut queue: BinaryHeap<_> = (0..pool.len()).map(|at| (u32::MAX, Reverse(at))).collect();
    let mut chosen = Vec::new();
    while let Some((_, Reverse(at))) = queue.pop().filter(|_| chosen.len() < MOST_WITNESSES) {
        let mut gain = 0;
        for (covered, &hits) in covered.iter().zip(hits(pool[at])) {
            gain += u64::from((u64::from_le_bytes(hits) & !covered).count_ones());
        }
        let gain = gain as u32;
        if queue.peek().is_some_and(|&(next, _)| next - next / 8 > gain) {
            queue.push((gain, Reverse(at)));
        } else if gain > 0 {
            covered.iter_mut().zip(hits(pool[at])).for_each(|(covered, &hits)| *covered |= u64::from_le_bytes(hits));
            chosen.push(pool[at]);
        } else if covered != exempt {
            // The sample is used up, but other heaps will not be: cover it again with the witnesses left.
            covered.copy_from_slice(&exempt);
            queue = queue.into_iter().map(|(_, at)| (u32::MAX, at)).collect();
        }
    }
    chosen
}

/// Golden-ratio order, which keeps the runs tried so far spread over every phase of the waves.
fn scattered_runs(game: &Game, first: &[Nimber]) -> Vec<Run> {
    let run = |last: usize, take: u64| Run {
        lag: (last + take as usize) as u32,
        partners: first[last + 1 - RUN..=last].iter().rev().copied().collect(),
    };
    let mut turns: Vec<_> = (0..(first.len() - 1 - game.longest_take() as usize) / RUN).collect();
    turns.sort_by_key(|&turn| (turn as u32).wrapping_mul(0x9E37_79B9));
    let mut order: Vec<_> = turns.into_iter().zip((RUN..).step_by(RUN)).collect();
    order.sort_unstable();
    order.into_iter().flat_map(|(_, last)| game.takes(2).map(move |take| run(last, take))).collect()
}
