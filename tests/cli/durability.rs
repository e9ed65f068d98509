//! Stops, kills and full disks lose nothing that was committed.

use std::time::Duration;

use rustix::process::Signal;

use crate::scratch::{NIMSIEVE, Scratch, expect, reference_digest, repository, signal};

/// A short history makes shards short too, so that a small run has several.
const SIEVE: &str = "sieve --heaps 2^22 --history 2^20 --checkpoint-every 0.02 --out";

#[test]
fn a_run_killed_again_and_again_ends_as_an_unbroken_one() {
    let here = Scratch::new();
    here.text("sieve --heaps 2^22 --history 2^20 --out whole");
    for turn in 0..12 {
        let before = here.committed("killed");
        let mut job =
            here.start(&format!("{SIEVE} killed --threads {}", 1 + turn % 2), "killed", before.min((1 << 22) - 1));
        std::thread::sleep(Duration::from_millis(turn * 7 % 30));
        job.kill().unwrap();
        job.wait().unwrap();
        here.text("verify killed");
    }
    here.text(&format!("{SIEVE} killed"));
    assert_eq!(here.files("killed"), here.files("whole"));
    assert_eq!(here.digest("killed"), reference_digest(22));
}

#[test]
fn a_signal_or_the_time_limit_commits_and_exits_75() {
    let here = Scratch::new();
    let sieve = "sieve --heaps 2^40 --keep restart-points --history 2^20 --checkpoint-every 0.02 --out run";
    for stop in [Signal::INT, Signal::TERM, Signal::USR1] {
        let mut job = here.start(sieve, "run", here.committed("run"));
        here.fails(1, sieve, "in use by another nimsieve (process");
        signal(job.id(), stop);
        signal(job.id(), stop);
        assert_eq!(job.wait().unwrap().code(), Some(75));
    }
    let before = here.committed("run");
    here.expect(75, "sieve --heaps 2^40 --time-limit 0 --out run");
    assert!(here.committed("run") > before);
    assert_eq!(here.json("status run --json")["complete"], false);
    here.text("sieve --heaps 2^22 --out run");
    assert_eq!(here.digest("run --range ..2^22"), reference_digest(22));
}

#[test]
fn a_smaller_goal_changes_nothing_and_other_files_are_left_alone() {
    let here = Scratch::new();
    here.text("sieve --heaps 5000 --out run");
    std::fs::write(here.path("run/shards/notes.txt"), "mine").unwrap();
    let files = here.files("run");
    here.text("sieve --heaps 5000 --out run");
    here.text("sieve --heaps 10 --out run");
    assert_eq!(here.files("run"), files);
    here.text("sieve --heaps 6000 --engine naive --out run");
    assert!(here.path("run/shards/notes.txt").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_or_a_full_disk_at_any_step_of_a_commit_loses_nothing() {
    let here = Scratch::new();
    expect(0, here.command("cc", "-shared -fPIC -o faults.so").arg(repository("tests/cli/faults.c")).arg("-ldl"));
    // One starts a run; the other fills a shard, and replaces a partial shard and a history file.
    for (from, to) in [(0, 3000), (1_040_000, 1_060_000)] {
        let sieve =
            |heaps: u64, run: &str| format!("sieve 0.137 --heaps {heaps} --history 2^20 --threads 1 --out {run}");
        if from > 0 {
            here.text(&sieve(from, "before"));
        }
        here.text(&sieve(to, "whole"));
        for fault in ["kill", "full"] {
            let steps = (1..).take_while(|step| {
                let run = format!("{fault}-{to}-{step}");
                if from > 0 {
                    here.copy(&here.path("before"), &run);
                }
                let mut job = here.command(NIMSIEVE, &sieve(to, &run));
                job.env("LD_PRELOAD", here.path("faults.so")).env("FAULT", fault).env("FAULT_AT", step.to_string());
                let output = job.output().unwrap();
                if fault == "full" && !output.status.success() {
                    assert!(
                        output.status.code() == Some(1)
                            && String::from_utf8_lossy(&output.stderr).contains("free some space")
                    );
                }
                assert!([from, to].contains(&here.committed(&run)));
                here.text(&sieve(to, &run));
                assert_eq!(here.files(&run), here.files("whole"), "{run}");
                !output.status.success()
            });
            assert!(steps.count() >= 12);
        }
    }
}
