//! Directories written in format version 1 open, verify and resume in every release. Never write them again.

use crate::scratch::{Scratch, repository};

#[test]
fn format_1_opens_verifies_and_resumes() {
    let here = Scratch::new();
    for (run, job) in [
        ("sieve", "sieve --heaps 3000"),
        ("restart-points", "sieve 0.644 --heaps 1200000 --history 2^20 --keep restart-points"),
        ("trees", "trees --max-n 50"),
        ("census", "census 0.6 0.77 0.16 --heaps 3000"),
    ] {
        here.copy(&repository("tests/data/format-1").join(run), run);
        assert_eq!(here.json(&format!("status {run} --json"))["complete"], true);
        here.text(&format!("verify {run} --recompute"));
        here.text(&format!("{job} --out {run}"));
        here.text(&format!("{job} --out fresh-{run}"));
        assert!(
            here.text(&format!("export {run} --format csv")) == here.text(&format!("export fresh-{run} --format csv")),
            "{run}"
        );
    }
}

#[test]
fn the_job_files_that_ship_are_understood() {
    let here = Scratch::new();
    here.copy(&repository("jobs"), "jobs");
    for job in here.files("jobs").keys().filter(|name| name.ends_with(".toml")) {
        let words = format!("run jobs/{job} --time-limit 0 --threads 1 --out runs/{job}");
        here.expect(75, &words);
    }
}
