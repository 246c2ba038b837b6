//! Shares pooled time out by the samples, and says how far off the result may be.
//!
//! A context's pooled time was measured; the samples only say how it splits. So the estimates and what
//! is discounted add up to what the clock saw, however few samples there are.

use std::iter;
use std::time::Duration;

use super::discount::{Calls, discount};
use super::{Profile, subtree_sums};
use crate::snapshot::{Estimate, TimerStats};
use crate::timing::{Overhead, TimerReading, Weight};

/// Standard errors to each side of a 95% interval.
const Z: f64 = 1.96;

/// With 95% confidence, what no sample saw is worth less than this many.
const UNSEEN_SAMPLES: f64 = 3.0;

/// What a path, or all of a timer's paths, gets.
#[derive(Clone, Copy, Default)]
pub(super) struct Portion {
    /// Self time.
    pub(super) time: u64,
    pub(super) is_estimate: bool,
    variance: f64,
    /// The time that samples gave it while it was not the context, and their weight.
    shared: f64,
    weight: f64,
    /// Sampled calls that began or ended here. Each blurs the line between caller and callee.
    boundaries: f64,
    /// The pooled time here and below, before and after the discount.
    gross_under: f64,
    net_under: f64,
}

impl Portion {
    pub(super) fn add(&mut self, other: &Self) {
        self.time = self.time.saturating_add(other.time);
        self.is_estimate |= other.is_estimate;
        self.variance += other.variance;
        self.shared += other.shared;
        self.weight += other.weight;
        self.boundaries += other.boundaries;
        self.gross_under += other.gross_under;
        self.net_under += other.net_under;
    }
}

/// The portions of a profile's paths, and what their errors have in common.
pub(super) struct Estimates {
    pub(super) portions: Vec<Portion>,
    /// The pooled time that no path got.
    pub(super) discounted: u64,
    /// No estimate is off by more than all the time that was shared out.
    pooled: f64,
    unseen: f64,
    /// Time per unit of weight.
    scale: f64,
    /// What one boundary can be off by.
    blur: f64,
}

impl Estimates {
    pub(super) fn of(profile: &Profile) -> Self {
        let paths = &profile.paths;
        let pooled: f64 = paths.iter().map(|path| path.pooled as f64).sum();
        let mut all = Weight::default();
        profile.shares.values().for_each(|share| all += *share);
        let (scale, unseen) = match all.sum {
            0.0 => (1.0, pooled),
            sum => (
                pooled / sum,
                UNSEEN_SAMPLES * pooled * all.squares / (sum * sum),
            ),
        };

        let cost = Overhead::get().sampled;
        let mut portions = vec![Portion::default(); paths.len()];
        let gross = share_out(profile, &mut portions);
        let calls = sampled_calls(profile);
        let net = discount(paths, &gross, &calls, cost);

        for some in &calls {
            portions[some.callee].boundaries += some.count;
            if some.caller != some.callee {
                portions[some.caller].boundaries += some.count;
            }
        }
        let [gross_under, net_under] =
            [&gross, &net].map(|times| subtree_sums(paths, times.iter().map(|&time| time as f64)));
        for (at, path) in paths.iter().enumerate() {
            let portion = &mut portions[at];
            portion.time = path.certain.saturating_add(net[at]);
            portion.is_estimate |= path.is_sampled || portion.boundaries > 0.0;
            (portion.gross_under, portion.net_under) = (gross_under[at], net_under[at]);
            // A child that no sample saw has left its time with the parent.
            let parent = path.parent as usize;
            portions[parent].is_estimate |= path.is_sampled && paths[parent].pooled > 0;
        }
        let [gross, net] = [gross, net].map(|times| times.into_iter().fold(0, u64::saturating_add));
        Self {
            portions,
            discounted: gross.saturating_sub(net),
            pooled,
            unseen,
            scale,
            blur: cost / 2.0,
        }
    }

    fn error(&self, variance: f64, bias: f64) -> u64 {
        let sampling = (Z * variance.sqrt()).hypot(self.unseen);
        sampling.hypot(bias).min(self.pooled) as u64
    }

    pub(super) fn self_error(&self, portion: &Portion) -> u64 {
        self.error(portion.variance, portion.boundaries * self.blur)
    }

    pub(super) fn stats(&self, timer: &TimerReading, own: &Portion) -> TimerStats {
        // The timer's own scale makes the total of one with no children equal its self time.
        let ratio = |of: f64, to: f64| (to > 0.0).then(|| of / to);
        let scale = ratio(own.shared, own.weight).unwrap_or(self.scale);
        let gross = timer.samples.sum * scale;
        let net = gross * ratio(own.net_under, own.gross_under).unwrap_or(1.0);
        let total = timer.total.saturating_add(net as u64);

        let is_sampled = timer.sampled_calls > 0 || timer.samples.sum > 0.0;
        let total_error = is_sampled.then(|| {
            let unsure = (1.0 - gross / self.pooled).max(0.0);
            let bias = (timer.sampled_calls as f64 * self.blur).max((gross - net) / 2.0);
            self.error(timer.samples.squares * scale * scale * unsure, bias)
        });
        TimerStats {
            calls: timer.measured_calls.saturating_add(timer.sampled_calls),
            self_time: Duration::from_nanos(own.time),
            total_time: Duration::from_nanos(total.max(own.time)),
            open: timer.open,
            estimate: (own.is_estimate || is_sampled).then(|| Estimate {
                self_error: Duration::from_nanos(self.self_error(own)),
                total_error: Duration::from_nanos(total_error.unwrap_or(0)),
            }),
            total_is_lower_bound: timer.total_is_short,
        }
    }
}

/// Each path's part of the pooled time.
fn share_out(profile: &Profile, portions: &mut [Portion]) -> Vec<u64> {
    let mut kept: Vec<u64> = profile.paths.iter().map(|path| path.pooled).collect();
    let mut given = vec![0_u64; kept.len()];
    for (place, samples) in &profile.shares {
        let (context, leaf) = (place.context as usize, place.leaf as usize);
        let pool = &profile.paths[context];
        let scale = pool.pooled as f64 / pool.samples;
        let unsure = (1.0 - samples.sum / pool.samples).max(0.0);
        portions[leaf].variance += samples.squares * scale * scale * unsure;
        if leaf != context {
            let time = kept[context].min((samples.sum * scale) as u64);
            kept[context] -= time;
            given[leaf] = given[leaf].saturating_add(time);
            portions[leaf].shared += time as f64;
            portions[leaf].weight += samples.sum;
            (portions[leaf].is_estimate, portions[context].is_estimate) = (true, true);
        }
    }
    iter::zip(kept, given)
        .map(|(kept, given)| kept.saturating_add(given))
        .collect()
}

/// Sampled calls are counted per timer. This divides them among its callers as its samples divide.
fn sampled_calls(profile: &Profile) -> Vec<Calls> {
    let seen = profile.shares.iter().filter_map(|(place, samples)| {
        let timer = profile.paths[place.leaf as usize].timer? as usize;
        Some((timer, place.caller?, place.leaf, samples.sum))
    });
    let mut weights = vec![0.0; profile.timers.len()];
    (seen.clone()).for_each(|(timer, .., weight)| weights[timer] += weight);
    let calls = seen.map(|(timer, caller, callee, weight)| Calls {
        caller: caller as usize,
        callee: callee as usize,
        count: profile.timers[timer].sampled_calls as f64 * weight / weights[timer],
    });
    calls.collect()
}
