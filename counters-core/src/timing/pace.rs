//! How often the sampler wakes: as often as its share of a core pays for.
//!
//! A wake-up costs a few microseconds on one machine and thirty in a virtual one, so no fixed period
//! suits both.

use std::mem::replace;

use crate::clock::{MICROSECOND, MILLISECOND};

const SHORTEST: u64 = 250 * MICROSECOND;
const LONGEST: u64 = 8 * MILLISECOND;

/// The sampler may use one part in this many of a core.
const SHARE: u64 = 140;

/// The periods that a debt is paid off over. It is also the head start, in wake-ups, that gives a
/// short run enough samples.
const SMOOTHING: u64 = 24;

/// What a wake-up is taken to cost where a thread cannot read its CPU time.
const ASSUMED_COST: u64 = 16 * MICROSECOND;

#[derive(Default)]
pub(super) struct Pace {
    wall: u64,
    cpu: u64,
    /// The time that must pass for the CPU time so far to be within its share.
    debt: u64,
}

impl Pace {
    /// The mean time until the next sample, given the time now and the sampler's CPU time so far.
    pub(super) fn period(&mut self, wall: u64, cpu: Option<u64>) -> u64 {
        let passed = wall.saturating_sub(replace(&mut self.wall, wall));
        let cost = cpu.map_or(ASSUMED_COST, |cpu| {
            cpu.saturating_sub(replace(&mut self.cpu, cpu))
        });
        let debt = self.debt.saturating_add(cost.saturating_mul(SHARE));
        self.debt = debt.saturating_sub(passed).min(SMOOTHING * LONGEST);
        SHORTEST.max(self.debt / SMOOTHING)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::SECOND;

    /// The wake-ups in each of two seconds, if each costs `cost`.
    fn wake_ups(cost: u64) -> [u64; 2] {
        let (mut pace, mut wall, mut count) = (Pace::default(), 0, [0; 2]);
        while wall < 2 * SECOND {
            count[(wall / SECOND) as usize] += 1;
            wall += pace.period(wall, Some(cost * (count[0] + count[1])));
        }
        count
    }

    #[test]
    fn the_sampler_uses_most_of_one_percent_and_no_more() {
        for cost in [3, 10, 30, 50].map(|micros| micros * MICROSECOND) {
            for percent in wake_ups(cost).map(|count| (count * cost * 100) as f64 / 1e9) {
                assert!((0.7..0.95).contains(&percent), "{percent}% at {cost} ns");
            }
        }
    }

    #[test]
    fn the_period_stays_within_its_bounds_at_any_cost() {
        assert_eq!(wake_ups(0)[1], SECOND / SHORTEST);
        assert_eq!(wake_ups(SECOND)[1], SECOND / LONGEST);
    }
}
