//! A thread's CPU time.

use crate::memory::Word;

/// Names one thread's CPU clock, so that other threads can read it.
#[derive(Default)]
pub(crate) struct CpuClock(#[allow(dead_code, reason = "only Linux names them")] Word);

impl CpuClock {
    pub(crate) const AVAILABLE: bool = cfg!(unix);

    /// The calling thread's CPU time.
    pub(crate) fn own() -> u64 {
        #[cfg(unix)]
        return read(libc::CLOCK_THREAD_CPUTIME_ID).unwrap_or(0);
        #[cfg(not(unix))]
        return 0;
    }
}

#[cfg(target_os = "linux")]
impl CpuClock {
    /// Makes this the calling thread's clock.
    pub(crate) fn claim(&self) {
        let mut id = 0;
        // SAFETY: the calling thread is alive, and `id` is writable.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &raw mut id) };
        self.0.set(id as u64);
    }

    /// `None` if the thread is gone.
    pub(crate) fn read(&self) -> Option<u64> {
        read(self.0.get() as libc::clockid_t)
    }
}

#[cfg(not(target_os = "linux"))]
impl CpuClock {
    pub(crate) fn claim(&self) {}

    pub(crate) fn read(&self) -> Option<u64> {
        None
    }
}

#[cfg(unix)]
fn read(clock: libc::clockid_t) -> Option<u64> {
    // SAFETY: a `timespec` is plain integers.
    let mut time: libc::timespec = unsafe { std::mem::zeroed() };
    // SAFETY: `time` is writable, and a clock that does not exist is an error.
    let failed = unsafe { libc::clock_gettime(clock, &raw mut time) } != 0;
    (!failed).then(|| time.tv_sec as u64 * super::SECOND + time.tv_nsec as u64)
}
