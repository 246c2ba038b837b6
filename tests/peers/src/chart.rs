//! Draws the headline rows as bars, in SVG.

use std::fmt::{self, Display};

use crate::plan::Class;
use crate::table::{Measured, Quantity, Rounded};

/// Grey and blue that stand out from both a white page and a black one.
const STYLE: &str = "\
text { font: 13px system-ui, sans-serif; fill: #768390 }
rect { fill: #768390; opacity: 0.6 }
.ours * { fill: #2f81f7; opacity: 1; font-weight: 600 }
.title { font-size: 14px; font-weight: 600 }";

const COLUMNS: usize = 2;
/// Ourselves and the best peers.
const BARS: usize = 4;
const LINE: usize = 22;
const PANEL: (usize, usize) = (440, (BARS + 2) * LINE);
/// Where a bar starts, and how long the longest is.
const BAR: (f64, f64) = (125.0, 235.0);

/// A panel for each row, under its title. Each has a scale of its own, from zero.
pub struct Chart<'a>(pub Vec<(&'a str, &'a Measured)>);

impl Display for Chart<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (width, height) = (COLUMNS * PANEL.0, self.0.len().div_ceil(COLUMNS) * PANEL.1);
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img">
<title>What counters and its fastest peers cost. Shorter is better.</title>
<style>
{STYLE}
</style>"#
        )?;
        for (index, &(title, measured)) in self.0.iter().enumerate() {
            let (x, y) = (index % COLUMNS * PANEL.0, index / COLUMNS * PANEL.1);
            writeln!(f, r#"<g transform="translate({x} {y})">"#)?;
            panel(f, title, measured)?;
            writeln!(f, "</g>")?;
        }
        writeln!(f, "</svg>")
    }
}

fn panel(f: &mut fmt::Formatter<'_>, title: &str, measured: &Measured) -> fmt::Result {
    let mut scores = measured.scores();
    scores.retain(|score| matches!(score.class, Class::Ours | Class::Peer));
    scores.sort_by_key(|score| score.class != Class::Ours);
    scores.truncate(BARS);
    let longest = scores.iter().map(|score| score.value).fold(0.0, f64::max);

    writeln!(f, r#"<text class="title" x="4" y="{LINE}">{title}</text>"#)?;
    for (index, score) in scores.iter().enumerate() {
        let (name, value) = (score.name, Quantity(score.value, measured.row.unit));
        let (class, label) = match measured.lead_over(Class::Peer) {
            Some(lead) if score.class == Class::Ours => {
                ("ours", format!("{value}, {}x as fast", Rounded(lead)))
            }
            _ => ("peer", value.to_string()),
        };
        let (y, length) = ((index + 2) * LINE, (BAR.1 * score.value / longest).max(1.0));
        let (before, start, after) = (BAR.0 - 8.0, BAR.0, BAR.0 + length + 6.0);
        writeln!(
            f,
            r#"<g class="{class}" transform="translate(0 {y})"><text x="{before}" text-anchor="end">{name}</text><rect x="{start}" y="-12" width="{length:.1}" height="15" rx="2"/><text x="{after:.1}">{label}</text></g>"#
        )?;
    }
    Ok(())
}
