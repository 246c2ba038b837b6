//! Which cell a site's miss goes to.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::causes::Cause;
use crate::store::Cell;

const SHORTCUTS: usize = 8;

/// Most sites miss on a few pairs of layouts. Keeping those with the site spares them a lookup in
/// the table of all causes, which is too sparse to stay in the processor's caches.
#[derive(Debug)]
pub(super) struct Misses {
    /// A cell above its pair of layouts, or zero. The first pair keeps its place, so threads that
    /// share a site only read here.
    shortcuts: [AtomicU64; SHORTCUTS],
    /// Counts the causes that there was no room to list.
    pub unlisted: Cell,
}

impl Misses {
    pub const fn new(unlisted: Cell) -> Self {
        Self {
            shortcuts: [const { AtomicU64::new(0) }; SHORTCUTS],
            unlisted,
        }
    }

    #[inline]
    pub fn cell(&self, cause: Cause) -> Cell {
        const GOLDEN_RATIO: u32 = 0x9E37_79B9;
        let look_up = || cause.cell().unwrap_or(self.unlisted);
        if cause.property.is_some() {
            return look_up();
        }
        let pair = cause.layouts();
        let at = pair.wrapping_mul(GOLDEN_RATIO) >> (u32::BITS - SHORTCUTS.ilog2());
        let shortcut = &self.shortcuts[at as usize];
        let found = shortcut.load(Acquire);
        if found as u32 == pair {
            return Cell((found >> u32::BITS) as u32);
        }
        let cell = look_up();
        // A cache is cold only once, which is not worth a place.
        if found == 0 && cause.cached.is_some() {
            shortcut.store(u64::from(cell.0) << u32::BITS | u64::from(pair), Release);
        }
        cell
    }
}
