//! Progress on stderr: a bar on a terminal, and otherwise a plain line now and then.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use crate::cluster::{Cluster, Launch};

/// Plain lines start this far apart, and spread out so that a week's log stays short.
const FIRST_LINE: Duration = Duration::from_secs(2);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// The progress of one sitting of a job. Only rank 0 makes one.
pub struct Progress {
    unit: &'static str,
    from: u64,
    goal: u64,
    pub may_end_sooner: bool,
    began: Instant,
    next_line: Duration,
    bar: Option<ProgressBar>,
}

impl Progress {
    /// Counts `unit` (a plural, such as "heaps") from `from` to `goal`.
    pub fn new(unit: &'static str, from: u64, goal: u64) -> Self {
        let style = ProgressStyle::with_template("{bar:20} {wide_msg}").expect("the template is well formed");
        let on_terminal = std::io::stderr().is_terminal() && Launch::detect().is_none();
        let bar = on_terminal.then(|| ProgressBar::new(goal).with_style(style).with_position(from));
        Self { next_line: FIRST_LINE, bar, ..Self::unseen(unit, from, goal) }
    }

    /// One that shows nothing.
    pub fn unseen(unit: &'static str, from: u64, goal: u64) -> Self {
        Self { unit, from, goal, may_end_sooner: false, began: Instant::now(), next_line: Duration::MAX, bar: None }
    }

    pub fn update(&mut self, done: u64) {
        let elapsed = self.began.elapsed();
        if let Some(bar) = &self.bar {
            bar.set_message(self.line(done));
            bar.set_position(done);
        } else if elapsed >= self.next_line {
            self.next_line = elapsed + elapsed.min(LONGEST_SILENCE);
            crate::note!("{}", self.line(done));
        }
    }

    /// What this sitting has done, such as "1,024 heaps in 2s, 512 a second".
    pub fn summary(&self, done: u64) -> String {
        let (count, time) = (HumanCount(done.saturating_sub(self.from)), clock(self.began.elapsed().as_secs_f64()));
        format!("{count} {} in {time}, {} a second", self.unit, figure(self.rate(done)))
    }

    fn rate(&self, done: u64) -> f64 {
        done.saturating_sub(self.from) as f64 / self.began.elapsed().as_secs_f64().max(1e-6)
    }

    fn line(&self, done: u64) -> String {
        let rate = self.rate(done);
        let left = if rate > 0.0 { clock(self.goal.saturating_sub(done) as f64 / rate) } else { "time unknown".into() };
        let percent = 100.0 * done as f64 / self.goal.max(1) as f64;
        let (done, rate) = (HumanCount(done), figure(rate));
        let bound = if self.may_end_sooner { " at most" } else { "" };
        format!("{done} {} ({percent:.1}%), {rate} a second, {left} left{bound}", self.unit)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}

pub fn figure(rate: f64) -> String {
    if rate < 10.0 { format!("{rate:.2}") } else { HumanCount(rate as u64).to_string() }
}

pub fn clock(seconds: f64) -> String {
    if seconds < 60.0 {
        return format!("{seconds:.1}s");
    }
    let whole = if seconds < 3600.0 { seconds as u64 } else { seconds as u64 / 60 * 60 };
    humantime::format_duration(Duration::from_secs(whole)).to_string()
}

/// Says how busy each rank was, given the time its threads worked, if there was more than one thread.
pub fn report_busy(cluster: &Cluster, busy: &[Duration], elapsed: Duration) {
    let threads = cluster.threads_by_rank();
    if threads == [1] {
        return;
    }
    for (rank, (busy, &threads)) in busy.iter().zip(threads).enumerate() {
        let percent = 100.0 * busy.as_secs_f64() / (elapsed.as_secs_f64().max(1e-6) * threads as f64);
        crate::note!("rank {rank}: {}, {percent:.0}% busy", counted(threads, "thread"));
    }
}

/// "1 rank" or "2 ranks".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
