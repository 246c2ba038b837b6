//! Auto timing, once timers have proved short and frequent.
//!
//! Shares depend on the machine, so these check what holds on any: exact calls, times that add up,
//! and long calls that are kept.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use counters_core::prelude::*;
use counters_core::{Snapshot, TimerId, Timing, capture, reset, retarget, set_timing, snapshot};

use crate::model::{NAMES, Program};
use crate::{alone, eventually, on_thread, paths, pause, poll, times, us};

/// Turns timing to auto, and gives timers that the calling thread samples.
pub fn timers<const N: usize>(names: [&str; N]) -> [TimerId; N] {
    set_timing(Timing::Auto);
    names.map(|name| {
        let timer = TimerId::create(name).unwrap();
        eventually("an empty scope is sampled", || {
            let before = timer.get().estimate;
            repeat(timer, 1_100);
            timer.get().estimate != before
        });
        timer
    })
}

fn repeat(timer: TimerId, calls: u64) {
    (0..calls).for_each(|_| drop(timer.enter()));
}

/// Runs `work` in a measured scope, and checks that the self times and the discount add up to
/// that scope's total.
///
/// The timers must have been sampled inside a scope of the same name, if at all.
#[track_caller]
fn enclosed(work: impl FnOnce()) -> Snapshot {
    {
        scope!("whole", always);
        work();
    }
    let now = snapshot();
    let whole = now.timer("whole").unwrap();
    let discounted = Duration::from_nanos(now.conditions().discounted_ns);
    assert_eq!(now.timed() + discounted, whole.total_time, "{now:#}");
    for timer in now.timers() {
        assert_eq!(timer.value.open, 0, "{}", timer.name);
        assert!(timer.value.self_time <= timer.value.total_time, "{now:#}");
    }
    now
}

#[test]
fn calls_are_exact_and_times_are_marked_and_add_up() {
    alone(|| {
        let mut before = [0; 2];
        let now = enclosed(|| {
            let [outer, inner] = timers(["outer", "inner"]);
            before = [outer, inner].map(|timer| timer.get().calls);
            for _ in 0..50_000 {
                scope!(outer);
                repeat(inner, 2);
            }
        });
        assert_eq!(times(&now, "outer").0, before[0] + 50_000);
        assert_eq!(times(&now, "inner").0, before[1] + 100_000);
        assert!(now.timer("inner").unwrap().estimate.is_some());
        assert_eq!(Snapshot::from_json(&now.to_json()).unwrap(), now);
    });
}

#[test]
fn a_timer_with_no_enclosing_scope_still_gains_time() {
    alone(|| {
        let start = Instant::now();
        let [timer] = timers(["alone"]);
        let before = timer.get().self_time;
        eventually("samples find it", || {
            repeat(timer, 50_000);
            timer.get().self_time > before + us(1_000)
        });
        assert!(timer.get().self_time < start.elapsed());
    });
}

/// Guards out of order or forgotten, recursion, and with `retargets` those too.
fn check_random_programs(retargets: bool, between_steps: fn(&mut fastrand::Rng)) {
    for seed in 0..12 {
        // A timer that was retargeted is never sampled again on its thread.
        on_thread(&format!("seed {seed}"), || {
            enclosed(|| {
                let ids = timers(NAMES);
                let before = ids.map(|id| id.get().calls);
                let (mut program, mut rng) = (Program::new(seed), fastrand::Rng::with_seed(seed));
                for _ in 0..40 {
                    for _ in 0..rng.u32(..20) {
                        program.step(retargets);
                    }
                    between_steps(&mut rng);
                    let stats = |at: usize| ids[at].get();
                    let found =
                        std::array::from_fn(|at| (stats(at).calls - before[at], stats(at).open));
                    assert_eq!(program.counts(), found, "{}", program.text);
                }
            })
        });
    }
}

#[test]
fn guards_in_any_order_keep_calls_exact() {
    alone(|| check_random_programs(false, |_| ()));
}

#[test]
fn retargets_keep_calls_exact() {
    alone(|| check_random_programs(true, |_| ()));
}

#[test]
fn switches_of_mode_under_open_scopes_lose_nothing() {
    alone(|| {
        check_random_programs(true, |rng| match rng.u8(..4) {
            0 => set_timing(Timing::Exact),
            1 => [Timing::Off, Timing::Auto].into_iter().for_each(set_timing),
            2 => drop(capture(|| ())),
            _ => set_timing(Timing::Auto),
        });
    });
}

#[test]
fn a_retarget_takes_the_time_of_a_sampled_scope_from_then_on() {
    alone(|| {
        let now = enclosed(|| {
            let [timer] = timers(["short"]);
            scope!(timer);
            retarget(TimerId::create("slow").unwrap());
            thread::sleep(us(5_000));
        });
        let (calls, own, _) = times(&now, "slow");
        assert!(calls == 1 && own >= 4_900, "{now:#}");
    });
}

#[test]
fn a_measured_scope_has_its_sampled_parent() {
    alone(|| {
        let now = enclosed(|| {
            let [timer] = timers(["short"]);
            scope!(timer);
            scope!("measured", always);
            thread::sleep(us(5_000));
        });
        assert_eq!(
            paths(&now),
            ["whole", "whole/short", "whole/short/measured"]
        );
        assert!(times(&now, "short").2 >= 4_900, "{now:#}");
    });
}

#[test]
fn a_blocked_sampled_scope_is_open_and_keeps_its_time() {
    const LONG: Duration = Duration::from_millis(50);
    alone(|| {
        let (entered, has_entered) = mpsc::channel();
        let (release, released) = mpsc::channel::<()>();
        let worker = thread::spawn(move || {
            let [timer] = timers(["blocked"]);
            scope!(timer);
            entered.send(timer).unwrap();
            _ = released.recv();
        });
        let timer = has_entered.recv().unwrap();
        let before = timer.get();
        assert_eq!(before.open, 1);
        eventually("the open scope gains time", || {
            timer.get().self_time > before.self_time + 2 * LONG
        });
        drop(release);
        worker.join().unwrap();

        let after = timer.get();
        assert_eq!((after.calls, after.open), (before.calls + 1, 0));
        assert!(after.self_time > before.self_time + LONG, "{after:?}");
    });
}

#[test]
fn a_capture_measures_what_is_sampled_outside_it() {
    alone(|| {
        let [timer] = timers(["short"]);
        scope!(timer);
        let ((), stats) = capture(|| {
            repeat(timer, 3_000);
            thread::sleep(us(5_000));
        });
        let short = stats.timer("short").unwrap();
        assert_eq!((short.calls, short.open, short.estimate), (3_000, 1, None));
        assert!(short.self_time >= us(4_900), "{short:?}");
    });
}

#[test]
fn reset_under_sampled_scopes_keeps_their_calls() {
    alone(|| {
        let [outer, inner] = timers(["outer", "inner"]);
        {
            scope!(outer);
            reset();
            repeat(inner, 10);
        }
        assert_eq!([outer, inner].map(|timer| timer.get().calls), [1, 10]);
    });
}

#[test]
fn always_timers_and_slow_ones_are_never_sampled() {
    alone(|| {
        timers(["short"]);
        for _ in 0..2_500 {
            scope!("exact", always);
        }
        for _ in 0..1_500 {
            scope!("slow");
            thread::sleep(us(2));
        }
        let now = snapshot();
        for name in ["exact", "slow"] {
            assert_eq!(now.timer(name).unwrap().estimate, None, "{name}");
        }
    });
}

#[test]
fn sampled_futures_are_one_call_each_wherever_they_are_polled() {
    #[timed(name = "sampled.bare")]
    async fn bare() {
        pause().await;
    }
    #[timed(name = "sampled.holder")]
    async fn holder() {
        scope!("sampled.held");
        pause().await;
        bare().await;
    }
    let names = ["sampled.bare", "sampled.holder", "sampled.held", "deeper"];
    alone(|| {
        let mut before = [0; 4];
        let now = enclosed(|| {
            let ids = timers(names);
            before = ids.map(|id| id.get().calls);
            for round in 0..3_000 {
                let (mut one, mut other) = (Box::pin(bare()), Box::pin(holder()));
                assert!(!poll(&mut one) && !poll(&mut other));
                let _deeper = (round % 2 == 0).then(|| ids[3].enter());
                assert!(poll(&mut one) && !poll(&mut other));
                // The rest are cancelled.
                assert!(round % 3 == 0 || poll(&mut other));
            }
        });
        let calls: [u64; 4] = std::array::from_fn(|at| times(&now, names[at]).0 - before[at]);
        assert_eq!(calls, [6_000, 3_000, 3_000, 1_500]);
    });
}
