//! The lead: it has ranges sieved (`sieving`) and tasks done (`dispatch`), and hands over what is proved.

use std::sync::Arc;
use std::time::Duration;

use super::attempt::Attempt;
use super::dispatch::Choosing;
use super::heap_by_heap::{Ahead, MAX_WORKERS_WITH_LEAD};
use super::measure::{Meters, Shares};
use super::message::{Broadcast, Message, Order, Report};
use super::task::{StartedTask, TaskRunner};
use super::transport::{Alone, Patience, Transport};
use super::worker::{Setup, TaskTimer, Worker};
use crate::Result;
use crate::game::Game;
use crate::sieve::dense::ListLength;
use crate::sieve::history::{History, ValueSource};
use crate::sieve::kernel::Kernel;
use crate::sieve::plan::Plan;
use crate::sieve::planes::Grid;
use crate::sieve::{ProvedRange, Tally};

/// The history is sent to the other workers in messages of this many chunks.
const CHUNKS_PER_MESSAGE: usize = 8;
/// A stop waits for the heaps that the lead checks by itself, so they should take about this long.
const LONGEST_CHECK: Duration = Duration::from_millis(250);
const MIN_CHECKED: u64 = 16;

/// Worker 0 of a sequence. Dropping it sends the others home.
pub struct Lead<'a> {
    /// Whether the checker of its `Setup` must pass every value before the value counts.
    pub checks_all: bool,
    /// How many heaps it may check by itself at a time.
    check_length: u64,
    pub(super) transport: Box<dyn Transport + 'a>,
    pub(super) worker: Worker,
    /// `None` while the lead itself is running a task.
    runner: Option<TaskRunner>,
    pub(super) meters: Meters,
    /// How many tasks each worker holds.
    pub(super) in_flight: Vec<usize>,
    pub(super) choosing: Choosing,
    /// The workers' histories agree with the proved values below this heap.
    shared: u64,
    /// The attempt that the last call left, which the next may continue.
    pub(super) attempt: Option<Attempt>,
    /// In its place, if that call went heap by heap.
    pub(super) ahead: Option<Ahead>,
    pub(super) list_length: ListLength,
    pub(super) latest_grid: Option<Grid>,
    is_dismissed: bool,
}

/// What the lead reads to give its orders, during one call.
struct Context<'a> {
    plan: &'a Plan,
    past: &'a dyn ValueSource,
    /// If every value is checked, the tally at the start of the plan.
    tally: &'a Option<Arc<Tally>>,
}

impl<'a> Lead<'a> {
    /// One worker, which neither packs nor checks.
    pub fn alone(kernel: Kernel, game: &Game) -> Self {
        Self::new(Setup::new(kernel, game), Alone::new())
    }

    /// Leads the workers of `transport`. All the others must be in `help`.
    pub fn new(setup: Setup, mut transport: impl Transport + 'a) -> Self {
        Self {
            checks_all: false,
            check_length: MIN_CHECKED,
            meters: Meters::start(&mut transport),
            in_flight: vec![0; transport.workers()],
            list_length: ListLength::new(transport.workers(), transport.workers() <= MAX_WORKERS_WITH_LEAD),
            transport: Box::new(transport),
            runner: Some(TaskRunner::new(setup.clone())),
            worker: Worker::new(setup),
            choosing: Choosing::default(),
            shared: 0,
            attempt: None,
            ahead: None,
            latest_grid: None,
            is_dismissed: false,
        }
    }

    pub fn workers(&self) -> usize {
        self.in_flight.len()
    }

    /// The time since it began.
    pub fn clock(&mut self) -> Duration {
        self.transport.clock()
    }

    /// Proves heaps of a plan, and adds them to `history` and `tally`. It ends early when `stop` says so, just before a
    /// heap in doubt, and just after a range that is left for `check`. Work on later heaps is kept for the next call.
    pub(in crate::sieve) fn run(
        &mut self,
        plan: &Plan,
        (history, tally): (&mut History, &mut Tally),
        stored: &dyn ValueSource,
        stop: &mut dyn FnMut(u64) -> bool,
    ) -> Result<ProvedRange> {
        let mut attempt = self.attempt.take().unwrap_or_else(|| self.start_attempt(plan, history));
        if !attempt.resume(plan, |heap| history.value(heap).ok() == self.worker.history.value(heap).ok()) {
            self.restart(&mut attempt, plan, history);
        }
        let outcome = self.prove_range(&mut attempt, plan, (history, tally), stored, stop);
        let met_doubt = attempt.is_halted() && attempt.proved < plan.heaps.end;
        self.attempt = Some(attempt);
        if outcome.is_err() {
            // It may have lost a task, and the caller takes back the proved range.
            self.void_work(self.shared.min(plan.heaps.start), history.depth());
        }
        Ok(ProvedRange { met_doubt, ..outcome? })
    }

    /// If every value is checked, runs the checker on the heaps of the range that no worker has checked. `past` and
    /// `tally` end where the range ends.
    pub(in crate::sieve) fn check(
        &mut self,
        proved_range: &mut ProvedRange,
        past: &dyn ValueSource,
        tally: &Tally,
    ) -> Result<()> {
        if !self.checks_all {
            return Ok(());
        }
        let (began, Setup { game, checker, .. }) = (self.transport.clock(), &self.worker.setup);
        let (checker, rest) =
            (checker.expect("it has a checker"), proved_range.heaps.start + proved_range.checked..tally.heaps);
        checker(game, tally, &|heaps| past.values(heaps), rest.clone())?;
        let (took, length) = (self.transport.clock() - began, rest.end - rest.start);
        if took > LONGEST_CHECK {
            self.check_length = MIN_CHECKED.max(length / 2);
        } else {
            self.check_length = self.check_length.max(2 * length);
        }
        let by_workers = Duration::from_secs_f64(self.meters.checks_add * proved_range.checked as f64 / 1e9);
        proved_range.checks_added = by_workers + took;
        proved_range.checked = proved_range.heaps.end - proved_range.heaps.start;
        Ok(())
    }

    /// The most heaps that a range may leave for `check`.
    pub(in crate::sieve) fn max_unchecked(&self) -> u64 {
        if self.checks_all { self.check_length } else { u64::MAX }
    }

    fn prove_range(
        &mut self,
        attempt: &mut Attempt,
        plan: &Plan,
        (history, tally): (&mut History, &mut Tally),
        stored: &dyn ValueSource,
        stop: &mut dyn FnMut(u64) -> bool,
    ) -> Result<ProvedRange> {
        let mut proved_range = ProvedRange { heaps: plan.heaps.start..plan.heaps.start, ..ProvedRange::default() };
        let first_tally = self.checks_all.then(|| Arc::new(tally.clone()));
        while attempt.proved < plan.heaps.end && !attempt.is_halted() {
            let context = Context { plan, past: &history.over(stored), tally: &first_tally };
            self.read_reports_and_dispatch(attempt, &context)?;
            match attempt.next_proof().map(|proof| proof.tally.heaps) {
                Some(proved) if proved <= plan.heaps.end => {
                    tally.join(attempt.hand_over(&mut proved_range));
                    history.copy_until(&self.worker.history, proved);
                    self.shared = proved;
                    if self.checks_all && proved_range.heaps.start + proved_range.checked < proved {
                        break;
                    }
                }
                // That range was made before this end was known, and can only be counted as a whole.
                Some(_) if proved_range.heaps.is_empty() => self.restart(attempt, plan, history),
                Some(_) => break,
                None if stop(attempt.proved) && !proved_range.heaps.is_empty() => break,
                None => self.work(attempt, &context)?,
            }
        }
        Ok(proved_range)
    }

    /// Reads the reports, and gives whatever orders they allow.
    fn read_reports_and_dispatch(&mut self, attempt: &mut Attempt, context: &Context) -> Result<()> {
        while let Some((worker, message)) = self.transport.poll() {
            let Message::Report { attempt: number, report } = message else {
                unreachable!("the lead gets only reports")
            };
            if number == self.worker.attempt {
                self.accept(attempt, worker, report);
            }
        }
        self.order_ranges(attempt, context.plan, context.past)?;
        self.dispatch(attempt, context.tally);
        Ok(())
    }

    fn accept(&mut self, attempt: &mut Attempt, worker: usize, report: Report) {
        match report {
            Report::Sieved { is_stage, loads, took, candidates } => {
                (if is_stage { &mut self.meters.stage } else { &mut self.meters.band }).add(took, loads);
                if let Some(candidates) = candidates {
                    self.accept_candidates(attempt, *candidates);
                }
            }
            Report::Done { answer, took } => self.accept_answer(attempt, worker, answer, took),
            Report::Shortlists(_) => unreachable!("no attempt has both a grid and shortlists"),
        }
    }

    /// Does the lead's next piece of work as a worker, or waits.
    fn work(&mut self, attempt: &mut Attempt, context: &Context) -> Result<()> {
        if let Some(started) = self.worker.start_task() {
            return self.do_task(&started, attempt, context);
        }
        if !self.worker.has_order() {
            self.worker.wait(&mut *self.transport, Patience::Alert);
        } else if let Some(report) = self.worker.sieve(&mut *self.transport, true) {
            self.accept(attempt, 0, report);
        }
        Ok(())
    }

    fn do_task(&mut self, started: &StartedTask, attempt: &mut Attempt, context: &Context) -> Result<()> {
        let mut runner = self.runner.take().expect("the lead does one task at a time");
        let mut timer = TaskTimer::start(&self.worker, &mut *self.transport);
        let outcome = runner.run(started, &mut || {
            if timer.should_poll(&self.worker, &mut *self.transport) && self.workers() > 1 {
                self.read_reports_and_dispatch(attempt, context)?;
            }
            while started.in_slack
                && let Some(report) = self.worker.sieve(&mut *self.transport, false)
            {
                self.accept(attempt, 0, report);
            }
            Ok(timer.took())
        });
        self.runner = Some(runner);
        let (answer, took) = outcome?;
        self.accept_answer(attempt, 0, answer, took);
        Ok(())
    }

    fn restart(&mut self, attempt: &mut Attempt, plan: &Plan, history: &History) {
        self.end_grid(attempt);
        *attempt = self.start_attempt(plan, history);
    }

    /// Voids every candidate and task, and gives the workers the proved values that they lack.
    fn start_attempt(&mut self, plan: &Plan, history: &History) -> Attempt {
        let proved = history.len();
        self.void_work(self.shared.min(proved), history.depth());
        let lacking: Vec<_> = history.chunks_from(self.shared).map(|(index, chunk)| (index, chunk.clone())).collect();
        for chunks in lacking.chunks(CHUNKS_PER_MESSAGE) {
            self.announce(Broadcast::Values { chunks: chunks.to_vec(), proved });
        }
        self.shared = proved;
        Attempt::new(plan)
    }

    /// Ends the grid, voids every task, and has the workers keep their histories below heap `kept`.
    pub(super) fn void_work(&mut self, kept: u64, depth: u64) {
        if let Some(mut attempt) = self.attempt.take() {
            self.end_grid(&mut attempt);
        }
        (self.shared, self.ahead) = (kept, None);
        self.announce(Broadcast::Attempt { kept, depth });
        self.in_flight.fill(0);
        self.choosing.cancel();
        // The other tiles wait for the lead's own to come to its end. All of it is void, so there is nothing to report.
        while self.worker.start_task().is_none() && self.worker.has_order() {
            self.worker.sieve(&mut *self.transport, true);
        }
    }

    /// Tells every worker, the lead itself too.
    pub(super) fn announce(&mut self, broadcast: Broadcast) {
        self.transport.broadcast(Message::Broadcast(broadcast.clone()));
        self.worker.take_in(broadcast);
    }

    /// The same for what the lead has already.
    pub(super) fn tell_others(&mut self, broadcast: Broadcast) {
        self.transport.broadcast(Message::Broadcast(broadcast));
        self.worker.broadcasts += 1;
    }

    /// An order that waits for all the broadcasts so far.
    pub(super) fn order(&mut self, worker: usize, order: Order) {
        let after_broadcasts = self.worker.broadcasts;
        match worker {
            0 => self.worker.queue(after_broadcasts, order),
            _ => self.transport.send(worker, Message::Order { after_broadcasts, order }),
        }
    }

    /// Sends the others home. Returns a line about each worker: its last role, and where its time went.
    pub fn dismiss(mut self) -> Vec<String> {
        let shares = self.leave();
        let mut roles = vec!["prover".to_owned(); self.workers()];
        roles[0] = "lead".into();
        if let Some(grid) = &self.latest_grid {
            for (number, tile) in grid.tiles.iter().enumerate() {
                roles[grid.worker(number)] = format!("{tile}, in blocks of {}", grid.block);
            }
        }
        (0..self.workers()).map(|worker| format!("worker {worker}: {} ({})", shares[worker], roles[worker])).collect()
    }

    fn leave(&mut self) -> Vec<Shares> {
        self.is_dismissed = true;
        if self.attempt.is_some() || self.ahead.is_some() {
            self.void_work(self.shared, self.worker.history.depth());
        }
        let mut shares =
            vec![Shares::of(self.transport.spent(), self.worker.sieving, self.worker.idle); self.workers()];
        let mut helping = self.workers() - 1;
        (1..=helping).for_each(|worker| self.order(worker, Order::Leave));
        while helping > 0 {
            match self.transport.poll() {
                Some((worker, Message::Left(its))) => (shares[worker], helping) = (its, helping - 1),
                Some(_) => {}
                None => self.transport.wait(Patience::MaySleep),
            }
        }
        shares
    }
}

impl Drop for Lead<'_> {
    fn drop(&mut self) {
        if !self.is_dismissed && !std::thread::panicking() {
            self.leave();
        }
    }
}
