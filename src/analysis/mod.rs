//! What can be learnt from computed values.

pub mod audit;
pub mod heap_play;
pub mod period;
pub mod report;
pub mod solve;
mod spectrum;
pub mod tree_play;
