//! Proved Sprague-Grundy values at scale.

mod cli;
mod cluster;
mod error;
mod job;
mod store;

#[doc(hidden)]
pub use cli::main;
pub use error::{Error, Result};

/// A line on stderr, in one write. Unlike `eprintln!` it does not panic when the log has gone away.
macro_rules! note {
    ($($format:tt)*) => {{
        let line = format!($($format)*) + "\n";
        let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    }};
}
use note;
