//! Increments and scopes.
//!
//! An increment is inlined into a loop, with a compiler barrier after each. On two threads, both
//! bump the same counter, each from a core of its own, and the figure is what one increment costs
//! one thread.
//!
//! Scopes are a nested pair of functions that are never inlined, and the figure includes the call.
//! A profiler that needs frames gets one per 2,048 scopes, and the figure includes that too.

use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use counters_core::Timing;
use counters_core::prelude::*;

use super::metrics::Recorder;
use super::on;
use crate::pair::Pair;
use crate::plan::{Class, Row, Section, Target, Unit};
use crate::profilers::{FastTelemetry, Hotpath, Ours, Puffin, SpanTiming, Tracing, Workload};
use crate::timing::{cores, each, each_here, on_threads};

pub const SECTION: Section = Section {
    name: "basics",
    title: "Increments and scopes",
    build: || Ok(()),
    rows,
    notes: &[
        "Contenders in brackets give no self time.",
        "firestorm, puffin, fastrace and measureme log events. The work of adding those up is left \
         out, in their favour; in return they can show each call, which our totals cannot.",
        "An auto scope counts every call but estimates its time. The peers' times are measured.",
    ],
};

fn rows() -> Vec<Row> {
    let pair = Pair { threads: 1 };
    let scope = |name, timing, times| {
        Row::new(name, Unit::Nanoseconds)
            .target(Target::Beat(times))
            .ours(move || pair.cost(Ours::start(timing)))
    };
    let auto = scope("Scope, auto", Timing::Auto, 20.0)
        .profilers(pair)
        .aside("fast-telemetry", move || {
            pair.cost(FastTelemetry::default())
        });
    let exact = scope("Scope, exact", Timing::Exact, 2.4)
        .profilers(pair)
        .aside("span-timing", move || pair.cost(SpanTiming::default()))
        .aside("hotpath", move || pair.cost(Hotpath::start()?))
        .aside("tracing", move || pair.cost(Tracing::start(true)?));
    let off = scope("Scope, off", Timing::Off, 1.0)
        .peer("puffin", move || pair.cost(Puffin::start(false)))
        .aside("tracing", move || pair.cost(Tracing::start(false)?));
    vec![
        increment(1),
        increment(2).headline("One increment, on two threads"),
        auto.headline("One scope, auto timing"),
        exact.headline("One scope, exact timing"),
        off.bare(Class::Floor, pair),
    ]
}

#[derive(Counters)]
enum Basic {
    Hits,
}

fn increment(threads: usize) -> Row {
    Row::new(on("Increment", threads), Unit::Nanoseconds)
        .target(Target::Beat(5.0))
        .target(Target::AtFloor)
        .ours(move || each(threads, |_| Basic::Hits.incr()).counted(Basic::Hits.get()))
        .floor("plain add", move || plain_add(threads))
        .peer("shared atomic", move || atomic_add(threads))
        .peer("prometheus", move || {
            let counter = prometheus::IntCounter::new("hits", "Hits")?;
            each(threads, |_| counter.inc()).counted(counter.get())
        })
        .peer("fast-telemetry", move || {
            let counter = fast_telemetry::Counter::new(shards());
            each(threads, |_| counter.inc()).counted(counter.sum())
        })
        .peer("metriken sharded", move || {
            static GROUP: metriken::ShardedCounterGroup = metriken::ShardedCounterGroup::new(1);
            each(threads, |_| _ = GROUP.increment(0)).counted(GROUP.value(0).unwrap_or(0))
        })
        .peer("nm", move || {
            thread_local!(static HITS: nm::Event = nm::Event::builder().name("hits").build());
            let run = each(threads, |_| HITS.with(nm::Event::observe_once));
            run.counted(
                nm::Report::collect()
                    .events()
                    .map(|event| event.count())
                    .sum::<u64>(),
            )
        })
        .peer("metrics handle", move || {
            let recorder = Recorder::install()?;
            let counter = metrics::counter!("hits");
            each(threads, |_| counter.increment(1)).counted(recorder.counted())
        })
        .peer("metrics macro", move || {
            let recorder = Recorder::install()?;
            each(threads, |_| metrics::counter!("hits").increment(1)).counted(recorder.counted())
        })
}

/// Enough for each thread to have a shard to itself.
pub fn shards() -> usize {
    2 * cores()
}

/// An unsynchronised add to memory that only one thread uses.
pub fn plain_add(threads: usize) -> Result<f64> {
    let total = AtomicU64::new(0);
    let run = on_threads(threads, || {
        let cell = Cell::new(0);
        let cell = black_box(&cell);
        let run = each_here(move |_| cell.set(cell.get() + 1));
        total.fetch_add(cell.get(), Relaxed);
        run
    });
    run.counted(total.into_inner())
}

pub fn atomic_add(threads: usize) -> Result<f64> {
    static SHARED: AtomicU64 = AtomicU64::new(0);
    each(threads, |_| _ = SHARED.fetch_add(1, Relaxed)).counted(SHARED.load(Relaxed))
}
