use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tracing::{Id, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::{Profiler, same_count};

thread_local! {
    static OPEN: RefCell<Vec<Instant>> = const { RefCell::new(Vec::new()) };
    static TOTALS: Cell<(u64, Duration)> = const { Cell::new((0, Duration::ZERO)) };
}

/// tracing on one thread. It keeps no times itself, so it gets the least layer that does.
pub struct Tracing {
    on: bool,
}

struct Stopwatch;

impl<S: Subscriber> Layer<S> for Stopwatch {
    fn on_enter(&self, _: &Id, _: Context<'_, S>) {
        OPEN.with_borrow_mut(|open| open.push(Instant::now()));
    }

    fn on_exit(&self, _: &Id, _: Context<'_, S>) {
        if let Some(start) = OPEN.with_borrow_mut(Vec::pop) {
            let (calls, time) = TOTALS.get();
            TOTALS.set((calls + 1, time + start.elapsed()));
        }
    }
}

impl Tracing {
    /// Starts with a subscriber, or with none.
    pub fn start(on: bool) -> Result<Self> {
        if on {
            let subscriber = tracing_subscriber::registry().with(Stopwatch);
            tracing::subscriber::set_global_default(subscriber)?;
        }
        Ok(Self { on })
    }
}

impl Profiler for Tracing {
    type Site = &'static str;

    fn site(&self, name: &'static str) -> Self::Site {
        name
    }

    /// A span's name is fixed when compiling, so all sites share one.
    #[inline(always)]
    fn scope<R>(&self, _: &Self::Site, body: impl FnOnce() -> R) -> R {
        let _span = tracing::info_span!("scope").entered();
        body()
    }

    fn check(self, scopes: u64) -> Result<()> {
        let (calls, time) = TOTALS.get();
        ensure!(time.is_zero() != self.on, "timed {time:?}");
        same_count(calls, if self.on { scopes } else { 0 })
    }
}
