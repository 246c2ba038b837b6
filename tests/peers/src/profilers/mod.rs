//! Every library that times scopes, behind one interface, each set up as its own docs say.

mod coarse_prof;
mod fastrace;
mod firestorm;
mod flat;
mod hotpath;
mod measureme;
mod ours;
mod puffin;
mod tracing;

use std::future::poll_fn;
use std::pin::pin;

use anyhow::{Result, ensure};

pub use self::coarse_prof::CoarseProf;
pub use self::fastrace::Fastrace;
pub use self::firestorm::Firestorm;
pub use self::flat::{Bare, FastTelemetry, SpanTiming};
pub use self::hotpath::Hotpath;
pub use self::measureme::Measureme;
pub use self::ours::Ours;
pub use self::puffin::Puffin;
pub use self::tracing::Tracing;
use crate::timing::Run;

/// A library that has been set up to record. Most are global, so a process makes only one.
pub trait Profiler: Sync + Sized {
    /// A named timer.
    type Site: Sync;

    /// Whether [`task`](Self::task) is one scope, and not one for each poll.
    const SUSPENDS: bool = false;

    /// Makes a timer at run time.
    fn site(&self, name: &'static str) -> Self::Site;

    /// Runs `body` in a scope.
    fn scope<R>(&self, site: &Self::Site, body: impl FnOnce() -> R) -> R;

    /// The same for the site "outer", written with the library's macro if it has one.
    #[inline(always)]
    fn outer(&self, site: &Self::Site, body: impl FnOnce()) {
        self.scope(site, body);
    }

    /// The same for the site "inner".
    #[inline(always)]
    fn inner(&self, site: &Self::Site, body: impl FnOnce()) {
        self.scope(site, body);
    }

    /// Times a future.
    fn task(&self, site: &Self::Site, body: impl Future<Output = ()>) -> impl Future<Output = ()> {
        async move {
            let mut body = pin!(body);
            poll_fn(|context| self.scope(site, || body.as_mut().poll(context))).await;
        }
    }

    /// Runs a frame or a request of up to 10,000 scopes, and does the upkeep that the library
    /// needs after one.
    fn frame<R>(&self, body: impl FnOnce() -> R) -> R {
        body()
    }

    /// Collects what would be lost when this thread ends.
    fn leave_thread(&self) {}

    /// Fails unless the library saw `scopes` scopes, apart from any that `frame` opened.
    fn check(self, scopes: u64) -> Result<()>;
}

/// Writes `outer` and `inner` with a macro that opens a scope until the end of the block.
macro_rules! fixed_sites {
    ($($open:ident)::+) => {
        #[inline(always)]
        fn outer(&self, _: &Self::Site, body: impl FnOnce()) {
            $($open)::+!("outer");
            body();
        }

        #[inline(always)]
        fn inner(&self, _: &Self::Site, body: impl FnOnce()) {
            $($open)::+!("inner");
            body();
        }
    };
}
use fixed_sites;

fn same_count(seen: u64, scopes: u64) -> Result<()> {
    ensure!(seen == scopes, "saw {seen} of {scopes} scopes");
    Ok(())
}

/// A program that can run under any profiler. An operation of its [`Run`] is one scope.
pub trait Workload: Copy + 'static {
    /// Times the program.
    fn run<P: Profiler>(self, profiler: &P) -> Run;

    /// The cost of a scope, if the profiler saw them all.
    fn cost(self, profiler: impl Profiler) -> Result<f64> {
        let run = self.run(&profiler);
        profiler.leave_thread();
        profiler.check(run.operations)?;
        Ok(run.nanoseconds)
    }
}

/// A profiler's name, and what a scope of a workload costs under it.
pub type Contender<W> = (&'static str, fn(W) -> Result<f64>);

/// The peers that give self time.
pub fn self_timers<W: Workload>() -> [Contender<W>; 5] {
    [
        ("firestorm", |work| work.cost(Firestorm::default())),
        ("coarse-prof", |work| work.cost(CoarseProf::default())),
        ("puffin", |work| work.cost(Puffin::start(true))),
        ("fastrace", |work| work.cost(Fastrace::start())),
        ("measureme", |work| work.cost(Measureme::start()?)),
    ]
}
