//! Measuring what `cuts` decides by: the links once, and the work as it goes.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::message::{Message, Order};
use super::transport::{Spent, Transport};
use crate::sieve::cuts::{Costs, LinkCosts};
use crate::sieve::planes::MAX_MESSAGE;

/// The fastest of this many probes counts. The first few also open the link.
const PROBES: usize = 8;
/// A burst of this many messages shows what each one adds.
const BURST: usize = 16;
const PROBE: [u8; MAX_MESSAGE / 4] = [0; MAX_MESSAGE / 4];

/// The costs so far. Those of work are in nanoseconds: for a load, or for a heap.
pub struct Meters {
    pub stage: Rate,
    pub band: Rate,
    pub task: Rate,
    pub check: Rate,
    /// What checking every heap adds to the forecast.
    pub checks_add: f64,
    links: Vec<LinkCosts>,
}

impl Meters {
    /// Probes the links. The rest are guesses, until the first ranges are done.
    pub fn start(transport: &mut dyn Transport) -> Self {
        let [stage, band, task, check] = [0.007, 0.007, 35.0, 300.0].map(Rate::guessed);
        Self { stage, band, task, check, checks_add: 0.0, links: probe_links(transport) }
    }

    pub fn costs(&self, checks_all: bool) -> Costs {
        Costs {
            stage_load: self.stage.get(),
            band_load: self.band.get(),
            task: self.task.get(),
            check: checks_all.then(|| self.check.get()),
            links: self.links.clone(),
        }
    }
}

/// The costs of the lead's link to each worker.
fn probe_links(transport: &mut dyn Transport) -> Vec<LinkCosts> {
    let mut links = vec![LinkCosts::default()];
    for worker in 1..transport.workers() {
        transport.send(worker, Message::Order { after_broadcasts: 0, order: Order::Probe });
        let [single, burst] = [1, BURST].map(|messages| {
            let times = (0..PROBES).map(|_| round_trip(transport, worker, messages));
            times.fold(f64::INFINITY, f64::min)
        });
        links.push(LinkCosts { delay: single / 2.0, overhead: (burst - single).max(0.0) / (BURST - 1) as f64 });
    }
    links
}

fn round_trip(transport: &mut dyn Transport, worker: usize, messages: usize) -> f64 {
    let (began, mut probe) = (transport.clock(), PROBE);
    (0..messages).for_each(|_| transport.push(worker, &probe));
    transport.pop(worker, &mut probe);
    nanoseconds(transport.clock() - began)
}

pub fn answer_probes(transport: &mut dyn Transport) {
    let mut probe = PROBE;
    for messages in [1, BURST] {
        for _ in 0..PROBES {
            (0..messages).for_each(|_| transport.pop(0, &mut probe));
            transport.push(0, &probe);
        }
    }
}

fn nanoseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e9
}

/// Nanoseconds for a unit of some work, over about the last `MEMORY` of that work.
pub struct Rate {
    time: f64,
    units: f64,
}

impl Rate {
    const MEMORY: Duration = Duration::from_millis(250);
    /// A short range is mostly warming up, so the first guess counts as this much work.
    const GUESS: Duration = Duration::from_millis(20);

    fn guessed(rate: f64) -> Self {
        Self { time: nanoseconds(Self::GUESS), units: nanoseconds(Self::GUESS) / rate }
    }

    pub fn add(&mut self, took: Duration, units: f64) {
        let kept = (-took.div_duration_f64(Self::MEMORY)).exp();
        self.time = kept * self.time + nanoseconds(took);
        self.units = kept * self.units + units;
    }

    fn get(&self) -> f64 {
        self.time / self.units
    }
}

/// The percentages of a worker's time. Its other work is tasks, and for the lead the books. It is `idle` while it waits
/// for the lead and not for another tile.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Shares {
    sieving: f64,
    other_work: f64,
    messages: f64,
    waiting: f64,
    idle: f64,
}

impl Shares {
    pub fn of(Spent { work, messages, waiting }: Spent, sieving: Duration, idle: Duration) -> Self {
        let share = |part: Duration| 100.0 * part.div_duration_f64(work + messages + waiting);
        let other_work = share(work.saturating_sub(sieving));
        Self {
            sieving: share(sieving),
            other_work,
            messages: share(messages),
            waiting: share(waiting),
            idle: share(idle),
        }
    }
}

impl fmt::Display for Shares {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { sieving, other_work, messages, waiting, idle } = self;
        write!(
            f,
            "{sieving:.1}% sieving, {other_work:.1}% other work, {messages:.1}% messages, {waiting:.1}% waiting"
        )?;
        write!(f, ", of which {idle:.1} with no order")
    }
}
