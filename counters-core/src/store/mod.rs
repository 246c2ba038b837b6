//! Where threads record.
//!
//! Each running thread has a [`Store`] to itself, so it needs no locked instruction. A store
//! outlives its thread with its values in it, and the next thread of that name carries on from
//! there. So nothing is folded or freed when a thread exits, a reader takes no lock, and memory
//! follows the number of threads that run at once.

mod buckets;
mod cells;
mod identity;
mod keys;
mod local;
#[cfg(all(test, loom))]
mod models;
mod pool;

use std::marker::PhantomData;
use std::ops::Deref;

pub(crate) use buckets::Buckets;
pub(crate) use cells::Cell;
pub(crate) use keys::{KeyMark, KeyPlace, KeyTable};
pub(crate) use local::{Hold, LOCAL, current, set_role, stack, with_store};
pub(crate) use pool::STORES;

use crate::key::KeyValue;
use crate::memory::{AtomicRef, Growable, Word, leak};
use crate::snapshot::RowId;
use crate::timing::Timings;

/// All that the threads of one name, one after another, have recorded.
pub(crate) struct Store {
    pub(crate) name: &'static str,
    /// Its number among the stores of that name.
    pub(crate) track: u32,
    pub(crate) cells: Growable<Word>,
    pub(crate) generated: cells::Generated,
    pub(crate) histograms: Growable<Buckets>,
    /// By row.
    pub(crate) keys: Growable<AtomicRef<KeyTable>>,
    pub(crate) timings: Timings,
}

impl Store {
    fn new(name: &'static str, track: u32) -> Self {
        Self {
            name,
            track,
            cells: Growable::new(),
            generated: cells::Generated::default(),
            histograms: Growable::new(),
            keys: Growable::new(),
            timings: Timings::new(),
        }
    }
}

/// The calling thread's own store: the right to write to it.
#[derive(Clone, Copy)]
pub(crate) struct Mine {
    pub(crate) store: &'static Store,
    not_send: PhantomData<*const ()>,
}

impl Mine {
    /// The place of one key of a row.
    #[inline(always)]
    pub(crate) fn key_place(self, row: RowId, key: KeyValue<'_>) -> &'static KeyPlace {
        #[cold]
        fn add(table: &AtomicRef<KeyTable>) -> &'static KeyTable {
            let new = leak(KeyTable::new());
            table.set(new);
            new
        }
        let table = self.keys.reach(row.index());
        // SAFETY: a `Mine` is made only for the thread that owns the store, and stays there.
        unsafe { table.get().unwrap_or_else(|| add(table)).place(key) }
    }

    /// Adds a value to one of the thread's histograms.
    pub(crate) fn record(self, histogram: u32, value: u64) {
        self.histograms.reach(histogram as usize).record(value);
        LOCAL.with(|local| local.refresh(self));
    }
}

impl Deref for Mine {
    type Target = Store;

    #[inline(always)]
    fn deref(&self) -> &Store {
        self.store
    }
}
