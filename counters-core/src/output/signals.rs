//! Keeps our writes from changing how the program meets signals.

#[cfg(unix)]
pub(crate) use unix::suppressed;

#[cfg(not(unix))]
pub(crate) fn suppressed<T>(write: impl FnOnce() -> T) -> T {
    write()
}

#[cfg(unix)]
mod unix {
    use std::{mem, ptr};

    use libc::{c_int, sigset_t};

    /// Runs `write` so that a closed pipe or a file size limit is an error, not a fatal signal.
    /// Rust programs ignore `SIGPIPE`, but a host in C, or one that restored the default, does not.
    pub fn suppressed<T>(write: impl FnOnce() -> T) -> T {
        const RAISED_BY_WRITES: [c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];
        let mask = Mask::block(&Set::of(&RAISED_BY_WRITES));
        let result = write();
        for signal in RAISED_BY_WRITES {
            // A signal that the thread had blocked already may be the program's own.
            if !mask.before.contains(signal) && Set::pending().contains(signal) {
                // SAFETY: both pointers are valid. The signal is pending, so this returns at once.
                unsafe { libc::sigwait(&Set::of(&[signal]).0, &mut 0) };
            }
        }
        result
    }

    /// Restores the thread's signal mask when dropped.
    struct Mask {
        before: Set,
    }

    impl Mask {
        fn block(signals: &Set) -> Self {
            let mut before = Set::of(&[]);
            // SAFETY: both sets are initialized.
            unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, &signals.0, &mut before.0) };
            Self { before }
        }
    }

    impl Drop for Mask {
        fn drop(&mut self) {
            // SAFETY: the set is initialized, and the last argument may be null.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.before.0, ptr::null_mut()) };
        }
    }

    struct Set(sigset_t);

    impl Set {
        fn filled_by(fill: unsafe extern "C" fn(*mut sigset_t) -> c_int) -> Self {
            // SAFETY: a `sigset_t` is plain integers, and each `fill` only writes to the set.
            unsafe {
                let mut set = mem::zeroed();
                fill(&mut set);
                Self(set)
            }
        }

        fn pending() -> Self {
            Self::filled_by(libc::sigpending)
        }

        fn of(signals: &[c_int]) -> Self {
            let mut set = Self::filled_by(libc::sigemptyset);
            for &signal in signals {
                // SAFETY: the set is initialized.
                unsafe { libc::sigaddset(&mut set.0, signal) };
            }
            set
        }

        fn contains(&self, signal: c_int) -> bool {
            // SAFETY: the set is initialized.
            unsafe { libc::sigismember(&self.0, signal) == 1 }
        }
    }
}
