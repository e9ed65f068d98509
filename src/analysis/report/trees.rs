//! The report of a tree sweep.

use super::chart::Axis::Linear;
use super::chart::{Marks, draw};
use super::page::Page;
use crate::Result;
use crate::analysis::audit::Audit;
use crate::store::tables::Tables;

/// The most cells along a side of a heat map.
const SIDE: usize = 90;
/// The audit reads every case, so a report's stops here.
const LAST_AUDITED: usize = 2000;

pub fn trees(tables: &Tables) -> Result<Page> {
    let (families, max_n) = (&tables.state.families, tables.state.max_n);
    let mut page = Page::new(&format!("The 2-colouring game on trees, to n = {max_n}"));
    // Values alternate with parity, so an even step would show half the story.
    let step = max_n.div_ceil(SIDE) | 1;
    let sampled = if step > 1 { format!(" One n and one i in {step} are shown.") } else { String::new() };
    page.lead(&format!(
        "Each map shows a family's values over (n, i), from dark for 0 to yellow for its largest.{sampled}"
    ));

    let mut cases = vec![Vec::new(); families.len()];
    for n in tables.rows().step_by(step) {
        for blocks in tables.read(families, n..n + 1) {
            cases.iter_mut().zip(blocks?).for_each(|(cases, block)| cases.extend(block.cases().step_by(step)));
        }
    }
    for (family, cases) in families.iter().zip(cases) {
        let largest = cases.iter().map(|&(.., value)| value).max().unwrap_or(0);
        let (places, shades) = cases
            .iter()
            .map(|&(n, i, value)| ((n as f64, i as f64), f64::from(value) / f64::from(largest.max(1))))
            .unzip();
        let chart = draw(Linear("n"), Linear("i"), &[Marks::Cells(places, step as f64, shades)])?;
        page.figure(family.name(), &format!("The largest value shown is {largest}."), chart);
    }
    if let Some(audit) = Audit::of(tables, max_n.min(LAST_AUDITED))? {
        page.listing("Audit", &audit.to_string());
    }
    Ok(page)
}
