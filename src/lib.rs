//! Proved Sprague-Grundy values at scale.

mod analysis;
mod cli;
mod cluster;
mod error;
mod game;
mod job;
mod sieve;
mod store;
mod trees;

#[doc(hidden)]
pub use cli::main;
pub use error::{Error, Result};
pub use game::{Game, Nimber};
pub use sieve::compute;
pub use store::Dataset;

#[cfg(target_endian = "big")]
compile_error!("nimsieve maps little-endian files as they are, so it needs a little-endian target");

/// A line on stderr, in one write. Unlike `eprintln!` it does not panic when the log has gone away.
macro_rules! note {
    ($($format:tt)*) => {{
        let line = format!($($format)*) + "\n";
        let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    }};
}
use note;
