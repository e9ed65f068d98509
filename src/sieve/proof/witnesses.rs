//! Choosing witnesses. Any choice is sound, for each is a true move; a good one leaves few stragglers.
//!
//! Values follow slow waves, so neighbouring or random witnesses miss the same heaps. These are chosen by greedy cover
//! on a sample of heaps, which may be candidates.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Pause;
use super::rows::Rows;
use super::sliced::Pair;
use super::splits::RUN;
use crate::Result;
use crate::game::{Game, Leaves, Nimber16};
use crate::sieve::history::{CHUNK, ValueSource};
use crate::sieve::kernel::{Kernel, Simd, with_simd};
use crate::sieve::mask::Mask;
use crate::sieve::mix::ValueMix;

/// A third of the values in the sample get rows, within these bounds.
const MIN_ROWS: usize = 48;
const MAX_ROWS: usize = 192;
/// For each rare value: the witnesses considered, those weighed for each place, and the places that are fitted.
const POOL: usize = 2560;
const SHORTLIST: usize = 12;
const MAX_FITTED: usize = 384;
/// With this few heaps of the sample left open, a gain is mostly luck.
const USED_UP: u64 = 16;
/// Other heaps will still be open then, so this many more witnesses are fitted to the sample afresh.
const SPARES: usize = 64;
const GAINS_PER_PAUSE: usize = 192;
const MIN_REACH: u64 = 1 << 14;
const MIN_SAMPLE: u64 = 1 << 12;
const MAX_SAMPLE: u64 = 1 << 16;

/// Every heap with the value of `row`, `lag` heaps back, gives a move to the value that this witness is listed under.
/// The lag is even, so the same witness takes odd heaps to the other value of that pair.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Witness {
    pub row: u8,
    pub lag: u32,
}

/// Moves that are legal, and not equal splits, for every heap from the one they were chosen at.
#[derive(Clone, Serialize, Deserialize)]
pub struct Witnesses {
    pub chosen_at: u64,
    pub mask: Mask,
    /// That of the heaps that they were fitted to.
    pub mix: ValueMix,
    /// No lag is longer.
    pub reach: usize,
    /// The values of each row.
    pub frequent: Vec<Pair>,
    /// By the value that is rare at even heaps, the best first.
    pub lists: Vec<Vec<Witness>>,
    /// The values of the heaps from 0 to the reach.
    pub first: Vec<Nimber16>,
}

/// What to choose witnesses for.
#[derive(Clone, Serialize, Deserialize)]
pub struct Choice {
    pub mask: Mask,
    /// The proved heaps: at least `8 * RUN`.
    pub proved: u64,
    /// The longest lag of a short tap.
    pub halo: u64,
    /// The sample ends here, no sooner than they do, and has this mix.
    pub sample_end: u64,
    pub mix: ValueMix,
    /// Only the lists of this one of so many shares are made.
    pub share: usize,
    pub shares: usize,
}

impl Witnesses {
    /// Whether a choice at `heap` would have so much larger a sample, or reach, as to repay its cost.
    pub fn are_outgrown(&self, heap: u64) -> bool {
        heap >= self.chosen_at * 8 && self.chosen_at < 8 * MAX_SAMPLE
    }

    /// Adds the lists of another worker's share.
    pub fn merge(&mut self, share: Self) {
        self.lists.iter_mut().zip(share.lists).for_each(|(ours, theirs)| ours.extend(theirs));
    }

    pub fn choose(kernel: Kernel, game: &Game, past: &dyn ValueSource, choice: &Choice, pause: Pause) -> Result<Self> {
        let &Choice { mask, proved, halo, sample_end, mix, share, shares } = choice;
        // Values are about as varied as they will get once the rare heaps end, and longer lags only cost cache.
        let reach = halo.next_power_of_two().clamp(MIN_REACH, CHUNK).min(proved / 4) as usize / RUN * RUN;
        let sample = sample_end - (proved / 16).clamp(MIN_SAMPLE, MAX_SAMPLE).min(proved / 2)..sample_end;
        let first = past.narrow_values(0..reach as u64 + 1)?;

        pause()?;
        let mut counts = vec![0u32; 1 << Nimber16::BITS];
        for (heap, value) in sample.clone().zip(past.narrow_values(sample.clone())?) {
            counts[usize::from(if heap % 2 == 0 { value } else { mask.at_odd_heaps(value) })] += 1;
        }
        pause()?;
        let mut frequent: Vec<_> = (0..=Nimber16::MAX).filter(|&value| counts[usize::from(value)] > 0).collect();
        let largest = frequent.last().copied().unwrap_or(0);
        frequent.sort_by_key(|&value| Reverse(counts[usize::from(value)]));
        let pair = |value: Nimber16| [value, mask.at_odd_heaps(value)];
        let row_count = (frequent.len() / 3).clamp(MIN_ROWS, MAX_ROWS);
        let frequent = Vec::from_iter(frequent.into_iter().take(row_count).map(pair));

        let mut rows = Rows::new();
        rows.load(kernel, past, sample, reach, &frequent, pause)?;
        let mut lags_by_partner = vec![Vec::new(); usize::from(first.iter().copied().max().unwrap_or(0)) + 1];
        for lag in (8..=reach).rev().step_by(8) {
            for take in game.takes(Leaves::TwoHeaps).filter(|&take| take < lag as u64) {
                lags_by_partner[usize::from(first[lag - take as usize])].push(lag as u32);
            }
        }
        let list = |value: Nimber16| {
            if mask.is_common(0, value) || usize::from(mask.index(value)) % shares != share {
                return Ok(Vec::new());
            }
            let pool = (0..).zip(&frequent).flat_map(|(row, [source, _])| {
                let lags = lags_by_partner.get(usize::from(value ^ source)).into_iter().flatten();
                lags.map(move |&lag| Witness { row, lag })
            });
            let pool: Vec<_> = pool.take(POOL).collect();
            with_simd!(kernel, |simd| cover(simd, &rows, pair(value), &pool, pause))
        };
        let lists = (0..=largest.max(mask.at_odd_heaps(largest))).map(list).collect::<Result<_>>()?;
        Ok(Self { chosen_at: proved, mask, mix, reach, frequent, lists, first })
    }
}

/// Greedy cover. The share of the open heaps that a witness covers changes slowly, so only those whose share was best
/// when last weighed are weighed again.
#[inline(always)]
fn cover<S: Simd>(simd: S, rows: &Rows, rare: Pair, pool: &[Witness], pause: Pause) -> Result<Vec<Witness>> {
    let mut exempt = vec![0; (rows.heaps.end - rows.heaps.start) as usize / 64];
    rows.exempt(simd, rare, 0, &mut exempt);
    // A high value is seldom needed, until a burst comes. Any few heaps will do as a sample for that.
    if exempt.iter().map(|word| word.count_zeros() as usize).sum::<usize>() < exempt.len() {
        exempt = vec![0; exempt.len().div_ceil(8)];
    }
    let hits = |at: usize| rows.bits[rows.offset(pool[at].row, pool[at].lag)..].as_chunks::<8>().0;
    let all_open: u64 = exempt.iter().map(|word| u64::from(word.count_zeros())).sum();
    let (mut covered, mut open) = (exempt.clone(), all_open);
    // The share of the open heaps that a witness covered, then its place in the pool: one word is quick to order.
    let ranked = |gain: u64, open: u64, at: usize| ((gain << 20) / open.max(1)) << 32 | at as u64;
    let mut tried = Vec::new();
    for at in 0..pool.len() {
        if at.is_multiple_of(GAINS_PER_PAUSE) {
            pause()?;
        }
        tried.push((gain(&covered, hits(at)), at));
    }
    let (mut queue, mut chosen, mut places) = (BinaryHeap::new(), Vec::new(), MAX_FITTED);
    while chosen.len() < places
        && let Some(best) = (0..tried.len()).max_by_key(|&at| tried[at].0)
    {
        if chosen.len().is_multiple_of(GAINS_PER_PAUSE / SHORTLIST) {
            pause()?;
        }
        let (won, best) = tried.swap_remove(best);
        chosen.push(pool[best]);
        queue.extend(tried.drain(..).map(|(gain, at)| ranked(gain, open, at)));
        covered.iter_mut().zip(hits(best)).for_each(|(covered, &hits)| *covered |= u64::from_le_bytes(hits));
        open -= won;
        if open <= USED_UP || won == 0 {
            places = places.min(chosen.len() + SPARES);
            (covered, open) = (exempt.clone(), all_open);
        }
        for at in std::iter::from_fn(|| queue.pop()).take(SHORTLIST).map(|rank| rank as u32 as usize) {
            tried.push((gain(&covered, hits(at)), at));
        }
    }
    // Where values are many, each witness covers little and the places run out. The rest of the pool follows by rank.
    if places == MAX_FITTED {
        queue.extend(tried.into_iter().map(|(gain, at)| ranked(gain, open, at)));
        chosen.extend(std::iter::from_fn(|| queue.pop()).map(|rank| pool[rank as u32 as usize]));
    }
    Ok(chosen)
}

#[inline(always)]
fn gain(covered: &[u64], hits: &[[u8; 8]]) -> u64 {
    let mut gain = 0;
    for (covered, &hits) in covered.iter().zip(hits) {
        gain += u64::from((u64::from_le_bytes(hits) & !covered).count_ones());
    }
    gain
}

// Witnesses fitted to typical heaps prove a burst of high values far slower than its own do, and the other way
// round. So every worker keeps a few sets of witnesses, and takes the one that was fitted to the nearest mix.

/// In Grundy's game most typical samples lie within 0.11 of each other, stormy ones within 0.24, and typical 0.4 from burst.
const ALIKE: f64 = 0.2;
const MAX_KEPT: usize = 12;

/// How well the nearest set suits some heaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// There is none under this mask, or it was chosen from far fewer heaps than there are now.
    Lacking,
    Poor,
    Good,
}

#[derive(Clone, Default)]
pub struct WitnessCache {
    /// All under one mask, the latest last.
    sets: Vec<Arc<Witnesses>>,
}

impl WitnessCache {
    pub fn add(&mut self, new: Arc<Witnesses>) {
        self.sets.retain(|old| old.mask == new.mask && !old.are_outgrown(new.chosen_at));
        self.sets.drain(..self.sets.len().saturating_sub(MAX_KEPT - 1));
        self.sets.push(new);
    }

    pub fn nearest(&self, mask: Mask, mix: &ValueMix) -> Option<&Arc<Witnesses>> {
        let usable = self.sets.iter().filter(|set| set.mask == mask);
        usable.min_by(|a, b| a.mix.distance(mix).total_cmp(&b.mix.distance(mix)))
    }

    /// For heaps with this mix, when `proved` heaps are proved.
    pub fn fit(&self, mask: Mask, mix: &ValueMix, proved: u64) -> Fit {
        match self.nearest(mask, mix).filter(|set| !set.are_outgrown(proved)) {
            None => Fit::Lacking,
            Some(set) if set.mix.distance(mix) > ALIKE => Fit::Poor,
            Some(_) => Fit::Good,
        }
    }
}
