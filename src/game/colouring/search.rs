//! Memoised search that knows only the rules.
//!
//! All that matters about a position is where each colour may still go. Two vertices bear on each other only if they
//! are neighbours and some colour may go on both, so a position falls into independent parts, whose values combine by
//! xor. Colours are interchangeable, so a part is remembered with its colours sorted.

use std::iter;

use bitvec::prelude::*;
use rustc_hash::FxHashMap;

use super::Graph;
use crate::{Error, Result};

/// A set of the vertices that were uncoloured at the start.
type Vertices = u128;

/// The most uncoloured vertices that a graph may have.
const MAX_VERTICES: usize = Vertices::BITS as usize;

/// The most colours.
pub(super) const MAX_COLOURS: usize = 64;

/// The search gives up after this much work, counted in vertices and colours looked at. It is a few seconds' worth.
const BUDGET: usize = 400_000_000;

/// What remembering a part for one colour counts as. This holds the table to about a hundred megabytes.
const COST_OF_MEMORY: usize = 100;

/// The value of a position and of each of its options.
pub(crate) struct Solution {
    pub value: u8,
    /// Every legal move as (vertex, colour, the value it leads to).
    pub moves: Vec<(usize, usize, u8)>,
}

/// Solves the game on `graph`, whose precolouring is proper and uses only the first `colours` colours.
pub(crate) fn solve(graph: &Graph, colours: usize) -> Result<Solution> {
    solve_within(graph, colours, BUDGET)
}

fn solve_within(graph: &Graph, colours: usize, budget: usize) -> Result<Solution> {
    let free = Vec::from_iter((0..graph.paint.len()).filter(|&vertex| graph.paint[vertex].is_none()));
    let too_large = |why: String| Error::Usage(format!("the graph is too large to search: {why}"));
    if free.len() > MAX_VERTICES {
        return Err(too_large(format!("it has {} uncoloured vertices, and the limit is {MAX_VERTICES}", free.len())));
    }

    let mut neighbours = vec![0; free.len()];
    let mut allowed = vec![(0..free.len()).map(|v| 1 << v).sum::<Vertices>(); colours];
    for (from, to) in graph.edges.iter().flat_map(|&(u, v)| [(u, v), (v, u)]) {
        match (free.binary_search(&from), free.binary_search(&to), graph.paint[to]) {
            (Ok(from), Ok(to), _) => neighbours[from] |= 1 << to,
            (Ok(from), _, Some(colour)) => allowed[colour] &= !(1 << from),
            _ => {}
        }
    }

    let mut search = Search::new(neighbours, budget);
    let mut moves = Vec::new();
    for (v, &vertex) in free.iter().enumerate() {
        for colour in (0..colours).filter(|&colour| allowed[colour] >> v & 1 == 1) {
            let value = search.after(&allowed, v, colour).ok_or_else(|| {
                let seen = search.known.len();
                too_large(format!("gave up after {seen} positions. Precolour some vertices, or use a smaller graph"))
            })?;
            moves.push((vertex, colour, value));
        }
    }
    Ok(Solution { value: mex(moves.iter().map(|&(_, _, value)| value)), moves })
}

/// A position is a slice that holds, for each colour, the vertices that may take it. `None` means out of budget.
struct Search {
    neighbours: Vec<Vertices>,
    /// For each vertex, the earlier ones that have the same neighbours, each other aside.
    twins: Vec<Vertices>,
    known: FxHashMap<Box<[Vertices]>, u8>,
    budget: usize,
}

impl Search {
    fn new(neighbours: Vec<Vertices>, budget: usize) -> Self {
        let alike = |u: usize, v: usize| neighbours[u] & !(1 << v) == neighbours[v] & !(1 << u);
        let twins = (0..neighbours.len()).map(|v| (0..v).filter(|&u| alike(u, v)).map(|u| 1 << u).sum()).collect();
        Self { neighbours, twins, known: FxHashMap::default(), budget }
    }

    /// The value of `position` once `vertex` has `colour`.
    fn after(&mut self, position: &[Vertices], vertex: usize, colour: usize) -> Option<u8> {
        let mut next = Vec::from_iter(position.iter().map(|allowed| allowed & !(1 << vertex)));
        next[colour] &= !self.neighbours[vertex];

        let (mut value, mut rest) = (0, union(&next));
        let mut part = Vec::with_capacity(next.len());
        self.spend((rest.count_ones() as usize + 16) * next.len())?;
        while let Some(seed) = members(rest).next() {
            let vertices = self.part_around(&next, seed);
            rest &= !vertices;
            part.clear();
            part.extend(next.iter().map(|allowed| allowed & vertices).filter(|&allowed| allowed != 0));
            part.sort_unstable();
            value ^= self.value(&part)?;
        }
        Some(value)
    }

    fn part_around(&self, position: &[Vertices], seed: usize) -> Vertices {
        let (mut done, mut found): (Vertices, Vertices) = (0, 1 << seed);
        while let Some(vertex) = members(found & !done).next() {
            done |= 1 << vertex;
            let rivals = position.iter().filter(|&allowed| allowed >> vertex & 1 == 1).fold(0, |all, set| all | set);
            found |= rivals & self.neighbours[vertex];
        }
        found
    }

    fn value(&mut self, part: &[Vertices]) -> Option<u8> {
        if let Some(&value) = self.known.get(part) {
            return Some(value);
        }
        self.spend(COST_OF_MEMORY * (part.len() + 2))?;
        let mut options = Vec::new();
        for vertex in members(union(part)) {
            // A twin that may take the same colours has the same options, and so has a colour with the same places.
            let agreeing = |allowed: &Vertices| if allowed >> vertex & 1 == 1 { *allowed } else { !allowed };
            if part.iter().map(agreeing).fold(self.twins[vertex], |twins, set| twins & set) != 0 {
                continue;
            }
            for (colour, allowed) in part.iter().enumerate() {
                if allowed >> vertex & 1 == 1 && part.get(colour + 1) != Some(allowed) {
                    options.push(self.after(part, vertex, colour)?);
                }
            }
        }
        let value = mex(options);
        self.known.insert(part.into(), value);
        Some(value)
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        self.budget = self.budget.checked_sub(work)?;
        Some(())
    }
}

fn union(position: &[Vertices]) -> Vertices {
    position.iter().fold(0, |all, allowed| all | allowed)
}

fn members(set: Vertices) -> impl Iterator<Item = usize> {
    let rests = iter::successors(Some(set), |set| Some(set & set.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// No value exceeds the number of uncoloured vertices, so a byte holds it.
fn mex(options: impl IntoIterator<Item = u8>) -> u8 {
    let mut reached = bitarr![0; 256];
    options.into_iter().for_each(|value| reached.set(value.into(), true));
    reached.leading_ones() as u8
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;

    use super::*;

    fn blank(vertices: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Graph {
        Graph { paint: vec![None; vertices], edges: edges.into_iter().collect() }
    }

    fn is_legal(graph: &Graph, vertex: usize, colour: usize) -> bool {
        let clashes = |(u, v): (usize, usize)| u == vertex && graph.paint[v] == Some(colour);
        graph.paint[vertex].is_none() && !graph.edges.iter().any(|&(u, v)| clashes((u, v)) || clashes((v, u)))
    }

    type Memo = HashMap<Vec<Option<usize>>, u8>;

    /// Every move with its value, by a search with no parts and no symmetries.
    fn brute_force(graph: &mut Graph, colours: usize, memo: &mut Memo) -> Vec<(usize, usize, u8)> {
        let mut moves = Vec::new();
        for (vertex, colour) in (0..graph.paint.len()).flat_map(|v| (0..colours).map(move |c| (v, c))) {
            if is_legal(graph, vertex, colour) {
                graph.paint[vertex] = Some(colour);
                if !memo.contains_key(&graph.paint) {
                    let options = brute_force(graph, colours, memo);
                    let value = (0..).find(|&value| options.iter().all(|option| option.2 != value));
                    memo.insert(graph.paint.clone(), value.unwrap());
                }
                moves.push((vertex, colour, memo[&graph.paint]));
                graph.paint[vertex] = None;
            }
        }
        moves
    }

    proptest! {
        #[test]
        fn parts_and_symmetries_change_no_value(
            edges in prop::collection::vec((0..7_usize, 0..7_usize), 0..16),
            painted in prop::collection::vec((0..7_usize, 0..3_usize), 0..3),
            colours in 1..=3_usize,
        ) {
            let mut graph = blank(7, edges.into_iter().filter(|(u, v)| u != v));
            for (vertex, colour) in painted {
                if colour < colours && is_legal(&graph, vertex, colour) {
                    graph.paint[vertex] = Some(colour);
                }
            }
            let expected = brute_force(&mut graph, colours, &mut Memo::new());
            prop_assert_eq!(solve(&graph, colours).unwrap().moves, expected);
        }
    }

    /// With one colour the game on a path is Dawson's chess, the octal game 0.137 (OEIS A002187).
    #[test]
    fn one_colour_on_a_path_is_dawsons_chess() {
        let values = (0..18).map(|n| solve(&blank(n, (1..n).map(|v| (v - 1, v))), 1).unwrap().value);
        assert_eq!(Vec::from_iter(values), [0, 1, 1, 2, 0, 3, 1, 1, 0, 3, 3, 2, 2, 4, 0, 5, 2, 2]);
    }

    #[test]
    fn twins_keep_the_largest_clique_small() {
        let clique = |n| blank(n, (0..n).flat_map(|v| (0..v).map(move |u| (u, v))));
        // The game lasts one move for each colour.
        assert_eq!(solve(&clique(MAX_VERTICES), 3).unwrap().value, 1);
        assert!(solve(&clique(MAX_VERTICES + 1), 3).is_err_and(|error| error.to_string().contains("limit is 128")));
    }

    #[test]
    fn a_search_past_its_budget_is_refused() {
        let graph = blank(40, (7..40).flat_map(|v| [(v - 1, v), (v - 7, v)]));
        assert!(solve_within(&graph, 3, 100_000).is_err_and(|error| error.to_string().contains("gave up")));
    }
}
