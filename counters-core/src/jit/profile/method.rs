//! A method's sites, found by bytecode offset.

use super::{BranchSite, ReceiverSite};

/// What is profiled at a bytecode offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    /// The class of a receiver: a [`ReceiverSite`].
    Receiver,
    /// The direction of a branch: a [`BranchSite`].
    Branch,
}

/// The sites of one method. Share it with a compiler thread in an `Arc`.
///
/// ```
/// use counters_core::jit::{MethodProfile, ReceiverState, SiteKind};
///
/// let profile = MethodProfile::new([(12, SiteKind::Branch), (4, SiteKind::Receiver)]);
/// let site = profile.receiver(4).unwrap();
/// site.record(7);
/// assert_eq!(site.read().state(), ReceiverState::Monomorphic(7));
/// assert!(profile.receiver(12).is_none());
/// ```
#[derive(Debug, Default)]
pub struct MethodProfile {
    receivers: Table<ReceiverSite>,
    branches: Table<BranchSite>,
}

impl MethodProfile {
    /// A profile with a site at each bytecode offset given, in any order. Repeats are one site, and
    /// an offset can have a site of each kind.
    pub fn new(sites: impl IntoIterator<Item = (u32, SiteKind)>) -> Self {
        let (mut receivers, mut branches) = (Vec::new(), Vec::new());
        for (offset, kind) in sites {
            match kind {
                SiteKind::Receiver => receivers.push(offset),
                SiteKind::Branch => branches.push(offset),
            }
        }
        Self {
            receivers: Table::new(receivers),
            branches: Table::new(branches),
        }
    }

    /// The receiver site at `offset`, by binary search.
    #[inline]
    #[must_use]
    pub fn receiver(&self, offset: u32) -> Option<&ReceiverSite> {
        self.receivers.get(offset)
    }

    /// The branch site at `offset`, by binary search.
    #[inline]
    #[must_use]
    pub fn branch(&self, offset: u32) -> Option<&BranchSite> {
        self.branches.get(offset)
    }

    /// Every receiver site with its offset, ascending.
    pub fn receivers(&self) -> impl Iterator<Item = (u32, &ReceiverSite)> {
        self.receivers.iter()
    }

    /// Every branch site with its offset, ascending.
    pub fn branches(&self) -> impl Iterator<Item = (u32, &BranchSite)> {
        self.branches.iter()
    }

    /// Where the site at `offset` is in [`receiver_sites`](Self::receiver_sites). An interpreter
    /// that keeps this in the instruction needs no search.
    #[must_use]
    pub fn receiver_index(&self, offset: u32) -> Option<usize> {
        self.receivers.index(offset)
    }

    /// Where the site at `offset` is in [`branch_sites`](Self::branch_sites).
    #[must_use]
    pub fn branch_index(&self, offset: u32) -> Option<usize> {
        self.branches.index(offset)
    }

    /// The receiver sites in order of offset.
    #[inline]
    #[must_use]
    pub fn receiver_sites(&self) -> &[ReceiverSite] {
        &self.receivers.sites
    }

    /// The branch sites in order of offset.
    #[inline]
    #[must_use]
    pub fn branch_sites(&self) -> &[BranchSite] {
        &self.branches.sites
    }
}

/// Offsets are kept apart from their sites, so a search touches only dense, read-only memory.
#[derive(Debug, Default)]
struct Table<S> {
    offsets: Box<[u32]>,
    sites: Box<[S]>,
}

impl<S: Default> Table<S> {
    fn new(mut offsets: Vec<u32>) -> Self {
        offsets.sort_unstable();
        offsets.dedup();
        Self {
            sites: offsets.iter().map(|_| S::default()).collect(),
            offsets: offsets.into(),
        }
    }

    fn index(&self, offset: u32) -> Option<usize> {
        self.offsets.binary_search(&offset).ok()
    }

    fn get(&self, offset: u32) -> Option<&S> {
        self.sites.get(self.index(offset)?)
    }

    fn iter(&self) -> impl Iterator<Item = (u32, &S)> {
        self.offsets.iter().copied().zip(&self.sites)
    }
}
