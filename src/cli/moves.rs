//! `nimsieve move`: the value and the winning moves of a position.

use std::path::PathBuf;

use super::move_colouring;
use crate::Result;

/// Show the value of a position and its winning moves
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("position").required(true))]
#[command(after_help = "Examples:\n  nimsieve move --tree B_tR 9 3\n  nimsieve move --graph petersen.txt --colors 3")]
pub struct Args {
    /// The case (N,I) of a tree family in the 2-colouring game; a path has no I
    #[arg(long, group = "position", value_names = ["FAMILY", "N", "I"], num_args = 2..=3)]
    tree: Vec<String>,
    /// A graph for the colouring game: a line is an edge, `a b`, or a precolouring, `a = blue`
    #[arg(long, group = "position", value_name = "FILE")]
    graph: Option<PathBuf>,
    /// The number of colours for --graph [default: 2]
    #[arg(long, alias = "colours", value_name = "K", conflicts_with = "tree")]
    colors: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    match &args.graph {
        Some(file) => move_colouring::graph(file, args.colors.unwrap_or(2), args.json),
        None => move_colouring::tree(&args.tree, args.json),
    }
}
