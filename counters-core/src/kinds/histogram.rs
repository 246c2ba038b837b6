//! Histograms.

use super::row_of;
use crate::declare::{Declared, Group, Site, Slot, kind};
use crate::store::{LOCAL, with_store};
use crate::{Histogram, read, registry};

/// An enum whose variants are histograms. Implement it with its
/// [derive](derive@crate::Histograms).
///
/// Count, sum, minimum and maximum are exact, and quantiles are within 1% over all of `u64`.
///
/// ```
/// use counters_core::prelude::*;
///
/// #[derive(Histograms)]
/// enum Alloc {
///     #[histogram(unit = "bytes")]
///     Size,
/// }
///
/// [16, 32, 4096].into_iter().for_each(|size| Alloc::Size.record(size));
/// assert_eq!(Alloc::Size.get().quantile(0.5), Some(32));
/// ```
pub trait Histograms: Declared<kind::Histogram> {
    /// Adds one value.
    #[inline(always)]
    fn record(&self, value: u64) {
        if let Some(site) = Site::of(self) {
            record(site, value);
        }
    }

    /// The values of all threads since the last [`reset`](crate::reset).
    fn get(&self) -> Histogram {
        read::histogram(row_of(self))
    }

    /// Switches the enum's `detail` histograms on or off.
    fn set_detail(on: bool) {
        registry::set_detail_of(Self::group(), on);
    }
}

#[inline(always)]
pub fn record(site: Site, value: u64) {
    if !crate::ON {
        return;
    }
    let (histograms, role) = LOCAL.with(|local| (local.histograms.get(), local.role.get()));
    let index = site.index(role);
    if !histograms
        .get(index)
        .is_some_and(|own| own.record_usual(value))
        && !site.is_off(index)
    {
        record_cold(site.group, site.slot, value);
    }
}

#[cold]
#[inline(never)]
extern "C" fn record_cold(group: &'static Group, slot: &'static Slot, value: u64) {
    if let Some(row) = Site::bare(group, slot).live_row() {
        with_store(|store, role| store.record(row.of(role).index, value));
    }
}
