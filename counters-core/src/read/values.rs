//! Reads histograms, keys and gauges, and single timers.

use std::sync::atomic::Ordering::Relaxed;

use super::profile::Profile;
use super::{baseline, counts};
use crate::registry::{self, GAUGES, HISTOGRAMS, Row};
use crate::snapshot::{Data, Histogram, RowId, Sparse, Tally, TimerStats};
use crate::store::{self, STORES, Store};
use crate::timing;

/// All of a store but its timers.
pub(super) fn of(store: &Store) -> Data {
    let mut data = counts::of(store);
    let read = |row: &Row| Some((row.id()?, distribution(store, row)?));
    let rows = HISTOGRAMS.iter().take(store.histograms.items().len());
    data.histograms = rows.filter_map(read).collect();
    let tables = store.keys.items().iter().enumerate();
    let keys = tables.filter_map(|(row, table)| Some((RowId::new(row), table.get()?.read())));
    data.keys.merge(&keys.collect());
    data
}

pub(super) fn gauges() -> Sparse<i64> {
    registry::version();
    let is_on = |row: &&Row| row.whole.get().unwrap_or(row).ever_on.load(Relaxed);
    let read = |row: &Row| Some((row.id()?, row.gauge()?));
    GAUGES.iter().filter(is_on).filter_map(read).collect()
}

/// A histogram on all threads since the last reset.
pub(crate) fn histogram(row: &'static Row) -> Histogram {
    let baseline = baseline::current();
    let mut now = Vec::new();
    for (part, store) in row.parts().flat_map(|p| STORES.iter().map(move |s| (p, s))) {
        now.extend(part.id().zip(distribution(store, part)));
    }
    let before = baseline.as_ref().map(|baseline| &baseline.data.histograms);
    sum_since(&[row], &now.into_iter().collect(), before)
}

/// The sum of some timers on all threads since the last reset.
pub(crate) fn timers(rows: &[&'static Row]) -> TimerStats {
    let baseline = baseline::current();
    store::current().inspect(|&store| timing::settle(store));
    // One timer's estimate depends on the samples of all.
    let (mut profile, mut now) = (Profile::default(), Data::default());
    STORES.iter().for_each(|s| profile.add(&s.timings.read()));
    profile.resolve(&mut now);
    let before = baseline.as_ref().map(|baseline| &baseline.data.timers);
    sum_since(rows, &now.timers, before)
}

fn distribution(store: &Store, row: &Row) -> Option<Histogram> {
    let index = row.distribution.unwrap_or(row.index);
    store.histograms.items().get(index as usize)?.read()
}

fn sum_since<V: Tally>(rows: &[&'static Row], now: &Sparse<V>, before: Option<&Sparse<V>>) -> V {
    let mut sum = V::default();
    for id in rows.iter().flat_map(|row| row.parts()).filter_map(Row::id) {
        match (now.get(id), before.and_then(|before| before.get(id))) {
            (Some(now), Some(before)) => sum.add(&now.since(before)),
            (Some(now), None) => sum.add(now),
            (None, _) => {}
        }
    }
    sum
}
