//! What the macros emit: one static [`Group`] per enum or site, of any kind.

mod site;
mod support;

pub use site::{Site, Slot};
pub use support::{Single, running_totals, slots, witness};

use crate::Kind;
use crate::memory::AtomicRef;
use crate::registry::Family;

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
