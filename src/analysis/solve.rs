//! Computing a game in memory until its period is proved.

use super::period;
use crate::Result;
use crate::game::Game;
use crate::game::periodicity::Verdict;
use crate::sieve::crew::Crew;
use crate::sieve::history::NoArchive;
use crate::sieve::kernel::Kernel;
use crate::sieve::{Engine, Sequence};

/// Computes until a period is proved or there are `heaps` values, on one thread. `None` if `give_up` came first.
///
/// It looks for a period at fixed heaps, so where it stops depends on the game alone.
pub fn solve(
    game: &Game,
    engine: Engine,
    heaps: u64,
    give_up: impl Fn() -> bool,
) -> Result<Option<(Sequence, Verdict)>> {
    let mut sequence = Sequence::in_memory(game.clone(), engine, Kernel::detect());
    let (mut crew, mut fingerprints) = (Crew::solo(Kernel::detect(), game), Vec::new());
    loop {
        sequence.history.extend_fingerprints(&NoArchive, &mut fingerprints)?;
        let verdict = period::judge(game, &sequence.tally, &fingerprints, &sequence.history)?;
        if verdict.proved().is_some() || sequence.tally.heaps >= heaps {
            return Ok(Some((sequence, verdict)));
        }
        let goal = period::next_look(verdict, sequence.tally.heaps).min(heaps);
        while sequence.tally.heaps < goal {
            if give_up() {
                return Ok(None);
            }
            sequence.advance(goal, &mut crew, &NoArchive, &mut |_| give_up())?;
        }
    }
}

/// Computes a game's values in memory until its period is proved or there are `heaps` of them, and gives the verdict.
///
/// ```
/// let verdict = nimsieve::find_period(&nimsieve::Game::grundy(), 50_000)?;
/// assert!(matches!(verdict, nimsieve::Verdict::Excluded { bound, .. } if bound > 49_000));
/// # Ok::<(), nimsieve::Error>(())
/// ```
pub fn find_period(game: &Game, heaps: u64) -> Result<Verdict> {
    Ok(solve(game, Engine::Auto, heaps, || false)?.expect("it never gives up").1)
}
