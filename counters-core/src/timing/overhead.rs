//! What a scope costs on this machine.

use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::timebase::{Shortcut, Time};
use super::{Stack, exit};
use crate::clock;
use crate::memory::leak;

/// How much dearer a scope is than in a tight loop, once it takes registers from the code around it
/// and keeps that from being inlined. The benchmark's published crates all give about this.
const AMID_REAL_CODE: f64 = 2.0;

/// The mean cost of one scope, in nanoseconds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Overhead {
    pub(crate) sampled: f64,
    pub(crate) measured: f64,
}

impl Overhead {
    /// Takes some microseconds, once.
    pub(crate) fn get() -> Self {
        static SAMPLED: AtomicU64 = AtomicU64::new(0);
        static READING: AtomicU64 = AtomicU64::new(0);
        let sampled = once(&SAMPLED, sampled_scope);
        Self {
            sampled,
            measured: sampled + 2.0 * once(&READING, clock_reading),
        }
    }
}

fn once(bits: &AtomicU64, measure: fn() -> f64) -> f64 {
    if bits.load(Relaxed) == 0 {
        _ = bits.compare_exchange(0, measure().to_bits(), Relaxed, Relaxed);
    }
    f64::from_bits(bits.load(Relaxed))
}

fn sampled_scope() -> f64 {
    let stack = leak(Stack::new());
    stack.reach_gate(0).set_sampled(true);
    stack.open();
    let stack = black_box(stack);
    AMID_REAL_CODE * best_time(|| exit(stack.try_enter(0)))
}

fn clock_reading() -> f64 {
    let (time, mut shortcut) = (Time::default(), Shortcut::default());
    best_time(|| time.charged.set(time.now(&mut shortcut)))
}

fn best_time(mut operation: impl FnMut()) -> f64 {
    const ROUNDS: u32 = 512;
    let batch = |_| {
        let start = clock::wall();
        (0..ROUNDS).for_each(|_| operation());
        clock::wall().saturating_sub(start)
    };
    // Never zero, which would mean that it is still to be measured.
    (0..4).map(batch).min().unwrap_or(0).max(1) as f64 / f64::from(ROUNDS)
}
