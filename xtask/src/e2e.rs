//! `cargo xtask e2e`: the tests that `cargo test --workspace` leaves out.

use std::env;
use std::process::{ExitCode, Stdio};

use anyhow::{Result, ensure};

use crate::workspace::{Workspace, cargo};

/// A test target takes part by requiring this feature.
const FEATURE: &str = "e2e";

/// Run the tests that need outside programs (see .ci/install), and the loom models
#[derive(clap::Args)]
pub struct E2e {
    /// Only these suites [default: all]
    suites: Vec<String>,
}

enum Suite<'a> {
    Test { package: &'a str, target: &'a str },
    Loom,
}

impl E2e {
    pub fn run(self, workspace: &Workspace) -> Result<ExitCode> {
        let mut suites = Suite::all(workspace);
        let names: Vec<_> = suites.iter().map(Suite::name).collect();
        for wanted in &self.suites {
            ensure!(
                names.contains(&&**wanted),
                "there is no suite {wanted:?}; there are: {}",
                names.join(", ")
            );
        }
        suites.retain(|suite| {
            self.suites.is_empty() || self.suites.iter().any(|name| name == suite.name())
        });

        let mut failed = Vec::new();
        for suite in &suites {
            if !suite.passes(workspace)? {
                failed.push(suite.name());
            }
        }
        ensure!(
            failed.is_empty(),
            "these suites failed: {}",
            failed.join(", ")
        );
        Ok(ExitCode::SUCCESS)
    }
}

impl<'a> Suite<'a> {
    fn all(workspace: &'a Workspace) -> Vec<Self> {
        let tests = workspace.packages().iter().flat_map(|package| {
            (package.targets.iter())
                .filter(|target| target.required_features.iter().any(|name| name == FEATURE))
                .filter(|target| target.is_test())
                .map(|target| Self::Test {
                    package: &package.name,
                    target: &target.name,
                })
        });
        tests.chain([Self::Loom]).collect()
    }

    fn name(&self) -> &'a str {
        match *self {
            Self::Test { target, .. } => target,
            Self::Loom => "loom",
        }
    }

    fn passes(&self, workspace: &Workspace) -> Result<bool> {
        match *self {
            Self::Test { package, target } => Ok(cargo()
                .args(["test", "--package", package, "--test", target])
                .args(["--features", FEATURE])
                .status()?
                .success()),
            Self::Loom => loom(workspace),
        }
    }
}

/// Runs every module called `models` in `counters-core`, on loom's atomics.
fn loom(workspace: &Workspace) -> Result<bool> {
    let flags = env::var("RUSTFLAGS").unwrap_or_default() + " --cfg loom";
    let models = || {
        let mut command = cargo();
        command.args(["test", "--package", "counters-core", "--lib", "::models::"]);
        // Other flags rebuild everything, which must not evict the ordinary build.
        command.arg("--target-dir").arg(workspace.target("loom"));
        command.env("RUSTFLAGS", &flags);
        command
    };
    // A filter that matches nothing would pass.
    let list = models()
        .args(["--", "--list", "--format=terse"])
        .stderr(Stdio::inherit())
        .output()?;
    if !list.status.success() {
        return Ok(false);
    }
    ensure!(!list.stdout.is_empty(), "counters-core has no loom models");
    Ok(models().status()?.success())
}
