//! Reads counters.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use crate::registry::{ADDRESSED, COUNTERS, Row, Shape};
use crate::snapshot::{Data, KeyStats, Keys, RowId};
use crate::store::{Cell, STORES, Store};

/// A counter on all threads since the last reset. It neither locks nor allocates.
pub(crate) fn counter(row: &'static Row) -> u64 {
    let since_reset = |part: &'static Row| {
        let cleared = part.cleared.load(Relaxed);
        sum(part.and_keys().map(everywhere)).saturating_sub(cleared)
    };
    sum(row.parts().map(since_reset))
}

/// What each counter and resolved key held at a reset.
pub(super) struct Cleared(Vec<(&'static Row, u64)>);

impl Cleared {
    /// `data` was read just now.
    pub(super) fn at(data: &Data) -> Self {
        let value = |row: &'static Row| match row.shape {
            Shape::Listed(id) => Some((row, data.counters.get(id).copied().unwrap_or(0))),
            Shape::Key(_) => Some((row, everywhere(row))),
            Shape::Pair(_) | Shape::Nowhere => None,
        };
        Self(COUNTERS.iter().filter_map(value).collect())
    }

    /// Makes [`counter`] start from there.
    pub(super) fn apply(&self) {
        for (row, value) in &self.0 {
            row.cleared.store(*value, Relaxed);
        }
    }
}

/// What the threads of one store have added, with resolved keys as keys.
pub(super) fn of(store: &Store) -> Data {
    let cells = match store.generated.is_used() {
        true => usize::MAX,
        false => store.cells.items().len(),
    };
    let rows = COUNTERS
        .iter()
        .take_while(|row| (row.index as usize) < cells);
    gather(rows.map(|row| (row, on(store, row))))
}

pub(super) fn at_fixed_addresses() -> Data {
    gather(ADDRESSED.iter().map(|row| (row, row.fixed.load(Relaxed))))
}

fn gather(values: impl Iterator<Item = (&'static Row, u64)>) -> Data {
    let mut keys = BTreeMap::<RowId, Keys>::new();
    let counters = values
        .filter(|&(_, count)| count > 0)
        .filter_map(|(row, count)| {
            if let Shape::Key(id) = row.shape {
                keys.entry(id).or_default().entries.push(KeyStats {
                    key: row.about.name.to_owned(),
                    count,
                    ..KeyStats::default()
                });
            }
            Some((row.id()?, count))
        });
    Data {
        counters: counters.collect(),
        keys: keys.into_iter().collect(),
        ..Data::default()
    }
}

fn everywhere(row: &Row) -> u64 {
    let threads = STORES.iter().map(|store| on(store, row));
    sum(threads).saturating_add(row.fixed.load(Relaxed))
}

#[inline]
fn on(store: &Store, row: &Row) -> u64 {
    let own = Cell(row.index).on(store);
    match (row.whole.get(), row.role) {
        (Some(pair), Some(role)) if store.generated.is_used() => {
            own.wrapping_add(store.generated.share(store, pair, role))
        }
        _ => own,
    }
}

fn sum(values: impl Iterator<Item = u64>) -> u64 {
    values.fold(0, u64::saturating_add)
}
