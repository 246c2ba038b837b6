//! Other targets, the oldest compiler, and every set of features.

use std::process::Command;

use counters_core::Snapshot;
use counters_tests::{
    COMPILED_OUT, Run, Scratch, cargo, core_dependency, package_metadata, scratch_dir,
    toolchain_cargo,
};

/// A library that uses every macro.
fn user_crate(name: &str) -> Scratch {
    Scratch::new(name, &core_dependency("counters-core")).file(
        "src/lib.rs",
        include_str!("../fixtures/dependents/strict.rs"),
    )
}

#[track_caller]
fn builds_without_warnings(command: &mut Command) {
    let printed = command.stderr_text();
    assert!(!printed.contains("warning"), "{command:?}\n{printed}");
}

#[test]
fn a_wasm_program_counts_and_reports_under_node() {
    let manifest = core_dependency("counters-core") + "[lib]\ncrate-type = [\"cdylib\"]";
    let package = Scratch::new("in_wasm", &manifest)
        .file("src/lib.rs", include_str!("../fixtures/platforms/wasm.rs"))
        .file("run.mjs", include_str!("../fixtures/platforms/run.mjs"));
    let build = ["build", "--target=wasm32-unknown-unknown"];
    builds_without_warnings(
        toolchain_cargo("cross")
            .current_dir(package.dir())
            .args(build),
    );

    let module = scratch_dir().join("cross/wasm32-unknown-unknown/debug/in_wasm.wasm");
    let printed = Command::new("node")
        .arg(package.dir().join("run.mjs"))
        .arg(module)
        .stdout_text();
    let (json, text) = printed.split_once('\0').unwrap();
    let snapshot = Snapshot::from_json(json).unwrap();
    assert_eq!(
        (snapshot.counter("vm.calls"), snapshot.counter("vm.never")),
        (Some(5000), Some(0))
    );
    assert_eq!(snapshot.timer("step").unwrap().calls, 5000);
    assert!(
        text.contains("5,000") && text.contains("no clock"),
        "{text}"
    );
}

#[test]
fn windows_and_macos_pass_cargo_check() {
    let package = user_crate("elsewhere");
    let targets = [
        "--target=x86_64-pc-windows-msvc",
        "--target=aarch64-apple-darwin",
    ];
    let check = || {
        let mut command = toolchain_cargo("cross");
        command.arg("check").args(targets);
        command
    };
    builds_without_warnings(check().current_dir(package.dir()));
    builds_without_warnings(check().args(["--package=counters-core", "--all-features"]));
}

/// Cargo of the version that `package` states as its minimum.
fn oldest_cargo(package: &str) -> Command {
    let metadata = package_metadata(package);
    let stated = metadata["rust_version"].as_str().unwrap();
    let version = toolchain_cargo("msrv").arg("--version").stdout_text();
    assert!(
        version.starts_with(&format!("cargo {stated}.")),
        "{version} is not {stated}"
    );
    toolchain_cargo("msrv")
}

#[test]
fn the_minimum_rust_version_builds_the_core_and_the_macros() {
    let package = user_crate("oldest_rust");
    builds_without_warnings(
        oldest_cargo("counters-macros")
            .current_dir(package.dir())
            .arg("build"),
    );
    builds_without_warnings(oldest_cargo("counters-core").args([
        "build",
        "--package=counters-core",
        "--all-features",
    ]));
}

#[test]
fn the_tool_compiles_with_the_rust_version_that_it_states() {
    builds_without_warnings(oldest_cargo("counters-cli").args(["check", "--package=counters-cli"]));
}

#[test]
fn every_feature_builds_alone_together_and_compiled_out() {
    let metadata = package_metadata("counters-core");
    let features: Vec<&str> = metadata["features"]
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect();
    let all = features.join(",");
    for set in features.iter().copied().chain(["", &all]) {
        for off in [None, Some(COMPILED_OUT)] {
            let check = [
                "check",
                "--package=counters-core",
                "--no-default-features",
                "--features",
                set,
            ];
            builds_without_warnings(cargo().args(check).args(off));
        }
    }
}
