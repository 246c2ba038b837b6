//! Finds the cell that counts a cause of misses, with loads alone once the cause is known.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};

use super::Name;
use crate::memory::{SysVec, sys_vec};
use crate::store::Cell;
use crate::sync::Lock;

/// With two layouts of 16 bits, these fill one word, which makes a lookup a single comparison.
pub(super) const SITE_BITS: u32 = 17;
pub(super) const PROPERTY_BITS: u32 = 15;

const MAX_CAUSES: usize = 1 << 16;
/// One megamorphic site must not use up the room of all the others.
const MAX_CAUSES_PER_SITE: u8 = u8::MAX;
/// Never more than half full, so probes are short and always end.
const SLOTS: usize = 2 * MAX_CAUSES;

/// Open addressing. Slots are filled under the lock of `LIST`, and never change after that. All
/// zeros, so it takes no room in the binary and no memory until it is used.
static TABLE: [Slot; SLOTS] = [const { Slot::empty() }; SLOTS];
static LIST: Lock<SysVec<(Cause, Cell)>> = Lock::new(sys_vec());
/// These two let a miss that is past a limit find that out without the lock.
static LISTED_AT_SITE: [AtomicU8; 1 << SITE_BITS] = [const { AtomicU8::new(0) }; 1 << SITE_BITS];
static FULL: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub(super) struct Cause {
    pub site: u32,
    /// `None` is the site's own.
    pub property: Option<Name>,
    pub object: Name,
    pub cached: Option<Name>,
}

struct Slot {
    /// Zero while empty, and stored last.
    key: AtomicU64,
    cell: AtomicU32,
}

impl Slot {
    const fn empty() -> Self {
        Self {
            key: AtomicU64::new(0),
            cell: AtomicU32::new(0),
        }
    }
}

impl Cause {
    /// The cell of this cause, or `None` if there is no room to list it.
    #[inline]
    pub fn cell(self) -> Option<Cell> {
        let key = self.key();
        probe(key).ok().or_else(|| list(key))
    }

    /// Both layouts in one word. Never zero, because `object` is not.
    #[inline]
    pub fn layouts(self) -> u32 {
        u32::from(self.cached.map_or(0, Name::get)) << 16 | u32::from(self.object.get())
    }

    #[inline]
    fn key(self) -> u64 {
        u64::from(self.site) << (32 + PROPERTY_BITS)
            | u64::from(self.property.map_or(0, Name::get)) << 32
            | u64::from(self.layouts())
    }

    fn from_key(key: u64) -> Option<Self> {
        Some(Self {
            site: (key >> (32 + PROPERTY_BITS)) as u32,
            property: Name::new((key >> 32) as u16 & ((1 << PROPERTY_BITS) - 1)),
            cached: Name::new((key >> 16) as u16),
            object: Name::new(key as u16)?,
        })
    }
}

/// The cell listed under `key`, or else the empty slot where it belongs.
#[inline]
fn probe(key: u64) -> Result<Cell, &'static Slot> {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    let mut at = (key.wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - SLOTS.ilog2())) as usize;
    loop {
        let slot = &TABLE[at];
        match slot.key.load(Acquire) {
            found if found == key => return Ok(Cell(slot.cell.load(Relaxed))),
            0 => return Err(slot),
            _ => at = (at + 1) % SLOTS,
        }
    }
}

/// Takes the cause as one word, which keeps it out of memory on the fast path.
#[cold]
fn list(key: u64) -> Option<Cell> {
    let cause = Cause::from_key(key)?;
    let at_site = &LISTED_AT_SITE[cause.site as usize];
    let has_room = || !FULL.load(Relaxed) && at_site.load(Relaxed) < MAX_CAUSES_PER_SITE;
    if !has_room() {
        return None;
    }
    // This may take a lock of its own, and meanwhile another thread may list the cause.
    let cell = Cell::allocate();
    let mut list = LIST.lock();
    let slot = match probe(key) {
        Ok(listed) => return Some(listed),
        Err(slot) => has_room().then_some(slot)?,
    };
    let Some(cell) = cell.filter(|_| list.try_reserve(1).is_ok()) else {
        FULL.store(true, Relaxed);
        return None;
    };
    list.push((cause, cell));
    slot.cell.store(cell.0, Relaxed);
    slot.key.store(key, Release);
    at_site.fetch_add(1, Relaxed);
    FULL.store(list.len() == MAX_CAUSES, Relaxed);
    Some(cell)
}

/// Every listed cause, oldest first.
pub(super) fn all() -> SysVec<(Cause, Cell)> {
    LIST.lock().clone()
}
