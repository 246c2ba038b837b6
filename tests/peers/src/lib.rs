//! What the benchmark shares with the programs that it builds: the peers and the stopwatch.

pub mod pair;
pub mod profilers;
pub mod timing;
