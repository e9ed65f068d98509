//! How many planes there are, how they are cut into a grid, and so which workers are left to prove. These are pure
//! functions of the taps, the mix of values and the measured costs. Any answer gives the same values.
//!
//! Work is counted in *loads* per heap, a load being one tap into one plane. A run measures what a load costs.

use std::ops::Range;

use super::mask::Mask;
use super::mix::ValueMix;
use super::planes::{BLOCK, END_OF_LAGS, Grid, MAX_PLANES, STEP, Tile, run_for};
use super::taps::Tap;

/// Longer taps lie further apart, so fewer pair up and their sources are further from the cache. From a typical lag, each
/// octave adds or saves this share of a load, for an octave or two.
const TYPICAL_LAG: f64 = 6144.0;
const PER_OCTAVE: f64 = 0.2;
/// For each plane of a tile: writing it as a source, and reading and clearing its exclusions.
const PLANE: f64 = 90.0;
/// For each heap that a stage decides.
const HEAD: f64 = 420.0;
/// For each cold heap: looking at one tap, and pushing along one. It has a fixed cost too, counted in taps.
const GATHER: f64 = 130.0;
const PUSH: f64 = 330.0;
const COLD_UPKEEP: usize = 50;

const BLOCKS: [usize; 3] = [BLOCK, BLOCK / 2, BLOCK / 4];
/// Cold heaps load the last stage alone, so a grid may want this many planes more than one worker would.
const MAX_EXTRA_PLANES: usize = 4;
/// From one budget for a tile to the next that is tried.
const BUDGET_STEP: f64 = 0.97;
/// Tiles wait for each other whenever one has a slow block, so each makes a grid slower by this share.
const JITTER: f64 = 0.005;
/// A task pauses about this often, in nanoseconds. A band with more slack than that can do tasks meanwhile.
const TASK_SLICE: f64 = 150e3;
/// Such a band is given this many times the tasks that it has time for, so that it never runs out. The stages do the
/// rest, which evens out any error in the costs.
const OVERBOOKING: f64 = 1.4;

/// For a forecast by a single worker, which has no link to measure.
const LINK_IN_A_NODE: LinkCosts = LinkCosts { delay: 1000.0, overhead: 200.0 };

/// What a run has measured, in nanoseconds.
#[derive(Clone, Debug)]
pub struct Costs {
    /// A load's worth of work in a stage, and in a band.
    pub stage_load: f64,
    pub band_load: f64,
    /// The tasks of one heap: proving, counting and packing it.
    pub task: f64,
    /// Checking it, if every heap is checked. The checker does not pause.
    pub check: Option<f64>,
    /// For each worker: how long a message takes between it and worker 0, and how much of either's time it takes.
    pub links: Vec<LinkCosts>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LinkCosts {
    pub delay: f64,
    pub overhead: f64,
}

impl Costs {
    fn load(&self, tile: &Tile) -> f64 {
        if tile.is_stage() { self.stage_load } else { self.band_load }
    }

    /// The worst among the workers of so many tiles.
    fn link(&self, tiles: usize) -> LinkCosts {
        let worst = |cost: fn(&LinkCosts) -> f64| self.links.iter().take(tiles + 1).map(cost).fold(0.0, f64::max);
        LinkCosts { delay: worst(|link| link.delay), overhead: worst(|link| link.overhead) }
    }
}

/// The short taps, counted in the *spans* of lags between the places where a column may be cut.
#[derive(Clone, Debug)]
pub struct TapTable {
    spans: Vec<Span>,
    taps: usize,
}

#[derive(Clone, Debug)]
struct Span {
    first_lag: usize,
    /// By the xor of the two planes that a tap links. `MAX_PLANES + 1` stands for all that leave the planes.
    counts: Vec<u32>,
}

impl TapTable {
    pub fn new(mask: Mask, taps: &[Tap]) -> Self {
        let mut spans: Vec<Span> = Vec::new();
        for tap in taps {
            // A cut is of use only at a multiple of a block, and eight to an octave balance well enough.
            let lag = tap.lag as usize;
            let spacing = if lag < BLOCKS[2] { STEP } else { BLOCKS[2].max(1 << (lag.ilog2() - 3)) };
            let first_lag = lag - lag % spacing;
            if spans.last().is_none_or(|span| span.first_lag < first_lag) {
                spans.push(Span { first_lag, counts: Vec::new() });
            }
            let xor = usize::from(mask.index(tap.value) / 8).min(MAX_PLANES + 1);
            let counts = &mut spans.last_mut().expect("there is a span").counts;
            counts.resize(counts.len().max(xor + 1), 0);
            counts[xor] += 1;
        }
        Self { spans, taps: taps.len() }
    }

    /// No tap within a step leaves an aligned group of this many planes. Columns end only at its multiples.
    pub fn grain(&self) -> usize {
        let within_step = self.spans.first().filter(|span| span.first_lag == 0);
        let widest = within_step.and_then(|span| span.counts.iter().rposition(|&count| count > 0));
        (widest.unwrap_or(0) + 1).next_power_of_two()
    }
}

/// The work of one column, which is to be shared among its tiles.
struct Column {
    planes: Range<usize>,
    /// What each tile has to do besides its taps, and what the stage has besides that.
    upkeep: f64,
    head: f64,
    spans: Vec<SpanWork>,
}

struct SpanWork {
    first_lag: usize,
    loads: f64,
    /// The highest plane that these taps lead from. The last stands for the cold heaps too.
    highest_source: usize,
}

impl Column {
    fn work(&self, lags: &Range<usize>) -> f64 {
        let taps: f64 = self.spans.iter().filter(|span| lags.contains(&span.first_lag)).map(|span| span.loads).sum();
        self.upkeep + taps + if lags.start == 0 { self.head } else { 0.0 }
    }
}

/// What a grid is expected to do.
#[derive(Clone, Debug)]
pub struct Forecast {
    /// The time of the whole job, proof and all.
    pub ns_per_heap: f64,
    /// For each tile: its loads, and whether it can do tasks without holding up the others.
    pub loads: Vec<f64>,
    pub has_slack: Vec<bool>,
}

/// The sieving that a game's next heaps need.
pub struct Workload<'a> {
    mask: Mask,
    table: &'a TapTable,
    shares: [f64; MAX_PLANES + 1],
}

impl<'a> Workload<'a> {
    pub fn new(mask: Mask, table: &'a TapTable, mix: &ValueMix) -> Self {
        Self { mask, table, shares: mix.shares() }
    }

    /// The number of planes with which one worker is fastest.
    pub fn best_planes(&self) -> usize {
        let grain = self.table.grain();
        let in_use = self.shares.iter().rposition(|&share| share > 0.0).map_or(1, |last| last + 1);
        let choices = (grain..=in_use.next_multiple_of(grain).min(MAX_PLANES)).step_by(grain);
        let works = choices.map(|planes| (planes, self.work_alone(planes)));
        works.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(grain, |(planes, _)| planes)
    }

    fn work_alone(&self, planes: usize) -> f64 {
        self.column(0..planes, planes, BLOCK).work(&(0..END_OF_LAGS))
    }

    /// The grid on so many workers with which the whole job is fastest.
    pub fn best_grid(&self, costs: &Costs, workers: usize) -> Grid {
        let (fewest, grain) = (self.best_planes(), self.table.grain());
        let mut best = Grid { workers, ..Grid::whole(self.mask, fewest) };
        if workers == 1 {
            return best;
        }
        let mut best_time = self.forecast(&best, costs).ns_per_heap;
        for planes in (fewest..=MAX_PLANES.min(fewest + MAX_EXTRA_PLANES)).step_by(grain) {
            // Columns are aligned groups of planes, since the taps that link those are the longest.
            let widths = (grain.ilog2()..=planes.next_power_of_two().ilog2()).rev().map(|level| 1 << level);
            for width in widths.filter(|&width| planes.div_ceil(width) < workers) {
                for block in BLOCKS {
                    let own = |first: usize| first..planes.min(first + width);
                    let columns =
                        Vec::from_iter((0..planes).step_by(width).map(|at| self.column(own(at), planes, block)));
                    let mut budget = best_time;
                    while let Some((grid, loads)) = self.cut(&columns, block, budget, costs, workers) {
                        let time = forecast(&grid, loads, costs).ns_per_heap;
                        if time < best_time {
                            (best, best_time) = (grid, time);
                        }
                        budget *= BUDGET_STEP;
                    }
                }
            }
        }
        best
    }

    /// The fewest workers, with links like the worst of these, that come within a tenth of the best time of `most`.
    pub fn useful_workers(&self, costs: &Costs, most: usize) -> usize {
        let link = if costs.links.len() > 1 { costs.link(most) } else { LINK_IN_A_NODE };
        let time = |workers| {
            let costs = Costs { links: vec![link; workers], ..costs.clone() };
            self.forecast(&self.best_grid(&costs, workers), &costs).ns_per_heap
        };
        let good_enough = 1.1 * time(most);
        (1..most).find(|&workers| time(workers) <= good_enough).unwrap_or(most)
    }

    pub fn forecast(&self, grid: &Grid, costs: &Costs) -> Forecast {
        let work = |tile: &Tile| self.column(tile.planes.clone(), grid.planes(), grid.block).work(&tile.lags);
        forecast(grid, grid.tiles.iter().map(work).collect(), costs)
    }

    fn column(&self, own: Range<usize>, planes: usize, block: usize) -> Column {
        // For one tap of each xor: the planes that it loads, and the cold heaps that push along it.
        let (mut loaded, mut pushes, mut highest) = ([0.0; MAX_PLANES + 2], [0.0; MAX_PLANES + 2], [0; MAX_PLANES + 2]);
        for xor in 0..self.table.spans.iter().map(|span| span.counts.len()).max().unwrap_or(0) {
            for source in own.clone().map(|target| target ^ xor) {
                highest[xor] = highest[xor].max(source.min(planes - 1));
                if source < planes {
                    loaded[xor] += 1.0;
                } else {
                    pushes[xor] += self.shares.get(source).unwrap_or(&0.0);
                }
            }
        }
        let mut spans = Vec::new();
        for &Span { first_lag, ref counts } in &self.table.spans {
            // Starting a run of vectors costs about one more.
            let starting = STEP as f64 / run_for(first_lag, block) as f64;
            let octaves = (first_lag as f64 / TYPICAL_LAG).log2().clamp(-1.25, 2.25);
            let load = (1.0 + starting) * (1.0 + PER_OCTAVE * octaves);
            let mut span = SpanWork { first_lag, loads: 0.0, highest_source: 0 };
            for (xor, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
                span.loads += f64::from(count) * (load * loaded[xor] + PUSH * pushes[xor]);
                span.highest_source = span.highest_source.max(highest[xor]);
            }
            spans.push(span);
        }
        let mut head = HEAD * self.shares[own.clone()].iter().sum::<f64>();
        if own.end == planes {
            // Making the values costs about as much as two planes do.
            let cold: f64 = self.shares[planes..].iter().sum();
            head += 2.0 * PLANE + cold * GATHER * (self.table.taps + COLD_UPKEEP) as f64;
        }
        Column { upkeep: PLANE * own.len() as f64, planes: own, head, spans }
    }

    /// Cuts the columns into as few tiles as take `budget` nanoseconds per heap each, if the workers and the lags allow
    /// that. Returns the loads of each tile too.
    fn cut(
        &self,
        columns: &[Column],
        block: usize,
        budget: f64,
        costs: &Costs,
        workers: usize,
    ) -> Option<(Grid, Vec<f64>)> {
        let mut grid = Grid { mask: self.mask, block, tiles: Vec::new(), workers };
        // The blocks of slack that one tile on the way from a band to its input and back uses up.
        let hop = 1.0 + costs.link(2 * columns.len()).delay / (budget * block as f64);
        let mut tiles = Vec::new();
        for (stage, column) in columns.iter().enumerate() {
            let planes = column.planes.clone();
            let mut tile = Tile { planes: planes.clone(), lags: 0..END_OF_LAGS, input: stage.checked_sub(1) };
            let mut loads = column.upkeep + column.head;
            for span in &column.spans {
                let decider = columns.partition_point(|other| other.planes.end <= span.highest_source).max(stage);
                let fits = |tile: &Tile, loads: f64| {
                    let is_in_time = match tile.is_stage() {
                        true => decider == stage,
                        false => (decider - stage + 2) as f64 * hop <= grid.slack(tile) as f64,
                    };
                    is_in_time && (loads + span.loads) * costs.load(tile) <= budget
                };
                if !fits(&tile, loads) {
                    let band = Tile { planes: planes.clone(), lags: span.first_lag..END_OF_LAGS, input: None };
                    if band.is_stage() || !fits(&band, column.upkeep) {
                        return None;
                    }
                    tile.lags.end = span.first_lag;
                    tiles.push((tile, loads));
                    (tile, loads) = (band, column.upkeep);
                }
                loads += span.loads;
                if !tile.is_stage() {
                    tile.input = tile.input.max(Some(decider));
                }
            }
            if loads * costs.load(&tile) > budget {
                return None;
            }
            tiles.push((tile, loads));
        }
        tiles.sort_by_key(|(tile, _)| !tile.is_stage());
        let loads;
        (grid.tiles, loads) = tiles.into_iter().unzip();
        (grid.tiles.len() <= workers).then_some((grid, loads))
    }
}

fn forecast(grid: &Grid, loads: Vec<f64>, costs: &Costs) -> Forecast {
    let (tiles, block, link) = (grid.tiles.len(), grid.block as f64, costs.link(grid.tiles.len()));
    let mut times = Vec::from_iter(grid.tiles.iter().zip(&loads).map(|(tile, loads)| costs.load(tile) * loads));
    for (number, tile) in grid.tiles.iter().enumerate() {
        let to_stage = (!tile.is_stage()).then(|| (grid.stage_of(number), grid.messages_from(tile)));
        for (other, messages) in tile.input.map(|input| (input, 1)).into_iter().chain(to_stage) {
            times[number] += link.overhead * messages as f64 / block;
            times[other] += link.overhead * messages as f64 / block;
        }
    }

    // A block must go from a band through the stages to the band's input, and back, before the slack runs out.
    let mut sieve = times.iter().copied().fold(0.0, f64::max);
    let mut loops = Vec::new();
    for band in grid.last_stage() + 1..tiles {
        let stages = grid.stage_of(band)..=grid.tiles[band].input.expect("a band has an input");
        let round_trip: f64 = stages.chain([band]).map(|tile| times[tile] * block + link.delay).sum();
        let slack = grid.slack(&grid.tiles[band]) as f64 * block;
        sieve = sieve.max(round_trip / slack);
        loops.push((band, round_trip, slack));
    }
    sieve *= 1.0 + JITTER * (tiles - 1) as f64;

    // What the provers and the bands cannot do meanwhile, all workers share.
    let workers = costs.links.len();
    let mut left_over = costs.task + costs.check.unwrap_or(0.0) - (workers - tiles) as f64 * sieve;
    let mut has_slack = vec![false; tiles];
    for (band, round_trip, slack) in loops {
        if costs.check.is_none() && slack * sieve - round_trip >= TASK_SLICE {
            has_slack[band] = true;
            left_over -= OVERBOOKING * (sieve - times[band]);
        }
    }
    Forecast { ns_per_heap: sieve + left_over.max(0.0) / workers as f64, loads, has_slack }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MASK: Mask = Mask { bits: 0xFFFE, heap_parity: None };

    /// Taps like those of Grundy's game: the longer the lag, the higher the index may be.
    fn taps(count: u64) -> Vec<Tap> {
        let tap = |at: u64| Tap { lag: 4 * at + at * at / 100, value: 2 * (at * 7 % (1 + at / 12).min(100)) as u16 };
        (1..=count).map(tap).collect()
    }

    fn best(taps: &[Tap], indices: u16, workers: usize, delay: f64, task: f64) -> (Grid, Forecast) {
        let (table, mix) = (TapTable::new(MASK, taps), Vec::from_iter((0..indices).map(|index| 2 * index)));
        let links = vec![LinkCosts { delay, overhead: 200.0 }; workers];
        let costs = Costs { stage_load: 0.007, band_load: 0.007, task, check: None, links };
        let workload = Workload::new(MASK, &table, &ValueMix::of(MASK, &mix));
        let grid = workload.best_grid(&costs, workers);
        let forecast = workload.forecast(&grid, &costs);
        (grid, forecast)
    }

    #[test]
    fn tiles_give_each_plane_each_tap_once_from_a_plane_that_is_decided() {
        let taps = taps(1300);
        for workers in 1..=64 {
            let (grid, _) = best(&taps, 96, workers, 500.0, 40.0);
            assert!(grid.tiles.len() <= workers && grid.planes() >= 12);
            for (target, tap) in (0..grid.planes()).flat_map(|target| taps.iter().map(move |tap| (target, tap))) {
                let applies = |tile: &Tile| tile.planes.contains(&target) && tile.lags.contains(&(tap.lag as usize));
                let [number] = Vec::from_iter((0..grid.tiles.len()).filter(|&tile| applies(&grid.tiles[tile])))[..]
                else {
                    panic!("{tap:?} into plane {target} of {grid:?}");
                };
                let decider = if grid.tiles[number].is_stage() { number } else { grid.tiles[number].input.unwrap() };
                let source = target ^ usize::from(MASK.index(tap.value) / 8);
                assert!(decider == grid.last_stage() || source < grid.tiles[decider].planes.end, "{grid:?}");
            }
        }
    }

    #[test]
    fn of_two_workers_one_is_the_stage_and_the_lead_proves_in_the_slack_of_a_band() {
        let (grid, forecast) = best(&taps(1300), 96, 2, 500.0, 40.0);
        assert_eq!((grid.last_stage(), grid.worker(1), forecast.has_slack), (0, 0, vec![false, true]));
        assert!(1.9 * forecast.ns_per_heap < best(&taps(1300), 96, 1, 500.0, 40.0).1.ns_per_heap);
    }

    #[test]
    fn a_slower_network_or_a_dearer_proof_has_fewer_tiles() {
        let tiles = |delay, task| best(&taps(1300), 96, 24, delay, task).0.tiles.len();
        assert!(tiles(1e3, 30.0) >= 10);
        assert!((2..tiles(1e3, 30.0)).contains(&tiles(25e3, 30.0)));
        assert_eq!(tiles(5e7, 30.0), 1);
        assert!(tiles(1e3, 600.0) < tiles(1e3, 30.0));
    }

    #[test]
    fn a_game_with_few_taps_has_one_stage_and_the_lead_proves() {
        assert_eq!(best(&taps(16), 12, 2, 500.0, 5.0).0, Grid { workers: 2, ..Grid::whole(MASK, 2) });
    }

    #[test]
    fn no_cut_parts_planes_that_a_tap_within_a_step_links() {
        let mut wide = Vec::from_iter((1..1000).map(|at| Tap { lag: 2000 + 20 * at, value: at as u16 % 64 * 2 }));
        wide.insert(0, Tap { lag: 63, value: 2 * 17 });
        let (grid, _) = best(&wide, 70, 16, 100.0, 5.0);
        assert!(grid.last_stage() > 0 && grid.tiles.iter().all(|tile| tile.planes.end % 4 == 0), "{grid:?}");
    }

    #[test]
    fn seldom_seen_values_stay_cold() {
        let (table, mut values) = (TapTable::new(MASK, &taps(1300)), vec![10; 4000]);
        values.push(200);
        let workload = Workload::new(MASK, &table, &ValueMix::of(MASK, &values));
        assert_eq!(workload.best_planes(), 1);
    }
}
