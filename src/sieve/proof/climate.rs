//! Witnesses fitted to calm heaps prove a storm of high values far slower than its own do, and the other way
//! round. So a run keeps a few sets of witnesses, each with the mix of values that it was fitted to.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Witnesses;
use crate::game::Nimber;
use crate::sieve::mask::Mask;

const BINS: usize = 64;
/// In Grundy's game most calm samples lie within 0.11 of each other, stormy ones within 0.24, and calm 0.4 from storm.
const ALIKE: f32 = 0.2;
const CHANGED: f32 = 0.28;
const MOST_KEPT: usize = 12;
/// Choosing for a new climate may take one part in this many of a run's time.
const BUDGET: u32 = 12;

/// The share of the values in each bin of eight.
#[derive(Clone, Copy)]
pub struct Climate([f32; BINS]);

impl Climate {
    pub fn of(values: &[Nimber]) -> Self {
        let (sample, mut shares) = (values.iter().step_by(31), [0.0; BINS]);
        let weight = 1.0 / sample.len() as f32;
        sample.for_each(|&value| shares[usize::from(value / 8) % BINS] += weight);
        Self(shares)
    }

    pub fn has_changed_to(&self, other: &Self) -> bool {
        self.distance(other) > CHANGED
    }

    /// The share of the values that would have to move to turn one into the other.
    fn distance(&self, other: &Self) -> f32 {
        self.0.iter().zip(other.0).map(|(ours, theirs)| (ours - theirs).abs()).sum::<f32>() / 2.0
    }
}

/// Witnesses for each climate met.
pub struct Wardrobe {
    /// The latest used last.
    sets: Vec<(Climate, Arc<Witnesses>)>,
    began: Instant,
    choosing: Duration,
}

impl Wardrobe {
    pub fn new() -> Self {
        Self { sets: Vec::new(), began: Instant::now(), choosing: Duration::ZERO }
    }

    /// The set that suits the heaps from `heap` best, unless a new one should be chosen.
    pub fn pick(&mut self, mask: Mask, heap: u64, climate: &Climate) -> Option<Arc<Witnesses>> {
        self.sets.retain(|(_, witnesses)| witnesses.mask == mask && !witnesses.are_outgrown(heap));
        let distances = self.sets.iter().map(|(fitted, _)| fitted.distance(climate));
        let (nearest, distance) = distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
        if distance > ALIKE && self.choosing < self.began.elapsed() / BUDGET {
            return None;
        }
        self.sets[nearest..].rotate_left(1);
        self.sets.last().map(|(_, witnesses)| Arc::clone(witnesses))
    }

    pub fn add(&mut self, climate: Climate, witnesses: Arc<Witnesses>, took: Duration) {
        self.sets.drain(..self.sets.len().saturating_sub(MOST_KEPT - 1));
        self.sets.push((climate, witnesses));
        self.choosing += took;
    }
}
