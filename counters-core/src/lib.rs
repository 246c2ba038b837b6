//! Counters and timers for hot paths.

pub mod jit;
mod output;
pub mod snapshot;

pub use snapshot::{Clock, Histogram, Kind, Role, Snapshot, TimerStats, Timing};
