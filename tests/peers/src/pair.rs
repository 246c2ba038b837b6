//! The smallest program with nested scopes.

use std::hint::black_box;

use crate::profilers::{Profiler, Workload};
use crate::timing::{BATCH, Run, on_threads, repeat, time};

/// One function that calls another, each with a scope and nothing else.
#[derive(Clone, Copy)]
pub struct Pair {
    /// How many threads call them at once.
    pub threads: usize,
}

impl Pair {
    /// The timers of the two functions.
    pub fn sites<P: Profiler>(profiler: &P) -> [P::Site; 2] {
        ["outer", "inner"].map(|name| profiler.site(name))
    }

    /// Opens both scopes.
    #[inline(never)]
    pub fn outer<P: Profiler>(profiler: &P, sites: &[P::Site; 2]) {
        profiler.outer(&sites[0], || Self::inner(profiler, &sites[1]));
        // Keeps the call above from becoming a jump where there is no scope to close.
        black_box(());
    }

    #[inline(never)]
    fn inner<P: Profiler>(profiler: &P, site: &P::Site) {
        profiler.inner(site, || black_box(()));
    }
}

impl Workload for Pair {
    fn run<P: Profiler>(self, profiler: &P) -> Run {
        let sites = Self::sites(profiler);
        on_threads(self.threads, || {
            let run = time(|| profiler.frame(|| repeat(|_| Self::outer(profiler, &sites))));
            profiler.leave_thread();
            run.split(2 * BATCH as u64)
        })
    }
}
