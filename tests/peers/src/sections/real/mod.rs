//! Published crates, with every function timed.
//!
//! One copy of each crate carries every profiler's attribute behind a feature, and the program in
//! `programs/real` is built once for each. Every pass of every build must give the plain build's
//! output, and every profiler must have seen the same number of calls.

mod ranking;
mod source;

use std::process::Command;

use anyhow::Result;
use counters_core::Snapshot;

use self::source::{ATTRIBUTES, CRATES};
use crate::host;
use crate::plan::{Class, Row, Section, Target, Unit};
use crate::project::Project;

pub const SECTION: Section = Section {
    name: "real",
    title: "Real code, with every function timed",
    build,
    rows,
    notes: &[
        "hotpath and tracing give no self time, but compete here. puffin and fastrace only log \
         events: adding those up is left out, in their favour.",
        "What a peer does on a thread of its own is not counted.",
    ],
};

const WORKLOADS: [(&str, &str); 3] = [
    ("xml", "roxmltree, parsing"),
    ("patterns", "regex-lite, compiling"),
    ("search", "regex-lite, searching"),
];

/// Our first so many functions are looked for among perf's first so many.
const TOP: (usize, usize) = (10, 15);

fn project() -> Result<Project> {
    Project::named("real")
}

fn build() -> Result<()> {
    let project = project()?;
    source::generate(&project)?;
    project.keep("plain", project.cargo()?.arg("--release"))?;
    for (profiler, _) in ATTRIBUTES {
        let features = CRATES.map(|name| format!("--features={name}/with-{profiler}"));
        project.keep(profiler, project.cargo()?.arg("--release").args(features))?;
    }
    Ok(())
}

fn rows() -> Vec<Row> {
    let added = WORKLOADS.map(|(workload, title)| {
        let row = Row::new(format!("{title}: time added"), Unit::Nanoseconds)
            .target(Target::Beat(25.0))
            .headline(format!("Time added to {title}"))
            .rounds(5);
        let contenders = [
            (Class::Baseline, "plain"),
            (Class::Ours, "counters"),
            (Class::Aside, "counters, exact"),
            (Class::Aside, "counters, off"),
        ];
        let peers = ATTRIBUTES[1..].iter().map(|&(name, _)| (Class::Peer, name));
        (contenders.into_iter().chain(peers)).fold(row, |row, (class, name)| {
            row.entry(class, name, move || pass(workload, name))
        })
    });
    let ranked = WORKLOADS.map(|(workload, title)| {
        Row::new(
            format!("{title}: top ten"),
            Unit::Count("in perf's fifteen"),
        )
        .target(Target::AtLeast(8.0))
        .rounds(3)
        .ours(move || agreement(workload))
    });
    added.into_iter().chain(ranked).collect()
}

fn run(build: &str, arguments: &[&str]) -> Result<String> {
    let output = host::output(Command::new(project()?.program(build)).args(arguments))?;
    Ok(output.trim().into())
}

/// The nanoseconds that a pass takes.
fn pass(workload: &str, contender: &str) -> Result<f64> {
    let digest = run("plain", &[workload, "digest"])?;
    let calls = run("counters", &[workload, "calls"])?;
    let (build, _) = contender.split_once(',').unwrap_or((contender, ""));
    let cost: f64 = run(build, &[workload, contender, &digest, &calls])?.parse()?;
    if build == "plain" {
        let each = cost / calls.parse::<f64>()?;
        println!("a pass makes {calls} calls, of {each:.1} ns each in the plain build.");
    }
    Ok(cost)
}

fn agreement(workload: &str) -> Result<f64> {
    let (project, arguments) = (project()?, [workload, "profile"]);
    let functions = source::generate(&project)?;
    let snapshot = Snapshot::from_json(&run("counters", &arguments)?)?;
    let mut ours = ranking::by_counters(&snapshot, &functions)?;
    let mut perfs = ranking::by_perf(&project.program("plain"), &arguments, &functions)?;
    ours.truncate(TOP.0);
    perfs.truncate(TOP.1);
    for (by, ranking) in [("counters", &ours), ("perf", &perfs)] {
        let shares = ranking.iter();
        let shares = shares.map(|(function, share)| format!("`{}` {share:.1}%", function.name));
        println!("by {by}, {}.", shares.collect::<Vec<_>>().join(", "));
    }
    let agreed = (ours.iter()).filter(|(ours, _)| perfs.iter().any(|(theirs, _)| ours == theirs));
    Ok(agreed.count() as f64)
}
