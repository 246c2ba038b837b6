//! The procedural macros of `counters-core`, which re-exports them. Depend on that crate.
//!
//! Each macro is three stages: `parse` and `validate`, which can find mistakes, and `emit`, which
//! cannot. What they emit is data for the runtime, and next to no logic.

#![forbid(unsafe_code)]

mod emit;
mod errors;
mod expand;
mod grammar;
mod model;
mod parse;
mod root;
#[cfg(test)]
mod tests;
mod tokens;
mod validate;

use proc_macro::TokenStream;

use crate::grammar::Kind;

/// Makes each variant of an enum a counter, named `enum_name.variant_name`.
///
/// A variant's doc comment is its help text, and its payload is ignored.
///
/// | `#[counter(..)]` | On | Meaning |
/// |---|---|---|
/// | `prefix = ".."` | enum | Replaces the enum's name. It may be empty. |
/// | `name = ".."` | variant | Replaces the variant's name. |
/// | `unit = ".."` | both | What is counted, such as `"bytes"`. |
/// | `detail` | both | Counts only while detail is on. |
/// | `thread_specific` | both | Two rows, `.main` and `.background`. |
/// | `nested` | variant | A row for each variant of the payload, which derives `Counters` too. |
/// | `skip` | variant | No row. |
/// | `crate = path` | enum | Where `counters_core` is, if it is not a direct dependency. |
///
/// ```
/// use counters_core::prelude::*;
///
/// #[derive(Counters)]
/// enum Vm {
///     /// Reads of a local in an enclosing frame.
///     ReadParentLocal,
///     #[counter(unit = "bytes")]
///     CodeEmitted,
/// }
///
/// Vm::ReadParentLocal.incr();
/// Vm::CodeEmitted.add(64);
/// assert_eq!(counters_core::snapshot().counter("vm.code_emitted"), Some(64));
/// ```
#[proc_macro_derive(Counters, attributes(counter))]
pub fn derive_counters(input: TokenStream) -> TokenStream {
    expand::derive(Kind::Counter, input.into()).into()
}

/// Makes each variant of an enum a timer.
///
/// `#[timer(..)]` takes the options of [`Counters`](derive@Counters) but for `unit`. On the enum
/// or a variant it also takes `always` (exact timing, even without `init()`) and `histogram`
/// (keeps the distribution of the calls, and implies `always`).
///
/// ```
/// use counters_core::prelude::*;
///
/// #[derive(Timers)]
/// enum Phase {
///     #[timer(always)]
///     Parse,
/// }
///
/// drop(Phase::Parse.enter());
/// assert_eq!(Phase::Parse.get().calls, 1);
/// ```
#[proc_macro_derive(Timers, attributes(timer))]
pub fn derive_timers(input: TokenStream) -> TokenStream {
    expand::derive(Kind::Timer, input.into()).into()
}

/// Makes each variant of an enum a gauge: a value that goes up and down.
///
/// `#[gauge(..)]` takes the options of [`Counters`](derive@Counters) but for `thread_specific`.
/// It also takes `peak`, which adds the row `<name>.peak`, and on a variant `computed = function`,
/// a `fn() -> i64` that is called on reading.
///
/// ```
/// use counters_core::prelude::*;
///
/// #[derive(Gauges)]
/// enum Heap {
///     #[gauge(unit = "bytes", peak)]
///     Size,
/// }
///
/// Heap::Size.add(100);
/// Heap::Size.sub(40);
/// assert_eq!((Heap::Size.get(), Heap::Size.peak()), (60, Some(100)));
/// ```
#[proc_macro_derive(Gauges, attributes(gauge))]
pub fn derive_gauges(input: TokenStream) -> TokenStream {
    expand::derive(Kind::Gauge, input.into()).into()
}

/// Makes each variant of an enum a histogram of `u64` values.
///
/// `#[histogram(..)]` takes the options of [`Counters`](derive@Counters).
///
/// ```
/// use counters_core::prelude::*;
///
/// #[derive(Histograms)]
/// enum Alloc {
///     #[histogram(unit = "bytes")]
///     Size,
/// }
///
/// Alloc::Size.record(48);
/// assert_eq!(Alloc::Size.get().count(), 1);
/// ```
#[proc_macro_derive(Histograms, attributes(histogram))]
pub fn derive_histograms(input: TokenStream) -> TokenStream {
    expand::derive(Kind::Histogram, input.into()).into()
}

/// Makes each variant of an enum a ratio of counters, computed on reading.
///
/// Each variant has `#[ratio(of = .., to = ..)]`. An operand is a sum, written with `+`, of
/// counter variants, `total(Enum)`, and the `"names"` of counters or groups. `prefix`, `name`,
/// `skip` and `crate` are as for [`Counters`](derive@Counters).
///
/// ```
/// use counters_core::prelude::*;
///
/// #[derive(Counters)]
/// enum Cache {
///     Hit,
///     Miss,
/// }
///
/// #[derive(Ratios)]
/// enum Rate {
///     #[ratio(of = Cache::Hit, to = total(Cache))]
///     Hits,
/// }
///
/// Cache::Hit.add(3);
/// Cache::Miss.incr();
/// assert_eq!(Rate::Hits.get(), Some(0.75));
/// ```
#[proc_macro_derive(Ratios, attributes(ratio))]
pub fn derive_ratios(input: TokenStream) -> TokenStream {
    expand::derive(Kind::Ratio, input.into()).into()
}

/// Times a function, or every function in an impl, a trait or an inline module.
///
/// The timer is named by the function's path. An `async fn` is one call, and its time is what its
/// polls took.
///
/// | Argument | Meaning |
/// |---|---|
/// | `Phase::Parse` | Uses this timer instead of declaring one. |
/// | `name = ".."` | Replaces the function's path. |
/// | `help = ".."` | Replaces the first paragraph of the doc comment. |
/// | `always`, `histogram`, `detail`, `thread_specific`, `crate = path` | As for [`Timers`](derive@Timers). |
/// | `skip` | Leaves out one member of a timed impl, trait or module. |
///
/// ```
/// use counters_core::prelude::*;
///
/// #[timed(name = "parse", always)]
/// fn parse(source: &str) -> usize {
///     source.len()
/// }
///
/// parse("1 + 2");
/// assert_eq!(counters_core::snapshot().timer("parse").unwrap().calls, 1);
/// ```
#[proc_macro_attribute]
pub fn timed(args: TokenStream, item: TokenStream) -> TokenStream {
    expand::attribute(Kind::Timer, args.into(), item.into()).into()
}

/// Counts the calls of a function, or of every function in an impl, a trait or an inline module.
///
/// It takes the arguments of [`timed`](macro@timed), with a counter's options for a timer's.
///
/// ```
/// use counters_core::prelude::*;
///
/// #[counted(name = "allocations")]
/// fn alloc() {}
///
/// alloc();
/// assert_eq!(counters_core::snapshot().counter("allocations"), Some(1));
/// ```
#[proc_macro_attribute]
pub fn counted(args: TokenStream, item: TokenStream) -> TokenStream {
    expand::attribute(Kind::Counter, args.into(), item.into()).into()
}

/// Behind `count!`, `scope!`, `gauge!`, `histogram!` and `ratio!`.
#[doc(hidden)]
#[proc_macro]
pub fn site(input: TokenStream) -> TokenStream {
    expand::site(input.into()).into()
}

/// Behind `counters!`, `timers!`, `gauges!`, `histograms!` and `ratios!`.
#[doc(hidden)]
#[proc_macro]
pub fn enums(input: TokenStream) -> TokenStream {
    expand::enums(input.into()).into()
}

/// Gives each copy of the runtime a linker section of its own.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn versioned(_: TokenStream, item: TokenStream) -> TokenStream {
    expand::versioned(item.into()).into()
}
