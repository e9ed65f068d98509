//! `nimsieve report`.

use std::path::PathBuf;

use super::census;
use super::output::Output;
use crate::Result;
use crate::analysis::report;
use crate::store::tables::Tables;
use crate::store::{Dataset, kind_of};

/// Draw a run as one self-contained web page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  nimsieve report runs/grundy -o report.html")]
pub struct Args {
    /// The run directory
    dir: PathBuf,
    /// Write to a file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let page = match kind_of(&args.dir)?.as_str() {
        "trees" => report::trees(&Tables::open(&args.dir)?)?,
        "census" => report::census(&census::open(&args.dir)?),
        _ => report::sieve(&Dataset::open(&args.dir)?)?,
    };
    let mut output = Output::open(args.output.as_deref())?;
    output.write(page.finish(&args.dir))?;
    output.finish()
}
