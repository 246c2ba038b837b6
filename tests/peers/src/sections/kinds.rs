//! Gauges, histograms, keys, recorded spans and the timeline, on one thread and on two.
//!
//! Operations are timed as increments are in [`basics`](super::basics). Samples are 1,024 values
//! spread evenly over the powers of two up to 2^30. Keys are 32 names or numbers, drawn at random.
//! A gauge goes up and down by turns, as a heap's size does.

use std::hint::black_box;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use counters_core::prelude::*;
use counters_core::{Timing, snapshot};

use super::basics::shards;
use super::metrics::Recorder;
use super::on;
use crate::pair::Pair;
use crate::plan::{Row, Section, Target, Unit};
use crate::profilers::{Ours, Puffin, Workload};
use crate::timing::{BATCH, Run, each, each_here, on_threads};

pub const SECTION: Section = Section {
    name: "kinds",
    title: "Gauges, histograms, keys and the timeline",
    build: || Ok(()),
    rows,
    notes: &[
        "Setting a gauge is one store for everyone, and an exact peak needs a shared atomic: there \
         the peers are at the floor.",
        "Only metriken and hdrhistogram give quantiles within 1%, as we do. prometheus has 16 \
         buckets, fast-telemetry one per power of two, and metrics keeps raw samples for later.",
        "hdrhistogram has a recorder per thread, which a reader cannot see until the thread hands \
         it over. It keeps no exact sum or extremes, and neither does metriken.",
        "Peers take only text as a key, so for integers they get it already formatted.",
        "No peer has keyed scopes as such: theirs is a histogram's timer, looked up by label.",
    ],
};

fn rows() -> Vec<Row> {
    let rows: [fn(usize) -> Row; 9] = [
        gauge_set,
        gauge_add,
        gauge_peak,
        histogram,
        span,
        string_key,
        integer_key,
        keyed_scope,
        timeline,
    ];
    let both = |row: fn(usize) -> Row| [1, 2].map(|threads| row(threads).rounds(5));
    rows.into_iter().flat_map(both).collect()
}

#[derive(Gauges)]
enum Level {
    Plain,
    #[gauge(peak)]
    Peaked,
}

#[derive(Histograms)]
enum Sample {
    Size,
}

#[derive(Timers)]
enum Pause {
    #[timer(always)]
    Outside,
}

fn row(name: &str, threads: usize, target: Target) -> Row {
    Row::new(on(name, threads), Unit::Nanoseconds).target(target)
}

/// An atomic that shares its cache line with nothing.
#[derive(Default)]
#[repr(align(128))]
struct Alone(AtomicI64);

fn gauge_set(threads: usize) -> Row {
    const LAST: i64 = BATCH as i64 - 1;
    row("Gauge, set", threads, Target::BeatOrFloor(2.0))
        .ours(move || {
            each(threads, |i| Level::Plain.set(i as i64)).holding(Level::Plain.get(), LAST)
        })
        .floor("shared store", move || {
            let Alone(cell) = &Alone::default();
            each(threads, |i| cell.store(i as i64, Relaxed)).holding(cell.load(Relaxed), LAST)
        })
        .peer("prometheus", move || {
            let gauge = prometheus::IntGauge::new("level", "Level")?;
            each(threads, |i| gauge.set(i as i64)).holding(gauge.get(), LAST)
        })
        .peer("fast-telemetry", move || {
            let gauge = fast_telemetry::Gauge::new();
            each(threads, |i| gauge.set(i as i64)).holding(gauge.get(), LAST)
        })
        .peer("metriken", move || {
            static GAUGE: metriken::Gauge = metriken::Gauge::new();
            each(threads, |i| _ = GAUGE.set(i as i64)).holding(GAUGE.value(), LAST)
        })
        .peer("metrics", move || {
            let recorder = Recorder::install()?;
            let gauge = metrics::gauge!("level");
            each(threads, |i| gauge.set(i as f64)).holding(recorder.gauged(), LAST as f64)
        })
}

/// Up by 3 and down by 1, so that a gauge ends on the number of steps.
fn rising(index: usize) -> i64 {
    if index.is_multiple_of(2) { 3 } else { -1 }
}

fn gauge_add(threads: usize) -> Row {
    row("Gauge, add", threads, Target::Beat(2.0))
        .ours(move || each(threads, |i| Level::Plain.add(rising(i))).counted(Level::Plain.get()))
        .peer("prometheus", move || {
            let gauge = prometheus::IntGauge::new("level", "Level")?;
            each(threads, |i| gauge.add(rising(i))).counted(gauge.get())
        })
        .peer("fast-telemetry counter", move || {
            let gauge = fast_telemetry::Counter::new(shards());
            each(threads, |i| gauge.add(rising(i) as isize)).counted(gauge.sum())
        })
        .peer("metriken", move || {
            static GAUGE: metriken::Gauge = metriken::Gauge::new();
            each(threads, |i| _ = GAUGE.add(rising(i))).counted(GAUGE.value())
        })
        .peer("metrics", move || {
            let recorder = Recorder::install()?;
            let gauge = metrics::gauge!("level");
            each(threads, |i| gauge.increment(rising(i) as f64)).counted(recorder.gauged() as i64)
        })
}

fn gauge_peak(threads: usize) -> Row {
    let step = |index: usize| rising(index) - 1;
    let check = move |run: Run, level: i64, peak: i64| {
        ensure!(
            (2..=2 * threads as i64).contains(&peak),
            "the peak is {peak}"
        );
        run.holding(level, 0)
    };
    row("Gauge with a peak, add", threads, Target::BeatOrFloor(2.0))
        .ours(move || {
            let run = each(threads, |i| Level::Peaked.add(step(i)));
            check(
                run,
                Level::Peaked.get(),
                Level::Peaked.peak().context("no peak")?,
            )
        })
        .floor("shared atomic", move || {
            let [Alone(level), Alone(peak)] = &<[Alone; 2]>::default();
            let run = each(threads, |i| {
                let now = level.fetch_add(step(i), Relaxed) + step(i);
                if now > peak.load(Relaxed) {
                    peak.fetch_max(now, Relaxed);
                }
            });
            check(run, level.load(Relaxed), peak.load(Relaxed))
        })
        .peer("metriken with fast-telemetry", move || {
            static LEVEL: metriken::Gauge = metriken::Gauge::new();
            let peak = fast_telemetry::MaxGauge::new(shards());
            let run = each(threads, |i| peak.observe(LEVEL.add(step(i)) + step(i)));
            check(run, LEVEL.value(), peak.get())
        })
}

/// One random value for each index of a batch.
pub fn drawn<T>(mut draw: impl FnMut(&mut fastrand::Rng) -> T) -> &'static [T; BATCH] {
    let mut random = fastrand::Rng::with_seed(1);
    Box::leak(Box::new(std::array::from_fn(|_| draw(&mut random))))
}

fn samples() -> &'static [u64; BATCH] {
    drawn(|random| (random.f64() * 30.0).exp2() as u64)
}

fn histogram(threads: usize) -> Row {
    let samples = samples();
    let row = row("Histogram", threads, Target::Beat(2.0)).ours(move || {
        let run = each(threads, |i| Sample::Size.record(samples[i]));
        let histogram = Sample::Size.get();
        let sum = u128::from(samples.iter().sum::<u64>() * (run.operations / BATCH as u64));
        run.holding((histogram.count(), histogram.sum()), (run.operations, sum))
    });
    histogram_peers(row, threads, samples)
}

fn histogram_peers(row: Row, threads: usize, samples: &'static [u64; BATCH]) -> Row {
    let count = |histogram: Option<metriken::histogram::Histogram>| {
        histogram.map_or(0, |histogram| histogram.as_slice().iter().sum::<u64>())
    };
    row.peer("metriken", move || {
        let histogram = metriken::AtomicCounterHistogram::new(7, 64);
        each(threads, |i| _ = histogram.increment(samples[i])).counted(count(histogram.load()))
    })
    .peer("metriken sharded", move || {
        let histogram = metriken::ShardedCounterHistogram::new(7, 64);
        each(threads, |i| _ = histogram.increment(samples[i])).counted(count(histogram.load()))
    })
    .peer("fast-telemetry", move || {
        let histogram = fast_telemetry::Distribution::new(shards());
        each(threads, |i| histogram.record(samples[i])).counted(histogram.count())
    })
    .peer("prometheus", move || {
        let options = prometheus::HistogramOpts::new("size", "Size");
        let buckets = prometheus::exponential_buckets(1.0, 4.0, 16)?;
        let histogram = prometheus::Histogram::with_opts(options.buckets(buckets))?;
        each(threads, |i| histogram.observe(samples[i] as f64))
            .counted(histogram.get_sample_count())
    })
    .peer("metrics", move || {
        let recorder = Recorder::install()?;
        let histogram = metrics::histogram!("size");
        each(threads, |i| histogram.record(samples[i] as f64)).counted(recorder.sampled())
    })
    .peer("hdrhistogram", move || {
        let mut all = hdrhistogram::Histogram::<u64>::new_with_max(u64::MAX, 2)?.into_sync();
        let run = on_threads(threads, || {
            let mut recorder = all.recorder();
            each_here(|i| _ = recorder.record(samples[i]))
        });
        all.refresh();
        run.counted(all.len())
    })
}

fn span(threads: usize) -> Row {
    let spans = drawn(|random| Duration::from_nanos(random.u64(..1 << 30)));
    row("Timer, record a span", threads, Target::Beat(2.0))
        .ours(move || {
            each(threads, |i| Pause::Outside.record(spans[i])).counted(Pause::Outside.get().calls)
        })
        .peer("fast-telemetry", move || {
            let timer = fast_telemetry::SampledTimer::with_latency_buckets(shards(), 1);
            each(threads, |i| timer.record_elapsed(spans[i])).counted(timer.calls())
        })
        .peer("metriken sharded count and sum", move || {
            static GROUP: metriken::ShardedCounterGroup = metriken::ShardedCounterGroup::new(2);
            let run = each(threads, |i| {
                GROUP.increment(0);
                GROUP.add(1, spans[i].as_nanos() as u64);
            });
            run.counted(GROUP.value(0).unwrap_or(0))
        })
}

const KEYS: usize = 32;

/// For each index of a batch, the number of a key, and its text.
fn keys(spell: fn(usize) -> String) -> (&'static [usize; BATCH], &'static [&'static str; BATCH]) {
    let texts: Vec<&str> = (0..KEYS).map(|key| &*spell(key).leak()).collect();
    (
        drawn(|random| random.usize(..KEYS)),
        drawn(|random| texts[random.usize(..KEYS)]),
    )
}

fn builtin(key: usize) -> String {
    let class = ["Array", "String", "Math", "JSON"][key % 4];
    let methods = [
        "at",
        "concat",
        "indexOf",
        "map",
        "slice",
        "toString",
        "keys",
        "lastIndexOf",
    ];
    format!("{class}.{}", methods[key / 4])
}

/// The sum of a row's keys, if it lists them all.
fn keyed_total(name: &str) -> Result<u64> {
    let keys = snapshot().keys(name).context("no keys")?;
    let ranked = keys.ranked();
    ensure!(
        ranked.len() == KEYS,
        "lists {} of {KEYS} keys",
        ranked.len()
    );
    Ok(ranked.iter().map(|key| key.count).sum())
}

fn string_key(threads: usize) -> Row {
    let (_, names) = keys(builtin);
    let row = row("Counter by string key", threads, Target::Beat(2.0)).ours(move || {
        each(threads, |i| count!("by.name", key = names[i])).counted(keyed_total("by.name")?)
    });
    keyed_peers(row, threads, names)
}

fn integer_key(threads: usize) -> Row {
    let (numbers, texts) = keys(|key| key.to_string());
    let row = row("Counter by integer key", threads, Target::Beat(2.0)).ours(move || {
        each(threads, |i| count!("by.id", key = numbers[i])).counted(keyed_total("by.id")?)
    });
    keyed_peers(row, threads, texts)
}

fn keyed_peers(row: Row, threads: usize, keys: &'static [&'static str; BATCH]) -> Row {
    row.peer("prometheus", move || {
        use prometheus::core::Collector;
        let options = prometheus::Opts::new("calls", "Calls");
        let counters = prometheus::IntCounterVec::new(options, &["key"])?;
        let run = each(threads, |i| counters.with_label_values(&[keys[i]]).inc());
        let families = counters.collect();
        let series = families[0].get_metric().iter();
        run.counted(
            series
                .map(|one| one.get_counter().get_value() as u64)
                .sum::<u64>(),
        )
    })
    .peer("fast-telemetry", move || {
        let counters = fast_telemetry::DynamicCounter::new(shards());
        each(threads, |i| counters.inc(&[("key", keys[i])])).counted(counters.sum_all())
    })
    .peer("metrics", move || {
        let recorder = Recorder::install()?;
        each(threads, |i| {
            metrics::counter!("calls", "key" => keys[i]).increment(1)
        })
        .counted(recorder.counted())
    })
}

fn keyed_scope(threads: usize) -> Row {
    let (_, names) = keys(builtin);
    row("Scope by string key", threads, Target::Beat(2.0))
        .ours(move || {
            counters_core::init();
            let run = each(threads, |i| {
                scope!("work", key = names[i]);
                black_box(());
            });
            run.counted(keyed_total("work")?)
        })
        .peer("prometheus", move || {
            use prometheus::core::Collector;
            let options = prometheus::HistogramOpts::new("work", "Work");
            let timers = prometheus::HistogramVec::new(options, &["key"])?;
            let run = each(threads, |i| {
                drop(timers.with_label_values(&[names[i]]).start_timer())
            });
            let families = timers.collect();
            let series = families[0].get_metric().iter();
            run.counted(
                series
                    .map(|one| one.get_histogram().get_sample_count())
                    .sum::<u64>(),
            )
        })
}

fn timeline(threads: usize) -> Row {
    let pair = Pair { threads };
    row("Scope on the timeline", threads, Target::Beat(1.0))
        .ours(move || {
            counters_core::set_trace(true);
            let run = pair.run(&Ours::start(Timing::Exact));
            let snapshot = snapshot();
            run.counted(snapshot.timeline().len() as u64 + snapshot.dropped_events())
        })
        .peer("puffin", move || pair.cost(Puffin::start(true)))
}
