//! Which parts are the most worth trying.
//!
//! A value that few splits reach is mostly reached by a few parts, and those parts do the same for other heaps and
//! values. A mask is the plainest case of this, but it holds without one too. So a sample of the latest heaps scores
//! each part by the scarce values that it reaches. Values drift, so a part is ranked among its neighbours alone.

use std::cmp::Reverse;

use super::splits::{Known, rests};
use crate::game::{Game, Nimber};
use crate::sieve::kernel::ones;

/// The parts that are ranked against each other.
const BLOCK: usize = 256;
/// The sample: so many heaps, so far apart.
const SAMPLES: usize = 24;
const SPACING: usize = 61;
/// A value that so many splits reach scores half as much as the scarcest.
const SCARCE: usize = 4;
/// The parts that are tried, at most, to tell how scarce the values of a heap are.
const COUNTED: usize = 1 << 17;
/// The parts that are scored at a time.
const SCORED: usize = 64 * BLOCK;

/// The heaps to choose from.
#[derive(Clone, Copy)]
pub enum Pool<'a> {
    /// These, which are in order.
    Listed(&'a [usize]),
    /// Whole blocks from all over the sequence, at most so many.
    Blocks(usize),
}

#[derive(Default)]
pub struct Ranking {
    /// For each block that was scored, the places of its parts, the best first.
    order: Vec<[u8; BLOCK]>,
    /// From the first heap of one block to that of the next, unless the parts are listed.
    stride: usize,
    /// The number of heaps that it was made with.
    heaps: usize,
}

impl Ranking {
    /// Ranks the parts anew if the heaps have grown by a quarter. Only the values that a heap `seeks` score.
    pub fn update(&mut self, game: &Game, known: &Known, pool: Pool, seeks: &dyn Fn(usize, Nimber) -> bool) {
        if (self.heaps..self.heaps + self.heaps / 4).contains(&known.heaps) {
            return;
        }
        let least_rest = known.heaps - SAMPLES * SPACING - game.longest_take() as usize;
        let (blocks, stride) = match pool {
            Pool::Listed(parts) => (parts.partition_point(|&part| part < least_rest) / BLOCK, 0),
            Pool::Blocks(most) => {
                let blocks = most.min((least_rest - 1) / BLOCK);
                (blocks, (least_rest - 1) / blocks)
            }
        };
        *self = Self { order: Vec::new(), stride, heaps: known.heaps };

        if blocks == 0 {
            return;
        }
        // Each heap of the sample has one take, so that the cost does not grow with their number.
        let step = (blocks * BLOCK).div_ceil(COUNTED);
        let counted = Vec::from_iter((0..blocks * BLOCK).step_by(step).map(|place| self.part(pool, place)));
        let (takes, mut sample) = (rests(game, known.heaps).count(), Vec::new());
        for (nth, heap) in (1..=SAMPLES).map(|nth| (nth, known.heaps - nth * SPACING)) {
            let rest = rests(game, heap).nth(nth % takes).expect("there are so many");
            sample.push((rest, weights(known, heap, rest, &counted, step * takes, seeks)));
        }
        for first in (0..blocks * BLOCK).step_by(SCORED) {
            let parts = (first..(first + SCORED).min(blocks * BLOCK)).map(|place| self.part(pool, place));
            let parts = Vec::from_iter(parts.map(|part| (part, known.value(part))));
            let mut scores = vec![0; parts.len()];
            for (rest, weights) in &sample {
                for (score, &(part, value)) in scores.iter_mut().zip(&parts) {
                    let option = (value ^ known.value(rest - part)) as usize;
                    *score += u32::from(weights[option.min(weights.len() - 1)]);
                }
            }
            for scores in scores.chunks(BLOCK) {
                let mut order = unranked();
                order.sort_unstable_by_key(|&place| Reverse(scores[usize::from(place)]));
                self.order.push(order);
            }
        }
    }

    /// About so many of the best parts, and then the others if the pool lists them. Both are in order.
    pub fn best(&self, pool: Pool, wanted: usize) -> [Vec<usize>; 2] {
        let count = if let Pool::Listed(parts) = pool { parts.len() } else { self.order.len() * BLOCK };
        let (blocks, [mut best, mut others]) = (count.div_ceil(BLOCK), [Vec::new(), Vec::new()]);
        let unranked = unranked();
        for block in 0..blocks {
            let (mut is_best, share) = ([0u64; BLOCK / 64], wanted * (block + 1) / blocks - wanted * block / blocks);
            for &place in self.order.get(block).unwrap_or(&unranked).iter().take(share) {
                is_best[usize::from(place / 64)] |= 1 << (place % 64);
            }
            for (first, word) in (block * BLOCK..count).step_by(64).zip(is_best) {
                let places = |word| ones(word).map(|bit| first + bit).take_while(|&place| place < count);
                best.extend(places(word).map(|place| self.part(pool, place)));
                if let Pool::Listed(parts) = pool {
                    others.extend(places(!word).map(|place| parts[place]));
                }
            }
        }
        [best, others]
    }

    fn part(&self, pool: Pool, place: usize) -> usize {
        match pool {
            Pool::Listed(parts) => parts[place],
            Pool::Blocks(_) => 1 + place / BLOCK * self.stride + place % BLOCK,
        }
    }
}

fn unranked() -> [u8; BLOCK] {
    std::array::from_fn(|place| place as u8)
}

/// What each value up to a heap's own scores, by one of its splits in `step`. The last scores nothing.
fn weights(
    known: &Known,
    heap: usize,
    rest: usize,
    parts: &[usize],
    step: usize,
    seeks: &dyn Fn(usize, Nimber) -> bool,
) -> Vec<u8> {
    let mex = known.value(heap);
    let mut counts = vec![0; mex as usize + 1];
    for &part in parts {
        counts[(known.value(part) ^ known.value(rest - part)).min(mex) as usize] += step;
    }
    let weight = |(value, count)| if value < mex && seeks(heap, value) { 255 * SCARCE / (count + SCARCE) } else { 0 };
    (0..).zip(counts).map(|scarcity| weight(scarcity) as u8).collect()
}
