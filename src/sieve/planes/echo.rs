//! Echoes: one load for two taps.
//!
//! Rare heaps of one value tend to lie the same few distances apart (3, in Grundy's game). An echo of the planes,
//! `x[n] | x[n - distance]`, applies both taps of such a pair at the lag of the first.

use std::collections::BTreeSet;

use crate::sieve::mask::Index;

/// Distances stay below this.
pub const FARTHEST: usize = 512;
const MOST_ECHOES: usize = 2;
/// An echo is more planes to write and to keep in cache, so it must save this many taps.
const LEAST_SAVING: usize = 64;
/// Echoes are written 256 heaps at a time, and far taps are too sparse to repay a longer window.
const LAGS: std::ops::Range<usize> = 256..1 << 15;

/// A tap as the planes see it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Load {
    pub index: Index,
    pub lag: usize,
    /// 0 for the planes themselves, or 1 more than the number of an echo.
    pub echo: usize,
}

/// Pairs up taps greedily. Returns the distance of each echo, and the loads that replace the taps.
pub fn pair(taps: impl Iterator<Item = (usize, Index)>) -> (Vec<usize>, Vec<Load>) {
    let mut single: BTreeSet<_> = taps.map(|(lag, index)| Load { index, lag, echo: 0 }).collect();
    let (mut distances, mut paired) = (Vec::new(), Vec::new());
    while distances.len() < MOST_ECHOES {
        let mut pairs = [0; FARTHEST];
        for &first in single.iter().filter(|load| LAGS.contains(&load.lag)) {
            let later = single.range(first..Load { lag: first.lag + FARTHEST, ..first }).skip(1);
            later.for_each(|second| pairs[second.lag - first.lag] += 1);
        }
        let Some(distance) = (1..FARTHEST).filter(|&at| pairs[at] >= LEAST_SAVING).max_by_key(|&at| pairs[at]) else {
            break;
        };
        distances.push(distance);
        for first in single.clone().into_iter().filter(|load| LAGS.contains(&load.lag)) {
            if single.contains(&first) && single.remove(&Load { lag: first.lag + distance, ..first }) {
                single.remove(&first);
                paired.push(Load { echo: distances.len(), ..first });
            }
        }
    }
    paired.extend(single);
    (distances, paired)
}
