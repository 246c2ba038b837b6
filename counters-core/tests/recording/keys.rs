//! Keyed counters and scopes against a plain map.

use std::collections::BTreeMap;

use counters_core::limits::KEYS;
use counters_core::prelude::*;
use counters_core::snapshot::Keys;
use counters_core::{ManualClock, Snapshot, capture, reset, snapshot};
use fastrand::Rng;

use crate::{alone, on_thread, times, us};

#[derive(Counters)]
enum Native {
    Call,
}

#[derive(Timers)]
enum Keyed {
    Work,
    Other,
}

type Counts = BTreeMap<String, u64>;

/// Integers, and strings of every short length that differ in one place.
fn record(rng: &mut Rng, events: usize, distinct: usize, counts: &mut Counts) {
    for _ in 0..events {
        // Skewed, so that some keys are heavy.
        let bound = rng.usize(1..=distinct);
        let (nth, amount) = (rng.usize(..bound), rng.u64(1..10));
        let key = if nth % 4 == 0 {
            let integer = nth as i64 - 40;
            Native::Call.add_keyed(integer, amount);
            integer.to_string()
        } else {
            let (before, after) = ("x".repeat(nth % 13), "x".repeat(nth % 11));
            let text = format!("{before}{:x}é{after}", nth / 143);
            count!("native.call", amount, key = text);
            text
        };
        *counts.entry(key).or_default() += amount;
    }
}

/// No key is overstated, and none is understated by more than the stated error.
#[track_caller]
fn check(stats: &Snapshot, expected: &Counts) -> Keys {
    assert_eq!(stats.counter("native.call"), Some(expected.values().sum()));
    let keys = stats.keys("native.call").unwrap();
    let listed = keys.ranked().into_iter();
    let listed: Counts = listed.map(|key| (key.key.clone(), key.count)).collect();
    assert_eq!(listed.len(), keys.ranked().len(), "a key is listed twice");
    assert!(listed.keys().all(|key| expected.contains_key(key)));
    for (key, &count) in expected {
        let found = listed.get(key).copied().unwrap_or(0);
        let possible = found..=found + keys.error();
        assert!(possible.contains(&count), "{key}: {count} {possible:?}");
    }
    keys
}

/// Gives the largest error.
fn check_every_reading(events: usize, distinct: usize) -> u64 {
    let (mut rng, mut all) = (Rng::with_seed(3), Counts::new());
    for name in ["one", "other", "one"] {
        on_thread(name, || record(&mut rng, events, distinct, &mut all));
    }
    record(&mut rng, events, distinct, &mut all);
    let earlier = snapshot();
    let error = check(&earlier, &all).error();

    let mut later = Counts::new();
    reset();
    let ((), captured) = capture(|| record(&mut rng, events, distinct, &mut later));
    let readings = [captured, snapshot().since(&earlier), snapshot()];
    let errors = readings.iter().map(|stats| check(stats, &later).error());
    errors.fold(error, u64::max)
}

#[test]
fn below_the_cap_every_key_is_exact() {
    alone(|| assert_eq!(check_every_reading(5_000, KEYS), 0));
}

#[test]
fn past_the_cap_every_key_is_within_the_stated_error() {
    alone(|| {
        let error = check_every_reading(10_000, 8 * KEYS);
        assert!((1..1_000).contains(&error), "{error}");
    });
}

#[test]
fn heavy_keys_are_kept_whether_they_come_early_or_late() {
    let ((), stats) = capture(|| {
        Native::Call.add_keyed("early", 5_000);
        for light in 0..40_000 {
            Native::Call.add_keyed(light, 1);
            if light >= 30_000 && light % 10 == 0 {
                Native::Call.add_keyed("late", 1);
            }
        }
    });
    let keys = stats.keys("native.call").unwrap();
    let ranked = keys.ranked();
    let top = [0, 1].map(|at| (ranked[at].key.as_str(), ranked[at].count));
    assert_eq!(top, [("early", 5_000), ("late", 1_000)]);
    assert!(ranked.len() <= KEYS);
}

#[test]
fn a_key_is_the_same_however_it_is_given() {
    let ((), stats) = capture(|| {
        Native::Call.add_keyed(7_u8, 1);
        Native::Call.add_keyed(7_i128, 20);
        Native::Call.id().add_keyed("7", 300);
        Native::Call.id().key(7).add(4_000);
        Native::Call.add_keyed("", 5);
        Native::Call.add_keyed(-1, 6);
        Native::Call.add_keyed(u128::MAX, 7);
    });
    let max = u128::MAX.to_string();
    let expected = [("7", 4_321), ("", 5), ("-1", 6), (&max, 7)];
    let expected = expected.map(|(key, count)| (key.to_owned(), count));
    assert_eq!(check(&stats, &expected.into()).error(), 0);
}

#[test]
fn a_resolved_key_reads_and_resets_with_its_counter() {
    alone(|| {
        let clock = Native::Call.id().key("clock");
        assert_eq!(
            (clock, "clock"),
            (Native::Call.id().key("clock"), clock.name())
        );
        clock.add(1);
        reset();
        on_thread("other", || clock.add(20));
        Native::Call.add(300);
        assert_eq!((clock.get(), Native::Call.get()), (20, 320));
        let keys = snapshot().keys("native.call").unwrap();
        assert_eq!(keys.get("clock").unwrap().count, 20);
    });
}

/// A key's calls, and its self and total time in microseconds.
fn key_times(stats: &Snapshot, key: &str) -> Option<(u64, u64, u64)> {
    let keys = stats.keys("keyed.work")?;
    let key = keys.get(key)?;
    Some((key.count, key.self_ns / 1_000, key.total_ns / 1_000))
}

#[test]
fn a_keyed_scope_has_a_row_per_key() {
    let clock = ManualClock::install();
    let ((), stats) = capture(|| {
        scope!(Keyed::Work, key = "a");
        clock.advance(us(1));
        scope!(Keyed::Work, key = "b");
        clock.advance(us(20));
        scope!(Keyed::Work, key = "a");
        clock.advance(us(300));
        let mut moved = Keyed::Work.id().enter_keyed("moved");
        clock.advance(us(4_000));
        moved.retarget(Keyed::Other);
    });
    assert_eq!(times(&stats, "keyed.work"), (3, 321, 4_321));
    assert_eq!(key_times(&stats, "a"), Some((2, 301, 4_321)));
    assert_eq!(key_times(&stats, "b"), Some((1, 20, 4_320)));
    assert_eq!(key_times(&stats, "moved"), None);
}

#[test]
fn a_keyed_scope_is_whole_in_a_capture_across_a_reset() {
    alone(|| {
        let clock = ManualClock::install();
        let ((), stats) = capture(|| {
            scope!(Keyed::Work, key = "a");
            clock.advance(us(1));
            reset();
            clock.advance(us(20));
        });
        assert_eq!(key_times(&stats, "a"), Some((1, 21, 21)));
    });
}

#[test]
fn past_the_cap_open_and_slow_keys_are_kept() {
    let clock = ManualClock::install();
    let ((), stats) = capture(|| {
        scope!(Keyed::Work, key = "open");
        for key in 0..4 * KEYS {
            scope!(Keyed::Work, key = key);
            clock.advance(us(if key == 9 { 5_000 } else { 1 }));
        }
    });
    let total = 4 * KEYS as u64 + 4_999;
    assert_eq!(key_times(&stats, "open"), Some((1, 0, total)));
    assert_eq!(key_times(&stats, "9"), Some((1, 5_000, 5_000)));
    assert!(stats.keys("keyed.work").unwrap().error() >= 1_000);
}

#[test]
fn more_open_keys_than_the_cap_are_not_called_exact() {
    let clock = ManualClock::install();
    let ((), stats) = capture(|| {
        let guards: Vec<_> = (0..=KEYS).map(|key| Keyed::Work.enter_keyed(key)).collect();
        clock.advance(us(5));
        drop(guards);
    });
    assert_eq!(times(&stats, "keyed.work"), (KEYS as u64 + 1, 5, 5));
    assert!(stats.keys("keyed.work").unwrap().error() >= 5_000);
}

#[test]
fn a_capture_is_exact_about_keys_until_it_evicts_some_itself() {
    let clock = ManualClock::install();
    let work = |key: usize| {
        scope!(Keyed::Work, key = key);
        clock.advance(us(1));
    };
    (0..=KEYS).for_each(work);
    let ((), stats) = capture(|| [KEYS, 2 * KEYS, KEYS].into_iter().for_each(work));
    let keys = stats.keys("keyed.work").unwrap();
    assert_eq!((keys.ranked().len(), keys.error()), (2, 0));
    assert_eq!(key_times(&stats, &KEYS.to_string()), Some((2, 2, 2)));

    let ((), stats) = capture(|| (3 * KEYS..5 * KEYS).for_each(work));
    let keys = stats.keys("keyed.work").unwrap();
    assert!(keys.ranked().iter().all(|key| key.count == 1) && keys.error() >= 1_000);
}
