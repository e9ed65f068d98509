//! The sieve on byte planes: it finds each heap's candidate, the least common value that no tap excludes.
//!
//! Plane s has a byte for each heap, with bit b set if the heap's index is 8s + b. A tap of index j moves plane s to
//! plane `s ^ (j / 8)` and bit b to bit `b ^ (j % 8)`, so one load and OR applies it to 8 values of a vector of heaps.
//!
//! A short tap has a small index, so it links only planes that lie close together. A `Stage` therefore decides the
//! heaps of a few planes by itself, and leaves the longer taps to a `Band` or two. The `Grid` says how they are cut.

mod band;
mod cold;
mod exclusions;
mod grid;
mod head;
mod long;
mod narrow;
mod pairs;
mod relaxation;
mod sifter;
mod sources;
mod stage;
#[cfg(test)]
mod tests;
mod tier;

pub use self::band::Band;
pub use self::cold::{Correct, halo};
pub use self::grid::{END_OF_LAGS, Grid, Links, MAX_MESSAGE, MAX_PLANES, MAX_UNREAD, NoLinks, Tile};
pub use self::long::LongTaps;
pub use self::stage::{Exclusion, Stage};
pub use self::tier::run_for;
use super::kernel::Simd;
use super::mask::Index;

/// The heaps that a stage decides at a time.
pub const STEP: usize = 64;
/// The most heaps that a tap is applied to at a time, and that a message is about.
pub const BLOCK: usize = 1024;

/// What a stage passes on: the index of each heap of a step, as far as it is decided.
pub type Step = [Index; STEP];
/// In place of the index of a heap that no stage has decided yet. It has every bit, so deciding is an AND.
pub const OPEN: Index = 0x7FFF;
/// Set in the index of a heap that the short taps alone might have given a lower value.
const SUSPECT: Index = 0x8000;

/// The planes whose indices one byte can tell apart, with one byte to spare for all others.
const PLANES_PER_BYTE: usize = 31;

/// Each index less `first`, or 255 if it is below that or does not fit.
#[inline(always)]
fn bytes_from(step: &Step, first: Index) -> [u8; STEP] {
    let mut bytes = [0; STEP];
    for (byte, &index) in bytes.iter_mut().zip(step) {
        *byte = (index & !SUSPECT).wrapping_sub(first).min(255) as u8;
    }
    bytes
}

/// 255 for each heap whose index is `first` or more, and otherwise 0.
#[inline(always)]
fn flags_from(step: &Step, first: Index) -> [u8; STEP] {
    let mut flags = [0; STEP];
    for (flag, &index) in flags.iter_mut().zip(step) {
        *flag = u8::from(index & !SUSPECT >= first).wrapping_neg();
    }
    flags
}

/// A bit for each heap that is not decided yet.
#[inline(always)]
fn open_heaps<S: Simd>(simd: S, step: &Step) -> u64 {
    full_bytes(simd, &flags_from(step, OPEN))
}

/// A bit for each of a step's bytes that is 255.
#[inline(always)]
fn full_bytes<S: Simd>(simd: S, bytes: &[u8]) -> u64 {
    let mut full = 0;
    for lane in (0..STEP).step_by(S::BYTES) {
        full |= simd.equal(simd.load(&bytes[lane..]), simd.splat(255)) << lane;
    }
    full
}
