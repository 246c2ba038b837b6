//! Benchmarks of `counters-core`, side by side with its peers.
//!
//! A section is a table of rows, and a row has one entry per contender. Every measurement runs in
//! a process of its own, so that no contender meets another's threads or global state, and each
//! one's totals can be checked from zero. The entries of a row take turns for several rounds, and
//! the table gives each one's median.

mod driver;
mod host;
#[allow(dead_code)]
mod plan;
mod profilers;
mod sections;
mod table;
mod timing;

pub use driver::main;
