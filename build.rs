//! Tells the program which commit it was built from, for `--version`, and where to find an MPI that is not on the
//! system's library path.

use std::path::Path;
use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
}

/// `cargo package` leaves the commit in this file, as `"sha1": "..."`.
fn packaged() -> Option<String> {
    let info = std::fs::read_to_string(".cargo_vcs_info.json").ok()?;
    Some(info.split('"').skip_while(|&word| word != "sha1").nth(2)?.to_owned())
}

fn checked_out() -> Option<String> {
    // Without this test, sources unpacked inside some other repository would claim its commit.
    Path::new(".git").exists().then_some(())?;
    if let Some(log) = git(&["rev-parse", "--git-path", "logs/HEAD"]).filter(|log| Path::new(log).exists()) {
        println!("cargo::rerun-if-changed={log}");
    }
    let edited = git(&["status", "--porcelain", "src"]).is_some_and(|changes| !changes.is_empty());
    Some(git(&["rev-parse", "HEAD"])? + if edited { " (edited)" } else { "" })
}

fn main() {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-env-changed=NIMSIEVE_RPATH");
    if let Ok(folder) = std::env::var("NIMSIEVE_RPATH") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
    let commit = packaged().or_else(checked_out).unwrap_or_else(|| "unknown".into());
    println!("cargo::rustc-env=NIMSIEVE_COMMIT={commit}");
}
