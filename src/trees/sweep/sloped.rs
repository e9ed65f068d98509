//! Whether a sloped run reaches a given value, in constant time.

/// A sloped run on a free leg, with everything halved. It reaches v ^ y for y from `high` down to `low`, both plus the
/// lane, while v starts at `first` and moves by `slope`.
#[derive(Clone)]
pub(super) struct Sloped {
    /// That of the values it reaches, before they were halved.
    pub parity: usize,
    pub first: i32,
    pub slope: i32,
    pub low: i32,
    pub high: i32,
}

impl Sloped {
    /// Either v - y or v + y is some constant c. If v ^ y = m, then v - y = m - 2(y & m) and v + y = m + 2(y & !m).
    /// So asking for m fixes some bits of y, and leaves the others free.
    #[inline]
    pub(super) fn reaches(&self, lane: i32, m: i32) -> bool {
        let (low, high) = ((self.low + lane).max(0), self.high + lane);
        let c = self.first + self.slope * high;
        let (mask, twice) = if self.slope < 0 { (m, m - c) } else { (!m & 0xffff, c - m) };
        twice & !(2 * mask) == 0 && least_with_bits(low, mask, twice / 2) <= high
    }
}

/// The least y >= `low` for which y & `mask` is `bits`.
fn least_with_bits(low: i32, mask: i32, bits: i32) -> i32 {
    let Some(highest_wrong) = ((low & mask) ^ bits).checked_ilog2() else { return low };
    let through = (2 << highest_wrong) - 1;
    // Setting the wrong bit makes y larger already. Clearing it takes a carry into the free bits above.
    let above = if bits >> highest_wrong & 1 == 1 { low & !through } else { (low | mask | through) + 1 };
    above & !mask | bits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn least_with_bits_agrees_with_counting_up() {
        for (low, mask) in (0..64).flat_map(|low| (0..64).map(move |mask| (low, mask))) {
            for bits in (0..64).filter(|bits| bits & !mask == 0) {
                assert_eq!(Some(least_with_bits(low, mask, bits)), (low..).find(|y| y & mask == bits));
            }
        }
    }
}
