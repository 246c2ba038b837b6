//! Puts the figures into `docs/performance.md`, and the chart beside it.

use std::fs;

use anyhow::{Context, Result};

use crate::chart::Chart;
use crate::host;
use crate::sections::all_rows;
use crate::table::Measured;

/// Replaces what stands between `<!-- name -->` and the next `<!-- end -->`.
pub fn replace(name: &str, text: &str) -> Result<()> {
    const END: &str = "<!-- end -->";
    let (path, start) = (
        host::root().join("docs/performance.md"),
        format!("<!-- {name} -->"),
    );
    let page = fs::read_to_string(&path).with_context(|| format!("cannot read {path:?}"))?;
    let parts = page.split_once(&start);
    let parts = parts.and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
    let (before, after) = parts.with_context(|| format!("{path:?} has no {start} .. {END}"))?;
    let text = text.trim_end();
    Ok(fs::write(
        path,
        format!("{before}{start}\n\n{text}\n\n{END}{after}"),
    )?)
}

/// Draws the headlines, unless `rows` lacks one.
pub fn draw(rows: &[Measured]) -> Result<()> {
    let panels = rows
        .iter()
        .filter_map(|one| Some((one.row.headline.as_deref()?, one)));
    let chart = Chart(panels.collect());
    if chart.0.len() == all_rows().filter(|row| row.headline.is_some()).count() {
        fs::write(host::root().join("docs/performance.svg"), chart.to_string())?;
    }
    Ok(())
}
