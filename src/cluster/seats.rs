//! Where each rank sits, and so how many threads it should run and which of them have a core to themselves.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// A rank's host and the cores it may use there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seat {
    pub host: String,
    pub cores: BTreeSet<usize>,
    /// The threads asked for, if a number was given.
    pub asked: Option<usize>,
}

impl Seat {
    pub fn here(asked: Option<usize>) -> Self {
        Self { host: host_name(), cores: cores(), asked }
    }
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

fn cores() -> BTreeSet<usize> {
    if let Some(claimed) = std::env::var("NIMSIEVE_CORES").ok().and_then(|count| count.parse::<usize>().ok()) {
        return (0..claimed.clamp(1, 1024)).collect();
    }
    // A container's quota can be smaller than its affinity mask.
    let quota = std::thread::available_parallelism().map_or(1, usize::from);
    #[cfg(target_os = "linux")]
    if let Ok(mask) = rustix::thread::sched_getaffinity(None) {
        return (0..rustix::thread::CpuSet::MAX_CPU).filter(|&core| mask.is_set(core)).take(quota).collect();
    }
    (0..quota).collect()
}

/// The threads of each rank: as asked, or else its cores divided among the ranks that share them.
pub fn threads(seats: &[Seat]) -> Vec<usize> {
    let sharers = |seat: &Seat| {
        seats.iter().filter(|other| other.host == seat.host && !other.cores.is_disjoint(&seat.cores)).count()
    };
    seats.iter().map(|seat| seat.asked.unwrap_or((seat.cores.len() / sharers(seat)).max(1))).collect()
}

/// The rank of every thread that can have a core to itself, those nearest to rank 0 first.
pub fn unshared(seats: &[Seat], threads: &[usize]) -> Vec<usize> {
    let mut ranks = Vec::new();
    let mut hosts = BTreeSet::new();
    for host in seats.iter().map(|seat| &seat.host).filter(|host| hosts.insert(*host)) {
        let here = || (0..seats.len()).filter(move |&rank| seats[rank].host == *host);
        let cores: BTreeSet<_> = here().flat_map(|rank| &seats[rank].cores).collect();
        let turns = (0..cores.len())
            .flat_map(|turn| here().filter(move |&rank| turn < threads[rank].min(seats[rank].cores.len())));
        ranks.extend(turns.take(cores.len()));
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seat(host: &str, cores: std::ops::Range<usize>) -> Seat {
        Seat { host: host.into(), cores: cores.collect(), asked: None }
    }

    #[test]
    fn ranks_divide_the_cores_they_share() {
        let seats = [seat("a", 0..8), seat("a", 0..8), seat("a", 8..11), seat("b", 0..8)];
        assert_eq!(threads(&seats), [4, 4, 3, 8]);
    }

    #[test]
    fn ranks_beyond_the_cores_are_surplus() {
        let seats = [seat("a", 0..2), seat("b", 0..1), seat("a", 0..2), seat("a", 0..2)];
        assert_eq!(unshared(&seats, &[1, 4, 1, 1]), [0, 2, 1]);
    }
}
