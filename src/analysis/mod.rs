//! What can be learnt from computed values.

pub(crate) mod audit;
pub(crate) mod tree_play;
