//! Going heap by heap where a heap has many splits to try, in a way that divides among workers.
//!
//! A heap's *shortlist* has the least few values that its *far* splits may miss: those whose smaller part is so large
//! that the other part is known already. Making it is nearly all the work, and needs none of the heaps just before.
//! Once those are known too, `Settler` gives the value.
//!
//! A value is dropped only on a real move to it, and taken only after every move has been compared with it. The
//! constants and the feedback change the speed, never the result.

mod finder;
mod length;
mod ranking;
mod seeker;
mod settle;
mod sift;
mod splits;
mod sweep;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::finder::Finder;
pub use self::length::ListLength;
pub use self::settle::Settler;
use super::Mask;
use crate::game::Nimber;

/// The most heaps whose splits are read together.
pub const GROUP: usize = 256;
/// From here on, every run of splits fits every heap of a group, whatever the takes.
pub const FIRST_SHORTLISTED: u64 = 1 << 13;
/// A group that takes longer than this would hold up a stop.
const LONGEST_GROUP: Duration = Duration::from_millis(600);
const MIN_GROUP: usize = 16;
/// The most values of a list that are proved.
const MAX_PROVED: usize = 12;

/// The shortlists that a worker is to make.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    /// At most a `GROUP`, and within a quarter of the heaps that are known.
    pub heaps: Range<usize>,
    /// Any mask that `Mask::best` has given for the game will do.
    pub mask: Option<Mask>,
    /// How many values of each list must be proved.
    pub proved: usize,
}

/// Those of the heaps from `first`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shortlists {
    pub first: usize,
    /// The least smaller part of a far split.
    pub far: usize,
    pub lists: Vec<Shortlist>,
    pub took: Duration,
}

/// In order, and never empty. Some move reaches each value below the last that is not listed.
pub type Shortlist = Vec<Listed>;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Listed {
    pub value: Nimber,
    /// Whether every far split is known to miss it.
    pub is_proved: bool,
}

/// How many heaps a request should have, after one that had this answer.
pub fn group_size(last: Option<&Shortlists>) -> usize {
    let fitting = last.map_or(0.0, |last| last.lists.len() as f64 * LONGEST_GROUP.div_duration_f64(last.took));
    (fitting as usize).clamp(MIN_GROUP, GROUP)
}
