//! Cutting ranges at fixed boundaries, which is what makes stored files independent of how a run went.

use std::ops::Range;

/// The pieces of a range between multiples of `step`.
pub fn cut_at_multiples(range: Range<u64>, step: u64) -> impl DoubleEndedIterator<Item = Range<u64>> {
    let steps = if range.is_empty() { 0..0 } else { range.start / step..range.end.div_ceil(step) };
    steps.map(move |at| range.start.max(at * step)..range.end.min((at + 1) * step))
}
