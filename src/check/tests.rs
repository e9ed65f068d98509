//! The checker passes right values, and finds each planted fault at its heap even when the claims agree with it.

use std::sync::LazyLock;

use proptest::prelude::*;

use super::*;
use crate::game::{Leaves, naive};

const GRUNDY_MASK: Option<(Nimber, Option<u8>)> = Some((0xFFFE, None));
/// Past the last early rare heap, the end of the first values and the end of a whole block.
static GRUNDY: LazyLock<Vec<Nimber>> = LazyLock::new(|| crate::compute(&Game::grundy(), 600_000).unwrap());

/// Claims that are true of these values, whatever they are.
fn claims_of(values: &[Nimber], mask: Option<(Nimber, Option<u8>)>) -> Claims {
    let heaps = || (0..).zip(values.iter().copied());
    let sparse_space = mask.map(|(mask, take_parity)| {
        let space = SparseSpace { mask, take_parity, rare: Vec::new() };
        SparseSpace { rare: heaps().filter(|&(heap, value)| !space.is_common(heap, value)).collect(), ..space }
    });
    let mut records: Vec<(u64, Nimber)> = Vec::new();
    for (heap, value) in heaps() {
        if records.last().is_none_or(|&(_, record)| value > record) {
            records.push((heap, value));
        }
    }
    Claims { sparse_space, records }
}

fn check(game: &Game, claims: &Claims, values: &[Nimber], heaps: Range<u64>) -> Option<Fault> {
    let values = &values[..heaps.end as usize];
    first_fault(game, claims, &|heaps| Ok(values[heaps.start as usize..heaps.end as usize].to_vec()), heaps).unwrap()
}

fn assert_found_in_grundy(heap: usize, stored: Nimber, heaps: Range<u64>) {
    let mut values = GRUNDY[..heaps.end as usize].to_vec();
    let derived = std::mem::replace(&mut values[heap], stored);
    let found = check(&Game::grundy(), &claims_of(&values, GRUNDY_MASK), &values, heaps);
    assert_eq!(found, Some(Fault::Value { heap: heap as u64, stored, derived: Some(derived) }));
}

#[test]
fn grundys_game_passes() {
    assert_eq!(check(&Game::grundy(), &claims_of(&GRUNDY, GRUNDY_MASK), &GRUNDY, 0..600_000), None);
}

#[test]
fn a_value_too_high_or_too_low_is_found_at_each_edge_of_a_tile() {
    let start = 300_001;
    for at in [0, 63, 64, TILE - 1, TILE, 2 * TILE - 1] {
        let heap = start as usize + at;
        // Both are common, and the higher may be one that no move reaches.
        for stored in [2, 200] {
            assert_found_in_grundy(heap, stored, start..start + 2 * TILE as u64);
        }
    }
}

#[test]
fn a_missed_rare_value_is_found() {
    // An engine that missed the last early rare heap would store the least common value that no move reaches.
    let heap = 82_860;
    let space = claims_of(&GRUNDY[..heap], GRUNDY_MASK).sparse_space.unwrap();
    let is_option = |value| (1..heap / 2).any(|part| GRUNDY[part] ^ GRUNDY[heap - part] == value);
    let candidate = (0..).find(|&value| space.is_common(0, value) && !is_option(value)).unwrap();
    assert!(GRUNDY[heap] == 108 && candidate > 108);
    assert_found_in_grundy(heap, candidate, 80_000..heap as u64 + 1);
}

#[test]
fn a_false_rare_value_or_a_wild_one_is_found() {
    for stored in [0, 6, 258, 60_000, 70_000, Nimber::MAX] {
        assert_found_in_grundy(404_000, stored, 400_000..408_000);
    }
}

#[test]
fn values_that_follow_faithfully_from_a_wrong_one_are_wrong_at_that_heap_alone() {
    let (game, heap) = (Game::grundy(), 7000);
    let mut values = GRUNDY[..=heap].to_vec();
    values[heap] ^= 1;
    while values.len() < 12_000 {
        values.push(naive::next(&game, &values));
    }
    let claims = claims_of(&values, GRUNDY_MASK);
    let fault = Fault::Value { heap: 7000, stored: GRUNDY[heap] ^ 1, derived: Some(GRUNDY[heap]) };
    assert_eq!(check(&game, &claims, &values, 0..12_000), Some(fault));
    assert_eq!(check(&game, &claims, &values, 7001..12_000), None);
}

#[test]
fn a_wrong_claim_is_found_in_the_range_and_before_it() {
    let assert_found = |edit: &dyn Fn(&mut Claims), heap: u64| {
        let mut claims = claims_of(&GRUNDY, GRUNDY_MASK);
        edit(&mut claims);
        for heaps in [heap - 10..heap + 10, 500_000..500_010] {
            let fault = Fault::Claim { heap, stored: GRUNDY[heap as usize] };
            assert_eq!(check(&Game::grundy(), &claims, &GRUNDY, heaps), Some(fault));
        }
    };
    fn rare(claims: &mut Claims) -> &mut Vec<(u64, Nimber)> {
        &mut claims.sparse_space.as_mut().unwrap().rare
    }
    assert_found(&|claims| rare(claims).retain(|&(heap, _)| heap != 82_860), 82_860);
    assert_found(&|claims| rare(claims).last_mut().unwrap().1 ^= 1, 82_860);
    assert_found(&|claims| rare(claims).push((200_000, 0)), 200_000);
    assert_found(&|claims| claims.records.retain(|&(heap, _)| heap != 45_668), 45_668);
    assert_found(&|claims| claims.records.push((90_000, 300)), 90_000);
}

#[test]
fn a_rare_heap_far_from_both_ends_counts_at_heaps_past_2_to_the_32() {
    // Kayles has the period 12 from heap 71, and no rare heap after that.
    let game: Game = "kayles".parse().unwrap();
    let early = naive::values(&game, 96);
    let kayles = |heap: u64| early[if heap < 96 { heap } else { 84 + heap % 12 } as usize];
    let mut claims = claims_of(&early, Some((0xFFFF, None)));
    let heaps = (1 << 32) - 3000..(1 << 32) + 3000;
    let found = first_fault(&game, &claims, &|heaps| Ok(heaps.map(kayles).collect()), heaps.clone());
    assert_eq!(found.unwrap(), None);

    // Taking one token and leaving this heap, with the value 0, is a move from every later heap to its own value.
    let planted = (12 << 22) - 1;
    claims.sparse_space.as_mut().unwrap().rare.push((planted, 0));
    let read = |heaps: Range<u64>| Ok(heaps.map(|heap| if heap == planted { 0 } else { kayles(heap) }).collect());
    let window = Window::<Nimber16>::new(&game, &read, heaps.clone(), claims.sparse_space.as_ref()).unwrap();
    let moves = Moves::new(&game, claims.sparse_space.as_ref(), &window);
    assert_eq!(first_with_own_value(&moves, &window, heaps.clone()).unwrap(), Some(heaps.start));
}

#[test]
fn a_fault_is_reported_though_a_stop_comes_before_the_right_value_is_found() {
    const HEAP: u64 = 1 << 26;
    // Every split reaches 0, and only trying them all would show that none reaches 1.
    let read = |heaps: Range<u64>| match (HEAP / 4..HEAP / 2).contains(&heaps.start) {
        true => Err(Error::Stopped),
        false => Ok(heaps.map(|heap| if heap == HEAP { 0 } else { 4 }).collect()),
    };
    let claims = Claims { sparse_space: None, records: vec![(0, 4)] };
    let found = first_fault(&Game::grundy(), &claims, &read, HEAP..HEAP + 1).unwrap();
    assert_eq!(found, Some(Fault::Value { heap: HEAP, stored: 0, derived: None }));
}

#[test]
fn a_game_that_never_splits_is_checked_at_any_heap_without_trying_splits() {
    // Taking 1 to 24 tokens gives G(n) = n mod 25.
    let game: Game = format!("0.{}", "3".repeat(24)).parse().unwrap();
    let claims = claims_of(&naive::values(&game, 25), None);
    let read = |heaps: Range<u64>| Ok(heaps.map(|heap| (heap % 25) as Nimber).collect());
    assert_eq!(first_fault(&game, &claims, &read, (1 << 47) - 50..1 << 47).unwrap(), None);
}

#[test]
fn a_mask_with_the_heaps_parity_is_refused_unless_the_game_allows_it() {
    for (code, take_parity) in [("0.44", 1), ("0.6", 0)] {
        let claims = claims_of(&[0], Some((1, Some(take_parity))));
        assert!(first_fault(&code.parse().unwrap(), &claims, &|_| Ok(vec![0]), 0..1).is_err());
    }
}

#[test]
fn the_rows_settle_only_what_a_move_reaches_and_leave_little() {
    let (game, heaps) = (Game::grundy(), 100_003..100_003 + TILE as u64);
    // With every value raised, many of the smaller values have no move.
    let raised: Vec<_> =
        GRUNDY[heaps.start as usize..heaps.end as usize].iter().map(|value| 200.min(value + 9)).collect();
    let read = |heaps: Range<u64>| Ok(GRUNDY[heaps.start as usize..heaps.end as usize].to_vec());
    let window = Window::<Nimber16>::new(&game, &read, heaps.clone(), None).unwrap();
    let rows = Rows::new(&game, &window, heaps.clone()).unwrap();
    let unsettled: std::collections::BTreeSet<_> = rows.unsettled(heaps.start, &raised).collect();
    let moves = Moves::new(&game, None, &window);
    for (heap, &above) in heaps.clone().zip(&raised) {
        for value in (0..above).filter(|&value| !unsettled.contains(&(heap, value))) {
            assert!(moves.reach(heap, value).unwrap(), "{heap} to {value}");
        }
    }
    assert!(rows.unsettled(heaps.start, &window.values(heaps).unwrap()).count() < TILE);
}

#[test]
fn the_slices_settle_only_what_a_move_reaches_and_leave_little() {
    let (game, heaps) = ("0.164".parse().unwrap(), 20_000..20_040);
    let values = crate::compute(&game, heaps.end).unwrap();
    let read = |heaps: Range<u64>| Ok(values[heaps.start as usize..heaps.end as usize].to_vec());
    let (window, largest) =
        (Window::<Nimber16>::new(&game, &read, heaps.clone(), None).unwrap(), *values.iter().max().unwrap());
    let moves = Moves::new(&game, None, &window);
    let slices = Slices::new(&moves, &window, heaps.clone(), largest).unwrap();
    for heap in heaps {
        let mut left = Vec::from_iter(0..10_000);
        slices.settle(&moves, heap, &mut left);
        left.sort_unstable();
        assert!((0..10_000).all(|value| left.binary_search(&value).is_ok() || moves.reach(heap, value).unwrap()));
        assert!(left.partition_point(|&value| value < values[heap as usize]) < 50);
    }
}

#[test]
fn a_fault_is_found_in_a_game_with_no_sparse_space() {
    let (game, heap) = ("0.06".parse().unwrap(), 50_000);
    let values = crate::compute(&game, heap as u64 + 1).unwrap();
    assert_eq!(check(&game, &claims_of(&values, None), &values, 49_000..50_001), None);
    // The next values that no move reaches pass condition 1.
    let reached = Vec::from_iter((1..heap - 2).map(|part| values[part] ^ values[heap - 2 - part]));
    for stored in (values[heap] + 1..).filter(|value| !reached.contains(value)).take(3) {
        let wrong = [&values[..heap], &[stored]].concat();
        let fault = Fault::Value { heap: 50_000, stored, derived: Some(values[heap]) };
        assert_eq!(check(&game, &claims_of(&wrong, None), &wrong, 49_990..50_001), Some(fault));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn the_marks_settle_only_what_a_move_reaches(
        code in "grundy|couples|[04]\\.[0-7]{1,5}",
        values in prop::collection::vec(0..256u32, 1..60),
        mask in 1..256u32,
    ) {
        let (game, end) = (code.parse().unwrap(), values.len() as u64);
        let space = claims_of(&values, Some((mask, None))).sparse_space;
        let read = |heaps: Range<u64>| Ok(values[heaps.start as usize..heaps.end as usize].to_vec());
        let window = Window::<Nimber16>::new(&game, &read, 0..end, space.as_ref()).unwrap();
        let (moves, plain) = (Moves::new(&game, space.as_ref(), &window), Moves::new(&game, None, &window));
        let marks = Marks::new(&moves, &window, end, 255).unwrap();
        for heap in end.saturating_sub(marks::TOGETHER as u64)..end {
            let unsettled = marks.unsettled(&moves, &window, heap).unwrap();
            let mut settled = (0..values[heap as usize]).filter(|value| !unsettled.contains(value));
            prop_assert!(settled.all(|value| plain.reach(heap, value).unwrap()));
        }
    }

    #[test]
    fn any_game_passes_under_any_mask_until_a_value_is_changed(
        code in "grundy|couples|[04]\\.[0-7]{1,5}(111…)?",
        mask in proptest::option::of(1..64u32),
        with_parity: bool,
        heap in prop_oneof![0..12usize, 0..6400usize, 4095..6400usize],
        change in 1..40u32,
    ) {
        let game: Game = code.parse().unwrap();
        let mut values = crate::compute(&game, 6400).unwrap();
        let parity = game.takes(Leaves::TwoHeaps).next().map(|take| (take % 2) as u8);
        let parity = parity.filter(|&parity| with_parity && game.takes(Leaves::TwoHeaps).all(|take| take % 2 == u64::from(parity)));
        let mask = mask.map(|mask| (mask, parity));
        let heaps = heap.saturating_sub(2200) as u64..6400.min(heap as u64 + 2200);
        prop_assert_eq!(check(&game, &claims_of(&values, mask), &values, heaps.clone()), None);

        let derived = naive::next(&game, &values[..heap]);
        values[heap] ^= change;
        let fault = Fault::Value { heap: heap as u64, stored: values[heap], derived: Some(derived) };
        prop_assert_eq!(check(&game, &claims_of(&values, mask), &values, heaps), Some(fault));
    }
}
