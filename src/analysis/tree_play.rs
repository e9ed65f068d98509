//! Optimal play on one tree, and a picture to find the moves in.

use crate::game::Nimber;
use crate::trees::recurrence::{self, Vertex};
use crate::trees::{Colour, Family, MAX_N, Paint, Position, Sweep};
use crate::{Error, Result};

/// The widest drawing, in columns.
const WIDTH: usize = 100;

/// The case (n,i) of a family, solved.
pub(crate) struct TreePlay {
    position: Position,
    pub value: Nimber,
    /// The moves that lead to value 0, along the spine and then on the pendants.
    pub winning: Vec<(Vertex, Colour)>,
}

impl TreePlay {
    /// Sweeps as far as `n`, since a move can leave a tree of any smaller size.
    pub(crate) fn new(family: Family, n: usize, i: usize) -> Result<Self> {
        if n > MAX_N {
            return Err(Error::Usage(format!("n = {n} is past the limit of {MAX_N}")));
        }
        let position = family.position(n, i).ok_or_else(|| no_such_case(family, n, i))?;
        // The options of a path need no table.
        let sweep = Sweep::up_to(&[family], if family.is_path() { 0 } else { n });
        let mut winning = Vec::new();
        recurrence::for_each_move(&sweep, position, |vertex, colour, value| {
            winning.extend((value == 0).then_some((vertex, colour)));
        });
        winning.sort_unstable();
        Ok(Self { position, value: recurrence::mex(&sweep, position), winning })
    }

    /// The tree with its vertices named, if it fits.
    pub(crate) fn drawing(&self) -> Option<String> {
        let (left, right, uncoloured) = match self.position {
            Position::Path { left, right, n } => (left, right, n),
            Position::Tree(tree) => (tree.shape.left, tree.shape.right, tree.a + 1 + tree.b),
        };
        let paints = left.map(Some).into_iter().chain(vec![None; uncoloured]).chain(right.map(Some));
        let spine = Vec::from_iter(paints.enumerate().map(|(index, paint)| label(Vertex::Spine(index), paint)));

        let mut lines = vec![spine.join("--")];
        if let Position::Tree(tree) = self.position {
            let before = &spine[..usize::from(left.is_some()) + tree.a];
            let indent = " ".repeat(before.iter().map(|label| label.len() + 2).sum());
            lines.splice(0..0, [format!("{indent}{}", label(Vertex::U, tree.shape.u)), format!("{indent}|")]);
            if tree.shape.w {
                lines.extend([format!("{indent}|"), format!("{indent}{}", Vertex::W)]);
            }
        }
        lines.iter().all(|line| line.len() <= WIDTH).then(|| lines.join("\n"))
    }
}

fn label(vertex: Vertex, paint: Paint) -> String {
    match paint {
        None => vertex.to_string(),
        Some(Colour::Blue) => format!("{vertex}=B"),
        Some(Colour::Red) => format!("{vertex}=R"),
    }
}

fn no_such_case(family: Family, n: usize, i: usize) -> Error {
    let indices = family.indices(n);
    let cause = if indices.is_empty() {
        format!("n must be at least {}", family.cases(0..MAX_N).next().map_or(0, |(n, _)| n))
    } else if indices.start == 0 {
        "a path has no branch vertex, so leave i out".to_owned()
    } else {
        format!("for this n, i must be from 1 to {}", indices.end - 1)
    };
    Error::Usage(format!("{family} has no case ({n},{i}): {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::colouring;
    use crate::trees::tests::graph_of;

    #[test]
    fn the_winning_moves_are_those_of_the_rules() {
        for family in Family::select(&["all"]).unwrap() {
            for (n, i) in family.cases(0..12) {
                let (graph, vertices) = graph_of(family, n, i);
                let solution = colouring::solve(&graph, 2).unwrap();
                let winning = solution.moves.iter().filter(|&&(_, _, value)| value == 0);
                let winning = Vec::from_iter(winning.map(|&(v, colour, _)| (vertices[v], Colour::BOTH[colour])));

                let play = TreePlay::new(family, n, i).unwrap();
                assert_eq!((play.value, play.winning), (solution.value.into(), winning), "{family}({n},{i})");
            }
        }
    }

    #[test]
    fn a_tree_is_drawn_if_it_fits() {
        let drawing = |family: &str, n, i| TreePlay::new(family.parse().unwrap(), n, i).unwrap().drawing();
        let expected = ["          u=R", "          |", "v0=B--v1--v2--v3--v4", "          |", "          w"];
        assert_eq!(drawing("B_tR", 5, 2), Some(expected.join("\n")));
        assert_eq!(drawing("P_B_R", 2, 0).as_deref(), Some("v0=B--v1--v2--v3=R"));
        assert_eq!(drawing("T", 40, 2), None);
    }
}
