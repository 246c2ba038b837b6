use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use puffin::{GlobalProfiler, ProfilerScope, ScopeId, ThreadProfiler};

use super::{Profiler, fixed_sites, same_count};

static SCOPES: AtomicU64 = AtomicU64::new(0);
static FRAMES: AtomicU64 = AtomicU64::new(0);

/// puffin, with a sink that counts each frame's scopes and drops it.
pub struct Puffin(());

impl Puffin {
    /// Starts with scopes switched on or off.
    pub fn start(on: bool) -> Self {
        puffin::set_scopes_on(on);
        GlobalProfiler::lock().add_sink(Box::new(|frame| {
            SCOPES.fetch_add(frame.meta().num_scopes as u64, Relaxed);
        }));
        Self(())
    }
}

impl Profiler for Puffin {
    type Site = ScopeId;

    fn site(&self, name: &'static str) -> ScopeId {
        ThreadProfiler::call(|thread| thread.register_named_scope(name, "", file!(), line!()))
    }

    #[inline(always)]
    fn scope<R>(&self, site: &ScopeId, body: impl FnOnce() -> R) -> R {
        let _scope = puffin::are_scopes_on().then(|| ProfilerScope::new(*site, ""));
        body()
    }

    fixed_sites!(puffin::profile_scope);

    fn frame<R>(&self, body: impl FnOnce() -> R) -> R {
        if !puffin::are_scopes_on() {
            return body();
        }
        // Without a scope around it, each top-level scope would take the global lock.
        let result = {
            puffin::profile_scope!("frame");
            body()
        };
        FRAMES.fetch_add(1, Relaxed);
        GlobalProfiler::lock().new_frame();
        result
    }

    fn check(self, scopes: u64) -> Result<()> {
        let expected = if puffin::are_scopes_on() { scopes } else { 0 };
        same_count(SCOPES.load(Relaxed), expected + FRAMES.load(Relaxed))
    }
}
