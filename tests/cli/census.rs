//! Many games in one table.

use std::fs;

use crate::scratch::{Scratch, repository};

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

#[test]
fn the_committed_census_is_whole_and_agrees_with_the_published_periods() {
    let here = Scratch::new();
    here.copy(&repository("results/census"), "run");
    assert_eq!(fs::read(here.path("run/job.toml")).unwrap(), fs::read(repository("jobs/census.toml")).unwrap());
    assert!(here.expect(0, "run run/job.toml --out run").1.contains("1024 games"));
    let table = here.text("export run --format csv");
    assert_eq!(table, fs::read_to_string(repository("results/census/census.csv")).unwrap());

    let mut proved = 0;
    for published in include_str!("../data/octal-periods.csv").lines().map(|line| Vec::from_iter(line.split(','))) {
        let mut rows = table.lines().skip(1).map(|line| Vec::from_iter(line.split(',')));
        let Some(row) = rows.find(|row| row[0] == published[0]) else { continue };
        let number = |field: &str| field.parse::<u64>().unwrap();
        if row[1] == "excluded" {
            assert!(number(row[4]) < number(published[1]) + number(published[2]), "{row:?}");
        } else {
            assert_eq!(row[2..4], published[1..3], "{row:?}");
            proved += 1;
        }
    }
    assert!(proved > 60);
}
