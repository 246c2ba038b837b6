//! `cargo xtask bench`: builds and runs `tests/peers`, which is a workspace of its own.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use crate::workspace::{Workspace, cargo};

/// Measure this library side by side with its peers
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Bench {
    /// Sections and options: see `cargo xtask bench --help`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Bench {
    pub fn run(self, workspace: &Workspace) -> Result<ExitCode> {
        let status = cargo()
            .args(["run", "--release", "--manifest-path"])
            .arg(workspace.root().join("tests/peers/Cargo.toml"))
            .arg("--target-dir")
            .arg(workspace.target("peers"))
            .arg("--")
            .args(self.arguments)
            .status()?;
        Ok(u8::from(!status.success()).into())
    }
}
