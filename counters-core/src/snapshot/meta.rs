//! How a row was declared.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a row measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A sum that only grows.
    Counter,
    /// Calls, and the time that they took.
    Timer,
    /// A level that goes up and down.
    Gauge,
    /// A distribution of values.
    Histogram,
    /// One sum of counters divided by another.
    Ratio,
}

impl Kind {
    pub(crate) const ALL: [Self; 5] = [
        Self::Counter,
        Self::Timer,
        Self::Gauge,
        Self::Histogram,
        Self::Ratio,
    ];
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Counter => "counter",
            Self::Timer => "timer",
            Self::Gauge => "gauge",
            Self::Histogram => "histogram",
            Self::Ratio => "ratio",
        })
    }
}

/// Which row of a thread-specific entry a thread records to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The `.main` row: by default, the process's main thread.
    Main,
    /// The `.background` row: by default, every other thread.
    Background,
}

impl Role {
    /// What ends the name and the path of this role's row.
    pub(crate) const fn suffix(self) -> &'static str {
        match self {
            Self::Main => ".main",
            Self::Background => ".background",
        }
    }
}

/// Where a row was declared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The source file, as the compiler named it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// The two sides of a ratio, as paths or names of counters or groups. `total(path)` means the
/// group, even if a counter has that path too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operands {
    /// The terms of the numerator.
    pub of: Vec<String>,
    /// The terms of the denominator.
    pub to: Vec<String>,
}

/// How a row was declared.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Meta {
    /// What it measures.
    pub kind: Kind,
    /// The name as declared, which another row may share. See [`Row::name`](super::Row::name).
    pub name: String,
    /// The name behind its module path. It is unique within a kind, and identifies the row
    /// across snapshots. For a name spelled as a literal, it is that name.
    pub path: String,
    /// The doc comment, or empty.
    pub help: String,
    /// The unit, such as `bytes`, or empty.
    pub unit: String,
    /// The role, for a row of a thread-specific entry.
    pub role: Option<Role>,
    /// Whether it records only while detail is on.
    pub detail: bool,
    /// Whether it is the high-water mark of a gauge.
    pub peak: bool,
    /// False for a detail row that was never switched on.
    pub enabled: bool,
    /// Whether it is a timer that runs even while timing is off.
    pub always: bool,
    /// Where it was declared.
    pub location: Option<Location>,
    /// What it divides, for a ratio.
    pub ratio: Option<Operands>,
}

impl Meta {
    /// A row with a literal name and no options.
    pub(crate) fn new(kind: Kind, name: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            path: name.to_owned(),
            help: String::new(),
            unit: String::new(),
            role: None,
            detail: false,
            peak: false,
            enabled: true,
            always: false,
            location: None,
            ratio: None,
        }
    }
}
