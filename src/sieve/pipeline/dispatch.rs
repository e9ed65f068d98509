//! The lead gives out the tasks.
//!
//! They go to the workers that have no tile, and to bands with slack enough to do them in slices. Any other tile that
//! did one would hold up the whole grid. So when the tasks pile up, those tiles all stop after the same range, and each
//! does one.

use std::sync::Arc;
use std::time::Duration;

use super::Lead;
use super::attempt::Attempt;
use super::message::{Broadcast, Order};
use super::task::{Answer, Task};
use crate::sieve::Tally;
use crate::sieve::planes::halo;
use crate::sieve::proof::{Choice, Fit, Witnesses};

/// Tasks that a worker holds at once, so that it has the next while the lead is busy.
const MAX_IN_FLIGHT: usize = 2;
/// The tasks that are kept for the bands, which would otherwise run out whenever a few go quickly.
const RESERVE: usize = 4;
/// Choosing witnesses for a new mix may take one part in this many of the workers' time.
const CHOOSING_BUDGET: u32 = 24;

/// The set of witnesses that is being chosen, in shares.
#[derive(Default)]
pub struct Choosing {
    /// The shares that no worker has yet, and the number that are not answered.
    waiting: Vec<Choice>,
    unanswered: usize,
    merged: Option<Witnesses>,
    /// The time spent on all sets so far.
    spent: Duration,
}

impl Choosing {
    pub fn cancel(&mut self) {
        *self = Self { spent: self.spent, ..Self::default() };
    }

    /// Returns the set once it is whole.
    fn add(&mut self, share: Witnesses, took: Duration) -> Option<Witnesses> {
        match &mut self.merged {
            Some(merged) => merged.merge(share),
            None => self.merged = Some(share),
        }
        self.spent += took;
        self.unanswered -= 1;
        self.merged.take_if(|_| self.unanswered == 0)
    }
}

impl Lead<'_> {
    /// With the `tally` of the proved heaps, the checker is to pass the new ones.
    pub(super) fn dispatch(&mut self, attempt: &mut Attempt, tally: &Option<Arc<Tally>>) {
        if attempt.waiting.is_empty() && self.choosing.waiting.is_empty() {
            return;
        }
        // The last workers come first, since the first are the next to be wanted for tiles.
        let (free, busy): (Vec<_>, Vec<_>) =
            (0..self.in_flight.len()).rev().partition(|&worker| attempt.is_free(worker));
        while let Some(&worker) = free.iter().min_by_key(|&&worker| self.in_flight[worker])
            && self.in_flight[worker] < MAX_IN_FLIGHT
            && let Some(task) = self.next_task(attempt, tally)
        {
            self.give(worker, task, true);
        }

        let has_piled_up = attempt.waiting.len() > busy.len() + RESERVE;
        let all_have_room = busy.iter().all(|&worker| self.in_flight[worker] < MAX_IN_FLIGHT);
        if has_piled_up && all_have_room || attempt.sieved == attempt.ordered {
            for worker in busy {
                if self.in_flight[worker] < MAX_IN_FLIGHT
                    && let Some(task) = self.next_task(attempt, tally)
                {
                    self.give(worker, task, false);
                }
            }
        }
    }

    fn give(&mut self, worker: usize, task: Task, in_slack: bool) {
        self.in_flight[worker] += 1;
        self.order(worker, Order::Task { attempt: self.worker.attempt, task: Box::new(task), in_slack });
    }

    /// The next task that is worth doing and can be done. If a range wants other witnesses, choosing them comes first,
    /// and it waits for them only if it has none.
    fn next_task(&mut self, attempt: &mut Attempt, tally: &Option<Arc<Tally>>) -> Option<Task> {
        if let Some(choice) = self.choosing.waiting.pop() {
            return Some(Task::Choose(choice));
        }
        let (mask, (heaps, mix)) = (attempt.mask, attempt.waiting.front()?.clone());
        if attempt.doubt().is_some_and(|doubt| doubt < heaps.start) {
            return None;
        }
        let (fit, shares) = (self.worker.witnesses.fit(mask, &mix, attempt.proved), self.in_flight.len());
        let mut is_in_budget = || self.choosing.spent * CHOOSING_BUDGET < self.transport.clock() * shares as u32;
        if self.choosing.unanswered == 0 && (fit == Fit::Lacking || fit == Fit::Poor && is_in_budget()) {
            let (proved, halo, sample_end) = (attempt.proved, halo(&attempt.short), heaps.end);
            let choice = |share| Choice { mask, proved, halo, sample_end, mix, share, shares };
            (self.choosing.waiting, self.choosing.unanswered) = ((0..shares).map(choice).collect(), shares);
            return self.choosing.waiting.pop().map(Task::Choose);
        }
        if fit == Fit::Lacking {
            return None;
        }
        attempt.waiting.pop_front();
        Some(Task::Prove { heaps, mask, mix, check: tally.clone() })
    }

    pub(super) fn accept_answer(&mut self, attempt: &mut Attempt, worker: usize, answer: Answer, took: Duration) {
        self.in_flight[worker] -= 1;
        match answer {
            Answer::Proof(proof) => {
                let heaps = (proof.heaps.end - proof.heaps.start) as f64;
                if proof.doubt().is_none() {
                    self.meters.task.add(took.saturating_sub(proof.checked_in.unwrap_or_default()), heaps);
                    proof.checked_in.inspect(|&took| self.meters.check.add(took, heaps));
                }
                attempt.add_proof(*proof);
            }
            Answer::Chosen(share) => {
                if let Some(witnesses) = self.choosing.add(*share, took) {
                    self.announce(Broadcast::Witnesses(Arc::new(witnesses)));
                }
            }
        }
    }
}
