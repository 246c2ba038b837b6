//! [`Snapshot`] and the plain data that it is read as.
//!
//! Nothing here knows how values are recorded. All arithmetic saturates.

mod arithmetic;
pub(crate) mod bucket;
mod caches;
mod catalog;
mod conditions;
mod data;
mod histogram;
mod json;
mod keys;
mod meta;
mod names;
mod read;
mod row;
mod sparse;
#[cfg(test)]
mod tests;
mod timeline;
mod timer;
mod tree;

use std::sync::Arc;

pub use caches::*;
pub use conditions::{Clock, Conditions, Process, Timing};
pub use histogram::Histogram;
pub use json::JsonError;
pub use keys::{KeyStats, Keys};
pub use meta::{Kind, Location, Meta, Operands, Role};
pub use row::{Group, Row, Value};
pub use timeline::Span;
pub use timer::{Estimate, TimerStats};
pub use tree::Frame;

pub(crate) use catalog::{Catalog, GroupMeta, RowId};
pub(crate) use data::{Data, Thread};
pub(crate) use sparse::{Sparse, Tally};
pub(crate) use timeline::{Event, Timeline};
pub(crate) use timer::nanos;
pub(crate) use tree::Node;

/// Everything that was recorded up to one moment, as plain data.
///
/// Read single values by name, iterate over rows, subtract or add snapshots, print one as the
/// text report, or store it as JSON.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    parts: Parts,
    /// The same moment as if `reset` had never been called; `None` if it never was.
    since_start: Option<Arc<Parts>>,
}

/// What the recorder hands over. Every [`RowId`] in it belongs to `catalog`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parts {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) conditions: Conditions,
    /// The best estimate for the process: estimated times need not equal the threads' sum.
    pub(crate) all: Data,
    /// One per name.
    pub(crate) threads: Vec<Thread>,
    /// Unlike other kinds, a gauge that is absent has no value, so zeros are listed.
    pub(crate) gauges: Sparse<i64>,
    /// The rows of a capture that include bumps made at a fixed address by any thread.
    pub(crate) process_wide: Vec<RowId>,
    pub(crate) caches: CacheProfile,
}

impl Parts {
    /// Puts the lists that are searched in order.
    fn sort(&mut self) {
        self.threads.sort_by(|a, b| a.name.cmp(&b.name));
        self.process_wide.sort_unstable();
        self.process_wide.dedup();
    }

    fn thread(&self, name: &str) -> Result<usize, usize> {
        self.threads
            .binary_search_by_key(&name, |thread| &thread.name)
    }
}

impl Snapshot {
    pub(crate) fn from_parts(mut parts: Parts) -> Self {
        parts.sort();
        Self {
            parts,
            since_start: None,
        }
    }

    /// The circumstances of the recording: timing mode, clock, elapsed time and so on.
    pub fn conditions(&self) -> &Conditions {
        &self.parts.conditions
    }

    /// What the inline-cache profiler saw.
    pub fn caches(&self) -> &CacheProfile {
        &self.parts.caches
    }
}
