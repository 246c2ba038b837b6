//! What a section asks to have measured, and how it is judged.

use anyhow::Result;

use crate::profilers::{Bare, Workload, self_timers};

/// One table.
pub struct Section {
    pub name: &'static str,
    pub title: &'static str,
    /// Builds the programs that the rows run.
    pub build: fn() -> Result<()>,
    /// Must be cheap: each worker calls it to find its one entry.
    pub rows: fn() -> Vec<Row>,
    /// Where the comparison is uneven.
    pub notes: &'static [&'static str],
}

/// One operation, and all who compete at it.
pub struct Row {
    pub name: String,
    pub unit: Unit,
    pub targets: Vec<Target>,
    pub entries: Vec<Entry>,
    pub rounds: usize,
    pub summary: Summary,
    /// Its title in the chart, if it is drawn there.
    pub headline: Option<String>,
}

/// How an entry's rounds become one figure.
#[derive(Clone, Copy)]
pub enum Summary {
    Median,
    Mean,
    /// For times, which noise only ever adds to.
    Least,
}

impl Row {
    pub fn new(name: impl Into<String>, unit: Unit) -> Self {
        Self {
            name: name.into(),
            unit,
            targets: Vec::new(),
            entries: Vec::new(),
            rounds: 7,
            summary: match unit {
                Unit::Nanoseconds => Summary::Least,
                _ => Summary::Median,
            },
            headline: None,
        }
    }

    pub fn target(mut self, target: Target) -> Self {
        self.targets.push(target);
        self
    }

    pub fn rounds(self, rounds: usize) -> Self {
        Self { rounds, ..self }
    }

    pub fn summary(self, summary: Summary) -> Self {
        Self { summary, ..self }
    }

    pub fn headline(mut self, title: impl Into<String>) -> Self {
        self.headline = Some(title.into());
        self
    }

    pub fn entry(
        mut self,
        class: Class,
        name: impl Into<String>,
        measure: impl FnOnce() -> Result<f64> + 'static,
    ) -> Self {
        self.entries.push(Entry {
            name: name.into(),
            class,
            measure: Box::new(measure),
        });
        self
    }

    pub fn ours(self, measure: impl FnOnce() -> Result<f64> + 'static) -> Self {
        self.entry(Class::Ours, "counters", measure)
    }

    pub fn peer(self, name: &str, measure: impl FnOnce() -> Result<f64> + 'static) -> Self {
        self.entry(Class::Peer, name, measure)
    }

    pub fn floor(self, name: &str, measure: impl FnOnce() -> Result<f64> + 'static) -> Self {
        self.entry(Class::Floor, name, measure)
    }

    pub fn aside(self, name: &str, measure: impl FnOnce() -> Result<f64> + 'static) -> Self {
        self.entry(Class::Aside, name, measure)
    }

    /// Adds the peers that give self time.
    pub fn profilers(self, work: impl Workload) -> Self {
        (self_timers().into_iter())
            .fold(self, |row, (name, cost)| row.peer(name, move || cost(work)))
    }

    /// Adds the work with no profiler.
    pub fn bare(self, class: Class, work: impl Workload) -> Self {
        self.entry(class, "no scopes", move || work.cost(Bare))
    }
}

/// One contender at one operation.
pub struct Entry {
    pub name: String,
    pub class: Class,
    /// Runs in a fresh process, and fails if the contender's totals are wrong. What it prints goes
    /// under the table.
    pub measure: Box<dyn FnOnce() -> Result<f64>>,
}

/// The part that an entry plays in its row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Ours,
    /// Does the same job. The best of these is the one to beat.
    Peer,
    /// The least that the job can cost.
    Floor,
    /// The work without any recording, which is taken off all the others.
    Baseline,
    /// Shown, but does a different job.
    Aside,
}

#[derive(Clone, Copy)]
pub enum Unit {
    Nanoseconds,
    Bytes,
    Percent,
    /// A number of these.
    Count(&'static str),
}

/// How much dearer than a floor still counts as being at it.
pub const FLOOR_MARGIN: f64 = 1.25;

#[derive(Clone, Copy)]
pub enum Target {
    /// The best peer costs at least this many times as much.
    Beat(f64),
    /// Within [`FLOOR_MARGIN`] of the floor.
    AtFloor,
    /// Either of the above.
    BeatOrFloor(f64),
    /// At most this many percent above the floor.
    Overhead(f64),
    AtMost(f64),
    AtLeast(f64),
}
