//! Running a program in every mode.

use counters_core::{Snapshot, capture};
use counters_demo_vm::{Options, run};

/// Everything about a run that must not depend on the mode.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub output: String,
    /// Empty if the program ran to its end.
    pub error: String,
    pub parent_reads: Option<u64>,
    pub parent_writes: Option<u64>,
}

/// Returns the outcome, and all that this thread recorded meanwhile.
pub fn measure(source: &str, options: &Options) -> (Outcome, Snapshot) {
    let mut output = Vec::new();
    let (result, stats) = capture(|| run("test.lox", source, options, &mut output));
    let outcome = Outcome {
        output: String::from_utf8(output).unwrap(),
        error: result
            .err()
            .map(|error| error.to_string())
            .unwrap_or_default(),
        parent_reads: stats.counter("vm.read_parent_local"),
        parent_writes: stats.counter("vm.write_parent_local"),
    };
    (outcome, stats)
}

pub fn outcome(source: &str, options: &Options) -> Outcome {
    measure(source, options).0
}

pub fn interpreted() -> Options {
    Options {
        jit: false,
        ..Options::default()
    }
}

/// Compiles at the same points in every run.
pub fn compiled_after(threshold: u32) -> Options {
    Options {
        jit_sync: true,
        jit_threshold: threshold.try_into().unwrap(),
        ..Options::default()
    }
}

/// Runs `source` in each mode, and returns the outcome that they share.
pub fn agreed_outcome(source: &str) -> Outcome {
    let expected = outcome(source, &interpreted());
    let modes = [
        Options {
            gc_stress: true,
            ..interpreted()
        },
        Options {
            gc_stress: true,
            ..compiled_after(1)
        },
        compiled_after(18),
        Options {
            jit_sync: false,
            ..compiled_after(2)
        },
    ];
    for options in modes {
        assert_eq!(outcome(source, &options), expected, "{options:?}\n{source}");
    }
    expected
}
