//! Runs Cargo and other programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

/// An argument for Cargo that compiles all recording out.
pub const COMPILED_OUT: &str = "--config=build.rustflags=['--cfg=counters_off']";

/// Runs a program that has to succeed.
pub trait Run {
    /// Panics, with all that the program printed, if it fails.
    fn succeed(&mut self) -> Output;

    /// Like [`succeed`](Self::succeed), and gives the standard output.
    #[track_caller]
    fn stdout_text(&mut self) -> String {
        String::from_utf8_lossy(&self.succeed().stdout).into_owned()
    }

    /// Like [`succeed`](Self::succeed), and gives the standard error.
    #[track_caller]
    fn stderr_text(&mut self) -> String {
        String::from_utf8_lossy(&self.succeed().stderr).into_owned()
    }

    /// For `cargo test`, which succeeds even if a filter or a `cfg` leaves it nothing to run.
    #[track_caller]
    fn pass_tests(&mut self) {
        let printed = self.stdout_text();
        assert!(printed.contains(" ... ok"), "no test ran\n{printed}");
    }
}

impl Run for Command {
    #[track_caller]
    fn succeed(&mut self) -> Output {
        let output = match self.output() {
            Ok(output) => output,
            Err(error) => panic!("cannot start {self:?}: {error}. Has .ci/install been run?"),
        };
        assert!(
            output.status.success(),
            "{self:?}: {}\n{}\n{}",
            output.status,
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr),
        );
        output
    }
}

/// The root of the repository.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("the package is in the workspace")
}

/// Where tests keep what they build. It outlives the run, so that the next one is quick.
pub fn scratch_dir() -> PathBuf {
    checkout().join("target/scratch")
}

/// Copies the files that git does not ignore, edits included.
pub fn copy_checkout(to: &Path) {
    let list = [
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ];
    let files = Command::new("git")
        .args(list)
        .current_dir(checkout())
        .stdout_text();
    for file in files.split_terminator('\0') {
        let (source, copy) = (checkout().join(file), to.join(file));
        // A deleted file is listed until the deletion is staged.
        if source.exists() {
            fs::create_dir_all(copy.parent().expect("a file is in a folder")).unwrap();
            fs::copy(source, copy).unwrap();
        }
    }
}

/// Cargo in the checkout, with one target folder for every test.
pub fn cargo() -> Command {
    configured(Path::new(env!("CARGO")), "target")
}

/// What `cargo metadata` says of a package in the workspace.
pub fn package_metadata(name: &str) -> serde_json::Value {
    let printed = cargo()
        .args(["metadata", "--no-deps", "--format-version=1"])
        .succeed()
        .stdout;
    let workspace: serde_json::Value = serde_json::from_slice(&printed).unwrap();
    let mut packages = workspace["packages"].as_array().into_iter().flatten();
    packages
        .find(|package| package["name"] == name)
        .expect(name)
        .clone()
}

/// Cargo from a toolchain that `.ci/install` installs: `msrv` or `cross`.
pub fn toolchain_cargo(name: &str) -> Command {
    let default = || {
        env::home_dir()
            .expect("a home folder")
            .join(".cache/counters/toolchains")
    };
    let bin = env::var_os("COUNTERS_TOOLCHAINS")
        .map_or_else(default, PathBuf::from)
        .join(name)
        .join("bin");
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([bin.clone()].into_iter().chain(env::split_paths(&path))).unwrap();

    let mut command = configured(&bin.join("cargo"), name);
    command
        .env("PATH", path)
        .env("RUSTC", bin.join("rustc"))
        .env("RUSTDOC", bin.join("rustdoc"));
    command.env_remove("LD_LIBRARY_PATH");
    command
}

fn configured(cargo: &Path, target_dir: &str) -> Command {
    let mut command = Command::new(cargo);
    command
        .current_dir(checkout())
        .env("CARGO_TARGET_DIR", scratch_dir().join(target_dir))
        .env("CARGO_INCREMENTAL", "0")
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_TERM_COLOR", "never")
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS");
    command
}
