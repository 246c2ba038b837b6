//! Finds the hardware counter's rate from readings that the program takes anyway.

use super::{MILLISECOND, SECOND};

/// The least time between two readings that a rate is taken from.
pub(super) const WINDOW: u64 = 2 * MILLISECOND;

/// The hardware counter and the system's clock at one moment.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) ticks: u64,
    pub(super) nanos: u64,
}

/// A line from ticks to nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    /// Nanoseconds per tick, with 32 bits of fraction.
    pub(crate) scale: u64,
    pub(crate) offset: u64,
}

impl Rate {
    #[inline(always)]
    pub(crate) fn nanos(self, ticks: u64) -> u64 {
        let scaled = (u128::from(ticks) * u128::from(self.scale)) >> 32;
        (scaled as u64).wrapping_add(self.offset)
    }

    /// The line with this slope through `reading`.
    pub(super) fn through(self, reading: Reading) -> Self {
        let miss = reading.nanos.wrapping_sub(self.nanos(reading.ticks));
        Self {
            offset: self.offset.wrapping_add(miss),
            ..self
        }
    }

    /// `None` if the counter stood still, went back, or is coarser than a microsecond.
    fn between(from: Reading, to: Reading) -> Option<Self> {
        let ticks = to.ticks.checked_sub(from.ticks)?;
        let nanos = to.nanos.checked_sub(from.nanos)?;
        let scale = (u128::from(nanos) << 32).checked_div(ticks.into())?;
        let rate = Self {
            scale: scale as u64,
            offset: 0,
        };
        (1..1_000 << 32).contains(&scale).then(|| rate.through(to))
    }
}

pub(super) struct Calibration([Option<Reading>; 2]);

impl Calibration {
    pub(super) const fn new() -> Self {
        Self([None; 2])
    }

    /// Gives the rate once two windows in a row agree on it, which one with a suspend does not.
    pub(super) fn step(&mut self, now: Reading) -> Option<Rate> {
        let [first, second] = self.0;
        self.0 = [second, Some(now)];
        let earlier = Rate::between(first?, second?)?.scale;
        let later = Rate::between(second?, now)?.scale;
        Rate::between(first?, now).filter(|_| earlier.abs_diff(later) <= later / 10_000)
    }
}

/// Whether the two clocks are further apart than drift and clock steering can take them.
pub(super) fn has_jumped(counter: u64, system: u64) -> bool {
    (counter.wrapping_sub(system) as i64).unsigned_abs() > SECOND + system / 1_000
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calibrated(ticks: &[u64]) -> Option<Rate> {
        let mut calibration = Calibration::new();
        let readings = ticks.iter().zip(0..).map(|(&ticks, nth)| Reading {
            ticks,
            nanos: nth * SECOND,
        });
        readings.filter_map(|now| calibration.step(now)).next()
    }

    #[test]
    fn slow_and_fast_counters_convert_for_ten_years() {
        let years = 10 * 365 * 24 * 3_600;
        for hertz in [24_000_000, 5_000_000_000] {
            let rate = calibrated(&[7, 7 + hertz, 7 + 2 * hertz]).unwrap();
            assert!(rate.nanos(7 + 3 * hertz).abs_diff(3 * SECOND) <= 2);
            assert!(rate.nanos(7 + years * hertz).abs_diff(years * SECOND) < SECOND);
        }
    }

    #[test]
    fn a_counter_that_stands_still_or_goes_back_gets_no_rate() {
        assert!(calibrated(&[5, 5, 5, 5]).is_none());
        assert!(calibrated(&[3 * SECOND, 2 * SECOND, SECOND, 0]).is_none());
    }

    #[test]
    fn a_suspend_does_not_enter_the_rate() {
        let ticks = [0, 1, 5_000, 5_001, 5_002].map(|seconds| seconds * SECOND);
        assert_eq!(calibrated(&ticks).unwrap().scale, 1 << 32);
    }

    #[test]
    fn a_jump_is_noticed_and_undone_but_drift_is_not() {
        let rate = calibrated(&[0, SECOND, 2 * SECOND]).unwrap();
        let day = 86_400 * SECOND;
        assert!(!has_jumped(day + 40 * SECOND, day));
        for ticks in [0, 2 * day, u64::MAX / 2] {
            assert!(has_jumped(rate.nanos(ticks), day));
            let resumed = rate.through(Reading { ticks, nanos: day });
            assert_eq!(resumed.nanos(ticks + 9), day + 9);
        }
    }
}
