//! Under `--cfg counters_off`, the API is all there and nothing is recorded.

#![cfg(counters_off)]

use std::time::Duration;

use counters_core::prelude::*;
use counters_core::{
    CounterId, ManualClock, Snapshot, TimerId, TimerStats, Timing, capture, jit, reset, retarget,
    set_detail, set_timing, set_trace, snapshot,
};

#[derive(Counters, Timers, Gauges, Histograms)]
#[timer(always)]
enum Every {
    Kind,
}

#[timed]
#[counted]
fn record_each_kind() -> u8 {
    let mut scope = Every::Kind.enter();
    scope.retarget(Every::Kind);
    scope.label("label");
    retarget(Every::Kind);
    scope!("keyed", key = 1);
    Every::Kind.incr();
    Every::Kind.add_keyed("key", 1);
    Every::Kind.set(1);
    Histograms::record(&Every::Kind, 1);
    Timers::record(&Every::Kind, Duration::from_secs(1));
    CounterId::create("made").unwrap().key("key").incr();
    drop(TimerId::create("made").unwrap().enter());
    7
}

#[test]
fn nothing_is_recorded_and_the_report_says_why() {
    counters_core::init();
    set_detail(true);
    set_trace(true);
    reset();
    let clock = ManualClock::install();
    clock.advance(Duration::from_secs(1));
    let (result, captured) = capture(record_each_kind);
    assert_eq!(result, 7);

    for stats in [captured, snapshot()] {
        assert_eq!((stats.rows().count(), stats.timeline().len()), (0, 0));
        assert!(stats.to_string().contains("compiled out"), "{stats}");
        assert_eq!(Snapshot::from_json(&stats.to_json()).unwrap(), stats);
    }
    assert_eq!(Counters::get(&Every::Kind), 0);
    assert_eq!(<Every as Counters>::total(), 0);
    assert_eq!(Timers::get(&Every::Kind), TimerStats::default());
    assert_eq!(Gauges::get(&Every::Kind), 0);
    assert_eq!(Histograms::get(&Every::Kind).count(), 0);
    assert_eq!(CounterId::find("every.kind"), None);
}

#[test]
fn generated_code_is_given_nothing_to_add_to() {
    let id = Counters::id(&Every::Kind);
    assert!(!id.is_on() && id.address().is_none() && id.offset().is_none());
    assert!(jit::thread_base().as_ptr().is_null());
}

#[test]
fn timing_stays_off() {
    set_timing(Timing::Auto);
    assert_eq!(counters_core::timing(), Timing::Off);
}
