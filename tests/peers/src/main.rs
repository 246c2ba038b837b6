//! Benchmarks of `counters-core`, side by side with its peers: see `--help`.
//!
//! A section is a table of rows, and a row has one entry per contender. Every measurement runs in
//! a process of its own, so that no contender meets another's threads or global state, and each
//! one's totals can be checked from zero. The entries of a row take turns for several rounds, and
//! the table gives each one's least time, or its median of any other unit.

mod chart;
mod driver;
mod host;
mod page;
mod plan;
mod project;
mod sections;
mod table;

use counters_peers::{pair, profilers, timing};

fn main() -> anyhow::Result<()> {
    driver::main()
}
