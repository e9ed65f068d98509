//! Proved Sprague-Grundy values at scale.

mod error;

pub use error::{Error, Result};
