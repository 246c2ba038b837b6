//! `reset` is a baseline that later readings subtract, so no thread writes another's store.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::AcqRel};

use super::{counts, read_all, with_host_values};
use crate::snapshot::{Data, Snapshot};
use crate::store::STORES;
use crate::sync::Lock;

pub(super) struct Baseline {
    pub(super) snapshot: Arc<Snapshot>,
    /// The recorded part of it, under the registry's own row ids.
    pub(super) data: Data,
    /// How many resets began before this one.
    turn: u64,
}

static BASELINE: Lock<Option<Arc<Baseline>>> = Lock::new(None);

pub(super) fn current() -> Option<Arc<Baseline>> {
    BASELINE.lock().clone()
}

/// Starts counters, timers, histograms and the timeline from zero. Gauges keep their values.
///
/// It is safe at any moment: an open scope keeps the rest of its time, and
/// [`since`](Snapshot::since) and captures stay right across it.
pub fn reset() {
    static TURNS: AtomicU64 = AtomicU64::new(0);
    let turn = TURNS.fetch_add(1, AcqRel);
    let parts = read_all();
    STORES.iter().for_each(|store| store.timings.note_reset());
    let counts = counts::Cleared::at(&parts.all);
    let baseline = Arc::new(Baseline {
        data: parts.all.clone(),
        snapshot: Arc::new(with_host_values(parts)),
        turn,
    });
    // Declared before the guard, so that it is freed after the lock is released.
    let _old;
    let mut current = BASELINE.lock();
    // Of resets that overlap, the last to begin stands.
    if current.as_ref().is_none_or(|other| other.turn < turn) {
        counts.apply();
        _old = current.replace(baseline);
    }
}
