//! The tables of a recording. Each is `None` if it would have no rows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use counters_core::render::units::{counted, grouped, share};
use counters_core::render::{error_of_sum, site_name};
use counters_core::snapshot::{Group, KeyStats, Keys, MissStats, SiteStats, Value};
use counters_core::{Kind, Snapshot, TimerStats};

use super::cell::{Cell, Times};
use super::page::{Row, Rows, Table};
use crate::Limit;
use crate::measure::{Number, why_unrecorded};

type Entry<'a, V> = counters_core::snapshot::Row<'a, V>;

pub(super) fn timers(snapshot: &Snapshot, limit: Limit) -> Option<Table> {
    let times = Times::of(snapshot);
    let fired = |entry: &Entry<'_, _>| entry.value != TimerStats::default();
    let mut entries: Vec<_> = snapshot.timers().filter(fired).collect();
    entries.sort_by_key(|entry| Reverse((entry.value.self_time, entry.value.calls)));
    let rows = entries.iter().map(|entry| {
        let row = Row::of(entry, timer_cells(&entry.value, times));
        with_keys(row, entry.keys, "ns", limit, |key, mark| {
            let [own, total] = [key.self_ns, key.total_ns].map(Duration::from_nanos);
            vec![
                times.cell(mark, own, None),
                times.share(own),
                times.cell(mark, total, None),
                Cell::marked(mark, key.count, ""),
            ]
        })
    });
    let headings = &["Name", "Self", "Share", "Total", "Calls", "Per call"];
    Table::new("Timers", headings, Rows::top(rows.collect(), limit))
}

fn timer_cells(stats: &TimerStats, times: Times) -> [Cell; 5] {
    let self_error = stats.estimate.map(|errors| errors.self_error);
    // A measured scope around sampled ones has an estimated self time, but an exact total.
    let total_error = stats.estimate.map(|errors| errors.total_error);
    let total_error = total_error.filter(|error| !error.is_zero());
    let bound = if stats.total_is_lower_bound {
        "≥"
    } else {
        ""
    };
    let open = (stats.open > 0).then(|| format!("+{} open", grouped(stats.open)));
    let has_mean = stats.calls > 0 && stats.open == 0 && !stats.total_time.is_zero();
    let per_call = has_mean.then(|| {
        let mean = Number::Real(stats.total_time.as_nanos() as f64 / stats.calls as f64);
        let mark = if total_error.is_some() { "~" } else { "" };
        Cell::worded(format!("{bound}{mark}{}", mean.show("ns")), mean, "ns")
    });
    [
        times.cell("", stats.self_time, self_error),
        times.share(stats.self_time),
        times.cell(bound, stats.total_time, total_error),
        Cell::amount(stats.calls, "").beside(open.unwrap_or_default()),
        per_call.unwrap_or_default(),
    ]
}

/// Puts the keys under their row. `cells` is also given the mark of approximate values.
fn with_keys(
    mut row: Row,
    keys: Option<&Keys>,
    unit: &str,
    limit: Limit,
    cells: impl Fn(&KeyStats, &str) -> Vec<Cell>,
) -> Row {
    let Some(keys) = keys else { return row };
    let error = (keys.error() > 0).then(|| Number::Whole(keys.error().into()).show(unit));
    let mark = if error.is_some() { "≥" } else { "" };
    let key_row = |key: &KeyStats| Row::new(format!("[{}]", key.key), cells(key, mark));
    let rows: Vec<_> = keys.ranked().into_iter().map(key_row).collect();
    let remark = error.map(|error| format!("Approximate: any key may have up to {error} more."));
    row.tag = counted(rows.len() as u64, "key").into();
    row.children = Rows::top(rows, limit).remarking(remark);
    row
}

/// By name, the largest group that each counter is in.
pub(super) fn outermost<'a>(groups: &[Group<'a>]) -> HashMap<&'a str, &'a str> {
    let mut groups: Vec<_> = groups.iter().filter(|g| g.kind == Kind::Counter).collect();
    groups.sort_by_key(|group| (group.rows.len(), Reverse(group.name.len())));
    let mut outermost = HashMap::new();
    for group in groups {
        outermost.extend(group.rows.iter().map(|row| (row.name, group.name)));
    }
    outermost
}

/// Each counter under its [`outermost`] group, and then those in none.
pub(super) fn counters(
    snapshot: &Snapshot,
    outermost: &HashMap<&str, &str>,
    limit: Limit,
) -> Option<Table> {
    let mut entries: Vec<_> = snapshot.counters().filter(|row| row.value > 0).collect();
    entries.sort_by_key(|entry| (&entry.meta.unit, Reverse(entry.value)));
    let mut members = BTreeMap::<_, Vec<_>>::new();
    for entry in &entries {
        let group = outermost.get(entry.name).copied();
        members.entry(group).or_default().push(entry);
    }

    let loose = members.remove(&None).unwrap_or_default();
    let heads = members.into_iter().map(|(name, entries)| {
        let name = name.unwrap_or_default();
        let total = snapshot.total(name);
        let cell = total.map(|total| Cell::amount(total, &entries[0].meta.unit));
        let rows = entries.iter().map(|entry| counter(entry, total, limit));
        Row {
            children: Rows::top(rows.collect(), limit),
            group: true,
            ..Row::new(name, Vec::from_iter(cell))
        }
    });
    let rows = heads.chain(loose.iter().map(|entry| counter(entry, None, limit)));
    let rows = Rows::top(rows.collect(), limit);
    Table::new("Counters", &["Name", "Value", "Share"], rows)
}

fn counter(entry: &Entry<'_, u64>, group_total: Option<u64>, limit: Limit) -> Row {
    let unit = &entry.meta.unit;
    let cells = |mark: &str, value, whole: Option<u64>| {
        let share = whole.and_then(|whole| share(value, whole));
        vec![Cell::marked(mark, value, unit), Cell::share(share)]
    };
    let row = Row::of(entry, cells("", entry.value, group_total));
    with_keys(row, entry.keys, unit, limit, |key, mark| {
        cells(mark, key.count, group_total.or(Some(entry.value)))
    })
}

/// The total of every enum and nested variant.
pub(super) fn totals(snapshot: &Snapshot, groups: &[Group<'_>], limit: Limit) -> Option<Table> {
    let times = Times::of(snapshot);
    let error = |entry: &Entry<'_, _>| match entry.value {
        Some(Value::Timer(stats)) => Some(stats.estimate?.self_error),
        _ => None,
    };
    let rows = groups.iter().filter_map(|group| {
        let total = group.total.filter(|&total| total > 0)?;
        let unit = &group.rows.first()?.meta.unit;
        let total = if group.kind == Kind::Timer {
            let error = error_of_sum(group.rows.iter().filter_map(error));
            times.cell("", Duration::from_nanos(total), error)
        } else {
            Cell::amount(total, unit)
        };
        Some(Row {
            tag: counted(group.rows.len() as u64, &group.kind.to_string()).into(),
            ..Row::new(group.name, [total])
        })
    });
    let rows = Rows::top(rows.collect(), limit);
    Table::new("Group totals", &["Name", "Total"], rows)
}

pub(super) fn ratios(snapshot: &Snapshot, limit: Limit) -> Option<Table> {
    let rows = snapshot.ratios().map(|entry| {
        let share = Cell::share(Some(entry.value).filter(|&ratio| ratio <= 1.0));
        Row::of(&entry, [Cell::number(Number::Real(entry.value), ""), share])
    });
    let rows = Rows::top(rows.collect(), limit);
    Table::new("Ratios", &["Name", "Value", "Share"], rows)
}

pub(super) fn gauges(snapshot: &Snapshot, limit: Limit) -> Option<Table> {
    let is_shown_beside = |entry: &Entry<'_, i64>| {
        let gauge = entry.name.strip_suffix(".peak").filter(|_| entry.meta.peak);
        gauge.is_some_and(|gauge| snapshot.gauge(gauge).is_some())
    };
    let entries = snapshot.gauges().filter(|entry| !is_shown_beside(entry));
    let rows = entries.map(|entry| {
        let peak = snapshot.gauge(&format!("{}.peak", entry.name));
        let levels = [entry.value].into_iter().chain(peak);
        let cells = levels.map(|level| Cell::amount(level, &entry.meta.unit));
        Row::of(&entry, Vec::from_iter(cells))
    });
    let rows = Rows::top(rows.collect(), limit);
    Table::new("Gauges", &["Name", "Value", "Peak"], rows)
}

pub(super) fn caches(snapshot: &Snapshot, limit: Limit) -> Option<Table> {
    let mut sites = Vec::from_iter(snapshot.caches().sites());
    sites.sort_by_key(|stats| Reverse(stats.misses));
    let rows = sites.into_iter().map(|stats| site(stats, limit));
    let headings = &["Site", "Misses", "Accesses", "Missed"];
    Table::new("Inline caches", headings, Rows::top(rows.collect(), limit))
}

fn site(stats: &SiteStats, limit: Limit) -> Row {
    let cause = |pair: &MissStats| {
        let cached = pair
            .cached
            .as_ref()
            .map(|layout| format!("cached {layout}"));
        let property =
            (*pair.property != stats.site.property).then(|| format!(".{}", pair.property));
        Row {
            versus: cached.as_deref().unwrap_or("cold cache").into(),
            tag: property.unwrap_or_default().into(),
            ..Row::new(
                format!("object {}", pair.object),
                [Cell::amount(pair.count, "")],
            )
        }
    };
    let unlisted = Some(stats.unlisted_misses()).filter(|&misses| misses > 0);
    let remark =
        unlisted.map(|n| format!("{} more had layouts past the profiler's limit.", grouped(n)));
    let causes = (!stats.pairs.is_empty()).then(|| counted(stats.pairs.len() as u64, "cause"));
    let cells = [
        Cell::amount(stats.misses, ""),
        Cell::amount(stats.accesses(), ""),
        Cell::share(Some(stats.miss_ratio())),
    ];
    Row {
        tag: causes.unwrap_or_default().into(),
        children: Rows::top(stats.pairs.iter().map(cause).collect(), limit).remarking(remark),
        ..Row::new(site_name(&stats.site), cells)
    }
}

pub(super) fn threads(threads: &[(&str, Snapshot)], limit: Limit) -> Option<Table> {
    let whole: f64 = threads.iter().map(|(_, t)| t.timed().as_secs_f64()).sum();
    let mut ranked = Vec::from_iter(threads);
    ranked.sort_by_cached_key(|(_, thread)| Reverse(thread.timed()));
    let rows = ranked.into_iter().map(|(name, thread)| {
        let calls: i128 = thread.timers().map(|row| i128::from(row.value.calls)).sum();
        let counters = thread.counters().filter(|row| row.value > 0).count();
        let cells = [
            Times::of(thread).cell("", thread.timed(), None),
            Cell::share((whole > 0.0).then(|| thread.timed().as_secs_f64() / whole)),
            Cell::amount(calls, ""),
            Cell::amount(counters as u64, ""),
        ];
        Row::new(name, cells)
    });
    let headings = &["Name", "Timed", "Share", "Timed calls", "Counters"];
    Table::new("Threads", headings, Rows::top(rows.collect(), limit))
}

/// The declared entries that no other table lists.
pub(super) fn without_data(snapshot: &Snapshot, limit: Limit) -> Option<Table> {
    let is_empty = |entry: &Entry<'_, Option<Value<'_>>>| {
        let is_zero = |value: Value<'_>| entry.meta.kind != Kind::Gauge && value.is_zero();
        entry.value.is_none_or(is_zero)
    };
    let rows = snapshot.rows().filter(is_empty).map(|entry| Row {
        tag: why_unrecorded(snapshot, &entry)
            .map_or("", |_| "off")
            .into(),
        ..Row::of(&entry, [Cell::words(entry.meta.kind.to_string())])
    });
    let rows = Rows::top(rows.collect(), limit);
    Table::new("Without data", &["Name", "Kind"], rows)
}
