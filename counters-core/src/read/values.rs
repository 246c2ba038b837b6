//! Reads histograms, keys and gauges, and single timers.

use std::sync::atomic::Ordering::Relaxed;

use super::profile::Profile;
use super::{baseline, counts};
use crate::registry::{self, GAUGES, HISTOGRAMS, Row};
use crate::snapshot::{Data, Histogram, Keys, RowId, Sparse, Tally, TimerStats};
use crate::store::{self, KeyMark, KeyTable, Mine, STORES, Store};
use crate::timing;

/// All of a store but its timers.
pub(super) fn of(store: &Store) -> Data {
    let mut data = sums_of(store);
    data.keys.merge(&keys_since(store, &[]));
    data
}

/// A store's counters and histograms.
pub(super) fn sums_of(store: &Store) -> Data {
    let mut data = counts::of(store);
    let read = |row: &Row| Some((row.id()?, distribution(store, row)?));
    let rows = HISTOGRAMS.iter().take(store.histograms.items().len());
    data.histograms = rows.filter_map(read).collect();
    data
}

/// Where each of the calling thread's tables of keys stands, in the order of their rows.
pub(super) fn mark_keys(store: Mine) -> Vec<(RowId, KeyMark)> {
    let tables = key_tables(store.store);
    tables.map(|(row, table)| (row, table.mark())).collect()
}

pub(super) fn keys_since(store: &Store, marks: &[(RowId, KeyMark)]) -> Sparse<Keys> {
    let start = KeyMark::default();
    let read = |(row, table): (RowId, &KeyTable)| {
        let mark = marks.binary_search_by_key(&row, |mark| mark.0);
        (
            row,
            table.read_since(mark.map_or(&start, |at| &marks[at].1)),
        )
    };
    key_tables(store).map(read).collect()
}

fn key_tables(store: &Store) -> impl Iterator<Item = (RowId, &'static KeyTable)> {
    let tables = store.keys.items().iter().enumerate();
    tables.filter_map(|(row, table)| Some((RowId::new(row), table.get()?)))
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
