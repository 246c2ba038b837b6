//! How a call site finds its place in a thread's store.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::{Declared, Flags, Group};
use crate::Role;
use crate::memory::AtomicRef;
use crate::registry::{self, Row, Shape};

/// Where an entry records.
#[derive(Debug)]
pub struct Slot {
    /// An index into each thread's store, per role. The values that are no index are past
    /// the end of every store, so one bounds check catches them too.
    indices: [AtomicU32; 2],
    row: AtomicRef<Row>,
}

impl Slot {
    /// Added to a timer's indices while timing is off everywhere.
    const RESTING: u32 = 1 << 31;
    const UNREGISTERED: u32 = Self::RESTING - 1;
    const OFF: u32 = Self::RESTING - 2;
    /// For a site that shares a thread-specific row, and was compiled without that option.
    const ASK_THE_ROW: u32 = Self::RESTING - 3;

    #[must_use]
    #[expect(clippy::new_without_default, reason = "only statics are built")]
    pub const fn new() -> Self {
        Self::holding(Self::UNREGISTERED)
    }

    pub(crate) const fn off() -> Self {
        Self::holding(Self::OFF)
    }

    const fn holding(index: u32) -> Self {
        Self {
            indices: [AtomicU32::new(index), AtomicU32::new(index)],
            row: AtomicRef::none(),
        }
    }

    pub(crate) fn set_resting(&self, resting: bool) {
        let flag = if resting { Self::RESTING } else { 0 };
        for index in &self.indices {
            _ = index.fetch_update(Relaxed, Relaxed, |old| Some(old & !Self::RESTING | flag));
        }
    }

    /// `flags` are those that the slot's site was compiled with.
    pub(crate) fn bind(&self, row: &'static Row, flags: Flags, on: bool) {
        let ignores_role = !flags.has(Flags::THREAD_SPECIFIC);
        for role in [Role::Main, Role::Background] {
            let index = match row.shape {
                _ if !on => Self::OFF,
                Shape::Pair(_) if ignores_role => Self::ASK_THE_ROW,
                _ => row.of(role).index,
            };
            self.indices[role as usize].store(index, Relaxed);
        }
        // Last, so that whoever finds the row also finds whether it is on.
        self.row.set(row);
    }
}

/// An entry as a call site holds it. Built inline, so that the flags fold away.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub group: &'static Group,
    pub slot: &'static Slot,
    pub flags: Flags,
}

impl Site {
    /// The site of a variant. `None` if it is skipped, or if recording is compiled out.
    #[inline(always)]
    pub(crate) fn of<K, T: Declared<K> + ?Sized>(variant: &T) -> Option<Self> {
        let slot = T::slots().get(variant.index().filter(|_| crate::ON)?)?;
        Some(Self {
            group: T::group(),
            slot,
            flags: variant.flags(),
        })
    }

    /// Where a thread of this role records: out of any store's bounds if it is not to, or not yet.
    #[inline(always)]
    pub(crate) fn index(self, role: Role) -> usize {
        let by_role = self.flags.has(Flags::THREAD_SPECIFIC);
        let column = if by_role { role as usize } else { 0 };
        self.slot.indices[column].load(Relaxed) as usize
    }

    /// The same for a timer, unless timing is known to be off.
    #[inline(always)]
    pub(crate) fn index_unless_resting(self, role: Role) -> Option<usize> {
        Some(self.index(role)).filter(|&index| index < Slot::RESTING as usize)
    }

    /// Whether `index` says that detail is off. Constant for an entry that is no detail.
    #[inline(always)]
    pub(crate) fn is_off(self, index: usize) -> bool {
        self.flags.has(Flags::DETAIL) && index == Slot::OFF as usize
    }

    /// The row that it records to, whether it is on or not.
    #[inline]
    pub(crate) fn row(self) -> &'static Row {
        self.slot.row.get().unwrap_or_else(|| {
            registry::family(self.group);
            self.slot.row.get().unwrap_or(&registry::NOWHERE)
        })
    }

    /// The row that it records to, if that is known already.
    #[inline(always)]
    pub(crate) fn known_row(self) -> Option<&'static Row> {
        self.slot.row.get()
    }

    /// The row that it records to, if it is on.
    #[inline]
    pub(crate) fn live_row(self) -> Option<&'static Row> {
        if !crate::ON {
            return None;
        }
        let row = self.row();
        let index = self.slot.indices[0].load(Relaxed) & !Slot::RESTING;
        (index < Slot::OFF).then_some(row)
    }

    /// A site from the two words that a hot path passes to its cold half.
    #[inline(always)]
    pub(crate) fn bare(group: &'static Group, slot: &'static Slot) -> Self {
        let flags = Flags::DETAIL.with(Flags::THREAD_SPECIFIC);
        Self { group, slot, flags }
    }
}
