//! The lead has the workers make shortlists of the heaps ahead, and settles those heaps in order.
//!
//! A shortlist rests on proved values alone, so none is ever void, and those under way serve the next range.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::Lead;
use super::message::{Broadcast, Message, Order, Report};
use super::transport::Patience;
use crate::Result;
use crate::game::VALUE_LIMIT;
use crate::sieve::Mask;
use crate::sieve::dense::{self, GROUP, Request, Settler, Shortlists};
use crate::sieve::history::{CHUNK, Chunk, History, ValueSource};

/// Requests that a worker holds at once, so that it has the next while the lead makes shortlists too. The lead holds as
/// many, or its own heaps would be further ahead than the others'.
const REQUESTS_IN_FLIGHT: usize = 2;
/// With more workers than this the lead makes no shortlists, since all would wait for it meanwhile. It then
/// answers at once, and each holds one request, of half a group: the fewer heaps are unknown, the shorter the lists.
pub const MAX_WORKERS_WITH_LEAD: usize = 8;

/// The lead's account of the heaps that are dispatched.
pub struct Ahead {
    /// The heaps below this are in requests.
    dispatched: usize,
    /// The heaps of the next request.
    group: usize,
    /// The lead's own requests.
    own: VecDeque<Request>,
    /// The answers with heaps that are not settled yet, by their first.
    answers: BTreeMap<usize, Shortlists>,
}

impl Lead<'_> {
    /// The proved values of the first of `heaps`: as many as come in about `longest`, and at least one unless
    /// that is past the limit. `past` has all those before them.
    pub(in crate::sieve) fn go_heap_by_heap(
        &mut self,
        past: &dyn ValueSource,
        heaps: Range<u64>,
        mask: Option<Mask>,
        longest: Duration,
    ) -> Result<Chunk> {
        let mut ahead = match self.ahead.take().filter(|_| self.worker.history.len() == heaps.start) {
            Some(ahead) => ahead,
            None => self.start_ahead(past, heaps.start)?,
        };
        let deadline = self.transport.clock() + longest;
        loop {
            self.read_shortlists(&mut ahead);
            let before = self.worker.history.len();
            let is_at_limit = self.settle(&mut ahead, mask, heaps.end);
            self.dispatch_requests(&mut ahead, mask);
            let settled = self.worker.history.len();
            if is_at_limit || settled >= heaps.end || settled > heaps.start && self.transport.clock() >= deadline {
                self.ahead = Some(ahead);
                return self.worker.history.gather(heaps.start..settled);
            }
            // Settling takes time, in which more answers may have come.
            if settled > before {
                continue;
            }
            match ahead.own.pop_front() {
                Some(request) => {
                    self.in_flight[0] -= 1;
                    ahead.answers.insert(request.heaps.start, self.worker.shortlists(&request));
                }
                None => self.transport.wait(Patience::Alert),
            }
        }
    }

    /// Voids all other work, and gives the workers every value.
    fn start_ahead(&mut self, past: &dyn ValueSource, heaps: u64) -> Result<Ahead> {
        self.void_work(0, History::whole().depth());
        for index in 0..heaps.div_ceil(CHUNK) {
            self.announce(Broadcast::Values { chunks: vec![(index, past.chunk(index)?)], proved: heaps });
        }
        // The time that other methods took is no part of its sample.
        self.list_length.begin_sample(self.transport.clock());
        let (own, answers) = Default::default();
        Ok(Ahead { dispatched: heaps as usize, group: dense::group_size(None), own, answers })
    }

    fn read_shortlists(&mut self, ahead: &mut Ahead) {
        while let Some((worker, message)) = self.transport.poll() {
            // Anything else is the outcome of work that is void.
            if let Message::Report { attempt, report: Report::Shortlists(shortlists) } = message
                && attempt == self.worker.attempt
            {
                self.in_flight[worker] -= 1;
                ahead.answers.insert(shortlists.first, shortlists);
            }
        }
    }

    /// Settles the heaps of the next answer up to heap `end`, if it has come. Says whether a value is past the limit.
    fn settle(&mut self, ahead: &mut Ahead, mask: Option<Mask>, end: u64) -> bool {
        let (start, worker) = (self.worker.history.len() as usize, &mut self.worker);
        let Some(answer) = ahead.answers.first_entry().filter(|answer| *answer.key() <= start) else { return false };
        ahead.group = dense::group_size(Some(answer.get()));
        let (game, history) = (&worker.setup.game, &worker.history);
        let mut settler = Settler::new(&mut worker.finder, game, history, mask, answer.get());
        let mut values = Vec::from_iter(settler.by_ref().take(end as usize - start));
        let too_large = values.iter().position(|&value| value >= VALUE_LIMIT);
        values.truncate(too_large.unwrap_or(usize::MAX));
        let settled = start + values.len();
        self.list_length.record(values.len(), settler.searching, self.transport.clock());
        if settled == answer.key() + answer.get().lists.len() {
            answer.remove();
        }

        // A whole chunk goes to all at once, and so the threads of a rank share it.
        Arc::make_mut(&mut worker.history).extend(values);
        let index = start as u64 / CHUNK;
        if settled as u64 / CHUNK > index {
            let chunks = vec![(index, worker.history.chunk(index).expect("it is whole"))];
            self.tell_others(Broadcast::Values { chunks, proved: settled as u64 });
        }
        too_large.is_some()
    }

    fn dispatch_requests(&mut self, ahead: &mut Ahead, mask: Option<Mask>) {
        let (settled, workers) = (self.worker.history.len() as usize, self.workers());
        let first_worker = usize::from(workers > MAX_WORKERS_WITH_LEAD);
        let (in_flight, group) = if first_worker == 0 { (REQUESTS_IN_FLIGHT, GROUP) } else { (1, GROUP / 2) };
        // Further ahead, shortlists are of less use.
        while ahead.dispatched < settled + ((in_flight + 1) * workers * group).min(settled / 4)
            && let Some(worker) = (first_worker..workers).min_by_key(|&worker| self.in_flight[worker])
            && self.in_flight[worker] < in_flight
        {
            let heaps = ahead.dispatched..ahead.dispatched + ahead.group.min(group);
            ahead.dispatched = heaps.end;
            self.in_flight[worker] += 1;
            let request = Request { heaps, mask, proved: self.list_length.proved };
            if worker == 0 {
                ahead.own.push_back(request);
                continue;
            }
            let last =
                self.worker.history.chunks_from(settled as u64).next().map(|(index, last)| (index, last.clone()));
            self.order(worker, Order::Shortlist { attempt: self.worker.attempt, last, request });
        }
    }
}
