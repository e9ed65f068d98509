//! A crew: long-lived workers that pass messages, none of which knows whether another is a thread or a rank.

use std::sync::mpsc::{Receiver, Sender, channel};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Backoff, Cluster, seats};

/// A message with its sender and its addressee. `None` addresses everyone but the sender.
type Letter<M> = (usize, Option<usize>, M);

/// One worker's connection to the rest. Worker 0 is the main thread of rank 0.
///
/// Messages from one worker to another arrive in order. Within a rank they are moved, not copied.
pub struct Mailbox<'a, M> {
    worker: usize,
    /// The rank of each worker.
    ranks: &'a [usize],
    /// The inbox of each worker of this rank.
    neighbours: &'a [(usize, Sender<Letter<M>>)],
    inbox: Receiver<Letter<M>>,
    /// A letter that ended a nap.
    woken_by: Option<Letter<M>>,
    /// The first worker of a rank runs on its main thread, and carries the mail to and from other ranks.
    courier: Option<(&'a Cluster, i32)>,
    quiet: Backoff,
}

impl Cluster {
    /// The rank of each worker in a crew of at most `most`. Threads without a core of their own are left out: a crew
    /// waits for its slowest member.
    pub fn crew_ranks(&self, most: usize) -> Vec<usize> {
        let mut ranks = seats::unshared(&self.seats, &self.threads);
        ranks.truncate(most);
        ranks
    }

    /// Runs `lead` as worker 0 and `help` as every other worker, and gives rank 0 what `lead` returns. `lead` must
    /// tell the others to return.
    pub fn crew<M, T>(
        &self,
        ranks: &[usize],
        lead: impl FnOnce(&mut Mailbox<M>) -> T,
        help: impl Fn(&mut Mailbox<M>) + Sync,
    ) -> Option<T>
    where
        M: Clone + Send + Serialize + DeserializeOwned,
    {
        let tag = self.next_tag();
        let (neighbours, inboxes): (Vec<_>, Vec<_>) = (0..ranks.len())
            .filter(|&worker| ranks[worker] == self.rank)
            .map(|worker| {
                let (sender, inbox) = channel();
                ((worker, sender), (worker, inbox))
            })
            .unzip();
        let (neighbours, help) = (&neighbours[..], &help);
        let mut inboxes = inboxes.into_iter();
        let (worker, inbox) = inboxes.next()?;
        std::thread::scope(|scope| {
            for (worker, inbox) in inboxes {
                scope.spawn(move || help(&mut Mailbox::new(worker, ranks, neighbours, inbox, None)));
            }
            let mut mailbox = Mailbox::new(worker, ranks, neighbours, inbox, Some((self, tag)));
            if worker == 0 {
                return Some(lead(&mut mailbox));
            }
            help(&mut mailbox);
            None
        })
    }
}

impl<'a, M: Clone + Serialize + DeserializeOwned> Mailbox<'a, M> {
    fn new(
        worker: usize,
        ranks: &'a [usize],
        neighbours: &'a [(usize, Sender<Letter<M>>)],
        inbox: Receiver<Letter<M>>,
        courier: Option<(&'a Cluster, i32)>,
    ) -> Self {
        Self { worker, ranks, neighbours, inbox, woken_by: None, courier, quiet: Backoff::start() }
    }

    pub fn workers(&self) -> usize {
        self.ranks.len()
    }

    pub fn send(&self, to: usize, message: M) {
        self.route((self.worker, Some(to), message));
    }

    /// Sends from worker 0 to all the others. One copy travels to each rank.
    pub fn broadcast(&self, message: M) {
        let (cluster, tag) = self.courier.expect("only worker 0 broadcasts");
        let letter = (self.worker, None, message);
        cluster.send_to_each((1..cluster.size()).filter(|rank| self.ranks.contains(rank)), tag, &letter, true);
        self.share(&letter);
    }

    /// The next message and its sender, if one has arrived.
    pub fn poll(&mut self) -> Option<(usize, M)> {
        loop {
            let from_afar = || self.courier.and_then(|(cluster, tag)| cluster.poll(tag)).map(|(_, letter)| letter);
            let letter = self.woken_by.take().or_else(|| self.inbox.try_recv().ok()).or_else(from_afar)?;
            self.quiet = Backoff::start();
            match letter.1 {
                Some(to) if to != self.worker => {
                    self.route(letter);
                    continue;
                }
                None if self.courier.is_some() => self.share(&letter),
                _ => {}
            }
            return Some((letter.0, letter.2));
        }
    }

    /// Sleeps a little, and longer the longer it has been quiet.
    pub fn nap(&mut self) {
        if self.woken_by.is_none() {
            self.woken_by = self.inbox.recv_timeout(self.quiet.pause()).ok();
        }
    }

    fn route(&self, letter: Letter<M>) {
        let neighbour = self.neighbours.iter().find(|(worker, _)| Some(*worker) == letter.1);
        match (neighbour, self.courier, letter.1) {
            (None, Some((cluster, tag)), Some(to)) => cluster.send_to_each([self.ranks[to]], tag, &letter, true),
            // A worker that has returned needs no more mail.
            _ => drop(neighbour.unwrap_or(&self.neighbours[0]).1.send(letter)),
        }
    }

    fn share(&self, letter: &Letter<M>) {
        for (_, inbox) in &self.neighbours[1..] {
            let _ = inbox.send(letter.clone());
        }
    }
}
