//! Successive snapshots as lines with rates.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use counters_core::render::site_name;
use counters_core::render::units::{error, percent, share};
use counters_core::snapshot::{KeyStats, Row, Value};
use counters_core::{Kind, Snapshot, TimerStats};

use crate::measure::Number;

/// How many updates a line's trend goes back.
pub(super) const HISTORY: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Section {
    Timers,
    Counters,
    Gauges,
    Histograms,
    Keys,
    Caches,
    Threads,
}

impl Section {
    pub(super) const ALL: [Self; 7] = [
        Self::Timers,
        Self::Counters,
        Self::Gauges,
        Self::Histograms,
        Self::Keys,
        Self::Caches,
        Self::Threads,
    ];
}

pub(super) struct Line {
    pub(super) section: Section,
    pub(super) name: String,
    pub(super) unit: String,
    /// `~` for an estimate, `≥` for a lower bound.
    pub(super) mark: &'static str,
    /// A sum since the start or the last reset, or a level.
    pub(super) value: Number,
    /// The change per second, over the last interval.
    pub(super) rate: Option<f64>,
    /// What else there is to say of that interval.
    pub(super) lately: String,
    /// The latest rates, or for a gauge its levels, oldest first.
    pub(super) trend: VecDeque<f64>,
}

#[derive(Default)]
pub(super) struct Board {
    pub(super) latest: Option<Snapshot>,
    /// The time that the rates are over.
    pub(super) interval: Duration,
    /// Whether the rates are means since the program's start, for want of an earlier snapshot.
    pub(super) is_first: bool,
    pub(super) restarts: u64,
    pub(super) lines: Vec<Line>,
}

impl Board {
    pub(super) fn update(&mut self, now: Snapshot) {
        if self.latest.as_ref().is_some_and(|before| now == *before) {
            return;
        }
        if self.latest.take_if(|old| !continues(&now, old)).is_some() {
            self.restarts += 1;
            self.lines.clear();
        }
        let change = self.latest.as_ref().map(|before| now.since(before));
        self.is_first = change.is_none();
        let change = change.as_ref().unwrap_or(&now);
        self.interval = Duration::from_nanos(change.conditions().elapsed_ns);

        let mut lines = Lines {
            list: Vec::new(),
            seconds: self.interval.as_secs_f64(),
        };
        lines.add_rows(&now, change, self.latest.as_ref());
        lines.add_caches(&now, change);
        lines.add_threads(&now, change);

        let earlier = self.lines.drain(..);
        let mut trends: HashMap<_, _> = earlier.map(|l| ((l.section, l.name), l.trend)).collect();
        for line in &mut lines.list {
            let id = (line.section, line.name.clone());
            line.trend = trends.remove(&id).unwrap_or_default();
            line.trend.extend(match line.section {
                Section::Gauges => Some(line.value.as_f64()),
                _ => line.rate,
            });
            line.trend.drain(..line.trend.len().saturating_sub(HISTORY));
        }
        self.lines = lines.list;
        self.latest = Some(now);
    }
}

/// Whether both are of one run. In a container, a new run may well have the old one's pid.
fn continues(now: &Snapshot, before: &Snapshot) -> bool {
    let (now, before) = (now.conditions(), before.conditions());
    now.process == before.process && now.taken_at_ns >= before.taken_at_ns
}

struct Lines {
    list: Vec<Line>,
    /// The length of the interval.
    seconds: f64,
}

impl Lines {
    fn rate(&self, change: i128) -> Option<f64> {
        (self.seconds > 0.0).then(|| change as f64 / self.seconds)
    }

    fn add(
        &mut self,
        section: Section,
        name: &str,
        unit: &str,
        [value, change]: [i128; 2],
    ) -> &mut Line {
        let at = self.list.len();
        self.list.push(Line {
            section,
            name: name.to_owned(),
            unit: unit.to_owned(),
            mark: "",
            value: Number::Whole(value),
            rate: self.rate(change),
            lately: String::new(),
            trend: VecDeque::new(),
        });
        &mut self.list[at]
    }

    fn add_rows(&mut self, now: &Snapshot, change: &Snapshot, before: Option<&Snapshot>) {
        let changes: HashMap<_, _> = change.rows().map(|row| (id(&row), row)).collect();
        for row in now.rows() {
            let Some(&changed) = changes.get(&id(&row)) else {
                continue;
            };
            let (name, unit) = (row.name, row.meta.unit.as_str());
            let Some((value, step)) = row.value.zip(changed.value.or(row.value)) else {
                continue;
            };
            match (value, step) {
                (Value::Gauge(level), _) => {
                    let was = before.and_then(|before| before.gauge(&row.meta.path));
                    let step = i128::from(level) - i128::from(was.unwrap_or(level));
                    let line = self.add(Section::Gauges, name, unit, [level.into(), step]);
                    line.rate = was.and(line.rate);
                }
                (Value::Ratio(ratio), _) => {
                    let line = self.add(Section::Gauges, name, "", [0, 0]);
                    (line.value, line.rate) = (Number::Real(ratio), None);
                    if let Some(Value::Ratio(lately)) = changed.value {
                        line.lately = Number::Real(lately).show("");
                    }
                }
                _ if value.is_zero() && step.is_zero() => {}
                (Value::Counter(sum), Value::Counter(step)) => {
                    self.add(Section::Counters, name, unit, [sum, step].map(i128::from));
                }
                (Value::Timer(stats), Value::Timer(step)) => self.add_timer(name, &stats, &step),
                (Value::Histogram(all), Value::Histogram(new)) => {
                    let counts = [all.count(), new.count()].map(i128::from);
                    let at = |q| Some(Number::Whole(new.quantile(q)?.into()).show(unit));
                    let line = self.add(Section::Histograms, name, "", counts);
                    if let Some((p50, p99)) = at(0.5).zip(at(0.99)) {
                        line.lately = format!("p50 {p50}, p99 {p99}");
                    }
                }
                _ => {}
            }
            self.add_keys(&row, &changed);
        }
    }

    fn add_timer(&mut self, name: &str, stats: &TimerStats, step: &TimerStats) {
        let calls = self.rate(step.calls.into()).filter(|&calls| calls > 0.0);
        let calls = calls.map(|calls| format!("{} calls/s", Number::Real(calls).show("")));
        let error = step.estimate.map(|e| error(step.self_time, e.self_error));
        let open = (stats.open > 0).then(|| format!("{} open", stats.open));
        let times = [stats.self_time, step.self_time].map(ns);
        let line = self.add(Section::Timers, name, "ns", times);
        line.mark = if stats.estimate.is_some() { "~" } else { "" };
        line.lately = Vec::from_iter([error, calls, open].into_iter().flatten()).join(", ");
    }

    fn add_keys(&mut self, row: &Row<'_>, changed: &Row<'_>) {
        let Some(keys) = row.keys else { return };
        let is_timer = matches!(row.value, Some(Value::Timer(_)));
        let unit = if is_timer { "ns" } else { &row.meta.unit };
        let weight = |key: &KeyStats| i128::from(if is_timer { key.self_ns } else { key.count });
        let steps = changed.keys.into_iter().flat_map(|keys| keys.ranked());
        let steps: HashMap<_, _> = steps.map(|key| (&key.key, weight(key))).collect();
        for key in keys.ranked() {
            let name = format!("{}[{}]", row.name, key.key);
            let step = steps.get(&key.key).copied().unwrap_or(0);
            let line = self.add(Section::Keys, &name, unit, [weight(key), step]);
            line.mark = if keys.error() > 0 { "≥" } else { "" };
        }
    }

    fn add_caches(&mut self, now: &Snapshot, change: &Snapshot) {
        let steps = change.caches().sites().iter();
        let steps: HashMap<_, _> = steps.map(|step| (&step.site, step)).collect();
        for stats in now.caches().ranked() {
            let step = steps.get(&stats.site);
            let misses = [stats.misses, step.map_or(0, |step| step.misses)].map(i128::from);
            let line = self.add(Section::Caches, &site_name(&stats.site), "", misses);
            if let Some(missed) = step.and_then(|step| share(step.misses, step.accesses())) {
                line.lately = format!("{} missed", percent(missed));
            }
        }
    }

    fn add_threads(&mut self, now: &Snapshot, change: &Snapshot) {
        for (name, thread) in now.threads() {
            let step = change.thread(name).map(|step| step.timed());
            let times = [thread.timed(), step.unwrap_or_default()].map(ns);
            self.add(Section::Threads, name, "ns", times);
        }
    }
}

fn id<'a>(row: &Row<'a>) -> (Kind, &'a str) {
    (row.meta.kind, &row.meta.path)
}

fn ns(time: Duration) -> i128 {
    time.as_nanos() as i128
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Process `pid` at `second`, with `hits` since a reset before which there were `earlier`.
    fn snapshot(pid: u32, second: u64, hits: u64, earlier: u64) -> Snapshot {
        let ns = second * 1_000_000_000;
        let with = |hits: u64| {
            json!({
                "version": 1,
                "conditions": {"taken_at_ns": ns, "elapsed_ns": ns, "process": {"pid": pid, "name": "vm"}},
                "counters": [{"name": "hits", "value": hits}],
                "timers": [],
            })
        };
        let mut json = with(hits);
        if earlier > 0 {
            json["since_start"] = with(earlier + hits);
        }
        Snapshot::from_json(&json.to_string()).unwrap()
    }

    /// Asserts the rates that the last of these (pid, second, hits, earlier) shows as its trend.
    #[track_caller]
    fn check(snapshots: &[(u32, u64, u64, u64)], trend: &[f64], restarts: u64) {
        let mut board = Board::default();
        for &(pid, second, hits, earlier) in snapshots {
            board.update(snapshot(pid, second, hits, earlier));
        }
        assert_eq!(board.lines[0].trend, trend);
        assert_eq!(board.lines[0].rate.as_ref(), trend.last());
        assert_eq!(board.restarts, restarts);
    }

    #[test]
    fn a_rate_is_over_the_last_interval_and_at_first_since_the_start() {
        check(&[(1, 10, 50, 0), (1, 12, 250, 0)], &[5.0, 100.0], 0);
    }

    #[test]
    fn a_reset_does_not_disturb_a_rate() {
        check(&[(1, 10, 50, 0), (1, 12, 30, 220)], &[5.0, 100.0], 0);
    }

    #[test]
    fn a_restart_is_not_subtracted_from_the_run_before() {
        check(&[(1, 10, 50, 0), (2, 20, 60, 0)], &[3.0], 1);
        check(&[(1, 10, 50, 0), (1, 2, 60, 0)], &[30.0], 1);
    }

    #[test]
    fn the_same_snapshot_again_changes_nothing() {
        check(&[(1, 10, 50, 0), (1, 10, 50, 0)], &[5.0], 0);
    }

    #[test]
    fn there_is_no_rate_without_elapsed_time() {
        check(&[(1, 0, 50, 0)], &[], 0);
    }

    #[test]
    fn the_trend_is_bounded() {
        let snapshots = Vec::from_iter((1..50).map(|second| (1, second, second * 7, 0)));
        check(&snapshots, &[7.0; HISTORY], 0);
    }
}
