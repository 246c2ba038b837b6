//! What a distribution reads as.

use std::ops::RangeInclusive;

use super::{Tally, bucket};

/// A distribution of `u64` values: exact count, sum and extremes, and quantiles within 1%.
///
/// After `since` or `reset`, and in a capture, the extremes too are within 1%. So is the sum, if
/// it was read or reset while another thread was recording.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Histogram {
    /// (bucket, count): ascending, and never zero.
    pub(super) buckets: Vec<(u16, u64)>,
    sum: u128,
    min: u64,
    max: u64,
}

impl Histogram {
    pub(crate) const EMPTY: Self = Self {
        buckets: Vec::new(),
        sum: 0,
        min: 0,
        max: 0,
    };

    /// `buckets` are ascending and not zero. A reader that races with a writer may see extremes
    /// and a sum that those cannot have, which are moved to the nearest that they can.
    pub(crate) fn from_parts(buckets: Vec<(u16, u64)>, sum: u128, min: u64, max: u64) -> Self {
        let (Some(first), Some(last)) = (buckets.first(), buckets.last()) else {
            return Self::EMPTY;
        };
        let within = |value: u64, index: u16| {
            let (low, high) = bucket::bounds(index.into());
            value.clamp(low, high)
        };
        let (min, max) = (within(min, first.0), within(max, last.0));
        let mut histogram = Self {
            buckets,
            sum,
            min: min.min(max),
            max: min.max(max),
        };
        let least = histogram.sum_if_all_at(RangeInclusive::start);
        histogram.sum = sum.clamp(least, histogram.sum_if_all_at(RangeInclusive::end));
        histogram
    }

    /// What the sum would be with every value at one edge of its bucket.
    fn sum_if_all_at(&self, edge: fn(&RangeInclusive<u64>) -> &u64) -> u128 {
        self.buckets().fold(0, |sum, (values, count)| {
            let value = *edge(&values).clamp(&self.min, &self.max);
            sum.saturating_add(u128::from(value) * u128::from(count))
        })
    }

    /// How many values were recorded.
    pub fn count(&self) -> u64 {
        self.buckets
            .iter()
            .fold(0, |count, bucket| count.saturating_add(bucket.1))
    }

    /// The sum of the values.
    pub fn sum(&self) -> u128 {
        self.sum
    }

    /// The least value, if there is any.
    pub fn min(&self) -> Option<u64> {
        (!self.buckets.is_empty()).then_some(self.min)
    }

    /// The greatest value, if there is any.
    pub fn max(&self) -> Option<u64> {
        (!self.buckets.is_empty()).then_some(self.max)
    }

    /// The mean, if there is any value.
    pub fn mean(&self) -> Option<f64> {
        (!self.buckets.is_empty()).then(|| self.sum as f64 / self.count() as f64)
    }

    /// The least value that the share `q` of all values does not exceed: 0.5 gives the median.
    ///
    /// `None` if there are no values, or if `q` is not within `0.0..=1.0`.
    pub fn quantile(&self, q: f64) -> Option<u64> {
        if !(0.0..=1.0).contains(&q) {
            return None;
        }
        let count = self.count();
        // 0.07 * 100.0 is a little over 7, which must not round up to the next rank.
        let rank = (q * count as f64 * (1.0 - f64::EPSILON)).ceil() as u64;
        if rank <= 1 {
            return self.min();
        }
        if rank >= count || q == 1.0 {
            return self.max();
        }
        let mut seen = 0;
        let (values, _) = self.buckets().find(|(_, count)| {
            seen.add(count);
            seen >= rank
        })?;
        Some(
            values
                .start()
                .midpoint(*values.end())
                .clamp(self.min, self.max),
        )
    }

    /// The buckets that hold values, ascending, each with its count.
    pub fn buckets(&self) -> impl Iterator<Item = (RangeInclusive<u64>, u64)> {
        self.buckets.iter().map(|&(index, count)| {
            let (low, high) = bucket::bounds(index.into());
            (low..=high, count)
        })
    }
}

impl Tally for Histogram {
    fn add(&mut self, other: &Self) {
        let Some(min) = self.min().into_iter().chain(other.min()).min() else {
            return;
        };
        self.buckets.extend(&other.buckets);
        self.buckets.sort_by_key(|bucket| bucket.0);
        self.buckets.dedup_by(|repeat, first| {
            let same = repeat.0 == first.0;
            if same {
                first.1.add(&repeat.1);
            }
            same
        });
        self.sum = self.sum.saturating_add(other.sum);
        self.min = min;
        self.max = self.max.max(other.max);
    }

    fn since(&self, earlier: &Self) -> Self {
        let change = |&(index, now): &(u16, u64)| {
            let before = earlier
                .buckets
                .binary_search_by_key(&index, |bucket| bucket.0);
            let change = now.since(&before.map_or(0, |at| earlier.buckets[at].1));
            (change > 0).then_some((index, change))
        };
        let buckets = self.buckets.iter().filter_map(change).collect();
        let mut change = Self::from_parts(
            buckets,
            self.sum.saturating_sub(earlier.sum),
            self.min,
            self.max,
        );
        // An extreme from before is gone. The middle of the outer bucket is within 1% of the new one.
        let middle = |value| {
            let (low, high) = bucket::bounds(bucket::index(value));
            low.midpoint(high).clamp(self.min, self.max)
        };
        if !change.buckets.is_empty() && !earlier.buckets.is_empty() {
            let min = if self.min < earlier.min {
                change.min
            } else {
                middle(change.min)
            };
            let max = if self.max > earlier.max {
                change.max
            } else {
                middle(change.max)
            };
            (change.min, change.max) = (min.min(max), min.max(max));
        }
        change
    }
}
