//! The report of a `sieve` run. It draws on the statistics, the last values and samples, so its cost does not grow
//! with the run.

use indicatif::HumanCount;

use super::chart::Axis::{Linear, Log};
use super::chart::{BLUE, Marks, ORANGE, draw};
use super::page::Page;
use crate::Result;
use crate::analysis::spectrum::Spectrum;
use crate::game::Nimber;
use crate::sieve::Tally;
use crate::store::Dataset;

/// The last values, from which the spectrum is taken.
const TAIL: u64 = 1 << 22;
const RAW_VALUES: usize = 400;
const SAMPLES: u64 = 512;
/// More marks than this only make a chart heavy.
const MOST_MARKS: usize = 2000;

pub fn sieve(dataset: &Dataset) -> Result<Page> {
    let (game, tally, tail) = (dataset.game(), dataset.tally(), dataset.tail(TAIL)?);
    let name = if game.allows_equal_splits() { format!("The octal game {game}") } else { "Grundy's game".into() };
    let mut page = Page::new(&format!("{name}, {} proved values", HumanCount(tally.heaps)));
    page.lead(&format!("The verdict on a period is {}", dataset.period()?));
    page.text(&format!("A move: {}. The largest value is {}.", game.rules(), tally.largest()));
    if tally.heaps > 0 {
        statistics(&mut page, tally)?;
        let raw = &tail[tail.len().saturating_sub(RAW_VALUES)..];
        let caption =
            format!("The last {} values, from heap {}.", raw.len(), HumanCount(tally.heaps - raw.len() as u64));
        page.figure(
            "Raw values",
            &caption,
            draw(Linear("heap, from there"), Linear("value"), &[Marks::Dots(series(raw), BLUE)])?,
        );
        high_values(&mut page, dataset)?;
    }
    if let Some(spectrum) = Spectrum::of(&tail) {
        waves(&mut page, &spectrum, tail.len())?;
    }
    Ok(page)
}

fn statistics(page: &mut Page, tally: &Tally) -> Result<()> {
    let dots = |heaps: &[(u64, Nimber)]| {
        let shown = heaps.iter().rev().step_by(heaps.len().div_ceil(MOST_MARKS).max(1));
        shown.map(|&(heap, value)| (heap.max(1) as f64, f64::from(value))).collect()
    };
    let last = |heaps: &[(u64, Nimber)]| {
        heaps.last().map_or(String::new(), |(heap, value)| format!("The last is G({heap}) = {value}."))
    };
    let records = [Marks::Line(dots(&tally.records), BLUE), Marks::Dots(dots(&tally.records), BLUE)];
    let caption = format!("Heaps whose value exceeds all before it. {}", last(&tally.records));
    page.figure("Records", &caption, draw(Log("heap"), Linear("value"), &records)?);

    let counts = |rare: bool| {
        let is_rare = |parity: u64, value| tally.mask.is_some_and(|mask| !mask.is_common(parity, value));
        let count = |value, counts: &[u64; 2]| {
            (0..2).filter(|&parity| is_rare(parity, value) == rare).map(|parity| counts[parity as usize]).sum::<u64>()
        };
        let counts = (0..).zip(&tally.histogram).map(|(value, counts)| (f64::from(value), count(value, counts) as f64));
        counts.filter(|&(_, count)| count > 0.0).collect()
    };
    let caption =
        if tally.mask.is_some() { "Common values in blue, rare ones in orange." } else { "No mask makes values rare." };
    let histogram = [Marks::Stems(counts(false), BLUE), Marks::Stems(counts(true), ORANGE)];
    page.figure("Histogram", caption, draw(Linear("value"), Log("heaps"), &histogram)?);

    if let Some(mask) = tally.mask_bits() {
        let caption = format!("{} heaps are rare under the mask {mask:#x}. {}", tally.rare.len(), last(&tally.rare));
        page.figure(
            "Rare heaps",
            &caption,
            draw(Log("heap"), Linear("value"), &[Marks::Dots(dots(&tally.rare), ORANGE)])?,
        );
    }
    Ok(())
}

fn high_values(page: &mut Page, dataset: &Dataset) -> Result<()> {
    // High means among the top fiftieth of all the values.
    let above = dataset.tally().histogram.iter().rev().scan(0, |count, [even, odd]| {
        *count += even + odd;
        Some(*count)
    });
    let high = (dataset.tally().histogram.len()
        - above.take_while(|&count| count <= dataset.heaps() / 50).count().max(1)) as Nimber;
    let mut shares = Vec::new();
    dataset.sample(SAMPLES, |first, values| {
        shares.push((
            first as f64,
            100.0 * values.iter().filter(|&&value| value >= high).count() as f64 / values.len() as f64,
        ));
    })?;
    let caption = format!("The share of values of {high} or more, in {} windows sampled along the run.", shares.len());
    page.figure(
        "High values come and go",
        &caption,
        draw(Linear("heap"), Linear("per cent"), &[Marks::Line(shares, BLUE)])?,
    );
    Ok(())
}

fn waves(page: &mut Page, spectrum: &Spectrum, values: usize) -> Result<()> {
    let positive: Vec<_> = spectrum.power.iter().map(|&(frequency, share)| (frequency, share.max(1e-12))).collect();
    let caption = format!(
        "Of the last {} values. The strongest line is at {:.4} cycles a heap.",
        HumanCount(values as u64),
        spectrum.peak()
    );
    page.figure(
        "Spectrum",
        &caption,
        draw(Linear("cycles a heap"), Log("share of variance"), &[Marks::Line(peaks(&positive), BLUE)])?,
    );

    let slow = positive.iter().skip(1).take(MOST_MARKS).map(|&(frequency, share)| (1.0 / frequency, share)).collect();
    let chart = draw(Log("heaps a cycle"), Log("share of variance"), &[Marks::Line(slow, BLUE)])?;
    page.figure("Slow waves", "The low end of the spectrum, by length of wave.", chart);

    let lags = series(&spectrum.autocorrelation);
    let near = &lags[1..lags.len().min(120)];
    let chart = draw(
        Linear("lag"),
        Linear("correlation"),
        &[Marks::Line(near.to_vec(), BLUE), Marks::Dots(near.to_vec(), BLUE)],
    )?;
    page.figure("Autocorrelation", "Of values a few heaps apart.", chart);
    let chart = draw(Linear("lag"), Linear("correlation"), &[Marks::Line(peaks(&lags[1..]), BLUE)])?;
    page.figure("Autocorrelation at long lags", "The highest correlation near each lag.", chart);
    Ok(())
}

fn series<T: Copy + Into<f64>>(values: &[T]) -> Vec<(f64, f64)> {
    (0..).zip(values).map(|(at, &value)| (f64::from(at), value.into())).collect()
}

/// Thins a curve without losing its sharp lines.
fn peaks(curve: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let highest = |bin: &[(f64, f64)]| bin.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1));
    curve.chunks(curve.len().div_ceil(MOST_MARKS / 2)).filter_map(highest).collect()
}
