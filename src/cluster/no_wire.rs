//! The wire of a build without MPI. No value of it exists, so the compiler proves that nothing is ever sent.

use super::Packet;
use crate::Result;

pub enum Wire {}

impl Wire {
    pub fn open() -> Result<Option<Self>> {
        Ok(None)
    }

    pub fn rank(&self) -> usize {
        match *self {}
    }

    pub fn size(&self) -> usize {
        match *self {}
    }

    pub fn set_remote(&mut self, _rank: usize) {
        match *self {}
    }

    pub fn send(&mut self, _to: usize, _tag: i32, _bytes: &[u8], _will_poll: bool) {
        match *self {}
    }

    pub fn receive(&mut self) -> Option<Packet> {
        match *self {}
    }

    pub fn abort(&self, _status: u8) -> ! {
        match *self {}
    }
}
