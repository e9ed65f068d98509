//! Dealing out the taps by measured cost.

use std::ops::Range;
use std::time::Duration;

use crate::sieve::planes::BLOCK;
use crate::sieve::taps::{self, Tap};

/// The longest that a task keeps a helper from serving, with a margin, in nanoseconds.
const SLICE: f64 = 220_000.0;
/// A band's cost apart from its taps (its own planes, and the messages), in taps.
const UPKEEP: f64 = 80.0;

/// Nanoseconds a heap, as last measured.
#[derive(Clone, Copy, Debug)]
pub struct Costs {
    /// The head, without the taps that could be served.
    head: f64,
    /// One such tap.
    tap: f64,
    /// Proving and packing.
    tasks: f64,
    /// Nanoseconds for a message to a helper and its answer.
    pub round_trip: f64,
}

/// Who does what in one stretch.
#[derive(Debug, Default, PartialEq)]
pub struct Roles {
    /// The taps that each of the first helpers serves. The lead keeps those before them.
    pub bands: Vec<Range<usize>>,
    /// The helpers from this worker on take tasks.
    pub first_prover: usize,
}

impl Default for Costs {
    /// A first guess, good for the few short stretches before the first measurement.
    fn default() -> Self {
        Self { head: 20.0, tap: 0.05, tasks: 50.0, round_trip: 0.0 }
    }
}

impl Costs {
    /// Takes in the times of a stretch in which the lead kept `taps`, on which it spent `far` of its time in the `head`.
    pub fn measure(&mut self, heaps: u64, taps: &[Tap], head: Duration, far: Duration, tasks: Duration) {
        // A short stretch is mostly warming up.
        let weight = heaps as f64 / (heaps as f64 + 1e6);
        let blend = |old: &mut f64, time: Duration, count: usize| {
            *old += weight * (time.as_secs_f64() * 1e9 / (heaps.max(1) * count as u64) as f64 - *old);
        };
        blend(&mut self.head, head.saturating_sub(far), 1);
        blend(&mut self.tap, far, taps::split_at(taps, BLOCK as u64).1.len().max(1));
        blend(&mut self.tasks, tasks, 1);
    }

    /// The roles with the least time a heap. A server that also proves answers late, so it can take only the farthest
    /// taps; one that does nothing else can come much nearer.
    pub fn roles(&self, taps: &[Tap], workers: usize) -> Roles {
        let far = taps::split_at(taps, BLOCK as u64).1.len() as f64;
        let mut best = (self.pace(far, 0.0, 0, workers - 1, workers), Roles { bands: Vec::new(), first_prover: 1 });
        for (servers, dedicated) in (1..workers).flat_map(|servers| [(servers, false), (servers, true)]) {
            let provers = workers - 1 - if dedicated { servers } else { 0 };
            for cut in (0..taps.len().saturating_sub(servers))
                .rev()
                .step_by(4)
                .take_while(|&cut| taps[cut].lag >= 3 * BLOCK as u64)
            {
                let served = (taps.len() - cut) as f64;
                let pace = self.pace(far - served, served, servers, provers, workers);
                // A block is out for one block's sieving, its own serving, and the wait for both.
                let lead = (taps[cut].lag as usize / BLOCK - 2) * BLOCK;
                let pace = pace.max((self.round_trip + if dedicated { 0.0 } else { SLICE }) / lead as f64);
                if pace < 0.995 * best.0 {
                    let edge = |server: usize| cut + (taps.len() - cut) * server / servers;
                    let bands = (0..servers).map(|server| edge(server)..edge(server + 1)).collect();
                    best = (pace, Roles { bands, first_prover: workers - provers });
                }
            }
        }
        best.1
    }

    /// The time a heap when the lead keeps `kept` far taps and takes up whatever tasks the provers leave.
    fn pace(&self, kept: f64, served: f64, servers: usize, provers: usize, workers: usize) -> f64 {
        let (lead, serving) = (self.head + kept * self.tap, (served + UPKEEP * servers as f64) * self.tap);
        let shared = lead + self.tasks + if provers + 1 == workers { serving } else { 0.0 };
        // Tasks come in lumps and the lead cannot hand its own work on, so it is planned a little slack.
        (1.05 * lead).max(serving / servers.max(1) as f64).max(shared / (provers + 1) as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn served(costs: Costs, workers: usize) -> usize {
        let taps: Vec<_> = (1..=1200).map(|tap| Tap { lag: 20 * tap, value: 0 }).collect();
        costs.roles(&taps, workers).bands.iter().map(Range::len).sum()
    }

    #[test]
    fn helpers_take_more_taps_when_there_are_more_of_them_or_their_tasks_are_light() {
        let costs = Costs::default();
        assert_eq!(served(costs, 1), 0);
        assert!(served(costs, 2) > 0);
        assert!(served(costs, 6) > served(costs, 2));
        assert!(served(Costs { tasks: 30.0, ..costs }, 2) > served(costs, 2));
    }

    #[test]
    fn a_slow_network_serves_no_taps() {
        assert_eq!(served(Costs { round_trip: 5e6, ..Costs::default() }, 4), 0);
    }
}
