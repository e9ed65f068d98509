//! Making proved values again from a restart point, with the sieve alone.
//!
//! The short taps give nearly every value from the few before it. The exceptions, which long taps and the proof
//! found, are listed as corrections.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::history::{Archive, CHUNK, Chunk};
use super::kernel::Kernel;
use super::planes::{BLOCK, Head, Layout, Overrule, PlaneCosts, Watched};
use super::taps::{self, LONG_LAG, Tap};
use super::{Mask, Tally};
use crate::game::{Game, Nimber};
use crate::{Error, Result};

/// Planes are chosen anew this often, to follow the storms of high values.
const LEG: u64 = 1 << 21;

/// What stays the same from a restart point to the next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    pub mask: Mask,
    /// The short taps, by lag.
    pub taps: Vec<Tap>,
}

impl Recipe {
    /// What the sieve uses for the heaps that follow `tally`, if the game has a sparse space.
    pub fn after(game: &Game, tally: &Tally) -> Option<Self> {
        let mask = tally.mask?;
        Some(Self { mask, taps: taps::split_at(&taps::find(game, mask, &tally.rare), LONG_LAG).0.to_vec() })
    }

    /// How many values a replay starts from.
    pub fn window(&self) -> u64 {
        Head::halo(&self.taps)
    }

    /// Whether the sieve could have made this recipe.
    pub fn is_sound(&self) -> bool {
        let fits = |tap: &Tap| (1..LONG_LAG).contains(&tap.lag) && u64::from(tap.value) < 2 * tap.lag;
        self.mask.bits != 0 && self.taps.is_sorted() && self.taps.iter().all(fits)
    }
}

/// Values from a restart point on.
pub struct Replay<'a> {
    kernel: Kernel,
    recipe: &'a Recipe,
    corrections: Corrections<'a>,
    /// Values up to the next heap to sieve.
    latest: Latest,
    /// The next heap to hand out.
    next: u64,
    leg: Option<(Head, u64)>,
}

impl<'a> Replay<'a> {
    /// `window` has the `recipe.window()` values before `start`, and `corrections` is sorted.
    pub fn new(
        kernel: Kernel,
        recipe: &'a Recipe,
        start: u64,
        window: &[Nimber],
        corrections: &'a [(u64, Nimber)],
    ) -> Self {
        let latest = Latest { end: start, values: window.to_vec() };
        Self { kernel, recipe, corrections: Corrections(corrections), latest, next: start, leg: None }
    }

    /// The next `count` values.
    pub fn take(&mut self, count: u64) -> Result<Vec<Nimber>> {
        while self.latest.end < self.next + count {
            let start = self.latest.end;
            let head = match &mut self.leg {
                Some((head, end)) if start < *end => head,
                leg => {
                    let Recipe { mask, taps } = self.recipe;
                    let layout = PlaneCosts::new(*mask, taps)
                        .best(&self.latest.values)
                        .unwrap_or(Layout { mask: *mask, planes: 1 });
                    &mut leg
                        .insert((Head::new(self.kernel, layout, taps, taps.len(), &self.latest, start)?, start + LEG))
                        .0
                }
            };
            self.latest.values.extend_from_slice(head.next_block(&mut self.corrections));
            self.latest.end += BLOCK as u64;
        }
        let values = self.latest.values(self.next..self.next + count)?;
        self.next += count;
        let spare = self.latest.values.len().saturating_sub(self.recipe.window().max(CHUNK) as usize);
        self.latest.values.drain(..spare);
        Ok(values)
    }
}

/// The last values before `end`. A band asks for a few more than its taps read, and those may be anything.
struct Latest {
    end: u64,
    values: Vec<Nimber>,
}

impl Archive for Latest {
    fn chunk(&self, index: u64) -> Result<Chunk> {
        Err(Error::Failed(format!("a replay cannot look back to heap {}", index * CHUNK)))
    }

    fn values(&self, heaps: Range<u64>) -> Result<Vec<Nimber>> {
        let within = |heap: u64| self.values.len().saturating_sub((self.end - heap) as usize);
        let known = &self.values[within(heaps.start)..within(heaps.end)];
        Ok([&vec![0; (heaps.end - heaps.start) as usize - known.len()], known].concat())
    }
}

struct Corrections<'a>(&'a [(u64, Nimber)]);

impl Overrule for Corrections<'_> {
    fn watched(&self, first: u64, _limit: Nimber) -> Watched {
        let mut watched = Watched::ZERO;
        let places = self.0.iter().map(|&(heap, _)| heap.wrapping_sub(first));
        places.take_while(|&at| at < BLOCK as u64).for_each(|at| watched.set(at as usize, true));
        watched
    }

    fn overrule(&mut self, heap: u64, candidate: Nimber, _next: &mut dyn FnMut(Nimber) -> Nimber) -> Nimber {
        match self.0 {
            [(corrected, value), rest @ ..] if *corrected == heap => {
                self.0 = rest;
                *value
            }
            _ => candidate,
        }
    }
}
