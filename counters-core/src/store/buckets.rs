//! One thread's part of a histogram.

use std::sync::atomic::Ordering::{Acquire, Release};

use crate::memory::{AtomicRef, Word, leak_zeros};
use crate::snapshot::{Histogram, bucket};
use crate::sync::atomic::fence;

const COUNTS: usize = 4;
type Words = [Word; COUNTS + bucket::COUNT];

/// One pointer until the first value. There is no count apart from the buckets, so the two cannot
/// disagree.
#[derive(Clone, Default)]
pub(crate) struct Buckets(AtomicRef<Words>);

/// The words before the counts. The minimum is kept inverted, so that all start at zero.
struct Summary<'a> {
    sum_low: &'a Word,
    sum_high: &'a Word,
    not_min: &'a Word,
    max: &'a Word,
}

#[inline(always)]
fn split(words: &Words) -> (Summary<'_>, &[Word; bucket::COUNT]) {
    let [sum_low, sum_high, not_min, max, counts @ ..] = words;
    let summary = Summary {
        sum_low,
        sum_high,
        not_min,
        max,
    };
    (summary, counts)
}

impl Buckets {
    /// Records a value unless that takes more than two adds, and says whether it did.
    #[inline(always)]
    pub(crate) fn record_usual(&self, value: u64) -> bool {
        let Some((summary, counts)) = self.0.get().map(split) else {
            return false;
        };
        let (sum, carry) = summary.sum_low.get().overflowing_add(value);
        if carry || value > summary.max.get() || !value > summary.not_min.get() {
            return false;
        }
        summary.sum_low.set(sum);
        counts[bucket::index(value)].add(1);
        true
    }

    pub(super) fn record(&self, value: u64) {
        if self.0.get().is_none() {
            self.0.set(leak_zeros(COUNTS + bucket::COUNT).first_chunk());
        }
        let Some((summary, counts)) = self.0.get().map(split) else {
            return;
        };
        let (sum, carry) = summary.sum_low.get().overflowing_add(value);
        summary.sum_high.add(carry.into());
        summary.sum_low.publish(sum);
        summary.max.set(summary.max.get().max(value));
        summary.not_min.set(summary.not_min.get().max(!value));
        fence(Release);
        counts[bucket::index(value)].add(1);
    }

    pub(crate) fn read(&self) -> Option<Histogram> {
        let (summary, counts) = split(self.0.get()?);
        let range = |summary: &Summary<'_>| (!summary.not_min.get(), summary.max.get());
        let (min, max) = range(&summary);
        let buckets: Vec<(u16, u64)> = (bucket::index(min)..=bucket::index(max))
            .map(|at| (at as u16, counts[at].get()))
            .filter(|&(_, count)| count > 0)
            .collect();
        fence(Acquire);
        let low = summary.sum_low.acquire();
        let sum = u128::from(summary.sum_high.get()) << 64 | u128::from(low);
        let (min, max) = range(&summary);
        (!buckets.is_empty()).then(|| Histogram::from_parts(buckets, sum, min, max))
    }
}
