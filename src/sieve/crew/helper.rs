//! A helper: it does tasks, and drops them for a moment whenever the head needs serving.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::task::{Hands, Packer};
use super::{Message, Post, Word};
use crate::game::Game;
use crate::sieve::history::History;
use crate::sieve::kernel::Kernel;
use crate::sieve::planes::{BLOCK, Band};

/// Helps the lead of `post` until it says to leave. `depth` is that of the lead's history.
pub fn help(kernel: Kernel, game: &Game, packer: Packer, depth: u64, post: &mut dyn Post) {
    let (mut hands, mut history) = (Hands::new(kernel, game, Some(packer)), History::new(depth));
    let mut desk = Desk { kernel, post, service: None, later: VecDeque::new(), serving: Duration::ZERO };
    let (mut on_tasks, mut choosing) = (Duration::ZERO, Duration::ZERO);
    loop {
        desk.attend();
        match desk.later.pop_front() {
            Some(Word::History(index, chunk)) => history.put(index, chunk),
            Some(Word::Choose(mask, share)) => {
                let began = Instant::now();
                desk.post.send(0, Message(Word::Chosen(Box::new(hands.choose(mask, &history, share)))));
                choosing += began.elapsed();
            }
            Some(Word::Witnesses(witnesses)) => hands.take_up(witnesses),
            Some(Word::Serve { layout, taps, heaps }) => {
                let band =
                    Band::new(kernel, layout, &taps, &history, heaps.start).expect("the latest values are in memory");
                let positions = band.position()..band.position() + (heaps.end - heaps.start) as usize;
                desk.service = Some(Service { band, positions });
                // The head cannot start without these, so no candidates come before them.
                (0..taps[0].lag as usize / BLOCK).for_each(|_| desk.serve());
            }
            Some(Word::Task(task)) => {
                let (began, serving) = (Instant::now(), desk.serving);
                let answer = hands.work(task, &history, &mut || desk.attend());
                on_tasks += began.elapsed().saturating_sub(desk.serving - serving);
                desk.post.send(0, Message(Word::Answer(answer)));
            }
            Some(Word::Rest) => {
                desk.service = None;
                desk.post.send(0, Message(Word::Rested { busy: desk.serving + choosing + on_tasks, on_tasks }));
                [desk.serving, choosing, on_tasks] = [Duration::ZERO; 3];
            }
            Some(Word::Leave) => return,
            Some(_) => unreachable!("the lead sends nothing else"),
            // The head is at most a millisecond from needing a server, which is less than a sleep may take.
            None if desk.service.is_some() => std::thread::yield_now(),
            None => desk.post.nap(),
        }
    }
}

struct Service {
    band: Band,
    /// Those not served yet.
    positions: Range<usize>,
}

/// The part of a helper that stays awake during a task.
struct Desk<'a> {
    kernel: Kernel,
    post: &'a mut dyn Post,
    service: Option<Service>,
    /// Words that can wait for the task to end.
    later: VecDeque<Word>,
    serving: Duration,
}

impl Desk<'_> {
    fn attend(&mut self) {
        while let Some((_, Message(word))) = self.post.poll() {
            match (word, &mut self.service) {
                (Word::Candidates(block), Some(service)) => {
                    let began = Instant::now();
                    service.band.follow(self.kernel, &block);
                    self.serve();
                    self.serving += began.elapsed();
                }
                (word, _) => self.later.push_back(word),
            }
        }
    }

    fn serve(&mut self) {
        if let Some(Service { band, positions }) = self.service.as_mut().filter(|service| !service.positions.is_empty())
        {
            self.post.send(0, Message(Word::Exclusions(band.serve(self.kernel, positions.start))));
            positions.start += BLOCK;
        }
    }
}
