//! Runs the loom models of the site profiles, which need a build of their own.

use counters_tests::{Run, cargo, scratch_dir};

#[test]
fn a_reader_never_sees_a_state_that_did_not_exist() {
    let results = cargo()
        .args([
            "test",
            "--package",
            "counters-core",
            "--lib",
            "jit::profile::models",
        ])
        .env("RUSTFLAGS", "--cfg loom")
        .env("CARGO_TARGET_DIR", scratch_dir().join("loom"))
        .stdout_text();
    // A filter that matches nothing succeeds too.
    assert!(results.contains("counts_move_together ... ok"), "{results}");
}
