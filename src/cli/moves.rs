//! `nimsieve move`: the value and the winning moves of a position.

use std::path::PathBuf;

use super::{move_colouring, move_heaps, numbers, output};
use crate::Result;
use crate::game::{Game, Nimber};

/// Show the value of a position and its winning moves
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("position").required(true))]
#[command(after_help = "Examples:\n  nimsieve move 8\n  nimsieve move --game kayles 1e12 17\n  \
    nimsieve move --data runs/grundy 48399022\n  nimsieve move --tree B_tR 9 3\n  \
    nimsieve move --graph petersen.txt --colors 3")]
pub struct Args {
    /// The heaps of a sum
    #[arg(group = "position", value_name = "HEAP", value_parser = numbers::count)]
    heaps: Vec<u64>,
    /// The game that the heaps are played in [default: grundy]
    #[arg(long, conflicts_with_all = ["data", "tree", "graph"])]
    game: Option<Game>,
    /// Take the game and its values from a run of `nimsieve sieve`
    #[arg(long, value_name = "DIR", conflicts_with_all = ["tree", "graph"])]
    data: Option<PathBuf>,
    /// The most moves to list for heaps
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=1_000_000), conflicts_with_all = ["tree", "graph"])]
    limit: u32,
    /// The case (N,I) of a tree family in the 2-colouring game; a path has no I
    #[arg(long, group = "position", value_names = ["FAMILY", "N", "I"], num_args = 2..=3)]
    tree: Vec<String>,
    /// A graph for the colouring game: a line is an edge, `a b`, or a precolouring, `a = blue`
    #[arg(long, group = "position", value_name = "FILE")]
    graph: Option<PathBuf>,
    /// The number of colours for --graph [default: 2]
    #[arg(long, alias = "colours", value_name = "K", conflicts_with_all = ["tree", "heaps"])]
    colors: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    match &args.graph {
        Some(file) => move_colouring::graph(file, args.colors.unwrap_or(2), args.json),
        None if args.heaps.is_empty() => move_colouring::tree(&args.tree, args.json),
        None => move_heaps::run(args.game, args.data.as_deref(), &args.heaps, args.limit as usize, args.json),
    }
}

pub fn print_outcome(heading: &str, value: Nimber, winning: impl Iterator<Item = String>) -> Result<()> {
    if value == 0 {
        return output::print(format_args!("{heading}\nvalue 0: a P-position, so the player to move loses"));
    }
    let moves: String = winning.map(|line| format!("\n  {line}")).collect();
    output::print(format_args!(
        "{heading}\nvalue {value}: an N-position, so the player to move wins\nwinning moves:{moves}"
    ))
}
