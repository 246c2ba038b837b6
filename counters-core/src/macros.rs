//! The function-like macros.
//!
//! Each macro passes `$crate` to its procedural half, so it works however this crate is reached.

/// Adds to a counter that is declared on the spot.
///
/// The amount, a `u64`, is 1 unless given. With `key = ..`, a string or an integer, the counter
/// also keeps a count per key. `help = ".."`, `unit = ".."`, `detail` and `thread_specific` may
/// follow. Sites that spell the same name share one row.
///
/// ```
/// use counters_core::count;
///
/// count!("cache.miss");
/// count!("bytes.read", 512, unit = "bytes");
/// count!("builtin.call", key = "clock");
/// assert_eq!(counters_core::snapshot().counter("bytes.read"), Some(512));
/// ```
#[macro_export]
macro_rules! count {
    ($($arguments:tt)*) => {
        $crate::__private::site! { counter, $crate, $($arguments)* }
    };
}

/// Times the rest of the block. This is a statement.
///
/// It takes a name, which declares a timer on the spot, or an existing timer. With `key = ..` the
/// timer also keeps a row per key. `label = ..` names the event on the timeline, and is evaluated
/// only while tracing is on. After a name, `help = ".."`, `always`, `histogram`, `detail` and
/// `thread_specific` may follow.
///
/// ```
/// use counters_core::scope;
///
/// {
///     scope!("regalloc", always);
/// }
/// assert_eq!(counters_core::snapshot().timer("regalloc").unwrap().calls, 1);
/// ```
#[macro_export]
macro_rules! scope {
    ($($arguments:tt)*) => {
        $crate::__private::site! { timer, $crate, $($arguments)* }
    };
}

/// Sets a gauge that is declared on the spot to an `i64`.
///
/// `help = ".."`, `unit = ".."`, `detail` and `peak` may follow.
///
/// ```
/// counters_core::gauge!("heap.size", 4096, unit = "bytes", peak);
/// assert_eq!(counters_core::snapshot().gauge("heap.size.peak"), Some(4096));
/// ```
#[macro_export]
macro_rules! gauge {
    ($($arguments:tt)*) => {
        $crate::__private::site! { gauge, $crate, $($arguments)* }
    };
}

/// Records a `u64` in a histogram that is declared on the spot.
///
/// `help = ".."`, `unit = ".."`, `detail` and `thread_specific` may follow.
///
/// ```
/// counters_core::histogram!("alloc.size", 48, unit = "bytes");
/// assert_eq!(counters_core::snapshot().histogram("alloc.size").unwrap().count(), 1);
/// ```
#[macro_export]
macro_rules! histogram {
    ($($arguments:tt)*) => {
        $crate::__private::site! { histogram, $crate, $($arguments)* }
    };
}

/// Declares a ratio, as an item or a statement.
///
/// The operands are those of [`Ratios`](derive@crate::Ratios). `help = ".."` may follow.
///
/// ```
/// use counters_core::{count, ratio};
///
/// ratio!("hit_rate", of = "hit", to = "hit" + "miss");
///
/// count!("hit", 3);
/// count!("miss");
/// assert_eq!(counters_core::snapshot().ratio("hit_rate"), Some(0.75));
/// ```
#[macro_export]
macro_rules! ratio {
    ($($arguments:tt)*) => {
        $crate::__private::site! { ratio, $crate, $($arguments)* }
    };
}

/// Declares enums that derive [`Counters`](derive@crate::Counters).
///
/// Each thread-specific variant gets a twin, which means its background row on any thread.
///
/// ```
/// use counters_core::prelude::*;
///
/// counters! {
///     enum Jit {
///         #[counter(thread_specific)]
///         Compiled,
///     }
/// }
///
/// Jit::CompiledBackground.incr();
/// assert_eq!(counters_core::snapshot().counter("jit.compiled.background"), Some(1));
/// ```
#[macro_export]
macro_rules! counters {
    ($($enums:tt)*) => {
        $crate::__private::enums! { counter, $crate, $($enums)* }
    };
}

/// Declares enums that derive [`Timers`](derive@crate::Timers), with twins as in [`counters!`].
#[macro_export]
macro_rules! timers {
    ($($enums:tt)*) => {
        $crate::__private::enums! { timer, $crate, $($enums)* }
    };
}

/// Declares enums that derive [`Gauges`](derive@crate::Gauges).
#[macro_export]
macro_rules! gauges {
    ($($enums:tt)*) => {
        $crate::__private::enums! { gauge, $crate, $($enums)* }
    };
}

/// Declares enums that derive [`Histograms`](derive@crate::Histograms), with twins as in
/// [`counters!`].
#[macro_export]
macro_rules! histograms {
    ($($enums:tt)*) => {
        $crate::__private::enums! { histogram, $crate, $($enums)* }
    };
}

/// Declares enums that derive [`Ratios`](derive@crate::Ratios).
#[macro_export]
macro_rules! ratios {
    ($($enums:tt)*) => {
        $crate::__private::enums! { ratio, $crate, $($enums)* }
    };
}
