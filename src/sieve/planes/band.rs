//! A band of taps with its own planes: indices go in, exclusions come out. The head has one, and so does each worker
//! that serves it.

use super::echo::{self, Load};
use super::tier::Tier;
use super::{BLOCK, Layout};
use crate::Result;
use crate::game::Nimber;
use crate::sieve::history::Archive;
use crate::sieve::kernel::{Aligned, Kernel, Simd, WIDEST, with_simd};
use crate::sieve::mask::{Index, NO_INDEX};
use crate::sieve::taps::Tap;

/// The heaps appended at a time, and so the least lag of a band.
pub const STEP: usize = 64;
/// The block of each tier, which is also its least lag.
const TIERS: [usize; 4] = [STEP, 256, 512, BLOCK];
/// Echoes are written when this many heaps have been appended.
const ECHO_STEP: usize = 256;

/// Positions count heaps from the start of the halo, the earlier heaps that the band was primed with.
pub struct Band {
    layout: Layout,
    tiers: Vec<Tier>,
    /// The distance of each echo.
    echoes: Vec<usize>,
    /// How far back the planes are read, and then each echo.
    reaches: Vec<usize>,
    /// The lags of the taps of each index, along which a cold heap pushes its exclusions.
    lags: Vec<(Index, Vec<u32>)>,
    halo: usize,
    /// Rows of `FARTHEST + halo + span` bytes: the planes, then those of each echo. They slide back when full.
    sources: Aligned,
    source_stride: usize,
    span: usize,
    /// How far they have slid.
    slid: usize,
    appended: usize,
    /// A ring for each plane.
    excluded: Aligned,
    ring: usize,
}

impl Band {
    /// A band of taps, by lag, ready for the heaps from `start`.
    pub fn new(kernel: Kernel, layout: Layout, taps: &[Tap], past: &dyn Archive, start: u64) -> Result<Self> {
        let taps = || taps.iter().map(|tap| (tap.lag as usize, layout.mask.index(tap.value)));
        let halo = taps().next_back().map_or(0, |(lag, _)| lag.next_multiple_of(BLOCK));
        let span = (2 * halo).clamp(1 << 15, 1 << 17);
        let source_stride = Aligned::stride(echo::FARTHEST + halo + span + WIDEST);
        let (echoes, loads) = echo::pair(taps());
        let offset = |load: Load, plane: usize| (load.echo * layout.planes + plane) * source_stride + halo - load.lag;
        let tiers = TIERS.iter().enumerate().map(|(tier, &block)| {
            let lags = block..TIERS.get(tier + 1).copied().unwrap_or(usize::MAX);
            let loads: Vec<_> = loads.iter().copied().filter(|load| lags.contains(&load.lag)).collect();
            Tier::new(block, layout.planes, &loads, offset)
        });
        let reach = |echo| loads.iter().filter(|load| load.echo == echo).map(|load| load.lag).max().unwrap_or(0);
        let mut by_index: Vec<_> = taps().map(|(lag, index)| (index, lag as u32)).collect();
        by_index.sort_unstable();
        let lags = by_index.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|tap| tap.1).collect()));
        let ring = (halo + BLOCK).next_power_of_two();
        let mut band = Self {
            layout,
            tiers: tiers.collect(),
            reaches: [halo].into_iter().chain((1..=echoes.len()).map(reach)).collect(),
            lags: lags.collect(),
            halo,
            sources: Aligned::zeroed((1 + echoes.len()) * layout.planes * source_stride),
            echoes,
            source_stride,
            span,
            slid: 0,
            appended: 0,
            excluded: Aligned::zeroed(layout.planes * Aligned::stride(ring)),
            ring,
        };
        let known = start.min(halo as u64);
        let mut indices = vec![NO_INDEX; halo - known as usize];
        let values = (start - known..).zip(past.values(start - known..start)?);
        indices.extend(values.map(|(heap, value)| layout.mask.source_index(heap, value)));
        for block in indices.chunks(BLOCK) {
            with_simd!(kernel, |simd| block.as_chunks().0.iter().for_each(
                #[inline(always)]
                |step| band.append(simd, step)
            ));
            band.clear(band.appended - BLOCK);
        }
        Ok(band)
    }

    /// The position of the next heap to be appended.
    #[inline(always)]
    pub fn position(&self) -> usize {
        self.appended
    }

    /// Applies the tiers whose blocks start at `position` and are among `blocks`.
    #[inline(always)]
    pub fn sift<S: Simd>(&mut self, simd: S, position: usize, blocks: impl std::ops::RangeBounds<usize>) {
        let sources = &self.sources[echo::FARTHEST + position - self.slid - self.halo..];
        let excluded = &mut self.excluded[position & (self.ring - 1)..];
        for tier in self.tiers.iter().filter(|tier| position & (tier.block - 1) == 0 && blocks.contains(&tier.block)) {
            tier.sift(simd, sources, excluded, Aligned::stride(self.ring));
        }
    }

    /// One plane of exclusions, from `position` to the end of its block at least.
    #[inline(always)]
    pub fn excluded(&mut self, plane: usize, position: usize) -> &mut [u8] {
        &mut self.excluded[plane * Aligned::stride(self.ring) + (position & (self.ring - 1))..]
    }

    /// Frees the place in the ring of a block that has been read.
    pub fn clear(&mut self, position: usize) {
        (0..self.layout.planes).for_each(|plane| self.excluded(plane, position)[..BLOCK].fill(0));
    }

    /// For a band that serves the head: the exclusions of the block at `position`, plane after plane.
    pub fn serve(&mut self, kernel: Kernel, position: usize) -> Vec<u8> {
        with_simd!(kernel, |simd| self.sift(simd, position, BLOCK..));
        let mut planes = Vec::with_capacity(self.layout.planes * BLOCK);
        (0..self.layout.planes).for_each(|plane| planes.extend_from_slice(&self.excluded(plane, position)[..BLOCK]));
        self.clear(position);
        planes
    }

    /// For a band that serves the head: appends a block of candidates, which are all common.
    pub fn follow(&mut self, kernel: Kernel, candidates: &[Nimber]) {
        let mask = self.layout.mask;
        with_simd!(kernel, |simd| for step in candidates.as_chunks::<STEP>().0 {
            let mut indices = *step;
            indices.iter_mut().for_each(|value| *value = mask.index(*value));
            self.append(simd, &indices);
        });
    }

    #[inline(always)]
    pub fn append<S: Simd>(&mut self, simd: S, indices: &[Index; STEP]) {
        let at = echo::FARTHEST + self.appended - self.slid;
        let mut bytes = [0; STEP];
        bytes.iter_mut().zip(indices).for_each(|(byte, &index)| *byte = index.min(255) as u8);
        for lane in (0..STEP).step_by(S::BYTES) {
            let vector = simd.load(&bytes[lane..]);
            for plane in 0..self.layout.planes {
                simd.store(
                    simd.one_hot(vector, plane as u8),
                    &mut self.sources[plane * self.source_stride + at + lane..],
                );
            }
            let mut cold = simd.at_least(vector, simd.splat(self.layout.first_cold() as u8));
            while cold != 0 {
                let heap = lane + cold.trailing_zeros() as usize;
                self.push(self.appended + heap, indices[heap]);
                cold &= cold - 1;
            }
        }
        self.appended += STEP;
        if self.appended.is_multiple_of(ECHO_STEP) {
            self.write_echoes(simd, at + STEP - ECHO_STEP);
        }
        if self.appended - self.slid == self.halo + self.span {
            self.slide();
        }
    }

    #[inline(always)]
    fn write_echoes<S: Simd>(&mut self, simd: S, at: usize) {
        let (planes, echoes) = self.sources.split_at_mut(self.layout.planes * self.source_stride);
        for (echo, &distance) in self.echoes.iter().enumerate() {
            for plane in 0..self.layout.planes {
                let at = plane * self.source_stride + at;
                let (now, before) = (&planes[at..][..ECHO_STEP], &planes[at - distance..][..ECHO_STEP]);
                let both = &mut echoes[echo * planes.len() + at..][..ECHO_STEP];
                for lane in (0..ECHO_STEP).step_by(S::BYTES) {
                    simd.store(simd.or(simd.load(&now[lane..]), simd.load(&before[lane..])), &mut both[lane..]);
                }
            }
        }
    }

    /// A cold heap has no bit for the taps to find, so it sets their exclusions itself.
    #[inline(never)]
    fn push(&mut self, position: usize, source: Index) {
        if source == NO_INDEX {
            return;
        }
        for (index, lags) in self.lags.iter().filter(|(index, _)| source ^ index < self.layout.first_cold()) {
            let target = usize::from(source ^ index);
            let plane = &mut self.excluded[target / 8 * Aligned::stride(self.ring)..][..self.ring];
            for &lag in lags {
                plane[(position + lag as usize) & (self.ring - 1)] |= 1 << (target % 8);
            }
        }
    }

    #[inline(never)]
    fn slide(&mut self) {
        let end = echo::FARTHEST + self.halo + self.span;
        let reaches = self.reaches.iter().flat_map(|&reach| std::iter::repeat_n(reach, self.layout.planes));
        for (row, reach) in self.sources.chunks_exact_mut(self.source_stride).zip(reaches) {
            row.copy_within(end - reach..end, end - reach - self.span);
        }
        self.slid += self.span;
    }
}
