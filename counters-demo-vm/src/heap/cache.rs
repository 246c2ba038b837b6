//! The inline cache of one property site.

use std::cell::{Cell, RefCell};

use counters_core::jit::{CacheSite, Layout};
use rustc_hash::FxHashMap;

use super::{Access, ShapeId};

/// How many shapes a site remembers.
const HISTORY: usize = 32;

/// What a site does for one shape.
///
/// The collector ignores it. It is used only for a live object of that shape, and such an object
/// keeps alive all that `access` points to.
#[derive(Clone, Copy)]
pub struct CacheEntry {
    pub shape: ShapeId,
    pub access: Access,
    /// The profiler's names for the site and the shape. They outlive a collected class.
    pub site: CacheSite,
    pub layout: Layout,
}

#[derive(Default)]
pub struct InlineCache {
    /// The entry for the latest shape. Any other shape is a miss.
    pub latest: Cell<Option<CacheEntry>>,
    /// The entries for the first shapes. They make a miss cheaper, and the JIT compiles them.
    pub history: RefCell<FxHashMap<ShapeId, CacheEntry>>,
}

impl InlineCache {
    pub fn recall(&self, shape: ShapeId) -> Option<CacheEntry> {
        self.history.borrow().get(&shape).copied()
    }

    pub fn remember(&self, entry: CacheEntry) {
        let mut history = self.history.borrow_mut();
        if history.len() < HISTORY {
            history.insert(entry.shape, entry);
        }
    }
}
