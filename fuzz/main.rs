//! Fuzzes every parser that we wrote: `scripts/fuzz.sh SECONDS`. An input's first byte picks the parser.
//!
//! The parsers are private to the crate, so their sources are compiled in here.
#![no_main]
#![allow(unused, missing_docs)]

#[path = "../src/cluster/mod.rs"]
mod cluster;
#[path = "../src/error.rs"]
mod error;
#[path = "../src/game/mod.rs"]
mod game;
#[path = "../src/cli/game_list.rs"]
mod game_list;
#[path = "../src/cli/numbers.rs"]
mod numbers;
#[path = "../src/ranges.rs"]
mod ranges;
#[path = "../src/sieve/mod.rs"]
mod sieve;
#[path = "../src/store/mod.rs"]
mod store;
#[path = "../src/cli/text_file.rs"]
mod text_file;
#[path = "../src/trees/mod.rs"]
mod trees;

use std::path::Path;
use std::sync::LazyLock;
use std::{eprintln as note, fs};

use error::{Error, Result};
use store::tables::{Tables, TreeState};
use store::{Dataset, Entry, Kind, Manifest};

static WORK: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&parser, bytes)) = input.split_first() else { return };
    let (text, dir) = (String::from_utf8_lossy(bytes), WORK.path());
    match parser {
        b'n' => {
            let _ = (numbers::span(&text), numbers::duration(&text));
            numbers::count(&text)
                .into_iter()
                .for_each(|count| assert_eq!(numbers::count(&count.to_string()), Ok(count)));
        }
        b'g' => {
            text.parse::<game::Game>().into_iter().for_each(|game| assert_eq!(game, game.to_string().parse().unwrap()))
        }
        b'l' => {
            fs::write(dir.join("list"), bytes).unwrap();
            let _ = game_list::read(&[dir.join("list").display().to_string()]);
        }
        b'e' => drop(game::colouring::EdgeList::parse(&text, 3)),
        b's' => drop(Dataset::of(dir, forged("sieve", "shards", bytes)).unwrap().read(0..1000)),
        b'r' => {
            let manifest = forged("restart-points", "restarts", &zstd::bulk::compress(bytes, 1).unwrap());
            let _ = Dataset::of(dir, manifest).unwrap().read(1 << 20..1_050_000);
        }
        b't' => {
            let tables = Tables::of(dir, &forged::<TreeState>("trees", "tables", bytes)).unwrap();
            tables.read(&tables.state.families, tables.rows()).for_each(drop);
        }
        b'm' => {
            let Ok(manifest) = serde_json::from_slice(bytes) else { return };
            let _ = Dataset::of(&fixture("sieve"), manifest).and_then(|dataset| dataset.tail(100));
        }
        _ => {}
    }
});

fn fixture(run: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/format-1").join(run)
}

/// A fixture's manifest, in which the last file of `folder` is now `bytes`, with a good hash.
fn forged<K: Kind>(run: &str, folder: &str, bytes: &[u8]) -> Manifest<K> {
    let mut manifest = Manifest::<K>::read(&fixture(run)).unwrap();
    let entry = manifest.files.iter_mut().rfind(|entry| entry.folder() == folder).unwrap();
    (entry.size, entry.blake3) = (bytes.len() as u64, blake3::hash(bytes).to_string());
    fs::create_dir_all(WORK.path().join(folder)).unwrap();
    fs::write(entry.path(WORK.path()), bytes).unwrap();
    manifest
}
