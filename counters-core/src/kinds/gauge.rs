//! Gauges.
//!
//! A gauge is the value that was last set, plus each thread's changes since. So `add` writes only
//! to the calling thread's store. A gauge with a peak has to know its value at every change, so it
//! is one shared atomic.

use std::panic::catch_unwind;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI64, AtomicU64, fence};

use super::row_of;
use crate::Role;
use crate::declare::{Declared, Flags, Group, Site, Slot, Source, kind::Gauge};
use crate::registry::{self, Row};
use crate::store::{Cell, LOCAL, STORES, Store, with_store};

/// An enum whose variants are gauges: levels that go up and down. Implement it with its
/// [derive](derive@crate::Gauges).
///
/// ```
/// use counters_core::prelude::*;
///
/// #[derive(Gauges)]
/// enum Heap {
///     #[gauge(peak, unit = "bytes")]
///     Size,
/// }
///
/// Heap::Size.add(4096);
/// Heap::Size.sub(1024);
/// assert_eq!((Heap::Size.get(), Heap::Size.peak()), (3072, Some(4096)));
/// ```
pub trait Gauges: Declared<Gauge> {
    /// Replaces the value, whichever threads have changed it.
    #[inline(always)]
    fn set(&self, value: i64) {
        if let Some(site) = Site::of(self) {
            set_gauge(site, value);
        }
    }

    /// Raises the value.
    #[inline(always)]
    fn add(&self, amount: i64) {
        if let Some(site) = Site::of(self) {
            add(site, amount);
        }
    }

    /// Lowers the value.
    #[inline(always)]
    fn sub(&self, amount: i64) {
        Gauges::add(self, amount.wrapping_neg());
    }

    /// The value now. Zero for a computed gauge whose function panics.
    fn get(&self) -> i64 {
        row_of(self).gauge().unwrap_or(0)
    }

    /// The highest value so far, for a gauge that is declared with `peak`.
    fn peak(&self) -> Option<i64> {
        let row = row_of(self);
        row.has(Flags::PEAK).then(|| row.level.peak.load(Relaxed))
    }

    /// Switches the enum's `detail` gauges on or off.
    fn set_detail(on: bool) {
        registry::set_detail_of(Self::group(), on);
    }
}

/// What threads share of a gauge.
#[repr(C)]
pub(crate) struct Level {
    peak: AtomicI64,
    /// A number for each `set` that had changes to cancel, above two flags. A thread's change counts
    /// only while the number that it noted is current.
    epoch: AtomicU64,
    /// Threads that write the value must not take the words above from each other's caches.
    cache_line: [u8; 56],
    value: AtomicI64,
}

/// Some thread has a change in this epoch.
const CHANGED: u64 = 1;
/// The epoch has begun, but its value is not stored yet.
const SETTING: u64 = 2;
const FLAGS: u64 = CHANGED | SETTING;

impl Level {
    pub(crate) const fn new(has_peak: bool) -> Self {
        Self {
            cache_line: [0; 56],
            value: AtomicI64::new(0),
            peak: AtomicI64::new(0),
            // A site that does not know of the peak is sent the slow way.
            epoch: AtomicU64::new(if has_peak { CHANGED } else { 0 }),
        }
    }

    fn set_and_cancel_changes(&self, value: i64) {
        let next = |epoch: u64| Some(((epoch | FLAGS) + 1) | SETTING);
        _ = self.epoch.fetch_update(AcqRel, Relaxed, next);
        self.value.store(value, Release);
        self.epoch.fetch_and(!SETTING, Release);
    }

    #[inline(always)]
    fn set_with_peak(&self, value: i64) {
        self.value.store(value, Relaxed);
        self.reach(value);
    }

    #[inline(always)]
    fn add_with_peak(&self, amount: i64) {
        self.reach(self.value.fetch_add(amount, Relaxed).wrapping_add(amount));
    }

    #[inline(always)]
    fn reach(&self, value: i64) {
        if value > self.peak.load(Relaxed) {
            self.peak.fetch_max(value, Relaxed);
        }
    }
}

#[inline(always)]
pub fn set_gauge(site: Site, value: i64) {
    let row = site.known_row();
    if !crate::ON || site.is_off(site.index(Role::Main)) {
        return;
    }
    match row.map(|row| &row.level) {
        Some(level) if site.flags.has(Flags::PEAK) => level.set_with_peak(value),
        Some(level) if level.epoch.load(Relaxed) & CHANGED == 0 => {
            level.value.store(value, Relaxed)
        }
        _ => set_cold(site.group, site.slot, value),
    }
}

#[cold]
fn set_cold(group: &'static Group, slot: &'static Slot, value: i64) {
    match Site::bare(group, slot).live_row() {
        Some(row) if row.has(Flags::PEAK) => row.level.set_with_peak(value),
        Some(row) => row.level.set_and_cancel_changes(value),
        None => {}
    }
}

#[inline(always)]
fn add(site: Site, amount: i64) {
    let (row, index) = (site.known_row(), site.index(Role::Main));
    if site.is_off(index) {
        return;
    }
    let cells = LOCAL.with(|local| local.cells.get());
    match (row, cells.get(index..index.wrapping_add(2))) {
        (Some(row), _) if site.flags.has(Flags::PEAK) => row.level.add_with_peak(amount),
        (Some(row), Some([change, noted])) if noted.get() == row.level.epoch.load(Relaxed) + 1 => {
            change.add(amount as u64);
        }
        _ => add_cold(site.group, site.slot, amount),
    }
}

#[cold]
fn add_cold(group: &'static Group, slot: &'static Slot, amount: i64) {
    let Some(row) = Site::bare(group, slot).live_row() else {
        return;
    };
    let level = &row.level;
    if row.has(Flags::PEAK) {
        return level.add_with_peak(amount);
    }
    with_store(|store, _| {
        // The later cell first, since reaching it may move both.
        let noted = Cell(row.index).next().word(store);
        let change = Cell(row.index).word(store);
        let epoch = level.epoch.fetch_or(CHANGED, AcqRel) | CHANGED;
        if !is_current(noted.get(), epoch) {
            change.set(0);
        }
        noted.publish(epoch + 1);
        change.add(amount as u64);
    });
}

/// A thread notes the epoch plus one, so that a cell of zero matches none.
fn is_current(noted: u64, epoch: u64) -> bool {
    noted.checked_sub(1).map(|noted| noted | FLAGS) == Some(epoch | FLAGS)
}

impl Row {
    /// The value of a gauge's row, or of its peak's. `None` if it is computed, and that fails.
    pub(crate) fn gauge(&self) -> Option<i64> {
        if let Some(gauge) = self.whole.get() {
            return Some(gauge.level.peak.load(Relaxed));
        }
        match self.about.source {
            Source::Computed(function) => compute(function),
            _ => Some(self.recorded_level()),
        }
    }

    fn recorded_level(&self) -> i64 {
        let (level, cell) = (&self.level, Cell(self.index));
        let mut value = 0;
        crate::sync::retry(|| {
            let epoch = level.epoch.load(Acquire);
            let change = |store: &Store| {
                let noted = cell.next().on(store);
                fence(Acquire);
                is_current(noted, epoch).then(|| cell.on(store) as i64)
            };
            let stores = STORES.iter().take_while(|_| epoch & CHANGED != 0);
            let changes = stores.filter_map(change);
            value = changes.fold(level.value.load(Acquire), i64::wrapping_add);
            fence(Acquire);
            epoch & SETTING == 0 && epoch == level.epoch.load(Relaxed)
        });
        value
    }
}

/// The function may take a snapshot, which must not call it again.
fn compute(function: fn() -> i64) -> Option<i64> {
    /// Lets computed gauges read each other, but not without end.
    const MOST_NESTED: u8 = 2;
    thread_local!(static NESTED: std::cell::Cell<u8> = const { std::cell::Cell::new(0) });

    let nested = NESTED.get();
    if nested == MOST_NESTED {
        return None;
    }
    NESTED.set(nested + 1);
    let value = catch_unwind(function);
    NESTED.set(nested);
    value.ok()
}
