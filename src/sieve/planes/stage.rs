//! A stage: it applies every tap to its own planes, decides the heaps whose value lies there, and passes them on.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::cold::{self, Overrule, Window};
use super::exclusions::Exclusions;
use super::head::{Excluded, Head};
use super::pairs::{self, Load};
use super::sources::Sources;
use super::tier::{SLICE_EVERY, Tiers};
use super::{BLOCK, Feed, Layout, OPEN, STEP, SUSPECT, Step, TapTable, open_heaps};
use crate::game::Nimber;
use crate::sieve::kernel::{Kernel, Simd, with_simd};
use crate::sieve::mask::{Index, NO_INDEX};
use crate::sieve::taps::Tap;

const STEPS: usize = BLOCK / STEP;

/// How a stage reaches the others, by their numbers. Steps arrive in order, in the batches that they were sent in.
pub trait Links {
    /// At most a block. It may wait, but not while fewer than `Stage::MOST_UNREAD` batches are unread.
    fn send_steps(&mut self, to: usize, steps: &[Step]);
    /// Waits for the next batch.
    fn receive_steps(&mut self, from: usize, steps: &mut [Step]);
}

/// The links of a stage that is the only one.
pub struct NoLinks;

impl Links for NoLinks {
    fn send_steps(&mut self, to: usize, _: &[Step]) {
        unreachable!("there is no stage {to}");
    }

    fn receive_steps(&mut self, from: usize, _: &mut [Step]) {
        unreachable!("there is no stage {from}");
    }
}

/// An index that a heap cannot have, for a reason that the short taps do not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exclusion {
    pub heap: u64,
    pub index: Index,
}

/// Another stage, and the steps in each message to or from it.
#[derive(Clone, Copy)]
struct Link {
    stage: usize,
    steps: usize,
}

pub struct Stage {
    kernel: Kernel,
    planes: Range<usize>,
    sources: Sources,
    tiers: Tiers,
    exclusions: Exclusions,
    head: Head,
    /// Only stage 0 has the values.
    window: Option<Window>,
    input: Option<Link>,
    outputs: Vec<Link>,
    /// Each feed, with the position up to which it has been read.
    feeds: Vec<(Feed, usize)>,
    /// The last position that needs no more of them.
    fed_until: usize,
    batch: [Step; STEPS],
    /// The next block's position and first heap.
    position: usize,
    heap: u64,
}

impl Stage {
    /// The batches that a link must hold: those within a feed's lag, with a margin.
    pub const MOST_UNREAD: usize = 24;

    /// Stage `number` of a layout, for the heaps from `start`. The taps are short, and `before` is their `halo`.
    pub fn new(kernel: Kernel, layout: &Layout, number: usize, taps: &[Tap], before: &[Nimber], start: u64) -> Self {
        let (mask, planes, table) = (layout.mask, layout.stages[number].clone(), TapTable::new(layout.mask, taps));
        assert!(layout.stages.iter().all(|planes| planes.end % table.grain() == 0), "a cut parts a group");
        let feeds = layout.feeds(&table);
        let longest_feed = feeds[number].last().map_or(0, |feed| feed.lag);
        let halo = (cold::halo(taps) as usize).max(longest_feed).next_multiple_of(BLOCK);

        let load = |tap: &Tap| Load { index: mask.index(tap.value), lag: tap.lag as usize, layer: 0 };
        let (distances, loads) = pairs::pair(taps.iter().map(load).collect());
        let sources = Sources::new(layout.planes(), &planes, distances, &loads, longest_feed);
        let onward = |from: usize| Feed::onward_batch(&feeds, from) / STEP;
        let mut outputs = Vec::from_iter(number.checked_sub(1).map(|stage| Link { stage, steps: onward(number) }));
        for (stage, feeds) in feeds.iter().enumerate() {
            let ours = feeds.iter().filter(|feed| feed.from == number);
            outputs.extend(ours.map(|feed| Link { stage, steps: feed.batch() / STEP }));
        }
        let mut stage = Self {
            kernel,
            tiers: Tiers::new(&loads, layout, number, &feeds[number], &sources),
            sources,
            exclusions: Exclusions::new(planes.clone(), halo, taps.iter().map(load).collect()),
            planes,
            head: Head::new(mask, taps),
            window: (number == 0).then(|| Window::new(kernel, mask, layout.planes(), taps, before, start)),
            input: (number + 1 < feeds.len()).then(|| Link { stage: number + 1, steps: onward(number + 1) }),
            outputs,
            feeds: feeds[number].iter().map(|feed| (feed.clone(), halo)).collect(),
            fed_until: 0,
            batch: [[OPEN; STEP]; STEPS],
            position: halo,
            heap: start,
        };

        let mut indices = vec![NO_INDEX; halo - before.len()];
        indices
            .extend((start - before.len() as u64..).zip(before).map(|(heap, &value)| mask.source_index(heap, value)));
        with_simd!(kernel, |simd| stage.prime(simd, layout.planes(), indices.as_chunks().0));
        stage
    }

    #[inline(always)]
    fn prime<S: Simd>(&mut self, simd: S, planes: usize, halo: &[Step]) {
        for (position, step) in (0..).step_by(STEP).zip(halo) {
            self.sources.make_room(position);
            let cold = self.sources.write(simd, 0..planes, position, step);
            self.exclusions.push(position, step, cold);
            if (position + STEP).is_multiple_of(BLOCK) {
                self.exclusions.clear(position + STEP - BLOCK);
            }
        }
        let (stride, planes) = (self.exclusions.stride(), self.exclusions.from(self.position));
        for tier in &self.tiers.ahead {
            tier.sift(simd, self.sources.before(self.position), planes, stride);
        }
    }

    /// The first heap of the next block.
    pub fn heap(&self) -> u64 {
        self.heap
    }

    /// Sieves the next block, and returns its candidates if this is stage 0. It takes that block's exclusions from the
    /// front of `further`.
    pub fn sieve_block(
        &mut self,
        links: &mut dyn Links,
        further: &mut &[Exclusion],
        judge: &mut dyn Overrule,
    ) -> &[Nimber] {
        self.sources.make_room(self.position);
        self.window.iter_mut().for_each(Window::make_room);
        with_simd!(self.kernel, |simd| self.sieve_steps(simd, links, further, judge));
        self.position += BLOCK;
        self.heap += BLOCK as u64;
        self.window.as_ref().map_or(&[], Window::last_block)
    }

    #[inline(always)]
    fn sieve_steps<S: Simd>(
        &mut self,
        simd: S,
        links: &mut dyn Links,
        further: &mut &[Exclusion],
        judge: &mut dyn Overrule,
    ) {
        let mut block = [[OPEN; STEP]; STEPS];
        for at in 0..STEPS {
            let (position, heap) = (self.position + at * STEP, self.heap + (at * STEP) as u64);
            if self.fed_until < position {
                self.read_feeds(links, position);
            }
            self.sift(simd, position);
            let struck = match further.first() {
                Some(next) if next.heap < heap + STEP as u64 => self.strike(further, heap, position),
                _ => Vec::new(),
            };

            let mut open = u64::MAX;
            if let Some(Link { stage, steps }) = self.input {
                if at & (steps - 1) == 0 {
                    links.receive_steps(stage, &mut block[at..at + steps]);
                }
                open = open_heaps(simd, &block[at]);
            }
            let step = &mut block[at];
            let (stride, sets) = (self.exclusions.stride(), self.exclusions.from(position));
            self.head.decide(simd, &Excluded { planes: self.planes.clone(), sets, stride }, open, step);
            for exclusion in struck {
                let index = &mut step[(exclusion.heap - heap) as usize];
                if exclusion.index < *index {
                    *index |= SUSPECT;
                }
            }
            if let Some(window) = &mut self.window {
                window.append(step, judge);
            }

            for &Link { stage, steps } in &self.outputs {
                if (at + 1) & (steps - 1) == 0 {
                    links.send_steps(stage, &block[at + 1 - steps..=at]);
                }
            }
            let cold = self.sources.write(simd, 0..self.planes.end, position, &block[at]);
            if self.window.is_some() {
                self.exclusions.push(position, &block[at], cold);
            }
        }
        self.exclusions.clear(self.position);
    }

    /// Applies the tiers whose blocks start here, and any slice that is due of those for the next block.
    #[inline(always)]
    fn sift<S: Simd>(&mut self, simd: S, position: usize) {
        self.sources.blank(self.planes.clone(), position);
        let due = self.tiers.by_block.iter().filter(|tier| position & (tier.block - 1) == 0);
        let slice =
            self.tiers.ahead.get(position % BLOCK / SLICE_EVERY).filter(|_| position.is_multiple_of(SLICE_EVERY));
        let slice = slice.map(|tier| (tier, self.position + BLOCK));
        let stride = self.exclusions.stride();
        for (tier, start) in slice.into_iter().chain(due.map(|tier| (tier, position))) {
            tier.sift(simd, self.sources.before(start), self.exclusions.from(start), stride);
        }
    }

    /// Adds the further exclusions of the step at heap `first`, and returns those that were news.
    #[inline(never)]
    fn strike(&mut self, further: &mut &[Exclusion], first: u64, position: usize) -> Vec<Exclusion> {
        let mut struck = Vec::new();
        while let [exclusion, rest @ ..] = *further
            && exclusion.heap < first + STEP as u64
        {
            *further = rest;
            if self.exclusions.insert(position + (exclusion.heap - first) as usize, exclusion.index) {
                struck.push(*exclusion);
            }
        }
        struck
    }

    /// Reads each feed as far as the step at `position` needs it.
    #[inline(never)]
    fn read_feeds(&mut self, links: &mut dyn Links, position: usize) {
        for (feed, read) in &mut self.feeds {
            while *read + feed.slack() < position {
                let steps = &mut self.batch[..feed.batch() / STEP];
                links.receive_steps(feed.from, steps);
                with_simd!(self.kernel, |simd| for step in &*steps {
                    let cold = self.sources.write(simd, feed.planes.clone(), *read, step);
                    if feed.from == 0 {
                        self.exclusions.push(*read, step, cold);
                    }
                    *read += STEP;
                });
            }
        }
        self.fed_until = self.feeds.iter().map(|(feed, read)| read + feed.slack()).min().unwrap_or(usize::MAX);
    }

    /// Reads what the higher stages have still to send, which leaves the links empty for the next layout.
    pub fn finish(mut self, links: &mut dyn Links) {
        for (feed, read) in self.feeds {
            for _ in (read..self.position).step_by(feed.batch()) {
                links.receive_steps(feed.from, &mut self.batch[..feed.batch() / STEP]);
            }
        }
    }
}
