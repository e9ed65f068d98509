//! `nimsieve export`.

use std::io::Write;
use std::path::PathBuf;

use super::numbers::{self, Span};
use super::output::Output;
use super::shared::Threads;
use super::{census, tree_tables};
use crate::cluster::Cluster;
use crate::job::sieve;
use crate::store::{kind_of, npy};
use crate::{Error, Result};

/// Write out a dataset, or any range of it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  nimsieve export runs/grundy --format npy --range 2^20..2^21 -o values.npy")]
pub struct Args {
    /// The run directory
    pub dir: PathBuf,
    /// The form of the output
    #[arg(long, value_enum)]
    pub format: Format,
    /// From A up to but not including B; either may be left out [default: everything]
    #[arg(long, value_name = "A..B", value_parser = numbers::span, allow_hyphen_values = true)]
    pub range: Option<Span>,
    /// Only these tree families [default: all that were swept]
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub family: Vec<String>,
    /// Write to a file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// Two bytes a value, little-endian
    U16le,
    /// A NumPy array
    Npy,
    /// Comma-separated, with a header
    Csv,
    /// The OEIS form: `n value`
    Bfile,
}

pub fn run(args: Args) -> Result<()> {
    args.threads.run(|cluster| match kind_of(&args.dir)?.as_str() {
        "trees" if cluster.leads() => tree_tables::export(&args),
        "trees" => Ok(()),
        kind if !args.family.is_empty() => {
            Err(Error::Usage(format!("--family is for tree tables, not a `{kind}` run")))
        }
        "census" if cluster.leads() => census::export(&args),
        "census" => Ok(()),
        _ => values(&args, cluster),
    })
}

fn values(args: &Args, cluster: &Cluster) -> Result<()> {
    let dataset = sieve::open(cluster, &args.dir)?;
    let heaps = args.range.unwrap_or_default().within(dataset.heaps(), "heaps")?;
    if !cluster.leads() {
        return sieve::stream(cluster, &dataset, heaps, |_, _| Ok(()));
    }
    let mut output = Output::open(args.output.as_deref())?;
    match args.format {
        Format::Npy => output.write(npy::header("'<u2'", &[heaps.end - heaps.start]))?,
        Format::Csv => output.write("n,value\n")?,
        Format::U16le | Format::Bfile => {}
    }
    sieve::stream(cluster, &dataset, heaps, |first, values| {
        let separator = match args.format {
            Format::U16le | Format::Npy => return output.write(bytemuck::cast_slice::<_, u8>(values)),
            Format::Csv => ',',
            Format::Bfile => ' ',
        };
        let mut lines = Vec::new();
        for (heap, value) in (first..).zip(values) {
            writeln!(lines, "{heap}{separator}{value}").expect("writing into memory cannot fail");
        }
        output.write(lines)
    })?;
    output.finish()
}
