//! One thread's data over a stretch of its work.

use std::fmt;

use super::profile::Profile;
use super::{catalog, conditions, counts, values};
use crate::jit::caches::CacheCounts;
use crate::registry::ADDRESSED;
use crate::snapshot::{Data, Parts, RowId, Snapshot, Thread, Timeline};
use crate::store::{Hold, KeyMark, Mine};
use crate::timing::{self, Reading};
use crate::{Timing, clock};

/// Runs `work`, and gives what the calling thread recorded meanwhile. See [`Capture`].
///
/// ```
/// use counters_core::{capture, count};
///
/// let (sum, stats) = capture(|| (1..=4).inspect(|_| count!("steps")).sum::<u32>());
/// assert_eq!((sum, stats.counter("steps")), (10, Some(4)));
/// ```
pub fn capture<R>(work: impl FnOnce() -> R) -> (R, Snapshot) {
    let capture = Capture::start();
    let result = work();
    (result, capture.finish())
}

/// What the calling thread records from now until [`finish`](Self::finish).
///
/// Other threads are left out, so tests can run in parallel. Captures nest, hide nothing from
/// [`snapshot`](crate::snapshot()), and are not affected by [`reset`](crate::reset). While one is
/// open, auto timing is exact on its thread.
#[must_use = "call `finish` to get what was recorded"]
pub struct Capture(Option<Start>);

struct Start {
    exact: Exact,
    at: u64,
    events: u64,
    keys: Vec<(RowId, KeyMark)>,
    state: State,
}

/// Keeps the thread's timing exact.
struct Exact(Hold);

/// What a capture subtracts.
struct State {
    timings: Reading,
    own: Data,
    fixed: Data,
    caches: CacheCounts,
}

impl State {
    fn read(store: Mine, timings: Reading) -> Self {
        Self {
            timings,
            own: values::sums_of(&store),
            fixed: counts::at_fixed_addresses(),
            caches: CacheCounts::read(|cell| cell.on(&store)),
        }
    }
}

impl Capture {
    /// Starts a capture.
    pub fn start() -> Self {
        Self(crate::ON.then(|| {
            let exact = Exact(Hold::new());
            let store = exact.0.store;
            timing::adjust(store, |holds| holds.captures += 1);
            Start {
                exact,
                events: store.timings.timeline.end(),
                keys: values::mark_keys(store),
                state: State::read(store, store.timings.read()),
                at: clock::wall(),
            }
        }))
    }

    /// Ends the capture, and gives what was recorded.
    #[must_use]
    pub fn finish(self) -> Snapshot {
        let Some(start) = self.0 else {
            return crate::snapshot();
        };
        let store = start.exact.0.store;
        timing::settle(store);
        let (before, now) = (start.state, State::read(store, store.timings.read()));

        let mut profile = Profile::default();
        profile.add(&now.timings.since(&before.timings));
        let mut data = now.own.since(&before.own);
        data.keys.merge(&values::keys_since(&store, &start.keys));
        data.tighten_keys();
        let toll = profile.resolve(&mut data);
        let mut all = now.fixed.since(&before.fixed);
        all.merge(&data);

        let mut conditions = conditions(&toll, start.at);
        if conditions.timing == Timing::Auto {
            conditions.timing = Timing::Exact;
        }
        let mut timeline = Timeline::default();
        let events = store.timings.timeline.read(start.events, store.track);
        timeline.add_track(store.track, events);
        let thread = Thread {
            name: store.name.to_owned(),
            data,
            timeline,
        };
        Snapshot::from_parts(Parts {
            conditions,
            all,
            threads: Vec::from_iter((!thread.is_idle()).then_some(thread)),
            gauges: values::gauges(),
            process_wide: ADDRESSED.iter().filter_map(|row| row.id()).collect(),
            caches: now.caches.since(&before.caches).describe(),
            catalog: catalog::current(),
        })
    }
}

impl Drop for Exact {
    fn drop(&mut self) {
        timing::adjust(self.0.store, |holds| holds.captures -= 1);
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").finish_non_exhaustive()
    }
}
