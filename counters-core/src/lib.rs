//! Counters and timers for hot paths: declare once, collect at link time, leave on in production.
//!
//! ```
//! use counters_core::prelude::*;
//!
//! #[derive(Counters)]
//! enum Vm {
//!     /// Functions called.
//!     Calls,
//! }
//!
//! #[timed]
//! fn fib(n: u64) -> u64 {
//!     Vm::Calls.incr();
//!     if n < 2 { n } else { fib(n - 1) + fib(n - 2) }
//! }
//!
//! counters_core::init();
//! fib(10);
//! let now = counters_core::snapshot();
//! assert_eq!(now.counter("vm.calls"), Some(177));
//! println!("{now}");
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Count | [`Counters`](derive@Counters), [`count!`], [`counted`] |
//! | Time | [`Timers`](derive@Timers), [`scope!`], [`timed`] |
//! | Track a level, a distribution or a ratio | [`Gauges`](derive@Gauges), [`Histograms`](derive@Histograms), [`Ratios`](derive@Ratios) |
//! | Read | [`snapshot()`], [`capture`], [`Snapshot`] |
//! | Instrument a JIT | [`jit`] |
//!
//! Recording never panics or calls the global allocator, and takes a lock only on first use.
//! Building with `--cfg counters_off` compiles it out and leaves the API as it is.

extern crate self as counters_core;

mod background;
mod clock;
mod config;
mod control;
#[allow(
    missing_docs,
    reason = "what is undocumented is only for generated code"
)]
mod declare;
pub mod jit;
mod key;
#[allow(
    missing_docs,
    reason = "what is undocumented is only for generated code"
)]
mod kinds;
#[cfg_attr(all(test, loom), path = "models/limits.rs")]
pub mod limits;
#[allow(
    missing_docs,
    reason = "what is undocumented is only for generated code"
)]
mod link;
mod macros;
mod memory;
#[cfg(all(test, loom))]
mod models;
mod output;
#[cfg(feature = "prometheus")]
pub mod prometheus;
mod read;
mod registry;
#[doc(hidden)]
pub mod render;
pub mod snapshot;
mod store;
mod sync;
mod timing;

pub use clock::ManualClock;
pub use config::{Config, init, init_with};
pub use control::{set_clock, set_detail, set_thread_role, set_timing, set_trace, timing};
pub use counters_macros::{Counters, Gauges, Histograms, Ratios, Timers, counted, timed};
pub use key::Key;
pub use kinds::{
    AsTimer, CounterId, Counters, Gauges, Histograms, Ratios, Scope, TimerId, Timers, retarget,
};
pub use output::{Destination, write_report};
pub use read::{Capture, capture, on_snapshot, reset, snapshot};
pub use registry::NameError;
pub use snapshot::{Clock, Histogram, Kind, Role, Snapshot, TimerStats, Timing};

/// The derives with their traits, and every macro.
pub mod prelude {
    pub use crate::{Counters, Gauges, Histograms, Ratios, Timers, counted, timed};
    pub use crate::{count, gauge, histogram, ratio, scope};
    pub use crate::{counters, gauges, histograms, ratios, timers};
}

/// Whether recording is compiled in. Every way in checks it first, so that nothing is left behind.
const ON: bool = !cfg!(counters_off);

/// What generated code calls. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use counters_macros::{enums, site};

    pub use crate::__register as register;
    pub use crate::Kind;
    pub use crate::control::tracing;
    pub use crate::declare::*;
    pub use crate::kinds::{
        Timed, count, count_keyed, enter, enter_keyed, enter_timer, enter_timer_keyed, record,
        set_gauge, timed_future, timed_future_as, timer_id,
    };
    pub use crate::link::section as collector;
}
