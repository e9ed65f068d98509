//! Telling `status` what a job is doing, from a thread that no slow step or slow disk holds up or is held up by.

use std::ops::Range;
use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::store::activity::Activity;

const INTERVAL: Duration = Duration::from_secs(1);

/// A part of a job that has a goal.
#[derive(Clone)]
pub struct Phase {
    name: &'static str,
    unit: &'static str,
    range: Range<u64>,
    pub done: u64,
    pub may_end_sooner: bool,
    began: Instant,
    /// When it began.
    time_left: Option<Duration>,
}

impl Phase {
    pub fn new(name: &'static str, unit: &'static str, range: Range<u64>, time_left: Option<Duration>) -> Self {
        Self { name, unit, done: range.start, range, may_end_sooner: false, began: Instant::now(), time_left }
    }

    fn activity(&self) -> Activity {
        let elapsed = self.began.elapsed();
        let rate = self.done.saturating_sub(self.range.start) as f64 / elapsed.as_secs_f64().max(1e-6);
        Activity {
            phase: self.name.into(),
            unit: self.unit.into(),
            done: self.done,
            goal: self.range.end,
            rate,
            seconds_left: (rate > 0.0).then(|| self.range.end.saturating_sub(self.done) as f64 / rate),
            may_end_sooner: self.may_end_sooner,
            seconds_allowed: self.time_left.map(|left| left.saturating_sub(elapsed).as_secs_f64()),
            ..Activity::default()
        }
    }
}

/// Keeps a run's `activity.json` fresh, and removes it when dropped.
pub struct Heartbeat {
    phase: Arc<Mutex<Phase>>,
    /// Dropping the sender ends the thread.
    thread: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Heartbeat {
    /// `None` if there is no thread to be had.
    pub fn start(dir: &Path) -> Option<Self> {
        let phase = Arc::new(Mutex::new(Phase::new("starting", "", 0..0, None)));
        let (dir, shown, (keep_on, ended)) = (dir.to_owned(), Arc::clone(&phase), channel());
        let beat = move || {
            // A job that ends at once writes nothing, and one that does not is seen almost at once.
            let mut wait = INTERVAL / 64;
            while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let activity = shown.lock().expect("no holder panics").activity();
                activity.write(&dir);
                wait = INTERVAL.min(4 * wait);
            }
            Activity::remove(&dir);
        };
        let thread = thread::Builder::new().name("heartbeat".into()).spawn(beat).ok()?;
        Some(Self { phase, thread: Some((keep_on, thread)) })
    }

    pub fn show(&self, phase: &Phase) {
        *self.phase.lock().expect("no holder panics") = phase.clone();
    }
}

impl Drop for Heartbeat {
    fn drop(&mut self) {
        if let Some((keep_on, thread)) = self.thread.take() {
            drop(keep_on);
            let _ = thread.join();
        }
    }
}
