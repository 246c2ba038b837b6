//! Timers in the layout of V8's runtime call statistics, whose readers split lines on white space.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::Duration;

use counters_core::render::{escape, units};
use counters_core::{Snapshot, TimerStats};

use crate::Limit;

const WIDTH: usize = 88;

pub(super) fn render(snapshot: &Snapshot, limit: Limit) -> String {
    let mut rows: Vec<_> = snapshot
        .timers()
        .filter(|r| r.value != TimerStats::default())
        .collect();
    rows.sort_by_key(|row| Reverse((row.value.self_time, row.value.calls)));
    let all_time: Duration = rows.iter().map(|row| row.value.self_time).sum();
    let all_calls: u128 = rows.iter().map(|row| u128::from(row.value.calls)).sum();

    // Each column but the first gives up one place to a space, so that wide values never fuse.
    let line = |name: &str, time: Duration, calls: u128| {
        let percent = |part, whole| {
            if whole == 0 {
                0.0
            } else {
                part as f64 * 100.0 / whole as f64
            }
        };
        let ms = time.as_secs_f64() * 1e3;
        let time_share = percent(time.as_nanos(), all_time.as_nanos());
        let call_share = percent(calls, all_calls);
        format!("{name:>50} {ms:>9.2}ms {time_share:>6.2}% {calls:>9} {call_share:>6.2}%")
    };

    let header = format!(
        "{:>50}{:>12}{:>18}",
        "Runtime Function/C++ Builtin", "Time", "Count"
    );
    let mut lines = vec![header, "=".repeat(WIDTH)];
    let mut taken = HashSet::from(["Total", "Sum", ""].map(String::from));
    for row in limit.top(&rows, usize::MAX) {
        let mut name = escape(row.name).replace(char::is_whitespace, "_");
        // Readers skip what starts like a rule.
        if name.starts_with(['-', '=']) {
            name.insert(0, '_');
        }
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        let TimerStats {
            calls,
            self_time,
            estimate,
            ..
        } = row.value;
        // After the five fields that readers look at.
        let mark =
            estimate.map(|errors| format!(" ~{}", units::error(self_time, errors.self_error)));
        lines.push(line(&name, self_time, calls.into()) + &mark.unwrap_or_default());
    }
    lines.extend([
        "-".repeat(WIDTH),
        line("Total", all_time, all_calls),
        String::new(),
    ]);
    lines.join("\n")
}
