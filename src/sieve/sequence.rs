//! A game's values as they grow, and the choice of method for each range of them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::chunk::with_values;
use super::dense::FIRST_SHORTLISTED;
use super::history::{CHUNK, Chunk, History, NoSource, ValueSource};
use super::kernel::Kernel;
use super::method::{Method, Timings};
use super::pipeline::Lead;
use super::plan::{FIRST_SIEVED, Plan};
use super::scalar::{Classic, Cycle, Direct, View};
use super::search::{DeepSearch, UnresolvedHeap};
use super::taps::LONG_LAG;
use super::{MaskChange, SieveParams, Tally, find_rare};
use crate::game::periodicity::{self, Depths, Period};
use crate::game::{Game, HeapValue, Leaves, NARROW_LIMIT, Nimber, Nimber16, Ruleset, VALUE_LIMIT, naive};
use crate::ranges::cut_at_multiples;
use crate::{Error, Result, cancel};

/// About a second's work, after which a job gets to commit and report.
const LONGEST_RANGE: u64 = 1 << 24;
const LONGEST_SCALAR_RANGE: Duration = Duration::from_millis(50);
/// Longer, since the other workers may run out of heaps between two ranges.
const LONGEST_SHARED_RANGE: Duration = Duration::from_millis(200);
const LONGEST_SEARCH: Duration = Duration::from_secs(1);
/// The smaller parts that a search tries between two looks at the clock.
const SEARCH_STEP: u64 = 1 << 20;
/// Unless every value is at hand anyway, a period is sought among this many at most.
const MAX_SEARCHED_FOR_PERIOD: u64 = 1 << 21;
/// A new mask is taken at once if the history has every heap, or it means reading no more than these.
const MAX_READ_FOR_MASK: u64 = 1 << 22;
/// Below this, rare heaps that keep coming are no sign of trouble for the planes.
const EARLY_HEAPS: u64 = 1 << 15;
/// Where a heap has fewer splits than this that must be tried, and values have few planes, timing would only cost time:
/// shortlists are never the fastest method, and neither is `Direct` in a quiet spell.
const FEW_SPLITS: u64 = 1 << 9;
const FEW_TAPS: u64 = 1 << 12;
const FEW_LONG_TAPS: usize = 256;
const SMALL_VALUES: Nimber = 1024;
/// With more splits than this, `Direct` is the fastest only where values grow so fast that the nearest moves decide.
const MANY_SPLITS: u64 = 1 << 11;
const HEAPS_PER_VALUE: u64 = 16;
/// With more taps times values than this, the planes are never the fastest, and are slow to try.
const MAX_WORK_OF_PLANES: u64 = 1 << 23;

/// How values are computed. All give the same values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// The vector sieve and proof, or whichever exact method suits the game better.
    #[default]
    Auto,
    /// The scalar rare-value algorithm: the baseline.
    Classic,
    /// The mex over every move: the definition.
    Naive,
}

/// The proved values of a game from heap 0. Its public fields are all that must outlive a restart.
pub struct Sequence {
    pub game: Game,
    pub history: History,
    pub tally: Tally,
    pub depths: Depths,
    /// If it is proved. Where the planes do not suit the game, it gives the values.
    pub period: Option<Period>,
    /// The search for the next heap's value, if one is under way.
    pub doubt: Option<UnresolvedHeap>,
    pub search: DeepSearch,
    /// A change that was too slow to make at once. The caller may finish it before the next range.
    pub mask_change: Option<MaskChange>,
    #[cfg(test)]
    pub(super) forced_method: Option<Method>,
    engine: Engine,
    kernel: Kernel,
    timings: Timings,
    /// A copy of all values up to some heap, for the scalar engines.
    plain: Vec<Nimber16>,
    cycle: Option<Cycle>,
    /// How many values the last search for a period had.
    searched_for_period: u64,
}

impl Sequence {
    /// Goes on from the values in `history`, which `tally` has counted.
    pub fn new(game: Game, engine: Engine, kernel: Kernel, history: History, tally: Tally) -> Self {
        Self {
            game,
            history,
            tally,
            depths: Depths::default(),
            period: None,
            doubt: None,
            search: DeepSearch::default(),
            mask_change: None,
            #[cfg(test)]
            forced_method: None,
            engine,
            kernel,
            timings: Timings::default(),
            plain: Vec::new(),
            cycle: None,
            searched_for_period: 0,
        }
    }

    /// Starts at heap 0 and keeps every value in memory.
    pub fn in_memory(game: Game, engine: Engine, kernel: Kernel) -> Self {
        Self::new(game, engine, kernel, History::whole(), Tally::default())
    }

    /// So many heaps, in memory.
    pub fn proved(game: &Game, heaps: u64) -> Result<Self> {
        let mut sequence = Self::in_memory(game.clone(), Engine::Auto, Kernel::detect());
        sequence.compute_to(heaps).map(|()| sequence)
    }

    /// Proves more heaps, all below `goal`, or else takes the search of a heap in doubt further. It returns within a
    /// second or two, or soon after `stop`, which is told the heaps proved so far, says so. `stored` must hold what
    /// the history has dropped. If reading it is interrupted, or the checker finds a fault, the sequence stays as it was.
    pub fn advance(
        &mut self,
        goal: u64,
        lead: &mut Lead,
        stored: &dyn ValueSource,
        stop: &mut dyn FnMut(u64) -> bool,
    ) -> Result<ProvedRange> {
        let start = self.tally.heaps;
        let may_fail = start >= self.history.depth() || lead.checks_all;
        let before =
            may_fail.then(|| (self.history.clone(), self.tally.clone(), self.depths.clone(), self.doubt.clone()));
        let proved_range = self.add_range(goal, lead, stored, stop);
        if let (Err(_), Some(before)) = (&proved_range, before) {
            (self.history, self.tally, self.depths, self.doubt) = before;
            self.plain.truncate(start as usize);
        }
        proved_range
    }

    /// Advances a sequence in memory to `heaps`, on this thread.
    pub fn compute_to(&mut self, heaps: u64) -> Result<()> {
        let mut lead = Lead::alone(self.kernel, &self.game);
        while self.tally.heaps < heaps {
            cancel::check()?;
            self.advance(heaps, &mut lead, &NoSource, &mut |_| cancel::check().is_err())?;
        }
        Ok(())
    }

    /// Adds to a sequence in memory the next values, which were proved before.
    pub fn take_proved(&mut self, values: Chunk) -> Result<()> {
        self.add(values);
        self.review_mask(&NoSource)
    }

    fn add(&mut self, values: Chunk) {
        with_values!(values.values(), |values| self.tally.record(values));
        self.history.extend(values);
    }

    fn add_range(
        &mut self,
        goal: u64,
        lead: &mut Lead,
        stored: &dyn ValueSource,
        stop: &mut dyn FnMut(u64) -> bool,
    ) -> Result<ProvedRange> {
        let start = self.tally.heaps;
        // A range is stored only when it ends, so all of it must fit the history.
        let end = goal.min((start + LONGEST_RANGE.min(self.history.depth() / 2)) / CHUNK * CHUNK);
        self.doubt.take_if(|doubt| doubt.heap != start);
        let open = self.open_methods();
        self.seek_cycle(&open, stored)?;
        let ((method, allowed), began) = (self.timings.choose(&open), lead.clock());
        let end = end.min(start.saturating_add(allowed));
        let mut proved_range = if method == Method::Planes && self.cycle.is_none() {
            self.sieve(&Plan::after(&self.game, &self.tally, &self.history, end, goal)?, lead, stored, stop)?
        } else {
            self.go_without_planes(method, end.min(start.saturating_add(lead.max_unchecked())), lead, stored)?;
            ProvedRange { heaps: start..self.tally.heaps, depth: self.tally.heaps / 2, ..ProvedRange::default() }
        };
        self.timings.record(method, self.tally.heaps - start, lead.clock() - began);
        self.depths.extend_unknown(start);
        if !proved_range.heaps.is_empty() {
            // The witness of a common value has a rare part. If the rare heaps are no longer listed, it may be any.
            let last_rare = self.tally.last_rare().map_or(0, |rare| rare.heap);
            let reach = if self.tally.mask.is_some() { proved_range.depth.max(last_rare) } else { u64::MAX };
            self.depths.record(self.tally.heaps, reach.min(self.tally.heaps / 2));
        }
        lead.check(&mut proved_range, &self.history.over(stored), &self.tally)?;
        self.review_mask(stored)?;
        self.search.meet(&self.history, proved_range.heaps.clone())?;
        Ok(proved_range)
    }

    fn review_mask(&mut self, stored: &dyn ValueSource) -> Result<()> {
        self.mask_change = None;
        let Some(mut change) = self.tally.review_mask(&self.game) else { return Ok(()) };
        let unread = change.unread.clone();
        if unread.end <= self.history.depth() || unread.end - unread.start <= MAX_READ_FOR_MASK {
            match find_rare(change.mask, &self.history.over(stored), unread.clone()) {
                Ok(rare) => change.record(unread, rare),
                // The proved range stands, and so does a long search that it may have ended.
                Err(Error::Stopped) => {}
                Err(error) => return Err(error),
            }
        }
        if change.unread.is_empty() {
            self.tally.change_mask(change);
        } else {
            self.mask_change = Some(change);
        }
        Ok(())
    }

    /// The methods that may be the fastest for the next heaps. There is at least one.
    fn open_methods(&self) -> Vec<Method> {
        let (game, tally) = (&self.game, &self.tally);
        if self.engine != Engine::Auto || self.cycle.is_some() {
            return vec![Method::Direct];
        }
        #[cfg(test)]
        if let Some(method) = self.forced_method {
            return vec![method];
        }
        let parts = if tally.mask.is_some() { tally.rare.len() as u64 } else { tally.heaps / 2 };
        let splits = parts * game.takes(Leaves::TwoHeaps).count() as u64;
        let has_planes = Plan::is_possible(game, tally);
        // The other methods hold every value in memory.
        let is_long = tally.heaps >= self.history.depth().max(History::DEFAULT_DEPTH);
        let is_quiet = has_planes && Plan::is_quiet(tally) && splits * u64::from(tally.largest()) <= MAX_WORK_OF_PLANES;
        let long = tally.rare.len() - tally.rare.partition_point(|rare| rare.heap < LONG_LAG);
        let has_few_taps = splits <= FEW_TAPS && long <= FEW_LONG_TAPS;
        if has_planes && is_long || is_quiet && has_few_taps && tally.largest() < SMALL_VALUES {
            return vec![Method::Planes];
        }
        let has_shortlists =
            tally.heaps >= FIRST_SHORTLISTED && splits >= FEW_SPLITS && game.ruleset() != Ruleset::Grundy;
        let has_direct =
            !has_shortlists || splits <= MANY_SPLITS || u64::from(tally.largest()) * HEAPS_PER_VALUE > tally.heaps;
        let methods = [(Method::Shortlists, has_shortlists), (Method::Direct, has_direct), (Method::Planes, is_quiet)];
        methods.into_iter().filter_map(|(method, is_open)| is_open.then_some(method)).collect()
    }

    /// Unless the planes have the game to themselves, looks for a period that would give the values.
    fn seek_cycle(&mut self, open: &[Method], stored: &dyn ValueSource) -> Result<()> {
        let (heaps, depth) = (self.tally.heaps, self.history.depth());
        let rare_heaps_keep_coming =
            heaps >= EARLY_HEAPS && self.tally.last_rare().is_some_and(|rare| rare.heap >= heaps / 2);
        if self.engine != Engine::Auto || self.cycle.is_some() || open == [Method::Planes] && !rare_heaps_keep_coming {
            return Ok(());
        }
        // The search is repeated whenever the values at hand have grown by half, and at once on resuming.
        let at_hand = if open.contains(&Method::Planes) { heaps.min(MAX_SEARCHED_FOR_PERIOD) } else { heaps };
        let at_hand = at_hand.min(depth.max(MAX_SEARCHED_FOR_PERIOD));
        if self.period.is_none() && at_hand >= (self.searched_for_period * 3 / 2).max(8 * FIRST_SIEVED) {
            self.period = periodicity::certify(&self.game, &self.history.over(stored).values(0..at_hand)?);
            self.searched_for_period = at_hand;
        }
        let fitting = self.period.filter(|found| found.period <= depth.max(at_hand));
        self.cycle = fitting.map(|period| Cycle::read(period, &self.history.over(stored))).transpose()?;
        Ok(())
    }

    fn sieve(
        &mut self,
        plan: &Plan,
        lead: &mut Lead,
        stored: &dyn ValueSource,
        stop: &mut dyn FnMut(u64) -> bool,
    ) -> Result<ProvedRange> {
        let start = self.tally.heaps;
        if start > LONGEST_RANGE {
            self.plain = Vec::new();
        }
        // Within a take of a rare heap, the taps do not tell the whole story.
        let shadowed = self.tally.last_rare().is_some_and(|rare| start <= rare.heap + self.game.longest_take());
        let params = SieveParams::after(&self.game, &self.tally);
        let mut proved_range = if shadowed || self.doubt.is_some() {
            ProvedRange { heaps: start..start, met_doubt: true, ..ProvedRange::default() }
        } else {
            lead.run(plan, (&mut self.history, &mut self.tally), stored, stop)?
        };
        if proved_range.met_doubt {
            match self.pursue_doubt(stored, stop) {
                // The heaps before it are proved, and the search goes on next time.
                Ok(()) | Err(Error::Stopped) => self.settle_doubt(&mut proved_range),
                Err(error) => return Err(error),
            }
        }
        Ok(ProvedRange { params, ..proved_range })
    }

    /// Tries the splits of the next heap for a while, however far back that reads.
    fn pursue_doubt(&mut self, stored: &dyn ValueSource, stop: &mut dyn FnMut(u64) -> bool) -> Result<()> {
        let (heap, past, began) = (self.tally.heaps, self.history.over(stored), Instant::now());
        let doubt = match &mut self.doubt {
            Some(doubt) => doubt,
            none => {
                let (first, latest) = (past.chunk(0)?, past.gather(heap.saturating_sub(CHUNK)..heap)?);
                let view = View { heap, first: first.narrow(), latest: latest.narrow(), past: &past };
                none.insert(Direct::new(self.kernel).doubt(&self.game, &self.tally, view)?)
            }
        };
        for smaller in cut_at_multiples(doubt.unsearched(), SEARCH_STEP) {
            let witnesses = self.search.witnesses(self.kernel, &self.game, &past, doubt, smaller.clone())?;
            doubt.record(smaller, &witnesses);
            if doubt.value().is_some() || stop(heap) || began.elapsed() > LONGEST_SEARCH {
                break;
            }
        }
        Ok(())
    }

    /// Adds the heap in doubt to a proved range, if its search is over.
    fn settle_doubt(&mut self, proved_range: &mut ProvedRange) {
        let Some((value, depth)) = self.doubt.as_ref().and_then(|doubt| Some((doubt.value()?, doubt.depth))) else {
            return;
        };
        self.doubt = None;
        self.add(vec![value].into());
        proved_range.corrections.push(HeapValue { heap: proved_range.heaps.end, value });
        proved_range.heaps.end += 1;
        proved_range.depth = proved_range.depth.max(depth);
    }

    fn go_without_planes(&mut self, method: Method, end: u64, lead: &mut Lead, stored: &dyn ValueSource) -> Result<()> {
        let start = self.tally.heaps;
        if let Some(cycle) = &self.cycle {
            self.plain = Vec::new();
            let runs = Vec::from_iter(cut_at_multiples(start..end, CHUNK).map(|run| cycle.values(run)));
            runs.into_iter().for_each(|values| self.add(values));
            return Ok(());
        }
        // Between ranges the mask is chosen anew, which early on changes often, and the planes get another chance.
        let longest =
            if self.engine == Engine::Auto && self.tally.mask.is_some() { (start / 64).max(256) } else { CHUNK };
        let heaps = start..end.min(start + longest.min(CHUNK).min(16 + start / 8));
        if method == Method::Direct && self.engine != Engine::Naive && self.tally.largest() < NARROW_LIMIT {
            self.go_alone(heaps.clone(), stored)?;
            if self.tally.heaps > start {
                return Ok(());
            }
        }
        let past = self.history.over(stored);
        let values = match method {
            Method::Shortlists => lead.go_heap_by_heap(&past, heaps, self.tally.mask, LONGEST_SHARED_RANGE)?,
            _ => go_by_definition(&self.game, &past, heaps)?,
        };
        let limit = value_limit(&self.game);
        match values.wide().iter().position(|&value| value >= limit).unwrap_or(values.len()) {
            0 => return Err(Error::ValueLimit { heap: start }),
            within => self.add(values.part(0..within)),
        }
        Ok(())
    }

    /// Goes heap by heap on this thread, and stops before a value that is not narrow.
    fn go_alone(&mut self, heaps: Range<u64>, stored: &dyn ValueSource) -> Result<()> {
        if self.plain.try_reserve(heaps.end as usize - self.plain.len()).is_err() {
            return Err(Error::Failed(format!(
                "out of memory: from heap {}, {} goes heap by heap, with every value in memory. Lower --heaps",
                heaps.start, self.game
            )));
        }
        for run in cut_at_multiples(self.plain.len() as u64..heaps.start, CHUNK) {
            self.plain.extend_from_slice(self.history.over(stored).gather(run)?.narrow());
        }
        let (mut classic, mut direct, began) = (Classic::new(), Direct::new(self.kernel), Instant::now());
        let limit = NARROW_LIMIT.min(value_limit(&self.game));
        for heap in heaps.clone() {
            let (game, tally, values) = (&self.game, &self.tally, &self.plain[..]);
            let value = match self.engine {
                Engine::Classic => classic.next(game, tally, values),
                _ => direct.value(game, tally, View { heap, first: values, latest: values, past: &NoSource })?,
            };
            if Nimber::from(value) >= limit {
                break;
            }
            self.plain.push(value);
            self.tally.record(&[value]);
            if heap % 16 == 0 && began.elapsed() > LONGEST_SCALAR_RANGE {
                break;
            }
        }
        self.history.extend(self.plain[heaps.start as usize..].to_vec());
        Ok(())
    }
}

/// The values of the first of `heaps`, by the mex over every move.
fn go_by_definition(game: &Game, past: &dyn ValueSource, heaps: Range<u64>) -> Result<Chunk> {
    let (mut values, began) = (past.values(0..heaps.start)?, Instant::now());
    for _ in heaps.clone() {
        values.push(naive::next(game, &values));
        if began.elapsed() > LONGEST_SCALAR_RANGE {
            break;
        }
    }
    Ok(values.split_off(heaps.start as usize).into())
}

/// No test could reach the real limit, so for them one game has a lower one.
fn value_limit(game: &Game) -> Nimber {
    if cfg!(test) && game.to_string() == "0.3463463463463463463463463463463" { 2048 } else { VALUE_LIMIT }
}

/// The proved values of heaps `0..heaps`, computed in memory.
///
/// ```
/// let values = nimsieve::compute(&nimsieve::Game::grundy(), 100_000)?;
/// assert_eq!(values[..9], [0, 0, 0, 1, 0, 2, 1, 0, 2]);
/// assert_eq!(values[82_860], 108);
/// # Ok::<(), nimsieve::Error>(())
/// ```
pub fn compute(game: &Game, heaps: u64) -> Result<Vec<Nimber>> {
    Sequence::proved(game, heaps)?.history.values(0..heaps)
}

/// Heaps that have just been proved.
#[derive(Default)]
pub struct ProvedRange {
    pub heaps: Range<u64>,
    /// Some of the frames that they complete, packed, by first heap.
    pub frames: BTreeMap<u64, Vec<u8>>,
    /// How the planes made them, if they did.
    pub params: Option<SieveParams>,
    /// The heaps whose values those parameters might not give.
    pub corrections: Vec<HeapValue>,
    /// For the heaps that the planes made: no witness of a rare value has a larger smaller part.
    pub depth: u64,
    /// Whether the proof doubted the heap after those that the planes made.
    pub met_doubt: bool,
    /// How many of the heaps, from the first on, have passed the checker, and the time that checking added.
    pub checked: u64,
    pub checks_added: Duration,
}
