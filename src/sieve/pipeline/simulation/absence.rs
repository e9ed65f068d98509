//! The time for which this machine takes a worker's core away. On a core of its own it would not lose that.

use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

/// Reading a thread's own clock takes a system call, so only work that took this long is looked into.
const SUSPICIOUS: Duration = Duration::from_micros(100);

pub struct Absence {
    since: Instant,
    /// What the thread had run by then.
    had_run: Duration,
}

impl Absence {
    pub fn start() -> Self {
        let had_run = clock_gettime(ClockId::ThreadCPUTime).try_into().expect("it is not negative");
        Self { since: Instant::now(), had_run }
    }

    /// The time of the work that has just ended, given the time that passed.
    pub fn deduct(&mut self, passed: Duration) -> Duration {
        if passed < SUSPICIOUS {
            return passed;
        }
        let before = std::mem::replace(self, Self::start());
        let absent = (self.since - before.since).saturating_sub(self.had_run - before.had_run);
        passed.saturating_sub(absent)
    }
}
