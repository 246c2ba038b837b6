//! Judges what was measured, and prints it as Markdown.

use std::fmt::{self, Display};

use anyhow::Result;

use crate::plan::{Class, FLOOR_MARGIN, Row, Section, Target, Unit};

/// What one worker printed.
pub struct Reading {
    pub value: f64,
    pub remarks: Vec<String>,
}

/// A row, with one reading for each of its entries.
pub struct Measured {
    pub row: Row,
    readings: Vec<Result<Reading>>,
}

/// One contender's result, less the row's baseline.
#[derive(Clone, Copy)]
pub struct Score<'a> {
    pub name: &'a str,
    pub class: Class,
    pub value: f64,
}

impl Measured {
    pub fn new(row: Row, readings: Vec<Result<Reading>>) -> Self {
        Self { row, readings }
    }

    pub fn failures(&self) -> impl Iterator<Item = (&str, &anyhow::Error)> {
        (self.row.entries.iter().zip(&self.readings))
            .filter_map(|(entry, reading)| Some((&*entry.name, reading.as_ref().err()?)))
    }

    /// Lowest first.
    pub fn scores(&self) -> Vec<Score<'_>> {
        let mut scores: Vec<_> = (self.row.entries.iter().zip(&self.readings))
            .filter_map(|(entry, reading)| {
                Some(Score {
                    name: &entry.name,
                    class: entry.class,
                    value: reading.as_ref().ok()?.value,
                })
            })
            .collect();
        let is_baseline = |score: &Score| score.class == Class::Baseline;
        if let Some(baseline) = scores.iter().copied().find(is_baseline) {
            for score in scores.iter_mut().filter(|score| !is_baseline(score)) {
                score.value = (score.value - baseline.value).max(0.0);
            }
        }
        scores.sort_by(|a, b| a.value.total_cmp(&b.value));
        scores
    }

    pub fn best(&self, class: Class) -> Option<Score<'_>> {
        self.scores().into_iter().find(|score| score.class == class)
    }

    /// How many times as much the best of a class costs as we do, unless ours is lost in the noise
    /// of the baseline.
    pub fn lead_over(&self, class: Class) -> Option<f64> {
        Some(self.best(class)?.value / self.best(Class::Ours)?.value)
            .filter(|lead| lead.is_finite())
    }

    /// `None` if an entry that the target needs was filtered out, or if any entry failed.
    fn meets(&self, target: Target) -> Option<bool> {
        if self.failures().next().is_some() {
            return None;
        }
        let ours = self.best(Class::Ours)?.value;
        let within = |factor| Some(ours <= self.best(Class::Floor)?.value * factor);
        match target {
            // Judged as printed, so that a tie is not decided by noise that the table hides.
            Target::Beat(times) => Some(self.lead_over(Class::Peer)? >= times - 0.005),
            Target::AtFloor => within(FLOOR_MARGIN),
            Target::BeatOrFloor(times) => {
                Some(self.meets(Target::Beat(times))? || self.meets(Target::AtFloor)?)
            }
            Target::Overhead(percent) => within(1.0 + percent / 100.0),
            Target::AtMost(limit) => Some(ours <= limit),
            Target::AtLeast(limit) => Some(ours >= limit),
        }
    }

    fn cells(&self) -> [String; 6] {
        let unit = self.row.unit;
        let (ours, peer) = (self.best(Class::Ours), self.best(Class::Peer));
        let named = |score: Score| format!("{} {}", score.name, Quantity(score.value, unit));
        let others = self
            .scores()
            .into_iter()
            .filter(|score| !([ours, peer].iter().flatten()).any(|shown| shown.name == score.name));
        let others = others.map(|score| match score.class {
            Class::Aside => format!("({})", named(score)),
            _ => named(score),
        });
        let targets = self.row.targets.iter().map(|&target| {
            let verdict = match self.meets(target) {
                Some(true) => "met",
                Some(false) => "**missed**",
                None => "not judged",
            };
            format!("{}: {verdict}", self.describe(target))
        });
        let lead = self.lead_over(Class::Peer);
        [
            self.row.name.clone(),
            ours.map_or_else(String::new, |ours| Quantity(ours.value, unit).to_string()),
            peer.map(named).unwrap_or_default(),
            lead.map_or_else(String::new, |lead| format!("{}x", Rounded(lead))),
            targets.collect::<Vec<_>>().join("; "),
            others.collect::<Vec<_>>().join(", "),
        ]
    }

    fn describe(&self, target: Target) -> String {
        let over_floor = |percent: f64| {
            let actual = self.lead_over(Class::Floor);
            let actual = actual.map(|lead| format!(" ({:+.1}%)", 100.0 / lead - 100.0));
            format!("floor + {percent}%{}", actual.unwrap_or_default())
        };
        match target {
            Target::Beat(times) => format!("{times}x"),
            Target::AtFloor => over_floor((FLOOR_MARGIN - 1.0) * 100.0),
            Target::BeatOrFloor(times) => format!("{times}x or {}", self.describe(Target::AtFloor)),
            Target::Overhead(percent) => over_floor(percent),
            Target::AtMost(limit) => format!("≤ {}", Quantity(limit, self.row.unit)),
            Target::AtLeast(limit) => format!("≥ {}", Quantity(limit, self.row.unit)),
        }
    }
}

/// A section's table and notes.
pub struct Table<'a>(pub &'a Section, pub &'a [Measured]);

impl Display for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const HEADINGS: [&str; 6] = ["", "counters", "Best peer", "Ratio", "Target", "Others"];
        const RULES: [&str; 6] = ["---", "--:", "--:", "--:", "---", "---"];
        let Self(section, rows) = *self;
        let cells: Vec<_> = rows.iter().map(Measured::cells).collect();
        let used = |column: &usize| cells.iter().any(|row| !row[*column].is_empty());
        let columns: Vec<_> = (0..HEADINGS.len()).filter(used).collect();

        let head = [HEADINGS, RULES].map(|line| line.map(String::from));
        for line in head.iter().chain(&cells) {
            for &column in &columns {
                write!(f, "| {} ", line[column])?;
            }
            writeln!(f, "|")?;
        }
        writeln!(f)?;
        for note in section.notes {
            writeln!(f, "- {note}")?;
        }
        for measured in rows {
            let row = &measured.row.name;
            for remark in measured
                .readings
                .iter()
                .flatten()
                .flat_map(|one| &one.remarks)
            {
                writeln!(f, "- {row}: {remark}")?;
            }
            for (name, error) in measured.failures() {
                writeln!(f, "- **FAILED** {row} / {name}: {error:#}")?;
            }
        }
        Ok(())
    }
}

/// A number to three digits or so.
pub struct Rounded(pub f64);

impl Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = match self.0 {
            value if value.fract() == 0.0 => 0,
            ..10.0 => 2,
            ..100.0 => 1,
            _ => 0,
        };
        write!(f, "{:.decimals$}", self.0)
    }
}

/// A number, scaled to fit its unit.
pub struct Quantity(pub f64, pub Unit);

impl Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(mut value, unit) = *self;
        let (step, [mut name, larger @ ..]) = match unit {
            Unit::Nanoseconds => (1000.0, ["ns", "µs", "ms", "s"]),
            Unit::Bytes => (1024.0, ["B", "KiB", "MiB", "GiB"]),
            Unit::Percent => return write!(f, "{}%", Rounded(value)),
            Unit::Count(name) => return write!(f, "{} {name}", Rounded(value)),
        };
        for next in larger {
            if value >= step {
                (value, name) = (value / step, next);
            }
        }
        write!(f, "{} {name}", Rounded(value))
    }
}
