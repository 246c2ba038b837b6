//! Subtracting and adding snapshots, and adding a host's values to one.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Catalog, Kind, Parts, RowId, Snapshot, Tally, Thread};

impl Snapshot {
    /// What was recorded after `earlier`, even if `reset` was called in between.
    ///
    /// Sums and buckets subtract, and saturate at zero. Gauges and peaks keep the later value.
    #[must_use]
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            parts: self.lifetime().since(earlier.lifetime()),
            since_start: None,
        }
    }

    /// Adds `other`, such as the snapshot of another process. Rows are matched by path.
    ///
    /// Everything adds up, gauges too. Of two peaks, the higher stands.
    pub fn merge(&mut self, other: &Self) {
        if self.since_start.is_some() || other.since_start.is_some() {
            let lifetime = self
                .since_start
                .get_or_insert_with(|| Arc::new(self.parts.clone()));
            Arc::make_mut(lifetime).merge(other.lifetime());
        }
        self.parts.merge(&other.parts);
    }

    /// Adds `amount` to a counter that the host keeps elsewhere. A new name makes a new row.
    pub fn add_counter(&mut self, name: &str, amount: u64) {
        self.edit(Kind::Counter, name, |parts, row| {
            parts.all.counters.entry(row).add(&amount)
        });
    }

    /// Sets a gauge that the host keeps elsewhere. A new name makes a new row.
    pub fn set_gauge(&mut self, name: &str, value: i64) {
        self.edit(Kind::Gauge, name, |parts, row| {
            *parts.gauges.entry(row) = value
        });
    }

    /// The same moment as if `reset` had never been called, for exports that must only grow.
    #[must_use]
    pub fn ignoring_resets(&self) -> Cow<'_, Self> {
        match &self.since_start {
            Some(parts) => Cow::Owned(Self {
                parts: Parts::clone(parts),
                since_start: None,
            }),
            None => Cow::Borrowed(self),
        }
    }

    /// This snapshot as it reads after a `reset` at `baseline`.
    pub(crate) fn after_reset(self, baseline: &Arc<Self>) -> Self {
        let parts = self.since(baseline).parts;
        Self {
            parts,
            since_start: self.since_start.or_else(|| Some(Arc::new(self.parts))),
        }
    }

    fn lifetime(&self) -> &Parts {
        self.since_start.as_deref().unwrap_or(&self.parts)
    }

    fn edit(&mut self, kind: Kind, name: &str, change: impl Fn(&mut Parts, RowId)) {
        let lifetime = self.since_start.as_mut().map(Arc::make_mut);
        for parts in lifetime.into_iter().chain([&mut self.parts]) {
            let row = Catalog::find_or_add(&mut parts.catalog, kind, name);
            change(parts, row);
        }
    }
}

impl Parts {
    fn since(&self, earlier: &Self) -> Self {
        let earlier = self.align(earlier);
        let unseen = Thread::default();
        let thread_since = |thread: &Thread| {
            let before = earlier
                .thread(&thread.name)
                .map_or(&unseen, |at| &earlier.threads[at]);
            thread.since(before)
        };
        Self {
            catalog: Arc::clone(&earlier.catalog),
            conditions: self.conditions.since(&earlier.conditions),
            all: self.all.since(&earlier.all),
            threads: self
                .threads
                .iter()
                .map(thread_since)
                .filter(|t| !t.is_idle())
                .collect(),
            gauges: self.gauges.clone(),
            process_wide: self.process_wide.clone(),
            caches: self.caches.since(&earlier.caches),
        }
    }

    fn merge(&mut self, other: &Self) {
        let other = self.align(other);
        let process = &self.conditions.process;
        let same_process = process.is_some() && *process == other.conditions.process;
        let mut new = Vec::new();
        for theirs in &other.threads {
            match self.thread(&theirs.name) {
                Ok(at) => self.threads[at].merge(theirs, same_process),
                Err(_) => new.push(theirs.clone()),
            }
        }
        self.threads.append(&mut new);
        self.catalog = Arc::clone(&other.catalog);
        self.conditions.merge(&other.conditions);
        self.all.merge(&other.all);
        self.gauges.merge_with(&other.gauges, |row, ours, theirs| {
            if other.catalog.meta(row).peak {
                *ours = *theirs.max(ours);
            } else {
                ours.add(theirs);
            }
        });
        self.process_wide.extend(&other.process_wide);
        self.caches.merge(&other.caches);
        self.sort();
    }

    /// `other` in a catalog where our own ids are valid too.
    fn align<'a>(&self, other: &'a Self) -> Cow<'a, Self> {
        if Arc::ptr_eq(&self.catalog, &other.catalog) {
            return Cow::Borrowed(other);
        }
        let (catalog, ids) = self.catalog.union(&other.catalog);
        Cow::Owned(Self {
            catalog,
            conditions: other.conditions.clone(),
            all: other.all.renumbered(&ids),
            threads: other
                .threads
                .iter()
                .map(|thread| thread.renumbered(&ids))
                .collect(),
            gauges: other.gauges.renumbered(&ids),
            process_wide: other
                .process_wide
                .iter()
                .map(|row| ids[row.index()])
                .collect(),
            caches: other.caches.clone(),
        })
    }
}
