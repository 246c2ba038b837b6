//! The values of one thread name, or of all threads together.

use super::{Event, Histogram, Keys, Node, RowId, Sparse, Tally, TimerStats, tree};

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
        let counters = self.counters.since(&earlier.counters);
        let mut keys = self.keys.since(&earlier.keys);
        for (row, keys) in keys.iter_mut() {
            if let Some(&total) = counters.get(row) {
                keys.tighten(total);
            }
        }
        Self {
            counters,
            timers: self.timers.since(&earlier.timers),
            histograms: self.histograms.since(&earlier.histograms),
            keys,
            tree: tree::since(&self.tree, &earlier.tree),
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
    /// In the order that they ended.
    pub(crate) events: Vec<Event>,
    pub(crate) dropped_events: u64,
}

impl Thread {
    /// `same_process` says that a track of one number is the same track in both.
    pub(super) fn merge(&mut self, other: &Self, same_process: bool) {
        let tracks = self
            .events
            .iter()
            .map(|event| event.track.saturating_add(1));
        let first_track = if same_process {
            0
        } else {
            tracks.max().unwrap_or(0)
        };
        let moved = |e: &Event| Event {
            track: e.track.saturating_add(first_track),
            ..e.clone()
        };
        self.events.extend(other.events.iter().map(moved));
        self.dropped_events.add(&other.dropped_events);
        self.data.merge(&other.data);
    }

    /// What happened after `earlier`, which was read at `earlier_ns`.
    pub(super) fn since(&self, earlier: &Self, earlier_ns: u64) -> Self {
        let events = self
            .events
            .iter()
            .filter(|event| event.end_ns() > earlier_ns);
        let events: Vec<Event> = events.cloned().collect();
        // The oldest go first, and losing those that `earlier` had is no loss to the difference.
        let old_and_gone = earlier
            .events
            .len()
            .saturating_sub(self.events.len() - events.len());
        Self {
            name: self.name.clone(),
            data: self.data.since(&earlier.data),
            events,
            dropped_events: (self.dropped_events.since(&earlier.dropped_events))
                .since(&(old_and_gone as u64)),
        }
    }

    pub(super) fn renumbered(&self, ids: &[RowId]) -> Self {
        let event = |event: &Event| Event {
            timer: ids[event.timer.index()],
            ..event.clone()
        };
        Self {
            name: self.name.clone(),
            data: self.data.renumbered(ids),
            events: self.events.iter().map(event).collect(),
            dropped_events: self.dropped_events,
        }
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.data.is_zero() && self.events.is_empty() && self.dropped_events == 0
    }
}
