//! `cargo xtask report`: the demo VM under the `counters` tool.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use counters_cli::{Format, Limit, Output, Recording, record};

use crate::Workspace;

const VM: &str = "counters-demo-vm";

/// Between them, these use the JIT, closures, inline caches and the collector.
const PROGRAMS: [&str; 4] = ["closures", "field_order", "particles", "trees"];

/// The VM's exit codes for a program that never started: bad usage, a compile error, no such file.
const NEVER_STARTED: [u8; 3] = [64, 65, 74];

/// Run a Lox program on the demo VM, and show where the time went and what was counted
///
/// The report also goes to target/report, as JSON and as a web page.
#[derive(clap::Args)]
pub struct Report {
    /// The program [default: several from counters-demo-vm/programs, in one report]
    #[arg(value_name = "FILE.lox")]
    file: Option<PathBuf>,
    /// Options for the VM, such as --no-jit
    #[arg(last = true)]
    options: Vec<OsString>,
}

impl Report {
    pub fn run(self, workspace: &Workspace) -> Result<ExitCode> {
        let vm = workspace.build(VM)?;
        let files = match self.file {
            Some(file) => vec![file],
            None => {
                // The report names a site by the path that the VM was given, so keep that short.
                std::env::set_current_dir(workspace.root().join(VM).join("programs"))?;
                PROGRAMS.map(|name| format!("{name}.lox").into()).into()
            }
        };

        let (mut snapshots, mut status) = (Vec::new(), 0);
        for file in files {
            eprintln!("Running {}", file.display());
            let command = [&[vm.clone().into()], &*self.options, &[file.into()]].concat();
            let outcome = record(&command, &[], 1);
            status = outcome.status;
            if NEVER_STARTED.contains(&status) {
                return Ok(status.into());
            }
            match outcome.recording {
                Ok(recording) => snapshots.push(recording.into_total()),
                Err(error) if status == 0 => return Err(error),
                Err(error) => eprintln!("{error:#}"),
            }
            if status != 0 {
                break;
            }
        }

        if let Some(mut total) = snapshots.pop() {
            snapshots.iter().for_each(|other| total.merge(other));
            show(&Recording::of_runs(vec![total])?, workspace)?;
        }
        if status != 0 {
            eprintln!("The VM failed with status {status}: its error is above.");
        }
        Ok(status.into())
    }
}

fn show(recording: &Recording, workspace: &Workspace) -> Result<()> {
    let render = |format: Format| format.render(recording, Limit::default());
    Output::Stdout.write(&format!("\n{}", render(Format::Text)?))?;

    let folder = workspace.target("report");
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    eprintln!();
    for (format, name) in [(Format::Json, "report.json"), (Format::Html, "report.html")] {
        let path = folder.join(name);
        Output::File(path.clone()).write(&render(format)?)?;
        eprintln!("Wrote {}", path.display());
    }
    if recording.total().timeline().is_empty() {
        eprintln!("With COUNTERS_TRACE=1, the page also has a timeline.");
    }
    Ok(())
}
