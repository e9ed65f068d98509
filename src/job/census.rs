//! The `census` job: many games, each on one thread, dealt to whichever is free.

use std::collections::HashSet;
use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use super::{Control, Ending, Progress, report_busy};
use crate::analysis::solve::solve;
use crate::cluster::{Cluster, Dealt, Order};
use crate::game::Game;
use crate::sieve::Engine;
use crate::store::RunDir;
use crate::store::census::{CensusState, Finding, Row};
use crate::{Error, Result, note};

/// Adds `games` to the census in `out`, and takes every game there to `heaps` or to a proof.
pub fn run(games: &[Game], heaps: u64, out: &Path, cluster: &Cluster, control: &mut Control) -> Result<Ending> {
    let mut opened =
        cluster.leads().then(|| RunDir::open(out, CensusState { goal: heaps, rows: Vec::new() })).transpose()?;
    let waiting = opened.as_mut().map(|(_, manifest)| enrol(&mut manifest.state, games, heaps));
    let waiting = cluster.broadcast(waiting);

    let (began, mut done, mut committed) = (Instant::now(), 0, 0);
    let mut progress = cluster.leads().then(|| Progress::new("games", 0, waiting.len() as u64));
    // A game that fails, by outgrowing a nimber, must not hold up the others.
    let mut failure = None;
    let work = |task: usize, cancelled: &_| {
        Ok(examine(&waiting[task].1, Engine::Auto, heaps, cancelled).map_err(|error| error.to_string()))
    };
    let busy = cluster.deal(waiting.len(), Order::Any, work, |dealt| {
        let (dir, manifest) = opened.as_mut().expect("rank 0 collects");
        match dealt {
            Dealt::Done(task, Ok(Some(finding))) => {
                manifest.state.rows[waiting[task].0].finding = Some(finding);
                done += 1;
                progress.iter_mut().for_each(|progress| progress.update(done));
            }
            Dealt::Done(_, Err(cause)) => failure = Some(Error::Failed(cause)),
            Dealt::Done(_, Ok(None)) | Dealt::Waiting => {}
        }
        if done > committed && control.commit_is_due() {
            dir.commit(manifest)?;
            control.committed();
            committed = done;
        }
        Ok(if control.must_stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;

    if let Some(((mut dir, manifest), summary)) = opened.zip(progress.map(|progress| progress.summary(done))) {
        if !waiting.is_empty() {
            dir.commit(&manifest)?;
            note!("examined {summary}");
            report_busy(cluster, &busy, began.elapsed());
        }
        note!("{} holds {}", out.display(), manifest.state.summary());
    }
    let ending = if done == waiting.len() as u64 { Ending::Done } else { Ending::Resumable };
    failure.filter(|_| !control.must_stop()).map_or(Ok(ending), Err)
}

/// Returns the games that are short of `heaps`, each with its row.
fn enrol(state: &mut CensusState, games: &[Game], heaps: u64) -> Vec<(usize, Game)> {
    let mut known: HashSet<_> = state.rows.iter().map(|row| row.game.clone()).collect();
    let new = games.iter().filter(|&game| known.insert(game.clone()));
    state.rows.extend(new.map(|game| Row { game: game.clone(), finding: None }));
    let rows = state.rows.iter().enumerate().filter(|(_, row)| !row.is_settled(heaps));
    let waiting: Vec<_> = rows.map(|(at, row)| (at, row.game.clone())).collect();
    if !waiting.is_empty() {
        state.goal = heaps;
    }
    waiting
}

fn examine(game: &Game, engine: Engine, heaps: u64, cancelled: &AtomicBool) -> Result<Option<Finding>> {
    let solved = solve(game, engine, heaps, || cancelled.load(Relaxed))
        .map_err(|error| Error::Failed(format!("{game}: {error}")))?;
    Ok(solved.map(|(sequence, verdict)| Finding::new(&sequence.tally, verdict)))
}

/// Computes some rows again with the classic engine, and names the first that differs.
pub fn recompute(cluster: &Cluster, state: &CensusState, rows: Range<u64>) -> Result<()> {
    let rows = state.rows[rows.start as usize..rows.end as usize].iter();
    let found: Vec<_> = rows.filter_map(|row| Some((&row.game, row.finding.as_ref()?))).collect();
    let mut progress = cluster.leads().then(|| Progress::new("games", 0, found.len() as u64));
    let work = |task: usize, cancelled: &_| examine(found[task].0, Engine::Classic, found[task].1.heaps, cancelled);
    cluster.deal(found.len(), Order::InTurn { ahead: found.len() }, work, |dealt| {
        if let Dealt::Done(task, again) = dealt {
            if again.as_ref() != Some(found[task].1) {
                return Err(Error::Failed(format!(
                    "the row of {} is wrong: computed again, it is {again:?}",
                    found[task].0
                )));
            }
            progress.iter_mut().for_each(|progress| progress.update(task as u64 + 1));
        }
        Ok(ControlFlow::Continue(()))
    })?;
    if let Some(summary) = progress.map(|progress| progress.summary(found.len() as u64)) {
        note!("recomputed {summary}: every row is the same");
    }
    Ok(())
}
