//! Each limit, past its cap, in bounded memory and time.

use std::thread;

use counters_core::jit::thread_base;
use counters_core::limits::*;
use counters_core::prelude::*;
use counters_core::{
    CounterId, ManualClock, NameError, Snapshot, TimerId, capture, set_trace, snapshot,
};

use crate::generated_code::add_at;
use crate::{KIB, MIB, alone, keeps_at_most, on_thread, sampled, times, us};

fn timers(count: usize) -> Vec<TimerId> {
    let create = |nth| TimerId::create(&format!("t{nth}")).unwrap();
    (0..count).map(create).collect()
}

/// Reads, prints, stores and drops a snapshot on a small stack.
fn on_a_small_stack(check: impl FnOnce(&Snapshot, &str) + Send) {
    let small = thread::Builder::new().stack_size(128 * KIB);
    let read = || {
        let now = snapshot();
        assert_eq!(Snapshot::from_json(&now.to_json()).unwrap(), now);
        check(&now, &now.to_string());
    };
    thread::scope(|s| small.spawn_scoped(s, read).unwrap().join().unwrap());
}

#[test]
fn paths_past_the_cap_are_merged_and_times_stay_right() {
    alone(|| {
        let clock = ManualClock::install();
        let timers = timers(TREE_PATHS.isqrt() + 20);
        let every_pair = || {
            for outer in &timers {
                scope!(*outer);
                for inner in &timers {
                    scope!(*inner);
                    clock.advance(us(1));
                }
            }
        };
        keeps_at_most(16 * MIB, every_pair);
        keeps_at_most(0, every_pair);

        let (now, count) = (snapshot(), timers.len() as u128);
        for timer in &timers {
            let expected = (2 * (count as u64 + 1), 2 * count, 2 * (2 * count - 1));
            assert_eq!(times(&now, timer.name()), expected);
        }
        assert!(now.tree().len() <= TREE_PATHS + timers.len() + 1);
        assert!(now.has_merged_paths() && now.to_string().contains("merged"));
    });
}

#[test]
fn a_path_past_the_depth_is_merged_and_times_stay_right() {
    alone(|| {
        let clock = ManualClock::install();
        let timers = timers(TREE_DEPTH + 100);
        let mut guards = Vec::with_capacity(timers.len());
        let enter = |timer: &TimerId| (timer.enter(), clock.advance(us(1)));
        keeps_at_most(4 * MIB, || guards.extend(timers.iter().map(enter)));
        on_a_small_stack(|now, _| {
            let deepest = now.tree().iter().map(|frame| frame.depth).max();
            assert_eq!(
                (deepest, now.has_merged_paths()),
                (Some(TREE_DEPTH - 1), true)
            );
            assert_eq!(times(now, "t0"), (0, 1, timers.len() as u128));
            assert_eq!(times(now, timers[timers.len() - 1].name()), (0, 1, 1));
        });
    });
}

#[test]
fn scopes_past_the_depth_count_and_leave_their_time_to_the_one_around() {
    alone(|| {
        let clock = ManualClock::install();
        let timers = timers(3);
        let mut guards = Vec::with_capacity(OPEN_SCOPES + 10);
        keeps_at_most(32 * MIB, || {
            guards.extend((0..OPEN_SCOPES).map(|depth| timers[depth % 2].enter()));
        });
        guards.extend((0..10).map(|_| timers[2].enter()));
        clock.advance(us(3));
        let half = OPEN_SCOPES as u64 / 2;
        on_a_small_stack(|now, _| {
            assert_eq!(now.timer("t0").unwrap().open, half);
            assert_eq!(now.conditions().scopes_too_deep, 10);
        });
        drop(guards);
        let now = snapshot();
        let found = ["t0", "t1", "t2"].map(|name| times(&now, name));
        assert_eq!(found, [(half, 0, 3), (half, 3, 3), (10, 0, 0)]);
    });
}

#[test]
fn sampled_scopes_nest_past_the_depth() {
    const MOST_OPEN: usize = OPEN_SCOPES + SAMPLED_SCOPES;
    alone(|| {
        let [timer] = sampled::timers(["deep"]);
        let before = timer.get().calls;
        let mut guards: Vec<_> = (0..MOST_OPEN + 10).map(|_| timer.enter()).collect();
        on_a_small_stack(|now, _| {
            let open = now.timer("deep").unwrap().open as usize;
            assert!((OPEN_SCOPES..=MOST_OPEN).contains(&open), "{open}");
        });
        while guards.pop().is_some() {}
        assert_eq!(timer.get().calls - before, MOST_OPEN as u64 + 10);
    });
}

#[test]
fn thread_names_past_the_cap_share_one_entry() {
    alone(|| {
        let run = |nth| on_thread(&format!("thread {nth}"), || count!("named"));
        (0..=THREAD_NAMES).for_each(run);
        keeps_at_most(8 * KIB, || (1..100).for_each(|nth| run(THREAD_NAMES + nth)));
        run(0);
        let now = snapshot();
        let count = |name| now.thread(name).unwrap().counter("named");
        assert_eq!(now.threads().count(), THREAD_NAMES + 1);
        assert_eq!(
            (count("thread 0"), count("(other threads)")),
            (Some(2), Some(100))
        );
    });
}

/// How many times more an optimised build records, where memory must stay flat.
const SCALE: usize = if cfg!(debug_assertions) { 1 } else { 100 };

#[test]
fn samples_without_end_leave_memory_flat() {
    const SAMPLES: u64 = (100_000 * SCALE * SCALE) as u64;
    alone(|| {
        let record = |nth: u64| histogram!("endless.values", nth.wrapping_mul(nth) >> (nth % 64));
        record(0);
        keeps_at_most(0, || (1..SAMPLES).for_each(record));
        assert_eq!(
            snapshot().histogram("endless.values").unwrap().count(),
            SAMPLES
        );
    });
}

#[test]
fn distinct_keys_without_end_leave_memory_flat() {
    alone(|| {
        let count = |key: usize| count!("endless", key = format!("a key of some length {key:09}"));
        (0..2 * KEYS).for_each(count);
        keeps_at_most(4 * KIB, || (2 * KEYS..100_000 * SCALE).for_each(count));
        assert_eq!(snapshot().counter("endless"), Some(100_000 * SCALE as u64));
    });
}

#[test]
fn long_keys_are_cut_and_stay_distinct() {
    alone(|| {
        let keys = ["a", "b", "a"].map(|end| "€".repeat(KEY_BYTES * 100) + end);
        let count = |key: &String| count!("long", key = key);
        count(&String::new());
        keeps_at_most(4 * KEY_BYTES, || keys.iter().for_each(count));
        let found = snapshot().keys("long").unwrap();
        let ranked = found.ranked();
        assert_eq!(
            Vec::from_iter(ranked.iter().map(|key| key.count)),
            [2, 1, 1]
        );
        assert!(ranked[0].key.starts_with("€€") && ranked[0].key.len() < KEY_BYTES + 32);
    });
}

#[test]
fn resolved_keys_past_the_cap_share_one_key() {
    alone(|| {
        let id = CounterId::create("resolved").unwrap();
        (0..=RESOLVED_KEYS).for_each(|key| id.key(key).incr());
        keeps_at_most(KIB, || (1..100).for_each(|key| id.key(-key).incr()));
        id.key(0).incr();
        let keys = snapshot().keys("resolved").unwrap();
        let counts = ["0", "(other keys)"].map(|key| keys.get(key).unwrap().count);
        assert_eq!((counts, id.get()), ([2, 100], RESOLVED_KEYS as u64 + 101));
    });
}

#[test]
fn creating_too_many_or_too_long_names_is_an_error() {
    alone(|| {
        let create = |name: String| CounterId::create(&name);
        assert_eq!(create("n".repeat(NAME_BYTES + 1)), Err(NameError::TooLong));
        let longest = create("n".repeat(NAME_BYTES)).unwrap();
        keeps_at_most(48 * MIB, || {
            (1..CREATED).for_each(|nth| create(nth.to_string()).unwrap().incr());
        });
        assert_eq!(TimerId::create("one more"), Err(NameError::TooMany));
        assert_eq!(CounterId::create(longest.name()), Ok(longest));
        assert_eq!(snapshot().counter("65535"), Some(1));
    });
}

#[test]
fn past_the_last_offset_a_counter_still_has_an_address() {
    alone(|| {
        let key = |nth: usize| {
            let counter = CounterId::create(&format!("c{}", nth / RESOLVED_KEYS));
            counter.unwrap().key(nth)
        };
        keeps_at_most(80 * MIB, || {
            assert!((0..OFFSETS).all(|nth| key(nth).offset().is_some()));
        });
        let (last, past) = (key(OFFSETS - 1), key(OFFSETS));
        assert!(past.offset().is_none() && past.address().is_some());
        add_at(thread_base(), last.offset().unwrap(), 7);
        assert_eq!(last.get(), 7);
    });
}

#[test]
fn the_oldest_events_and_labels_are_dropped() {
    const LABEL: usize = 2 * TIMELINE_TEXT_BYTES / EVENTS;
    alone(|| {
        set_trace(true);
        let clock = ManualClock::install();
        let event = |nth: usize| {
            scope!("endless", label = format_args!("{nth:0LABEL$}"));
            clock.advance(us(1));
        };
        keeps_at_most(6 * MIB, || (0..EVENTS).for_each(event));
        keeps_at_most(0, || (EVENTS..EVENTS + 5_000).for_each(event));

        let now = snapshot();
        let spans = now.timeline();
        assert_eq!((spans.len(), now.dropped_events()), (EVENTS, 5_000));
        for (at, span) in spans.iter().enumerate() {
            let number = span.label.map(|label| label.parse().unwrap());
            assert_eq!(number, (at >= EVENTS / 2).then_some(at + 5_000));
        }
    });
}

#[test]
fn a_long_label_and_many_attached_rows_are_cut() {
    alone(|| {
        set_trace(true);
        let _clock = ManualClock::install();
        let count = |nth| CounterId::create(&format!("row {nth}")).unwrap().incr();
        let ((), rows) = capture(|| (0..ATTACHED_ROWS + 10).for_each(count));
        let mut scope = timers(1)[0].enter();
        scope.label("€".repeat(LABEL_BYTES));
        scope.attach(&rows);
        drop(scope);

        let now = snapshot();
        let span = now.timeline()[0];
        assert_eq!(span.label, Some(&*"€".repeat(LABEL_BYTES / 3)));
        assert_eq!(span.rows.len(), ATTACHED_ROWS);
    });
}
