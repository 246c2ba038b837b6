//! A timed `async fn` is one call, whose time is what its polls took.

use std::panic::{AssertUnwindSafe, catch_unwind};

use counters_core::prelude::*;
use counters_core::{ManualClock, TimerId, capture, reset, retarget, snapshot};

use crate::{alone, on_thread, paths, pause, poll, times, us};

/// Clocks that a thread installs at once are one clock, so this moves the test's.
fn work(microseconds: u64) {
    ManualClock::install().advance(us(microseconds));
}

#[timed(name = "task")]
async fn task(each_poll: u64) {
    work(each_poll);
    pause().await;
    work(each_poll);
}

#[timed(name = "holder")]
async fn holder() {
    work(1);
    {
        scope!("held", key = "k");
        work(20);
        task(300).await;
        work(20);
    }
    work(1);
}

#[test]
fn tasks_that_take_turns_are_not_each_others_children() {
    let _clock = ManualClock::install();
    let ((), stats) = capture(|| {
        scope!("executor");
        let mut tasks = [1, 20].map(|time| Box::pin(task(time)));
        for is_done in [false, true] {
            assert_eq!(tasks.each_mut().map(poll), [is_done; 2]);
            work(300);
        }
    });
    assert_eq!(times(&stats, "task"), (2, 42, 42));
    assert_eq!(times(&stats, "executor"), (1, 600, 642));
    assert_eq!(paths(&stats), ["executor", "executor/task"]);
}

#[test]
fn a_guard_held_across_an_await_is_suspended_with_the_call() {
    let _clock = ManualClock::install();
    let mut future = Box::pin(holder());
    let ((), stats) = capture(|| {
        let (_, first) = capture(|| poll(&mut future));
        assert_eq!(times(&first, "held"), (0, 20, 320));
        assert_eq!(first.timer("held").unwrap().open, 0);
        work(4_000);
        // The next poll comes at another depth.
        scope!("deeper");
        assert!(poll(&mut future));
        work(50_000);
    });
    assert_eq!(times(&stats, "holder"), (1, 2, 642));
    assert_eq!(times(&stats, "held"), (1, 40, 640));
    assert_eq!(times(&stats, "task"), (1, 600, 600));
    assert_eq!(times(&stats, "deeper"), (1, 50_000, 50_321));
    let keys = stats.keys("held").unwrap();
    let key = keys.get("k").unwrap();
    assert_eq!((key.count, key.self_ns, key.total_ns), (1, 40_000, 640_000));
}

#[test]
fn a_call_moves_between_threads() {
    alone(|| {
        let mut future = Box::pin(task(5));
        for name in ["first", "second"] {
            on_thread(name, || {
                let _clock = ManualClock::install();
                poll(&mut future)
            });
        }
        let now = snapshot();
        assert_eq!(times(&now, "task"), (1, 10, 10));
        assert_eq!(times(&now.thread("first").unwrap(), "task"), (0, 5, 5));
    });
}

#[test]
fn a_cancelled_call_ends_and_one_never_polled_never_began() {
    let _clock = ManualClock::install();
    let ((), stats) = capture(|| {
        drop(holder());
        assert!(!poll(&mut Box::pin(holder())));
        scope!("later");
        work(4_000);
    });
    assert_eq!(times(&stats, "holder"), (1, 1, 321));
    assert_eq!(times(&stats, "held"), (1, 20, 320));
    assert_eq!(times(&stats, "task"), (1, 300, 300));
    assert!(paths(&stats).contains(&"later".to_owned()));
}

#[test]
fn a_call_that_panics_ends_once() {
    #[timed(name = "fails")]
    async fn fails() {
        scope!("doomed");
        pause().await;
        work(1);
        std::panic::resume_unwind(Box::new(()));
    }
    let _clock = ManualClock::install();
    let ((), stats) = capture(|| {
        let mut future = Box::pin(fails());
        poll(&mut future);
        assert!(catch_unwind(AssertUnwindSafe(|| poll(&mut future))).is_err());
        work(20);
    });
    assert_eq!(times(&stats, "fails"), (1, 0, 1));
    assert_eq!(times(&stats, "doomed"), (1, 1, 1));
}

#[test]
fn a_call_that_began_while_timing_was_off_records_nothing() {
    #[timed(name = "unseen")]
    async fn unseen() {
        pause().await;
        work(1);
    }
    let ((), stats) = capture(|| {
        let mut future = Box::pin(unseen());
        poll(&mut future);
        let _clock = ManualClock::install();
        assert!(poll(&mut future));
    });
    assert_eq!(times(&stats, "unseen"), (0, 0, 0));
}

#[timed(name = "before")]
async fn renamed(early: bool) {
    let rename = || retarget(TimerId::create("after").unwrap());
    work(1);
    early.then(rename);
    pause().await;
    work(20);
    (!early).then(rename);
}

#[test]
fn a_retarget_lasts_across_an_await() {
    let _clock = ManualClock::install();
    let mut future = Box::pin(renamed(true));
    let ((), stats) = capture(|| while !poll(&mut future) {});
    assert_eq!(times(&stats, "before"), (0, 0, 0));
    assert_eq!(times(&stats, "after"), (1, 21, 21));
}

#[test]
fn a_retarget_after_an_await_loses_no_time() {
    let _clock = ManualClock::install();
    let mut future = Box::pin(renamed(false));
    let ((), stats) = capture(|| while !poll(&mut future) {});
    assert_eq!(times(&stats, "after").0, 1);
    assert_eq!(stats.timed(), us(21));
}

#[test]
fn a_distribution_has_one_value_for_all_the_polls_of_a_call() {
    #[timed(name = "request", histogram)]
    async fn request() {
        task(2).await;
    }
    let _clock = ManualClock::install();
    let ((), stats) = capture(|| {
        let mut future = Box::pin(request());
        while !poll(&mut future) {
            work(1_000);
        }
    });
    let calls = stats.histogram("request").unwrap();
    assert_eq!((calls.count(), calls.sum()), (1, 4_000));
}

#[test]
fn reset_between_polls_keeps_the_later_ones() {
    alone(|| {
        let _clock = ManualClock::install();
        let mut future = Box::pin(holder());
        poll(&mut future);
        reset();
        poll(&mut future);
        assert_eq!(times(&snapshot(), "holder"), (1, 1, 321));
    });
}
