//! The engines that go heap by heap.

mod classic;
mod direct;

pub use self::classic::Classic;
pub use self::direct::{Direct, View};
