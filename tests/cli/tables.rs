//! The field's tables, `--values`, near periods and saved charts, each against a plain pass over the exported values.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;

use serde_json::json;

use crate::scratch::{Scratch, published, repository};

fn csv(header: &str, rows: impl IntoIterator<Item = String>) -> String {
    [header.to_owned()].into_iter().chain(rows).map(|line| line + "\n").collect()
}

/// The lines of a table of heaps, as `[heap, value]`.
fn pairs(table: &str) -> Vec<[u64; 2]> {
    let pair = |line: &str| line.split_once(',').map(|(heap, value)| [heap, value].map(|cell| cell.parse().unwrap()));
    table.strip_prefix("n,value\n").unwrap().lines().map(|line| pair(line).unwrap()).collect()
}

/// Whether a heap with a value is rare, by the mask that `status` gives.
fn rarity(here: &Scratch, run: &str) -> impl Fn(usize, u16) -> bool + use<> {
    let status = here.json(&format!("status {run} --json"));
    let (mask, parity) = (status["mask"].as_u64().unwrap() as u16, status["mask_heap_parity"].as_u64());
    move |heap, value| {
        let flip = parity.map_or(0, |take| heap as u64 + take);
        (u64::from((value & mask).count_ones()) + flip).is_multiple_of(2)
    }
}

fn assert_tables_equal_a_plain_pass(here: &Scratch, run: &str, values: &[u16], heaps: Range<usize>) {
    let export = |what: &str| here.text(&format!("export {run} {what} --range {heaps:?}"));
    let assert_lists = |what: &str, is_listed: &dyn Fn(usize, u16) -> bool| {
        let listed = heaps.clone().filter(|&heap| is_listed(heap, values[heap]));
        let plain = csv("n,value", listed.map(|heap| format!("{heap},{}", values[heap])));
        assert!(export(what) == plain, "{run} {what} {heaps:?}");
    };
    let (mut counts, mut firsts) = (BTreeMap::new(), BTreeMap::new());
    for (heap, &value) in values.iter().enumerate() {
        firsts.entry(value).or_insert(heap);
        if heaps.contains(&heap) {
            let (count, _, last) = counts.entry(value).or_insert((0, heap, heap));
            (*count, *last) = (*count + 1, heap);
        }
    }
    let rows = counts.iter().map(|(value, (count, first, last))| format!("{value},{count},{first},{last}"));
    assert_eq!(export("--table counts"), csv("value,count,first,last", rows), "{run} {heaps:?}");

    let (largest, is_rare) = (*firsts.keys().last().unwrap(), rarity(here, run));
    assert_lists("--table records", &|heap, value| firsts[&value] == heap && values[..heap].iter().all(|&v| v < value));
    assert_lists("--table rare", &is_rare);
    assert_lists("--table rare --values 3..9", &|heap, value| is_rare(heap, value) && (3..9).contains(&value));
    assert_lists("--table zeros", &|_, value| value == 0);
    for wanted in [2..3, largest - 3..largest, largest..largest + 1, largest + 1..u16::MAX, 0..largest] {
        assert_lists(&format!("--values {wanted:?}"), &|_, value| wanted.contains(&value));
    }
}

#[test]
fn tables_of_new_runs_equal_a_plain_pass() {
    let here = Scratch::new();
    // A sparse space, one that the heap's parity joins, and a period.
    for (game, flags) in [
        ("0.161", "--heaps 3200000 --history 2^20 --restart-every 2^20 --keep restart-points"),
        ("0.106", "--heaps 50000"),
        ("kayles", "--heaps 4200000 --history 2^20"),
    ] {
        here.text(&format!("sieve {game} {flags} --out {game}"));
        let values = here.values(game);
        for heaps in [0..values.len(), values.len() / 4..values.len() / 3, 7..7] {
            assert_tables_equal_a_plain_pass(&here, game, &values, heaps);
        }
    }
}

#[test]
fn tables_of_released_runs_equal_a_plain_pass() {
    let here = Scratch::new();
    for run in ["sieve", "restart-points"] {
        here.copy(&repository("tests/data/format-1").join(run), run);
        let (values, files) = (here.values(run), here.files(run));
        for heaps in [0..values.len(), values.len() - 900..values.len() - 5] {
            assert_tables_equal_a_plain_pass(&here, run, &values, heaps);
        }
        assert_near_periods_equal_a_plain_pass(&here, run, &values, values.len().saturating_sub(3000)..values.len());
        assert_eq!(here.files(run), files);
    }
}

#[test]
fn counts_read_only_for_the_ends_that_an_older_run_lacks() {
    let here = Scratch::new();
    let job = |heaps: u32, run: &str| here.text(&format!("sieve 0.161 --heaps {heaps} --history 2^20 --out {run}"));
    let forget_ends = |run: &str| {
        here.forge(run, |manifest| drop(manifest["state"]["tally"].as_object_mut().unwrap().remove("ends").unwrap()));
    };
    job(3_200_000, "new");
    here.copy(&here.path("new"), "old");
    forget_ends("old");
    job(1_100_000, "extended");
    forget_ends("extended");
    job(3_200_000, "extended");
    here.text("verify extended");

    let counts = |words: &str| here.text(&format!("export {words} --table counts"));
    let (table, bfile) = (counts("new"), counts("new --format bfile"));
    assert_eq!([counts("old"), counts("extended")], [table.clone(), table.clone()]);
    for run in ["new", "old"] {
        fs::remove_dir_all(here.path(run).join("shards")).unwrap();
    }
    assert_eq!((counts("new"), counts("old --format bfile")), (table, bfile));
    assert_eq!(counts("old --values 0..1"), counts("new --values 0..1"));
    here.fails(1, "export old --table counts", "shards");

    here.forge("extended", |manifest| manifest["state"]["tally"]["ends"][0][1] = json!(3_000_000));
    here.fails(1, "verify extended", "statistics");
}

#[test]
fn kayles_has_its_14_exceptions_and_dawsons_kayles_its_period_of_34() {
    let here = Scratch::new();
    here.text("sieve kayles --heaps 200 --out kayles");
    let grid = here.text("export kayles --table period");
    let lines = Vec::from_iter(grid.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")));
    assert_eq!(lines[..2], ["n | 0 1 2 3 4 5 6 7 8 9 10 11", "0 | 0* 1 2 3* 1 4 3* 2 1 4* 2 6*"]);
    assert_eq!(lines[7..], ["72 | 4 1 2 8 1 4 7 2 1 8 2 7"]);
    let verdict = here.text("period kayles");
    assert!(verdict.contains(&grid) && verdict.contains("14 exceptions") && grid.matches('*').count() == 14);
    assert_eq!(here.text("export kayles --table period --format latex").matches("\\textbf").count(), 14);
    assert_eq!(here.text("export kayles --table period --range 58..61").matches('*').count(), 2);

    here.text("sieve 0.07 --heaps 200 --out dawson");
    let kayles = vec![0, 3, 6, 9, 11, 15, 18, 21, 22, 28, 34, 39, 57, 70];
    for (run, exceptions, period) in
        [("kayles", kayles, 72..84), ("dawson", vec![0, 1, 15, 17, 18, 32, 35, 52], 68..102)]
    {
        let values = here.values(run);
        let rows = exceptions.into_iter().map(|heap| (heap, "exception")).chain(period.map(|heap| (heap, "period")));
        let plain = csv("n,value,kind", rows.map(|(heap, kind): (usize, _)| format!("{heap},{},{kind}", values[heap])));
        assert_eq!(here.text(&format!("export {run} --table period --format csv")), plain);
    }
}

#[test]
fn every_table_compiles_as_latex_and_fits_the_page() {
    let here = Scratch::new();
    if here.command("latex", "--version").output().is_err() {
        assert!(std::env::var_os("CI").is_none(), "this test needs `latex`, which is in Debian's texlive-latex-base");
        return eprintln!("SKIPPED: `latex` is not installed");
    }
    for job in ["sieve --heaps 5000 --out run", "sieve 0.07 --heaps 200 --out dawson", "trees --max-n 50 --out trees"] {
        here.text(job);
    }
    here.text("census 0.?? --heaps 500 --out census");
    here.copy(&repository("results/grundy-2p35"), "archive");
    let mut exports = vec!["run --table depth", "run --values 999..", "run --range ..500", "dawson --table period"];
    exports.extend(["trees --family B_R_tB,tB", "trees --family B --values 0..1 --range 9..20", "census"]);
    exports.extend(["archive --table counts", "archive --table records", "archive --table rare"]);
    exports.extend(["archive --table zeros", "archive --table summary"]);
    let tables = String::from_iter(exports.iter().map(|words| here.text(&format!("export {words} --format latex"))));
    assert!(tables.contains("297 & 1 & 21544358589 & 21544358589 \\\\") && tables.contains("B\\_R\\_tB"));

    let paper = format!("\\documentclass{{article}}\n\\begin{{document}}\n{tables}\\end{{document}}\n");
    fs::write(here.path("paper.tex"), paper).unwrap();
    let latex = here.command("latex", "-halt-on-error -interaction=nonstopmode paper.tex").output().unwrap();
    let log = String::from_utf8_lossy(&latex.stdout);
    assert!(latex.status.success() && !log.contains("Overfull"), "{log}");
}

#[test]
fn the_report_of_a_census_has_its_open_games_first() {
    let here = Scratch::new();
    here.text("census 0.77 0.6 --heaps 500 --out census");
    let page = here.text("report census");
    assert!(page.find("<td>0.6</td>").unwrap() < page.find("<td>0.77</td>").unwrap());
}

#[test]
fn grundys_game_has_the_published_tables() {
    let (here, published) = (Scratch::new(), published());
    here.text("sieve --heaps 2^20 --out run");
    let zeros = pairs(&here.text("export run --table zeros"));
    assert_eq!(json!(Vec::from_iter(zeros.iter().map(|[heap, _]| heap))), published["zeros"]);
    let records = published["records"].as_array().unwrap().iter().filter(|record| record[0].as_u64() < Some(1 << 20));
    assert_eq!(json!(pairs(&here.text("export run --table records"))), json!(Vec::from_iter(records)));
    let rare = pairs(&here.text("export run --table rare"));
    assert_eq!((rare.len(), rare.last()), (1274, Some(&[82_860, 108])));

    let bfile = |what: &str| here.text(&format!("export run {what} --format bfile"));
    assert!(
        bfile("--table zeros").starts_with("1 0\n2 1\n3 2\n4 4\n") && bfile("--table zeros").ends_with("42 1222\n")
    );
    assert!(bfile("--table records").starts_with("1 0\n2 3\n3 5\n4 13\n"));
    assert_eq!(bfile("--table zeros --range 10..24"), "6 10\n7 20\n8 23\n");
    assert_eq!(bfile("--table records --values 3..5"), "4 13\n5 18\n");
    assert_eq!(bfile("--values 2..3 --range 6..15"), "2 8\n3 11\n4 14\n");
    assert_eq!(bfile("--table counts --range 18..21"), "0 1\n1 0\n2 0\n3 1\n4 1\n");
}

#[test]
fn depths_equal_a_plain_search() {
    let here = Scratch::new();
    here.text("sieve --heaps 2^20 --out run");
    let (values, is_rare) = (here.values("run"), rarity(&here, "run"));
    let depth = |heap: usize| {
        let witness = |value| (1..heap.div_ceil(2)).find(|&part| values[part] ^ values[heap - part] == value).unwrap();
        (0..values[heap]).filter(|&value| is_rare(heap, value)).map(witness).max().unwrap_or(0)
    };
    for heaps in [0..3000, 762_000..764_000] {
        let depths = Vec::from_iter(heaps.clone().map(depth));
        let lines: String = heaps.clone().zip(&depths).map(|(heap, depth)| format!("{heap} {depth}\n")).collect();
        assert!(here.text(&format!("export run --table depth --format bfile --range {heaps:?}")) == lines);

        let ends = (heaps.start + 1..=heaps.end).filter(|&end| end.is_power_of_two() || end == heaps.end);
        let rows = ends.map(|end| {
            let depths = &depths[..end - heaps.start];
            let (mean, max) = (depths.iter().sum::<usize>() as f64 / depths.len() as f64, depths.iter().max().unwrap());
            format!("{end},{mean:.3},{max},{}", heaps.start + depths.iter().position(|depth| depth == max).unwrap())
        });
        assert_eq!(
            here.text(&format!("export run --table depth --range {heaps:?}")),
            csv("below,mean,max,max_heap", rows)
        );
    }
    // Several tasks make these.
    let lines = here.text("export run --table depth --format bfile --range 200000..500000");
    assert!(
        lines.lines().step_by(997).eq((200_000..500_000).step_by(997).map(|heap| format!("{heap} {}", depth(heap))))
    );
}

#[test]
#[ignore = "takes a minute"]
fn grundys_game_to_2p26_has_the_published_rare_heaps_and_depth() {
    let here = Scratch::new();
    here.text("sieve --heaps 2^26 --out run");
    let rare = pairs(&here.text("export run --table rare"));
    assert_eq!((rare.len(), json!(rare[1274..])), (1287, published()["late_rare"].clone()));
    // From the rerun of Flammenkamp's tables at https://github.com/sen-ltd/grundys-game.
    let table = here.text("export run --table depth");
    let cells = Vec::from_iter(table.lines().last().unwrap().split(','));
    assert_eq!(format!("{:.1}", cells[1].parse::<f64>().unwrap()), "3126.5");
    assert_eq!([cells[0], cells[2], cells[3]], ["67108864", "7250049", "47342435"]);
}

fn assert_near_periods_equal_a_plain_pass(here: &Scratch, run: &str, values: &[u16], heaps: Range<usize>) {
    let (found, values) = (here.json(&format!("period {run} --near --range {heaps:?} --json")), &values[heaps]);
    let repeats = |lag: usize| values.iter().zip(&values[lag..]).filter(|(earlier, later)| earlier == later).count();
    let mut plain =
        Vec::from_iter((1..=values.len() / 2).map(|lag| (lag, repeats(lag) as f64 / (values.len() - lag) as f64)));
    plain.sort_by(|one, other| other.1.total_cmp(&one.1));
    let near = found["near"].as_array().unwrap();
    assert_eq!(near.len(), plain.len().min(20));
    for (near, (lag, share)) in near.iter().zip(plain) {
        assert!(near["lag"] == lag && (near["share"].as_f64().unwrap() - share).abs() < 1e-12, "{near} {lag} {share}");
    }
}

#[test]
fn near_periods_equal_a_plain_pass_and_are_no_verdict() {
    let here = Scratch::new();
    here.text("sieve --heaps 60000 --out run");
    let values = here.values("run");
    for heaps in [0..60_000, 1234..20_001, 5..7, 5..6, 5..5] {
        assert_near_periods_equal_a_plain_pass(&here, "run", &values, heaps);
    }
    let (text, found) = (here.text("period run --near"), here.json("period run --near --json"));
    assert!(text.contains("A statistic, not a verdict") && text.contains("from 0 to 59999"), "{text}");
    assert!(found.get("verdict").is_none() && found["range"] == json!({ "start": 0, "end": 60_000 }));
    assert!(here.text("report run").contains(&format!("<tr><td>{}</td>", found["near"][0]["lag"])));
}

#[test]
fn the_charts_of_a_report_can_be_saved() {
    let here = Scratch::new();
    here.text("sieve --heaps 5000 --out run");
    assert_eq!(here.text("report run --svg paper/figures"), "");
    let (page, charts) = (here.text("report run"), here.files("paper/figures"));
    assert!(charts.len() == page.matches("<svg").count() && charts.contains_key("rare-heaps.svg"), "{charts:?}");
    for name in charts.keys() {
        let svg = fs::read_to_string(here.path("paper/figures").join(name)).unwrap();
        assert!(svg.starts_with("<svg") && svg.contains("xmlns=\"http://www.w3.org/2000/svg\"") && page.contains(&svg));
    }
}

#[test]
fn a_table_that_a_run_cannot_have_is_refused_with_the_reason() {
    let here = Scratch::new();
    for job in ["sieve --heaps 999 --out run", "sieve 0.0 --heaps 99 --out dense", "trees --max-n 9 --out trees"] {
        here.text(job);
    }
    here.text("census 0.77 --heaps 99 --out census");
    for (words, cause) in [
        ("export run", "--format"),
        ("export run --table zeros --format npy", "csv or bfile"),
        ("export run --values 1.. --format u16le", "csv or bfile"),
        ("export run --values 5", "A..B"),
        ("export run --table depth --values 1..", "leave out --values"),
        ("export run --table counts --range ..1000", "past the end"),
        ("export run --format grid", "for tree tables"),
        ("export run --table rare --values 1..2 --format bfile", "gaps"),
        ("export run --table period", "no period of grundy is proved"),
        ("export run --table summary --format bfile", "no sequence"),
        ("export dense --table rare", "no sparse space"),
        ("export dense --table depth", "no sparse space"),
        ("export trees --table zeros", "not a `trees` run"),
        ("export census --values 1..", "not a `census` run"),
        ("period run --range ..9", "--near"),
        ("period run --near --range ..1000", "past the end"),
    ] {
        here.fails(2, words, cause);
    }
}

#[test]
#[cfg(feature = "mpi")]
fn ranks_give_the_tables_of_one_process() {
    let here = Scratch::new();
    here.text("sieve 0.161 --heaps 3200000 --history 2^20 --restart-every 2^20 --keep restart-points --out run");
    for what in ["--table records", "--table counts", "--table depth --range 2^20..1.7e6", "--values 60.."] {
        let words = format!("export run {what}");
        assert!(crate::scratch::expect(0, &mut here.mpirun(2, &words)).0 == here.expect(0, &words).0, "{what}");
    }
}
