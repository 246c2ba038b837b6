//! Programs whose shape defeats caches.
//!
//! Each runs long enough first for auto timing to settle on every timer. Timers are made at run
//! time, for us and for the peers, except in the pair of functions that [`Pair`] calls.

use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{iter, thread};

use anyhow::{Result, ensure};
use async_executor::LocalExecutor;
use counters_core::{CounterId, Timing};
use fastrand::Rng;
use futures_lite::future::yield_now;
use libloading::Library;

use super::basics::shards;
use crate::host;
use crate::pair::Pair;
use crate::plan::{Class, Row, Section, Target, Unit};
use crate::profilers::{Ours, Profiler, Workload, self_timers};
use crate::project::{Project, cargo_build};
use crate::timing::{BATCH, Run, cores, on_threads, repeat, time, time_settled};

pub const SECTION: Section = Section {
    name: "shapes",
    title: "Hard shapes",
    build,
    rows,
    notes: &[
        "A figure is for one scope under auto timing, with its call. For tasks and short-lived \
         threads it is what the scopes add to one task or thread.",
        "A task is an `async fn` on smol's executor that yields once and calls four timed functions. We time \
         it as one call. The peers get a scope around each poll.",
    ],
};

/// Scopes in a frame.
const SCOPES: usize = 8_000;

fn rows() -> Vec<Row> {
    let paths = |name, paths: Paths| row(name, paths).bare(Class::Floor, paths);
    let random = |timers, depth, threads| Paths {
        timers,
        depth,
        threads,
        pick: |random, timers, _| random.usize(..timers),
    };
    let distinct = Paths {
        pick: |_, _, level| level,
        ..random(1_000, 1_000, 1)
    };
    vec![
        paths("1,000 children in random order", random(1_000, 1, 1)),
        paths("Depth 1,000, one timer", random(1, 1_000, 1)),
        paths("Depth 1,000, as many timers", distinct),
        paths("Mutual recursion among 50 timers", random(50, 20, 1)),
        paths("Four threads to a core", random(4, 2, 4 * cores())),
        row("Short tasks", Tasks).bare(Class::Baseline, Tasks),
        row("Threads of 2,048 scopes", Threads).bare(Class::Baseline, Threads),
        in_a_library(),
        many_counters(),
    ]
}

fn empty_row(name: &str) -> Row {
    Row::new(name, Unit::Nanoseconds)
        .target(Target::Beat(8.0))
        .rounds(9)
}

fn row(name: &str, work: impl Workload) -> Row {
    empty_row(name)
        .ours(move || work.cost(Ours::start(Timing::Auto)))
        .profilers(work)
}

/// One parent, under which chains of nested calls run one after another.
#[derive(Clone, Copy)]
struct Paths {
    timers: usize,
    depth: usize,
    threads: usize,
    /// Which of so many timers stands at a level.
    pick: fn(&mut Rng, usize, usize) -> usize,
}

impl Workload for Paths {
    fn run<P: Profiler>(self, profiler: &P) -> Run {
        let parent = profiler.site("parent");
        let site = |index| profiler.site(format!("timer{index}").leak());
        let sites: Vec<_> = (0..self.timers).map(site).collect();
        let mut random = Rng::with_seed(1);
        let pick = |index| &sites[(self.pick)(&mut random, self.timers, index % self.depth)];
        let calls: Vec<_> = (0..SCOPES).map(pick).collect();
        let children = || (calls.chunks(self.depth)).for_each(|path| descend(profiler, path));
        on_threads(self.threads, || {
            let run = time_settled(|| profiler.frame(|| profiler.scope(&parent, children)));
            profiler.leave_thread();
            run.split(SCOPES as u64 + 1)
        })
    }
}

#[inline(never)]
fn descend<P: Profiler>(profiler: &P, path: &[&P::Site]) {
    profiler.scope(path[0], || {
        if path.len() > 1 {
            descend(profiler, &path[1..]);
        }
        black_box(());
    });
}

#[derive(Clone, Copy)]
struct Tasks;

impl Workload for Tasks {
    fn run<P: Profiler>(self, profiler: &P) -> Run {
        const TASKS: u64 = 500;
        let (site, sites) = (profiler.site("task"), Pair::sites(profiler));
        let task = || {
            profiler.task(&site, async {
                Pair::outer(profiler, &sites);
                yield_now().await;
                Pair::outer(profiler, &sites);
            })
        };
        let executor = LocalExecutor::new();
        let run = time_settled(|| {
            (0..TASKS).for_each(|_| executor.spawn(task()).detach());
            profiler.frame(|| while executor.try_tick() {});
        });
        run.split(TASKS).of(4 + if P::SUSPENDS { 1 } else { 2 })
    }
}

#[derive(Clone, Copy)]
struct Threads;

impl Workload for Threads {
    fn run<P: Profiler>(self, profiler: &P) -> Run {
        let sites = Pair::sites(profiler);
        let life = || {
            profiler.frame(|| repeat(|_| Pair::outer(profiler, &sites)));
            profiler.leave_thread();
        };
        let run = time_settled(|| {
            thread::scope(|scope| scope.spawn(life).join()).expect("a worker panicked");
        });
        run.of(2 * BATCH as u64)
    }
}

fn build() -> Result<()> {
    let mut cargo = cargo_build(host::package(), &host::target()?);
    Project::named("shapes")?.keep("plugin", cargo.args(["--release", "--example", "plugin"]))
}

fn in_a_library() -> Row {
    let cost = |name: &'static str| {
        // SAFETY: the library is `programs/plugin.rs`, which runs no code of its own on loading.
        let library = unsafe { Library::new(Project::named("shapes")?.program("plugin"))? };
        // Profilers leave threads running in it.
        let library = Box::leak(Box::new(library));
        // SAFETY: this is the function's type there.
        let cost = unsafe { library.get::<extern "C" fn(&&str) -> f64>(b"cost")? }(&name);
        ensure!(!cost.is_nan(), "the library's totals are wrong");
        Ok(cost)
    };
    let row = empty_row("Inside a cdylib").ours(move || cost("counters"));
    let peers = self_timers::<Pair>().into_iter();
    peers.fold(row, |row, (name, _)| row.peer(name, move || cost(name)))
}

fn many_counters() -> Row {
    Row::new("Increment, 10,000 counters at random", Unit::Nanoseconds)
        .target(Target::BeatOrFloor(2.0))
        .ours(|| {
            scattered(
                |name| Ok(CounterId::create(name)?),
                CounterId::incr,
                CounterId::get,
            )
        })
        .floor("plain add", || {
            scattered(
                |_| Ok(Cell::new(0)),
                |cell| cell.set(cell.get() + 1),
                Cell::get,
            )
        })
        .peer("shared atomic", || {
            let add = |cell: &AtomicU64| _ = cell.fetch_add(1, Relaxed);
            scattered(|_| Ok(AtomicU64::new(0)), add, |cell| cell.load(Relaxed))
        })
        .peer("prometheus", || {
            use prometheus::IntCounter;
            scattered(
                |name| Ok(IntCounter::new(name, name)?),
                IntCounter::inc,
                IntCounter::get,
            )
        })
        .peer("fast-telemetry", || {
            use fast_telemetry::Counter;
            let shards = shards();
            scattered(
                |_| Ok(Counter::new(shards)),
                Counter::inc,
                |one| one.sum() as u64,
            )
        })
}

fn scattered<C>(
    create: impl Fn(&str) -> Result<C>,
    increment: impl Fn(&C),
    read: impl Fn(&C) -> u64,
) -> Result<f64> {
    let counters = (0..10_000).map(|index| create(&format!("counter{index}")));
    let counters = counters.collect::<Result<Vec<_>>>()?;
    let mut random = Rng::with_seed(1);
    let order = iter::repeat_with(|| &counters[random.usize(..counters.len())]);
    let order: Vec<_> = order.take(1 << 15).collect();
    let run = time(|| {
        for counter in &order {
            increment(counter);
            black_box(());
        }
    });
    (run.split(order.len() as u64)).counted(counters.iter().map(read).sum::<u64>())
}
