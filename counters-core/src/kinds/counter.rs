//! Counters.

use super::row_of;
use crate::declare::{Declared, Group, OneUnit, Site, Slot, kind::Counter};
use crate::key::{Key, KeyValue};
use crate::registry::{self, NameError, Row};
use crate::store::{Cell, LOCAL, with_store};
use crate::{Kind, read};

/// An enum whose variants are counters. Implement it with its [derive](derive@crate::Counters).
///
/// A count is a `u64` that wraps.
///
/// ```
/// use counters_core::prelude::*;
///
/// #[derive(Counters)]
/// enum Cache {
///     Hit,
///     Miss,
/// }
///
/// Cache::Hit.add(3);
/// Cache::Miss.incr();
/// assert_eq!((Cache::Hit.get(), Cache::total()), (3, 4));
/// ```
pub trait Counters: Declared<Counter> {
    /// Adds one.
    #[inline(always)]
    fn incr(&self) {
        Counters::add(self, 1);
    }

    /// Adds `amount`.
    #[inline(always)]
    fn add(&self, amount: u64) {
        if let Some(site) = Site::of(self) {
            count(site, amount);
        }
    }

    /// Adds `amount`, and counts it under `key` as well.
    #[inline(always)]
    fn add_keyed(&self, key: impl Key, amount: u64) {
        if let Some(site) = Site::of(self) {
            count_keyed(site, key, amount);
        }
    }

    /// The count on all threads since the last [`reset`](crate::reset).
    fn get(&self) -> u64 {
        read::counter(row_of(self))
    }

    /// The same counter as a value of one type for all counters.
    #[inline]
    fn id(&self) -> CounterId {
        CounterId(row_of(self))
    }

    /// False for a `detail` counter while detail is off, and when recording is compiled out.
    #[inline]
    fn is_on(&self) -> bool {
        Site::of(self).and_then(Site::live_row).is_some()
    }

    /// The sum of the enum's counters, nested ones included. They must have one unit.
    fn total() -> u64
    where
        Self: OneUnit,
    {
        let rows = registry::family(Self::group()).rows.iter();
        rows.map(|row| read::counter(row))
            .fold(0, u64::saturating_add)
    }

    /// Switches the enum's `detail` counters on or off.
    fn set_detail(on: bool) {
        registry::set_detail_of(Self::group(), on);
    }
}

/// Any counter, as a small value that a compiler's IR can hold.
///
/// It records and reads like the variant that it came from.
///
/// ```
/// use counters_core::CounterId;
///
/// let calls = CounterId::create("builtin.clock")?;
/// calls.incr();
/// assert_eq!(CounterId::find("builtin.clock"), Some(calls));
/// assert_eq!(calls.get(), 1);
/// # Ok::<(), counters_core::NameError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CounterId(pub(crate) &'static Row);

impl CounterId {
    /// The counter with this name, or with this path where two share a name.
    pub fn find(name: &str) -> Option<Self> {
        registry::find(Kind::Counter, name).map(Self)
    }

    /// The counter with this name, which is declared now if there is none.
    ///
    /// # Errors
    ///
    /// If the name is empty or past a [limit](crate::limits).
    pub fn create(name: &str) -> Result<Self, NameError> {
        registry::create(Kind::Counter, name).map(Self)
    }

    /// The name as declared, or the key. Empty for a skipped variant.
    pub fn name(&self) -> &'static str {
        self.0.about.name
    }

    /// Adds one.
    #[inline(always)]
    pub fn incr(&self) {
        self.add(1);
    }

    /// Adds `amount`.
    #[inline(always)]
    pub fn add(&self, amount: u64) {
        count(self.0.site(), amount);
    }

    /// Adds `amount`, and counts it under `key` as well.
    #[inline(always)]
    pub fn add_keyed(&self, key: impl Key, amount: u64) {
        count_keyed(self.0.site(), key, amount);
    }

    /// Resolves a key once, to a counter that adds under it with no lookup.
    ///
    /// Generated code can add to it too. Its [`get`](Self::get) gives what was added through it.
    #[must_use]
    pub fn key(&self, key: impl Key) -> Self {
        Self(registry::key(self.0, &key.value().spell()))
    }

    /// The count on all threads since the last [`reset`](crate::reset).
    pub fn get(&self) -> u64 {
        read::counter(self.0)
    }

    /// False for a `detail` counter while detail is off, and when recording is compiled out.
    #[inline]
    pub fn is_on(&self) -> bool {
        self.0.site().live_row().is_some()
    }
}

#[inline(always)]
pub fn count(site: Site, amount: u64) {
    if !crate::ON {
        return;
    }
    let (cells, role) = LOCAL.with(|local| (local.cells.get(), local.role.get()));
    let index = site.index(role);
    match cells.get(index) {
        Some(cell) => cell.add(amount),
        None if site.is_off(index) => {}
        None => count_cold(site.group, site.slot, amount),
    }
}

/// `extern "C"` so that it cannot unwind, and call sites need no landing pad for it.
#[cold]
#[inline(never)]
extern "C" fn count_cold(group: &'static Group, slot: &'static Slot, amount: u64) {
    if let Some(row) = Site::bare(group, slot).live_row() {
        with_store(|store, role| Cell(row.of(role).index).word(store).add(amount));
    }
}

#[inline(always)]
pub fn count_keyed(site: Site, key: impl Key, amount: u64) {
    if crate::ON {
        match key.value() {
            KeyValue::Text(text) => count_text(site.group, site.slot, text, amount),
            KeyValue::Signed(key) => count_signed(site.group, site.slot, key, amount),
            KeyValue::Unsigned(key) => count_unsigned(site.group, site.slot, key, amount),
        }
    }
}

// One copy for each sort of key, so that each is compiled for that sort alone.

fn count_text(group: &'static Group, slot: &'static Slot, key: &str, amount: u64) {
    count_key(Site::bare(group, slot), KeyValue::Text(key), amount);
}

fn count_signed(group: &'static Group, slot: &'static Slot, key: i128, amount: u64) {
    count_key(Site::bare(group, slot), KeyValue::Signed(key), amount);
}

fn count_unsigned(group: &'static Group, slot: &'static Slot, key: u128, amount: u64) {
    count_key(Site::bare(group, slot), KeyValue::Unsigned(key), amount);
}

#[inline(always)]
fn count_key(site: Site, key: KeyValue<'_>, amount: u64) {
    let Some(row) = site.live_row() else { return };
    with_store(
        #[inline(always)]
        |store, role| {
            let row = row.of(role);
            Cell(row.index).word(store).add(amount);
            // The id of a resolved key has its key already.
            if let registry::Shape::Listed(id) = row.shape {
                store.key_place(id, key).count.add(amount);
            }
        },
    );
}
