//! The wall, CPU and manual clocks. Faulty hardware counters are tested beside the clock's code.

use std::thread;
use std::time::{Duration, Instant};

use counters_core::prelude::*;
use counters_core::{ManualClock, Timing, capture, set_timing, snapshot};

use crate::{alone, on_thread, times, us};

#[derive(Timers)]
enum Clocked {
    Nap,
    Other,
}

#[test]
fn wall_time_agrees_with_the_system_and_does_not_drift_afterwards() {
    alone(|| {
        set_timing(Timing::Exact);
        let (start, mut least) = (Instant::now(), Duration::ZERO);
        // Long enough to go from the system's clock to the hardware counter on the way.
        for _ in 0..20 {
            scope!(Clocked::Nap);
            let inside = Instant::now();
            thread::sleep(us(2_500));
            least += inside.elapsed();
        }
        let (most, measured) = (start.elapsed(), Clocked::Nap.get());
        let range = least.mul_f64(0.99)..most.mul_f64(1.01);
        assert!(
            range.contains(&measured.self_time),
            "{measured:?} {range:?}"
        );

        thread::sleep(us(10_000));
        drop(Clocked::Other.enter());
        assert_eq!(Clocked::Nap.get(), measured);
    });
}

#[cfg(unix)]
#[test]
fn the_cpu_clock_leaves_out_sleep_and_is_never_sampled() {
    use counters_core::{Clock, set_clock};

    alone(|| {
        set_clock(Clock::Cpu);
        set_timing(Timing::Auto);
        // The second thread carries on in the store of the first, on a clock that starts again.
        for _ in 0..2 {
            on_thread("worker", || {
                (0..3_000).for_each(|_| drop(Clocked::Other.enter()));
                scope!(Clocked::Nap);
                thread::sleep(us(100_000));
            });
        }
        let (nap, busy) = (Clocked::Nap.get(), Clocked::Other.get());
        assert!(nap.self_time < us(50_000), "{nap:?}");
        assert_eq!((busy.calls, busy.estimate), (6_000, None));
        assert!(busy.self_time > Duration::ZERO);
        assert_eq!(snapshot().conditions().clock, Clock::Cpu);
    });
}

#[test]
fn a_scope_carries_on_when_the_clock_changes_under_it() {
    const HOUR: Duration = Duration::from_secs(3_600);
    alone(|| {
        set_timing(Timing::Exact);
        let start = Instant::now();
        let scope = Clocked::Nap.enter();
        ManualClock::install().advance(HOUR);
        thread::sleep(us(1_000));
        drop(scope);
        let on_the_wall = Clocked::Nap.get().self_time - HOUR;
        assert!((us(900)..start.elapsed() * 2).contains(&on_the_wall));
    });
}

#[test]
fn a_manual_clock_times_only_its_thread_and_only_while_it_lives() {
    let calls = || times(&capture(|| drop(Clocked::Nap.enter())).1, "clocked.nap");
    let clock = ManualClock::install();
    assert_eq!(calls(), (1, 0, 0));
    assert_eq!(on_thread("other", calls), (0, 0, 0));
    drop(clock);
    assert_eq!(calls(), (0, 0, 0));
}

#[test]
fn ten_years_in_one_scope_are_exact() {
    let years = Duration::new(10 * 365 * 86_400, 1);
    let clock = ManualClock::install();
    let ((), stats) = capture(|| {
        scope!(Clocked::Nap);
        clock.advance(years);
    });
    assert_eq!(stats.timer("clocked.nap").unwrap().total_time, years);
}
