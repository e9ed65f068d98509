//! Each stage of the sieve on Grundy's game, with the classic engine beside them: `cargo bench`.
//!
//! The stages are private to the crate, so their sources are compiled in here.
#![allow(unused, missing_docs, clippy::wrong_self_convention)]

#[path = "../src/error.rs"]
mod error;
#[path = "../src/store/values/frame.rs"]
mod frame;
#[path = "../src/game/mod.rs"]
mod game;
#[path = "../src/ranges.rs"]
mod ranges;
#[path = "../src/sieve/mod.rs"]
mod sieve;

use std::sync::{Arc, LazyLock};

use divan::Bencher;
use divan::counter::ItemsCount;
use error::{Error, Result};
use game::Game;
use sieve::crew::{Crew, PARCEL};
use sieve::history::{Archive, CHUNK, NoArchive};
use sieve::kernel::{Aligned, Kernel, Simd, or_runs, with_simd};
use sieve::planes::{BLOCK, Head, LongTaps, PlaneCosts};
use sieve::proof::{Prover, Witnesses};
use sieve::scalar::Classic;
use sieve::{Engine, Sequence, taps};

/// Where calm heaps start, and where the first storm of high values is at its height.
#[derive(Clone, Copy, Debug)]
enum Weather {
    Calm = 20 << 20,
    Storm = 48 << 20,
}

const BOTH: [Weather; 2] = [Weather::Calm, Weather::Storm];

static GRUNDY: LazyLock<Sequence> = LazyLock::new(|| {
    let (goal, kernel) = (51 << 20, Kernel::detect());
    let mut sequence = Sequence::in_memory(Game::grundy(), Engine::Auto, kernel);
    let mut crew = Crew::solo(kernel, &sequence.game);
    while sequence.tally.heaps < goal {
        sequence.advance(goal, &mut crew, &NoArchive, &mut |_| false).unwrap();
    }
    sequence
});

fn main() {
    divan::main();
}

fn witnesses(weather: Weather) -> Witnesses {
    let Sequence { game, tally, history, .. } = &*GRUNDY;
    Witnesses::choose(Kernel::detect(), game, tally.mask.unwrap(), history, weather as u64, (0, 1)).unwrap()
}

#[divan::bench(args = BOTH, sample_count = 40, sample_size = 1)]
fn sieve(bencher: Bencher, weather: Weather) {
    let (Sequence { game, tally, history, .. }, start) = (&*GRUNDY, weather as u64);
    let (mask, mut heap) = (tally.mask.unwrap(), start);
    let taps = taps::find(game, mask, &tally.rare[..tally.rare.partition_point(|&(heap, _)| heap < start)]);
    let (short, long) = taps::split_at(&taps, taps::LONG_LAG);
    let layout = PlaneCosts::new(mask, short).best(&history.values(start - CHUNK..start).unwrap()).unwrap();
    let (mut head, mut long) =
        (Head::new(Kernel::detect(), layout, short, short.len(), history, start).unwrap(), LongTaps::new(long));
    bencher.counter(ItemsCount::new(CHUNK)).bench_local(|| {
        for _ in 0..CHUNK as usize / BLOCK {
            long.prepare(history, heap).unwrap();
            heap += head.next_block(&mut long).len() as u64;
        }
    });
}

#[divan::bench(args = BOTH, sample_count = 40, sample_size = 1)]
fn prove(bencher: Bencher, weather: Weather) {
    let (mut prover, mut heap) =
        (Prover::new(Kernel::detect(), &GRUNDY.game, Arc::new(witnesses(weather))), weather as u64);
    bencher.counter(ItemsCount::new(CHUNK)).bench_local(|| {
        heap += CHUNK;
        assert_eq!(prover.first_doubt(&GRUNDY.history, heap - CHUNK..heap, &mut || ()), None);
    });
}

#[divan::bench(args = BOTH, sample_count = 3, sample_size = 1)]
fn choose_witnesses(bencher: Bencher, weather: Weather) {
    LazyLock::force(&GRUNDY);
    bencher.bench_local(|| witnesses(weather));
}

#[divan::bench(args = BOTH, sample_count = 40)]
fn compress(bencher: Bencher, weather: Weather) {
    let values = GRUNDY.history.values(weather as u64..weather as u64 + PARCEL).unwrap();
    bencher.counter(ItemsCount::new(PARCEL)).bench_local(|| frame::pack(&values, &mut || ()));
}

#[divan::bench(sample_count = 40, sample_size = 1000)]
fn classic(bencher: Bencher) {
    let (values, mut classic, mut heap) = (GRUNDY.history.values(0..2 << 20).unwrap(), Classic::new(), 1 << 20);
    let mut tally = sieve::Tally { mask: GRUNDY.tally.mask, ..Default::default() };
    tally.record(&values);
    bencher.counter(ItemsCount::new(1u8)).bench_local(|| {
        heap += 1;
        classic.next(&GRUNDY.game, &tally, &values[..heap])
    });
}

/// The floor of both kernels: 64 bytes loaded at any offset and ORed, from the first-level cache and from the second.
#[divan::bench(args = [16 << 10, 512 << 10])]
fn load_64_bytes(bencher: Bencher, window: u32) {
    let mut bytes = Aligned::zeroed(window as usize + 2048);
    bytes.fill(1);
    let offsets: Vec<_> = (0..4096u32).map(|at| at.wrapping_mul(0x9E37_79B9) % window).collect();
    with_simd!(Kernel::detect(), |simd| loads(simd, bencher, &bytes, &offsets));
}

fn loads<S: Simd>(simd: S, bencher: Bencher, bytes: &[u8], offsets: &[u32]) {
    bencher.counter(ItemsCount::new(offsets.len() * 8 * S::BYTES / 64)).bench_local(|| {
        simd.enter(
            #[inline(always)]
            || {
                let mut sums = [simd.splat(0); 8];
                or_runs(simd, &mut sums, bytes, offsets);
                sums
            },
        )
    });
}
