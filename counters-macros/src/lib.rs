//! The procedural macros of `counters-core`.
