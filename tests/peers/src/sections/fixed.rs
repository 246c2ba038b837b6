//! What is paid once, for each thread, or in the background.

use std::fs;
use std::hint::black_box;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{RwLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use counters_core::prelude::*;
use counters_core::{CounterId, TimerId, Timing, snapshot};

use crate::host::{proc_field, resident_bytes};
use crate::plan::{Class, Row, Section, Summary, Target, Unit};
use crate::timing::{BATCH, Run, repeat, time, time_for};

pub const SECTION: Section = Section {
    name: "fixed",
    title: "Fixed costs",
    build: || Ok(()),
    rows,
    notes: &[
        "A first use is on a thread that finds no finished thread's store to take over.",
        "In the snapshots, each thread has a name of its own and has recorded to every entry.",
    ],
};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Counters)]
enum Fixed {
    Hits,
}

#[timed(name = "tick")]
fn tick() {
    black_box(());
}

fn calls() -> u64 {
    snapshot().timer("tick").map_or(0, |stats| stats.calls)
}

fn rows() -> Vec<Row> {
    let timed = |name: &str| Row::new(name, Unit::Nanoseconds);
    let (increment, hits) = (|| Fixed::Hits.incr(), || Fixed::Hits.get());
    let memory = |name, first: fn(), total: fn() -> u64| {
        (Row::new(name, Unit::Bytes).rounds(1))
            .ours(move || memory_per_thread(first, Some(total)))
            .entry(Class::Baseline, "bare thread", || {
                memory_per_thread(|| (), None)
            })
    };
    let sampler = |name, after| {
        (Row::new(name, Unit::Percent).rounds(3))
            .target(Target::AtMost(1.0))
            .ours(move || sampler_load(after))
    };
    let reading = |name, timers| {
        (timed(name).rounds(3))
            .target(Target::AtMost(5e6))
            .ours(move || snapshot_of_threads(timers))
    };
    let never =
        |name, what| (Row::new(name, Unit::Count(what)).rounds(1)).target(Target::AtMost(0.0));
    vec![
        (timed("`init()`").rounds(21).summary(Summary::Median))
            .target(Target::AtMost(200e3))
            .ours(init),
        timed("A thread's first increment").ours(move || first_use(increment, hits)),
        timed("A thread's first scope").ours(|| first_use(tick, calls)),
        memory("Memory of a thread that counts", increment, hits),
        memory("Memory of a thread that times", tick, calls),
        sampler("Sampler's share of a core, first second", Duration::ZERO),
        sampler("Sampler's share of a core, later", SECOND),
        never(
            "Sampler in an idle second, 5,000 parked threads",
            "wake-ups",
        )
        .ours(idle_wake_ups),
        reading("Snapshot of 10,000 counters on 8 threads", 0),
        reading(
            "Snapshot of 9,000 counters and 1,000 timers on 8 threads",
            1_000,
        ),
        never("Recording while another thread takes snapshots", "waits").ours(waits),
    ]
}

fn init() -> Result<f64> {
    let start = Instant::now();
    counters_core::init();
    let elapsed = start.elapsed();
    ensure!(counters_core::timing() == Timing::Auto, "timing is off");
    Ok(elapsed.as_nanos() as f64)
}

/// Starts threads one after another, and gives `then` what each one's `work` sent while all of
/// them are still parked. The thread parks inside the call that sends.
fn parked<T: Send, R>(
    threads: usize,
    work: impl Fn(&dyn Fn(T)) + Sync,
    then: impl FnOnce(Vec<T>) -> Result<R>,
) -> Result<R> {
    let (gate, (sender, receiver)) = (RwLock::new(()), mpsc::channel());
    let park = |result| {
        sender
            .send(result)
            .expect("the receiver outlives the threads");
        drop(gate.read());
    };
    thread::scope(|scope| {
        let _shut = gate.write();
        let start = |index| {
            let builder = thread::Builder::new().name(format!("worker {}", index % 8));
            builder.spawn_scoped(scope, || work(&park))?;
            Ok(receiver.recv()?)
        };
        then((0..threads).map(start).collect::<Result<_>>()?)
    })
}

fn once_each(threads: usize, total: u64) -> Result<()> {
    ensure!(total == threads as u64, "counted {total} of {threads}");
    Ok(())
}

fn first_use(first: fn(), total: fn() -> u64) -> Result<f64> {
    const THREADS: usize = 100;
    counters_core::init();
    let work = |park: &dyn Fn(f64)| {
        let start = Instant::now();
        first();
        park(start.elapsed().as_nanos() as f64);
    };
    let mut times = parked(THREADS, work, Ok)?;
    once_each(THREADS, total())?;
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

fn memory_per_thread(first: fn(), total: Option<fn() -> u64>) -> Result<f64> {
    const THREADS: usize = 1_000;
    counters_core::init();
    let before = resident_bytes()?;
    let work = |park: &dyn Fn(())| {
        first();
        park(());
    };
    let after = parked(THREADS, work, |_| resident_bytes())?;
    total.map_or(Ok(()), |total| once_each(THREADS, total()))?;
    Ok((after - before) / THREADS as f64)
}

/// The sampler's folder under `/proc`.
fn sampler() -> Result<PathBuf> {
    let mut tasks = fs::read_dir("/proc/self/task")?.filter_map(|task| Some(task.ok()?.path()));
    let name = |task: &PathBuf| fs::read_to_string(task.join("comm")).unwrap_or_default();
    let found = tasks.find(|task| name(task).starts_with("counters-sampl"));
    found.context("there is no sampler")
}

/// How often the thread with this folder under `/proc` has gone to sleep.
fn sleeps(task: impl Into<PathBuf>) -> Result<u64> {
    Ok(proc_field(task.into().join("status"), "voluntary_ctxt_switches")?.parse()?)
}

fn sampler_load(after: Duration) -> Result<f64> {
    let busy = |window| time_for(window, || (0..1_000).for_each(|_| tick())).split(1_000);
    let nanoseconds_run = || -> Result<f64> {
        let stats = fs::read_to_string(sampler()?.join("schedstat"))?;
        Ok(stats.split(' ').next().unwrap_or_default().parse()?)
    };
    counters_core::init();
    let earlier = busy(after).operations;
    let (before, start) = (nanoseconds_run()?, Instant::now());
    let run = busy(SECOND);
    let load = (nanoseconds_run()? - before) / start.elapsed().as_nanos() as f64;
    run.counted(calls() - earlier)?;
    ensure!(load > 0.0, "the sampler never ran");
    Ok(100.0 * load)
}

fn idle_wake_ups() -> Result<f64> {
    counters_core::init();
    let work = |park: &dyn Fn(())| {
        scope!("open");
        (0..3).for_each(|_| repeat(|_| tick()));
        park(());
    };
    parked(5_000, work, |_| {
        // The sampler looks a few more times before it parks.
        thread::sleep(SECOND / 10);
        let before = sleeps(sampler()?)?;
        ensure!(before > 10, "the threads were never sampled");
        thread::sleep(SECOND);
        Ok((sleeps(sampler()?)? - before) as f64)
    })
}

/// Creates 10,000 entries, and gives a function that records once to each.
fn entries(timers: usize) -> Result<impl Fn() + Sync> {
    let counters = (timers..10_000).map(|index| CounterId::create(&format!("counter.n{index}")));
    let timers = (0..timers).map(|index| TimerId::create(&format!("timer.n{index}")));
    let counters = counters.collect::<Result<Vec<_>, _>>()?;
    let timers = timers.collect::<Result<Vec<_>, _>>()?;
    Ok(move || {
        counters.iter().for_each(CounterId::incr);
        timers.iter().for_each(|timer| drop(timer.enter()));
    })
}

fn snapshot_of_threads(timers: usize) -> Result<f64> {
    counters_core::init();
    let record = entries(timers)?;
    let work = |park: &dyn Fn(())| {
        record();
        park(());
    };
    parked(8, work, |_| {
        let run = time_for(SECOND / 5, || drop(snapshot()));
        let now = snapshot();
        let counts = now.counters().map(|counter| counter.value);
        let calls = now.timers().map(|timer| timer.value.calls);
        run.holding(counts.chain(calls).sum::<u64>(), 8 * 10_000)
    })
}

fn waits() -> Result<f64> {
    let work = || {
        repeat(|_| {
            Fixed::Hits.incr();
            tick();
        });
    };
    counters_core::init();
    entries(1_000)?();
    let alone = time(work);
    let done = AtomicBool::new(false);
    let (watched, waits) = thread::scope(|scope| -> Result<(Run, u64)> {
        scope.spawn(|| {
            while !done.load(Relaxed) {
                drop(snapshot());
            }
        });
        let before = sleeps("/proc/thread-self");
        let watched = time_for(SECOND / 2, work);
        done.store(true, Relaxed);
        Ok((watched, sleeps("/proc/thread-self")? - before?))
    })?;
    let operations = (alone.operations + watched.operations) * BATCH as u64;
    watched.holding([Fixed::Hits.get(), calls()], [operations; 2])?;
    let slowing = watched.nanoseconds / alone.nanoseconds;
    println!("the recording thread takes {slowing:.2} times as long as alone.");
    Ok(waits as f64)
}
