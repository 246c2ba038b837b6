//! Clocks. All give nanoseconds.

mod calibration;
mod cpu;
mod hardware;
mod manual;

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

pub(crate) use calibration::Rate;
pub(crate) use cpu::CpuClock;
pub(crate) use hardware::ticks;
pub use manual::ManualClock;

use self::calibration::{Calibration, Reading};
use crate::sync::{KeptErrno, Lock};

pub(crate) const AVAILABLE: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

pub(crate) const MICROSECOND: u64 = 1_000;
pub(crate) const MILLISECOND: u64 = 1_000_000;
pub(crate) const SECOND: u64 = 1_000_000_000;

/// The hardware counter's [`Rate`], which is zero until it is known and never changes after.
static SCALE: AtomicU64 = AtomicU64::new(0);
static OFFSET: AtomicU64 = AtomicU64::new(0);
/// The system time at which calibration takes its next step.
static NEXT_STEP: AtomicU64 = AtomicU64::new(0);
static CALIBRATION: Lock<Calibration> = Lock::new(Calibration::new());

/// Wall time since the clock was first read.
///
/// It starts on the system's monotonic clock, and moves to the hardware counter once that has
/// been seen to keep pace. So nothing waits for calibration, and no stored time is ever rescaled.
pub(crate) fn wall() -> u64 {
    let system = system();
    let Some(rate) = rate() else {
        if system >= NEXT_STEP.load(Relaxed) {
            calibrate();
        }
        return system;
    };
    let now = rate.nanos(ticks());
    if !calibration::has_jumped(now, system) {
        return now;
    }
    // Over a suspend the counter may restart or run on. Unless this thread was only held up
    // between its two readings, the system's clock is right.
    let fresh = read_both();
    if calibration::has_jumped(rate.nanos(fresh.ticks), fresh.nanos) {
        OFFSET.store(rate.through(fresh).offset, Relaxed);
        return fresh.nanos;
    }
    now
}

/// How to turn [`ticks`] into [`wall`] time, if the counter is in use.
pub(crate) fn rate() -> Option<Rate> {
    let scale = SCALE.load(Acquire);
    (scale != 0).then(|| Rate {
        scale,
        offset: OFFSET.load(Relaxed),
    })
}

fn system() -> u64 {
    static ORIGIN: std::sync::OnceLock<Instant> = std::sync::OnceLock::new();
    if !AVAILABLE {
        return 0;
    }
    let origin = ORIGIN.get().unwrap_or_else(|| {
        // Under a lock, so that no child is forked while the cell is being filled.
        let _no_fork = CALIBRATION.lock();
        ORIGIN.get_or_init(Instant::now)
    });
    crate::snapshot::nanos(origin.elapsed())
}

/// The two clocks at one moment: of a few tries, the one that was interrupted least.
fn read_both() -> Reading {
    let attempt = |_| (ticks(), system(), ticks());
    let width = |(before, _, after): &(u64, u64, u64)| after.wrapping_sub(*before);
    let best = (0..3).map(attempt).min_by_key(width).unwrap_or_default();
    Reading {
        ticks: best.0.wrapping_add(width(&best) / 2),
        nanos: best.1,
    }
}

#[cold]
fn calibrate() {
    static BUSY: AtomicBool = AtomicBool::new(false);
    if BUSY.swap(true, Acquire) {
        return;
    }
    let _errno = KeptErrno::new();
    let reading = read_both();
    let found = CALIBRATION.lock().step(reading);
    let done = found.is_some() || !hardware::EXISTS;
    let next = reading.nanos.saturating_add(calibration::WINDOW);
    NEXT_STEP.store(if done { u64::MAX } else { next }, Relaxed);
    if let Some(rate) = found.filter(|_| hardware::is_trustworthy()) {
        OFFSET.store(rate.offset, Relaxed);
        SCALE.store(rate.scale, Release);
    }
    BUSY.store(done, Release);
}
