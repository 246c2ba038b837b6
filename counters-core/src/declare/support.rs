//! Helpers that only generated code needs.

use super::{Entry, Flags, Group, GroupState, Origin, Site, Slot, Source};
use crate::Kind;

/// A group of one recorded entry, in one static.
pub struct Single {
    pub group: Group,
    entries: [Entry; 1],
    slots: [Slot; 1],
}

impl Single {
    /// `this` is the static that is being initialised.
    #[must_use]
    pub const fn new(
        this: &'static Self,
        kind: Kind,
        origin: Origin,
        [name, help, unit, module, file]: [&'static str; 5],
        line: u32,
        flags: Flags,
    ) -> Self {
        Self {
            group: Group {
                kind,
                origin,
                module,
                file,
                entries: &this.entries,
                slots: &this.slots,
                state: GroupState::new(),
            },
            entries: [Entry {
                name,
                help,
                unit,
                line,
                flags,
                source: Source::Recorded,
            }],
            slots: slots(),
        }
    }

    /// Takes the flags again, because the compiler cannot fold a read from a mutable static.
    #[inline(always)]
    pub fn site(&'static self, flags: Flags) -> Site {
        let [slot] = &self.slots;
        Site {
            group: &self.group,
            slot,
            flags,
        }
    }
}

#[must_use]
pub const fn slots<const N: usize>() -> [Slot; N] {
    [const { Slot::new() }; N]
}

/// Replaces each length by the sum of the lengths up to it.
#[must_use]
pub const fn running_totals<const N: usize>(mut lengths: [usize; N]) -> [usize; N] {
    let mut next = 1;
    while next < N {
        lengths[next] += lengths[next - 1];
        next += 1;
    }
    lengths
}

/// Stands for a value of a timed `async fn`'s return type, in code that never runs.
#[must_use]
pub fn witness<T>() -> T {
    unreachable!()
}
