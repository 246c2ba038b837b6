//! Threads of our own, which must not change what the program does.

use std::io;
use std::thread::{Builder, JoinHandle};

/// Starts a thread that takes none of the program's signals.
pub(crate) fn spawn(
    name: &str,
    work: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    let builder = Builder::new().name(name.to_owned());
    with_signals_blocked(|| {
        builder.spawn(|| {
            keep_library_loaded();
            work();
        })
    })
}

/// The C library does not unload code that has a thread-local destructor still to run.
fn keep_library_loaded() {
    struct Anchor;
    impl Drop for Anchor {
        fn drop(&mut self) {}
    }
    thread_local!(static ANCHOR: Anchor = const { Anchor });
    ANCHOR.with(|_| ());
}

/// A new thread inherits the mask, so there is no moment at which it could take a signal.
#[cfg(unix)]
fn with_signals_blocked<R>(spawn: impl FnOnce() -> R) -> R {
    use std::mem::MaybeUninit;

    let (mut all, mut before) = (MaybeUninit::zeroed(), MaybeUninit::zeroed());
    // SAFETY: both sets are valid for writes, and `all` is filled before it is read.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), before.as_mut_ptr());
    }
    let spawned = spawn();
    // SAFETY: the call above wrote `before`.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut()) };
    spawned
}

#[cfg(not(unix))]
fn with_signals_blocked<R>(spawn: impl FnOnce() -> R) -> R {
    spawn()
}
