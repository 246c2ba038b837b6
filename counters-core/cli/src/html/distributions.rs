//! The table of histograms, and of the timers that keep one.

use counters_core::render::units::share;
use counters_core::{Histogram, Snapshot};

use super::cell::{Cell, Picture};
use super::page::{Row, Rows, Table};
use crate::Limit;
use crate::measure::Number;

const HEADINGS: &[&str] = &[
    "Name", "Shape", "Count", "Mean", "Min", "p50", "p90", "p99", "Max",
];

/// How many columns picture a distribution.
const COLUMNS: usize = 32;

pub(super) fn table(snapshot: &Snapshot, limit: Limit) -> Option<Table> {
    let declared = snapshot
        .histograms()
        .filter_map(|entry| fill(Row::of(&entry, []), entry.value, &entry.meta.unit));
    let of_timers = snapshot
        .timers()
        .filter(|_| snapshot.conditions().has_clock)
        .filter_map(|entry| {
            let values = entry.distribution?;
            fill(Row::of(&entry, []), values, "ns")
        });
    let rows = Rows::top(declared.chain(of_timers).collect(), limit);
    Table::new("Distributions", HEADINGS, rows)
}

fn fill(mut row: Row, values: &Histogram, unit: &str) -> Option<Row> {
    row.cells = vec![
        Cell::default().picturing(shape(values)?),
        Cell::amount(values.count(), ""),
        Cell::number(Number::Real(values.mean()?), unit),
    ];
    for q in [0.0, 0.5, 0.9, 0.99, 1.0] {
        row.cells.push(Cell::amount(values.quantile(q)?, unit));
    }
    row.children = Rows::top(powers_of_two(values, unit), Limit::NONE);
    Some(row)
}

/// The counts from the least value to the greatest, on a logarithmic axis.
fn shape(values: &Histogram) -> Option<Picture> {
    let place = |value: u64| (value as f64).ln_1p();
    let (least, greatest) = (place(values.min()?), place(values.max()?));
    let mut counts = [0.0; COLUMNS];
    for (range, count) in values.buckets() {
        let along = (place(*range.start()) - least) / (greatest - least).max(f64::EPSILON);
        counts[((along * COLUMNS as f64) as usize).min(COLUMNS - 1)] += count as f64;
    }
    let tallest = counts.into_iter().fold(1.0, f64::max);
    let heights = counts.map(|count| (count / tallest * 100.0).ceil() as u8);
    Some(Picture::Columns(heights.into()))
}

fn powers_of_two(values: &Histogram, unit: &str) -> Vec<Row> {
    let buckets = Vec::from_iter(values.buckets());
    let all = values.count();
    let show = |value: u64| Number::Whole(value.into()).show(unit);
    let bins = buckets.chunk_by(|a, b| a.0.start().leading_zeros() == b.0.start().leading_zeros());
    bins.map(|bin| {
        let count = bin.iter().map(|&(_, n)| n).fold(0, u64::saturating_add);
        let name = match bin[0].0.start().checked_ilog2() {
            None => show(0),
            Some(0) => show(1),
            Some(power) => format!("{} – {}", show(1 << power), show(u64::MAX >> (63 - power))),
        };
        let cells = [Cell::share(share(count, all)), Cell::amount(count, "")];
        Row::new(name, cells)
    })
    .collect()
}
