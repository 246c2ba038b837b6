//! What the iterators of a snapshot give.

use super::{Histogram, Keys, Kind, Meta, Tally, TimerStats};

/// A row's value, with all else that the snapshot knows of the row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Row<'a, V = Option<Value<'a>>> {
    /// The declared name, or the path if two rows of this kind share that name.
    pub name: &'a str,
    /// The value.
    pub value: V,
    /// How it was declared: help, unit, source location and options.
    pub meta: &'a Meta,
    /// Its breakdown, if it was recorded with keys.
    pub keys: Option<&'a Keys>,
    /// For a timer that keeps one, the distribution of its calls in nanoseconds.
    pub distribution: Option<&'a Histogram>,
    /// Whether, in a capture, it includes what other threads added at its fixed address.
    pub process_wide: bool,
}

impl<'a, V> Row<'a, V> {
    pub(super) fn with<W>(self, value: W) -> Row<'a, W> {
        let Self {
            name,
            meta,
            keys,
            distribution,
            process_wide,
            ..
        } = self;
        Row {
            name,
            value,
            meta,
            keys,
            distribution,
            process_wide,
        }
    }
}

/// The value of a row of any kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// A counter's sum.
    Counter(u64),
    /// A timer's calls and times.
    Timer(TimerStats),
    /// A gauge's level, or its peak.
    Gauge(i64),
    /// A histogram's distribution.
    Histogram(&'a Histogram),
    /// A ratio's quotient.
    Ratio(f64),
}

impl Value<'_> {
    /// Whether it is what a row reads as before anything is recorded.
    pub fn is_zero(&self) -> bool {
        match self {
            Self::Counter(sum) => sum.is_zero(),
            Self::Timer(stats) => stats.is_zero(),
            Self::Gauge(level) => level.is_zero(),
            Self::Histogram(values) => values.is_zero(),
            // Before anything is recorded, a ratio has no value at all.
            Self::Ratio(_) => false,
        }
    }
}

/// The rows of one enum, or of one nested variant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Group<'a> {
    /// The enum's prefix, or its path if that is empty or shared with another of this kind.
    pub name: &'a str,
    /// The kind of its rows.
    pub kind: Kind,
    /// Its total, as [`Snapshot::total`](super::Snapshot::total) gives it.
    pub total: Option<u64>,
    /// Its rows, by name.
    pub rows: Vec<Row<'a>>,
}
