//! What 1,000 timed functions add to a build.
//!
//! The generated programs differ only in their attributes. Sizes are taken against a program with
//! one such attribute, so that they leave out the library's own code.

use std::fs::File;
use std::process::Command;
use std::time::{Instant, SystemTime};

use anyhow::{Context, Result};

use crate::host;
use crate::plan::{Class, Row, Section, Target, Unit};
use crate::project::Project;

pub const SECTION: Section = Section {
    name: "footprint",
    title: "Build time and size of 1,000 timed functions",
    build,
    rows,
    notes: &["`tracing::instrument` has `skip_all`, its cheapest form. The builds are in release."],
};

const FUNCTIONS: usize = 1_000;

#[derive(Clone, Copy)]
struct Library {
    name: &'static str,
    attribute: &'static str,
    profiler: &'static str,
}

const OURS: Library = Library {
    name: "counters",
    attribute: "#[counters_core::timed]",
    profiler: "Ours::start(counters_core::Timing::Auto)",
};

const TRACING: Library = Library {
    name: "tracing",
    attribute: "#[tracing::instrument(skip_all)]",
    profiler: "Tracing::start(true).unwrap()",
};

/// A program in which the first so many functions are timed.
#[derive(Clone, Copy)]
struct Program(Library, usize);

fn project() -> Result<Project> {
    Project::named("footprint")
}

impl Program {
    fn name(self) -> String {
        format!("{}-{}", self.0.name, self.1)
    }

    fn file(self) -> String {
        format!("src/bin/{}.rs", self.name())
    }

    fn source(self) -> String {
        let Self(library, timed) = self;
        let function = |n| {
            let attribute = if n < timed { library.attribute } else { "" };
            format!("{attribute}\nfn f{n}(x: u64) -> u64 {{ black_box(x).rotate_left(7) ^ {n} }}\n")
        };
        let functions: String = (0..FUNCTIONS).map(function).collect();
        let names: String = (0..FUNCTIONS).map(|n| format!("f{n}, ")).collect();
        let profiler = library.profiler;
        format!(
            "use std::hint::black_box;
use counters_peers::profilers::*;

{functions}
static ALL: [fn(u64) -> u64; {FUNCTIONS}] = [{names}];

fn main() {{
    let profiler = {profiler};
    black_box(black_box(&ALL).iter().fold(0, |x, f| f(x)));
    profiler.check({timed}).unwrap();
}}
"
        )
    }

    /// Builds it afresh, checks that it records its calls, and gives the time of the build.
    fn build(self) -> Result<f64> {
        let (project, name) = (project()?, self.name());
        File::open(project.folder.join(self.file()))?.set_modified(SystemTime::now())?;
        let start = Instant::now();
        project.keep(&name, project.cargo()?.args(["--release", "--bin", &name]))?;
        let elapsed = start.elapsed();
        host::output(&mut Command::new(project.program(&name)))?;
        Ok(elapsed.as_nanos() as f64)
    }

    /// The size of an ELF section, as binutils lists it.
    fn bytes(self, section: &str) -> Result<f64> {
        let program = project()?.program(&self.name());
        let table = host::output(Command::new("size").arg("-A").arg(program))?;
        let mut words = table.split_whitespace().skip_while(|word| *word != section);
        Ok(words.nth(1).context("no such section")?.parse()?)
    }
}

fn build() -> Result<()> {
    let project = project()?;
    let dependencies = format!("{}tracing = \"*\"\n", Project::dependencies());
    project.manifest("footprint", &dependencies)?;
    for library in [OURS, TRACING] {
        for program in [1, FUNCTIONS].map(|timed| Program(library, timed)) {
            project.write(program.file(), program.source())?;
            project.keep(
                &program.name(),
                project
                    .cargo()?
                    .args(["--release", "--bin", &program.name()]),
            )?;
        }
    }
    Ok(())
}

fn rows() -> Vec<Row> {
    let size = |name, section| {
        let each = move |library| {
            let [one, all] = [1, FUNCTIONS].map(|timed| Program(library, timed).bytes(section));
            Ok((all? - one?) / (FUNCTIONS - 1) as f64)
        };
        (Row::new(name, Unit::Bytes).rounds(1))
            .ours(move || each(OURS))
            .peer("tracing", move || each(TRACING))
    };
    vec![
        (Row::new("Build time added", Unit::Nanoseconds).rounds(3))
            .target(Target::Beat(2.0))
            .entry(Class::Baseline, "one timed function", || {
                Program(OURS, 1).build()
            })
            .ours(|| Program(OURS, FUNCTIONS).build())
            .peer("tracing", || Program(TRACING, FUNCTIONS).build()),
        size("Code for each function", ".text").target(Target::Beat(2.0)),
        size("All that is loaded for each function", "Total"),
    ]
}
