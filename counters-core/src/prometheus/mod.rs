//! Snapshots as Prometheus metrics, for a server of your own.
//!
//! ```
//! # let mut snapshot = counters_core::Snapshot::default();
//! snapshot.add_counter("cache.miss", 3);
//! let body = counters_core::prometheus::exposition(&snapshot);
//! assert!(body.contains("cache_miss_total{name=\"cache.miss\"} 3\n"));
//! ```
//!
//! Each counter, gauge, histogram and ratio is a metric named after it. Timers share the metrics
//! `counters_timer_*`. The label `name` holds the declared name, so `a.b` and `a_b` are distinct
//! series. Values ignore `reset`.

mod families;
mod listener;
mod rows;

use prometheus_client::encoding::{prometheus_text, text};

use crate::Snapshot;
pub(crate) use listener::listen;
use rows::Floors;

/// The `Content-Type` of what [`exposition`] gives.
pub const CONTENT_TYPE: &str = prometheus_text::CONTENT_TYPE;

const INFALLIBLE: &str = "writing to a String cannot fail";

/// The snapshot in Prometheus's text format. To answer repeated scrapes, keep an [`Exporter`].
pub fn exposition(snapshot: &Snapshot) -> String {
    Exporter::default().exposition(snapshot)
}

/// The snapshot in the OpenMetrics text format.
pub fn openmetrics(snapshot: &Snapshot) -> String {
    let mut families = rows::families(snapshot, &mut Floors::default());
    // Unlike the other encoder, this one leaves help text as it is. The format wants a double quote
    // escaped, and readers of the older one, such as promtool, refuse that escape.
    families.edit_help(|help| help.replace('\\', "\\\\").replace('"', "'"));
    let mut body = String::new();
    text::encode(&mut body, &families.into_registry()).expect(INFALLIBLE);
    body
}

/// Answers a series of scrapes, in which no timer's time ever goes down.
///
/// A later snapshot may revise a sampled time down, which Prometheus would take for a restart.
#[derive(Debug, Default)]
pub struct Exporter {
    floors: Floors,
}

impl Exporter {
    /// The snapshot in Prometheus's text format.
    pub fn exposition(&mut self, snapshot: &Snapshot) -> String {
        let families = rows::families(snapshot, &mut self.floors);
        let mut body = String::new();
        prometheus_text::encode(&mut body, &families.into_registry()).expect(INFALLIBLE);
        body
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn stored(fields: &str) -> Snapshot {
        Snapshot::from_json(&format!(r#"{{"version": 1, {fields}}}"#)).unwrap()
    }

    fn samples(body: &str) -> Vec<&str> {
        body.lines().filter(|line| !line.starts_with('#')).collect()
    }

    #[test]
    fn names_that_look_alike_stay_distinct_and_total_appears_once() {
        let mut snapshot = Snapshot::default();
        for name in ["a.b", "a_b", "gc.total", "9 é\"\\\n\u{1b}"] {
            snapshot.add_counter(name, u64::MAX - 1);
        }
        snapshot.set_gauge("gc", -1);
        snapshot.set_gauge("gc.total", 2);
        let expected = [
            r#"a_b_total{name="a.b"} 18446744073709551614"#,
            r#"a_b_total{name="a_b"} 18446744073709551614"#,
            r#"counters_9_total{name="9 é\"\\\n\\u{1b}"} 18446744073709551614"#,
            r#"gc_total{name="gc.total"} 18446744073709551614"#,
            r#"gc_total_value{name="gc.total"} 2"#,
            r#"gc_value{name="gc"} -1"#,
        ];
        assert_eq!(samples(&exposition(&snapshot)), expected);
        assert_eq!(samples(&openmetrics(&snapshot)), expected);
        assert!(openmetrics(&snapshot).contains(r#"# HELP counters_9 9 é'\\ \\u{1b}"#));
    }

    #[test]
    fn a_reset_is_ignored() {
        let at = |n| {
            stored(&format!(
                r#""timers": [], "counters": [{{"name": "n", "value": {n}}}]"#
            ))
        };
        let snapshot = at(5).after_reset(&Arc::new(at(3)));
        assert_eq!(samples(&exposition(&snapshot)), [r#"n_total{name="n"} 5"#]);
    }

    #[test]
    fn a_time_that_is_revised_down_stands_still() {
        let mut exporter = Exporter::default();
        for (ns, seconds) in [(2e9, "2.0"), (1e9, "2.0"), (3e9, "3.0")] {
            let timer = format!(r#"{{"name": "t", "calls": 1, "self_ns": {ns}, "total_ns": 0}}"#);
            let body =
                exporter.exposition(&stored(&format!(r#""counters": [], "timers": [{timer}]"#)));
            let line = format!("counters_timer_self_seconds_total{{name=\"t\"}} {seconds}\n");
            assert!(body.contains(&line), "{body}");
        }
    }

    #[test]
    fn buckets_are_cumulative_powers_of_two() {
        let snapshot = stored(
            r#""counters": [], "timers": [], "histograms": [{"name": "h", "distribution":
                {"count": 3, "sum": 5, "min": 0, "max": 3, "buckets": [[0, 1], [2, 1], [3, 1]]}}]"#,
        );
        let body = exposition(&snapshot);
        let values = samples(&body)
            .into_iter()
            .filter_map(|line| line.rsplit(' ').next());
        assert_eq!(
            values.collect::<Vec<_>>(),
            ["1", "1", "3", "3", "5.0", "3"],
            "{body}"
        );
    }
}
