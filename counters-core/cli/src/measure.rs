//! The single numbers that comparisons and budgets are about, and their statistics over runs.

use std::cmp::Ordering;
use std::fmt;
use std::time::Duration;

use counters_core::render::units;
use counters_core::snapshot::{KeyStats, Meta, Row, Value};
use counters_core::{Histogram, Kind, Snapshot, Timing};
use serde::Deserialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// A number that keeps every digit while it is whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    /// An integer.
    Whole(i128),
    /// A mean or a ratio.
    Real(f64),
}

impl Number {
    /// Zero.
    pub(crate) const ZERO: Self = Self::Whole(0);

    /// The nearest float.
    pub(crate) fn as_f64(self) -> f64 {
        match self {
            Self::Whole(value) => value as f64,
            Self::Real(value) => value,
        }
    }

    /// `self - other`.
    #[must_use]
    pub(crate) fn minus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => Self::Whole(a.saturating_sub(b)),
            _ => Self::Real(self.as_f64() - other.as_f64()),
        }
    }

    /// How it compares with zero.
    pub(crate) fn sign(self) -> Ordering {
        self.as_f64().partial_cmp(&0.0).unwrap_or(Ordering::Equal)
    }

    /// As people read it, in `unit`: `1,234` or `1.50 MiB`.
    pub(crate) fn show(self, unit: &str) -> String {
        units::joined(match self {
            Self::Whole(value) => units::amount(value, unit),
            Self::Real(value) => units::scaled(value, unit),
        })
    }

    /// Like [`show`](Self::show), with a `+` before an increase.
    pub(crate) fn show_signed(self, unit: &str) -> String {
        format!(
            "{}{}",
            if self.sign().is_gt() { "+" } else { "" },
            self.show(unit)
        )
    }
}

/// One of the numbers that a row has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Measure {
    /// A timer's self time.
    #[serde(rename = "self")]
    SelfTime,
    /// A timer's total time.
    #[serde(rename = "total")]
    TotalTime,
    /// A timer's calls.
    Calls,
    /// The value of a counter, a gauge or a ratio.
    Value,
    /// How many values a distribution has.
    Count,
    /// Their sum.
    Sum,
    /// Their mean.
    Mean,
    /// The least of them.
    Min,
    /// Their median.
    P50,
    /// Their 90th percentile.
    P90,
    /// Their 99th percentile.
    P99,
    /// Their 99.9th percentile.
    P999,
    /// The greatest of them.
    Max,
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SelfTime => f.write_str("self"),
            Self::TotalTime => f.write_str("total"),
            other => f.write_str(&format!("{other:?}").to_lowercase()),
        }
    }
}

impl Measure {
    /// The unit of this measure of a row.
    pub(crate) fn unit(self, meta: &Meta) -> &str {
        match (self, meta.kind) {
            (Self::Calls | Self::Count, _) => "",
            (_, Kind::Timer) => "ns",
            _ => &meta.unit,
        }
    }

    /// Whether a row of `kind` can have it.
    pub(crate) fn applies_to(self, kind: Kind) -> bool {
        match self {
            Self::Value => matches!(kind, Kind::Counter | Kind::Gauge | Kind::Ratio),
            Self::SelfTime | Self::TotalTime | Self::Calls => kind == Kind::Timer,
            _ => matches!(kind, Kind::Timer | Kind::Histogram),
        }
    }

    /// Whether it is 0 in a run that lacks the row, and not undefined.
    pub(crate) fn is_a_sum(self, kind: Kind) -> bool {
        match self {
            Self::Value => kind == Kind::Counter,
            Self::SelfTime | Self::TotalTime | Self::Calls | Self::Count | Self::Sum => true,
            _ => false,
        }
    }

    /// This measure of a value; `distribution` is that of a timer's calls.
    pub(crate) fn read(
        self,
        value: Value<'_>,
        distribution: Option<&Histogram>,
    ) -> Option<Reading> {
        let time = |time: Duration, error: Option<Duration>| Reading {
            value: Number::Whole(time.as_nanos() as i128),
            error: error.map_or(0.0, |error| error.as_nanos() as f64),
        };
        Some(match (self, value) {
            (Self::Value, Value::Counter(sum)) => Reading::whole(sum),
            (Self::Value, Value::Gauge(level)) => Reading::whole(level),
            (Self::Value, Value::Ratio(ratio)) => Reading::exact(Number::Real(ratio)),
            (Self::Calls, Value::Timer(t)) => Reading::whole(t.calls),
            (Self::SelfTime, Value::Timer(t)) => {
                time(t.self_time, t.estimate.map(|e| e.self_error))
            }
            (Self::TotalTime, Value::Timer(t)) => {
                time(t.total_time, t.estimate.map(|e| e.total_error))
            }
            (_, Value::Timer(_)) => self.of_distribution(distribution?)?,
            (_, Value::Histogram(values)) => self.of_distribution(values)?,
            _ => return None,
        })
    }

    /// This measure of one key. `error` is how much more the key may have had.
    pub(crate) fn of_key(self, stats: &KeyStats, error: u64) -> Reading {
        let amount = match self {
            Self::SelfTime => stats.self_ns,
            Self::TotalTime => stats.total_ns,
            _ => stats.count,
        };
        Reading {
            error: error as f64,
            ..Reading::whole(amount)
        }
    }

    fn of_distribution(self, values: &Histogram) -> Option<Reading> {
        let quantile = |q| values.quantile(q).map(Reading::whole);
        match self {
            Self::Count => Some(Reading::whole(values.count())),
            Self::Sum => Some(Reading::whole(values.sum().try_into().unwrap_or(i128::MAX))),
            Self::Mean => values.mean().map(Number::Real).map(Reading::exact),
            Self::Min => quantile(0.0),
            Self::P50 => quantile(0.5),
            Self::P90 => quantile(0.9),
            Self::P99 => quantile(0.99),
            Self::P999 => quantile(0.999),
            Self::Max => quantile(1.0),
            Self::SelfTime | Self::TotalTime | Self::Calls | Self::Value => None,
        }
    }
}

/// Why a row's zero means nothing, and what to do about that. `None` if it was being recorded.
pub(crate) fn why_unrecorded(snapshot: &Snapshot, row: &Row<'_>) -> Option<&'static str> {
    let timing_off = snapshot.conditions().timing == Timing::Off;
    match row.value {
        None if !row.meta.enabled => Some("it is a detail entry: run with COUNTERS_DETAIL=1"),
        Some(value @ Value::Timer(_)) if timing_off && !row.meta.always && value.is_zero() => {
            Some("timers were off: call counters_core::init(), and leave COUNTERS_TIMING unset")
        }
        _ => None,
    }
}

/// A measure in one run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub(crate) value: Number,
    /// Half the width of its 95% interval if it is an estimate, else 0.
    pub(crate) error: f64,
}

impl Reading {
    pub(crate) const ZERO: Self = Self::exact(Number::ZERO);

    pub(crate) fn whole(value: impl Into<i128>) -> Self {
        Self::exact(Number::Whole(value.into()))
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        let value = self.value.minus(Number::ZERO.minus(other.value));
        Self {
            value,
            error: self.error.hypot(other.error),
        }
    }

    const fn exact(value: Number) -> Self {
        Self { value, error: 0.0 }
    }
}

/// A measure over one or more runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sample {
    /// The mean.
    pub(crate) mean: Number,
    /// How many runs had it.
    pub(crate) runs: usize,
    /// The largest 95% error of a run in which it was an estimate, else 0.
    pub(crate) error: f64,
    /// The variance between runs; 0 for a single one.
    variance: f64,
}

impl Sample {
    pub(crate) fn of(readings: &[Reading]) -> Option<Self> {
        let (first, n) = (readings.first()?.value, readings.len() as f64);
        // Distances from one of the values stay exact where the values are too large for a float.
        let offsets = || {
            readings
                .iter()
                .map(|reading| reading.value.minus(first).as_f64())
        };
        let offset = offsets().sum::<f64>() / n;
        let mean = match first {
            Number::Whole(first) if offset.fract() == 0.0 => {
                Number::Whole(first.saturating_add(offset as i128))
            }
            _ => Number::Real(first.as_f64() + offset),
        };
        Some(Self {
            mean,
            runs: readings.len(),
            error: readings
                .iter()
                .map(|reading| reading.error)
                .fold(0.0, f64::max),
            variance: offsets().map(|x| (x - offset).powi(2)).sum::<f64>() / (n - 1.0).max(1.0),
        })
    }

    /// The mean as people read it, marked `~` if it is an estimate.
    pub(crate) fn show(&self, unit: &str) -> String {
        format!(
            "{}{}",
            if self.error > 0.0 { "~" } else { "" },
            self.mean.show(unit)
        )
    }
}

/// How far chance alone could move the difference of two samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Uncertainty {
    /// Half the width of the difference's 95% interval.
    pub(crate) margin: f64,
    /// How often chance would give a difference this large. `None` unless runs varied.
    pub(crate) p_value: Option<f64>,
}

impl Uncertainty {
    /// By Welch's t-test. `None` for two single, measured runs, which tell nothing of their noise.
    pub(crate) fn between(old: &Sample, new: &Sample) -> Option<Self> {
        let (m, n) = (old.runs as f64, new.runs as f64);
        let (variance, freedom) = match (old.runs, new.runs) {
            (1, 1) => {
                let margin = old.error.hypot(new.error);
                return (margin > 0.0).then_some(Self {
                    margin,
                    p_value: None,
                });
            }
            // A single run is taken to be as noisy as those on the other side.
            (1, _) | (_, 1) => (
                (old.variance + new.variance) * (1.0 / m + 1.0 / n),
                m + n - 2.0,
            ),
            _ => {
                let (a, b) = (old.variance / m, new.variance / n);
                (
                    a + b,
                    (a + b).powi(2) / (a * a / (m - 1.0) + b * b / (n - 1.0)),
                )
            }
        };
        let Some(t) = StudentsT::new(0.0, 1.0, freedom)
            .ok()
            .filter(|_| variance > 0.0)
        else {
            return Some(Self {
                margin: 0.0,
                p_value: None,
            });
        };
        let (error, difference) = (variance.sqrt(), new.mean.minus(old.mean).as_f64());
        let p_value = Some(2.0 * t.sf(difference.abs() / error));
        Some(Self {
            margin: t.inverse_cdf(0.975) * error,
            p_value,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(values: &[i128]) -> Sample {
        Sample::of(
            &values
                .iter()
                .map(|&value| Reading::whole(value))
                .collect::<Vec<_>>(),
        )
        .unwrap()
    }

    #[test]
    fn margins_follow_the_t_table() {
        let margin = |old, new| {
            Uncertainty::between(&sample(old), &sample(new))
                .unwrap()
                .margin
        };
        // Both variances are 100: t(4) = 2.776, and t(2) = 4.303 against a single run.
        let (old, new) = ([90, 100, 110], [190, 200, 210]);
        assert!((margin(&old, &new) - 2.776 * (200.0_f64 / 3.0).sqrt()).abs() < 0.01);
        assert!((margin(&old, &[5]) - 4.303 * (400.0_f64 / 3.0).sqrt()).abs() < 0.01);
        assert_eq!(margin(&[7, 7], &[8, 8]), 0.0);
    }

    #[test]
    fn means_keep_every_digit() {
        let big = i128::from(u64::MAX);
        assert_eq!(sample(&[big - 4, big]).mean, Number::Whole(big - 2));
    }
}
