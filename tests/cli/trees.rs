//! The tree sweep and its subcommands, through the real program.

use std::fs;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::scratch::{Scratch, sha256};

/// The digest is that of the 18,826 rows written by an independent implementation in C++.
#[test]
fn the_csv_to_60_is_the_known_one() {
    let here = Scratch::new();
    here.text("trees --max-n 60 --out run");
    let csv = here.text("export run --format csv");
    assert!(csv.starts_with("family,n,i,value\nT,5,1,1\n"));
    assert_eq!(sha256(csv.as_bytes()), "a99f96056a916e2ffdd8ff22b6d14abfd1a2480ae79ee563e2e3dd1b06924167");
}

#[test]
fn exports_agree_across_formats_and_ranges() {
    let here = Scratch::new();
    here.text("trees --max-n 270 --family P_B,tB --family S_B_B_tR --out run");
    let all = here.text("export run --format csv");
    let rows = Vec::from_iter(all.lines().skip(1).map(|line| Vec::from_iter(line.split(','))));
    assert_eq!(rows.last().unwrap(), &["P_B", "270", "0", "270"]);

    // Across the edge of a frame and the edge of a shard.
    let choice = "--range 223..258 --family S_B_B_tR,P_B";
    let chosen =
        Vec::from_iter(rows.iter().filter(|row| row[0] != "tB" && (223..258).contains(&row[1].parse().unwrap())));
    let csv = here.text(&format!("export run --format csv {choice}"));
    assert!(csv.lines().skip(1).eq(chosen.iter().map(|row| row.join(","))));

    let number = |text: &str| text.parse::<u16>().unwrap().to_le_bytes();
    let values = Vec::from_iter(chosen.iter().flat_map(|row| number(row[3])));
    assert_eq!(here.expect(0, &format!("export run --format u16le {choice}")).0, values);

    let record = |row: &Vec<&str>| {
        format!("{:\0<8}", row[0]).bytes().chain(row[1..].iter().flat_map(|field| number(field))).collect::<Vec<_>>()
    };
    here.text(&format!("export run --format npy {choice} -o part.npy"));
    let npy = fs::read(here.path("part.npy")).unwrap();
    let (header, records) = npy.split_at(10 + usize::from(u16::from_le_bytes([npy[8], npy[9]])));
    assert!(String::from_utf8_lossy(header).contains(&format!("'shape': ({},)", chosen.len())));
    assert_eq!(records, Vec::from_iter(chosen.iter().flat_map(|row| record(row))));
}

#[test]
fn threads_stops_and_extensions_change_no_file() {
    let here = Scratch::new();
    here.text("trees --max-n 600 --threads 1 --out once");
    here.text("trees --max-n 600 --threads 3 --out threads");
    assert_eq!(here.files("threads"), here.files("once"));

    for max_n in [1, 31, 255, 256, 300] {
        here.text(&format!("trees --max-n {max_n} --out steps"));
    }
    here.fails(75, "trees --max-n 600 --threads 1 --time-limit 0s --out steps", "resume");
    let status = here.json("status steps --json");
    assert_eq!((&status["max_n"], &status["complete"]), (&json!(511), &json!(false)));
    here.text("trees --max-n 600 --out steps");
    here.text("trees --max-n 100 --out steps");
    assert_eq!(here.files("steps"), here.files("once"));
    assert!(here.text("status steps").contains("600 (complete)"));
}

#[test]
fn a_killed_or_interrupted_sweep_resumes_to_the_same_files() {
    let here = Scratch::new();
    let job = |max_n| format!("trees --max-n {max_n} --family tB --threads 1 --checkpoint-every 0s --out run");
    for (signal, status) in [(Signal::KILL, None), (Signal::TERM, Some(75))] {
        // The goal is far enough off that the signal always comes first.
        let mut child = here.start(&job(60_000), "run", here.committed("run"));
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().code(), status);
        here.text("verify run");
    }
    let max_n = here.committed("run") + 100;
    here.text(&job(max_n));
    here.text(&format!("trees --max-n {max_n} --family tB --out once"));
    assert_eq!(here.files("run"), here.files("once"));
}

#[cfg(feature = "mpi")]
#[test]
fn ranks_change_no_file() {
    let here = Scratch::new();
    let launch =
        |ranks, words: &str| String::from_utf8(crate::scratch::expect(0, &mut here.mpirun(ranks, words)).0).unwrap();
    here.text("trees --max-n 600 --out alone");
    for ranks in 1..=3 {
        launch(ranks, &format!("trees --max-n 600 --threads 1 --out on{ranks}"));
        assert_eq!(here.files(&format!("on{ranks}")), here.files("alone"), "{ranks} ranks");
    }
    launch(2, "trees --max-n 300 --threads 2 --out mixed");
    launch(3, "trees --max-n 600 --threads 1 --out mixed");
    assert_eq!(here.files("mixed"), here.files("alone"));
    assert_eq!(launch(2, "verify mixed --recompute").matches("ok: ").count(), 1);
}

#[test]
fn the_naive_engine_writes_the_same_tables() {
    let here = Scratch::new();
    here.text("trees --max-n 70 --family all --engine naive --out naive");
    assert!(here.text("verify naive --recompute").contains("a new sweep gives the same values"));

    // The sweep can go on from there, though it finds no checkpoint.
    here.text("trees --max-n 90 --family all --out naive");
    here.text("trees --max-n 90 --family all --out fast");
    assert_eq!(here.files("naive"), here.files("fast"));
}

#[test]
fn damage_is_found() {
    let here = Scratch::new();
    here.text("trees --max-n 260 --family B --out run");
    let flip = |name: &str| {
        let mut bytes = fs::read(here.path(name)).unwrap();
        bytes[20] ^= 1;
        fs::write(here.path(name), bytes).unwrap();
    };

    flip("run/checkpoint/runs-00260.zst");
    here.fails(1, "verify run", "runs-00260.zst is damaged");
    here.fails(0, "trees --max-n 261 --family B --out run", "its work is done again");
    here.text("verify run --recompute");

    flip("run/tables/n00000-00255.zst");
    for words in ["verify run", "audit run", "export run --format csv", "trees --max-n 300 --family B --out run"] {
        here.fails(1, words, "n00000-00255.zst is damaged");
    }
    // Other shards are not read.
    here.text("verify run --recompute --range 257..260");
    assert!(here.text("export run --format csv --range 256..").contains("\nB,256,1,254\n"));
}

#[test]
fn wrong_values_with_right_hashes_are_found_by_recomputing() {
    let here = Scratch::new();
    here.text("trees --max-n 20 --family B_R --out run");
    // Pass the table off as another of the same size.
    let path = here.path("run/manifest.json");
    let mut manifest: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    manifest["state"]["families"] = json!(["B_B"]);
    manifest.as_object_mut().unwrap().remove("checksum");
    manifest.sort_all_objects();
    manifest["checksum"] = blake3::hash(manifest.to_string().as_bytes()).to_string().into();
    fs::write(path, manifest.to_string()).unwrap();

    here.text("verify run");
    here.fails(1, "verify run --recompute", "it has B_B(3,1) = 0, but a new sweep gives 3");
    here.fails(1, "audit run", "has a counterexample");
}

#[test]
fn the_published_results_are_what_their_job_makes() {
    let (here, root) = (Scratch::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let results = root.join("results/trees-2000");
    fs::copy(results.join("job.toml"), here.path("job.toml")).unwrap();
    assert_eq!(fs::read(here.path("job.toml")).unwrap(), fs::read(root.join("jobs/trees-2000.toml")).unwrap());
    std::os::unix::fs::symlink(&results, here.path("results")).unwrap();

    here.text("run job.toml --out run");
    let values = |run| blake3::hash(&here.expect(0, &format!("export {run} --format u16le")).0);
    assert_eq!(values("run"), values("results"));
    assert_eq!(here.text("audit run"), fs::read_to_string(results.join("audit.txt")).unwrap());
}

#[test]
fn the_audit_names_each_clause_in_json() {
    let here = Scratch::new();
    here.text("trees --max-n 30 --family B_B_tB,P --out run");
    let audit = here.json("audit run --json");
    let conflict = json!({ "count": 1, "smallest": { "n": 4, "i": 2, "value": 3, "claims": [[2, 3], [4, 2]] } });
    assert_eq!(audit["printed"][0]["conflicts"], conflict);
    assert_eq!(audit["printed"][0]["clauses"][3]["wrong"], conflict);
    assert_eq!(audit["corrected"][0]["agree"], 225);
}

#[test]
fn a_tree_plays_as_its_edge_list_does() {
    let here = Scratch::new();
    let edges = "source,target\r\nv0,v1\r\nv1,v2\r\nv2,v3\r\nv3,v4\r\nv2,u\r\nv2,w\r\nv0 = blue\r\nu = red\r\n";
    fs::write(here.path("tree.csv"), edges).unwrap();
    assert_eq!(here.json("move --tree B_tR 5 2 --json"), here.json("move --graph tree.csv --colors 2 --json"));
    assert!(
        here.text("move --tree B_tR 9 3").ends_with("so the player to move wins\nwinning moves:\n  paint v8 blue\n")
    );
    assert!(here.text("move --tree tB 17 4").ends_with("value 0: a P-position, so the player to move loses\n"));
    assert_eq!(here.json("move --tree P_B 7 --json")["value"], 7);
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let here = Scratch::new();
    here.text("trees --max-n 10 --family S_B --out run");
    fs::write(here.path("improper"), "a b\na = red\nb = red\n").unwrap();
    fs::write(here.path("long"), String::from_iter((0..200).map(|v| format!("{v} {}\n", v + 1)))).unwrap();
    for (words, cause) in [
        ("trees --max-n 65001 --out new", "past the limit of 65000"),
        ("trees --max-n 1e4 --engine naive --out new", "past the limit of 5000"),
        ("trees --max-n 0 --out new", "at least 1"),
        ("trees --max-n 9 --family tR --out new", "no tree family `tR`"),
        ("trees --max-n 20 --out run", "give --family S_B"),
        ("export run --format csv --family T", "no table for T"),
        ("export run --format csv --range 5..12", "past the end"),
        ("export run --format bfile", "as csv or npy"),
        ("audit run", "no family that has a closed form"),
        ("audit new", "does not exist"),
        ("move --tree T 9 6", "i must be from 1 to 5"),
        ("move --tree T 4 1", "n must be at least 5"),
        ("move --tree T 9", "FAMILY N I"),
        ("move --tree T nine 1", "cannot take `nine`"),
        ("move --tree P 9 1", "leave i out"),
        ("move --tree T 1e6 1", "past the limit"),
        ("move --graph improper", "precolouring is improper"),
        ("move --graph long", "too large to search"),
        ("move --graph long --colors 0", "from 1 to 64"),
        ("move --graph missing", "cannot read missing"),
    ] {
        here.fails(2, words, cause);
    }
    assert!(!here.path("new").exists());
}
