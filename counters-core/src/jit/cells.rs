//! Counters in generated code.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::store::{Cell, Hold, LOCAL};
use crate::{CounterId, Role};

/// Where a counter is from any thread's [`thread_base`]. It holds for the life of the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Offset(i32);

impl Offset {
    pub(crate) fn of_word(word: usize) -> Self {
        Self((word * size_of::<u64>()) as i32)
    }

    /// The offset in bytes: never negative, and a multiple of 8.
    pub fn bytes(self) -> i32 {
        self.0
    }
}

/// The address that one thread's generated code adds [`Offset`]s to.
///
/// It holds until that thread exits, across new counters, captures and resets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThreadBase(*mut u8);

impl ThreadBase {
    /// The address. Only code that runs on this thread may write through it.
    pub fn as_ptr(self) -> *mut u8 {
        self.0
    }
}

/// The calling thread's base, to pass to the generated code that it runs.
///
/// It is null under `counters_off`, where no counter has an offset.
pub fn thread_base() -> ThreadBase {
    if !crate::ON {
        return ThreadBase(std::ptr::null_mut());
    }
    let hold = Hold::new();
    let base = hold.store.generated.block().as_ptr();
    if LOCAL.with(|local| local.is_exiting()) {
        // No destructor is left to give the store back, and no other thread may get it meanwhile.
        std::mem::forget(hold);
    }
    ThreadBase(base.cast_mut().cast())
}

impl CounterId {
    /// A fixed address for generated code to add to atomically, from any thread.
    ///
    /// `None` while the counter is [off](Self::is_on), so that no instruction is emitted. These
    /// bumps belong to no thread: a capture includes all of them and marks the row as process-wide,
    /// and a thread-specific counter takes them in its `.main` row.
    pub fn address(&self) -> Option<&'static AtomicU64> {
        let row = self.0.site().live_row()?.of(Role::Main);
        if !row.address_taken.swap(true, Relaxed) {
            crate::registry::note_address(row);
        }
        Some(&row.fixed)
    }

    /// An offset from [`thread_base`] for generated code to add to with a plain 64-bit add.
    ///
    /// `None` while the counter is [off](Self::is_on), and past
    /// [`OFFSETS`](crate::limits::OFFSETS). Any thread may ask for it.
    pub fn offset(&self) -> Option<Offset> {
        Cell(self.0.site().live_row()?.index).offset()
    }
}
