//! Run directories: each is both a checkpoint and a dataset. `docs/format.md` describes them.

pub mod census;
mod manifest;
pub mod npy;
mod run_dir;
mod seekable;
pub mod tables;
mod values;

pub use self::manifest::{Entry, Kind, Manifest, is_committed, kind_of};
pub use self::run_dir::RunDir;
pub use self::values::{Dataset, Keep, MOST_HEAPS, SieveState, Writer, frame};
