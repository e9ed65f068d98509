//! What every worker does: keep a history, run a stage, do tasks, and make shortlists.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use super::message::{Answer, Message, News, Order, Proof, Task};
use super::transport::{Patience, Transport};
use super::{PARCEL, Packer, measure};
use crate::game::Game;
use crate::game::Nimber;
use crate::sieve::Tally;
use crate::sieve::history::{Archive, History, for_each_run};
use crate::sieve::kernel::Kernel;
use crate::sieve::mask::Mask;
use crate::sieve::mix::ValueMix;
use crate::sieve::planes::{self, Exclusion, Layout, LongTaps, Overrule, Stage};
use crate::sieve::proof::{Prover, WitnessCache, Witnesses};
use crate::sieve::shortlist::Finder;
use crate::sieve::taps::Tap;

/// A stage keeps messages moving this often.
const BLOCKS_BETWEEN_PROGRESS: u64 = 8;
const IN_MEMORY: &str = "the first and the latest values are in memory";

/// What all the workers of a sequence have in common.
#[derive(Clone)]
pub struct Setup {
    pub kernel: Kernel,
    pub game: Game,
    pub packer: Option<Packer>,
    /// Heaps at which the proof fails, whatever their witnesses.
    #[cfg(test)]
    pub planted_doubts: Vec<u64>,
}

impl Setup {
    pub fn new(kernel: Kernel, game: &Game, packer: Option<Packer>) -> Self {
        Self {
            kernel,
            game: game.clone(),
            packer,
            #[cfg(test)]
            planted_doubts: Vec::new(),
        }
    }
}

pub struct Worker {
    pub setup: Setup,
    /// Proved values, then candidates.
    pub history: History,
    pub witnesses: WitnessCache,
    /// The attempts so far, and the news.
    pub attempt: u64,
    pub news: u64,
    pub finder: Finder,
    /// When going heap by heap, the values from heap 0. The lead has those of its sequence instead.
    known: Vec<Nimber>,
    stage: Option<Stage>,
    prover: Prover,
    /// The parcel being packed. It is kept only for its memory.
    parcel: Vec<Nimber>,
}

impl Worker {
    pub fn new(setup: Setup) -> Self {
        let prover = Prover::new(setup.kernel, &setup.game);
        Self {
            finder: Finder::new(setup.kernel),
            known: Vec::new(),
            setup,
            history: History::whole(),
            witnesses: WitnessCache::default(),
            attempt: 0,
            news: 0,
            stage: None,
            prover,
            parcel: Vec::new(),
        }
    }

    pub fn take_in(&mut self, news: News) {
        self.news += 1;
        match news {
            News::Attempt { kept, depth } => {
                self.attempt += 1;
                self.known = Vec::new();
                self.history.truncate(kept);
                self.history.set_depth(depth);
            }
            News::Values { chunks, proved } => {
                chunks.into_iter().for_each(|(index, chunk)| self.history.put_candidates(index, chunk, proved));
            }
            News::Witnesses(witnesses) => self.witnesses.add(witnesses),
            News::Proved(proved) => proved.extend(&mut self.known),
        }
    }

    pub fn begin_stage(&mut self, layout: &Layout, number: usize, taps: &[Tap], start: u64) {
        let before = self.history.values(start - planes::halo(taps)..start).expect(IN_MEMORY);
        self.stage = Some(Stage::new(self.setup.kernel, layout, number, taps, &before, start));
    }

    pub fn end_stage(&mut self, transport: &mut dyn Transport) {
        if let Some(stage) = self.stage.take() {
            stage.finish(transport);
        }
    }

    /// Runs the stage up to heap `end`, and returns how long it worked. Stage 0 gives each block of candidates to `keep`.
    pub fn sieve(
        &mut self,
        transport: &mut dyn Transport,
        end: u64,
        mut further: &[Exclusion],
        judge: &mut dyn Overrule,
        mut keep: impl FnMut(&[Nimber]),
    ) -> Duration {
        let (stage, began) = (self.stage.as_mut().expect("a stage begins before it sieves"), transport.busy());
        for block in (stage.heap()..end).step_by(planes::BLOCK) {
            keep(stage.sieve_block(transport, &mut further, judge));
            if (block / planes::BLOCK as u64).is_multiple_of(BLOCKS_BETWEEN_PROGRESS) {
                transport.progress();
            }
        }
        transport.busy().saturating_sub(began)
    }

    /// Does a task, and returns how long it took too.
    pub fn work(&mut self, task: Task, transport: &mut dyn Transport) -> (Answer, Duration) {
        let (Setup { kernel, game, .. }, began) = (&self.setup, transport.busy());
        let answer = match task {
            Task::Prove { heaps, mask, mix } => {
                Answer::Proof(Box::new(self.prove(heaps, mask, &mix, &mut || transport.progress())))
            }
            Task::Choose(choice) => {
                let share = Witnesses::choose(*kernel, game, &self.history, &choice, &mut || transport.progress());
                Answer::Chosen(Box::new(share.expect(IN_MEMORY)))
            }
        };
        (answer, transport.busy().saturating_sub(began))
    }

    fn prove(&mut self, heaps: Range<u64>, mask: Mask, mix: &ValueMix, pause: &mut dyn FnMut()) -> Proof {
        let witnesses = self.witnesses.nearest(mask, mix).expect("witnesses come before the first proof");
        let provable = heaps.clone();
        #[cfg(test)]
        let provable = provable.start
            ..self.setup.planted_doubts.iter().copied().find(|heap| heaps.contains(heap)).unwrap_or(provable.end);
        let outcome = self.prover.prove(witnesses, &self.history, provable, pause);
        let mut tally = Tally { heaps: heaps.start, mask: Some(mask), ..Tally::default() };
        for_each_run(&self.history, heaps.start..outcome.end, |_, values| tally.record_common(values))
            .expect(IN_MEMORY);
        let completes_parcel = outcome.end == heaps.end && heaps.end.is_multiple_of(PARCEL);
        let parcel = self.setup.packer.filter(|_| completes_parcel).map(|pack| {
            self.parcel.clear();
            for_each_run(&self.history, heaps.end - PARCEL..heaps.end, |_, values| self.parcel.extend(values))
                .expect(IN_MEMORY);
            pack(&self.parcel, pause)
        });
        Proof { heaps, tally, depth: outcome.depth, parcel }
    }
}

/// Does as the lead of `transport` says, until it says to leave.
pub fn help(setup: Setup, transport: &mut dyn Transport) {
    let (mut worker, mut orders) = (Worker::new(setup), VecDeque::new());
    loop {
        while let Some((_, message)) = transport.poll() {
            match message {
                Message::News(news) => worker.take_in(news),
                Message::Order { after_news, order } => orders.push_back((after_news, order)),
                _ => unreachable!("only the lead is answered"),
            }
        }
        if orders.front().is_none_or(|&(after_news, _)| after_news > worker.news) {
            let is_needed_soon = worker.stage.is_some() || !worker.known.is_empty();
            transport.wait(if is_needed_soon { Patience::Alert } else { Patience::MaySleep });
            continue;
        }
        match orders.pop_front().expect("there is an order").1 {
            Order::Begin { layout, taps, start } => worker.begin_stage(&layout, transport.worker(), &taps, start),
            Order::Sieve { end, further, expected } => {
                let took = worker.sieve(transport, end, &further, &mut LongTaps::default(), |_| ());
                transport.send(0, Message::Sieved { expected, took });
            }
            Order::End => worker.end_stage(transport),
            Order::Task { attempt, task } if attempt == worker.attempt => {
                let (answer, took) = worker.work(task, transport);
                transport.send(0, Message::Answer { attempt, answer, took });
            }
            Order::Shortlist { attempt, proved, request } if attempt == worker.attempt => {
                proved.extend(&mut worker.known);
                // Later orders bring later values, and the more are known, the likelier a shortlist has the value.
                for (_, order) in &orders {
                    match order {
                        Order::Shortlist { attempt: its, proved, .. } if *its == attempt => {
                            proved.extend(&mut worker.known)
                        }
                        _ => break,
                    }
                }
                let shortlists = request.answer(&mut worker.finder, &worker.setup.game, &worker.known);
                transport.send(0, Message::Shortlists { attempt, shortlists });
            }
            Order::Task { .. } | Order::Shortlist { .. } => {}
            Order::Probe => measure::answer_probes(transport),
            Order::Leave => return transport.send(0, Message::Left),
        }
    }
}
