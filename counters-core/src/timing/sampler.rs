//! The sampler's thread.
//!
//! It looks at a thread only if the thread has asked since the last sample, which a thread does
//! as it collects that. So a blocked thread costs nothing, and an idle program lets it park.

use std::hint::spin_loop;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::thread::{self, Thread};
use std::time::Duration;
use std::{iter, mem, ptr};

use super::mailbox::LOOKS;
use super::pace::Pace;
use super::{Request, Timings};
use crate::clock::{self, CpuClock};

/// Samples that find nobody before it parks. Waking it for each short-lived thread would tie its
/// samples to the start of their lives.
const PATIENCE: u32 = 8;

/// Nanoseconds between looks: enough for the owner to get its cache lines back and catch up.
const SPACING: Range<u64> = 600..1_000;

static STARTED: AtomicBool = AtomicBool::new(false);
static RUNNING: AtomicBool = AtomicBool::new(false);
static THREAD: OnceLock<Thread> = OnceLock::new();
static PARKED: AtomicBool = AtomicBool::new(false);
/// The threads that want a sample, linked through [`Timings::next_queued`].
static QUEUE: AtomicPtr<Timings> = AtomicPtr::new(ptr::null_mut());

/// Starts the thread, once. If it cannot start, auto timing stays exact.
pub(crate) fn start() {
    if cfg!(target_family = "wasm") || STARTED.swap(true, Relaxed) {
        return;
    }
    if let Ok(handle) = crate::background::spawn("counters-sampler", run) {
        THREAD.get_or_init(|| handle.thread().clone());
        RUNNING.store(true, SeqCst);
    }
}

pub(super) fn is_running() -> bool {
    RUNNING.load(SeqCst)
}

/// A forked child has no sampler, and gets none.
#[cfg(unix)]
pub(crate) fn lost() {
    STARTED.store(true, Relaxed);
    RUNNING.store(false, SeqCst);
}

pub(super) fn enqueue(timings: &'static Timings) {
    _ = QUEUE.fetch_update(SeqCst, Acquire, |head| {
        timings.next_queued.set(queued(head));
        Some(ptr::from_ref(timings).cast_mut())
    });
    if PARKED.load(SeqCst) {
        THREAD.get().inspect(|thread| thread.unpark());
    }
}

fn queued(head: *mut Timings) -> Option<&'static Timings> {
    // SAFETY: the queue holds null or a `&'static Timings`.
    unsafe { head.as_ref() }
}

fn run() {
    let mut jitter = fastrand::Rng::with_seed(clock::wall());
    let mut pace = Pace::default();
    loop {
        PARKED.store(true, SeqCst);
        while QUEUE.load(SeqCst).is_null() {
            thread::park();
        }
        PARKED.store(false, Release);

        let (mut last, mut empty) = (clock::wall(), 0);
        while empty < PATIENCE {
            let period = pace.period(clock::wall(), CpuClock::AVAILABLE.then(CpuClock::own));
            // Without jitter, a loop in step with the period would always be seen in one place.
            thread::sleep(Duration::from_nanos(period / 2 + jitter.u64(..period)));
            let now = clock::wall();
            let weight = now.saturating_sub(mem::replace(&mut last, now));
            let Some(first) = queued(QUEUE.swap(ptr::null_mut(), SeqCst)) else {
                empty += 1;
                continue;
            };
            empty = 0;
            // This reads each link before its thread is served, and can join the queue again.
            let threads = iter::successors(Some(first), |timings| timings.next_queued.get());
            take_looks(&threads, &mut jitter);
            for timings in threads {
                timings.mailbox.at.set(clock::wall());
                timings.mailbox.weight.set(weight);
                timings.mailbox.period.set(period);
                timings.request(Request::Sample);
            }
        }
    }
}

fn take_looks<'a>(
    threads: &(impl Iterator<Item = &'a Timings> + Clone),
    jitter: &mut fastrand::Rng,
) {
    let mut due = 0..0;
    for nth in 0..LOOKS {
        // Bounded, in case the clock stands still.
        for _ in (0..SPACING.end).take_while(|_| due.contains(&clock::wall())) {
            spin_loop();
        }
        let now = clock::wall();
        due = now..now.saturating_add(jitter.u64(SPACING));
        (threads.clone()).for_each(|timings| timings.mailbox.look(nth, &timings.stack));
    }
}
