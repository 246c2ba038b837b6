//! One cell of a table: its words, and the value that it sorts by.

use std::time::Duration;

use counters_core::Snapshot;
use counters_core::render::units;
use serde::Serialize;

use super::page::Text;
use crate::measure::Number;

#[derive(Default, Serialize)]
pub(super) struct Cell {
    #[serde(skip_serializing_if = "Text::is_empty")]
    text: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
    /// The unit of `value`, if `text` rounds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<Text>,
    /// An error, or another qualifier.
    #[serde(skip_serializing_if = "Text::is_empty")]
    aside: Text,
    #[serde(flatten)]
    picture: Option<Picture>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Value {
    /// In decimal, because a browser rounds a JSON number above 2^53.
    Whole(String),
    Real(f64),
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Picture {
    /// A bar, from 0 to 1.
    Bar(f32),
    /// A bar to either side of a middle line, from -1 to 1.
    Swing(f32),
    /// Columns, each from 0 to 100.
    Columns(Vec<u8>),
}

impl Cell {
    pub(super) fn words(text: impl Into<Text>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// `text`, which stands for `number` in `unit`.
    pub(super) fn worded(text: impl Into<Text>, number: Number, unit: &str) -> Self {
        let (value, is_rounded) = match number {
            Number::Whole(whole) => (
                Value::Whole(whole.to_string()),
                matches!(unit, "ns" | "bytes"),
            ),
            Number::Real(real) => (Value::Real(real), false),
        };
        Self {
            value: Some(value),
            unit: is_rounded.then(|| unit.into()),
            ..Self::words(text)
        }
    }

    pub(super) fn number(number: Number, unit: &str) -> Self {
        Self::worded(number.show(unit), number, unit)
    }

    pub(super) fn amount(value: impl Into<i128>, unit: &str) -> Self {
        Self::marked("", value, unit)
    }

    /// An amount behind `mark`, such as `≥`.
    pub(super) fn marked(mark: &str, value: impl Into<i128>, unit: &str) -> Self {
        let number = Number::Whole(value.into());
        Self::worded([mark, &number.show(unit)].concat(), number, unit)
    }

    /// A percentage with its bar, or nothing.
    pub(super) fn share(share: Option<f64>) -> Self {
        share.map_or_else(Self::default, |share| {
            Self::worded(units::percent(share), Number::Real(share), "")
                .picturing(Picture::Bar(share.min(1.0) as f32))
        })
    }

    pub(super) fn beside(mut self, aside: impl Into<Text>) -> Self {
        self.aside = aside.into();
        self
    }

    pub(super) fn picturing(mut self, picture: Picture) -> Self {
        self.picture = Some(picture);
        self
    }
}

/// Makes the cells of a snapshot's times.
#[derive(Clone, Copy)]
pub(super) struct Times {
    has_clock: bool,
    timed: Duration,
}

impl Times {
    pub(super) fn of(snapshot: &Snapshot) -> Self {
        Self {
            has_clock: snapshot.conditions().has_clock,
            timed: snapshot.timed(),
        }
    }

    /// A time behind `mark`. With an error, it is an estimate.
    pub(super) fn cell(self, mark: &str, time: Duration, error: Option<Duration>) -> Cell {
        let ns = time.as_nanos() as i128;
        match error {
            _ if !self.has_clock => Cell::words("n/a"),
            Some(error) => {
                Cell::marked(&format!("{mark}~"), ns, "ns").beside(units::error(time, error))
            }
            None => Cell::marked(mark, ns, "ns"),
        }
    }

    /// A self time as a share of all.
    pub(super) fn share(self, time: Duration) -> Cell {
        Cell::share((!self.timed.is_zero()).then(|| time.div_duration_f64(self.timed)))
    }
}
