//! Whether memory stays flat.
//!
//! Each workload runs a tenth of its events, which is past every cap, and then the rest. The figure
//! is how much the process's resident memory grew over the rest.

use std::fmt::Write;
use std::hint::black_box;

use anyhow::{Result, ensure};
use counters_core::prelude::*;
use counters_core::{Snapshot, Timing, snapshot};

use crate::host::resident_bytes;
use crate::plan::{Row, Section, Target, Unit};
use crate::table::Quantity;

pub const SECTION: Section = Section {
    name: "memory",
    title: "Growth of memory over the last nine tenths of a long run",
    build: || Ok(()),
    rows,
    notes: &[],
};

/// What the system's allocator may keep or drop by chance.
const SLACK: f64 = 256.0 * 1024.0;

fn rows() -> Vec<Row> {
    let row = |name| {
        Row::new(name, Unit::Bytes)
            .target(Target::AtMost(SLACK))
            .rounds(1)
    };
    let calls = |name| move |now: &Snapshot| Some(now.timer(name)?.calls);
    vec![
        row("Ten million distinct strings as keys").ours(|| {
            let mut key = String::new();
            let event = |n| {
                key.clear();
                write!(key, "function {n}").expect("a String takes any write");
                count!("flat.names", key = key);
            };
            growth(10_000_000, event, |now| now.counter("flat.names"))
        }),
        row("Ten million distinct integers as keys").ours(|| {
            let event = |n: u64| count!("flat.ids", key = n);
            growth(10_000_000, event, |now| now.counter("flat.ids"))
        }),
        row("Ten million distinct keys of a scope").ours(move || {
            counters_core::init();
            let event = |n: u64| {
                scope!("flat.work", key = n);
            };
            growth(10_000_000, event, calls("flat.work"))
        }),
        row("A billion samples of every size").ours(|| {
            let mut random = fastrand::Rng::with_seed(1);
            let event = |n| histogram!("flat.samples", random.u64(..) >> (n % 64));
            growth(1_000_000_000, event, |now| {
                Some(now.histogram("flat.samples")?.count())
            })
        }),
        row("Ten million labelled scopes on the timeline").ours(move || {
            counters_core::set_timing(Timing::Exact);
            counters_core::set_trace(true);
            let event = |n: u64| {
                scope!("flat.traced", label = n);
            };
            growth(10_000_000, event, calls("flat.traced"))
        }),
        row("100,000 threads in turn").ours(move || {
            counters_core::init();
            let work = || {
                scope!("flat.thread");
                black_box(());
            };
            let event = |_| std::thread::spawn(work).join().expect("a worker panicked");
            growth(100_000, event, calls("flat.thread"))
        }),
    ]
}

fn growth(
    events: u64,
    mut event: impl FnMut(u64),
    total: impl FnOnce(&Snapshot) -> Option<u64>,
) -> Result<f64> {
    let start = resident_bytes()?;
    (0..events / 10).for_each(&mut event);
    let warm = resident_bytes()?;
    (events / 10..events).for_each(&mut event);
    let end = resident_bytes()?;

    let total = total(&snapshot());
    ensure!(
        total == Some(events),
        "counted {total:?} of {events} events"
    );
    println!("{} in all.", Quantity(end - start, Unit::Bytes));
    Ok((end - warm).max(0.0))
}
