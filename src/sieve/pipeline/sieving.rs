//! The lead has the stages sieve a range.
//!
//! A stage goes only as far as it is told, and the lead's own is the last to get there. So between two ranges no stage
//! waits for another, and voiding an attempt or cutting the planes anew takes no more than an order.

use std::ops::Range;

use super::attempt::{Announced, Attempt, Stages};
use super::message::{Message, News, Order, Task};
use super::{Lead, PARCEL};
use crate::Result;
use crate::sieve::cuts::Workload;
use crate::sieve::history::{Archive, CHUNK, Chunk};
use crate::sieve::mix::ValueMix;
use crate::sieve::plan::Plan;
use crate::sieve::planes::{BLOCK, Layout, LongTaps};

/// A range of a slow game is cut short at this many nanoseconds, so that a stop is never long in coming.
const LONGEST_RANGE: f64 = 2e8;
/// The lead alone sieves so few heaps as this.
const WORTH_A_PIPELINE: u64 = 16 * BLOCK as u64;
/// Layouts are weighed again after this many heaps, or once the pace of the one in use has moved by this share.
const BETWEEN_WEIGHINGS: u64 = 8 * PARCEL;
const PACE_MOVED: f64 = 0.05;
/// Priming new stages costs as much as sieving some ten thousand heaps, so they must save this share of the time.
const WORTH_NEW_STAGES: f64 = 0.03;

impl Lead<'_> {
    /// Sieves the heaps of one more task, and queues that task.
    pub(super) fn sieve_range(&mut self, attempt: &mut Attempt, plan: &Plan, past: &dyn Archive) -> Result<()> {
        let bound = if attempt.tasked < plan.heaps.end { plan.heaps.end } else { plan.horizon };
        let end = bound.min((attempt.tasked + 1).next_multiple_of(PARCEL));
        if attempt.sieved < end {
            // All that can fail comes before any order, for the other stages would wait for this one.
            let whole_blocks = |count: u64| count.next_multiple_of(BLOCK as u64);
            let (start, count) = (attempt.sieved, whole_blocks(end - attempt.sieved));
            let long = LongTaps::new(&attempt.long, &self.worker.history.over(past), &(start..start + count))?;
            let (layout, pace) = self.arrange_stages(attempt, plan);
            let count = count.min(whole_blocks(1 + (LONGEST_RANGE / pace) as u64));
            self.run_stages(attempt, &layout, start..start + count, long);
        }
        let heaps = attempt.tasked..end.min(attempt.sieved);
        attempt.tasked = heaps.end;
        attempt.waiting.push_back(Task::Prove { heaps, mask: attempt.mask, mix: attempt.mix });
        Ok(())
    }

    /// Begins new stages if there are none, or others would be faster. Returns the layout in use, and its pace.
    fn arrange_stages(&mut self, attempt: &mut Attempt, plan: &Plan) -> (Layout, f64) {
        (self.costs.scale, self.costs.task) = (self.sieve_rate.get(), self.task_rate.get());
        let (workload, start) = (Workload::new(attempt.mask, &attempt.table, &attempt.mix), attempt.sieved);
        let pace_of = |layout: &Layout| workload.pace(layout, &self.costs);
        let now = attempt.stages.as_ref().map(|stages| (stages, pace_of(&stages.layout)));
        if let Some((stages, pace)) = now
            && start < stages.weighed_at + BETWEEN_WEIGHINGS
            && (pace / stages.pace - 1.0).abs() < PACE_MOVED
            && start > BETWEEN_WEIGHINGS
            && attempt.reserved == 0
        {
            return (stages.layout.clone(), pace);
        }

        let workers = if plan.horizon - start < WORTH_A_PIPELINE { 1 } else { self.in_hand.len() };
        let mut layout = workload.best_layout(&self.costs, workers);
        let is_worth_it = |layout: &Layout| now.is_none_or(|(_, old)| pace_of(layout) < (1.0 - WORTH_NEW_STAGES) * old);
        // All would wait for a prover to finish the tasks that it holds. It gets no more, and takes a stage later.
        let free = (attempt.sievers()..workers).find(|&worker| self.in_hand[worker] > 0).unwrap_or(workers);
        attempt.reserved = 0;
        if layout.stages.len() > free {
            attempt.reserved = if is_worth_it(&layout) { layout.stages.len() } else { 0 };
            layout = workload.best_layout(&self.costs, free);
        }
        let mut pace = pace_of(&layout);
        match now {
            Some((stages, old_pace)) if !is_worth_it(&layout) => {
                (layout, pace) = (stages.layout.clone(), old_pace);
            }
            _ => {
                self.end_stages(attempt);
                for worker in 1..layout.stages.len() {
                    self.order(worker, Order::Begin { layout: layout.clone(), taps: attempt.short.clone(), start });
                }
                self.worker.begin_stage(&layout, 0, &attempt.short, start);
            }
        }
        attempt.stages = Some(Stages { layout: layout.clone(), weighed_at: start, pace });
        (layout, pace)
    }

    pub(super) fn end_stages(&mut self, attempt: &mut Attempt) {
        (1..attempt.sievers()).for_each(|worker| self.order(worker, Order::End));
        self.worker.end_stage(&mut *self.transport);
        attempt.stages = None;
    }

    /// Sieves whole blocks, of which the long taps may allow fewer than asked for, and announces the candidates.
    fn run_stages(&mut self, attempt: &mut Attempt, layout: &Layout, heaps: Range<u64>, mut long: LongTaps) {
        let (start, first_chunk) = (heaps.start, heaps.start / CHUNK);
        let mut values = self.worker.history.values(first_chunk * CHUNK..start).expect("the last chunk is in memory");
        let (further, end) = long.exclusions(self.worker.setup.kernel, layout, heaps);
        values.reserve_exact((end - start) as usize);

        let workload = Workload::new(attempt.mask, &attempt.table, &attempt.mix);
        let times = workload.times(layout, &self.costs);
        let expected = |stage: usize| times[stage] / self.costs.scale * (end - start) as f64;
        for (stage, planes) in layout.stages.iter().enumerate().skip(1).rev() {
            let is_theirs = |index: u16| planes.contains(&usize::from(index / 8));
            let further = further.iter().copied().filter(|exclusion| is_theirs(exclusion.index)).collect();
            // A stage needs no history, so it need not wait for the last range's values.
            let order = Order::Sieve { end, further, expected: expected(stage) };
            self.transport.send(stage, Message::Order { after_news: 0, order });
        }
        let keep = |block: &[_]| values.extend_from_slice(block);
        let took = self.worker.sieve(&mut *self.transport, end, &further, &mut long, keep);
        self.sieve_rate.add(took, expected(0));

        if values.len() >= (end.min(CHUNK) / 2) as usize {
            attempt.mix = ValueMix::of(attempt.mask, &values);
        }
        attempt.sieved = end;
        attempt.corrections.append(&mut long.corrections);
        self.announce(News::Values {
            chunks: (first_chunk..).zip(Chunk::cut(values)).collect(),
            proved: attempt.proved,
        });
        attempt.latest_range = Announced { start, news: self.worker.news };
    }
}
