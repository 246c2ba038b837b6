//! The timeline: events, labels and attached captures.

use std::fmt;

use counters_core::limits::EVENTS;
use counters_core::prelude::*;
use counters_core::{
    ManualClock, Snapshot, TimerId, Timing, capture, reset, set_timing, set_trace, snapshot,
};

use crate::{alone, on_thread, us};

fn labels(stats: &Snapshot) -> Vec<&str> {
    let spans = stats.timeline().into_iter();
    spans.map(|span| span.label.unwrap_or("")).collect()
}

#[test]
fn it_has_each_scope_with_its_extent_and_label() {
    alone(|| {
        set_trace(true);
        on_thread("compiler", || {
            let clock = ManualClock::install();
            scope!("compile", label = format_args!("fn {}", 7));
            clock.advance(us(1));
            let mut inner = TimerId::create("guess").unwrap().enter();
            clock.advance(us(20));
            inner.retarget(TimerId::create("emit").unwrap());
        });
        let now = snapshot();
        let [outer, inner] = now.timeline()[..] else {
            panic!("{:?}", now.timeline());
        };
        assert_eq!((outer.name, inner.name), ("compile", "emit"));
        assert_eq!((outer.duration, inner.duration), (us(21), us(20)));
        assert_eq!(inner.start - outer.start, us(1));
        assert_eq!(labels(&now), ["fn 7", ""]);
        assert_eq!((outer.thread, now.dropped_events()), ("compiler", 0));
    });
}

#[test]
fn nothing_is_formatted_or_kept_while_tracing_is_off() {
    let _clock = ManualClock::install();
    let ((), stats) = capture(|| {
        let mut scope = TimerId::create("untraced").unwrap().enter();
        scope.label(fmt_with(|| unreachable!()));
    });
    assert_eq!(stats.timeline(), []);
}

#[test]
fn a_label_may_record_while_it_is_formatted() {
    alone(|| {
        set_trace(true);
        let _clock = ManualClock::install();
        let nested = || {
            scope!("formatting", label = "inner");
            "outer"
        };
        {
            scope!("labelled", label = fmt_with(nested));
        }
        assert_eq!(labels(&snapshot()), ["outer", "inner"]);
    });
}

fn fmt_with(text: fn() -> &'static str) -> impl fmt::Display {
    struct Lazy(fn() -> &'static str);
    impl fmt::Display for Lazy {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(self.0())
        }
    }
    Lazy(text)
}

#[test]
fn a_capture_can_be_attached_to_an_event() {
    alone(|| {
        set_trace(true);
        let clock = ManualClock::install();
        let mut event = TimerId::create("event").unwrap().enter();
        let ((), rows) = capture(|| {
            count!("event.nodes", 3);
            scope!("event.pass");
            clock.advance(us(2));
        });
        event.attach(&rows);
        drop(event);
        let expected = [("event.nodes", 3), ("event.pass", 2_000)];
        let expected = expected.map(|(name, value)| (name.to_owned(), value));
        assert_eq!(snapshot().timeline()[0].rows, expected);
    });
}

/// `pass` lets time pass: much before the reset and little after, or the other way round.
fn check_differences(pass: impl Fn(u64)) {
    let event = |label: &str, microseconds| {
        scope!("event", label = label);
        pass(microseconds);
    };
    set_trace(true);
    for (before, after) in [(1, 1), (60_000_000, 1)] {
        event("old", before);
        let earlier = snapshot();
        let ((), captured) = capture(|| {
            event("before", before);
            reset();
            event("after", after);
        });
        let now = snapshot();
        assert_eq!(labels(&now), ["after"]);
        assert_eq!(labels(&captured), ["before", "after"]);
        let change = now.since(&earlier);
        assert_eq!(labels(&change), ["before", "after"]);
        assert_eq!((now.dropped_events(), change.dropped_events()), (0, 0));
    }
}

#[test]
fn since_reset_and_captures_keep_the_later_events() {
    alone(|| {
        set_timing(Timing::Exact);
        check_differences(|_| ());
    });
}

#[test]
fn they_do_so_on_a_manual_clock() {
    alone(|| {
        let clock = ManualClock::install();
        check_differences(|microseconds| clock.advance(us(microseconds)));
    });
}

#[test]
fn they_do_so_on_the_cpu_clock() {
    alone(|| {
        counters_core::set_clock(counters_core::Clock::Cpu);
        set_timing(Timing::Exact);
        check_differences(|_| std::thread::sleep(us(20_000)));
    });
}

#[test]
fn a_difference_counts_what_each_track_lost_also_after_storing() {
    alone(|| {
        set_trace(true);
        let events = |count| {
            for _ in 0..count {
                scope!("event", always);
            }
        };
        let stored = || Snapshot::from_json(&snapshot().to_json()).unwrap();
        // Two threads of one name at once are two tracks.
        let change = on_thread("twin", || {
            events(EVENTS + 5);
            on_thread("twin", || events(3));
            let earlier = stored();
            events(2);
            on_thread("twin", || events(EVENTS + 7));
            stored().since(&earlier)
        });
        let spans = change.timeline();
        let on = |track| spans.iter().filter(|span| span.track == track).count();
        assert_eq!((on(0), on(1), change.dropped_events()), (2, EVENTS, 7));
    });
}
