//! What a timer reads as.

use std::time::Duration;

use super::Tally;

/// The calls of a timer, and the time that they took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimerStats {
    /// Finished scopes.
    pub calls: u64,
    /// Time outside nested scopes, that of open scopes so far included.
    pub self_time: Duration,
    /// Time with nested scopes. Under recursion, each instant counts once.
    pub total_time: Duration,
    /// Scopes that were still open.
    pub open: u64,
    /// The errors of the times, if they were sampled and not measured.
    pub estimate: Option<Estimate>,
    /// Whether the true total may be larger, because the call tree reached its cap.
    pub total_is_lower_bound: bool,
}

/// How far sampled times may be off: half the width of a 95% interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Estimate {
    /// The error of the self time.
    pub self_error: Duration,
    /// The error of the total time.
    pub total_error: Duration,
}

impl Estimate {
    fn zip(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        let each = |a, b| Duration::from_nanos(combine(nanos(a), nanos(b)));
        Self {
            self_error: each(self.self_error, other.self_error),
            total_error: each(self.total_error, other.total_error),
        }
    }
}

impl Tally for TimerStats {
    fn add(&mut self, other: &Self) {
        let sum = |a, b| Duration::from_nanos(nanos(a).saturating_add(nanos(b)));
        self.calls.add(&other.calls);
        self.self_time = sum(self.self_time, other.self_time);
        self.total_time = sum(self.total_time, other.total_time);
        self.open.add(&other.open);
        self.estimate = match (self.estimate, other.estimate) {
            (Some(ours), Some(theirs)) => Some(ours.zip(theirs, error_of_sum)),
            (ours, theirs) => ours.or(theirs),
        };
        self.total_is_lower_bound |= other.total_is_lower_bound;
    }

    fn since(&self, earlier: &Self) -> Self {
        let change = Self {
            calls: self.calls.since(&earlier.calls),
            self_time: self.self_time.saturating_sub(earlier.self_time),
            total_time: self.total_time.saturating_sub(earlier.total_time),
            open: self.open,
            ..Self::default()
        };
        if change.is_zero() {
            return change;
        }
        let estimate = match (self.estimate, earlier.estimate) {
            // Nothing was sampled in between.
            (now, before) if now == before => None,
            (Some(now), Some(before)) => Some(now.zip(before, error_of_change)),
            (now, _) => now,
        };
        Self {
            estimate,
            total_is_lower_bound: self.total_is_lower_bound,
            ..change
        }
    }
}

/// A duration in nanoseconds, saturating after 584 years.
pub(crate) fn nanos(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}

/// Independent errors add in quadrature.
pub(super) fn error_of_sum(a: u64, b: u64) -> u64 {
    root(square(a).saturating_add(square(b)))
}

/// The error of the samples taken between two readings. An error that shrank means that the
/// estimate was revised, and then all of the later one applies.
pub(super) fn error_of_change(now: u64, before: u64) -> u64 {
    square(now).checked_sub(square(before)).map_or(now, root)
}

fn square(value: u64) -> u128 {
    u128::from(value).pow(2)
}

fn root(square: u128) -> u64 {
    square.isqrt() as u64
}
