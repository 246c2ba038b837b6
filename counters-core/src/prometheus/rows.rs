//! Which series each row becomes.

use std::collections::HashMap;
use std::time::Duration;

use super::families::{Families, Sample};
use crate::snapshot::{Histogram, Meta, Row, Snapshot, TimerStats, Value};

/// Per timer path, the highest self and total time that were exported.
pub(super) type Floors = HashMap<String, [Duration; 2]>;

const CALLS: (&str, &str) = ("counters_timer_calls", "Finished scopes.");
const SELF: (&str, &str) = ("counters_timer_self_seconds", "Time outside nested scopes.");
const TOTAL: (&str, &str) = ("counters_timer_seconds", "Time with nested scopes.");
const OPEN: (&str, &str) = ("counters_timer_open_scopes", "Scopes that have not ended.");
const SELF_ERROR: (&str, &str) = (
    "counters_timer_self_error_seconds",
    "The 95% error of a self time that is an estimate.",
);
const TOTAL_ERROR: (&str, &str) = (
    "counters_timer_error_seconds",
    "The 95% error of a total time that is an estimate.",
);
const DURATION: (&str, &str) = (
    "counters_timer_duration_seconds",
    "How long each call took.",
);
const KEY_CALLS: (&str, &str) = ("counters_timer_calls_by_key", "Finished scopes, by key.");
const KEY_SELF: (&str, &str) = (
    "counters_timer_self_by_key_seconds",
    "Time outside nested scopes, by key.",
);

pub(super) fn families(snapshot: &Snapshot, floors: &mut Floors) -> Families {
    let snapshot = snapshot.ignoring_resets();
    let mut families = Families::default();
    for row in snapshot.rows() {
        let sample = match row.value {
            None => continue,
            Some(Value::Timer(stats)) => {
                timer(&mut families, &row, stats, floors);
                continue;
            }
            Some(Value::Counter(sum)) => Sample::Count(sum),
            Some(Value::Gauge(level)) => Sample::Level(level),
            Some(Value::Ratio(ratio)) => Sample::Real(ratio),
            Some(Value::Histogram(values)) => distribution(values, 1.0),
        };
        let help = if row.meta.help.trim().is_empty() {
            row.name
        } else {
            &row.meta.help
        };
        families.add((&metric(row.meta, ""), help), &[("name", row.name)], sample);
        if let Some(keys) = row.keys {
            let by_key = metric(row.meta, "_by_key");
            for key in keys.ranked() {
                let labels = [("name", row.name), ("key", &key.key)];
                families.add((&by_key, help), &labels, Sample::Count(key.count));
            }
        }
    }
    families
}

/// By convention, the name of a metric in bytes ends with that unit.
fn metric(meta: &Meta, infix: &str) -> String {
    let name = [&meta.name, infix].concat();
    if meta.unit == "bytes" && !name.ends_with("bytes") {
        name + "_bytes"
    } else {
        name
    }
}

fn timer(families: &mut Families, row: &Row<'_>, stats: TimerStats, floors: &mut Floors) {
    let [self_time, total_time] = floors.entry(row.meta.path.clone()).or_default();
    *self_time = stats.self_time.max(*self_time);
    *total_time = stats.total_time.max(*total_time);

    let mut add = |metric, sample| families.add(metric, &[("name", row.name)], sample);
    add(CALLS, Sample::Count(stats.calls));
    add(SELF, Sample::Seconds(self_time.as_secs_f64()));
    add(TOTAL, Sample::Seconds(total_time.as_secs_f64()));
    add(
        OPEN,
        Sample::Level(stats.open.try_into().unwrap_or(i64::MAX)),
    );
    if let Some(estimate) = stats.estimate {
        add(SELF_ERROR, Sample::Real(estimate.self_error.as_secs_f64()));
        add(
            TOTAL_ERROR,
            Sample::Real(estimate.total_error.as_secs_f64()),
        );
    }
    if let Some(values) = row.distribution {
        add(DURATION, distribution(values, 1e9));
    }
    for key in row.keys.iter().flat_map(|keys| keys.ranked()) {
        let labels = [("name", row.name), ("key", &key.key)];
        families.add(KEY_CALLS, &labels, Sample::Count(key.count));
        families.add(KEY_SELF, &labels, Sample::Seconds(key.self_ns as f64 / 1e9));
    }
}

/// One bucket per power of two up to the maximum, with values divided by `divisor`. These bounds
/// are bounds of our own buckets too, so the counts are exact, and the set of them only grows.
fn distribution(values: &Histogram, divisor: f64) -> Sample {
    let bits = |value: u64| (u64::BITS - value.leading_zeros()) as usize;
    let bound = |bits: usize| ((1_u128 << bits) - 1) as f64 / divisor;
    let octaves = values.max().map_or(0, |max| bits(max) + 1);
    let mut buckets: Vec<(f64, u64)> = (0..octaves).map(|bits| (bound(bits), 0)).collect();
    // The encoder adds the counts up, and that sum must not overflow.
    let mut room = u64::MAX;
    for (range, count) in values.buckets() {
        buckets[bits(*range.start())].1 += count.min(room);
        room = room.saturating_sub(count);
    }
    buckets.push((f64::INFINITY, 0));
    Sample::Distribution {
        sum: values.sum() as f64 / divisor,
        count: values.count(),
        buckets,
    }
}
