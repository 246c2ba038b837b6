//! Counters and timers for hot paths.

pub mod jit;
mod output;
#[cfg(feature = "prometheus")]
pub mod prometheus;
#[doc(hidden)]
pub mod render;
pub mod snapshot;

pub use snapshot::{Clock, Histogram, Kind, Role, Snapshot, TimerStats, Timing};
