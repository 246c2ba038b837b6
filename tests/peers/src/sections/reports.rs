//! `counters report` in each format.
//!
//! A figure is the wall time of the whole command, from reading the JSON to the last byte written.
//! Half of a snapshot's entries are timers, and each of those has one event on the timeline.

use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::host;
use crate::plan::{Row, Section, Target, Unit};
use crate::project::{Project, cargo_build_of};

pub const SECTION: Section = Section {
    name: "reports",
    title: "`counters report` of 10,000 entries and 100,000 tree nodes",
    build,
    rows,
    notes: &[
        "In brackets is a snapshot a hundredth as large. \"Tenfold\" is how much longer one ten times as large takes.",
    ],
};

const ENTRIES: usize = 10_000;
const SMALL: usize = ENTRIES / 100;
const TENFOLD: usize = ENTRIES * 10;
const FORMATS: [&str; 8] = [
    "text",
    "markdown",
    "html",
    "json",
    "v8",
    "folded",
    "trace",
    "openmetrics",
];

/// The timer that every format must show.
const HEAVIEST: &str = "timer0x";

fn build() -> Result<()> {
    let project = Project::named("reports")?;
    for entries in [SMALL, ENTRIES, TENFOLD] {
        project.write(format!("{entries}.json"), snapshot(entries).to_string())?;
    }
    project.keep("counters", &mut cargo_build_of("counters-cli")?)
}

/// Written directly, because one process could not record the largest.
fn snapshot(entries: usize) -> Value {
    let (half, calls) = (entries / 2, 20);
    let list = |length, item: &dyn Fn(usize) -> Value| (0..length).map(item).collect::<Value>();
    let each_ns = |timer: usize| 1_000_000_000 / (timer + 1);
    json!({
        "version": 1,
        "counters": list(half, &|row| json!({"name": format!("counter_{row}"), "value": row + 1})),
        "timers": list(half, &|row| {
            let (name, time) = (format!("timer{row}x"), calls * each_ns(row));
            json!({"name": name, "calls": calls, "self_ns": time, "total_ns": time})
        }),
        "tree": list(calls * half, &|node| {
            let (parent, timer) = ((node / 8).checked_sub(1), node % half);
            json!({"parent": parent, "timer": timer, "calls": 1, "self_ns": each_ns(timer)})
        }),
        "threads": [{
            "name": "main",
            "events": list(half, &|row| json!({"timer": row, "start_ns": row, "duration_ns": 1})),
        }],
    })
}

fn rows() -> Vec<Row> {
    let both = |format| {
        let time = (Row::new(format!("`{format}`"), Unit::Nanoseconds).rounds(3))
            .target(Target::AtMost(1e9))
            .ours(move || render(format, ENTRIES))
            .aside("small", move || render(format, SMALL));
        // Sorting and the caches leave a linear program somewhat above ten.
        let growth = (Row::new(format!("`{format}`, tenfold"), Unit::Count("times")).rounds(3))
            .target(Target::AtMost(15.0))
            .ours(move || Ok(render(format, TENFOLD)? / render(format, ENTRIES)?));
        [time, growth]
    };
    FORMATS.into_iter().flat_map(both).collect()
}

fn render(format: &str, entries: usize) -> Result<f64> {
    let project = Project::named("reports")?;
    let mut report = Command::new(project.program("counters"));
    report.args(["report", "--format", format]);
    let (output, time) = host::timed(report.arg(project.folder.join(format!("{entries}.json"))))?;
    ensure!(output.contains(HEAVIEST), "it leaves out {HEAVIEST}");
    Ok(time)
}
