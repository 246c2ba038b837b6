//! Which way a conditional branch went.

use super::word::{Word, read_together};

/// The profile of one conditional branch. Any thread may record or read at any time.
#[derive(Debug, Default)]
pub struct BranchSite {
    /// Indexed by "taken", so that recording adds no branch of its own.
    counts: [Word; 2],
}

impl BranchSite {
    /// Counts one execution. Exact however many threads record.
    #[inline]
    pub fn record(&self, taken: bool) {
        self.counts[usize::from(taken)].incr();
    }

    /// Like [`record`](Self::record) with no locked instruction, for a site that one thread at a
    /// time records to. Threads that do race lose counts.
    #[inline]
    pub fn record_unshared(&self, taken: bool) {
        self.counts[usize::from(taken)].incr_unshared();
    }

    /// Both counts, with the guarantee of [`ReceiverSite::read`](super::ReceiverSite::read).
    #[must_use]
    pub fn read(&self) -> Branches {
        let [not_taken, taken] = read_together(
            || self.counts.each_ref().map(Word::get),
            |counts| counts.map(|count| count == 0),
        );
        Branches { taken, not_taken }
    }
}

/// What a [`BranchSite`] held at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Branches {
    /// Executions that jumped.
    pub taken: u64,
    /// Executions that fell through.
    pub not_taken: u64,
}
