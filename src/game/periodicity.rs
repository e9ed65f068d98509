//! When finitely many values prove a period. `docs/periodicity.md` has the theorems.

use super::{Game, Nimber};

/// G(n + period) = G(n) for every n >= preperiod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub preperiod: u64,
    pub period: u64,
}

impl Period {
    /// How many values must repeat in this way to prove that all do (Guy and Smith). A game without equal splits
    /// needs one period more.
    pub fn values_needed(self, game: &Game) -> u64 {
        let periods = if game.allows_equal_splits() { 2 } else { 3 };
        // The proof needs both parts of a split to be non-empty, so it holds from 1 at the earliest.
        2 * self.preperiod.max(1) + periods * self.period + game.longest_take()
    }
}

/// The least period and preperiod, if `values`, which start at heap 0, prove one.
pub fn certify(game: &Game, values: &[Nimber]) -> Option<Period> {
    // The Z algorithm, backwards: `agree[shift]` is how many of the last values equal those `shift` before them.
    let len = values.len();
    let from_end = |back: usize| values[len - 1 - back];
    let mut agree = vec![0; len / 2 + 1];
    let (mut best_shift, mut best_end) = (0, 0);
    (1..=len / 2).find_map(|shift| {
        let mut run = if shift < best_end { agree[shift - best_shift].min(best_end - shift) } else { 0 };
        while shift + run < len && from_end(run) == from_end(shift + run) {
            run += 1;
        }
        agree[shift] = run;
        if shift + run > best_end {
            (best_shift, best_end) = (shift, shift + run);
        }
        let period = Period { preperiod: (len - shift - run) as u64, period: shift as u64 };
        (period.values_needed(game) <= len as u64).then_some(period)
    })
}

/// A run keeps the fingerprint of this many values from each multiple of `FINGERPRINT_STRIDE`.
pub const FINGERPRINT_WIDTH: u64 = 1 << 16;
pub const FINGERPRINT_STRIDE: u64 = 1 << 20;

const MODULUS: u64 = (1 << 61) - 1;
const BASE: u64 = 0x0123_4567_89AB_CDEF;

/// The values as the digits of a number in base `BASE`, modulo a prime, so that it can be rolled along a sequence.
pub fn fingerprint(window: &[Nimber]) -> u64 {
    window.iter().fold(0, |hash, &value| multiply_add(hash, BASE, value.into()))
}

fn multiply_add(a: u64, b: u64, c: u64) -> u64 {
    let wide = u128::from(a) * u128::from(b) + u128::from(c);
    // 2^61 is 1, so the high bits add to the low ones.
    let folded = (wide as u64 & MODULUS) + (wide >> 61) as u64;
    if folded >= MODULUS { folded - MODULUS } else { folded }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::naive;

    #[test]
    fn kayles_is_proved_periodic_by_168_values_and_not_by_167() {
        let kayles = "kayles".parse().unwrap();
        let values = naive::values(&kayles, 168);
        assert_eq!(certify(&kayles, &values), Some(Period { preperiod: 71, period: 12 }));
        assert_eq!(certify(&kayles, &values[..167]), None);
    }
}
