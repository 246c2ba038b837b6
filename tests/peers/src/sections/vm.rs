//! The demo VM: its two tiers, CPython, and what its counters cost.
//!
//! A figure is the wall time of a whole process. Every run must print what the interpreter printed
//! when the section was built.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use counters_core::Snapshot;

use crate::host;
use crate::plan::{Class, Row, Section, Target, Unit};
use crate::project::{Project, cargo_build_of};

pub const SECTION: Section = Section {
    name: "vm",
    title: "The demo VM",
    build,
    rows,
    notes: &[
        "The column \"counters\" is the VM as it ships, with default counters and auto timing.",
        "Two builds differ by a percent or more from the layout of their code alone.",
    ],
};

/// Each program, and how many times as fast the JIT should run it.
const PROGRAMS: [(&str, Option<f64>); 5] = [
    ("mandelbrot", Some(3.0)),
    ("recursion", Some(3.0)),
    ("particles", Some(1.5)),
    ("closures", None),
    ("trees", None),
];

fn project() -> Result<Project> {
    Project::named("vm")
}

fn build() -> Result<()> {
    let project = project()?;
    // `RUSTFLAGS` would build Cranelift a second time. This wraps only the workspace's own crates.
    let wrapper = project.folder.join("rustc-off");
    project.write(&wrapper, "#!/bin/sh\nexec \"$@\" --cfg counters_off\n")?;
    fs::set_permissions(&wrapper, Permissions::from_mode(0o755))?;
    let cargo = || cargo_build_of("counters-demo-vm");
    project.keep("off", cargo()?.env("RUSTC_WORKSPACE_WRAPPER", wrapper))?;
    project.keep("on", &mut cargo()?)?;

    let report = project.folder.join("report.json");
    host::output(vm("off", "recursion", &[])?.env("COUNTERS_REPORT", &report))?;
    let report = Snapshot::from_json(&fs::read_to_string(report)?)?;
    ensure!(report.conditions().compiled_out, "the VM still records");

    PROGRAMS.into_iter().try_for_each(|(name, _)| {
        let output = host::output(&mut vm("off", name, &["--no-jit"])?)?;
        project.write(expected(name)?, output)
    })
}

fn rows() -> Vec<Row> {
    let row = |name, what| Row::new(format!("{name}: {what}"), Unit::Nanoseconds);
    let run = |build, name, flags| move || time(name, &mut vm(build, name, flags)?);
    let tiers = PROGRAMS.map(|(name, times)| {
        let row = (row(name, "JIT").rounds(3))
            .ours(run("on", name, &[]))
            .peer("interpreter", run("on", name, &["--no-jit"]));
        times.map(Target::Beat).into_iter().fold(row, Row::target)
    });
    let pythons = PROGRAMS.map(|(name, _)| {
        (row(name, "interpreter").rounds(2))
            .target(Target::Beat(1.0))
            .ours(run("on", name, &["--no-jit"]))
            .peer("CPython", move || {
                let script = host::package().join(format!("python/{name}.py"));
                time(name, Command::new(python()?).arg(script))
            })
    });
    let costs = PROGRAMS.map(|(name, _)| {
        (row(name, "cost of recording").rounds(15))
            .target(Target::Overhead(3.0))
            .ours(run("on", name, &[]))
            .entry(Class::Floor, "`counters_off`", run("off", name, &[]))
    });
    [tiers, pythons, costs].into_iter().flatten().collect()
}

/// The interpreter itself, since `python3` may be a script that takes a while to find it.
fn python() -> Result<String> {
    let script = ["-c", "import sys; print(sys.executable, end='')"];
    host::output(Command::new("python3").args(script))
}

fn vm(build: &str, name: &str, flags: &[&str]) -> Result<Command> {
    let program = format!("counters-demo-vm/programs/{name}.lox");
    let mut command = Command::new(project()?.program(build));
    command.args(flags).arg(host::root().join(program));
    Ok(command)
}

fn expected(name: &str) -> Result<PathBuf> {
    Ok(project()?.folder.join(name).with_extension("txt"))
}

fn time(name: &str, command: &mut Command) -> Result<f64> {
    let (output, time) = host::timed(command)?;
    let expected = fs::read_to_string(expected(name)?)?;
    ensure!(output == expected, "printed {output:?}, not {expected:?}");
    Ok(time)
}
