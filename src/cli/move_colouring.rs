//! `nimsieve move --tree` and `--graph`: optimal play in the colouring game.

use std::fmt::Display;
use std::path::Path;

use serde_json::json;

use super::{numbers, output, text_file};
use crate::analysis::tree_play::TreePlay;
use crate::game::colouring::{self, EdgeList};
use crate::trees::Family;
use crate::{Error, Result, note};

/// `words` are FAMILY, N and, unless it is a path, I.
pub(super) fn tree(words: &[String], json: bool) -> Result<()> {
    let usage = || Error::Usage("--tree takes FAMILY N I, such as `--tree B_tR 9 3`, or FAMILY N for a path".into());
    let number = |word: &String| {
        let count =
            numbers::count(word).map_err(|cause| Error::Usage(format!("--tree cannot take `{word}`: {cause}")))?;
        Ok::<_, Error>(usize::try_from(count).unwrap_or(usize::MAX))
    };
    let (family, indices) = words.split_first().ok_or_else(usage)?;
    let family: Family = family.parse()?;
    let (n, i, title) = match indices.iter().map(number).collect::<Result<Vec<_>>>()?[..] {
        [n] if family.is_path() => (n, 0, format!("{family}({n})")),
        [n, i] => (n, i, format!("{family}({n},{i})")),
        _ => return Err(usage()),
    };
    let play = TreePlay::new(family, n, i)?;
    let heading = play.drawing().map_or(title.clone(), |drawing| format!("{title}\n\n{drawing}\n"));
    print(&heading, play.value, play.winning.iter().copied(), json)
}

pub(super) fn graph(file: &Path, colours: usize, json: bool) -> Result<()> {
    let list = EdgeList::parse(&text_file::read(file)?, colours)?;
    if let Some((one, other)) = list.lookalikes() {
        note!("warning: `{one}` and `{other}` are taken for different vertices");
    }
    let EdgeList { graph, names, header } = list;
    if let Some(line) = header {
        note!("line {line} of {} is taken for a header", file.display());
    }
    let solution = colouring::solve(&graph, colours)?;
    let painted = graph.paint.iter().flatten().count();
    let heading =
        format!("vertices: {} ({painted} precoloured), edges: {}, colours: {colours}", names.len(), graph.edges.len());
    let winning = solution.moves.iter().filter(|&&(_, _, value)| value == 0);
    let winning = winning.map(|&(vertex, colour, _)| (&names[vertex], EdgeList::colour_name(colour)));
    print(&heading, solution.value.into(), winning, json)
}

fn print(
    heading: &str,
    value: u16,
    winning: impl Iterator<Item = (impl Display, impl Display)>,
    json: bool,
) -> Result<()> {
    if json {
        let moves =
            winning.map(|(vertex, colour)| json!({ "vertex": vertex.to_string(), "color": colour.to_string() }));
        let outcome = if value == 0 { "P" } else { "N" };
        let answer = json!({ "value": value, "outcome": outcome, "winning_moves": Vec::from_iter(moves) });
        return output::print(answer);
    }
    super::moves::print_outcome(heading, value, winning.map(|(vertex, colour)| format!("paint {vertex} {colour}")))
}
