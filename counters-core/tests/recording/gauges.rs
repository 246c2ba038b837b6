//! Gauges: set, changed on any thread, with a peak, or computed.

use std::thread;

use counters_core::prelude::*;
use counters_core::{capture, reset, set_detail, snapshot};

use crate::{alone, on_thread};

#[derive(Gauges)]
enum Level {
    Plain,
    #[gauge(peak)]
    Peaked,
    #[gauge(detail, peak)]
    Fine,
}

#[test]
fn any_order_of_changes_on_any_threads_matches_an_integer() {
    alone(|| {
        let mut rng = fastrand::Rng::with_seed(4);
        let (mut value, mut peak) = (0, 0);
        for _ in 0..300 {
            let (change, amount) = (rng.u8(..5), rng.i64(-1_000..1_000));
            let apply = || {
                for gauge in [Level::Plain, Level::Peaked] {
                    match change {
                        0 => gauge.set(amount),
                        1 | 2 => gauge.add(amount),
                        _ => gauge.sub(amount),
                    }
                }
            };
            match rng.choice(["here", "here", "one", "other"]).unwrap() {
                "here" => apply(),
                name => on_thread(name, apply),
            }
            value = match change {
                0 => amount,
                1 | 2 => value + amount,
                _ => value - amount,
            };
            peak = value.max(peak);
            assert_eq!((Level::Plain.get(), Level::Peaked.get()), (value, value));
            assert_eq!(Level::Peaked.peak(), Some(peak));
        }
        assert_eq!(Level::Plain.peak(), None);
        assert_eq!(snapshot().gauge("level.plain"), Some(value));
        assert_eq!(snapshot().gauge("level.peaked.peak"), Some(peak));
    });
}

#[test]
fn racing_changes_are_all_kept() {
    alone(|| {
        Level::Plain.set(5);
        thread::scope(|s| {
            for amount in [3, -2, 1, -1] {
                s.spawn(move || {
                    for _ in 0..20_000 {
                        Level::Plain.add(amount);
                        Level::Peaked.add(amount.abs());
                    }
                });
            }
        });
        assert_eq!(Level::Plain.get(), 20_005);
        assert_eq!(Level::Peaked.peak(), Some(140_000));
    });
}

#[test]
fn since_reset_and_captures_keep_the_later_value() {
    alone(|| {
        Level::Peaked.set(100);
        let earlier = snapshot();
        let ((), captured) = capture(|| Level::Peaked.sub(30));
        reset();
        for stats in [captured, snapshot().since(&earlier), snapshot()] {
            assert_eq!(stats.gauge("level.peaked"), Some(70));
            assert_eq!(stats.gauge("level.peaked.peak"), Some(100));
        }
    });
}

#[test]
fn a_detail_gauge_has_no_value_until_detail_is_on() {
    alone(|| {
        let read = || ["level.fine", "level.fine.peak"].map(|name| snapshot().gauge(name));
        Level::Fine.set(100);
        Level::Fine.add(100);
        assert_eq!(read(), [None; 2]);
        set_detail(true);
        Level::Fine.add(3);
        assert_eq!(read(), [Some(3); 2]);
    });
}

#[test]
fn a_computed_gauge_may_panic_record_or_take_a_snapshot() {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    // Every snapshot in this program computes them, so they misbehave only when told to.
    static UNRULY: AtomicBool = AtomicBool::new(false);

    #[derive(Gauges)]
    enum Computed {
        #[gauge(computed = panics)]
        Panics,
        #[gauge(computed = records)]
        Records,
    }
    fn panics() -> i64 {
        assert!(!UNRULY.load(Relaxed));
        1
    }
    fn records() -> i64 {
        if UNRULY.load(Relaxed) {
            scope!("computing", always);
            counters_core::CounterId::create("computed").unwrap().incr();
            drop(snapshot());
        }
        Level::Plain.get() + 1
    }
    alone(|| {
        UNRULY.store(true, Relaxed);
        Level::Plain.set(41);
        let now = snapshot();
        assert_eq!(now.gauge("computed.panics"), None);
        assert_eq!(now.gauge("computed.records"), Some(42));
        assert!(now.counter("computed") > Some(0));
        assert_eq!((Computed::Panics.get(), Computed::Records.get()), (0, 42));

        UNRULY.store(false, Relaxed);
        assert_eq!(snapshot().gauge("computed.panics"), Some(1));
    });
}
