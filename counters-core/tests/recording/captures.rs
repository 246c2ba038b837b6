//! Captures, `since` and `reset`.

use std::sync::Arc;
use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

use counters_core::prelude::*;
use counters_core::{Capture, Snapshot, capture, on_snapshot, reset, snapshot};

use crate::{alone, on_thread};

#[derive(Counters)]
enum Job {
    Step,
}

#[test]
fn a_capture_has_its_own_thread_and_hides_nothing() {
    alone(|| {
        Job::Step.add(1);
        let ((value, inner), outer) = capture(|| {
            Job::Step.add(20);
            on_thread("other", || Job::Step.add(300));
            capture(|| {
                Job::Step.add(4_000);
                "value"
            })
        });
        assert_eq!(value, "value");
        let steps = [inner, outer, snapshot()].map(|stats| stats.counter("job.step"));
        assert_eq!(steps, [Some(4_000), Some(4_020), Some(4_321)]);
    });
}

#[test]
fn captures_may_overlap_or_be_dropped() {
    let first = Capture::start();
    Job::Step.add(1);
    let (second, dropped) = (Capture::start(), Capture::start());
    Job::Step.add(20);
    assert_eq!(first.finish().counter("job.step"), Some(21));
    drop(dropped);
    Job::Step.add(300);
    assert_eq!(second.finish().counter("job.step"), Some(320));
}

#[test]
fn since_and_captures_stay_right_across_resets() {
    alone(|| {
        Job::Step.add(1);
        let earlier = snapshot();
        let ((), captured) = capture(|| {
            Job::Step.add(20);
            on_thread("other", reset);
            Job::Step.add(300);
            reset();
            Job::Step.add(4_000);
        });
        let now = snapshot();
        assert_eq!((Job::Step.get(), Job::total()), (4_000, 4_000));
        assert_eq!(now.counter("job.step"), Some(4_000));
        assert_eq!(captured.counter("job.step"), Some(4_320));
        assert_eq!(now.since(&earlier).counter("job.step"), Some(4_320));
        assert_eq!(earlier.since(&now).counter("job.step"), Some(0));
    });
}

#[test]
fn a_slow_reset_does_not_undo_a_later_one() {
    static STEP: Barrier = Barrier::new(2);
    alone(|| {
        on_snapshot(|_| {
            if thread::current().name() == Some("slow") {
                STEP.wait();
                STEP.wait();
            }
        });
        thread::scope(|s| {
            s.spawn(|| on_thread("slow", reset));
            STEP.wait();
            Job::Step.incr();
            reset();
            STEP.wait();
        });
        assert_eq!(snapshot().counter("job.step"), Some(0));
        assert_eq!(Job::Step.get(), 0);
    });
}

#[test]
fn a_host_adds_values_that_reset_like_the_rest() {
    ratio!("mallocs_per_step", of = "c.mallocs", to = Job::Step);
    alone(|| {
        on_snapshot(|_| std::panic::resume_unwind(Box::new(())));
        on_snapshot(|_| drop(snapshot()));
        let mallocs = Arc::new(AtomicU64::new(7));
        let shared = Arc::clone(&mallocs);
        on_snapshot(move |now| now.add_counter("c.mallocs", shared.load(Relaxed)));
        assert_eq!(snapshot().counter("c.mallocs"), Some(7));
        reset();
        mallocs.fetch_add(3, Relaxed);
        Job::Step.add(2);
        assert_eq!(snapshot().counter("c.mallocs"), Some(3));
        assert_eq!(snapshot().ratio("mallocs_per_step"), Some(1.5));
    });
}

#[test]
fn the_largest_values_overflow_nothing() {
    alone(|| {
        let earlier = snapshot();
        for name in ["one", "two"] {
            on_thread(name, || {
                let clock = counters_core::ManualClock::install();
                for _ in 0..2 {
                    count!("huge.keyed", u64::MAX, key = u128::MAX);
                    histogram!("huge.values", u64::MAX);
                    gauge!("huge.level", i64::MIN, peak);
                    scope!("huge.scope", key = i128::MIN, histogram);
                    clock.advance(std::time::Duration::MAX);
                    let span = counters_core::TimerId::create("huge.span").unwrap();
                    span.record(std::time::Duration::MAX);
                }
                Job::Step.add(u64::MAX);
            });
        }
        let mut now = snapshot();
        assert_eq!(now.counter("job.step"), Some(u64::MAX));
        assert_eq!((Job::Step.get(), Job::total()), (u64::MAX, u64::MAX));
        let sum = now.histogram("huge.values").unwrap().sum();
        assert_eq!(sum, 4 * u128::from(u64::MAX));
        assert_eq!(Snapshot::from_json(&now.to_json()).unwrap(), now);
        assert_eq!(earlier.since(&now).timed(), Default::default());
        now.merge(&now.clone());
        assert!(now.to_string().contains("18,446,744,073,709,551,615"));
    });
}

#[test]
fn a_capture_and_a_manual_clock_may_cross_catch_unwind() {
    let (clock, span) = (counters_core::ManualClock::install(), Capture::start());
    let stats = std::panic::catch_unwind(|| {
        scope!("caught");
        clock.advance(crate::us(2));
        span.finish()
    });
    assert_eq!(crate::times(&stats.unwrap(), "caught"), (0, 2, 2));
}
