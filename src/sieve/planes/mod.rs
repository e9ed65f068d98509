//! The sieve on byte planes: it finds each heap's candidate, the least common value that no tap excludes.
//!
//! Plane s has a byte for each heap, with bit b set if the heap's index is 8s + b. A tap of index j moves plane s to
//! plane `s ^ (j / 8)` and bit b to bit `b ^ (j % 8)`, so one load and OR applies it to 8 values of a vector of heaps.
//! A tap can be applied to as many heaps at once as its lag, which sorts the work:
//!
//! | Lag | Where |
//! |---|---|
//! | below 64 | `near`, heap by heap |
//! | up to `LONG_LAG` | `band`, in the blocks of its `tier` |
//! | beyond | `long`, which overrules the odd candidate |

mod band;
mod echo;
mod head;
mod long;
mod near;
mod tier;

use serde::{Deserialize, Serialize};

pub use self::band::Band;
pub use self::head::{Head, Overrule, Watched};
pub use self::long::LongTaps;
use super::mask::{Index, Mask};
use super::taps::Tap;
use crate::game::Nimber;

/// The heaps that are sieved at a time.
pub const BLOCK: usize = 1024;
/// An index must fit a byte, with one byte to spare for the rest.
const MOST_PLANES: usize = 31;

/// Which values have a place in the planes. The others are *cold*, and are handled one by one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Layout {
    pub mask: Mask,
    pub planes: usize,
}

impl Layout {
    fn first_cold(self) -> Index {
        8 * self.planes as Index
    }
}

/// What each number of planes would cost, for one set of taps.
pub struct PlaneCosts {
    mask: Mask,
    taps: usize,
    /// By number of planes, the bytes loaded for each heap.
    loads: [usize; MOST_PLANES + 1],
}

impl PlaneCosts {
    /// A cold heap visits every tap and pushes along many, at about this many times the cost of a byte in a vector.
    const COLD: f64 = 250.0;
    /// The bytes' worth of work that a plane costs apart from its taps.
    const UPKEEP: usize = 40;

    pub fn new(mask: Mask, taps: &[Tap]) -> Self {
        let mut by_plane = [0; MOST_PLANES + 1];
        for tap in taps {
            by_plane.get_mut(usize::from(mask.index(tap.value) / 8)).into_iter().for_each(|count| *count += 1);
        }
        let loads = std::array::from_fn(|planes| {
            (0..planes).flat_map(|from| (0..planes).map(move |to| by_plane[from ^ to])).sum::<usize>()
                + planes * Self::UPKEEP
        });
        Self { mask, taps: taps.len(), loads }
    }

    /// The cheapest layout for values like these, unless planes would cost more than going heap by heap.
    pub fn best(&self, recent: &[Nimber]) -> Option<Layout> {
        let costs = self.costs(recent);
        let planes = (1..=MOST_PLANES).min_by(|&a, &b| costs[a].total_cmp(&costs[b]))?;
        (costs[planes] < costs[0]).then_some(Layout { mask: self.mask, planes })
    }

    /// Whether values like these, as at the edge of a storm of high values, call for another layout.
    pub fn outgrown(&self, layout: Layout, recent: &[Nimber]) -> bool {
        let costs = self.costs(recent);
        costs[1..].iter().any(|&cost| 1.2 * cost < costs[layout.planes])
    }

    fn costs(&self, recent: &[Nimber]) -> [f64; MOST_PLANES + 1] {
        let mut counts = [0; MOST_PLANES + 1];
        // A prime stride, to see every phase of a short period.
        for &value in recent.iter().step_by(if recent.len() > 8192 { 31 } else { 1 }) {
            counts[usize::from(self.mask.index(value) / 8).min(MOST_PLANES)] += 1;
        }
        let cold = |planes: usize| f64::from(counts[planes..].iter().sum::<u32>());
        let cold_cost = Self::COLD * (self.taps + 50) as f64 / cold(0).max(1.0);
        std::array::from_fn(|planes| self.loads[planes] as f64 + cold(planes) * cold_cost)
    }
}
