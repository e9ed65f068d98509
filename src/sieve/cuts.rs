//! How many planes there are, where they are cut into stages, and so which workers are left to prove. These are pure
//! functions of the taps, the mix of values and the measured costs. Any answer gives the same values.

use std::ops::Range;

use super::mask::Mask;
use super::mix::ValueMix;
use super::planes::{Feed, Layout, MOST_PLANES, STEP, TapTable};

// The parts of a stage's time, in nanoseconds, as profiled on one machine. Only their proportions matter.
/// For each heap: one tap into one plane.
const LOAD: f64 = 0.006;
/// For each heap: writing a source plane, which every stage does for every plane.
const SOURCE_PLANE: f64 = 0.15;
/// For each heap: taking in a plane that a higher stage owns.
const FED_PLANE: f64 = 0.35;
/// For each heap: reading and clearing a plane of exclusions.
const TARGET_PLANE: f64 = 0.4;
/// For each heap that a stage decides.
const HEAD: f64 = 2.5;
/// For each heap: what only stage 0 does, which is to make values and hand them out.
const VALUES: f64 = 1.2;
/// For each cold heap: looking at one tap, and pushing along one. It has a fixed cost too, counted in taps.
const GATHER: f64 = 0.8;
const PUSH: f64 = 2.0;
const COLD_UPKEEP: usize = 50;

/// Stages wait for each other whenever one has a slow step, so each makes a pipeline slower by this share.
const COUPLING: f64 = 0.02;
/// At the start of a block a stage sifts its middling taps, which takes as long as this many heaps do in all.
const BURST: f64 = 256.0;
/// Cold heaps load stage 0 alone, so a pipeline may want this many planes more than one worker would.
const MOST_EXTRA_PLANES: usize = 4;

/// What a run has measured, in nanoseconds.
#[derive(Clone, Debug)]
pub struct Costs {
    /// A stage's time here, as a multiple of that in the profile above.
    pub scale: f64,
    /// Proving, counting and packing a heap.
    pub task: f64,
    /// For each worker: how long a message takes between it and worker 0, and how much of either's time it takes.
    pub links: Vec<LinkCosts>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LinkCosts {
    pub delay: f64,
    pub overhead: f64,
}

/// The sieving that a game's next heaps need.
pub struct Workload<'a> {
    mask: Mask,
    taps: &'a TapTable,
    shares: [f64; MOST_PLANES + 1],
}

impl<'a> Workload<'a> {
    pub fn new(mask: Mask, taps: &'a TapTable, mix: &ValueMix) -> Self {
        Self { mask, taps, shares: mix.shares() }
    }

    /// How many times as fast the planes are as trying every tap at every heap.
    pub fn gain_of_planes(&self) -> f64 {
        let planes = self.best_planes();
        self.top_time(0) / (self.stage_time(planes, 0..planes) + self.top_time(planes))
    }

    /// The number of planes with which one worker is fastest.
    pub fn best_planes(&self) -> usize {
        let grain = self.taps.grain();
        let in_use = self.shares.iter().rposition(|&share| share > 0.0).map_or(1, |last| last + 1);
        let choices = (grain..=in_use.next_multiple_of(grain).min(MOST_PLANES)).step_by(grain);
        let times = choices.map(|planes| (planes, self.stage_time(planes, 0..planes) + self.top_time(planes)));
        times.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(grain, |(planes, _)| planes)
    }

    /// The layout of `most_stages` or fewer with the least `pace`. Worker k takes stage k, and the other workers prove.
    pub fn best_layout(&self, costs: &Costs, most_stages: usize) -> Layout {
        let (fewest, grain) = (self.best_planes(), self.taps.grain());
        let mut best = Layout::whole(self.mask, fewest);
        let mut best_pace = self.pace(&best, costs);
        for planes in (fewest..=MOST_PLANES.min(fewest + MOST_EXTRA_PLANES)).step_by(grain) {
            // The coarser the cuts, the longer the lags across them.
            for spacing in (grain.ilog2()..=planes.ilog2()).rev().map(|level| 1 << level) {
                for (time, stages) in self.balanced_cuts(planes, spacing, most_stages) {
                    if job_pace(costs.scale * time, stages.len(), costs) < best_pace {
                        let layout = Layout { mask: self.mask, stages };
                        let pace = self.pace(&layout, costs);
                        if pace < best_pace {
                            (best, best_pace) = (layout, pace);
                        }
                    }
                }
            }
        }
        best
    }

    /// The time a heap of the whole job, proof and all.
    pub fn pace(&self, layout: &Layout, costs: &Costs) -> f64 {
        let (stages, feeds) = (layout.stages.len(), layout.feeds(self.taps));
        let times = self.times_with(layout, &feeds, costs);
        if stages == 1 {
            return job_pace(times[0], 1, costs);
        }
        let delay = costs.links[..stages].iter().map(|link| link.delay).fold(0.0, f64::max);
        let onward: Vec<_> = (0..stages).map(|stage| Feed::onward_batch(&feeds, stage) as f64).collect();
        let mut sieve = (1.0 + COUPLING * stages as f64) * times.iter().copied().fold(0.0, f64::max);
        // A batch must go up to each feed's source and come back before the stage runs out of slack.
        for (stage, feeds) in feeds.iter().enumerate() {
            for feed in feeds {
                let up: f64 = (feed.from + 1..=stage).map(|hop| onward[hop] * times[hop] + delay).sum();
                let round_trip = up + (BURST + feed.batch() as f64) * times[feed.from] + delay;
                sieve = sieve.max(round_trip / (feed.slack() + STEP) as f64);
            }
        }
        job_pace(sieve, stages, costs)
    }

    /// The time a heap of each stage, with its messages.
    pub fn times(&self, layout: &Layout, costs: &Costs) -> Vec<f64> {
        self.times_with(layout, &layout.feeds(self.taps), costs)
    }

    fn times_with(&self, layout: &Layout, feeds: &[Vec<Feed>], costs: &Costs) -> Vec<f64> {
        let planes = layout.planes();
        let mut times =
            Vec::from_iter(layout.stages.iter().map(|own| costs.scale * self.stage_time(planes, own.clone())));
        times[0] += costs.scale * self.top_time(planes);
        let overhead = costs.links[..times.len()].iter().map(|link| link.overhead).fold(0.0, f64::max);
        for stage in 1..times.len() {
            let sources = feeds[stage].iter().map(|feed| (feed.from, feed.batch()));
            for (other, batch) in sources.chain([(stage - 1, Feed::onward_batch(feeds, stage))]) {
                times[stage] += overhead / batch as f64;
                times[other] += overhead / batch as f64;
            }
        }
        times
    }

    fn stage_time(&self, planes: usize, own: Range<usize>) -> f64 {
        sources_time(planes, &own) + own.map(|target| self.plane_time(planes, target)).sum::<f64>()
    }

    fn plane_time(&self, planes: usize, target: usize) -> f64 {
        let mut time = TARGET_PLANE + HEAD * self.shares[target];
        for (source, share) in self.shares.iter().enumerate() {
            let each_tap = if source < planes { LOAD } else { PUSH * share };
            time += each_tap * self.taps.counts[source ^ target] as f64;
        }
        time
    }

    fn top_time(&self, planes: usize) -> f64 {
        let (cold, taps) = (self.shares[planes..].iter().sum::<f64>(), self.taps.counts.iter().sum::<usize>());
        VALUES + cold * GATHER * (taps + COLD_UPKEEP) as f64
    }

    /// For each number of stages from 2 to `most`: the cuts at multiples of `spacing` that leave the slowest stage
    /// least to do, with its time.
    fn balanced_cuts(&self, planes: usize, spacing: usize, most: usize) -> Vec<(f64, Vec<Range<usize>>)> {
        let mut below = vec![0.0];
        for target in 0..planes {
            below.push(below[target] + self.plane_time(planes, target));
        }
        let time = |own: &Range<usize>| sources_time(planes, own) + below[own.end] - below[own.start];
        let with_stage = |lower: &[(f64, Vec<Range<usize>>)], end: usize, extra: f64| {
            // Only a stage with extra work may be empty.
            let fitting = lower.iter().filter(|(_, stages)| stages[0].end < end || extra > 0.0);
            let times = fitting.map(|(slowest, stages)| (slowest.max(extra + time(&(stages[0].end..end))), stages));
            let (slowest, stages) = times.min_by(|a, b| a.0.total_cmp(&b.0))?;
            let own = stages[0].end..end;
            Some((slowest, [own].into_iter().chain(stages.iter().cloned()).collect()))
        };
        // For each place of a cut, the best way to share the planes below it among so many stages.
        let cuts = || (spacing..=planes).step_by(spacing);
        let mut lower: Vec<_> = cuts().map(|cut| (time(&(0..cut)), Layout::whole(self.mask, cut).stages)).collect();
        let mut best = Vec::new();
        while best.len() + 2 <= most
            && let Some(stages) = with_stage(&lower, planes, self.top_time(planes))
        {
            best.push(stages);
            lower = cuts().filter_map(|cut| with_stage(&lower, cut, 0.0)).collect();
        }
        best
    }
}

fn sources_time(planes: usize, own: &Range<usize>) -> f64 {
    SOURCE_PLANE * planes as f64 + FED_PLANE * (planes - own.end) as f64
}

/// The time a heap of a job whose pipeline takes `sieve`. What the provers cannot do meanwhile, all workers share.
fn job_pace(sieve: f64, stages: usize, costs: &Costs) -> f64 {
    let workers = costs.links.len();
    let left_over = costs.task - (workers - stages) as f64 * sieve;
    sieve + left_over.max(0.0) / workers as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sieve::taps::Tap;

    const MASK: Mask = Mask { bits: 0xFFFE, heap_parity: None };

    /// Taps like those of Grundy's game: the longer the lag, the higher the index may be.
    fn taps(count: u64) -> TapTable {
        let tap = |at: u64| Tap { lag: 13 * at, value: 2 * (at * 7 % (1 + at / 6).min(100)) as u16 };
        TapTable::new(MASK, &Vec::from_iter((1..=count).map(tap)))
    }

    fn layout(taps: &TapTable, indices: u16, workers: usize, delay: f64, task: f64) -> Layout {
        let mix = ValueMix::of(MASK, &Vec::from_iter((0..indices).map(|index| 2 * index)));
        let costs = Costs { scale: 1.0, task, links: vec![LinkCosts { delay, overhead: 200.0 }; workers] };
        Workload::new(MASK, taps, &mix).best_layout(&costs, workers)
    }

    #[test]
    fn stages_cover_the_planes_once_and_never_outnumber_the_workers() {
        for workers in 1..=40 {
            let Layout { stages, .. } = layout(&taps(1300), 96, workers, 500.0, 40.0);
            assert!(stages.len() <= workers && stages[0].end >= 12 && stages[stages.len() - 1].start == 0);
            assert!(stages.windows(2).all(|pair| pair[0].start == pair[1].end && !pair[1].is_empty()));
        }
    }

    #[test]
    fn workers_that_are_busy_get_no_stage() {
        let (taps, values) = (taps(1300), Vec::from_iter((0..96).map(|index| 2 * index)));
        let costs = Costs { scale: 1.0, task: 30.0, links: vec![LinkCosts { delay: 1e3, overhead: 200.0 }; 16] };
        let workload = Workload::new(MASK, &taps, &ValueMix::of(MASK, &values));
        assert_eq!([1, 2, 3].map(|free| workload.best_layout(&costs, free).stages.len()), [1, 2, 3]);
    }

    #[test]
    fn a_slower_network_or_a_dearer_proof_has_fewer_stages() {
        let stages = |delay, task| layout(&taps(1300), 96, 16, delay, task).stages.len();
        assert!(stages(1e3, 30.0) >= 7);
        assert!((2..=4).contains(&stages(25e3, 30.0)));
        assert_eq!(stages(5e6, 30.0), 1);
        assert!(stages(1e3, 300.0) < stages(1e3, 30.0));
    }

    #[test]
    fn a_game_with_few_taps_has_one_stage_and_the_other_worker_proves() {
        assert_eq!(layout(&taps(16), 12, 2, 500.0, 5.0), Layout::whole(MASK, 2));
    }

    #[test]
    fn no_cut_parts_planes_that_a_tap_within_a_step_links() {
        let mut wide = Vec::from_iter((1..1000).map(|at| Tap { lag: 60 + 20 * at, value: at as u16 % 64 * 2 }));
        wide.insert(0, Tap { lag: 63, value: 2 * 17 });
        let Layout { stages, .. } = layout(&TapTable::new(MASK, &wide), 70, 16, 100.0, 5.0);
        assert!(stages.iter().all(|planes| planes.end % 4 == 0), "{stages:?}");
    }

    #[test]
    fn seldom_seen_values_stay_cold_and_values_beyond_every_plane_go_heap_by_heap() {
        let (taps, mut values) = (taps(1300), vec![10; 4000]);
        values.push(200);
        let workload = Workload::new(MASK, &taps, &ValueMix::of(MASK, &values));
        assert!(workload.gain_of_planes() > 1.0 && workload.best_planes() == 1);
        assert!(Workload::new(MASK, &taps, &ValueMix::of(MASK, &[2000])).gain_of_planes() < 1.0);
    }
}
