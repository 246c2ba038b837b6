//! Log-linear buckets: exact below 128, then 64 to each power of two.
//!
//! A bucket is at most 1/64 as wide as its values, so its middle is within 0.8% of them all.

const BITS: u32 = 6;

/// How many buckets cover `u64`.
pub(crate) const COUNT: usize = index(u64::MAX) + 1;

/// The bucket that holds `value`.
#[inline]
pub(crate) const fn index(value: u64) -> usize {
    let shift = (value | 1 << BITS).ilog2() - BITS;
    ((shift as usize) << BITS) + (value >> shift) as usize
}

/// The least and the greatest value of a bucket below [`COUNT`].
pub(crate) const fn bounds(index: usize) -> (u64, u64) {
    let shift = (index >> BITS).saturating_sub(1);
    let low = ((index - (shift << BITS)) as u64) << shift;
    (low, low + ((1 << shift) - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_tile_all_of_u64() {
        let mut next = Some(0);
        for bucket in 0..COUNT {
            let (low, high) = bounds(bucket);
            assert_eq!(Some(low), next);
            assert_eq!((index(low), index(high)), (bucket, bucket));
            assert!(high - low <= low / 64);
            next = high.checked_add(1);
        }
        assert_eq!(next, None);
    }
}
