//! Bytes between ranks over MPI. Only the main thread calls it.
//!
//! MPI delivers a short message on its own, but a long one moves only while both ends call MPI, and the receiver spins
//! until it has. So a worker that is busy between polls sends short pieces, and anyone else waits for delivery.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, MatchedReceiveVec, Source};

use super::{LAST_TAG, Packet};
use crate::{Error, Result};

/// Room for sends that MPI has not delivered yet, shared out among the peers.
const BUFFER: usize = 32 << 20;
/// More than any MPI adds to a buffered message.
const ENVELOPE: usize = 512;
/// What Open MPI and MPICH send without a handshake through shared memory, and what Open MPI does over TCP.
const PIECE_WITHIN_A_HOST: usize = 4000;
const PIECE_BETWEEN_HOSTS: usize = 60_000;
/// Added to the tag of every piece but the last.
const MORE: i32 = LAST_TAG + 1;
/// A peer that has not taken a message after this long is busy, and is waited for asleep.
const PATIENCE: Duration = Duration::from_millis(5);

#[derive(Clone, Default)]
struct Peer {
    is_remote: bool,
    /// Bytes buffered since it last acknowledged a message.
    unacknowledged: usize,
    /// The pieces of its next message.
    partial: Vec<u8>,
}

pub struct Wire {
    world: SimpleCommunicator,
    peers: Vec<Peer>,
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
        let peers = vec![Peer::default(); world.size() as usize];
        Ok(Some(Self { world, peers, arrived: VecDeque::new(), _universe: universe }))
    }

    pub fn rank(&self) -> usize {
        self.world.rank() as usize
    }

    pub fn size(&self) -> usize {
        self.peers.len()
    }

    pub fn set_remote(&mut self, rank: usize) {
        self.peers[rank].is_remote = true;
    }

    /// A sender that `will_poll` again soon does not wait for the peer, while its share of the buffer lasts.
    pub fn send(&mut self, to: usize, tag: i32, mut bytes: &[u8], will_poll: bool) {
        let piece = if self.peers[to].is_remote { PIECE_BETWEEN_HOSTS } else { PIECE_WITHIN_A_HOST };
        self.peers[to].unacknowledged += bytes.len() + ENVELOPE * (1 + bytes.len() / piece);
        if self.peers[to].unacknowledged > BUFFER / 4 / self.size() || !will_poll && bytes.len() > PIECE_WITHIN_A_HOST {
            return self.deliver(to, tag, bytes);
        }
        let peer = self.world.process_at_rank(to as i32);
        while bytes.len() > piece {
            peer.buffered_send_with_tag(&bytes[..piece], tag + MORE);
            bytes = &bytes[piece..];
        }
        peer.buffered_send_with_tag(bytes, tag);
    }

    /// Waits for the peer to take a message, and with it all earlier ones. It receives meanwhile, so that two ranks
    /// sending to each other cannot deadlock.
    fn deliver(&mut self, to: usize, tag: i32, bytes: &[u8]) {
        self.peers[to].unacknowledged = 0;
        mpi::request::scope(|scope| {
            let mut request =
                self.world.process_at_rank(to as i32).immediate_synchronous_send_with_tag(scope, bytes, tag);
            let began = Instant::now();
            while let Err(pending) = request.test() {
                request = pending;
                match self.probe() {
                    Some(packet) => self.arrived.push_back(packet),
                    None if began.elapsed() < PATIENCE => std::thread::yield_now(),
                    None => std::thread::sleep(PATIENCE / 20),
                }
            }
        });
    }

    pub fn receive(&mut self) -> Option<Packet> {
        self.arrived.pop_front().or_else(|| self.probe())
    }

    fn probe(&mut self) -> Option<Packet> {
        // A probe that finds nothing moves MPI along, so what has just arrived shows only to the next.
        let found = |world: &SimpleCommunicator| world.any_process().immediate_matched_probe();
        loop {
            let (piece, status) = found(&self.world).or_else(|| found(&self.world))?.matched_receive_vec::<u8>();
            let (from, tag) = (status.source_rank() as usize, status.tag());
            let partial = &mut self.peers[from].partial;
            if partial.is_empty() {
                *partial = piece
            } else {
                partial.extend(piece)
            }
            if tag < MORE {
                return Some(Packet { from, tag, bytes: std::mem::take(partial) });
            }
        }
    }

    /// Ends every rank. Finalising instead would wait for ranks that will never come.
    pub fn abort(&self, status: u8) -> ! {
        self.world.abort(status.into())
    }
}
