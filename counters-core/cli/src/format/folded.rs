//! The call tree as folded stacks: `outer;inner 1234`, in nanoseconds of self time.

use std::cmp::Reverse;
use std::fmt::Write;

use anyhow::{Result, ensure};
use counters_core::Snapshot;
use counters_core::render::{escape, units};
use counters_core::snapshot::Frame;

use crate::{Filter, Limit};

/// Every line repeats its ancestors, so the output of a deep tree grows with the depth squared.
const MAX_BYTES: usize = 1 << 30;

pub(super) fn render(snapshot: &Snapshot, filter: &Filter, limit: Limit) -> Result<String> {
    let frames = snapshot.tree();
    let labels: Vec<String> = frames.iter().map(label).collect();
    // Per frame, the length of its stack's text, with a `;` after each label.
    let mut ends: Vec<usize> = Vec::with_capacity(frames.len());
    for (frame, label) in frames.iter().zip(&labels) {
        ends.push(frame.parent.map_or(0, |parent| ends[parent]) + label.len() + 1);
    }

    let has_line = |&at: &usize| !frames[at].self_time.is_zero() && filter.accepts(frames[at].name);
    let mut ranked: Vec<usize> = (0..frames.len()).filter(has_line).collect();
    ranked.sort_by_key(|&at| Reverse(frames[at].self_time));
    let mut shown = vec![false; frames.len()];
    let mut bytes = 0_usize;
    for &at in limit.top(&ranked, usize::MAX) {
        shown[at] = true;
        bytes = bytes.saturating_add(ends[at]);
    }
    ensure!(
        bytes <= MAX_BYTES,
        "the folded stacks would take over 1 GiB: use --limit or --filter"
    );

    let (mut out, mut stack) = (String::with_capacity(bytes), String::new());
    for (at, frame) in frames.iter().enumerate() {
        stack.truncate(frame.parent.map_or(0, |parent| ends[parent]));
        stack.push_str(&labels[at]);
        if shown[at] {
            writeln!(out, "{stack} {}", frame.self_time.as_nanos())?;
        }
        stack.push(';');
    }
    Ok(out)
}

fn label(frame: &Frame<'_>) -> String {
    let mut label = escape(frame.name).replace(';', "\\u{3b}");
    if let Some(error) = frame.self_error {
        label += &format!(" [~{}]", units::error(frame.self_time, error));
    }
    // Readers take a line that starts with `#` for a comment, and a number before the count for a
    // second count.
    if label.starts_with('#') {
        label.insert(0, '\\');
    }
    match label.rsplit_once(' ') {
        Some((head, tail)) if tail.parse::<f64>().is_ok() => format!("{head}_{tail}"),
        _ => label,
    }
}
