//! Making shortlists: *sift* out the many values that the best splits reach, and *sweep* for those left.

use std::time::Instant;

use super::ranking::{Pool, Ranking};
use super::seeker::{Code, Goal, Seeker};
use super::sift::Sift;
use super::splits::{Known, RareParts, Splits, least_far_part, rests};
use super::sweep::sweep;
use super::{Request, Shortlists};
use crate::game::{Game, Nimber, Nimber16};
use crate::sieve::Mask;
use crate::sieve::history::History;
use crate::sieve::kernel::{Kernel, Simd, with_simd};

/// Sifting is in balance at so many splits for each strike, and for each tick past the first round.
/// These are measured, and the time changes little with them.
const SIFTED_PER_STRIKE: f64 = 200.0;
const SIFTED_PER_LATE_TICK: f64 = 50.0;
/// The blocks of parts that are ranked: 4 MiB and a tenth of a second of them. Rare values are reached so often that
/// far fewer do for them.
const MAX_BLOCKS: usize = 1 << 14;
const BLOCKS_WITH_MASK: usize = 128;
/// The values that a list has besides those that must be proved. With a mask, the lead finds any more cheaply.
const UNPROVED: usize = 16;
const UNPROVED_WITH_MASK: usize = 3;

/// The values that each call is given must agree with those of earlier calls.
pub struct Finder {
    pub(super) kernel: Kernel,
    pub(super) rare: RareParts,
    /// The mask that the classes are for. Only a split with a rare part reaches one of its common values. Without a
    /// mask, no value is common.
    mask: Option<Mask>,
    common: Class,
    others: Class,
    seekers: Vec<Seeker>,
    sifts: (Sift<Nimber16>, Sift<Nimber>),
}

/// What has been learnt about reaching one class of values.
struct Class {
    ranking: Ranking,
    /// How many splits of a heap to sift for them, for each value below the bound. The latest group is the guide.
    to_sift: f64,
}

impl Default for Class {
    fn default() -> Self {
        Self { ranking: Ranking::default(), to_sift: 4.0 }
    }
}

impl Class {
    /// Moves `to_sift` towards the balance, by a step too small to swing about it.
    fn approach(&mut self, balance: f64) {
        self.to_sift = (self.to_sift * (balance / self.to_sift).clamp(0.25, 16.0).powf(0.2)).max(0.1);
    }
}

impl Finder {
    pub fn new(kernel: Kernel) -> Self {
        let (rare, mask, common, others, seekers, sifts) = Default::default();
        Self { kernel, rare, mask, common, others, seekers, sifts }
    }

    /// One that starts by sifting more splits, or fewer.
    #[cfg(test)]
    pub fn sifting(kernel: Kernel, to_sift: f64) -> Self {
        let [common, others] = [(); 2].map(|()| Class { to_sift, ..Class::default() });
        Self { common, others, ..Self::new(kernel) }
    }

    /// `history` has every value so far. The game must allow the equal splits of large heaps.
    pub fn shortlists(&mut self, game: &Game, history: &History, request: &Request) -> Shortlists {
        with_simd!(self.kernel, |simd| self.find(simd, game, history, request))
    }

    #[inline(always)]
    pub(super) fn find<S: Simd>(&mut self, simd: S, game: &Game, history: &History, request: &Request) -> Shortlists {
        let (Request { heaps, mask, proved }, known) = (request.clone(), Known::new(history));
        let (best, other_rare) = self.best_parts(game, &known, mask, heaps.start);
        let (began, code) = (Instant::now(), Code::<S>::new(known.bound));
        self.seekers.resize(heaps.len(), Seeker::new());
        for (seeker, heap) in self.seekers.iter_mut().zip(heaps.clone()) {
            seeker.reset(heap as u64, code.bound());
        }
        let best = Splits::with_parts(game, &known, heaps.start, best);
        match Nimber16::try_from(code.bound() - 1) {
            Ok(_) => self.sifts.0.run(simd, code, &mut self.seekers, &best),
            Err(_) => self.sifts.1.run(simd, code, &mut self.seekers, &best),
        }

        let common = mask.map(|mask| [0, 1].map(|heap| code.set(|value| mask.is_common(heap, value))));
        let rare = common.clone().map(|sets| sets.map(|set| Vec::from_iter(set.iter().map(|word| !word))));
        // The common values come first, for they bound the rare ones.
        if common.is_some() {
            let splits = Splits::to_sweep(game, &known, heaps.start, &other_rare);
            let balance = self.sweep(simd, code, common.as_ref(), proved, &splits);
            self.common.approach(balance / f64::from(known.bound));
        }
        let balance = self.sweep(simd, code, rare.as_ref(), proved, &Splits::all(game, &known, heaps.start));
        self.others.approach(balance / f64::from(known.bound));

        let length = proved + if mask.is_some() { UNPROVED_WITH_MASK } else { UNPROVED };
        let lists = self.seekers.iter().map(|seeker| seeker.shortlist(code, length)).collect();
        Shortlists { first: heaps.start, far: least_far_part(&known, heaps.start), lists, took: began.elapsed() }
    }

    /// The parts to sift for the group from `first`, and the rare heaps that are not among them. Both are in order.
    fn best_parts(&mut self, game: &Game, known: &Known, mask: Option<Mask>, first: usize) -> (Vec<usize>, Vec<usize>) {
        if std::mem::replace(&mut self.mask, mask) != mask {
            (self.common.ranking, self.others.ranking) = Default::default();
        }
        self.rare.update(mask, known);
        let is_common = |heap: usize, value| mask.is_some_and(|mask| mask.is_common(heap as u64, value));
        let (rare, any) = (Pool::Listed(&self.rare.heaps), Pool::Blocks(mask.map_or(MAX_BLOCKS, |_| BLOCKS_WITH_MASK)));
        self.common.ranking.update(game, known, rare, &is_common);
        self.others.ranking.update(game, known, any, &|heap, value| !is_common(heap, value));

        let parts = |class: &Class| (class.to_sift * f64::from(known.bound)) as usize / rests(game, first).count();
        let [mut best, other_rare] = self.common.ranking.best(rare, parts(&self.common));
        best.append(&mut self.others.ranking.best(any, parts(&self.others))[0]);
        best.sort();
        best.dedup();
        (best, other_rare)
    }

    /// Returns how many sifted splits would balance its work for one heap.
    #[inline(always)]
    fn sweep<S: Simd>(
        &mut self,
        simd: S,
        code: Code<S>,
        class: Option<&[Vec<u64>; 2]>,
        length: usize,
        splits: &Splits,
    ) -> f64 {
        let (goal, seekers) = (Goal { class, length, runs: splits.runs() }, &mut self.seekers[..]);
        let ticks = match code.bytes() {
            2 if code.has_riders() => sweep::<S, 2, true>(simd, code, goal, seekers, splits),
            2 => sweep::<S, 2, false>(simd, code, goal, seekers, splits),
            3 => sweep::<S, 3, false>(simd, code, goal, seekers, splits),
            _ => sweep::<S, 4, false>(simd, code, goal, seekers, splits),
        };
        let strikes: usize = seekers.iter().map(|seeker| seeker.strikes).sum();
        let late_ticks = ticks.saturating_sub(goal.runs * seekers.len());
        (strikes as f64 * SIFTED_PER_STRIKE + late_ticks as f64 * SIFTED_PER_LATE_TICK) / seekers.len() as f64
    }
}
