//! The values of one thread name, or of all threads together.

use super::{Histogram, Keys, Node, RowId, Sparse, Timeline, TimerStats, tree};

/// Everything that adds up. A row that is absent is zero.
#[derive(Clone, Debug, Default)]
pub(crate) struct Data {
    pub(crate) counters: Sparse<u64>,
    pub(crate) timers: Sparse<TimerStats>,
    /// Of histogram rows, and in nanoseconds of timer rows that keep a distribution.
    pub(crate) histograms: Sparse<Histogram>,
    /// Of counter and timer rows.
    pub(crate) keys: Sparse<Keys>,
    pub(crate) tree: Vec<Node>,
}

impl Data {
    /// Adds data of the same catalog.
    pub(crate) fn merge(&mut self, other: &Self) {
        self.counters.merge(&other.counters);
        self.timers.merge(&other.timers);
        self.histograms.merge(&other.histograms);
        self.keys.merge(&other.keys);
        tree::merge(&mut self.tree, &other.tree);
    }

    /// Subtracts data of the same catalog.
    pub(crate) fn since(&self, earlier: &Self) -> Self {
        let mut change = Self {
            counters: self.counters.since(&earlier.counters),
            timers: self.timers.since(&earlier.timers),
            histograms: self.histograms.since(&earlier.histograms),
            keys: self.keys.since(&earlier.keys),
            tree: tree::since(&self.tree, &earlier.tree),
        };
        change.tighten_keys();
        change
    }

    /// In a difference, the error that evictions left is mostly from before it.
    pub(crate) fn tighten_keys(&mut self) {
        for (row, keys) in self.keys.iter_mut() {
            if let Some(&total) = self.counters.get(row) {
                keys.tighten(total);
            }
        }
    }

    pub(super) fn renumbered(&self, ids: &[RowId]) -> Self {
        let node = |node: &Node| Node {
            timer: node.timer.map(|row| ids[row.index()]),
            ..*node
        };
        Self {
            counters: self.counters.renumbered(ids),
            timers: self.timers.renumbered(ids),
            histograms: self.histograms.renumbered(ids),
            keys: self.keys.renumbered(ids),
            tree: self.tree.iter().map(node).collect(),
        }
    }

    fn is_zero(&self) -> bool {
        self.counters.is_zero()
            && self.timers.is_zero()
            && self.histograms.is_zero()
            && self.keys.is_zero()
            && self.tree.is_empty()
    }
}

/// What the threads of one name recorded.
#[derive(Clone, Debug, Default)]
pub(crate) struct Thread {
    pub(crate) name: String,
    pub(crate) data: Data,
    pub(crate) timeline: Timeline,
}

impl Thread {
    /// `same_process` says that a track of one number is the same track in both.
    pub(super) fn merge(&mut self, other: &Self, same_process: bool) {
        self.timeline.merge(&other.timeline, same_process);
        self.data.merge(&other.data);
    }

    pub(super) fn since(&self, earlier: &Self) -> Self {
        Self {
            name: self.name.clone(),
            data: self.data.since(&earlier.data),
            timeline: self.timeline.since(&earlier.timeline),
        }
    }

    pub(super) fn renumbered(&self, ids: &[RowId]) -> Self {
        Self {
            name: self.name.clone(),
            data: self.data.renumbered(ids),
            timeline: self.timeline.renumbered(ids),
        }
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.data.is_zero() && self.timeline == Timeline::default()
    }
}
