//! A tier: the taps of a range of lags, compiled into a list of loads. Most of a run's time is spent in `sift`.

use super::echo::Load;
use crate::sieve::kernel::{Simd, or_runs};

/// With this many taps it pays to take one source plane at a time, so that its window stays in the first-level cache
/// while every tap reads it. With fewer, the extra passes cost more than that saves.
const DENSE: usize = 400;

/// Loads that move bits alike. The sum so far is flipped once after the group, not once for each load.
struct Group {
    loads: u32,
    flip: u8,
    /// The plane that the sum goes to, if this group ends a pass.
    target: Option<u8>,
}

pub struct Tier {
    /// The heaps sifted at a time. No lag is shorter.
    pub block: usize,
    groups: Vec<Group>,
    offsets: Vec<u32>,
}

impl Tier {
    /// `offset` says where in the sources a load finds a plane.
    pub fn new(block: usize, planes: usize, loads: &[Load], offset: impl Fn(Load, usize) -> usize) -> Self {
        let mut steps = Vec::new();
        for (&load, source) in loads.iter().flat_map(|load| (0..planes).map(move |source| (load, source))) {
            let target = source ^ usize::from(load.index / 8);
            if target < planes {
                let pass = (if loads.len() >= DENSE { source as u8 } else { 0 }, target as u8);
                // Bits that need no flip come last, which saves the pass its last flip.
                steps.push((pass, std::cmp::Reverse(load.index as u8 % 8), offset(load, source) as u32));
            }
        }
        steps.sort_unstable();
        let mut groups = Vec::new();
        for pass in steps.chunk_by(|a, b| a.0 == b.0) {
            let mut alike = pass.chunk_by(|a, b| a.1 == b.1).peekable();
            while let Some(group) = alike.next() {
                let next = alike.peek().map(|next| next[0].1.0);
                let target = next.is_none().then_some(pass[0].0.1);
                groups.push(Group { loads: group.len() as u32, flip: group[0].1.0 ^ next.unwrap_or(0), target });
            }
        }
        Self { block, groups, offsets: steps.into_iter().map(|(.., offset)| offset).collect() }
    }

    /// ORs this tier's exclusions for one block into `excluded`, whose planes lie `stride` apart.
    #[inline(always)]
    pub fn sift<S: Simd>(&self, simd: S, sources: &[u8], excluded: &mut [u8], stride: usize) {
        match (self.block / S::BYTES).min(S::ACCUMULATORS) {
            1 => self.sift_by::<S, 1>(simd, sources, excluded, stride),
            2 => self.sift_by::<S, 2>(simd, sources, excluded, stride),
            4 => self.sift_by::<S, 4>(simd, sources, excluded, stride),
            8 => self.sift_by::<S, 8>(simd, sources, excluded, stride),
            _ => self.sift_by::<S, 16>(simd, sources, excluded, stride),
        }
    }

    #[inline(always)]
    fn sift_by<S: Simd, const N: usize>(&self, simd: S, sources: &[u8], excluded: &mut [u8], stride: usize) {
        for at in (0..self.block).step_by(N * S::BYTES) {
            let (sources, mut offsets) = (&sources[at..], &self.offsets[..]);
            let mut sums = [simd.splat(0); N];
            for group in &self.groups {
                let (these, rest) = offsets.split_at(group.loads as usize);
                offsets = rest;
                or_runs(simd, &mut sums, sources, these);
                if group.flip != 0 {
                    for sum in &mut sums {
                        *sum = simd.flip(*sum, group.flip);
                    }
                }
                if let Some(target) = group.target {
                    let plane = &mut excluded[usize::from(target) * stride + at..][..N * S::BYTES];
                    for (i, sum) in sums.iter_mut().enumerate() {
                        simd.store(simd.or(*sum, simd.load(&plane[i * S::BYTES..])), &mut plane[i * S::BYTES..]);
                        *sum = simd.splat(0);
                    }
                }
            }
        }
    }
}
