use anyhow::Result;
use counters_core::{TimerId, Timing};

use super::{Profiler, fixed_sites, same_count};

/// `counters-core`.
pub struct Ours(Timing);

impl Ours {
    /// Starts as a program would, and then sets the timing.
    pub fn start(timing: Timing) -> Self {
        counters_core::init();
        counters_core::set_timing(timing);
        Self(timing)
    }
}

impl Profiler for Ours {
    type Site = TimerId;

    const SUSPENDS: bool = true;

    fn site(&self, name: &'static str) -> TimerId {
        TimerId::create(name).expect("the name is valid")
    }

    #[inline(always)]
    fn scope<R>(&self, site: &TimerId, body: impl FnOnce() -> R) -> R {
        let _scope = site.enter();
        body()
    }

    fixed_sites!(counters_core::scope);

    #[counters_core::timed(name = "future")]
    async fn task(&self, _: &TimerId, body: impl Future<Output = ()>) {
        body.await;
    }

    fn check(self, scopes: u64) -> Result<()> {
        let snapshot = counters_core::snapshot();
        let calls = snapshot.timers().map(|timer| timer.value.calls).sum();
        same_count(calls, if self.0 == Timing::Off { 0 } else { scopes })
    }
}
