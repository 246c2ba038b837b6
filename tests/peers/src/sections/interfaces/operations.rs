//! The operations, each with the check of what it recorded or read.

use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Waker};
use std::time::Duration;

use anyhow::Result;
use counters_core::prelude::*;
use counters_core::{CounterId, Snapshot, TimerId, capture, snapshot};

use crate::timing::{BATCH, each_here, time};

#[derive(Counters, Clone, Copy)]
enum Op {
    Add,
    Call,
    Jump,
    Load,
}

const OPS: [Op; 4] = [Op::Add, Op::Call, Op::Jump, Op::Load];

#[derive(Counters)]
enum Event {
    Plain,
    #[counter(detail)]
    Detail,
    #[counter(thread_specific)]
    ByRole,
    #[counter(nested)]
    Nested(Op),
}

#[derive(Timers)]
enum Phase {
    Plain,
    Other,
    #[timer(thread_specific)]
    ByRole,
    #[timer(always)]
    Always,
    #[timer(histogram)]
    Distribution,
}

#[derive(Ratios)]
enum Rate {
    #[ratio(of = Op::Add, to = total(Op))]
    Adds,
}

#[counted(name = "counted")]
fn counted_function() {}

#[timed(name = "timed")]
fn timed_function() {}

#[timed(name = "future")]
async fn timed_future() {}

type Operation = (&'static str, fn() -> Result<f64>);

pub fn measure(index: usize) -> Result<f64> {
    counters_core::init();
    OPERATIONS[index].1()
}

pub const OPERATIONS: &[Operation] = &[
    ("`incr`", || counts(|_| Event::Plain.incr())),
    ("`incr`, variant known at run time", || {
        let ops = black_box(OPS);
        counts(|i| ops[i % 4].incr())
    }),
    ("`incr`, nested and known at run time", || {
        let events = black_box(OPS.map(Event::Nested));
        counts(|i| events[i % 4].incr())
    }),
    ("`incr`, thread-specific", || {
        counts(|_| Event::ByRole.incr())
    }),
    ("`incr`, detail off", || {
        each_here(|_| Event::Detail.incr()).holding(Event::Detail.get(), 0)
    }),
    ("`incr`, detail on", || {
        counters_core::set_detail(true);
        counts(|_| Event::Detail.incr())
    }),
    ("`CounterId::incr`", || {
        let id = black_box(Event::Plain.id());
        counts(|_| id.incr())
    }),
    ("`count!`", || counts(|_| count!("spot"))),
    ("`count!` with a key", || {
        counts(|i| count!("keyed", key = i % 32))
    }),
    ("`#[counted]`", || counts(|_| counted_function())),
    ("`enter`", || times(|_| drop(Phase::Plain.enter()))),
    ("`enter`, thread-specific", || {
        times(|_| drop(Phase::ByRole.enter()))
    }),
    ("`enter`, `always`", || {
        times(|_| drop(Phase::Always.enter()))
    }),
    ("`enter`, `histogram`", || {
        times(|_| drop(Phase::Distribution.enter()))
    }),
    ("`enter` and `retarget`", || {
        times(|_| Phase::Plain.enter().retarget(Phase::Other))
    }),
    ("`TimerId::enter`", || {
        let id = black_box(Phase::Plain.id());
        times(|_| drop(id.enter()))
    }),
    ("`record`, a timer's span", || {
        times(|_| Phase::Plain.record(Duration::from_micros(1)))
    }),
    ("`scope!`", || {
        times(|_| {
            scope!("block");
        })
    }),
    ("`scope!` with a key", || {
        times(|i| {
            scope!("keyed block", key = i % 32);
        })
    }),
    ("`scope!` with a label, not tracing", || {
        times(|i| {
            scope!("labelled", label = i);
        })
    }),
    ("`#[timed]`", || times(|_| timed_function())),
    ("`#[timed] async fn`", || {
        let mut context = Context::from_waker(Waker::noop());
        times(|_| _ = pin!(timed_future()).poll(&mut context))
    }),
    ("`gauge!`", || {
        let run = each_here(|i| gauge!("level", i as i64));
        run.holding(snapshot().gauge("level"), Some(BATCH as i64 - 1))
    }),
    ("`histogram!`", || {
        let run = each_here(|i| histogram!("size", i as u64));
        run.counted(
            snapshot()
                .histogram("size")
                .map_or(0, |sizes| sizes.count()),
        )
    }),
    ("`get`, a counter", || {
        Op::Add.add(7);
        reads(|| Op::Add.get(), |count| count, 7)
    }),
    ("`get`, a ratio of a total", || {
        OPS.iter().for_each(Op::incr);
        reads(|| Rate::Adds.get(), |ratio| ratio, Some(0.25))
    }),
    ("`capture`, small", || captures(SMALL)),
    ("`capture`, large", || captures(LARGE)),
    ("`snapshot`, small", || snapshots(SMALL)),
    ("`snapshot`, large", || snapshots(LARGE)),
    ("`since`, small", || differences(SMALL)),
    ("`since`, large", || differences(LARGE)),
    ("`to_json`, small", || writes_json(SMALL)),
    ("`to_json`, large", || writes_json(LARGE)),
    ("`from_json`, small", || reads_json(SMALL)),
    ("`from_json`, large", || reads_json(LARGE)),
    ("Text report, small", || reports(SMALL)),
    ("Text report, large", || reports(LARGE)),
];

const SMALL: u64 = 20;
const LARGE: u64 = 5_000;

/// All counts and all calls.
fn events(snapshot: &Snapshot) -> [u64; 2] {
    [
        snapshot.counters().map(|counter| counter.value).sum(),
        snapshot.timers().map(|timer| timer.value.calls).sum(),
    ]
}

fn counts(operation: impl FnMut(usize)) -> Result<f64> {
    each_here(operation).counted(events(&snapshot())[0])
}

fn times(operation: impl FnMut(usize)) -> Result<f64> {
    each_here(operation).counted(events(&snapshot())[1])
}

/// Times `read`, whose result must come to `expected`.
fn reads<T, S: PartialEq + std::fmt::Debug>(
    read: impl Fn() -> T,
    summary: impl Fn(T) -> S,
    expected: S,
) -> Result<f64> {
    time(|| drop(black_box(read()))).holding(summary(read()), expected)
}

/// Records once to each of so many counters and as many timers.
fn recorded(entries: u64) -> Result<Snapshot> {
    for index in 0..entries {
        CounterId::create(&format!("counter.n{index}"))?.incr();
        drop(TimerId::create(&format!("timer.n{index}"))?.enter());
    }
    Ok(snapshot())
}

fn captures(entries: u64) -> Result<f64> {
    recorded(entries)?;
    let work = || {
        counted_function();
        timed_function();
    };
    reads(|| capture(work).1, |stats| events(&stats), [1, 1])
}

fn snapshots(entries: u64) -> Result<f64> {
    recorded(entries)?;
    reads(snapshot, |now| events(&now), [entries; 2])
}

fn differences(entries: u64) -> Result<f64> {
    let (earlier, now) = (recorded(entries)?, recorded(entries)?);
    reads(
        || now.since(&earlier),
        |change| events(&change),
        [entries; 2],
    )
}

fn writes_json(entries: u64) -> Result<f64> {
    let now = recorded(entries)?;
    let read_back = |json: String| Snapshot::from_json(&json).ok().as_ref().map(events);
    reads(|| now.to_json(), read_back, Some([entries; 2]))
}

fn reads_json(entries: u64) -> Result<f64> {
    let json = recorded(entries)?.to_json();
    let read = || Snapshot::from_json(&json).ok();
    reads(read, |now| now.as_ref().map(events), Some([entries; 2]))
}

fn reports(entries: u64) -> Result<f64> {
    let now = recorded(entries)?;
    reads(|| now.to_string(), |text| text.contains("timer.n"), true)
}
