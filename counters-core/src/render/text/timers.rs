//! Timers, ranked by self time.

use std::cmp::Reverse;
use std::time::Duration;

use super::{LIST, Limit, list_keys, remark_on_rest, sum};
use crate::render::units::{self, grouped, scaled, share, share_cells};
use crate::render::{Column, Table};
use crate::snapshot::{KeyStats, Kind, Row, Snapshot, Tally, TimerStats, nanos};

/// Writes times so that their digits line up, or says that there was no clock to take them.
#[derive(Clone, Copy)]
pub(super) struct Times {
    has_clock: bool,
}

impl Times {
    pub(super) fn of(snapshot: &Snapshot) -> Self {
        Self {
            has_clock: snapshot.conditions().has_clock,
        }
    }

    pub(super) fn cell(self, mark: &str, ns: f64) -> String {
        let (number, unit) = scaled(ns, "ns");
        if self.has_clock {
            format!("{mark}{number} {unit:2}")
        } else {
            "n/a".to_owned()
        }
    }

    /// A time and its error. An estimate is marked `~`.
    pub(super) fn cells(self, time: Duration, error: Option<Duration>) -> [String; 2] {
        let mark = if error.is_some() { "~" } else { "" };
        let error = error.map(|error| units::error(time, error));
        [
            self.cell(mark, time.as_nanos() as f64),
            error.unwrap_or_default(),
        ]
    }

    pub(super) fn self_cells(self, stats: &TimerStats) -> [String; 2] {
        self.cells(
            stats.self_time,
            stats.estimate.map(|errors| errors.self_error),
        )
    }
}

/// The timers that recorded anything: by self time, then by calls, then by name.
pub(super) fn ranked(snapshot: &Snapshot) -> Vec<Row<'_, TimerStats>> {
    let mut rows: Vec<_> = snapshot
        .timers()
        .filter(|row| !row.value.is_zero())
        .collect();
    rows.sort_by_key(|row| Reverse((row.value.self_time, row.value.calls)));
    rows
}

pub(super) fn flat(snapshot: &Snapshot, limit: Limit) -> Table {
    let columns = [
        Column::right("self"),
        Column::SUFFIX,
        Column::right("share"),
        Column::BAR,
        Column::right("total"),
        Column::SUFFIX,
        Column::right("calls"),
        Column::SUFFIX,
    ];
    let mut table = Table::new("Timers", &columns);
    let (times, timed) = (Times::of(snapshot), nanos(snapshot.timed()));
    let rows = ranked(snapshot);
    let top = limit.top(&rows, LIST / 2);
    for row in top {
        let stats = &row.value;
        let self_ns = nanos(stats.self_time);
        // A measured scope around sampled ones has an estimated self time, but an exact total.
        let total_error = stats
            .estimate
            .map(|errors| errors.total_error)
            .filter(|e| !e.is_zero());
        let mut total = times.cells(stats.total_time, total_error);
        if stats.total_is_lower_bound {
            total[0].insert(0, '≥');
        }
        let open = (stats.open > 0).then(|| format!("+{} open", grouped(stats.open)));
        let calls = [grouped(stats.calls), open.unwrap_or_default()];
        let cells = [
            times.self_cells(stats),
            share_cells(share(self_ns, timed)),
            total,
            calls,
        ];
        table.row(0, row.name, cells.concat());

        if let Some(keys) = row.keys {
            let cells = |key: &KeyStats, mark: &str| {
                let time = |ns: u64| [times.cell(mark, ns as f64), String::new()];
                let calls = [format!("{mark}{}", grouped(key.count)), String::new()];
                let share = share_cells(share(key.self_ns, timed));
                [time(key.self_ns), share, time(key.total_ns), calls].concat()
            };
            // Self times say little of a timer that mostly wraps others, as one around a compiler's
            // passes does. But past the cap on keys, only they say which were heavy.
            let wraps = keys.error() == 0 && stats.self_time < stats.total_time / 10;
            let (whole, weight): (_, fn(&KeyStats) -> u64) = if wraps {
                (nanos(stats.total_time), |key| key.total_ns)
            } else {
                (self_ns, |key| key.self_ns)
            };
            list_keys(&mut table, (1, limit), keys, (whole, "ns"), weight, cells);
        }
    }
    let covered = sum(top.iter().map(|row| nanos(row.value.self_time)));
    remark_on_rest(&mut table, 0, top.len(), rows.len(), share(covered, timed));
    table
}

/// The total of each enum of timers, if there are several to compare.
pub(super) fn groups(snapshot: &Snapshot, limit: Limit) -> Table {
    let columns = [
        Column::right("self"),
        Column::SUFFIX,
        Column::right("share"),
        Column::BAR,
    ];
    let mut table = Table::new("Timer groups", &columns);
    let mut totals = Vec::new();
    for group in snapshot.groups().filter(|group| group.kind == Kind::Timer) {
        let mut total = TimerStats::default();
        group
            .rows
            .iter()
            .filter_map(|row| snapshot.timer(&row.meta.path))
            .for_each(|stats| {
                total.add(&stats);
            });
        if !total.self_time.is_zero() {
            total.self_time = group.total.map_or(total.self_time, Duration::from_nanos);
            totals.push((group.name, total));
        }
    }
    if totals.len() > 1 {
        let (times, timed) = (Times::of(snapshot), nanos(snapshot.timed()));
        totals.sort_by_key(|(_, total)| Reverse(total.self_time));
        let top = limit.top(&totals, 20);
        for (name, total) in top {
            let share = share_cells(share(nanos(total.self_time), timed));
            table.row(0, name, [times.self_cells(total), share].concat());
        }
        remark_on_rest(&mut table, 0, top.len(), totals.len(), None);
    }
    table
}
