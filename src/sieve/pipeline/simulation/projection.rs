//! How fast a job would be on more cores than there are, for `scripts/bench-scaling.sh`.
//!
//! Each worker does its real work alone, and is timed. A stage would have to give way to the others every few hundred
//! heaps, and lose its cache, so it reads their output from the values of an earlier run instead. Messages are encoded
//! and decoded as they are between ranks.

use std::collections::HashMap;
use std::hint::black_box;
use std::time::{Duration, Instant};

use super::network::Time;
use super::{Link, Model, simulate};
use crate::cluster::{decode, encode};
use crate::game::Nimber;
use crate::note;
use crate::sieve::pipeline::message::Order;
use crate::sieve::pipeline::{Lead, Message, Setup};
use crate::sieve::planes::{Layout, OPEN, STEP, Step};

/// What a call of MPI costs its caller, for a short message through shared memory.
const CALL: Time = 150.0;

pub struct Projection {
    workers: usize,
    delay: Time,
    /// Every value that the job will prove. The candidates beyond them come out wrong, and are never used.
    values: Vec<Nimber>,
    /// The stages in use, and their first heap.
    stages: Option<(Layout, u64)>,
    /// The steps that have entered each link, those that had when these stages began, and those that have left it.
    links: HashMap<Link, LinkCounts>,
    /// The work of all workers so far.
    worked: Duration,
}

#[derive(Default)]
struct LinkCounts {
    pushed: usize,
    stale: usize,
    popped: usize,
}

impl Projection {
    /// `NIMSIEVE_PROJECTION` is `WORKERS,DELAY,FILE`: the delay is in microseconds, and the file is from
    /// `export --format u16le`.
    pub fn asked_for() -> Option<Self> {
        const FORM: &str = "NIMSIEVE_PROJECTION is WORKERS,DELAY,FILE";
        let setting = std::env::var("NIMSIEVE_PROJECTION").ok()?;
        let [workers, delay, file] = Vec::from_iter(setting.splitn(3, ',')).try_into().expect(FORM);
        Some(Self {
            workers: workers.parse().expect(FORM),
            delay: 1e3 * delay.parse::<f64>().expect(FORM),
            values: bytemuck::pod_collect_to_vec(&std::fs::read(file).expect(FORM)),
            stages: None,
            links: HashMap::new(),
            worked: Duration::ZERO,
        })
    }

    /// Does `work`, and says how long it took here and would take there, and how busy the workers would be.
    pub fn lead<T>(self, setup: &Setup, work: impl FnOnce(&mut Lead) -> T) -> T {
        let began = Instant::now();
        let (result, projected, Self { workers, worked, .. }) = simulate(setup, self.workers, self, work);
        let busy = 100.0 * worked.div_duration_f64(projected) / workers as f64;
        note!(
            "projection: {:.4} s for {:.4} s, {busy:.0}% busy",
            projected.as_secs_f64(),
            began.elapsed().as_secs_f64()
        );
        result
    }
}

fn nanoseconds(time: Duration) -> Time {
    time.as_secs_f64() * 1e9
}

impl Model for Projection {
    fn work(&mut self, took: Duration) -> Time {
        self.worked += took;
        nanoseconds(took)
    }

    fn batch_costs(&mut self) -> (Time, Time) {
        (self.delay, CALL)
    }

    fn sending(&mut self, message: &Message) -> (Time, Time) {
        if let Message::Order { order: Order::Begin { layout, start, .. }, .. } = message {
            self.stages = Some((layout.clone(), *start));
            self.links.values_mut().for_each(|link| link.stale = link.pushed);
        }
        let began = Instant::now();
        black_box(encode(message));
        (self.delay, CALL + nanoseconds(began.elapsed()))
    }

    fn receiving(&mut self, message: &Message) -> Time {
        let bytes = encode(message);
        let began = Instant::now();
        // One copy brings it in.
        black_box(decode::<Message>(&black_box(bytes.clone())));
        CALL + nanoseconds(began.elapsed())
    }

    fn can_push(&self, _: Link) -> bool {
        true
    }

    fn push(&mut self, link: Link, steps: &[Step]) {
        self.links.entry(link).or_default().pushed += steps.len();
    }

    fn can_pop(&self, _: Link) -> bool {
        true
    }

    fn pop(&mut self, link @ (from, _): Link, steps: &mut [Step]) {
        let counts = self.links.entry(link).or_default();
        let fresh = counts.popped.checked_sub(counts.stale);
        counts.popped += steps.len();
        // Probes, and what is left of earlier stages, are thrown away unread.
        let Some(((layout, start), fresh)) = self.stages.as_ref().zip(fresh) else { return };
        let limit = if from == 0 { OPEN } else { 8 * layout.stages[from].end as u16 };
        let (indices, mask) = (steps.as_flattened_mut(), layout.mask);
        let known = self.values.get(*start as usize + fresh * STEP..).unwrap_or_default();
        indices.fill(0);
        for (index, &value) in indices.iter_mut().zip(known) {
            *index = if mask.index(value) < limit { mask.index(value) } else { OPEN };
        }
    }

    fn interrupts(&mut self) -> bool {
        false
    }

    fn pick(&mut self, _: usize) -> usize {
        0
    }
}
