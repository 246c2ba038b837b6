//! Everything at once, for a bounded while.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use counters_core::jit::thread_base;
use counters_core::prelude::*;
use counters_core::{
    CounterId, Timing, capture, reset, set_detail, set_timing, set_trace, snapshot,
};

use crate::generated_code::add_at;
use crate::threads::{record_each_kind, records_in};
use crate::{MIB, alone, keeps_at_most, on_thread, us};

const LANES: u64 = 3;
const THREADS_IN_A_LANE: u64 = 10;
const ROUNDS: u64 = 1_200;

fn work() {
    let bumps = CounterId::create("soak.bumps").unwrap();
    let (base, offset) = (thread_base(), bumps.offset().unwrap());
    for round in 0..ROUNDS - 1 {
        scope!("soak.outer");
        record_each_kind(round);
        scope!("soak.inner");
        add_at(base, offset, 1);
    }
    let ((), captured) = capture(|| record_each_kind(0));
    assert_eq!(records_in(&captured)[..5], [1; 5]);
}

fn disturb(rng: &mut fastrand::Rng) {
    match rng.u8(..5) {
        0 => reset(),
        1 => set_timing([Timing::Auto, Timing::Exact][rng.usize(..2)]),
        2 => set_detail(rng.bool()),
        3 => set_trace(rng.u8(..4) == 0),
        _ => {
            let now = snapshot();
            assert!(now.timed().as_secs() < 3_600, "{now}");
        }
    }
    thread::sleep(us(200));
}

fn soak(seed: u64) {
    let stop = &AtomicBool::new(false);
    thread::scope(|s| {
        for mut rng in [seed, !seed].map(fastrand::Rng::with_seed) {
            s.spawn(move || {
                while !stop.load(Relaxed) {
                    disturb(&mut rng);
                }
            });
        }
        let lane = |lane| {
            let run = move |_| on_thread(&format!("lane {lane}"), work);
            s.spawn(move || (0..THREADS_IN_A_LANE).for_each(run))
        };
        let lanes: Vec<_> = (0..LANES).map(lane).collect();
        let results: Vec<_> = lanes.into_iter().map(|lane| lane.join()).collect();
        stop.store(true, Relaxed);
        assert!(results.iter().all(Result::is_ok));
    });
}

#[test]
fn totals_are_exact_and_memory_is_flat() {
    alone(|| {
        set_timing(Timing::Auto);
        let start = snapshot();
        // Fills each lane's timeline, which is all that may grow.
        set_trace(true);
        for lane in 0..LANES {
            on_thread(&format!("lane {lane}"), || {
                for _ in 0..=counters_core::limits::EVENTS {
                    scope!("soak.filler", always);
                }
            });
        }
        // A baseline holds a copy of the timelines, so one is taken on both sides.
        let settled_soak = |seed| {
            soak(seed);
            reset();
        };
        settled_soak(1);
        keeps_at_most(4 * MIB, || settled_soak(2));

        let (all, threads) = (snapshot().since(&start), 2 * LANES * THREADS_IN_A_LANE);
        assert_eq!(records_in(&all), [threads * ROUNDS; 6]);
        assert_eq!(all.counter("soak.bumps"), Some(threads * (ROUNDS - 1)));
        let inner = all.timer("soak.inner").unwrap();
        assert_eq!((inner.calls, inner.open), (threads * (ROUNDS - 1), 0));
    });
}
