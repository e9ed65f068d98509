//! `nimsieve verify`.

use std::path::PathBuf;

use super::numbers::{self, Span};
use super::shared::Threads;
use super::{census, tree_tables};
use crate::Result;
use crate::job::sieve;
use crate::store::kind_of;

/// Check a run's files against their hashes, and on request derive its values again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  nimsieve verify runs/grundy --recompute --range 47000000..48000000")]
pub struct Args {
    /// The run directory
    dir: PathBuf,
    /// Also derive each value from the values before it, without the planes, and name the first that is wrong
    #[arg(long)]
    recompute: bool,
    /// From A up to but not including B; either may be left out [default: everything]
    #[arg(long, value_name = "A..B", value_parser = numbers::span, allow_hyphen_values = true)]
    range: Option<Span>,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(args: Args) -> Result<()> {
    args.threads.run(|cluster| match kind_of(&args.dir)?.as_str() {
        "trees" => tree_tables::verify(cluster, &args.dir, args.range.unwrap_or_default(), args.recompute),
        "census" => census::verify(cluster, &args.dir, args.range.unwrap_or_default(), args.recompute),
        _ => {
            let dataset = sieve::open(cluster, &args.dir)?;
            let heaps = args.range.unwrap_or_default().within(dataset.heaps(), "heaps")?;
            sieve::verify(cluster, &dataset, heaps, args.recompute)
        }
    })
}
