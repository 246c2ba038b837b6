//! Keeps each distinct description once, within limits, for the life of the process.

use std::alloc::System;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hashbrown::HashTable;

use crate::memory::{SysVec, leak, sys_vec};
use crate::sync::Lock;

/// The bytes that descriptions of all kinds may still take.
static BUDGET: AtomicUsize = AtomicUsize::new(64 << 20);

/// Numbers descriptions from 0, and keeps a value with each.
pub(super) struct Interner<T: ?Sized + 'static, V> {
    limit: usize,
    /// Allocates from the system, because the global allocator must not run under a lock.
    tables: Lock<Tables<T, V>>,
}

struct Tables<T: ?Sized + 'static, V> {
    entries: SysVec<Entry<T, V>>,
    /// A hash and an index into `entries`.
    by_hash: HashTable<(u64, u32), System>,
}

struct Entry<T: ?Sized + 'static, V> {
    description: &'static Arc<T>,
    value: V,
}

impl<T: ?Sized + Hash + Eq, V: Copy> Interner<T, V> {
    pub const fn new(limit: usize) -> Self {
        Self {
            limit,
            tables: Lock::new(Tables {
                entries: sys_vec(),
                by_hash: HashTable::new_in(System),
            }),
        }
    }

    /// The index and value of `description`, which takes `bytes` to keep. `None` past a limit.
    pub fn intern(
        &self,
        description: Arc<T>,
        bytes: usize,
        make_value: impl FnOnce() -> Option<V>,
    ) -> Option<(u32, V)> {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&description);
        {
            let tables = self.tables.lock();
            let found = tables.find(hash, &description);
            if found.is_some() || tables.entries.len() >= self.limit || BUDGET.load(Relaxed) < bytes
            {
                return found;
            }
        }
        // This may take a lock of its own, and meanwhile another thread may add the description.
        let value = make_value()?;
        let mut tables = self.tables.lock();
        let (found, index) = (tables.find(hash, &description), tables.entries.len());
        if found.is_some() || index >= self.limit {
            return found;
        }
        BUDGET
            .fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes))
            .ok()?;
        let description = leak(description);
        let index = index as u32;
        tables.entries.push(Entry { description, value });
        tables
            .by_hash
            .insert_unique(hash, (hash, index), |&(hash, _)| hash);
        Some((index, value))
    }

    pub fn description(&self, index: u32) -> Option<Arc<T>> {
        let tables = self.tables.lock();
        Some(Arc::clone(tables.entries.get(index as usize)?.description))
    }

    /// Every value, by index.
    pub fn values(&self) -> SysVec<V> {
        let mut values = sys_vec();
        values.extend(self.tables.lock().entries.iter().map(|entry| entry.value));
        values
    }
}

impl<T: ?Sized + Eq, V: Copy> Tables<T, V> {
    fn find(&self, hash: u64, description: &Arc<T>) -> Option<(u32, V)> {
        let entry = |index: u32| &self.entries[index as usize];
        let matches = |&(_, index): &(u64, u32)| entry(index).description == description;
        let &(_, index) = self.by_hash.find(hash, matches)?;
        Some((index, entry(index).value))
    }
}
