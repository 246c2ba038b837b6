//! Ratios, gauges and histograms, each listed by name.

use std::collections::BTreeMap;

use super::{LIST, Limit};
use crate::render::units::{amount, decimal, grouped, joined, scaled, share_cells};
use crate::render::{Column, Table};
use crate::snapshot::{Histogram, Snapshot};

pub(super) fn ratios(snapshot: &Snapshot, limit: Limit) -> Table {
    let columns = [Column::right("value"), Column::right(""), Column::BAR];
    let rows = snapshot.ratios().map(|row| {
        let share = share_cells(Some(row.value).filter(|&value| value <= 1.0));
        (
            row.name.to_owned(),
            [decimal(row.value)].into_iter().chain(share).collect(),
        )
    });
    listing("Ratios", &columns, rows, limit)
}

pub(super) fn gauges(snapshot: &Snapshot, limit: Limit) -> Table {
    let columns = [
        Column::right("value"),
        Column::SUFFIX,
        Column::right("peak"),
        Column::SUFFIX,
    ];
    let mut gauges = BTreeMap::<&str, (&str, [Option<i64>; 2])>::new();
    for row in snapshot.gauges() {
        let peak_of = row.name.strip_suffix(".peak").filter(|_| row.meta.peak);
        let gauge = gauges
            .entry(peak_of.unwrap_or(row.name))
            .or_insert((&row.meta.unit, [None; 2]));
        gauge.1[usize::from(peak_of.is_some())] = Some(row.value);
    }
    gauges.retain(|_, (_, levels)| levels.iter().flatten().any(|&level| level != 0));
    let rows = gauges.into_iter().map(|(name, (unit, levels))| {
        let cells = levels.map(|level| {
            let (number, unit) = level.map(|level| amount(level, unit)).unwrap_or_default();
            [number, unit.to_owned()]
        });
        (name.to_owned(), cells.concat())
    });
    listing("Gauges", &columns, rows, limit)
}

pub(super) fn histograms(snapshot: &Snapshot, limit: Limit) -> Table {
    let columns = ["count", "mean", "min", "p50", "p90", "p99", "max"].map(Column::right);
    let declared = snapshot
        .histograms()
        .map(|row| (row.name, row.meta.unit.as_str(), row.value));
    let of_timers = snapshot
        .timers()
        .filter(|_| snapshot.conditions().has_clock);
    let of_timers = of_timers.filter_map(|row| Some((row.name, "ns", row.distribution?)));
    let mut all: Vec<_> = declared.chain(of_timers).collect();
    all.sort_by_key(|&(name, ..)| name);
    let rows = all
        .into_iter()
        .filter_map(|(name, unit, values)| distribution(name, unit, values));
    listing("Distributions", &columns, rows, limit)
}

fn distribution(name: &str, unit: &str, values: &Histogram) -> Option<(String, Vec<String>)> {
    // A unit that does not scale is the same in every cell, so it is said once.
    let (name, unit) = match unit {
        "" | "bytes" | "ns" => (name.to_owned(), unit),
        _ => (format!("{name} ({unit})"), ""),
    };
    let mut cells = vec![
        grouped(values.count()),
        joined(scaled(values.mean()?, unit)),
    ];
    for q in [0.0, 0.5, 0.9, 0.99, 1.0] {
        cells.push(joined(amount(values.quantile(q)?, unit)));
    }
    Some((name, cells))
}

fn listing(
    title: &str,
    columns: &[Column],
    rows: impl Iterator<Item = (String, Vec<String>)>,
    limit: Limit,
) -> Table {
    let mut table = Table::new(title, columns);
    let rows = Vec::from_iter(rows);
    let top = limit.top(&rows, LIST);
    for (name, cells) in top {
        table.row(0, name, cells.iter().cloned());
    }
    table.remark_on_more(top.len(), rows.len());
    table
}
