//! A forked child carries on alone.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use counters_core::prelude::*;
use counters_core::{
    CounterId, ManualClock, Timing, reset, set_detail, set_timing, snapshot, timing,
};

use crate::support::end_after;
use crate::threads::{record_each_kind, records_in};
use crate::{alone, on_thread, sampled, times, us};

/// Says whether `check` returned, in a child.
fn holds_in_child(check: impl FnOnce()) -> bool {
    // SAFETY: glibc and musl keep the allocator usable in the child, which ends with `_exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        end_after(60);
        let failed = catch_unwind(AssertUnwindSafe(check)).is_err();
        // SAFETY: it ends the child without running what belongs to the parent.
        unsafe { libc::_exit(failed.into()) };
    }
    let mut status = -1;
    // SAFETY: `status` is writable.
    unsafe { libc::waitpid(child, &raw mut status, 0) };
    child > 0 && status == 0
}

#[test]
fn a_child_does_not_hang_on_what_other_threads_were_doing() {
    alone(|| {
        set_timing(Timing::Auto);
        let stop = AtomicBool::new(false);
        let use_every_lock = || {
            record_each_kind(CounterId::create("made").unwrap().get());
            set_detail(true);
            set_timing(timing());
            reset();
            record_each_kind(1);
            records_in(&snapshot())
        };
        let all_held = thread::scope(|s| {
            s.spawn(|| {
                while !stop.load(Relaxed) {
                    use_every_lock();
                }
            });
            s.spawn(|| {
                while !stop.load(Relaxed) {
                    (0..100).for_each(|_| set_detail(true));
                    record_each_kind(0);
                }
            });
            let check = || assert_eq!(use_every_lock()[..5], [1; 5]);
            let all_held = (0..20).all(|_| holds_in_child(check));
            stop.store(true, Relaxed);
            all_held
        });
        assert!(all_held);
    });
}

#[test]
fn the_scopes_of_lost_threads_stop() {
    alone(|| {
        set_timing(Timing::Exact);
        let step = Barrier::new(2);
        let held = thread::scope(|s| {
            s.spawn(|| {
                scope!("lost");
                step.wait();
                step.wait();
            });
            step.wait();
            let held = holds_in_child(|| {
                let before = snapshot().timer("lost");
                thread::sleep(us(1_000));
                assert_eq!(snapshot().timer("lost"), before);
            });
            step.wait();
            held
        });
        assert!(held);
    });
}

#[test]
fn a_new_thread_in_the_child_shows_its_open_scopes() {
    alone(|| {
        on_thread("worker", || count!("leaves_a_store_behind"));
        assert!(holds_in_child(|| {
            on_thread("worker", || {
                let clock = ManualClock::install();
                scope!("open");
                clock.advance(us(7));
                assert_eq!(times(&on_thread("reader", snapshot), "open"), (0, 7, 7));
            });
        }));
    });
}

#[test]
fn a_child_has_no_sampler_and_so_measures() {
    alone(|| {
        let [timer] = sampled::timers(["short"]);
        let open = timer.enter();
        assert!(holds_in_child(|| {
            drop(open);
            let before = timer.get();
            {
                scope!(timer);
                thread::sleep(us(5_000));
            }
            let after = timer.get();
            assert_eq!((after.calls, after.open), (before.calls + 1, 0));
            assert!(after.self_time - before.self_time >= us(4_900));
        }));
    });
}

/// The recorder holds all its locks across a `fork`. Handlers run in reverse order, so one that was
/// registered before the recorder's runs in that time, and would hang on any of them.
#[test]
fn a_warm_path_takes_no_lock() {
    extern "C" fn record() {
        (0..5_000).for_each(record_each_kind);
    }
    alone(|| {
        // SAFETY: the handler is a plain function.
        unsafe { libc::pthread_atfork(Some(record), None, None) };
        // The wall clock takes a lock until it is calibrated, which may take any time.
        let _clock = ManualClock::install();
        record_each_kind(0);
        assert!(holds_in_child(|| ()));
        assert_eq!(records_in(&snapshot()), [5_001; 6]);
    });
}
