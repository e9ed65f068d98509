//! `nimsieve completions`.

use clap::CommandFactory;

use super::{Cli, output};
use crate::Result;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(nimsieve completions bash)")]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "nimsieve", &mut script);
    output::print(String::from_utf8_lossy(&script))
}
