//! A lock that is never found held in a forked child, and the reader's side of a version check.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

#[cfg(not(all(test, loom)))]
pub(crate) use std::sync::atomic;

#[cfg(all(test, loom))]
pub(crate) use crate::models::atomic;

/// Shared by every holder of a [`Lock`], and taken alone across a `fork`.
static FORK_GATE: RwLock<()> = RwLock::new(());

/// A mutex for cold paths.
///
/// Its holder must not take another `Lock`, and must not call the global allocator or user code:
/// either may record, and recording may need the same lock.
pub(crate) struct Lock<T>(Mutex<T>);

pub(crate) struct Guard<'a, T> {
    value: MutexGuard<'a, T>,
    _gate: RwLockReadGuard<'static, ()>,
    _errno: KeptErrno,
}

impl<T> Lock<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub(crate) fn lock(&self) -> Guard<'_, T> {
        let errno = KeptErrno::new();
        #[cfg(unix)]
        fork::watch();
        let gate = FORK_GATE.read().unwrap_or_else(PoisonError::into_inner);
        Guard {
            value: self.0.lock().unwrap_or_else(PoisonError::into_inner),
            _gate: gate,
            _errno: errno,
        }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

/// Puts `errno` back when dropped: a program may record between a system call and its look at that.
pub(crate) struct KeptErrno(#[cfg(unix)] errno::Errno);

impl KeptErrno {
    pub(crate) fn new() -> Self {
        Self(
            #[cfg(unix)]
            errno::errno(),
        )
    }
}

impl Drop for KeptErrno {
    fn drop(&mut self) {
        #[cfg(unix)]
        errno::set_errno(self.0);
    }
}

/// Repeats a read until it says that no write got in its way.
///
/// It gives up after a while, since the writer may be stopped, or gone after a `fork`.
pub(crate) fn retry(mut read: impl FnMut() -> bool) -> bool {
    (0..200).any(|attempt| {
        match attempt {
            ..100 => {}
            _ => std::thread::sleep(std::time::Duration::from_micros(100)),
        }
        read()
    })
}

#[cfg(unix)]
mod fork {
    use std::cell::Cell;
    use std::mem::ManuallyDrop;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    use std::sync::{PoisonError, RwLockWriteGuard};

    type Held = ManuallyDrop<RwLockWriteGuard<'static, ()>>;

    thread_local! {
        // No destructor, so that a thread can fork at any point of its life.
        static HELD: Cell<Option<Held>> = const { Cell::new(None) };
    }

    pub(super) fn watch() {
        // Not a `Once`: a child that is forked during the call would wait for it forever.
        static WATCHING: AtomicBool = AtomicBool::new(false);
        if !WATCHING.load(Relaxed) && !WATCHING.swap(true, Relaxed) {
            // SAFETY: the handlers are plain functions that do not unwind.
            unsafe { libc::pthread_atfork(Some(close), Some(open), Some(open_in_child)) };
        }
    }

    extern "C" fn close() {
        let gate = super::FORK_GATE.write();
        let gate = gate.unwrap_or_else(PoisonError::into_inner);
        HELD.set(Some(ManuallyDrop::new(gate)));
    }

    extern "C" fn open() {
        drop(HELD.take().map(ManuallyDrop::into_inner));
    }

    extern "C" fn open_in_child() {
        open();
        crate::control::forked();
    }
}
