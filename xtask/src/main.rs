//! The project's own commands, run as `cargo xtask COMMAND`.

mod bench;
mod e2e;
mod report;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use workspace::Workspace;

/// The project's own commands
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Report(report::Report),
    Bench(bench::Bench),
    E2e(e2e::E2e),
}

fn main() -> Result<ExitCode> {
    let task = Task::parse();
    let workspace = Workspace::locate()?;
    match task {
        Task::Report(task) => task.run(&workspace),
        Task::Bench(task) => task.run(&workspace),
        Task::E2e(task) => task.run(&workspace),
    }
}
