//! The profilers inside a shared library, where a thread-local costs a call.

use counters_core::Timing;
use counters_peers::pair::Pair;
use counters_peers::profilers::{Ours, Workload, self_timers};

/// What a scope costs under the profiler of this name, or NaN if its totals are wrong.
#[unsafe(no_mangle)]
pub extern "C" fn cost(name: &&str) -> f64 {
    let pair = Pair { threads: 1 };
    let cost = match self_timers().into_iter().find(|(peer, _)| peer == name) {
        Some((_, cost)) => cost(pair),
        None => pair.cost(Ours::start(Timing::Auto)),
    };
    let cost = cost.inspect_err(|error| eprintln!("{error:#}"));
    cost.unwrap_or(f64::NAN)
}
