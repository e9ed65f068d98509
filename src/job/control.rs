//! When a job commits, and when it stops.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1, SIGXFSZ};

use crate::{Error, Result};

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Ending {
    Done,
    /// Stopped early, with everything committed.
    Resumable,
}

/// The clocks and signals of a job. Only rank 0's answers count; it tells the others.
pub struct Control {
    alarm: Arc<AtomicBool>,
    began: Instant,
    time_limit: Option<Duration>,
    checkpoint_every: Duration,
    committed: Instant,
}

impl Control {
    pub fn new(time_limit: Option<Duration>, checkpoint_every: Duration) -> Self {
        let now = Instant::now();
        Self { alarm: Arc::default(), began: now, time_limit, checkpoint_every, committed: now }
    }

    /// Makes INT, TERM and USR1 mean "commit and stop". A second one means no more: Slurm sends TERM twice.
    pub fn catch_signals(&self) -> Result<()> {
        // Catching XFSZ turns a file size limit into an ordinary write error.
        for signal in [SIGINT, SIGTERM, SIGUSR1, SIGXFSZ] {
            signal_hook::flag::register(signal, self.alarm())
                .map_err(|cause| Error::Failed(format!("cannot catch signal {signal}: {cause}")))?;
        }
        Ok(())
    }

    /// The flag that a signal sets.
    pub fn alarm(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.alarm)
    }

    pub fn must_stop(&self) -> bool {
        self.alarm.load(Relaxed) || self.time_limit.is_some_and(|limit| self.began.elapsed() >= limit)
    }

    pub fn commit_is_due(&self) -> bool {
        self.committed.elapsed() >= self.checkpoint_every
    }

    /// Restarts the checkpoint clock.
    pub fn committed(&mut self) {
        self.committed = Instant::now();
    }
}
