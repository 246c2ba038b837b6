use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use fastrace::collector::{Config, Reporter};
use fastrace::prelude::*;

use super::{Profiler, same_count};

const ROOT: &str = "frame";
static SPANS: AtomicU64 = AtomicU64::new(0);

/// fastrace, with a trace per frame and a reporter that only counts.
pub struct Fastrace(());

struct Counting;

impl Reporter for Counting {
    fn report(&mut self, spans: Vec<SpanRecord>) {
        let count = spans.iter().filter(|span| span.name != ROOT).count();
        SPANS.fetch_add(count as u64, Relaxed);
    }
}

impl Fastrace {
    /// Starts its collector thread.
    pub fn start() -> Self {
        fastrace::set_reporter(Counting, Config::default());
        Self(())
    }
}

impl Profiler for Fastrace {
    type Site = &'static str;

    fn site(&self, name: &'static str) -> Self::Site {
        name
    }

    #[inline(always)]
    fn scope<R>(&self, site: &Self::Site, body: impl FnOnce() -> R) -> R {
        let _span = LocalSpan::enter_with_local_parent(*site);
        body()
    }

    fn frame<R>(&self, body: impl FnOnce() -> R) -> R {
        let root = Span::root(ROOT, SpanContext::random());
        let _parent = root.set_local_parent();
        body()
    }

    fn check(self, scopes: u64) -> Result<()> {
        fastrace::flush();
        same_count(SPANS.load(Relaxed), scopes)
    }
}
