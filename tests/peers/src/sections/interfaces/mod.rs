//! Every way to record and to read, in a release build and in a debug build.
//!
//! The debug build is a project of its own, made of this program's stopwatch and [`operations`], so
//! that it needs none of the peers.

mod operations;

use std::process::Command;

use anyhow::Result;

use self::operations::OPERATIONS;
use crate::host;
use crate::plan::{Row, Section, Unit};
use crate::project::Project;

pub const SECTION: Section = Section {
    name: "interfaces",
    title: "Every interface",
    build,
    rows,
    notes: &[
        "The column \"counters\" is a release build. Timing is auto.",
        "A small program has recorded to 20 counters and 20 timers, a large one to 5,000 of each.",
    ],
};

fn build() -> Result<()> {
    let project = Project::named("interfaces")?;
    let [timing, operations] = ["timing.rs", "sections/interfaces/operations.rs"]
        .map(|file| host::package().join("src").join(file));
    let main = format!(
        r#"#![allow(dead_code)]
#[path = {timing:?}] mod timing;
#[path = {operations:?}] mod operations;

fn main() -> anyhow::Result<()> {{
    let index = std::env::args().nth(1).unwrap_or_default().parse()?;
    print!("{{}}", operations::measure(index)?);
    Ok(())
}}
"#
    );
    let core = host::root().join("counters-core");
    let tables = format!(
        r#"[dependencies]
anyhow = "*"
core_affinity = "*"
counters-core.path = {core:?}

[profile.dev]
debug = false
"#
    );
    project.write("src/main.rs", main)?;
    project.manifest("interfaces", &tables)?;
    project.keep("debug", &mut project.cargo()?)
}

fn rows() -> Vec<Row> {
    let row = |(index, &(name, _)): (usize, &(&str, _))| {
        (Row::new(name, Unit::Nanoseconds).rounds(3))
            .ours(move || operations::measure(index))
            .aside("debug", move || {
                let mut debug = Command::new(Project::named("interfaces")?.program("debug"));
                Ok(host::output(debug.arg(index.to_string()))?.parse()?)
            })
    };
    OPERATIONS.iter().enumerate().map(row).collect()
}
