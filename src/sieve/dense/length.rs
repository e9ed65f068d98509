//! How many values of a shortlist should be proved. Each costs its worker more, but spares the lead some searches.

use std::time::Duration;

use super::MAX_PROVED;

/// The length is chosen anew after this many heaps.
const SAMPLE: usize = 2048;
/// The share of the time that the lead's searches may take. If it makes shortlists too, one more proved value costs about
/// as much. If not, it need only keep up.
const MAX_SEARCHING: f64 = 0.08;
const MAX_SEARCHING_IF_FREE: f64 = 0.3;
/// Each proved value makes them about this many times fewer.
const FEWER: f64 = 3.0;
/// What is remembered of a shorter list fades by this with each sample, so that it is tried again in the end.
const FADING: f64 = 0.95;

pub struct ListLength {
    pub proved: usize,
    max_searching: f64,
    /// The share that the searches took when they last made the lists longer.
    searching_when_shorter: f64,
    /// Of the sample under way.
    began: Duration,
    heaps: usize,
    searching: Duration,
}

impl ListLength {
    pub fn new(workers: usize, lead_makes_lists: bool) -> Self {
        Self {
            proved: MAX_PROVED.min(2 + workers.ilog2() as usize),
            max_searching: if lead_makes_lists { MAX_SEARCHING } else { MAX_SEARCHING_IF_FREE },
            searching_when_shorter: 0.0,
            searching: Duration::ZERO,
            began: Duration::ZERO,
            heaps: 0,
        }
    }

    /// Takes note of some heaps, for which the lead has searched so long.
    pub fn record(&mut self, heaps: usize, searching: Duration, now: Duration) {
        self.heaps += heaps;
        self.searching += searching;
        if self.heaps < SAMPLE {
            return;
        }
        let searching = self.searching.div_duration_f64(now - self.began);
        self.searching_when_shorter *= FADING;
        if searching > self.max_searching {
            (self.proved, self.searching_when_shorter) = (MAX_PROVED.min(self.proved + 1), searching);
        } else if self.searching_when_shorter.max(FEWER * searching) < self.max_searching {
            self.proved = (self.proved - 1).max(1);
        }
        self.begin_sample(now);
    }

    pub fn begin_sample(&mut self, now: Duration) {
        (self.began, self.heaps, self.searching) = (now, 0, Duration::ZERO);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_grow_while_the_lead_has_to_search_and_shrink_when_it_does_not() {
        let mut length = ListLength::new(2, true);
        (1..20).for_each(|now| length.record(SAMPLE, Duration::from_millis(500), Duration::from_secs(now)));
        assert_eq!(length.proved, MAX_PROVED);
        (20..80).for_each(|now| length.record(SAMPLE, Duration::from_millis(1), Duration::from_secs(now)));
        assert_eq!(length.proved, 1);
    }
}
