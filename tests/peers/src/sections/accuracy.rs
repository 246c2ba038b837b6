//! Auto timing against workloads whose true split is known.
//!
//! Three timed functions continue one chain of multiplications, each of which needs the one before.
//! The processor cannot overlap them, so their times are in the ratio of their lengths. Whatever is
//! long enough to be timed from outside, such as a sleep, is timed that way.

use std::arch::asm;
use std::hint::{black_box, spin_loop};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use counters_core::prelude::*;

use crate::plan::{Row, Section, Summary, Target, Unit};
use crate::timing::cores;

pub const SECTION: Section = Section {
    name: "accuracy",
    title: "Accuracy of auto timing",
    build: || Ok(()),
    rows,
    notes: &[
        "The error is that of the timer whose share of self time is furthest from the truth, in the \
         median of 5 runs of two seconds.",
        "Coverage is how often a timer's stated 95% interval holds the truth, over 10 runs.",
        "With every core busy, the truth is an average: in one run, the waits for a core fall in \
         one function or another by chance.",
    ],
};

const RUN: Duration = Duration::from_secs(2);
/// The multiplications in each part: about 29, 14 and 5 ns at 3.5 GHz.
const LENGTHS: [u32; 3] = [34, 17, 6];
/// Calls of each part between two looks at the clock: about 0.2 ms.
const ROUNDS: u64 = 4_000;

#[derive(Timers, Clone, Copy)]
enum Part {
    Large,
    Medium,
    Small,
    Caller,
}

const PARTS: [Part; 3] = [Part::Large, Part::Medium, Part::Small];

type Workload = fn(&mut Truth) -> Result<()>;

const WORKLOADS: [(&str, Workload); 9] = [
    ("Under a scope", |truth| truth.repeat(Truth::rounds)),
    ("With no scope around", |truth| {
        counters_core::init();
        truth.until_done(Truth::rounds);
        Ok(())
    }),
    ("On threads that live 0.2 ms", |truth| {
        counters_core::init();
        truth.until_done(|truth| thread::scope(|scope| _ = scope.spawn(|| truth.rounds())));
        Ok(())
    }),
    ("On one core", |truth| {
        let core = core_affinity::get_core_ids().and_then(|cores| cores.first().copied());
        // The sampler's thread inherits this.
        let pinned = core_affinity::set_for_current(core.context("no core")?);
        ensure!(pinned, "cannot pin the thread");
        truth.repeat(Truth::rounds)
    }),
    ("Rarely long", |truth| {
        truth.repeat(|truth| {
            (0..10).for_each(|_| truth.rounds());
            truth.long_call(|| spin(Duration::from_millis(1)));
        })
    }),
    ("Short, then long", |truth| {
        truth.repeat(|truth| {
            if truth.start.elapsed() < RUN / 2 {
                return truth.rounds();
            }
            truth.batch::<0>(ROUNDS);
            truth.batch::<1>(ROUNDS);
            truth.long_call(|| spin(Duration::from_micros(200)));
        })
    }),
    ("Sometimes blocks", |truth| {
        truth.repeat(|truth| {
            (0..10).for_each(|_| truth.rounds());
            truth.long_call(|| thread::sleep(Duration::from_millis(1)));
        })
    }),
    // The sampler's period settles at a few of these cycles.
    ("In step with the sampler", |truth| {
        truth.repeat(|truth| match truth.start.elapsed().as_micros() % 1_000 {
            ..600 => truth.batch::<0>(500),
            600..900 => truth.batch::<1>(1_000),
            _ => truth.batch::<2>(2_500),
        })
    }),
    ("With every core busy", |truth| {
        for _ in 0..cores() {
            thread::spawn(|| spin(2 * RUN));
        }
        truth.repeat(Truth::rounds)
    }),
];

fn rows() -> Vec<Row> {
    let both = |(name, workload): (&str, Workload)| {
        let error = Row::new(format!("{name}: error"), Unit::Count("points"))
            .target(Target::AtMost(3.0))
            .rounds(5)
            .ours(move || Ok(run(workload)?.iter().map(Share::miss).fold(0.0, f64::max)));
        let coverage = Row::new(format!("{name}: coverage"), Unit::Percent)
            .target(Target::AtLeast(90.0))
            .rounds(10)
            .summary(Summary::Mean)
            .ours(move || coverage(&run(workload)?));
        [error, coverage]
    };
    WORKLOADS.into_iter().flat_map(both).collect()
}

/// One timer's part of the whole, in percent.
struct Share {
    reported: f64,
    truth: f64,
    /// `None` for a time that was measured.
    stated_error: Option<f64>,
}

impl Share {
    fn miss(&self) -> f64 {
        (self.reported - self.truth).abs()
    }
}

fn coverage(shares: &[Share]) -> Result<f64> {
    let covered = |share: &Share| Some(share.miss() <= share.stated_error?);
    let covered: Vec<_> = shares.iter().filter_map(covered).collect();
    ensure!(!covered.is_empty(), "no timer was sampled");
    Ok(100.0 * covered.iter().filter(|&&yes| yes).count() as f64 / covered.len() as f64)
}

fn run(workload: Workload) -> Result<[Share; 3]> {
    let mut truth = Truth {
        start: Instant::now(),
        calls: [0; 3],
        times: [Duration::ZERO; 3],
    };
    workload(&mut truth)?;

    let stats = PARTS.map(|part| part.get());
    let calls = stats.map(|stats| stats.calls);
    ensure!(calls == truth.calls, "{calls:?} of {:?} calls", truth.calls);
    // Time that is wrongly charged to the caller is missing from the parts' shares.
    let reported = Part::total();
    let whole: Duration = truth.times.iter().sum();
    let percent = |time: Duration, of| 100.0 * time.div_duration_f64(of);
    let shares = [0, 1, 2].map(|part| Share {
        reported: percent(stats[part].self_time, reported),
        truth: percent(truth.times[part], whole),
        stated_error: (stats[part].estimate).map(|error| percent(error.self_error, reported)),
    });
    let list = |pick: fn(&Share) -> f64| {
        let each = shares.each_ref().map(|share| format!("{:.1}", pick(share)));
        each.join("/")
    };
    println!(
        "{} for a true {}; the times add up to {:.0}% of the truth.",
        list(|share| share.reported),
        list(|share| share.truth),
        percent(reported, whole),
    );
    Ok(shares)
}

/// What a workload really did.
struct Truth {
    start: Instant,
    calls: [u64; 3],
    times: [Duration; 3],
}

impl Truth {
    /// Starts auto timing, and repeats `step` under a scope.
    fn repeat(&mut self, step: fn(&mut Self)) -> Result<()> {
        counters_core::init();
        scope!(Part::Caller);
        self.until_done(step);
        Ok(())
    }

    fn until_done(&mut self, step: fn(&mut Self)) {
        while self.start.elapsed() < RUN {
            step(self);
        }
    }

    /// Calls the three parts in turn.
    fn rounds(&mut self) {
        let round = |value| part::<2>(part::<1>(part::<0>(value)));
        let time = chain(ROUNDS, round) / LENGTHS.iter().sum::<u32>();
        for (index, length) in LENGTHS.into_iter().enumerate() {
            self.note(index, ROUNDS, time * length);
        }
    }

    /// Calls one part alone.
    fn batch<const INDEX: usize>(&mut self, calls: u64) {
        self.note(INDEX, calls, chain(calls, part::<INDEX>));
    }

    /// One call of the smallest part's timer that does `work`.
    fn long_call(&mut self, work: fn()) {
        let start = Instant::now();
        {
            scope!(Part::Small);
            work();
        }
        self.note(2, 1, start.elapsed());
    }

    fn note(&mut self, index: usize, calls: u64, time: Duration) {
        self.calls[index] += calls;
        self.times[index] += time;
    }
}

/// How long it takes to pass a value through `link` so many times.
fn chain(links: u64, link: impl Fn(u64) -> u64) -> Duration {
    let start = Instant::now();
    black_box((0..links).fold(black_box(3), |value, _| link(value)));
    start.elapsed()
}

#[inline(never)]
fn part<const INDEX: usize>(value: u64) -> u64 {
    scope!(PARTS[INDEX]);
    (0..LENGTHS[INDEX]).fold(pinned(value), |value, _| pinned(value.wrapping_mul(value)))
}

/// Keeps the compiler from moving the arithmetic. `black_box` would add a trip through memory.
#[inline(always)]
fn pinned(mut value: u64) -> u64 {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {0} */", inout(reg) value, options(nostack, preserves_flags)) };
    value
}

fn spin(time: Duration) {
    let start = Instant::now();
    while start.elapsed() < time {
        spin_loop();
    }
}
