//! A recorder for the `metrics` facade: the registry that its exporters are built on.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, SharedString, Unit};
use metrics_util::registry::{AtomicStorage, Registry};

static REGISTRY: LazyLock<Registry<Key, AtomicStorage>> = LazyLock::new(Registry::atomic);

pub struct Recorder;

impl Recorder {
    pub fn install() -> Result<Self> {
        metrics::set_global_recorder(Self)?;
        Ok(Self)
    }

    pub fn counted(&self) -> u64 {
        let mut total = 0;
        REGISTRY.visit_counters(|_, counter| total += counter.load(Relaxed));
        total
    }

    pub fn gauged(&self) -> f64 {
        let mut total = 0.0;
        REGISTRY.visit_gauges(|_, gauge| total += f64::from_bits(gauge.load(Relaxed)));
        total
    }

    pub fn sampled(&self) -> usize {
        let mut total = 0;
        REGISTRY.visit_histograms(|_, samples| samples.data_with(|block| total += block.len()));
        total
    }
}

impl metrics::Recorder for Recorder {
    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
        REGISTRY.get_or_create_counter(key, |counter| counter.clone().into())
    }

    fn register_gauge(&self, key: &Key, _: &Metadata<'_>) -> Gauge {
        REGISTRY.get_or_create_gauge(key, |gauge| gauge.clone().into())
    }

    fn register_histogram(&self, key: &Key, _: &Metadata<'_>) -> Histogram {
        REGISTRY.get_or_create_histogram(key, |histogram| histogram.clone().into())
    }
}
