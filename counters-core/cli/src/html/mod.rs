//! Reports and comparisons as one offline web page.
//!
//! This side decides what is shown and words every number, so the page agrees with the text
//! report. The scripts in `assets` lay out tables and charts, and know nothing of counters.

mod cell;
mod charts;
mod comparison;
mod distributions;
mod page;
mod report;
mod tables;

use anyhow::Result;
use counters_core::render::{self, Document, escape};
use html_escape::encode_text;

use crate::diff::Diff;
use crate::{Limit, Recording};
use page::Page;

const STYLE: &str = include_str!("assets/page.css");
const SCRIPT: &str = concat!(
    include_str!("assets/dom.js"),
    include_str!("assets/table.js"),
    include_str!("assets/chart.js"),
    include_str!("assets/page.js"),
);

/// The page for the sum of the recording's runs. By default its tables have every row.
pub(crate) fn report(recording: &Recording, limit: Limit) -> Result<String> {
    let mut plain = render::report(recording.total(), limit);
    plain.notes = recording.notes();
    html(&report::page(recording, limit), &plain)
}

/// The page for a comparison. By default its tables have every row.
pub(crate) fn diff(diff: &Diff, title: String, limit: Limit) -> Result<String> {
    let page = comparison::page(diff, limit);
    html(&page, &diff.document(title, limit))
}

/// `plain` is for viewers that run no scripts, such as the preview of a mail program.
fn html(page: &Page, plain: &Document) -> Result<String> {
    // Only `<` can end a script element early, and JSON has it only inside strings.
    let data = serde_json::to_string(page)?.replace('<', "\\u003c");
    Ok(format!(
        include_str!("assets/page.html"),
        title = encode_text(&escape(&plain.title)),
        plain = encode_text(&plain.to_string()),
        style = STYLE,
        data = data,
        script = SCRIPT,
    ))
}
