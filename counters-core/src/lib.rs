//! Counters and timers for hot paths.
