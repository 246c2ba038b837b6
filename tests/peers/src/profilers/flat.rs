//! Contenders that keep nothing but a sum for each site, or not even that.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use fast_telemetry::SampledTimer;

use super::{Profiler, same_count};
use crate::timing::cores;

/// No profiler at all.
pub struct Bare;

impl Profiler for Bare {
    type Site = ();

    fn site(&self, _: &'static str) {}

    #[inline(always)]
    fn scope<R>(&self, (): &(), body: impl FnOnce() -> R) -> R {
        body()
    }

    fn check(self, _: u64) -> Result<()> {
        Ok(())
    }
}

/// The sites that a library does not list by itself.
struct Sites<T: 'static>(Mutex<Vec<&'static T>>);

impl<T> Default for Sites<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Sites<T> {
    fn add(&self, site: T) -> &'static T {
        let site = Box::leak(Box::new(site));
        self.0.lock().unwrap().push(site);
        site
    }

    fn sum(self, calls: fn(&T) -> u64) -> u64 {
        self.0.into_inner().unwrap().into_iter().map(calls).sum()
    }
}

/// span-timing.
#[derive(Default)]
pub struct SpanTiming(Sites<[span_timing::Counter; 1]>);

impl Profiler for SpanTiming {
    type Site = &'static [span_timing::Counter; 1];

    fn site(&self, _: &'static str) -> Self::Site {
        self.0.add(Default::default())
    }

    #[inline(always)]
    fn scope<R>(&self, site: &Self::Site, body: impl FnOnce() -> R) -> R {
        let _span = span_timing::timed_span!(0, site);
        body()
    }

    fn check(self, scopes: u64) -> Result<()> {
        same_count(self.0.sum(|[site]| site.count.load(Relaxed)), scopes)
    }
}

/// fast-telemetry's timer, reading the clock for one call in 64.
#[derive(Default)]
pub struct FastTelemetry(Sites<SampledTimer>);

impl Profiler for FastTelemetry {
    type Site = &'static SampledTimer;

    fn site(&self, _: &'static str) -> Self::Site {
        self.0.add(SampledTimer::with_latency_buckets(cores(), 64))
    }

    #[inline(always)]
    fn scope<R>(&self, site: &Self::Site, body: impl FnOnce() -> R) -> R {
        let _guard = site.start();
        body()
    }

    fn check(self, scopes: u64) -> Result<()> {
        same_count(self.0.sum(SampledTimer::calls), scopes)
    }
}
