//! Times an operation, on one thread or on several at once.

use std::fmt::Debug;
use std::hint::black_box;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// Long enough for auto timing to settle and for buffers to reach their size.
const WARM_UP: Duration = Duration::from_millis(10);
const WINDOW: Duration = Duration::from_millis(30);
/// The clock is read no more often than this, so that reading it costs next to nothing.
const STRIDE: Duration = Duration::from_micros(100);

/// How many times [`repeat`] runs an operation.
pub const BATCH: usize = 1024;

/// The cost of an operation, and how often it ran.
#[derive(Clone, Copy)]
#[must_use]
pub struct Run {
    /// The mean, so that work which a contender puts off and does in bulk is counted.
    pub nanoseconds: f64,
    /// On all threads, the warm-up included.
    pub operations: u64,
}

impl Run {
    /// The cost, if the contender counted every operation.
    pub fn counted(self, total: impl TryInto<u64>) -> Result<f64> {
        let total = total.try_into().ok();
        ensure!(
            total == Some(self.operations),
            "counted {total:?} of {} operations",
            self.operations
        );
        Ok(self.nanoseconds)
    }

    /// The cost, if the contender holds the value that it should.
    pub fn holding<T: PartialEq + Debug>(self, found: T, expected: T) -> Result<f64> {
        ensure!(found == expected, "holds {found:?}, not {expected:?}");
        Ok(self.nanoseconds)
    }

    /// The same run, taking each operation as `parts` smaller ones.
    pub fn split(self, parts: u64) -> Self {
        Self {
            nanoseconds: self.nanoseconds / parts as f64,
            operations: self.operations * parts,
        }
    }

    /// The same cost, for operations that each make `events` events to be counted.
    pub fn of(self, events: u64) -> Self {
        Self {
            operations: self.operations * events,
            ..self
        }
    }

    /// Runs that shared the machine, as one.
    fn together(runs: &[Self]) -> Self {
        let rate: f64 = runs.iter().map(|run| run.nanoseconds.recip()).sum();
        Self {
            nanoseconds: runs.len().min(cores()) as f64 / rate,
            operations: runs.iter().map(|run| run.operations).sum(),
        }
    }
}

/// How many threads can run at once.
pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, Into::into)
}

/// Times calls of `operation` on this thread. Each should take a microsecond or more.
pub fn time(operation: impl FnMut()) -> Run {
    time_for(WINDOW, operation)
}

/// The same, for at least `window`.
pub fn time_for(window: Duration, operation: impl FnMut()) -> Run {
    time_phases([WARM_UP, window], operation)
}

/// The same, for an operation with up to a thousand timers.
pub fn time_settled(operation: impl FnMut()) -> Run {
    time_phases([20 * WARM_UP, 2 * WINDOW], operation)
}

fn time_phases(phases: [Duration; 2], mut operation: impl FnMut()) -> Run {
    let (mut stride, mut operations) = (1, 0);
    let [_, nanoseconds] = phases.map(|phase| {
        let (start, before) = (Instant::now(), operations);
        let mut elapsed = Duration::ZERO;
        while elapsed < phase {
            (0..stride).for_each(|_| operation());
            operations += stride;
            let previous = std::mem::replace(&mut elapsed, start.elapsed());
            if elapsed - previous < STRIDE {
                stride *= 2;
            }
        }
        elapsed.as_nanos() as f64 / (operations - before) as f64
    });
    Run {
        nanoseconds,
        operations,
    }
}

/// Runs `measure` on `threads` threads at once, spread over the cores. One thread is this one.
pub fn on_threads(threads: usize, measure: impl Fn() -> Run + Sync) -> Run {
    if threads == 1 {
        return measure();
    }
    let cores = core_affinity::get_core_ids().unwrap_or_default();
    let start = Barrier::new(threads);
    let runs: Vec<_> = thread::scope(|scope| {
        let spawn = |index| {
            let core = cores.iter().cycle().nth(index).copied();
            let (start, measure) = (&start, &measure);
            scope.spawn(move || {
                // Left alone, threads this short can share a core and never contend.
                core.map(core_affinity::set_for_current);
                start.wait();
                measure()
            })
        };
        let handles: Vec<_> = (0..threads).map(spawn).collect();
        let join = |handle: thread::ScopedJoinHandle<_>| handle.join().expect("a worker panicked");
        handles.into_iter().map(join).collect()
    });
    Run::together(&runs)
}

/// Calls `operation` with each index below [`BATCH`].
///
/// The compiler must assume that memory changes between calls, so it can neither merge them nor
/// keep a pointer in a register. Four calls share one turn of the loop, to dilute its cost.
#[inline(always)]
pub fn repeat(mut operation: impl FnMut(usize)) {
    for turn in 0..BATCH / 4 {
        for index in 0..4 {
            operation(turn * 4 + index);
            black_box(());
        }
    }
}

/// Times an operation of a few nanoseconds on this thread. It gets an index below [`BATCH`].
pub fn each_here(mut operation: impl FnMut(usize)) -> Run {
    time(|| repeat(&mut operation)).split(BATCH as u64)
}

/// The same, on `threads` threads at once.
pub fn each(threads: usize, operation: impl Fn(usize) + Sync + Copy) -> Run {
    on_threads(threads, || each_here(operation))
}
