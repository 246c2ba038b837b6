//! The command line, and the rounds of worker processes.

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::plan::{Row, Section, Summary};
use crate::sections::SECTIONS;
use crate::table::{Measured, Reading, Table};
use crate::{host, page};

const USAGE: &str = "\
Usage: cargo xtask bench [SECTION].. [OPTIONS]

Prints a Markdown table for each section, by default for all. It fails if a contender's totals are
wrong, but not if a target is missed.

Options:
  --filter TEXT   Only entries whose \"row / contender\" contains TEXT; may be repeated
  --rounds N      How often to measure each entry
  --build         Only build the programs that the sections run
  --no-build      Run them as they were last built
  --update        Also write the tables into docs/performance.md; with both `real` and `basics`,
                  draw its chart too
  --worker SECTION ROW CONTENDER
                  Take one measurement in this process, for a profiler to watch

Sections:";

#[derive(Default)]
struct Options {
    sections: Vec<&'static Section>,
    filters: Vec<String>,
    rounds: Option<std::num::NonZeroUsize>,
    only_build: bool,
    skip_build: bool,
    update: bool,
}

/// Does what the command line says.
pub fn main() -> Result<()> {
    use lexopt::prelude::*;

    let mut options = Options::default();
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("filter") => options
                .filters
                .push(parser.value()?.string()?.to_lowercase()),
            Long("rounds") => options.rounds = Some(parser.value()?.parse()?),
            Long("build") => options.only_build = true,
            Long("no-build") => options.skip_build = true,
            Long("update") => options.update = true,
            Long("worker") => {
                let mut next = || parser.value()?.string();
                return work(section(&next()?)?, &next()?, &next()?);
            }
            Short('h') | Long("help") => return usage(),
            Value(name) => options.sections.push(section(&name.string()?)?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    if options.sections.is_empty() {
        options.sections.extend(SECTIONS);
    }
    run(&options)
}

fn usage() -> Result<()> {
    let mut out = io::stdout();
    writeln!(out, "{USAGE}")?;
    for section in SECTIONS {
        writeln!(out, "  {:<15} {}", section.name, section.title)?;
    }
    Ok(())
}

fn section(name: &str) -> Result<&'static Section> {
    let found = SECTIONS.iter().find(|section| section.name == name);
    found.with_context(|| format!("there is no section {name:?}: see --help"))
}

fn run(options: &Options) -> Result<()> {
    let chosen: Vec<_> = (options.sections.iter())
        .map(|&section| (section, options.select((section.rows)())))
        .filter(|(_, rows)| !rows.is_empty())
        .collect();
    ensure!(!chosen.is_empty(), "no entry matches the filter");
    ensure!(
        !options.update || options.filters.is_empty(),
        "--update takes whole sections, so no --filter"
    );
    if !options.skip_build {
        for (section, _) in &chosen {
            eprintln!("Building {}", section.name);
            (section.build)()?;
        }
    }
    if options.only_build {
        return Ok(());
    }

    let mut out = io::stdout();
    let mut all = Vec::new();
    for (section, rows) in chosen {
        eprintln!("Measuring {}", section.name);
        let rows = rows.into_iter().map(|row| measure(section, row));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let table = Table(section, &rows);
        writeln!(out, "## {}\n\n{table}", section.title)?;
        if options.update {
            page::replace(section.name, &table.to_string())?;
        }
        all.extend(rows);
    }
    let machine = host::describe()?;
    writeln!(out, "{machine}")?;
    if options.update {
        page::replace("machine", &machine)?;
        page::draw(&all)?;
    }

    let failures = all.iter().flat_map(Measured::failures).count();
    ensure!(
        failures == 0,
        "{failures} entries failed: see under the tables"
    );
    Ok(())
}

impl Options {
    fn select(&self, mut rows: Vec<Row>) -> Vec<Row> {
        for row in &mut rows {
            row.rounds = self.rounds.map_or(row.rounds, Into::into);
            row.entries.retain(|entry| {
                let label = format!("{} / {}", row.name, entry.name).to_lowercase();
                self.filters.is_empty() || self.filters.iter().any(|text| label.contains(text))
            });
        }
        rows.retain(|row| !row.entries.is_empty());
        rows
    }
}

fn measure(section: &Section, row: Row) -> Result<Measured> {
    let program = env::current_exe()?;
    let mut series: Vec<Result<Vec<Reading>>> = row.entries.iter().map(|_| Ok(vec![])).collect();
    for _ in 0..row.rounds {
        for (entry, series) in row.entries.iter().zip(&mut series) {
            let Ok(readings) = series else { continue };
            match reading(&mut worker(&program, section.name, &row.name, &entry.name)) {
                Ok(reading) => readings.push(reading),
                Err(error) => *series = Err(error),
            }
        }
    }
    let readings = series
        .into_iter()
        .map(|series| Ok(summarise(series?, row.summary)));
    let readings = readings.collect();
    Ok(Measured::new(row, readings))
}

fn summarise(mut readings: Vec<Reading>, summary: Summary) -> Reading {
    readings.sort_by(|a, b| a.value.total_cmp(&b.value));
    match summary {
        Summary::Least => readings.swap_remove(0),
        Summary::Median => readings.swap_remove(readings.len() / 2),
        Summary::Mean => Reading {
            value: readings.iter().map(|one| one.value).sum::<f64>() / readings.len() as f64,
            remarks: Vec::new(),
        },
    }
}

/// The command that has `program`, a build of this benchmark, take one measurement.
fn worker(program: &Path, section: &str, row: &str, entry: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["--worker", section, row, entry]);
    for (name, _) in env::vars_os() {
        if name.to_string_lossy().starts_with("COUNTERS_") {
            command.env_remove(name);
        }
    }
    // An error goes into the table.
    command.env("RUST_LIB_BACKTRACE", "0");
    // Otherwise hotpath listens on a port.
    command.env("HOTPATH_METRICS_SERVER_OFF", "1");
    command
}

/// Runs a program that prints remarks, and then a value on its last line.
fn reading(command: &mut Command) -> Result<Reading> {
    let output = host::output(command)?;
    let mut lines = output.lines();
    let value = lines.next_back().context("the worker printed nothing")?;
    Ok(Reading {
        value: value.parse()?,
        remarks: lines.map(String::from).collect(),
    })
}

fn work(section: &Section, row: &str, entry: &str) -> Result<()> {
    let Some(found) = (section.rows)().into_iter().find(|found| found.name == row) else {
        bail!("{} has no row {row:?}", section.name);
    };
    let Some(found) = found.entries.into_iter().find(|found| found.name == entry) else {
        bail!("{row:?} has no contender {entry:?}");
    };
    let value = (found.measure)()?;
    Ok(writeln!(io::stdout(), "{value}")?)
}
