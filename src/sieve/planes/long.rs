//! Taps too long for planes. They seldom strike the candidate, so they check it instead of excluding in advance.

use std::ops::Range;

use super::{BLOCK, Overrule};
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
    fn watches(&self, heaps: Range<u64>, limit: Nimber) -> bool {
        self.taps.iter().zip(&self.sources).any(|(tap, sources)| {
            let distinct = if sources[0].0 == sources[1].0 { 1 } else { 2 };
            sources[..distinct].iter().filter(|(_, chunk)| chunk.least_xor(tap.value) < limit).any(|(index, chunk)| {
                let within = |heap: u64| (heap - tap.lag).saturating_sub(index * CHUNK).min(CHUNK) as usize;
                let values = &chunk[within(heaps.start)..within(heaps.end)];
                values.iter().fold(false, |low, value| low | (value ^ tap.value < limit))
            })
        })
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
