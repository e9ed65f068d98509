//! What workers say to each other, apart from the steps that pass between stages.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::game::{Game, Nimber};
use crate::sieve::Tally;
use crate::sieve::history::Chunk;
use crate::sieve::mask::Mask;
use crate::sieve::mix::ValueMix;
use crate::sieve::planes::{Exclusion, Layout};
use crate::sieve::proof::{Choice, Witnesses};
use crate::sieve::shortlist::{Finder, Shortlist};
use crate::sieve::taps::Tap;

#[derive(Clone, Serialize, Deserialize)]
pub enum Message {
    /// From the lead to all.
    News(News),
    /// From the lead to one worker, which first takes in this many `News` in all.
    Order { after_news: u64, order: Order },
    /// To the lead: the outcome of a task of this attempt, and the time that it took.
    Answer { attempt: u64, answer: Answer, took: Duration },
    /// To the lead: the time that a stage took for a range, and the `expected` of its order.
    Sieved { expected: f64, took: Duration },
    /// To the lead: the outcome of a request of this attempt.
    Shortlists { attempt: u64, shortlists: Shortlists },
    /// To the lead: nothing more will come from this worker.
    Left,
}

/// What every worker must know. Each takes it in alike, the lead too.
#[derive(Clone, Serialize, Deserialize)]
pub enum News {
    /// A new attempt starts. The values from heap `kept` on are void, and so is every earlier task. The history has
    /// this `depth`.
    Attempt {
        kept: u64,
        depth: u64,
    },
    /// These chunks, by number, now end the history, of which `proved` heaps are proved.
    Values {
        chunks: Vec<(u64, Chunk)>,
        proved: u64,
    },
    Witnesses(Arc<Witnesses>),
    /// For going heap by heap in this attempt.
    Proved(Proved),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Order {
    /// Take up the stage with the worker's own number, from heap `start`.
    Begin {
        layout: Layout,
        taps: Arc<[Tap]>,
        start: u64,
    },
    /// Sieve whole blocks up to heap `end`, with what the long taps exclude.
    Sieve {
        end: u64,
        further: Vec<Exclusion>,
        expected: f64,
    },
    /// Give up the stage.
    End,
    Task {
        attempt: u64,
        task: Task,
    },
    /// It brings the values since the worker's last.
    Shortlist {
        attempt: u64,
        proved: Proved,
        request: Request,
    },
    /// Answer the lead's probes of the link.
    Probe,
    Leave,
}

/// Work that any worker can do.
#[derive(Clone, Serialize, Deserialize)]
pub enum Task {
    Prove {
        heaps: Range<u64>,
        mask: Mask,
        mix: ValueMix,
    },
    /// Choose one share of a set of witnesses.
    Choose(Choice),
}

impl Task {
    /// It needs the value of no later heap.
    pub fn last_read(&self) -> u64 {
        match self {
            Self::Prove { heaps, .. } => heaps.end - 1,
            Self::Choose(choice) => choice.sample_end - 1,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Answer {
    Proof(Box<Proof>),
    Chosen(Box<Witnesses>),
}

/// What a range of candidates came to, given that all before it are right.
#[derive(Clone, Serialize, Deserialize)]
pub struct Proof {
    pub heaps: Range<u64>,
    /// Those heaps up to the first in doubt, counted.
    pub tally: Tally,
    /// No witness used has a larger smaller part.
    pub depth: u64,
    /// The parcel that the range completes, if it does and nothing is in doubt.
    #[serde(with = "serde_bytes")]
    pub parcel: Option<Vec<u8>>,
}

impl Proof {
    pub fn doubt(&self) -> Option<u64> {
        Some(self.tally.heaps).filter(|&heap| heap < self.heaps.end)
    }
}

/// The proved values from some heap on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Proved {
    first: usize,
    values: Chunk,
}

impl Proved {
    pub fn of(values: &[Nimber], heaps: Range<usize>) -> Self {
        Self { first: heaps.start, values: values[heaps].to_vec().into() }
    }

    /// Adds those that `known` lacks.
    pub fn extend(&self, known: &mut Vec<Nimber>) {
        let had = known.len().checked_sub(self.first).expect("values come in order");
        known.extend_from_slice(self.values.get(had..).unwrap_or_default());
    }
}

/// The shortlists that a worker is to make.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub heaps: Range<usize>,
    pub mask: Option<Mask>,
    pub length: usize,
}

impl Request {
    pub fn answer(self, finder: &mut Finder, game: &Game, known: &[Nimber]) -> Shortlists {
        let (first, lists) = (self.heaps.start, finder.shortlists(game, known, self.mask, self.heaps, self.length));
        Shortlists { first, known: known.len(), lists }
    }
}

/// Those of the heaps from `first`, made when so many heaps were `known`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shortlists {
    pub first: usize,
    pub known: usize,
    pub lists: Vec<Shortlist>,
}
