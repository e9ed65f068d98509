//! The lead deals out the tasks.
//!
//! They go to the workers that have no stage. A stage that did one would hold up all the others, so when those workers
//! fall behind, the stages all stop at once and each does one.

use std::sync::Arc;
use std::time::Duration;

use super::Lead;
use super::attempt::Attempt;
use super::message::{Answer, Message, News, Order, Task};
use crate::sieve::planes::halo;
use crate::sieve::proof::{Choice, Fit, Witnesses};

/// Tasks that a prover holds at once, so that it has the next while the lead is busy.
const TASKS_IN_HAND: usize = 2;
/// Choosing witnesses for a new mix may take one part in this many of the workers' time.
const CHOOSING_BUDGET: u32 = 24;

/// The set of witnesses that is being chosen, a share by each worker.
#[derive(Default)]
pub struct Choosing {
    shares_out: usize,
    merged: Option<Witnesses>,
    /// The time spent on all sets so far.
    spent: Duration,
}

impl Choosing {
    pub fn cancel(&mut self) {
        (self.shares_out, self.merged) = (0, None);
    }

    /// Returns the set once it is whole.
    fn add(&mut self, share: Witnesses, took: Duration) -> Option<Witnesses> {
        match &mut self.merged {
            Some(merged) => merged.merge(share),
            None => self.merged = Some(share),
        }
        self.spent += took;
        self.shares_out -= 1;
        self.merged.take_if(|_| self.shares_out == 0)
    }
}

impl Lead<'_> {
    pub(super) fn deal_to_provers(&mut self, attempt: &mut Attempt) {
        // The last ones first, since the first are the next to be wanted for stages.
        let provers = (attempt.sievers().max(attempt.reserved)..self.in_hand.len()).rev();
        while let Some(prover) = provers.clone().min_by_key(|&worker| self.in_hand[worker])
            && self.in_hand[prover] < TASKS_IN_HAND
            && let Some(task) = self.next_task(attempt)
        {
            self.give(attempt, prover, task);
        }
    }

    /// Has each stage do a task. Says whether there was one.
    pub(super) fn deal_to_stages(&mut self, attempt: &mut Attempt) -> bool {
        // The lead takes the latest, whose values may not have reached the others yet.
        let Some(mut own) = self.next_task(attempt) else { return false };
        for worker in 1..attempt.sievers() {
            if self.in_hand[worker] < TASKS_IN_HAND
                && let Some(later) = self.next_task(attempt)
            {
                self.give(attempt, worker, std::mem::replace(&mut own, later));
            }
        }
        let (answer, took) = self.worker.work(own, &mut *self.transport);
        self.accept(attempt, answer, took);
        true
    }

    fn give(&mut self, attempt: &Attempt, worker: usize, task: Task) {
        self.in_hand[worker] += 1;
        let (news, latest) = (self.worker.news, attempt.latest_range);
        let can_skip_latest = latest.news == news && task.last_read() < latest.start;
        let order = Order::Task { attempt: self.worker.attempt, task };
        self.transport.send(worker, Message::Order { after_news: news - u64::from(can_skip_latest), order });
    }

    /// The next task that is worth doing and can be done. If a range wants other witnesses, choosing them comes first,
    /// and it waits for them only if it has none.
    fn next_task(&mut self, attempt: &mut Attempt) -> Option<Task> {
        if let &Task::Prove { ref heaps, mask, mix } = attempt.waiting.front()? {
            if attempt.doubt().is_some_and(|doubt| doubt < heaps.start) {
                return None;
            }
            let (shares, sample_end, halo) = (self.in_hand.len(), heaps.end, halo(&attempt.short));
            let is_in_budget = self.choosing.spent * CHOOSING_BUDGET < self.transport.clock() * shares as u32;
            match (self.worker.witnesses.fit(mask, &mix, attempt.proved), self.choosing.shares_out) {
                (Fit::Lacking, 1..) => return None,
                (fit, 0) if fit == Fit::Lacking || fit == Fit::Poor && is_in_budget => {
                    self.choosing.shares_out = shares;
                    for share in 0..shares {
                        let choice = Choice { mask, proved: attempt.proved, halo, sample_end, mix, share, shares };
                        attempt.waiting.push_front(Task::Choose(choice));
                    }
                }
                _ => {}
            }
        }
        attempt.waiting.pop_front()
    }

    pub(super) fn read_answers(&mut self, attempt: &mut Attempt) {
        while let Some((worker, message)) = self.transport.poll() {
            match message {
                Message::Answer { attempt: number, answer, took } if number == self.worker.attempt => {
                    self.in_hand[worker] -= 1;
                    self.accept(attempt, answer, took);
                }
                Message::Answer { .. } | Message::Shortlists { .. } => {}
                Message::Sieved { expected, took } => self.sieve_rate.add(took, expected),
                _ => unreachable!("the lead is sent nothing else"),
            }
        }
    }

    fn accept(&mut self, attempt: &mut Attempt, answer: Answer, took: Duration) {
        match answer {
            Answer::Proof(proof) => {
                if proof.doubt().is_none() {
                    self.task_rate.add(took, (proof.heaps.end - proof.heaps.start) as f64);
                }
                attempt.add_proof(*proof);
            }
            Answer::Chosen(share) => {
                if let Some(witnesses) = self.choosing.add(*share, took) {
                    self.announce(News::Witnesses(Arc::new(witnesses)));
                }
            }
        }
    }
}
