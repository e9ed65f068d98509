//! Taps too long for planes. They seldom strike the candidate, so they check it instead of excluding in advance.

use super::{BLOCK, Overrule, Watched};
use crate::Result;
use crate::game::Nimber;
use crate::sieve::history::{Archive, CHUNK, Chunk};
use crate::sieve::taps::Tap;

pub struct LongTaps {
    taps: Vec<Tap>,
    /// For each tap, the chunks that the block's first and last heaps read.
    sources: Vec<[(u64, Chunk); 2]>,
    /// The heaps whose candidate was overruled, with their values. Given these, the short taps replay the sequence.
    pub corrections: Vec<(u64, Nimber)>,
}

impl LongTaps {
    pub fn new(taps: &[Tap]) -> Self {
        let nothing = (u64::MAX, Chunk::from(Vec::new()));
        Self { taps: taps.to_vec(), sources: vec![[nothing.clone(), nothing]; taps.len()], corrections: Vec::new() }
    }

    /// Fetches the sources of the block from `first`.
    pub fn prepare(&mut self, past: &dyn Archive, first: u64) -> Result<()> {
        for (tap, sources) in self.taps.iter().zip(&mut self.sources) {
            for (source, heap) in sources.iter_mut().zip([first, first + BLOCK as u64 - 1]) {
                let index = (heap - tap.lag) / CHUNK;
                if source.0 != index {
                    *source = (index, past.chunk(index)?);
                }
            }
        }
        Ok(())
    }

    fn reach(&self, heap: u64, value: Nimber) -> bool {
        self.taps.iter().zip(&self.sources).any(|(tap, sources)| {
            let source = heap - tap.lag;
            let chunk = &sources[usize::from(sources[0].0 != source / CHUNK)].1;
            chunk.least_xor(tap.value) <= value && chunk[(source % CHUNK) as usize] ^ tap.value == value
        })
    }
}

impl Overrule for LongTaps {
    fn watched(&self, first: u64, limit: Nimber) -> Watched {
        let mut low = [0u8; BLOCK];
        for (tap, [(_, early), (_, late)]) in self.taps.iter().zip(&self.sources) {
            // A storm's taps have values so high that only the echo of another storm comes below the limit.
            if early.least_xor(tap.value).min(late.least_xor(tap.value)) < limit {
                let early = &early[((first - tap.lag) % CHUNK) as usize..];
                let (before, after) = low.split_at_mut(early.len().min(BLOCK));
                for (low, sources) in [(before, early), (after, late)] {
                    low.iter_mut().zip(sources).for_each(|(low, source)| *low |= u8::from(source ^ tap.value < limit));
                }
            }
        }
        let mut watched = Watched::ZERO;
        for (eight, low) in low.as_chunks::<8>().0.iter().enumerate().filter(|&(_, low)| *low != [0; 8]) {
            (8 * eight..).zip(low).for_each(|(heap, &low)| watched.set(heap, low != 0));
        }
        watched
    }

    fn overrule(&mut self, heap: u64, candidate: Nimber, next: &mut dyn FnMut(Nimber) -> Nimber) -> Nimber {
        let mut value = candidate;
        while value < Nimber::MAX && self.reach(heap, value) {
            value = next(value);
        }
        if value != candidate {
            self.corrections.push((heap, value));
        }
        value
    }
}
