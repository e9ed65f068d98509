//! The lead's account of one attempt: the candidates that were sieved with one set of taps, and what has become of
//! them. A new rare heap, or any value that differs from its candidate, ends the attempt.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::PARCEL;
use super::message::{Proof, Task};
use crate::sieve::mask::Mask;
use crate::sieve::mix::ValueMix;
use crate::sieve::plan::Plan;
use crate::sieve::planes::{Layout, TapTable};
use crate::sieve::taps::{self, LONG_LAG, Tap};
use crate::sieve::{Correction, Stretch, Tally};

pub struct Attempt {
    pub mask: Mask,
    pub short: Arc<[Tap]>,
    pub long: Vec<Tap>,
    pub table: TapTable,
    /// That of the latest candidates.
    pub mix: ValueMix,
    /// The stages, once they have begun.
    pub stages: Option<Stages>,
    /// The workers below this get no more tasks as provers, for they are to have stages.
    pub reserved: usize,
    /// The heaps below this are proved and handed over.
    pub proved: u64,
    /// Those below this are in tasks.
    pub tasked: u64,
    /// Those below this have candidates.
    pub sieved: u64,
    pub latest_range: Announced,
    /// Tasks that no worker has yet, the lowest heaps first.
    pub waiting: VecDeque<Task>,
    /// Ranges that have been through the proof, by their starts, and are not handed over yet.
    proofs: BTreeMap<u64, Proof>,
    /// The heaps from `proved` on whose candidates the short taps alone do not give.
    pub corrections: Vec<Correction>,
    /// The end of the range that holds heap `proved`, if that heap is in doubt.
    doubted_until: Option<u64>,
}

/// A layout in use, with the heap at which it was last weighed against the others and its pace then.
pub struct Stages {
    pub layout: Layout,
    pub weighed_at: u64,
    pub pace: f64,
}

/// The first heap of a range of candidates, and the number of the news that brought them.
#[derive(Clone, Copy)]
pub struct Announced {
    pub start: u64,
    pub news: u64,
}

impl Attempt {
    pub fn new(plan: &Plan) -> Self {
        let ((short, long), start) = (taps::split_at(&plan.taps, LONG_LAG), plan.heaps.start);
        Self {
            mask: plan.mask,
            short: short.into(),
            long: long.to_vec(),
            table: TapTable::new(plan.mask, short),
            mix: plan.mix,
            stages: None,
            reserved: 0,
            proved: start,
            tasked: start,
            sieved: start,
            latest_range: Announced { start, news: 0 },
            waiting: VecDeque::new(),
            proofs: BTreeMap::new(),
            corrections: Vec::new(),
            doubted_until: None,
        }
    }

    /// The workers that have a stage.
    pub fn sievers(&self) -> usize {
        self.stages.as_ref().map_or(1, |stages| stages.layout.stages.len())
    }

    /// Takes up the next plan, if the candidates still hold under it. `is_confirmed` says whether a heap has been
    /// given the value of its candidate.
    pub fn resume(&mut self, plan: &Plan, is_confirmed: impl Fn(u64) -> bool) -> bool {
        if plan.mask != self.mask || taps::split_at(&plan.taps, LONG_LAG) != (&self.short, &self.long) {
            return false;
        }
        if let Some(end) = self.doubted_until.take() {
            if plan.heaps.start != self.proved + 1 || !is_confirmed(self.proved) {
                return false;
            }
            self.proved += 1;
            self.corrections.retain(|correction| correction.heap >= self.proved);
            if self.proved < end {
                self.waiting.push_front(Task::Prove { heaps: self.proved..end, mask: self.mask, mix: self.mix });
            }
        }
        plan.heaps.start == self.proved
    }

    pub fn add_proof(&mut self, proof: Proof) {
        self.proofs.insert(proof.heaps.start, proof);
    }

    /// The lowest heap that is known to be in doubt. What follows it is likely void.
    pub fn doubt(&self) -> Option<u64> {
        self.proofs.values().find_map(Proof::doubt)
    }

    /// The proof of the heaps from `proved`, if it has come.
    pub fn next_proof(&self) -> Option<&Proof> {
        self.proofs.get(&self.proved)
    }

    /// Whether the first heap that is not handed over is in doubt.
    pub fn is_halted(&self) -> bool {
        self.doubted_until.is_some()
    }

    /// Adds the next proof to a stretch, and returns its tally. Nothing else makes a value count.
    pub fn hand_over(&mut self, stretch: &mut Stretch) -> Tally {
        let proof = self.proofs.remove(&self.proved).expect("the next proof has come");
        self.proved = proof.tally.heaps;
        self.doubted_until = proof.doubt().map(|_| proof.heaps.end);
        let corrected = self.corrections.partition_point(|correction| correction.heap < self.proved);
        stretch.corrections.extend(self.corrections.drain(..corrected));
        stretch.depth = stretch.depth.max(proof.depth);
        stretch.parcels.extend(proof.parcel.map(|parcel| (self.proved - PARCEL, parcel)));
        stretch.heaps.end = self.proved;
        proof.tally
    }
}
