//! Loom's atomics, in a form that statics and zeroed memory can hold.
//!
//! Loom's own have no `const` constructor. Each of these takes one from a pool when it is first
//! used, and keeps there how its bits differ from its first value.

use std::cell::RefCell;
use std::fmt;
use std::sync::atomic::{self, Ordering, Ordering::Relaxed};

use loom::sync::atomic::AtomicU64 as Modelled;
pub(crate) use loom::sync::atomic::fence;

const POOL_SIZE: usize = 80;

thread_local! {
    // A model's threads all run on the thread of its test.
    static POOL: RefCell<(Vec<Modelled>, usize)> = RefCell::default();
}

/// Fills the pool. It comes before any thread starts, so that no use races with that.
pub(super) fn start_run() {
    POOL.set(((0..POOL_SIZE).map(|_| Modelled::new(0)).collect(), 0));
}

/// A position in the pool plus one, or zero.
#[derive(Debug, Default)]
struct Change(atomic::AtomicUsize);

impl Change {
    fn with<R>(&self, access: impl FnOnce(&Modelled) -> R) -> R {
        let modelled = POOL.with_borrow_mut(|(pool, taken)| {
            if self.0.load(Relaxed) == 0 {
                *taken += 1;
                self.0.store(*taken, Relaxed);
            }
            &raw const pool[self.0.load(Relaxed) - 1]
        });
        // SAFETY: the pool stays as it is until the next run. It cannot stay borrowed, since an
        // access switches to other threads.
        access(unsafe { &*modelled })
    }
}

macro_rules! integers {
    ($($name:ident: $type:ty),*) => {$(
        #[derive(Debug, Default)]
        pub(crate) struct $name($type, Change);

        impl $name {
            pub(crate) const fn new(first: $type) -> Self {
                Self(first, Change(atomic::AtomicUsize::new(0)))
            }

            pub(crate) fn load(&self, order: Ordering) -> $type {
                self.0 ^ self.1.with(|change| change.load(order)) as $type
            }

            pub(crate) fn store(&self, value: $type, order: Ordering) {
                self.1.with(|change| change.store((self.0 ^ value) as u64, order));
            }
        }
    )*};
}

integers!(AtomicU8: u8, AtomicU64: u64, AtomicUsize: usize);

pub(crate) struct AtomicPtr<T>(atomic::AtomicPtr<T>, AtomicUsize);

impl<T> fmt::Debug for AtomicPtr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.1.fmt(f)
    }
}

impl<T> AtomicPtr<T> {
    pub(crate) const fn new(first: *mut T) -> Self {
        Self(atomic::AtomicPtr::new(first), AtomicUsize::new(0))
    }

    pub(crate) fn load(&self, order: Ordering) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.first() ^ self.1.load(order))
    }

    pub(crate) fn store(&self, value: *mut T, order: Ordering) {
        self.1
            .store(self.first() ^ value.expose_provenance(), order);
    }

    fn first(&self) -> usize {
        self.0.load(Relaxed).expose_provenance()
    }
}
