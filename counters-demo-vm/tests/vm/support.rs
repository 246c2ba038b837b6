//! Running a program in every mode.

use counters_demo_vm::{Options, run};

/// Everything about a run that must not depend on the mode.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub output: String,
    /// Empty if the program ran to its end.
    pub error: String,
}

pub fn outcome(source: &str, options: &Options) -> Outcome {
    let mut output = Vec::new();
    let result = run("test.lox", source, options, &mut output);
    Outcome {
        output: String::from_utf8(output).unwrap(),
        error: result
            .err()
            .map(|error| error.to_string())
            .unwrap_or_default(),
    }
}

pub fn interpreted() -> Options {
    Options::default()
}

/// Runs `source` in each mode, with and without GC stress, and returns the outcome that they share.
pub fn agreed_outcome(source: &str) -> Outcome {
    let expected = outcome(source, &interpreted());
    assert_eq!(outcome(source, &Options { gc_stress: true }), expected);
    expected
}
