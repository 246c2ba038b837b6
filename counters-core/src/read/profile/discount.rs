//! Takes the cost of sampled scopes out of the times that the samples gave.
//!
//! A look finds a scope's entry code in the caller and its exit code in the callee, so each holds half
//! of the cost. Among dense calls that is time which the plain program would not take, and it is
//! dropped. Among sparse ones the processor runs that code alongside the callee's work, so the
//! caller's half is really the callee's, and moves there.

use super::{Path, subtree_sums};

/// The cost is a mean, so a path keeps at least this part of its time.
const LEAST_KEPT: f64 = 1.0 / 8.0;

/// The sampled calls from one path to another.
#[derive(Clone, Copy)]
pub(super) struct Calls {
    pub(super) caller: usize,
    pub(super) callee: usize,
    pub(super) count: f64,
}

/// Each path's part of the pooled time, without the `cost` of each call. The sum never grows.
pub(super) fn discount(paths: &[Path], times: &[u64], calls: &[Calls], cost: f64) -> Vec<u64> {
    let mut made = vec![0.0; paths.len()];
    calls
        .iter()
        .for_each(|some| made[some.caller] += some.count);
    let calls_under = subtree_sums(paths, made.iter().copied());
    let time_under = subtree_sums(paths, times.iter().map(|&time| time as f64));
    let exposed = |at: usize| exposure(cost * calls_under[at] / time_under[at].max(1.0));

    let half = cost / 2.0;
    let mut owed: Vec<f64> = made.iter().map(|count| count * half).collect();
    for some in calls {
        owed[some.callee] += some.count * half * exposed(some.caller);
    }
    let taken = |at: usize| owed[at].min(times[at] as f64 * (1.0 - LEAST_KEPT));

    let left = |(at, time): (usize, &u64)| time.saturating_sub(taken(at).ceil() as u64);
    let mut left: Vec<u64> = times.iter().enumerate().map(left).collect();
    for some in calls {
        let paid = some.count * half * taken(some.caller) / owed[some.caller];
        let moved = paid * (1.0 - exposed(some.caller));
        left[some.callee] = left[some.callee].saturating_add(moved as u64);
    }
    left
}

/// How much of the cost adds to the run, if it would be `density` of the time: none up to a third,
/// and all from two thirds on.
fn exposure(density: f64) -> f64 {
    (3.0 * density - 1.0).clamp(0.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const COST: f64 = 4.0;

    /// Paths in a chain under the root, and calls as (caller, callee, count).
    fn discounted(times: &[u64], calls: &[(usize, usize, u32)]) -> Vec<u64> {
        let path = |at: usize| Path {
            parent: at.saturating_sub(1) as u32,
            ..Path::default()
        };
        let paths: Vec<_> = (0..times.len()).map(path).collect();
        let calls = calls.iter().map(|&(caller, callee, count)| Calls {
            caller,
            callee,
            count: count.into(),
        });
        discount(&paths, times, &calls.collect::<Vec<_>>(), COST)
    }

    #[test]
    fn dense_calls_lose_their_cost_at_both_ends() {
        assert_eq!(discounted(&[250, 300], &[(0, 1, 100)]), [50, 100]);
    }

    #[test]
    fn sparse_calls_get_their_entries_back_from_the_caller() {
        assert_eq!(discounted(&[250, 3_000], &[(0, 1, 100)]), [50, 3_200]);
    }

    #[test]
    fn a_recursion_costs_its_first_caller_one_call() {
        let calls = [(0, 1, 1), (1, 1, 1_000)];
        let [caller, recursive] = discounted(&[900, 5_000], &calls)[..] else {
            unreachable!()
        };
        assert_eq!((caller, recursive / 10), (898, 99));
    }

    #[test]
    fn no_path_is_emptied_and_no_time_is_made() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1_000 {
            let times: Vec<u64> = (0..6).map(|_| rng.u64(16..10_000)).collect();
            let some = |_| (rng.usize(..6), rng.usize(1..6), rng.u32(..2_000));
            let left = discounted(&times, &(0..8).map(some).collect::<Vec<_>>());
            assert!(left.iter().all(|&time| time > 0), "{left:?}");
            assert!(left.iter().sum::<u64>() <= times.iter().sum(), "{left:?}");
        }
    }
}
