//! A clock for tests.

use std::fmt;
use std::time::Duration;

use crate::snapshot::nanos;
use crate::store::Hold;
use crate::{control, timing};

/// Gives the calling thread exact timing on a clock that moves only when told to.
///
/// It needs no [`init`](crate::init), leaves other threads alone, and ends when it is dropped.
///
/// ```
/// use counters_core::{ManualClock, capture, scope};
/// use std::time::Duration;
///
/// let clock = ManualClock::install();
/// let ((), stats) = capture(|| {
///     scope!("parse");
///     clock.advance(Duration::from_millis(3));
/// });
/// assert_eq!(stats.timer("parse").unwrap().self_time, Duration::from_millis(3));
/// ```
#[must_use = "the clock is uninstalled when this is dropped"]
pub struct ManualClock(Option<Hold>);

impl ManualClock {
    /// Installs the clock. Clocks that a thread installs at once are the same clock.
    pub fn install() -> Self {
        Self(crate::ON.then(|| {
            let hold = Hold::new();
            control::count_manual_clock(true);
            timing::adjust(hold.store, |holds| holds.manual_clocks += 1);
            hold
        }))
    }

    /// Moves the clock forward.
    pub fn advance(&self, duration: Duration) {
        if let Some(hold) = &self.0 {
            hold.store.timings.advance_manual_clock(nanos(duration));
        }
    }
}

impl Drop for ManualClock {
    fn drop(&mut self) {
        if let Some(hold) = &self.0 {
            timing::adjust(hold.store, |holds| holds.manual_clocks -= 1);
            control::count_manual_clock(false);
        }
    }
}

impl fmt::Debug for ManualClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ManualClock").finish_non_exhaustive()
    }
}
