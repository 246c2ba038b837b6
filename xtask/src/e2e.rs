//! `cargo xtask e2e`: the tests that `cargo test --workspace` leaves out.

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::workspace::{Workspace, cargo};

/// A test target takes part by requiring this feature.
const FEATURE: &str = "e2e";

/// Run the tests that are slow or need outside programs (see .ci/install)
#[derive(clap::Args)]
pub struct E2e {
    /// Only these suites [default: all]
    suites: Vec<String>,
}

struct Suite<'a> {
    package: &'a str,
    name: &'a str,
}

impl E2e {
    pub fn run(self, workspace: &Workspace) -> Result<ExitCode> {
        let mut suites = Suite::all(workspace);
        let names: Vec<_> = suites.iter().map(|suite| suite.name).collect();
        for wanted in &self.suites {
            ensure!(
                names.contains(&&**wanted),
                "there is no suite {wanted:?}; there are: {}",
                names.join(", ")
            );
        }
        suites.retain(|suite| {
            self.suites.is_empty() || self.suites.iter().any(|name| name == suite.name)
        });

        let mut failed = Vec::new();
        for suite in &suites {
            let start = Instant::now();
            if !suite.passes()? {
                failed.push(suite.name);
            }
            eprintln!("{} took {} s", suite.name, start.elapsed().as_secs());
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
                .map(|target| Self {
                    package: &package.name,
                    name: &target.name,
                })
        });
        tests.collect()
    }

    fn passes(&self) -> Result<bool> {
        let status = cargo()
            .args(["test", "--package", self.package, "--test", self.name])
            .args(["--features", FEATURE])
            .status()?;
        Ok(status.success())
    }
}
