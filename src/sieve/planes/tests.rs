//! The stages against the definition of a candidate, on made-up taps: any taps define a sequence.

use std::collections::HashMap;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use proptest::prelude::*;

use super::*;
use crate::Result;
use crate::game::Nimber;
use crate::sieve::history::{Archive, CHUNK, Chunk};
use crate::sieve::kernel::Kernel;
use crate::sieve::mask::Mask;
use crate::sieve::taps::{self, LONG_LAG, Tap};

/// Enough for the planes and the window of values to slide.
const BLOCKS: usize = 14;
const EDGES: [u64; 18] = [1, 2, 7, 8, 9, 15, 16, 31, 32, 63, 64, 65, 255, 256, 511, 1023, 1024, 1025];

/// The values before the start: noise, with some rare and some far too high for any plane.
struct Noise(Mask);

impl Noise {
    fn at(&self, heap: u64) -> Nimber {
        let hash = heap.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40;
        let index = if hash.is_multiple_of(61) { hash % 509 } else { hash % 37 };
        self.0.common_value(heap + u64::from(hash.is_multiple_of(53)), index as u16)
    }
}

impl Archive for Noise {
    fn chunk(&self, index: u64) -> Result<Chunk> {
        Ok(Vec::from_iter((index * CHUNK..(index + 1) * CHUNK).map(|heap| self.at(heap))).into())
    }
}

/// Each heap's least common value that no tap excludes, and the heaps at which the short taps alone give another.
fn by_definition(mask: Mask, taps: &[Tap], start: u64) -> (Vec<Nimber>, Vec<Correction>) {
    let (mut values, mut corrections) = (Vec::new(), Vec::new());
    for heap in start..start + (BLOCKS * BLOCK) as u64 {
        let value_of =
            |heap: u64| heap.checked_sub(start).map_or_else(|| Noise(mask).at(heap), |at| values[at as usize]);
        let [short, all] = [taps::split_at(taps, LONG_LAG).0, taps].map(|taps| {
            let mut is_reached = [false; 2048];
            taps.iter().for_each(|tap| is_reached[usize::from(value_of(heap - tap.lag) ^ tap.value)] = true);
            (0..).find(|&value| mask.is_common(heap, value) && !is_reached[usize::from(value)]).unwrap()
        });
        values.push(all);
        corrections.extend((short != all).then_some(Correction { heap, value: all }));
    }
    (values, corrections)
}

#[derive(Default)]
struct Channels {
    senders: HashMap<usize, SyncSender<Vec<Step>>>,
    receivers: HashMap<usize, Receiver<Vec<Step>>>,
}

impl Links for Channels {
    fn send_steps(&mut self, to: usize, steps: &[Step]) {
        self.senders[&to].send(steps.to_vec()).unwrap();
    }

    fn receive_steps(&mut self, from: usize, steps: &mut [Step]) {
        steps.copy_from_slice(&self.receivers[&from].recv().unwrap());
    }
}

/// The same by stages, each on a thread.
fn by_stages(kernel: Kernel, layout: &Layout, taps: &[Tap], start: u64) -> (Vec<Nimber>, Vec<Correction>) {
    let ((short, long), past) = (taps::split_at(taps, LONG_LAG), Noise(layout.mask));
    let heaps = start..start + (BLOCKS * BLOCK) as u64;
    let before = Vec::from_iter((start - halo(short)..start).map(|heap| past.at(heap)));
    let mut long = LongTaps::new(long, &past, &heaps).unwrap();
    let (further, end) = long.exclusions(kernel, layout, heaps.clone());
    assert_eq!(end, heaps.end);

    let mut links = Vec::from_iter(layout.stages.iter().map(|_| Channels::default()));
    for (from, to) in (0..links.len()).flat_map(|from| (0..layout.stages.len()).map(move |to| (from, to))) {
        let (sender, receiver) = sync_channel(Stage::MOST_UNREAD);
        links[from].senders.insert(to, sender);
        links[to].receivers.insert(from, receiver);
    }
    let run = |number: usize, mut links: Channels, judge: &mut LongTaps| {
        let (mut stage, mut further) = (Stage::new(kernel, layout, number, short, &before, start), &further[..]);
        let values = (0..BLOCKS).flat_map(|_| stage.sieve_block(&mut links, &mut further, judge).to_vec()).collect();
        stage.finish(&mut links);
        values
    };
    let values = std::thread::scope(|scope| {
        for (number, links) in (1..).zip(links.split_off(1)) {
            scope.spawn(move || run(number, links, &mut LongTaps::default()));
        }
        run(0, links.remove(0), &mut long)
    });
    (values, long.corrections)
}

/// Lags at the edges of lanes, steps and blocks, and others. Those within a step have indices below `width`.
fn any_taps() -> impl Strategy<Value = Vec<(u64, u16)>> {
    let lag = prop_oneof![prop::sample::select(&EDGES[..]), 2..64u64, 64..600u64, 600..5000u64];
    let long = prop::collection::vec((LONG_LAG..LONG_LAG + CHUNK, 0..300u16), 0..3);
    // With few taps, most heaps want one plane, and the least lag decides among the narrow heads.
    let count = prop_oneof![0..30usize, 0..220usize];
    let short = count.prop_flat_map(move |count| prop::collection::vec((lag.clone(), 0..300u16), count));
    (prop::sample::select(vec![1, 2, 4, 4, 8, 8, 16, 32u16]), short, long, any::<bool>()).prop_map(
        |(width, short, long, has_pairs)| {
            let bound = |lag: u64| if lag < STEP as u64 { width } else { lag as u16 / 16 };
            let mut taps = Vec::from_iter(short.into_iter().map(|(lag, index)| (lag, index % bound(lag))));
            let pairs = taps.iter().filter(|&&(lag, _)| has_pairs && lag >= STEP as u64);
            taps.extend(Vec::from_iter(pairs.map(|&(lag, index)| (lag + 3, index))));
            taps.extend(long);
            taps
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn any_stages_on_any_kernel_give_each_heap_its_candidate(
        taps in any_taps(),
        (bits, heap_parity) in prop::sample::select(vec![(0xFFFE, None), (0xFFFD, Some(1)), (0xFFEB, Some(0))]),
        start in prop_oneof![(1u64 << 32) - 3000..=1 << 32, 1u64 << 20..1 << 21],
        (groups, cuts) in (1..9usize, any::<u32>()),
    ) {
        let mask = Mask { bits, heap_parity };
        // A tap takes a common value to a common value.
        let tap = |&(lag, index): &(u64, u16)| {
            let source = mask.common_value(0, 0);
            Tap { lag, value: source ^ mask.common_value(lag, index) }
        };
        let mut taps = Vec::from_iter(taps.iter().map(tap));
        taps.sort_unstable();
        taps.dedup();

        let grain = TapTable::new(mask, taps::split_at(&taps, LONG_LAG).0).grain();
        let planes = (groups * grain).min(MOST_PLANES / grain * grain);
        let mut edges = Vec::from_iter((grain..=planes).step_by(grain).filter(|edge| cuts >> edge & 1 == 1));
        edges.insert(0, 0);
        edges.push(planes);
        let cut = Layout { mask, stages: edges.windows(2).rev().map(|pair| pair[0]..pair[1]).collect() };

        let expected = by_definition(mask, &taps, start);
        for kernel in Kernel::to_test() {
            for layout in [&Layout::whole(mask, planes), &cut] {
                prop_assert!(by_stages(kernel, layout, &taps, start) == expected, "{} with {:?}", kernel.name(), layout);
            }
        }
    }
}

#[test]
fn a_stage_is_fed_by_the_last_stage_of_each_group_that_it_reads() {
    let mask = Mask { bits: 0xFFFE, heap_parity: None };
    let taps = [(500, 8), (1300, 16), (5000, 32)].map(|(lag, index)| Tap { lag, value: 2 * index });
    let layout = Layout { mask, stages: (0..8).rev().map(|plane| plane..plane + 1).collect() };
    let feeds = layout.feeds(&TapTable::new(mask, &taps));
    let lowest = Vec::from_iter(feeds[7].iter().map(|feed| (feed.from, feed.planes.clone(), feed.lag)));
    assert_eq!(lowest, [(6, 1..2, 500), (5, 2..3, 1300), (3, 3..5, 5000), (0, 5..8, 16 * BLOCK)]);
    assert_eq!([7, 6, 4].map(|stage| Feed::onward_batch(&feeds, stage)), [64, 256, 512]);
}
