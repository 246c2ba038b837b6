//! The core's own tests, built and run in other ways than `cargo test` does.

use counters_tests::{COMPILED_OUT, Run, cargo, toolchain_cargo};

const TEST_CORE: [&str; 2] = ["test", "--package=counters-core"];

/// Under an emulator, only an optimised scope is short enough to be sampled.
const OPTIMISED: &str = "--config=profile.dev.package.counters-core.opt-level=2";

#[test]
fn on_aarch64_under_qemu() {
    let variable = |name| format!("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_{name}");
    toolchain_cargo("cross")
        .args(TEST_CORE)
        .args(["--tests", "--target=aarch64-unknown-linux-gnu", OPTIMISED])
        // qemu takes milliseconds to start each thread.
        .args(["--", "--skip=_thousand_threads"])
        .env(variable("LINKER"), "aarch64-linux-gnu-gcc")
        .env(variable("RUNNER"), "qemu-aarch64")
        .env("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu")
        .pass_tests();
}

#[test]
fn with_inventory() {
    cargo()
        .args(TEST_CORE)
        .args(["--tests", "--features=inventory"])
        .pass_tests();
    cargo()
        .args(["test", "--package=counters-tests", "--test=macros"])
        .args([
            "--test=no_declarations",
            "--features=counters-core/inventory",
        ])
        .pass_tests();
}

#[test]
fn compiled_out() {
    cargo()
        .args(TEST_CORE)
        .args(["--test=compiled_out", COMPILED_OUT])
        .pass_tests();
}

#[test]
fn optimised() {
    cargo()
        .args(TEST_CORE)
        .args(["--release", "--test=recording", "--test=allocators"])
        .pass_tests();
}

#[test]
fn under_valgrind() {
    /// These only repeat the same paths many thousands of times.
    const LONG: [&str; 4] = ["limits::", "model::", "soak::", "_thousand_threads"];
    /// These need threads that run at once, which under valgrind they never do.
    const PARALLEL: [&str; 4] = ["racing_", "does_not_hang", "errno", "sampled::a_"];
    cargo()
        .args(TEST_CORE)
        .args(["--release", "--test=recording", "--"])
        .args(
            LONG.iter()
                .chain(&PARALLEL)
                .map(|name| format!("--skip={name}")),
        )
        .env(
            "CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER",
            "valgrind --quiet --error-exitcode=9 --fair-sched=yes",
        )
        .pass_tests();
}
