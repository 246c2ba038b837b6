//! Threads that come and go, and readers that race with them.

use std::cell::{Cell, RefCell};
use std::sync::Barrier;
use std::thread;

use counters_core::prelude::*;
use counters_core::{Scope, Snapshot, Timing, capture, set_timing, snapshot};

use crate::{KIB, MIB, alone, keeps_at_most, on_thread};

#[derive(Gauges)]
enum Each {
    Level,
}

/// Records once to every kind of row.
pub fn record_each_kind(key: u64) {
    scope!("each.scope", label = key);
    scope!("each.keyed_scope", key = key);
    count!("each.count");
    count!("each.keyed", key = key);
    histogram!("each.value", key);
    Each::Level.add(1);
}

/// How often [`record_each_kind`] was called, by each row's account. The timers come first.
pub fn records_in(now: &Snapshot) -> [u64; 6] {
    [
        now.timer("each.scope").unwrap().calls,
        now.timer("each.keyed_scope").unwrap().calls,
        now.counter("each.count").unwrap(),
        now.counter("each.keyed").unwrap(),
        now.histogram("each.value").unwrap().count(),
        now.gauge("each.level").unwrap() as u64,
    ]
}

fn alone_and_timed(test: impl FnOnce()) {
    alone(|| {
        set_timing(Timing::Exact);
        test();
    });
}

#[test]
#[cfg(target_os = "linux")]
fn without_init_no_thread_starts_and_no_file_stays_open() {
    alone(|| {
        let owned = || {
            ["task", "fd"].map(|of| {
                std::fs::read_dir(format!("/proc/self/{of}"))
                    .unwrap()
                    .count()
            })
        };
        let before = owned();
        for key in 0..5_000 {
            scope!("always", always);
            record_each_kind(key);
        }
        counters_core::reset();
        _ = capture(snapshot);
        assert_eq!(owned(), before);
    });
}

#[test]
fn data_can_be_read_by_thread_name() {
    alone_and_timed(|| {
        let long = "a name of more than fifteen bytes";
        for name in ["compiler", long, "compiler"] {
            on_thread(name, || record_each_kind(1));
        }
        thread::spawn(|| count!("each.count")).join().unwrap();
        let now = snapshot();
        let count = |(_, thread): (&str, Snapshot)| thread.counter("each.count").unwrap();
        let mut counts: Vec<_> = now.threads().map(count).collect();
        counts.sort();
        assert_eq!(counts, [1, 1, 2]);
        let compiler = now.thread("compiler").unwrap();
        assert_eq!(compiler.timer("each.scope").unwrap().calls, 2);
        assert!(now.thread("nobody").is_none());
    });
}

#[test]
fn destructors_of_thread_locals_record_exactly() {
    struct Recording(RefCell<Option<Scope>>);
    impl Drop for Recording {
        fn drop(&mut self) {
            record_each_kind(1);
            let ((), stats) = capture(|| record_each_kind(2));
            assert_eq!(records_in(&stats)[..5], [1; 5]);
        }
    }
    thread_local! {
        static BEFORE: Recording = const { Recording(RefCell::new(None)) };
        static AFTER: Recording = const { Recording(RefCell::new(None)) };
    }
    alone_and_timed(|| {
        let held = || Some(counters_core::TimerId::create("held").unwrap().enter());
        let worker = move || {
            // One of these is destroyed before the recorder's own thread-local, and one after.
            BEFORE.with(|_| ());
            record_each_kind(0);
            BEFORE.with(|local| local.0.replace(held()));
            AFTER.with(|local| local.0.replace(held()));
        };
        let first_use_is_in_the_destructor = || BEFORE.with(|_| ());
        let mut workers: Vec<_> = (0..20).map(|_| thread::spawn(worker)).collect();
        workers.push(thread::spawn(first_use_is_in_the_destructor));
        workers.into_iter().for_each(|w| w.join().unwrap());

        let now = snapshot();
        assert_eq!(records_in(&now), [20 * 5 + 2; 6]);
        let held = now.timer("held").unwrap();
        assert_eq!((held.calls, held.open), (40, 0));
    });
}

#[test]
fn a_snapshot_is_exact_before_destructors_have_run() {
    static SNAPSHOT_TAKEN: Barrier = Barrier::new(2);
    struct Late;
    impl Drop for Late {
        fn drop(&mut self) {
            SNAPSHOT_TAKEN.wait();
        }
    }
    thread_local!(static LATE: Cell<Option<Late>> = const { Cell::new(None) });
    alone_and_timed(|| {
        thread::scope(|s| {
            s.spawn(|| {
                record_each_kind(0);
                LATE.set(Some(Late));
            });
        });
        assert_eq!(records_in(&snapshot()), [1; 6]);
        SNAPSHOT_TAKEN.wait();
    });
}

#[test]
fn five_thousand_threads_record_at_once() {
    const THREADS: usize = 5_000;
    alone_and_timed(|| {
        let all_here = Barrier::new(THREADS);
        let worker = || {
            record_each_kind(0);
            all_here.wait();
        };
        keeps_at_most(THREADS * 48 * KIB, || {
            thread::scope(|s| {
                for _ in 0..THREADS {
                    let small = thread::Builder::new().stack_size(128 * KIB);
                    small.spawn_scoped(s, worker).unwrap();
                }
            });
        });
        assert_eq!(records_in(&snapshot()), [THREADS as u64; 6]);
    });
}

#[test]
fn a_hundred_thousand_threads_in_turn_leave_memory_flat() {
    const BATCH: u64 = 50;
    alone_and_timed(|| {
        // In batches, since on a loaded machine each wait for a thread costs a time slice.
        let batch = || {
            let small = || thread::Builder::new().stack_size(128 * KIB);
            let spawn = |_| small().spawn(|| record_each_kind(0)).unwrap();
            let workers: Vec<_> = (0..BATCH).map(spawn).collect();
            workers.into_iter().for_each(|w| w.join().unwrap());
        };
        keeps_at_most(3 * MIB, || (0..100_000 / BATCH).for_each(|_| batch()));
        assert_eq!(records_in(&snapshot()), [100_000; 6]);
    });
}

#[test]
fn racing_snapshots_never_go_down() {
    alone(|| {
        set_timing(Timing::Auto);
        let writers = [(); 3].map(|()| {
            thread::spawn(|| {
                for _ in 0..10 {
                    on_thread("writer", || (0..1_500).for_each(record_each_kind));
                }
            })
        });
        let mut before = [0; 6];
        while !writers.iter().all(|writer| writer.is_finished()) {
            let now = snapshot();
            let records = records_in(&now);
            let grew = before.iter().zip(records).all(|(&was, is)| was <= is);
            assert!(grew, "{before:?}, then {records:?}");
            before = records;

            let values = now.histogram("each.value").unwrap();
            assert!(values.min() <= values.quantile(0.5) && values.max() < Some(1_500));
        }
        assert_eq!(records_in(&snapshot()), [45_000; 6]);
    });
}

#[test]
fn a_racing_histogram_has_the_sum_of_what_it_counts() {
    const VALUE: u64 = 1_000_003;
    alone(|| {
        let writer = thread::spawn(|| (0..3_000_000).for_each(|_| histogram!("racing", VALUE)));
        let check = || {
            let values = snapshot().histogram("racing").unwrap();
            assert_eq!(values.sum(), u128::from(values.count() * VALUE));
        };
        while !writer.is_finished() {
            check();
            counters_core::reset();
        }
        check();
    });
}

#[test]
#[cfg(unix)]
fn waiting_for_another_thread_leaves_errno_alone() {
    let first_uses = |_| {
        thread::spawn(|| {
            for _ in 0..20_000 {
                errno::set_errno(errno::Errno(libc::EXDEV));
                counters_core::CounterId::create("contended")
                    .unwrap()
                    .incr();
                assert_eq!(errno::errno().0, libc::EXDEV);
            }
        })
    };
    let workers: Vec<_> = (0..4).map(first_uses).collect();
    workers.into_iter().for_each(|w| w.join().unwrap());
}
