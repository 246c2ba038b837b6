//! The atomic words that sites are made of, and how to read several as one.

#[cfg(all(test, loom))]
use loom::sync::atomic::AtomicU64;
#[cfg(not(all(test, loom)))]
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

/// Passes over a site after which a reader stops waiting for its counts to hold still.
const PATIENCE: usize = 256;

/// A word that never returns to an earlier value.
///
/// Writes release and reads acquire, so whoever sees a record also sees those before it.
#[derive(Debug, Default)]
pub(super) struct Word(AtomicU64);

impl Word {
    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Acquire)
    }

    #[inline]
    pub fn incr(&self) {
        self.0.fetch_add(1, Release);
    }

    /// An increment with no locked instruction, which a racing writer can undo.
    #[inline]
    pub fn incr_unshared(&self) {
        self.0.store(self.0.load(Relaxed).wrapping_add(1), Release);
    }

    /// Stores `value` if the word is still zero, or else returns what it holds.
    pub fn claim(&self, value: u64) -> Result<(), u64> {
        self.0.compare_exchange(0, value, AcqRel, Acquire).map(drop)
    }
}

/// Reads a site's words as they stood at one moment.
///
/// Words only move forward, so two passes that agree show that nothing moved between them. Writers
/// that never pause must not starve the reader: in the end it settles for passes of the same
/// `shape`, something that changes only a few times in a site's life.
pub(super) fn read_together<T: PartialEq, S: PartialEq>(
    pass: impl Fn() -> T,
    shape: impl Fn(&T) -> S,
) -> T {
    let mut earlier = pass();
    let mut passes = 1;
    loop {
        let later = pass();
        if earlier == later || (passes >= PATIENCE && shape(&earlier) == shape(&later)) {
            return earlier;
        }
        earlier = later;
        passes += 1;
    }
}
