//! Histograms against a sorted list.

use counters_core::prelude::*;
use counters_core::{Histogram, ManualClock, Role, capture, reset, set_thread_role, snapshot};
use fastrand::Rng;

use crate::{alone, on_thread, us};

#[derive(Histograms)]
enum Sizes {
    Any,
    #[histogram(thread_specific)]
    ByRole,
    #[histogram(detail)]
    Fine,
}

/// Of every magnitude, or close together.
fn values(rng: &mut Rng) -> Vec<u64> {
    let (shortest, spread) = (rng.u32(..64), rng.u32(1..=64));
    let value = |_| rng.u64(..) >> (shortest + rng.u32(..spread)).min(63);
    (0..1 + u32::pow(spread, 2) / 8).map(value).collect()
}

fn record(values: &[u64]) {
    values.iter().for_each(|&value| Sizes::Any.record(value));
}

/// A difference takes its extremes from its buckets, so they are only as close as its quantiles.
#[track_caller]
fn check(found: &Histogram, values: &[u64]) {
    let mut sorted = values.to_vec();
    sorted.sort();
    assert_eq!(found.count(), sorted.len() as u64);
    assert_eq!(found.sum(), sorted.iter().map(|&v| u128::from(v)).sum());
    for quantile in [0.0, 0.01, 0.25, 0.5, 0.9, 0.99, 0.999, 1.0] {
        let rank = (quantile * sorted.len() as f64).ceil() as usize;
        let (expected, found) = (sorted[rank.max(1) - 1], found.quantile(quantile).unwrap());
        let is_close = found.abs_diff(expected) <= expected / 100;
        assert!(is_close, "quantile {quantile} is {found}, not {expected}");
    }
}

#[test]
fn quantiles_are_within_a_percent_and_the_rest_is_exact() {
    alone(|| {
        assert_eq!(Sizes::Any.get().quantile(0.5), None);
        let (mut rng, mut all) = (Rng::with_seed(1), Vec::new());
        for name in ["one", "other"].repeat(15) {
            let more = values(&mut rng);
            on_thread(name, || record(&more));
            all.extend(more);
            let found = Sizes::Any.get();
            check(&found, &all);
            assert_eq!(found.min(), all.iter().copied().min());
            assert_eq!(found.max(), all.iter().copied().max());
            assert_eq!(snapshot().histogram("sizes.any"), Some(found));
        }
    });
}

#[test]
fn since_reset_and_captures_subtract_buckets() {
    alone(|| {
        let mut rng = Rng::with_seed(2);
        record(&[0, u64::MAX]);
        for _ in 0..30 {
            let (before, after) = (values(&mut rng), values(&mut rng));
            let earlier = snapshot();
            let ((), captured) = capture(|| {
                record(&before);
                reset();
                record(&after);
            });
            check(&Sizes::Any.get(), &after);
            check(&snapshot().histogram("sizes.any").unwrap(), &after);
            let both = [before, after].concat();
            for stats in [captured, snapshot().since(&earlier)] {
                check(&stats.histogram("sizes.any").unwrap(), &both);
            }
        }
    });
}

#[test]
fn roles_and_detail_apply_to_histograms() {
    let ((), stats) = capture(|| {
        for (role, value) in [(Role::Background, 1), (Role::Main, 20)] {
            set_thread_role(role);
            Sizes::ByRole.record(value);
        }
        Sizes::Fine.record(300);
    });
    let sum = |name| stats.histogram(name).map(|values| values.sum());
    let names = ["sizes.by_role.main", "sizes.by_role", "sizes.fine"];
    assert_eq!(names.map(sum), [Some(20), Some(21), None]);
    assert_eq!(Sizes::ByRole.get().sum(), 21);
}

#[test]
fn a_timer_keeps_the_distribution_of_its_calls_and_spans() {
    #[derive(Timers)]
    enum Gc {
        #[timer(histogram)]
        Pause,
    }
    let ((), stats) = capture(|| {
        // It implies `always`.
        Gc::Pause.record(us(300));
        let clock = ManualClock::install();
        scope!(Gc::Pause);
        clock.advance(us(1));
        scope!("gc.sweep");
        clock.advance(us(20));
    });
    check(&stats.histogram("gc.pause").unwrap(), &[21_000, 300_000]);
}
