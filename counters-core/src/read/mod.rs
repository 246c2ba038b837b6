//! Turns what threads have recorded into a [`Snapshot`].
//!
//! Reading allocates, so it holds no lock that recording could need.

mod baseline;
mod capture;
mod catalog;
mod counts;
mod profile;
mod values;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use baseline::reset;
pub use capture::{Capture, capture};
pub(crate) use counts::counter;
pub(crate) use values::{histogram, timers};

use self::profile::{Profile, Toll};
use crate::control::Settings;
use crate::jit::caches::CacheCounts;
use crate::memory::{List, leak};
use crate::snapshot::{Conditions, Data, Parts, Process, Snapshot, Thread};
use crate::store::Cell;
use crate::store::{self, STORES, Store};
use crate::sync::Lock;
use crate::{clock, timing};

type Hook = &'static (dyn Fn(&mut Snapshot) + Sync);

static HOOKS: List<Hook> = List::new();

/// All that every thread, live or gone, has recorded since the last [`reset`].
///
/// It stops no thread. Scopes that are still open are in it, with their time so far.
///
/// ```
/// counters_core::count!("cache.miss", 2);
/// let now = counters_core::snapshot();
/// assert_eq!(now.counter("cache.miss"), Some(2));
/// println!("{now}");
/// ```
#[must_use]
pub fn snapshot() -> Snapshot {
    // The baseline comes first, so that it is never the later of the two.
    let baseline = baseline::current();
    let now = with_host_values(read_all());
    match baseline {
        Some(baseline) => now.after_reset(&baseline.snapshot),
        None => now,
    }
}

/// Has `add` called on every later [`snapshot`], reports included, to put in values that the host
/// keeps elsewhere.
///
/// It should give totals since the start: [`reset`] is applied to them afterwards.
///
/// ```
/// counters_core::on_snapshot(|snapshot| snapshot.add_counter("c.mallocs", 7));
/// assert_eq!(counters_core::snapshot().counter("c.mallocs"), Some(7));
/// ```
pub fn on_snapshot(add: impl Fn(&mut Snapshot) + Sync + 'static) {
    static WRITER: Lock<()> = Lock::new(());
    let _writer = WRITER.lock();
    HOOKS.push(leak::<Hook>(leak(add)));
}

fn with_host_values(parts: Parts) -> Snapshot {
    thread_local!(static IN_HOOK: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });

    let mut snapshot = Snapshot::from_parts(parts);
    // A hook may take a snapshot of its own.
    if crate::ON && !IN_HOOK.replace(true) {
        for hook in HOOKS.iter() {
            _ = catch_unwind(AssertUnwindSafe(|| hook(&mut snapshot)));
        }
        IN_HOOK.set(false);
    }
    snapshot
}

/// Everything since the process started.
fn read_all() -> Parts {
    // First, because computing one may record.
    let gauges = values::gauges();
    store::current().inspect(|&store| timing::settle(store));
    let mut by_name = BTreeMap::<&str, Vec<&Store>>::new();
    for store in STORES.iter() {
        by_name.entry(store.name).or_default().push(store);
    }

    let has_many = by_name.len() > 1;
    let (mut threads, mut process) = (Vec::new(), Profile::default());
    let mut all = Data::default();
    for (name, stores) in by_name {
        let mut thread = Thread {
            name: name.to_owned(),
            ..Thread::default()
        };
        let mut profile = Profile::default();
        for store in stores {
            thread.data.merge(&values::of(store));
            let reading = store.timings.read();
            process.add(&reading);
            if has_many {
                profile.add(&reading);
            }
            let events = store.timings.timeline.read(0, store.track);
            thread.timeline.add_track(store.track, events);
        }
        all.merge(&thread.data);
        if has_many { &profile } else { &process }.resolve(&mut thread.data);
        threads.push(thread);
    }
    threads.retain(|thread| !thread.is_idle());
    // Samples are shared out over all threads at once: a short-lived one alone may have none.
    let toll = process.resolve(&mut all);
    all.merge(&counts::at_fixed_addresses());

    Parts {
        conditions: conditions(&toll, 0),
        all,
        threads,
        gauges,
        process_wide: Vec::new(),
        caches: CacheCounts::read(Cell::sum).describe(),
        // Last, so that it has every row that was read.
        catalog: catalog::current(),
    }
}

fn conditions(toll: &Toll, started: u64) -> Conditions {
    let (settings, now) = (Settings::get(), clock::wall());
    Conditions {
        timing: settings.last_timing_on,
        clock: settings.clock,
        has_clock: clock::AVAILABLE,
        compiled_out: !crate::ON,
        taken_at_ns: now,
        elapsed_ns: now.saturating_sub(started),
        overhead_ns: toll.overhead_ns,
        discounted_ns: toll.discounted_ns,
        scopes_too_deep: toll.too_deep,
        process: (!cfg!(target_family = "wasm")).then(process),
    }
}

fn process() -> Process {
    let program = std::path::PathBuf::from(std::env::args_os().next().unwrap_or_default());
    Process {
        pid: std::process::id(),
        name: program
            .file_name()
            .unwrap_or_default()
            .display()
            .to_string(),
    }
}
