//! The process-wide switches.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::clock::{self, CpuClock};
use crate::declare::{Flags, Site, Slot};
use crate::memory::{SysVec, sys_vec};
use crate::store::{self, STORES};
use crate::sync::Lock;
use crate::timing::{Request, sampler};
use crate::{Clock, Role, Timing, registry};

/// Zero while no thread times anything but its `always` timers. Bit 0 is the process's timing,
/// and the rest counts manual clocks.
static ANY_TIMING: AtomicUsize = AtomicUsize::new(0);

/// The sites that have found it zero. Each keeps that in its slot, which a scope reads anyway.
static RESTING: Lock<SysVec<&Slot>> = Lock::new(sys_vec());

static SETTINGS: Lock<Settings> = Lock::new(Settings {
    timing: None,
    last_timing_on: Timing::Off,
    clock: Clock::Wall,
    trace: false,
});
static TRACE: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// `None` until the program chooses.
    timing: Option<Timing>,
    /// What the recorded times were taken with.
    pub(crate) last_timing_on: Timing,
    pub(crate) clock: Clock,
    pub(crate) trace: bool,
}

impl Settings {
    pub(crate) fn get() -> Self {
        *SETTINGS.lock()
    }

    pub(crate) fn timing(self) -> Timing {
        self.timing.unwrap_or(Timing::Off)
    }

    fn change(change: impl FnOnce(&mut Self)) {
        if !crate::ON {
            return;
        }
        // The first reading starts the run's elapsed time.
        clock::wall();
        let mut settings = SETTINGS.lock();
        change(&mut settings);
        TRACE.store(settings.trace, Relaxed);
        if settings.timing() == Timing::Off {
            ANY_TIMING.fetch_and(!1, SeqCst);
        } else {
            settings.last_timing_on = settings.timing();
            ANY_TIMING.fetch_or(1, SeqCst);
        }
        let wants_sampler = settings.timing() == Timing::Auto && settings.clock == Clock::Wall;
        drop(settings);
        wake_sites();
        if wants_sampler {
            sampler::start();
        }
        for store in STORES.iter() {
            store.timings.request(Request::Settings);
        }
    }
}

/// Chooses how timers that are not `always` are timed, on every thread.
///
/// Open scopes carry on. The first switch to [`Timing::Auto`] starts the sampler's thread.
pub fn set_timing(timing: Timing) {
    Settings::change(|settings| settings.timing = Some(timing));
}

/// How timers that are not `always` are timed now.
pub fn timing() -> Timing {
    Settings::get().timing()
}

pub(crate) fn default_timing_to_auto() {
    Settings::change(|settings| _ = settings.timing.get_or_insert(Timing::Auto));
}

/// Chooses what timers measure, on every thread.
///
/// Where the system has no CPU clock for a thread (Windows and wasm), they keep to wall time.
pub fn set_clock(clock: Clock) {
    if CpuClock::AVAILABLE {
        Settings::change(|settings| settings.clock = clock);
    }
}

/// Switches the timeline on or off: each thread's latest measured scopes.
pub fn set_trace(on: bool) {
    Settings::change(|settings| settings.trace = on);
}

/// Switches every `detail` entry on or off, whatever was set for its enum.
pub fn set_detail(on: bool) {
    registry::set_detail(on);
}

/// Chooses the rows of thread-specific entries that the calling thread records to from now on.
pub fn set_thread_role(role: Role) {
    if crate::ON {
        store::set_role(role);
    }
}

#[inline(always)]
pub(crate) fn any_timing() -> bool {
    crate::ON && ANY_TIMING.load(Relaxed) != 0
}

#[cold]
pub(crate) fn rest(slot: &'static Slot) {
    let mut resting = RESTING.lock();
    if !any_timing() {
        slot.set_resting(true);
        resting.push(slot);
    }
}

fn wake_sites() {
    let mut resting = RESTING.lock();
    resting.drain(..).for_each(|slot| slot.set_resting(false));
}

/// Whether a site's timer may be on for the calling thread.
#[inline(always)]
pub(crate) fn may_time(site: Site) -> bool {
    (crate::ON && site.flags.has(Flags::ALWAYS)) || any_timing()
}

/// Whether the timeline is on.
#[inline]
pub fn tracing() -> bool {
    crate::ON && TRACE.load(Relaxed)
}

pub(crate) fn count_manual_clock(installed: bool) {
    if installed {
        ANY_TIMING.fetch_add(2, SeqCst);
        wake_sites();
        let mut settings = SETTINGS.lock();
        if settings.last_timing_on == Timing::Off {
            settings.last_timing_on = Timing::Exact;
        }
    } else {
        ANY_TIMING.fetch_sub(2, SeqCst);
    }
}

/// Runs in a forked child, where the calling thread is the only one left.
#[cfg(unix)]
pub(crate) fn forked() {
    sampler::lost();
    let own = store::current();
    for store in STORES.iter() {
        if own.is_some_and(|own| std::ptr::eq(own.store, store)) {
            store.timings.request(Request::Settings);
        } else {
            store.timings.abandon();
        }
    }
}
