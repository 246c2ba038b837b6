//! Seeded comparisons of the arithmetic with a plain list of what was recorded.

mod model;

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use unicode_width::UnicodeWidthStr;

use super::*;
use model::{Record, histogram_of, records, snapshot_of};

fn for_seeds(check: impl Fn(&mut Rng)) {
    (0..100).for_each(|seed| check(&mut Rng::with_seed(seed)));
}

/// All that survives subtraction exactly, by path, with zeros left out.
fn sums(snapshot: &Snapshot) -> Vec<String> {
    let of_one = |(thread, snapshot): (&str, Snapshot)| {
        let rows = snapshot
            .rows()
            .filter(|row| row.value.is_some_and(|value| !value.is_zero()));
        let rows = rows.map(|row| {
            let value = match row.value {
                Some(Value::Histogram(values)) => format!("{:?}", (&values.buckets, values.sum())),
                value => format!("{value:?}"),
            };
            format!(
                "{thread} {} {value} {:?}",
                row.meta.path,
                row.keys.map(Keys::ranked)
            )
        });
        let mut lines: Vec<String> = rows.collect();
        lines.push(format!("{thread} {:?}", snapshot.tree()));
        lines
    };
    snapshot
        .threads()
        .chain([("all", snapshot.clone())])
        .flat_map(of_one)
        .collect()
}

#[test]
fn since_gives_what_was_recorded_in_between() {
    for_seeds(|rng| {
        let all = records(rng);
        let (before, after) = all.split_at(rng.usize(..=all.len()));
        let (earlier, later) = (snapshot_of(before, rng), snapshot_of(&all, rng));
        assert_eq!(sums(&later.since(&earlier)), sums(&snapshot_of(after, rng)));
        assert_eq!(
            later.since(&earlier).timeline(),
            snapshot_of(after, rng).timeline()
        );
        assert_eq!(sums(&earlier.since(&later)), sums(&Snapshot::default()));
    });
}

#[test]
fn since_is_right_across_resets_and_after_storing() {
    for_seeds(|rng| {
        let all = records(rng);
        let mut cuts = [(); 3].map(|()| rng.usize(..=all.len()));
        cuts.sort_unstable();
        let read = |reset: usize, now: usize, rng: &mut Rng| {
            let baseline = Arc::new(snapshot_of(&all[..reset], rng));
            let snapshot = snapshot_of(&all[..now], rng).after_reset(&baseline);
            assert_eq!(sums(&snapshot), sums(&snapshot_of(&all[reset..now], rng)));
            assert_eq!(*snapshot.ignoring_resets(), snapshot_of(&all[..now], rng));
            Snapshot::from_json(&snapshot.to_json()).unwrap()
        };
        let (earlier, later) = (read(cuts[0], cuts[1], rng), read(cuts[2], all.len(), rng));
        assert_eq!(
            sums(&later.since(&earlier)),
            sums(&snapshot_of(&all[cuts[1]..], rng))
        );
    });
}

#[test]
fn merge_gives_what_both_recorded() {
    for_seeds(|rng| {
        let all = records(rng);
        let (first, second) = all.split_at(rng.usize(..=all.len()));
        let mut sum = Snapshot::default();
        sum.merge(&snapshot_of(first, rng));
        sum.merge(&snapshot_of(second, rng));
        assert_eq!(sum, snapshot_of(&all, rng));
    });
}

#[test]
fn json_round_trips_and_no_output_depends_on_link_order() {
    for_seeds(|rng| {
        let all = records(rng);
        let (snapshot, relinked) = (snapshot_of(&all, rng), snapshot_of(&all, rng));
        let reread = Snapshot::from_json(&snapshot.to_json()).unwrap();
        assert_eq!(sums(&reread), sums(&snapshot));
        assert_eq!(reread.timeline(), snapshot.timeline());
        assert_eq!(relinked.to_json(), snapshot.to_json());
        assert_eq!(relinked.to_string(), reread.to_string());
        let more = [all.as_slice(), &[Record::random(rng, all.len())]].concat();
        assert_ne!(snapshot_of(&more, rng), snapshot);
    });
}

#[test]
fn any_name_stays_text_within_the_page() {
    for_seeds(|rng| {
        let mut snapshot = snapshot_of(&records(rng), rng);
        // Doubling 70 times takes every value that is not zero to its maximum.
        let doublings = if rng.u8(..10) == 0 { 70 } else { 0 };
        snapshot
            .parts
            .threads
            .iter_mut()
            .for_each(|thread| thread.timeline.events.clear());
        (0..doublings).for_each(|_| snapshot.merge(&snapshot.clone()));
        for line in format!("{snapshot}{snapshot:#}").lines() {
            assert!(
                line.width() <= 100 && !line.contains(char::is_control),
                "{line:?}"
            );
        }
    });
}

#[test]
fn quantiles_are_within_one_percent_of_a_sorted_list() {
    for_seeds(|rng| {
        let value = |rng: &mut Rng| rng.u64(..) >> rng.u32(..64);
        let old: Vec<u64> = (0..rng.usize(..3) * 20).map(|_| value(rng)).collect();
        let mut new: Vec<u64> = (0..rng.usize(1..300)).map(|_| value(rng)).collect();
        let values = histogram_of(&[old.as_slice(), &new].concat()).since(&histogram_of(&old));
        new.sort_unstable();
        assert_eq!(values.count(), new.len() as u64);
        assert_eq!(
            values.sum(),
            new.iter().map(|&value| u128::from(value)).sum()
        );
        for percent in 0..=100 {
            let exact = new[(percent * new.len()).div_ceil(100).saturating_sub(1)];
            let found = values.quantile(percent as f64 / 100.0).unwrap();
            assert!(
                found.abs_diff(exact) <= exact / 100,
                "p{percent}: {found} for {exact}"
            );
        }
        if old.is_empty() {
            assert_eq!(
                (values.min(), values.max()),
                (new.first().copied(), new.last().copied())
            );
        }
        assert_eq!([f64::NAN, 1.5].map(|q| values.quantile(q)), [None, None]);
    });
}

fn counters(rows: &[(&str, &str, u64)]) -> Snapshot {
    let meta = |&(path, name, _): &(&str, &str, u64)| Meta {
        path: path.to_owned(),
        ..Meta::new(Kind::Counter, name)
    };
    let values = rows
        .iter()
        .enumerate()
        .map(|(at, row)| (RowId::new(at), row.2));
    Snapshot::from_parts(Parts {
        catalog: Arc::new(Catalog::new(rows.iter().map(meta).collect(), Vec::new())),
        all: Data {
            counters: values.collect(),
            ..Data::default()
        },
        ..Parts::default()
    })
}

#[test]
fn a_row_matches_its_older_self_when_a_collision_appears() {
    let earlier = counters(&[("a::stats.hits", "stats.hits", 5)]);
    let later = counters(&[
        ("b::stats.hits", "stats.hits", 100),
        ("a::stats.hits", "stats.hits", 7),
    ]);
    assert_eq!(earlier.counter("stats.hits"), Some(5));
    let delta = later.since(&earlier);
    let rows: Vec<_> = delta.counters().map(|row| (row.name, row.value)).collect();
    assert_eq!(rows, [("a::stats.hits", 2), ("b::stats.hits", 100)]);
    assert_eq!(
        (delta.counter("stats.hits"), delta.total("stats")),
        (None, None)
    );
}

#[test]
fn a_host_adds_values_without_touching_other_snapshots() {
    let original = counters(&[("vm::gc.runs", "gc.runs", 1)]);
    let mut snapshot = original.clone();
    for (name, amount) in [
        ("gc.runs", 2),
        ("c.malloc", u64::MAX),
        ("c.malloc", 1),
        ("c.free", 4),
    ] {
        snapshot.add_counter(name, amount);
    }
    snapshot.set_gauge("c.heap", -9);
    let rows: Vec<_> = snapshot
        .counters()
        .map(|row| (row.name, row.value))
        .collect();
    assert_eq!(
        rows,
        [("c.free", 4), ("c.malloc", u64::MAX), ("gc.runs", 3)]
    );
    assert_eq!(snapshot.since(&original).gauge("c.heap"), Some(-9));
    assert_eq!(original.rows().count(), 1);
}

#[test]
fn merging_adds_gauges_and_keeps_the_higher_peak() {
    let heap = |size: i64, peak: i64| {
        let json = format!(
            r#"{{"version": 1, "counters": [], "timers": [], "gauges": [
                {{"name": "heap", "value": {size}}},
                {{"name": "heap.peak", "value": {peak}, "peak": true}}]}}"#
        );
        Snapshot::from_json(&json).unwrap()
    };
    let mut sum = heap(1, 30);
    sum.merge(&heap(2, 20));
    assert_eq!(sum, heap(3, 30));
}

#[test]
fn errors_add_in_quadrature_and_leave_an_unsampled_interval_exact() {
    let stats = |calls, error| {
        let error = Duration::from_nanos(error);
        let estimate = Some(Estimate {
            self_error: error,
            total_error: error,
        });
        TimerStats {
            calls,
            estimate,
            ..TimerStats::default()
        }
    };
    let mut sum = stats(1, 3);
    sum.add(&stats(2, 4));
    assert_eq!(sum, stats(3, 5));
    assert_eq!(sum.since(&stats(1, 3)), stats(2, 4));
    assert_eq!(stats(9, 5).since(&sum).estimate, None);
}

#[test]
fn a_very_deep_tree_needs_no_stack() {
    let work = || {
        let node = |at: u32| Node {
            parent: at.checked_sub(1),
            timer: Some(RowId(0)),
            calls: Some(1),
            self_ns: 1,
            error_ns: None,
        };
        let snapshot = Snapshot::from_parts(Parts {
            catalog: Arc::new(Catalog::new(vec![Meta::new(Kind::Timer, "f")], Vec::new())),
            all: Data {
                tree: (0..100_000).map(node).collect(),
                ..Data::default()
            },
            ..Parts::default()
        });
        let reread = Snapshot::from_json(&snapshot.to_json()).unwrap();
        assert!(
            reread
                .since(&Snapshot::default())
                .to_string()
                .contains("top 50 of 100,000")
        );
    };
    std::thread::Builder::new()
        .stack_size(128 << 10)
        .spawn(work)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn the_report_says_what_its_numbers_leave_out() {
    let report = |edit: fn(&mut Parts)| {
        let mut snapshot = counters(&[("jit.exits", "jit.exits", 1)]);
        snapshot.parts.conditions.timing = Timing::Exact;
        edit(&mut snapshot.parts);
        snapshot.to_string()
    };
    const MERGED: Node = Node {
        parent: None,
        timer: None,
        calls: None,
        self_ns: 1,
        error_ns: None,
    };
    for (text, expected) in [
        (
            report(|parts| parts.conditions.timing = Timing::Off),
            "Timers were off",
        ),
        (
            report(|parts| parts.conditions.compiled_out = true),
            "compiled out",
        ),
        (
            report(|parts| parts.conditions.has_clock = false),
            "times are unavailable",
        ),
        (
            report(|parts| parts.conditions.scopes_too_deep = 2),
            "too deep",
        ),
        (
            report(|parts| parts.all.tree.push(MERGED)),
            "paths were merged",
        ),
        (
            report(|parts| parts.process_wide.push(RowId(0))),
            "process-wide",
        ),
        (
            report(|parts| parts.all = Data::default()),
            "Nothing was recorded",
        ),
    ] {
        assert!(text.contains(expected), "{text}");
    }
    assert!(!report(|_| ()).contains('•'));
}

#[test]
fn keys_that_account_for_a_whole_difference_are_exact() {
    let keyed = |total: u64, count: u64| {
        let mut snapshot = counters(&[("n", "n", total)]);
        let entries = vec![KeyStats {
            key: "k".to_owned(),
            count,
            ..KeyStats::default()
        }];
        *snapshot.parts.all.keys.entry(RowId(0)) = Keys { entries, error: 50 };
        snapshot
    };
    let error = |later: Snapshot| later.since(&keyed(1_000, 10)).keys("n").unwrap().error();
    assert_eq!(
        [1_005, 1_008, 2_000].map(|total| error(keyed(total, 15))),
        [0, 3, 50]
    );
}
