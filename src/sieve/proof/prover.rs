//! Proves candidates, given those before them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::rows::{Rows, TILE};
use super::witnesses::{RUN, Witnesses};
use crate::game::{Game, Nimber};
use crate::sieve::history::{Archive, History};
use crate::sieve::kernel::{Aligned, Kernel, Simd, or_runs, with_simd};
use crate::sieve::search;

/// Witnesses applied between two counts of the heaps left.
const BATCH: usize = 32;
/// A batch costs about as much as this many stragglers in each thousand heaps of the tile.
const WORTH_A_BATCH: usize = 2;
/// Runs that a straggler tries between two branches.
const VOLLEY: usize = 4;
/// Volleys tried before the deep witnesses that served lately.
const FIRST_VOLLEYS: usize = 32;
const DEEP_WITNESSES_KEPT: usize = 64;

pub struct Prover {
    kernel: Kernel,
    game: Game,
    witnesses: Arc<Witnesses>,
    /// The low bytes of each run's partners, and its lag, padded to whole volleys.
    partners: Aligned,
    lags: Vec<[u32; VOLLEY]>,
    rows: Rows,
    /// Whether every partner, and every value in `rows`, fits a byte.
    low_bytes_suffice: bool,
    /// By rare value, the lag and partner of witnesses beyond reach, the latest first. A game that needs one such
    /// witness tends to need it again.
    deep: HashMap<Nimber, Vec<(u64, Nimber)>>,
}

impl Prover {
    pub fn new(kernel: Kernel, game: &Game, witnesses: Arc<Witnesses>) -> Self {
        let count = witnesses.runs.len().next_multiple_of(VOLLEY);
        let runs = || witnesses.runs.iter().cycle().take(count);
        let mut partners = Aligned::zeroed(count * RUN);
        partners.iter_mut().zip(runs().flat_map(|run| &run.partners)).for_each(|(low, &partner)| *low = partner as u8);
        let lags = runs().map(|run| run.lag).collect::<Vec<_>>().as_chunks().0.to_vec();
        Self {
            kernel,
            game: game.clone(),
            partners,
            lags,
            witnesses,
            rows: Rows::new(),
            low_bytes_suffice: false,
            deep: HashMap::new(),
        }
    }

    /// The first of `heaps` with a rare value below its candidate that no move within `history` reaches. `pause` is
    /// called every few microseconds.
    pub fn first_doubt(&mut self, history: &History, heaps: Range<u64>, pause: &mut dyn FnMut()) -> Option<u64> {
        let witnesses = Arc::clone(&self.witnesses);
        assert!(heaps.start >= witnesses.chosen_at, "a witness might be an equal split");
        if self.rows.load(self.kernel, history, heaps.clone(), witnesses.reach, &witnesses.frequent, pause).is_err() {
            return Some(heaps.start);
        }
        let doubt = with_simd!(self.kernel, |simd| self.prove(simd, &witnesses, history, pause));
        Some(heaps.start + doubt as u64).filter(|heap| heaps.contains(heap))
    }

    /// Returns how many heaps are proved.
    #[inline(always)]
    fn prove<S: Simd>(&mut self, simd: S, witnesses: &Witnesses, history: &History, pause: &mut dyn FnMut()) -> usize {
        let (mask, first, reach) = (witnesses.mask, self.rows.heaps.start, self.rows.reach);
        let mut proved = (self.rows.heaps.end - first) as usize;
        let tile = 8 * 8 * S::BYTES;
        let mut largest = Vec::new();
        for values in self.rows.values[reach..].chunks(tile) {
            largest.push(values.iter().fold(0, |largest, &value| largest.max(value)));
        }
        self.low_bytes_suffice =
            self.rows.values.iter().fold(witnesses.largest_partner, |bits, value| bits | value) < 256;
        let mut offsets = Vec::new();
        for value in 0..largest.iter().copied().max().unwrap_or(0) {
            if mask.is_common(0, value) && mask.is_common(1, value) {
                continue;
            }
            let list = witnesses.lists.get(usize::from(value)).into_iter().flatten();
            offsets.clear();
            offsets.extend(list.map(|witness| self.rows.offset(witness.row, witness.lag) as u32));
            for (at, _) in (0..proved).step_by(tile).zip(&largest).filter(|&(_, &largest)| largest > value) {
                let words = &mut [0; TILE / 64][..tile / 64];
                self.rows.exempt(simd, mask, value, at, words);
                cover_tile(simd, &self.rows.bits[at / 8..], &offsets, words);
                let mut open_words = 0u64;
                for (word, &covered) in words.iter().enumerate() {
                    open_words |= u64::from(covered != u64::MAX) << word;
                }
                while open_words != 0 {
                    let word = open_words.trailing_zeros() as usize;
                    let heap = at + 64 * word + words[word].trailing_ones() as usize;
                    words[word] |= words[word] + 1;
                    open_words &= !(u64::from(words[word] == u64::MAX) << word);
                    let needed = heap < proved && self.rows.values[reach + heap] > value;
                    if needed && !self.straggler_reaches(simd, history, heap, value, pause) {
                        proved = heap;
                    }
                }
            }
            pause();
        }
        proved
    }

    #[inline(always)]
    fn straggler_reaches<S: Simd>(
        &mut self,
        simd: S,
        history: &History,
        at: usize,
        value: Nimber,
        pause: &mut dyn FnMut(),
    ) -> bool {
        let (heap, at) = (self.rows.heaps.start + at as u64, self.rows.reach + at);
        let first = FIRST_VOLLEYS.min(self.lags.len());
        self.runs_reach(simd, 0..first, at, value)
            || self.game.takes(1).any(|take| self.rows.values[at - take as usize] == value)
            || self.kept_witness_reaches(history, heap, value)
            || self.runs_reach(simd, first..self.lags.len(), at, value)
            || self.any_split_reaches(history, heap, value, pause)
    }

    /// Low bytes find a likely split, and the whole values confirm it.
    #[inline(always)]
    fn runs_reach<S: Simd>(&self, simd: S, volleys: Range<usize>, at: usize, value: Nimber) -> bool {
        let (wanted, low) = (simd.splat(value as u8), &self.rows.low[..at]);
        let partners = self.partners.as_chunks::<RUN>().0.as_chunks::<VOLLEY>().0;
        for ((volley, lags), partners) in volleys.clone().zip(&self.lags[volleys.clone()]).zip(&partners[volleys]) {
            let mut hits = 0;
            for (&lag, partners) in lags.iter().zip(partners) {
                let sources = &low[at - lag as usize..][..RUN];
                for lane in (0..RUN).step_by(S::BYTES) {
                    hits |= simd.equal(simd.xor(simd.load(&partners[lane..]), wanted), simd.load(&sources[lane..]));
                }
            }
            if hits != 0 && (self.low_bytes_suffice || self.confirm(volley, at, value)) {
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn confirm(&self, volley: usize, at: usize, value: Nimber) -> bool {
        let mut reaches = false;
        for run in self.witnesses.runs.iter().skip(volley * VOLLEY).take(VOLLEY) {
            for (source, partner) in self.rows.values[at - run.lag as usize..][..RUN].iter().zip(&run.partners[..RUN]) {
                reaches |= source ^ partner == value;
            }
        }
        reaches
    }

    #[inline(never)]
    fn kept_witness_reaches(&mut self, history: &History, heap: u64, value: Nimber) -> bool {
        let Some(kept) = self.deep.get_mut(&value) else { return false };
        // Beyond twice its lag, a witness is a legal move and no equal split.
        let reaches = |&(lag, partner): &(u64, Nimber)| {
            heap > 2 * lag && history.value(heap - lag).is_ok_and(|source| source ^ partner == value)
        };
        kept.iter().position(reaches).map(|at| kept[..=at].rotate_right(1)).is_some()
    }

    /// Where history runs out, the heap stays in doubt.
    #[inline(never)]
    fn any_split_reaches(&mut self, history: &History, heap: u64, value: Nimber, pause: &mut dyn FnMut()) -> bool {
        let witness = self.game.takes(2).find_map(|take| {
            let rest = heap - take;
            let smaller =
                search::deep(self.kernel, history, rest, self.game.smaller_parts(rest), value, pause).ok()??;
            Some((smaller + take, history.value(smaller).ok()?))
        });
        if let Some(witness) = witness {
            let kept = self.deep.entry(value).or_default();
            kept.insert(0, witness);
            kept.truncate(DEEP_WITNESSES_KEPT);
        }
        witness.is_some()
    }
}

/// ORs witnesses' rows into a tile's words, for as long as that is cheaper than leaving stragglers.
#[inline(always)]
fn cover_tile<S: Simd>(simd: S, rows: &[u8], offsets: &[u32], words: &mut [u64]) {
    let worth = WORTH_A_BATCH * words.len() / 16;
    let (mut open, mut gain) = (count_open(words), usize::MAX);
    let mut sums = [simd.splat(0); 8];
    for (i, sum) in sums.iter_mut().enumerate() {
        *sum = simd.load(&bytemuck::cast_slice(words)[i * S::BYTES..]);
    }
    for batch in offsets.chunks(BATCH) {
        if open.min(gain) < worth {
            break;
        }
        or_runs(simd, &mut sums, rows, batch);
        for (i, &sum) in sums.iter().enumerate() {
            simd.store(sum, &mut bytemuck::cast_slice_mut(words)[i * S::BYTES..]);
        }
        gain = open - count_open(words);
        open -= gain;
    }
}

#[inline(always)]
fn count_open(words: &[u64]) -> usize {
    words.iter().map(|word| word.count_zeros() as usize).sum()
}
