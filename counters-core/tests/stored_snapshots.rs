//! Files that earlier releases wrote must keep opening. Add JSON files to `stored/`; never edit one.

use std::time::Duration;

use counters_core::Snapshot;

const FULL: &str = include_str!("stored/v1.json");
/// As the demo VM wrote it, cache sites included.
const RECORDED: &str = include_str!("stored/v1-recorded.json");
const MINIMAL: &str = include_str!("stored/v1-minimal.json");

fn full() -> Snapshot {
    Snapshot::from_json(FULL).unwrap()
}

#[test]
fn a_file_of_only_counters_and_timers_opens() {
    let snapshot = Snapshot::from_json(MINIMAL).unwrap();
    assert_eq!(snapshot.counter("cache.hit"), Some(u64::MAX));
    assert_eq!(snapshot.total("cache"), Some(u64::MAX));
    let parse = snapshot.timer("parse").unwrap();
    assert_eq!(
        (
            parse.calls,
            parse.self_time.as_nanos(),
            parse.total_time.as_nanos()
        ),
        (2, 150, 400)
    );
    assert!(!snapshot.to_string().contains("off"));
}

#[test]
fn a_file_from_a_real_program_opens() {
    let snapshot = Snapshot::from_json(RECORDED).unwrap();
    assert_eq!(snapshot.counter("alloc.instance"), Some(6_000));
    assert_eq!(snapshot.timer("jit.compile").unwrap().calls, 4);
    let worst = snapshot.caches().ranked()[0];
    assert_eq!((worst.site.function.as_str(), worst.misses), ("get", 999));
}

#[test]
fn every_kind_is_read_by_name() {
    let snapshot = full();
    assert_eq!(
        snapshot.counter("vm.read_parent_local"),
        Some((1 << 53) + 1)
    );
    assert_eq!(snapshot.counter("lox::exit.overflow"), Some(0));
    assert_eq!(snapshot.counter("vm.compiled"), Some(42));
    assert_eq!(snapshot.counter("vm.write_sp"), None);
    assert_eq!(snapshot.counter("vm"), None);
    assert_eq!(snapshot.timer("phase.run").unwrap().open, 1);
    let gauges = ["heap.size.peak", "queue.depth", "rss"].map(|name| snapshot.gauge(name));
    assert_eq!(gauges, [Some(8 << 20), Some(-3), None]);
    assert_eq!(
        snapshot.histogram("alloc.size").unwrap().quantile(0.99),
        Some(64)
    );
    assert_eq!(snapshot.histogram("unused").unwrap().max(), None);
    assert_eq!(
        snapshot.histogram("gc.pause").unwrap().max(),
        Some(20_000_000)
    );
    assert_eq!(snapshot.histogram("phase.run"), None);
    assert_eq!(snapshot.ratio("exit.guard_share"), Some(0.91));
    assert_eq!(snapshot.ratio("undefined"), None);
    assert_eq!(
        snapshot
            .keys("native.call")
            .unwrap()
            .get("sqrt")
            .unwrap()
            .count,
        990
    );
    assert_eq!(snapshot.keys("jit.compile").unwrap().ranked()[0].key, "fib");
}

#[test]
fn totals_come_from_groups_then_from_prefixes() {
    let snapshot = full();
    for (name, total) in [
        ("exit", Some(10_000)),
        ("exit.unhandled", Some(900)),
        ("vm.compiled", Some(42)),
        ("phase", Some(902_000_000)),
        ("native", Some(5_000)),
        ("native.call", Some(5_000)),
        ("vm", None), // Bytes and counts do not add up.
        ("nat", None),
    ] {
        assert_eq!(snapshot.total(name), total, "{name}");
    }
}

#[test]
fn threads_tree_and_timeline_are_read() {
    let snapshot = full();
    let jit = snapshot.thread("jit").unwrap();
    assert_eq!(
        (jit.counter("vm.compiled"), jit.total("exit")),
        (Some(40), Some(0))
    );
    assert_eq!(snapshot.thread("nobody"), None);

    let tree = snapshot.tree();
    let outline: Vec<_> = tree.iter().map(|frame| (frame.depth, frame.name)).collect();
    let expected = [
        (0, "phase.run"),
        (1, "gc.pause"),
        (0, "jit.compile"),
        (0, "phase.parse"),
        (1, "lox::Scanner::next"),
    ];
    assert_eq!(outline, expected);
    assert_eq!(tree[0].total_time, Duration::from_millis(930));

    let first = snapshot.timeline()[0];
    assert_eq!(
        (first.thread, first.name, first.label),
        ("jit", "jit.compile", Some("fib"))
    );
    assert_eq!(snapshot.dropped_events(), 41);
}

#[test]
fn narrowing_hides_rows_and_keeps_what_is_computed_from_them() {
    let mut snapshot = full();
    snapshot.narrow(|name| name.contains("guard") || name == "gc.pause");
    let names: Vec<_> = snapshot.rows().map(|row| row.name).collect();
    assert_eq!(names, ["exit.guard_type", "gc.pause", "exit.guard_share"]);
    assert_eq!(snapshot.ratios().next().unwrap().value, 0.91);
    assert_eq!((snapshot.tree().len(), snapshot.timeline().len()), (2, 1));
}

#[test]
fn the_report_reads_as_before() {
    assert_eq!(
        full().to_string(),
        include_str!("stored/v1.txt").replace("\r\n", "\n")
    );
}

#[test]
fn a_byte_order_mark_crlf_and_unknown_fields_change_nothing() {
    let saved = format!("\u{feff}{}", FULL.replace('\n', "\r\n"));
    assert_eq!(Snapshot::from_json(&saved), Ok(full()));
    let extended = FULL.replace("{\"name\"", "{\"new\": [{\"x\": 1e99}], \"name\"");
    assert_eq!(Snapshot::from_json(&extended), Ok(full()));
}

#[test]
fn a_bad_file_is_refused_with_the_cause_and_the_place() {
    let edited = |from: &str, to: &str| FULL.replacen(from, to, 1);
    for (json, expected) in [
        (" \n".to_owned(), "is empty"),
        (FULL[..100].to_owned(), "cut short at line 3"),
        (
            "<html>".to_owned(),
            "not valid JSON: expected value at line 1 column 1",
        ),
        ("[".repeat(100_000), "not a counters snapshot"),
        (
            r#"{"name": "left-pad"}"#.to_owned(),
            "not a counters snapshot: missing field `version`",
        ),
        (r#"{"version": 1}"#.to_owned(), "missing field `counters`"),
        (
            r#"{"version": 2, "counters": {}}"#.to_owned(),
            "has version 2",
        ),
        (edited("\"version\": 1", "\"version\": 7"), "has version 7"),
        (edited("9100", "-1"), "counters[0].value: not an unsigned"),
        (
            edited("9100", "18446744073709551616"),
            "counters[0].value: not an unsigned",
        ),
        (edited("9100", "\"many\""), "at line 5"),
        (
            edited("lox::exit.overflow", "lox::exit.guard_type"),
            "counters[1].name: listed twice",
        ),
        (edited("\"calls\": 42, ", ""), "timers[1].calls: missing"),
        (
            edited("\"sqrt\"", "\"clock\""),
            "counters[4].keys[1].key: listed twice",
        ),
        (
            edited("\"count\": 100", "\"count\": 7"),
            "histograms[0].distribution.count",
        ),
        (
            edited("[4096, 1]", "[4097, 1]"),
            "distribution.buckets[2].0",
        ),
        (
            edited("[2, 3]", "[2, 30]"),
            "groups[1].rows: 30 is past the end of the 10 counters",
        ),
        (
            edited("\"parent\": 0", "\"parent\": 1"),
            "tree[1].parent: 1 is not an earlier node",
        ),
        (
            edited("\"row\": 6", "\"row\": 60"),
            "threads[0].counters[1].row",
        ),
        (
            edited("1, \"start_ns\"", "5, \"start_ns\""),
            "threads[0].events[0].timer",
        ),
    ] {
        let error = Snapshot::from_json(&json).unwrap_err().to_string();
        assert!(error.contains(expected), "{error:?} lacks {expected:?}");
    }
}

#[test]
fn no_damage_makes_reading_or_using_a_file_panic() {
    const TOKENS: [&str; 8] = [
        "0",
        "1",
        "3",
        "-1",
        "18446744073709551615",
        "null",
        "\"\"",
        "[]",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut opened = 0;
    let (_, caches) = RECORDED.trim_end().split_once(r#""caches":"#).unwrap();
    let (rest, _) = FULL.rsplit_once('}').unwrap();
    let original = format!(r#"{rest}, "caches": {}"#, caches.replace("\":", "\": "));
    for _ in 0..1500 {
        let mut json = original.clone();
        for _ in 0..rng.usize(1..4) {
            // Replacing a whole value keeps the syntax, and so reaches the checks behind it.
            let (colon, _) = rng
                .choice(json.match_indices("\": ").collect::<Vec<_>>())
                .unwrap();
            let start = colon + 3;
            let end = start + json[start..].find([',', '}']).unwrap_or(0);
            let range = if rng.u8(..8) == 0 {
                start..rng.usize(start..=json.len())
            } else {
                start..end
            };
            json.replace_range(range, TOKENS[rng.usize(..TOKENS.len())]);
        }
        let Ok(snapshot) = Snapshot::from_json(&json) else {
            continue;
        };
        opened += 1;
        assert_eq!(
            Snapshot::from_json(&snapshot.to_json()).as_ref(),
            Ok(&snapshot)
        );
        let mut sum = snapshot.since(&full());
        sum.merge(&snapshot);
        assert!(
            sum.to_string()
                .lines()
                .all(|line| line.chars().count() <= 100)
        );
    }
    assert!(opened > 50, "only {opened} mutants got past the checks");
}
