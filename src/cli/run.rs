//! `nimsieve run`: a job from a file. Its keys are turned into flags, so the two cannot drift apart.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, Parser};
use toml::Value;

use super::{Cli, text_file};
use crate::job::Ending;
use crate::{Error, Result};

const JOB_KINDS: [&str; 3] = ["sieve", "trees", "census"];

/// Run the job that a TOML file describes
///
/// The key `job` is sieve, trees or census. Every other key is a flag or an argument of that subcommand.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mpirun -np 8 nimsieve run jobs/grundy-2p35.toml --time-limit 23h")]
pub struct Args {
    /// The job file
    #[arg(value_name = "JOB.toml")]
    file: PathBuf,
    /// Flags that override the file's settings
    #[arg(value_name = "FLAGS", trailing_var_arg = true, allow_hyphen_values = true)]
    overrides: Vec<OsString>,
}

pub fn run(args: Args) -> Result<Ending> {
    let refuse = |cause: String| Error::Usage(format!("{}: {}", args.file.display(), cause.trim_end()));
    let words = command_line(&text_file::read(&args.file)?).map_err(refuse)?;
    let words = words.into_iter().map(OsString::from).chain(args.overrides.iter().cloned());
    let cli = Cli::try_parse_from(words).map_err(|error| {
        // Keep the cause, and drop the usage line of a command that nobody typed.
        let text = error.to_string();
        refuse(text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().to_owned())
    })?;
    cli.command.run()
}

fn command_line(text: &str) -> Result<Vec<String>, String> {
    let mut settings: toml::Table = text.parse().map_err(|cause: toml::de::Error| cause.to_string())?;
    let job = settings.remove("job").unwrap_or_else(|| "sieve".into());
    let cli = Cli::command();
    let command = job.as_str().filter(|job| JOB_KINDS.contains(job)).and_then(|job| cli.find_subcommand(job));
    let command = command.ok_or_else(|| format!("job = {job} is none of {}", JOB_KINDS.join(", ")))?;
    let key_of = |arg: &clap::Arg| arg.get_long().unwrap_or(arg.get_id().as_str()).to_owned();

    let mut words = vec!["nimsieve".to_owned(), command.get_name().to_owned()];
    let mut seen = Vec::new();
    for (key, value) in &settings {
        let flag = key.replace('_', "-");
        let Some(arg) = command.get_arguments().find(|arg| key_of(arg) == flag) else {
            let known: Vec<_> = command.get_arguments().map(key_of).collect();
            return Err(format!("unknown key `{key}`; a {} job takes job, {}", command.get_name(), known.join(", ")));
        };
        if seen.contains(&flag) {
            return Err(format!("`{flag}` is set twice"));
        }
        let takes_list = matches!(arg.get_action(), clap::ArgAction::Append);
        for value in value.as_array().filter(|_| takes_list).map_or(std::slice::from_ref(value), |list| list) {
            let text = match (value, arg.get_action().takes_values()) {
                (Value::Boolean(on), false) => {
                    words.extend(on.then(|| format!("--{flag}")));
                    continue;
                }
                (Value::String(text), true) => text.clone(),
                (Value::Integer(number), true) => number.to_string(),
                // An octal code without quotes is a float, and 4.0 needs its point.
                (Value::Float(code), true) if arg.is_positional() && code.fract() == 0.0 => format!("{code:.1}"),
                (Value::Float(number), true) => number.to_string(),
                _ => return Err(format!("`{key}` cannot be {value}")),
            };
            words.push(if arg.is_positional() { text } else { format!("--{flag}={text}") });
        }
        seen.push(flag);
    }
    Ok(words)
}
