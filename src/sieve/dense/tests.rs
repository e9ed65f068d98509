//! Shortlists against a plain list of every move.

use proptest::prelude::*;

use super::ranking::{Pool, Ranking};
use super::splits::Known;
use super::*;
use crate::game::{Game, Leaves, naive};
use crate::sieve::history::History;
use crate::sieve::kernel::{Kernel, wide_model::WideModel};

/// Any values will do, for nothing here relies on their being a game's. These are mostly common under the mask, more so
/// the later they come, and of very unequal frequencies, so that some are reached by one split or none.
fn made_up(mut state: u64, heaps: usize, mask: Mask, spread: u64, largest: Nimber) -> Vec<Nimber> {
    let mut below = |bound: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) % bound
    };
    let mut values = Vec::new();
    for heap in 0..heaps as u64 {
        let bound = 1 + below(spread);
        let common = Nimber::from(mask.common_value(heap, below(bound) as u16));
        let high = if below(4) == 0 { largest } else { 0 };
        values.push(high ^ common ^ Nimber::from(below(2 + heap * heap / 500_000) == 0));
    }
    values
}

/// Which values the splits with both parts known and at least `far` reach, and which all with known parts do.
fn reached(game: &Game, known: &[Nimber], heap: usize, far: usize) -> [Vec<bool>; 2] {
    let mut reached = [0, 1].map(|_| vec![false; 2 * (*known.iter().max().unwrap() as usize + 256)]);
    for rest in game.takes(Leaves::TwoHeaps).map(|take| heap - take as usize) {
        for smaller in (1..=rest / 2).filter(|smaller| rest - smaller < known.len()) {
            let value = (known[smaller] ^ known[rest - smaller]) as usize;
            reached[0][value] |= smaller >= far;
            reached[1][value] = true;
        }
    }
    reached
}

fn history(values: &[Nimber]) -> History {
    let mut history = History::whole();
    history.extend(values.to_vec());
    history
}

#[test]
fn the_best_parts_leave_fewer_values_open_than_as_many_others() {
    let game: Game = "0.06".parse().unwrap();
    let values = crate::compute(&game, 70_000).unwrap();
    let (history, pool, mut ranking) = (history(&values[..60_000]), Pool::Blocks(usize::MAX), Ranking::default());
    ranking.update(&game, &Known::new(&history), pool, &|_, _| true);
    let left_open = |parts: &[usize]| -> usize {
        let open_at = |heap: usize| {
            let options = Vec::from_iter(parts.iter().map(|&part| values[part] ^ values[heap - 2 - part]));
            (0..values[heap]).filter(|value| !options.contains(value)).count()
        };
        (69_900..70_000).map(open_at).sum()
    };
    let [best, _] = ranking.best(pool, 4000);
    assert!(best.len() == 4000 && best.is_sorted());
    assert!(2 * left_open(&best) < left_open(&Vec::from_iter((1..56_000).step_by(14))));
}

#[test]
fn one_finder_follows_a_history_that_grows_and_shrinks_under_changing_masks() {
    let masks = [None, Some(Mask { bits: 5, heap_parity: None }), Some(Mask { bits: 3, heap_parity: None })];
    let values = made_up(7, 30_000 + GROUP, masks[1].unwrap(), 300, 0);
    for code in ["0.06".to_owned(), format!("0.4{}4", "0".repeat(1022))] {
        let (game, mut finder): (Game, _) = (code.parse().unwrap(), Finder::sifting(Kernel::detect(), 0.5));
        for (first, mask) in [(8192, 0), (9000, 1), (11_000, 1), (30_000, 1), (8192, 1), (8500, 2), (20_000, 0)] {
            let request = Request { heaps: first..first + GROUP, mask: masks[mask], proved: 2 };
            let answer = finder.shortlists(&game, &history(&values[..first]), &request);
            for heap in request.heaps.step_by(17) {
                let settled = Settler::new(&mut finder, &game, &history(&values[..heap]), masks[mask], &answer).next();
                assert_eq!(settled, Some(naive::next(&game, &values[..heap])), "{heap}");
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(60))]

    #[test]
    fn shortlists_hold_what_they_claim_and_settle_to_the_mex(
        code in "couples|[04]\\.[0-7]{0,3}[4-7](111…)?",
        (seed, spread, largest) in (any::<u64>(), 1..700u64, prop::sample::select(vec![0, 0, 0, 1 << 12, 1 << 14, 1 << 15, 1 << 17, 1 << 20])),
        first in prop_oneof![8192..12_000usize, 65_400..65_700usize],
        unknown in prop_oneof![Just(0), 0..1600usize],
        count in prop_oneof![Just(GROUP), 1..=GROUP],
        (length, to_sift) in (1..5usize, prop::sample::select(vec![0.0, 0.5, 4.0])),
        (bits, has_mask, has_parity) in (0..256u16, any::<bool>(), any::<bool>()),
    ) {
        let game: Game = code.parse().unwrap();
        let parities: Vec<_> = game.takes(Leaves::TwoHeaps).map(|take| take as u8 % 2).collect();
        let shared = parities.first().copied().filter(|first| has_parity && parities.iter().all(|take| take == first));
        let mask = Mask { bits: 2 * bits + 1, heap_parity: shared };
        let count = if largest > 1 << 17 { count.min(8) } else { count };
        let values = made_up(seed, first + count, mask, spread, largest);
        let request = Request { heaps: first..first + count, mask: has_mask.then_some(mask), proved: length };
        let known = history(&values[..first - unknown]);

        let mut finder = Finder::sifting(Kernel::detect(), to_sift);
        let mut answers = vec![finder.find(WideModel, &game, &known, &request)];
        answers.extend(Kernel::to_test().into_iter().map(|kernel| Finder::sifting(kernel, to_sift).shortlists(&game, &known, &request)));
        for heap in request.heaps.clone().rev().step_by(19) {
            let [by_far, by_any] = reached(&game, &values[..first - unknown], heap, answers[0].far);
            let (before, mex) = (history(&values[..heap]), naive::next(&game, &values[..heap]));
            for answer in &answers {
                let list = &answer.lists[heap - first];
                let mut unlisted = (0..list[list.len() - 1].value).filter(|&value| list.iter().all(|listed| listed.value != value));
                prop_assert!(unlisted.all(|value| by_any[value as usize]));
                prop_assert!(list.iter().all(|listed| !listed.is_proved || !by_far[listed.value as usize]));
                prop_assert!(list.iter().take(length).all(|listed| listed.is_proved));
                prop_assert_eq!(Settler::new(&mut finder, &game, &before, request.mask, answer).next(), Some(mex));

                // With nothing proved, the lead must search for itself.
                let unproved = vec![Listed { is_proved: false, ..list[0] }];
                let answer = Shortlists { first: heap, lists: vec![unproved], ..*answer };
                prop_assert_eq!(Settler::new(&mut finder, &game, &before, request.mask, &answer).next(), Some(mex));
            }
        }
    }
}
