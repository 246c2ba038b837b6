//! The call tree.

use std::cmp::Reverse;

use super::timers::Times;
use super::{LIST, Limit, remark_on_rest, sum};
use crate::render::units::{grouped, share, share_cells};
use crate::render::{Column, Line, Table, total_errors};
use crate::snapshot::{Frame, Snapshot, nanos};

/// Deeper frames are indented no further, and show their depth as a number.
const DEEPEST: usize = 12;

pub(super) fn table(snapshot: &Snapshot, limit: Limit) -> Table {
    let columns = [
        Column::right("total"),
        Column::right("share"),
        Column::BAR,
        Column::right("self"),
        Column::SUFFIX,
        Column::right("calls"),
    ];
    let mut table = Table::new("Call tree", &columns);
    let frames = snapshot.tree();
    // With no nesting, it would only repeat the list of timers.
    if frames.iter().all(|frame| frame.depth == 0) {
        return table;
    }

    // A parent is at least as large as its child, and listed before it, so the top is a tree too.
    let mut largest = Vec::from_iter(0..frames.len());
    largest.sort_by_key(|&at| Reverse(frames[at].total_time));
    let mut shown = limit.top(&largest, LIST / 2).to_vec();
    shown.sort_unstable();
    let mut last_child = vec![0; frames.len()];
    for &at in &shown {
        if let Some(parent) = frames[at].parent {
            last_child[parent] = at;
        }
    }

    let times = Times::of(snapshot);
    let roots = frames.iter().filter(|frame| frame.depth == 0);
    let whole = sum(roots.map(|frame| nanos(frame.total_time))).max(nanos(snapshot.timed()));
    let errors = total_errors(&frames, snapshot.conditions().discounted_ns);
    // Per level above the current frame, whether more siblings follow.
    let mut more = Vec::new();
    for &at in &shown {
        let frame = &frames[at];
        more.truncate(frame.depth.saturating_sub(1));
        more.extend(frame.parent.map(|parent| last_child[parent] != at));
        let (indent, name) = (guides(&more), frame.name.to_owned());
        table.lines.push(Line::Row {
            indent,
            name,
            cells: cells(frame, errors[at].is_some(), times, whole),
        });
    }
    let covered = sum(shown.iter().map(|&at| nanos(frames[at].self_time)));
    remark_on_rest(
        &mut table,
        0,
        shown.len(),
        frames.len(),
        share(covered, whole),
    );
    table
}

fn guides(more: &[bool]) -> String {
    let Some((&sibling_follows, above)) = more.split_last() else {
        return String::new();
    };
    let above = above.iter().take(DEEPEST - 1);
    let mut guides: String = above.map(|&more| if more { "│ " } else { "  " }).collect();
    if more.len() > DEEPEST {
        guides += &format!("{}: ", more.len());
    } else {
        guides += if sibling_follows { "├ " } else { "└ " };
    }
    guides
}

fn cells(frame: &Frame<'_>, is_estimate: bool, times: Times, whole: u64) -> Vec<String> {
    let total_ns = nanos(frame.total_time);
    let mut cells = vec![times.cell(if is_estimate { "~" } else { "" }, total_ns as f64)];
    cells.extend(share_cells(share(total_ns, whole)));
    cells.extend(times.cells(frame.self_time, frame.self_error));
    cells.extend(
        frame
            .calls
            .filter(|_| frame.name != Frame::MERGED)
            .map(grouped),
    );
    cells
}
