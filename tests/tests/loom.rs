//! Runs every module called `models` in the core, on loom's atomics.

use counters_tests::{Run, cargo, scratch_dir};

#[test]
fn a_reader_never_sees_a_state_that_did_not_exist() {
    cargo()
        .args(["test", "--package=counters-core", "--lib", "models::"])
        .args([
            "--config=build.rustflags=['--cfg=loom']",
            "--config=profile.dev.package.loom.opt-level=2",
        ])
        // Other flags rebuild everything, which must not evict the ordinary build.
        .env("CARGO_TARGET_DIR", scratch_dir().join("loom"))
        .pass_tests();
}
