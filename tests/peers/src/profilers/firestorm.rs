use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use firestorm::internal::{EventData, SpanGuard, Start, start};

use super::{Profiler, fixed_sites, same_count};

/// firestorm, whose log is cleared after each frame and never drawn.
#[derive(Default)]
pub struct Firestorm {
    events: AtomicU64,
}

impl Profiler for Firestorm {
    type Site = &'static &'static str;

    fn site(&self, name: &'static str) -> Self::Site {
        Box::leak(Box::new(name))
    }

    #[inline(always)]
    fn scope<R>(&self, name: &Self::Site, body: impl FnOnce() -> R) -> R {
        start(EventData::Start(Start::Section { name }));
        let _scope = SpanGuard::new();
        body()
    }

    fixed_sites!(firestorm::profile_fn);

    fn frame<R>(&self, body: impl FnOnce() -> R) -> R {
        let result = body();
        // SAFETY: the log is this thread's, and firestorm borrows it only inside its own calls.
        let events = firestorm_core::EVENTS.with(|log| unsafe { &*log.get() }.len());
        self.events.fetch_add(events as u64, Relaxed);
        firestorm::clear();
        result
    }

    fn check(self, scopes: u64) -> Result<()> {
        same_count(self.events.into_inner() / 2, scopes)
    }
}
