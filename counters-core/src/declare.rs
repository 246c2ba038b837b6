//! What the macros emit: one static [`Group`] per enum or site, of any kind.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::memory::AtomicRef;
use crate::registry::{self, Family, Row, Shape};
use crate::{Kind, Role};

/// One declaration: an enum, an on-the-spot macro or an annotated function.
#[derive(Debug)]
pub struct Group {
    pub kind: Kind,
    pub origin: Origin,
    /// `module_path!()`.
    pub module: &'static str,
    /// `file!()`.
    pub file: &'static str,
    /// The variants that `cfg` and `skip` leave, in order.
    pub entries: &'static [Entry],
    /// One per entry, or `LEN` of the payload for a nested entry, in order.
    pub slots: &'static [Slot],
    pub state: GroupState,
}

/// Where a group's names come from.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    /// An enum whose prefix is its own name in snake case.
    Enum(&'static str),
    /// An enum with `prefix = ".."`, which may be empty.
    Prefixed(&'static str),
    /// A site whose only entry spells out the whole name.
    Literal,
    /// A function. This gives the `type_name` of an item declared directly in its body.
    Function(fn() -> &'static str),
}

/// One variant or site.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// Without the prefix. Empty for a function.
    pub name: &'static str,
    pub help: &'static str,
    /// Empty for a plain count.
    pub unit: &'static str,
    pub line: u32,
    pub flags: Flags,
    pub source: Source,
}

/// Where an entry's value comes from.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Recorded,
    /// One row per slot of the payload's group. The payload gives names and help; options come
    /// from the outer entry.
    Nested(fn() -> &'static Group),
    Computed(fn() -> i64),
    Ratio {
        of: &'static [Term],
        to: &'static [Term],
    },
}

/// One addend of a ratio's numerator or denominator.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    Counter(fn() -> crate::CounterId),
    Total(fn() -> &'static Group),
    /// A counter or group, looked up on reading.
    Name(&'static str),
}

/// An entry's options, its enum's included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(u8);

impl Flags {
    pub const NONE: Self = Self(0);
    pub const DETAIL: Self = Self(1);
    pub const THREAD_SPECIFIC: Self = Self(1 << 1);
    /// A generated twin: it repeats the name and options of a thread-specific entry.
    pub const BACKGROUND: Self = Self(1 << 2);
    /// The variant has `name = ".."`.
    pub const RENAMED: Self = Self(1 << 3);
    pub const ALWAYS: Self = Self(1 << 4);
    /// A timer that keeps a distribution. Comes with `ALWAYS`.
    pub const HISTOGRAM: Self = Self(1 << 5);
    /// A gauge that keeps its high-water mark.
    pub const PEAK: Self = Self(1 << 6);

    #[inline(always)]
    #[must_use]
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub(crate) const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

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

/// The part of a group that is filled in at run time.
#[derive(Debug)]
pub struct GroupState(pub(crate) AtomicRef<Family>);

impl GroupState {
    #[must_use]
    #[expect(clippy::new_without_default, reason = "only statics are built")]
    pub const fn new() -> Self {
        Self(AtomicRef::none())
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

/// Marks an enum of counters whose rows can be added up.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no total, because its counters have different units",
    note = "read the counters one by one, or move those of another unit to an enum of their own"
)]
pub trait OneUnit {}

/// Implemented by the derives, once per kind `K` (a type in [`kind`]).
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not have the derive that this needs",
    label = "write the derive on this enum: `Counters` for counters, `Timers` for timers, and so on"
)]
pub trait Declared<K> {
    /// The length of `slots()`.
    const LEN: usize;

    fn group() -> &'static Group;

    /// `group().slots`, at an address that the compiler knows.
    fn slots() -> &'static [Slot];

    /// The variant's position in `slots()`, or `None` if it is skipped.
    fn index(&self) -> Option<usize>;

    fn flags(&self) -> Flags;
}

/// A pointer to a variant serves as the variant: as a timer, and as a nested payload.
macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<K, T: Declared<K>> Declared<K> for $pointer {
            const LEN: usize = T::LEN;

            #[inline(always)]
            fn group() -> &'static Group {
                T::group()
            }

            #[inline(always)]
            fn slots() -> &'static [Slot] {
                T::slots()
            }

            #[inline(always)]
            fn index(&self) -> Option<usize> {
                T::index(self)
            }

            #[inline(always)]
            fn flags(&self) -> Flags {
                T::flags(self)
            }
        }
    )*};
}

pointers!(&T, &mut T, Box<T>);

/// Markers that let one enum derive several kinds.
pub mod kind {
    pub enum Counter {}
    pub enum Timer {}
    pub enum Gauge {}
    pub enum Histogram {}
    pub enum Ratio {}
}
