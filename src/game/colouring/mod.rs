//! The proper k-colouring game on any small graph.
//!
//! A move paints an uncoloured vertex with a colour that none of its neighbours has, and whoever cannot move loses.
//! See Beaulieu, Burke and Duchêne, "Impartial coloring games", Theoretical Computer Science 485 (2013).

mod edge_list;
mod search;

pub(crate) use edge_list::EdgeList;
pub(crate) use search::solve;

/// A simple graph, some of whose vertices are painted. Vertices and colours are numbered from 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Graph {
    /// The colour of each vertex, if it has one.
    pub paint: Vec<Option<usize>>,
    pub edges: Vec<(usize, usize)>,
}
