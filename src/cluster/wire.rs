//! Bytes between ranks over MPI. Only the main thread calls it, and nothing here blocks on an idle peer: a blocked
//! MPI call spins.

use std::collections::VecDeque;

use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, MatchedReceiveVec, Source};

use super::{Backoff, Packet};
use crate::{Error, Result};

/// Room for sends that MPI has not delivered yet, shared out among the peers.
const BUFFER: usize = 64 << 20;
/// More than any MPI adds to a buffered message.
const ENVELOPE: usize = 512;
/// Every MPI sends this much without waiting for the receiver.
const EAGER: usize = 2048;

pub struct Wire {
    world: SimpleCommunicator,
    /// Bytes buffered for each peer since it last acknowledged a message.
    unacknowledged: Vec<usize>,
    /// Packets taken in while a send was waiting.
    arrived: VecDeque<Packet>,
    /// Dropping it finalises MPI, so it comes last.
    _universe: Universe,
}

impl Wire {
    pub fn open() -> Result<Option<Self>> {
        let (mut universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled)
            .ok_or_else(|| Error::Failed("MPI was started twice in one process".into()))?;
        universe.set_buffer_size(BUFFER);
        let world = universe.world();
        let unacknowledged = vec![0; world.size() as usize];
        Ok(Some(Self { world, unacknowledged, arrived: VecDeque::new(), _universe: universe }))
    }

    pub fn rank(&self) -> usize {
        self.world.rank() as usize
    }

    pub fn size(&self) -> usize {
        self.unacknowledged.len()
    }

    /// Returns at once while the peer's share of the buffer lasts. Then it waits for the peer to take the message,
    /// which empties that share, and meanwhile receives, so that two ranks sending to each other cannot deadlock.
    ///
    /// A long message moves only while its sender calls MPI, so it is buffered only for a sender that `will_poll`.
    pub fn send(&mut self, to: usize, tag: i32, bytes: &[u8], will_poll: bool) {
        let share = BUFFER / 4 / self.size();
        let peer = self.world.process_at_rank(to as i32);
        self.unacknowledged[to] += bytes.len() + ENVELOPE;
        if self.unacknowledged[to] <= share && (will_poll || bytes.len() <= EAGER) {
            return peer.buffered_send_with_tag(bytes, tag);
        }
        self.unacknowledged[to] = 0;
        mpi::request::scope(|scope| {
            let mut request = peer.immediate_synchronous_send_with_tag(scope, bytes, tag);
            let backoff = Backoff::start();
            while let Err(pending) = request.test() {
                request = pending;
                match probe(&self.world) {
                    Some(packet) => self.arrived.push_back(packet),
                    None => backoff.wait(),
                }
            }
        });
    }

    pub fn receive(&mut self) -> Option<Packet> {
        self.arrived.pop_front().or_else(|| probe(&self.world))
    }

    /// Ends every rank. Finalising instead would wait for ranks that will never come.
    pub fn abort(&self, status: u8) -> ! {
        self.world.abort(status.into())
    }
}

fn probe(world: &SimpleCommunicator) -> Option<Packet> {
    let (bytes, status) = world.any_process().immediate_matched_probe()?.matched_receive_vec();
    Some(Packet { from: status.source_rank() as usize, tag: status.tag(), bytes })
}
