//! Many games in one table.

use std::fs;

use crate::scratch::Scratch;

#[test]
fn a_census_that_is_stopped_and_extended_ends_as_an_unbroken_one() {
    let here = Scratch::new();
    here.text("census 0.?? --heaps 3000 --out whole");
    here.text("census 0.0? --heaps 500 --out parts");
    here.expect(75, "census 0.?? --heaps 3000 --time-limit 0 --threads 1 --out parts");
    assert_eq!(here.json("status parts --json")["complete"], false);
    here.text("census 0.?? --heaps 3000 --out parts");
    here.text("census 0.77 --heaps 100 --out parts");
    assert_eq!(here.files("parts"), here.files("whole"));

    let table = here.text("export whole --format csv");
    assert_eq!(table.lines().count(), 65);
    assert!(table.starts_with("game,verdict,preperiod,period,bound,max_value,mask,"));
    assert!(table.contains("\n0.77,proved,71,12,,8,") && table.contains("\n0.6,excluded,,,29"));
}

#[test]
fn games_come_from_a_file_or_a_job_as_from_the_command_line() {
    let here = Scratch::new();
    here.text("census kayles .07 4.0 --heaps 500 --out typed");
    fs::write(here.path("games.csv"), "\u{FEFF}game;note\r\n0.77;Kayles\r\n0.07;\r\n4.0;\r\n").unwrap();
    here.text("census games.csv --heaps 500 --out listed");
    fs::write(here.path("job.toml"), "job = 'census'\ngames = ['kayles', 0.07, 4.0]\nheaps = 500\nout = 'job'")
        .unwrap();
    here.text("run job.toml");
    assert_eq!(here.files("listed"), here.files("typed"));
    assert_eq!(here.files("job"), here.files("typed"));
}

#[test]
fn recomputing_finds_a_wrong_row() {
    let here = Scratch::new();
    here.text("census 0.6 0.77 --heaps 2000 --out run");
    here.text("verify run --recompute");
    here.forge("run", |manifest| manifest["state"]["rows"][1]["finding"]["verdict"]["proved"]["period"] = 24.into());
    here.fails(1, "verify run --recompute", "the row of 0.77 is wrong");
}
