//! The rare-value algorithm of Winning Ways, scalar and with a plain byte table. It is the baseline of every ratio, so
//! it is as fast as that algorithm goes and has no other tricks.

use crate::game::{Game, Nimber};
use crate::sieve::Tally;

pub struct Classic {
    seen: Box<[u8; 1 << Nimber::BITS]>,
}

impl Classic {
    pub fn new() -> Self {
        Self { seen: Box::new([0; 1 << Nimber::BITS]) }
    }

    /// The value of the heap that follows `values`, which `tally` has counted.
    pub fn next(&mut self, game: &Game, tally: &Tally, values: &[Nimber]) -> Nimber {
        let (heap, seen) = (values.len(), &mut *self.seen);
        let rests = |heaps_left| game.takes(heaps_left).filter_map(move |take| heap.checked_sub(take as usize));
        let bound = (usize::from(tally.largest()) + 1).next_power_of_two();
        seen[..=bound].fill(0);

        rests(0).filter(|&rest| rest == 0).for_each(|_| seen[0] = 1);
        rests(1).filter(|&rest| rest > 0).for_each(|rest| seen[usize::from(values[rest])] = 1);
        let rare = &tally.rare[tally.rare.partition_point(|&(heap, _)| heap == 0)..];
        for rest in rests(2) {
            let (values, barred) = (&values[..rest], if game.allows_equal_splits() { 0 } else { rest });
            for &(part, value) in &rare[..rare.partition_point(|&(part, _)| (part as usize) < rest)] {
                if 2 * part as usize != barred {
                    seen[usize::from(value ^ values[rest - part as usize])] = 1;
                }
            }
        }

        let is_common = |value: usize| tally.mask.is_some_and(|mask| mask.is_common(heap as u64, value as Nimber));
        let candidate = (0..bound).find(|&value| seen[value] == 0 && is_common(value)).unwrap_or(bound);
        let mut missing = seen[..candidate].iter().filter(|&&seen| seen == 0).count();
        seen[candidate..bound].fill(1);
        for rest in rests(2).filter(|&rest| rest > 1) {
            let smaller = &values[1..game.smaller_parts(rest as u64).end as usize];
            for (smaller, larger) in smaller.iter().zip(values[..rest].iter().rev()) {
                if missing == 0 {
                    break;
                }
                missing -= usize::from(1 - std::mem::replace(&mut seen[usize::from(smaller ^ larger)], 1));
            }
        }
        let rare_value = if missing == 0 { None } else { seen[..candidate].iter().position(|&seen| seen == 0) };
        rare_value.unwrap_or(candidate) as Nimber
    }
}
