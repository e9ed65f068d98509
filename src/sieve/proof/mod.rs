//! The proof: every rare value below a heap's candidate needs a *witness*, a move that reaches it.
//!
//! A row has a bit for each heap with some frequent value v. If G(a) = u ^ v, that row moved by a marks the heaps that
//! reach u. A few hundred such witnesses, chosen once (`witnesses`), cover nearly all of a tile of heaps, and the
//! stragglers try split after split (`volleys`).

mod climate;
mod prover;
mod rows;
mod volleys;
mod witnesses;

pub use self::climate::{Climate, Wardrobe};
pub use self::prover::Prover;
pub use self::witnesses::Witnesses;
