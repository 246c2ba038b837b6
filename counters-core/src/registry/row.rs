//! A registered entry.

use std::iter;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::declare::{Flags, Group, GroupState, Origin, Site, Slot, Source};
use crate::kinds::Level;
use crate::memory::AtomicRef;
use crate::snapshot::RowId;
use crate::{Kind, Role};

/// What was declared about a row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct About {
    pub(crate) kind: Kind,
    pub(crate) name: &'static str,
    /// Unique within the kind.
    pub(crate) path: &'static str,
    pub(crate) help: &'static str,
    pub(crate) unit: &'static str,
    /// Empty for a row that was created at run time.
    pub(crate) file: &'static str,
    pub(crate) line: u32,
    pub(crate) flags: Flags,
    pub(crate) source: Source,
}

impl About {
    pub(super) const fn literal(kind: Kind, name: &'static str) -> Self {
        Self {
            kind,
            name,
            path: name,
            help: "",
            unit: "",
            file: "",
            line: 0,
            flags: Flags::NONE,
            source: Source::Recorded,
        }
    }
}

/// How a row relates to the rows that a snapshot lists.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    /// A row of the snapshot.
    Listed(RowId),
    /// One key of a listed counter. Its name is the key.
    Key(RowId),
    /// A thread-specific entry, which is read as its two halves.
    Pair([&'static Row; 2]),
    /// Records nothing.
    Nowhere,
}

/// Everything that a name, a site or an id resolves to.
pub(crate) struct Row {
    pub(crate) about: About,
    pub(crate) shape: Shape,
    /// Its place in each thread's cells, timers or histograms, by kind.
    pub(crate) index: u32,
    /// For a timer that keeps a distribution, its place in each thread's histograms.
    pub(crate) distribution: Option<u32>,
    /// The role, for a half of a pair.
    pub(crate) role: Option<Role>,
    /// The pair, for a half of one; the gauge, for the row of its peak.
    pub(crate) whole: AtomicRef<Row>,
    /// Where ids record.
    pub(crate) slot: Slot,
    pub(crate) ever_on: AtomicBool,
    /// A counter's newest resolved key; for a key, the one before it.
    pub(super) next_key: AtomicRef<Row>,
    /// What generated code has added at a counter's fixed address.
    pub(crate) fixed: AtomicU64,
    pub(crate) address_taken: AtomicBool,
    /// What a counter held at the last reset.
    pub(crate) cleared: AtomicU64,
    pub(crate) level: Level,
}

/// What a skipped variant resolves to.
pub(crate) static NOWHERE: Row = Row::new(About::literal(Kind::Counter, ""), Shape::Nowhere, 0);

/// Stands in for the group of a site that is made from a row, and so needs no registration.
static NO_GROUP: Group = Group {
    kind: Kind::Counter,
    origin: Origin::Literal,
    module: "",
    file: "",
    entries: &[],
    slots: &[],
    state: GroupState::new(),
};

impl Row {
    pub(crate) const fn new(about: About, shape: Shape, index: u32) -> Self {
        Self {
            about,
            shape,
            index,
            distribution: None,
            role: None,
            whole: AtomicRef::none(),
            slot: Slot::off(),
            ever_on: AtomicBool::new(false),
            next_key: AtomicRef::none(),
            fixed: AtomicU64::new(0),
            address_taken: AtomicBool::new(false),
            cleared: AtomicU64::new(0),
            level: Level::new(about.flags.has(Flags::PEAK)),
        }
    }

    #[inline(always)]
    pub(crate) fn site(&'static self) -> Site {
        Site::bare(&NO_GROUP, &self.slot)
    }

    #[inline]
    pub(crate) fn has(&self, flag: Flags) -> bool {
        self.about.flags.has(flag)
    }

    /// The row that a thread of this role records to.
    #[inline]
    pub(crate) fn of(&'static self, role: Role) -> &'static Self {
        match self.shape {
            Shape::Pair(halves) => halves[role as usize],
            _ => self,
        }
    }

    /// The row of the snapshot that it adds to.
    #[inline]
    pub(crate) fn id(&self) -> Option<RowId> {
        match self.shape {
            Shape::Listed(id) | Shape::Key(id) => Some(id),
            Shape::Pair(_) | Shape::Nowhere => None,
        }
    }

    /// The halves of a pair, or else the row itself.
    pub(crate) fn parts(&'static self) -> impl Iterator<Item = &'static Self> {
        let parts = match self.shape {
            Shape::Pair(halves) => halves.map(Some),
            Shape::Listed(_) | Shape::Key(_) => [Some(self), None],
            Shape::Nowhere => [None; 2],
        };
        parts.into_iter().flatten()
    }

    /// The row itself and, for a listed counter or a pair of them, each of its resolved keys.
    pub(crate) fn and_keys(&'static self) -> impl Iterator<Item = &'static Self> {
        let newest = self.next_key.get().filter(|_| !self.is_key());
        iter::once(self).chain(iter::successors(newest, |key| key.next_key.get()))
    }

    pub(crate) fn is_key(&'static self) -> bool {
        matches!(self.of(Role::Main).shape, Shape::Key(_))
    }
}

impl std::fmt::Debug for Row {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.about.name.fmt(f)
    }
}

/// A row is its address.
impl PartialEq for Row {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Row {}

impl std::hash::Hash for Row {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

/// The rows of an enum, or of a nested variant.
pub(crate) struct Family {
    pub(crate) kind: Kind,
    pub(crate) name: &'static str,
    pub(crate) path: &'static str,
    /// Listed rows, each once.
    pub(crate) rows: &'static [&'static Row],
}
