//! What each thread name did most, if there are several.

use std::cmp::Reverse;

use super::timers::{self, Times};
use super::{Limit, remark_on_rest, sum};
use crate::render::units::{amount, counted, share, share_cells};
use crate::render::{Column, Table};
use crate::snapshot::{Snapshot, Tally, nanos};

pub(super) fn table(snapshot: &Snapshot, limit: Limit) -> Table {
    let columns = [
        Column::right("self"),
        Column::SUFFIX,
        Column::right("share"),
        Column::BAR,
        Column::right("count"),
        Column::SUFFIX,
    ];
    let mut table = Table::new("Threads", &columns);
    let is_active = |thread: &Snapshot| {
        thread.counters().any(|row| row.value > 0)
            || thread.timers().any(|row| !row.value.is_zero())
    };
    let mut threads: Vec<_> = snapshot
        .threads()
        .filter(|(_, thread)| is_active(thread))
        .collect();
    if threads.len() < 2 {
        return table;
    }
    threads.sort_by_cached_key(|(_, thread)| Reverse(thread.timed()));

    let times = Times::of(snapshot);
    let whole = sum(threads.iter().map(|(_, thread)| nanos(thread.timed())));
    let top = limit.top(&threads, 8);
    for (name, thread) in top {
        let timed = nanos(thread.timed());
        let cells = [
            times.cells(thread.timed(), None),
            share_cells(share(timed, whole)),
        ];
        table.gap();
        table.row(
            0,
            name,
            if timed > 0 {
                cells.concat()
            } else {
                Vec::new()
            },
        );

        let timers = timers::ranked(thread);
        let top_timers = limit.top(&timers, 5);
        for row in top_timers {
            let share = share_cells(share(nanos(row.value.self_time), whole));
            let calls = counted(row.value.calls, "call");
            let (calls, noun) = calls.split_once(' ').unwrap_or_default();
            let calls = [calls.to_owned(), noun.to_owned()];
            table.row(
                1,
                row.name,
                [times.self_cells(&row.value), share, calls].concat(),
            );
        }
        let mut counters: Vec<_> = thread.counters().filter(|row| row.value > 0).collect();
        counters.sort_by_key(|row| Reverse(row.value));
        let top_counters = limit.top(&counters, 3);
        for row in top_counters {
            let (number, unit) = amount(row.value, &row.meta.unit);
            let blank = std::iter::repeat_n(String::new(), 4);
            table.row(1, row.name, blank.chain([number, unit.to_owned()]));
        }
        let (shown, all) = (
            top_timers.len() + top_counters.len(),
            timers.len() + counters.len(),
        );
        remark_on_rest(&mut table, 1, shown, all, None);
    }
    if top.len() < threads.len() {
        table.gap();
    }
    remark_on_rest(&mut table, 0, top.len(), threads.len(), None);
    table
}
