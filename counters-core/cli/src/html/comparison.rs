//! The page for a comparison.

use counters_core::render::units::grouped;

use super::cell::{Cell, Picture};
use super::page::{Page, Row, Rows, Table, Text, View};
use crate::Limit;
use crate::diff::{Change, Diff, Verdict};
use crate::measure::{Number, Sample};

const HEADINGS: &[&str] = &["Name", "Old", "New", "Change", "Relative"];

pub(super) fn page(diff: &Diff, limit: Limit) -> Page {
    let tables = diff.ranked().into_iter();
    let tables =
        tables.filter_map(|(title, changes)| Table::new(title, HEADINGS, rows(&changes, limit)));

    let count = |verdict| diff.changes.iter().filter(|c| c.verdict == verdict).count();
    let figures = [
        ("Changed", count(Verdict::Changed)),
        ("Added", count(Verdict::Added)),
        ("Removed", count(Verdict::Removed)),
        ("May be noise", count(Verdict::Doubtful)),
        ("Within noise", count(Verdict::Noise)),
        ("Equal", diff.unchanged),
    ];
    let figures = figures.map(|(label, count)| (label, grouped(count as u64).into()));
    let nothing = diff.changes.is_empty().then(|| "No change.".into());
    let notes = nothing.into_iter().chain(diff.notes.iter().map(Text::from));
    Page {
        figures: figures.into(),
        notes: notes.collect(),
        views: vec![View {
            thread: None,
            flame: None,
            tables: tables.collect(),
        }],
        timeline: None,
    }
}

fn rows(changes: &[&Change], limit: Limit) -> Rows {
    let rows = changes.iter().map(|change| row(change));
    Rows::top(rows.collect(), limit)
}

fn row(change: &Change) -> Row {
    let [old, new, delta, relative, margin] = change.cells();
    let side = |text: String, sample: Option<Sample>| match sample {
        Some(sample) => Cell::worded(text, sample.mean, &change.unit),
        None => Cell::words(text),
    };
    let share = change.relative(change.delta().as_f64());
    let relative = match (change.verdict, share) {
        (Verdict::Changed, Some(share)) => Cell::worded(relative, Number::Real(share), "")
            .picturing(Picture::Swing(share.clamp(-1.0, 1.0) as f32)),
        (Verdict::Doubtful | Verdict::Noise, Some(share)) => {
            Cell::worded(relative, Number::Real(share), "")
        }
        _ => Cell::words(relative),
    };
    let delta = match change.verdict {
        Verdict::Unrecorded => Cell::default(),
        _ => Cell::worded(delta, change.delta(), &change.unit),
    };
    let (old, new) = (side(old, change.old), side(new, change.new));
    let mut row = Row::new(change.label(), [old, new, delta, relative.beside(margin)]);
    if change.verdict.is_chance() {
        row.tag = change.section().title().to_lowercase().into();
    }
    row
}
