//! What the inline-cache profiler saw.

use serde::{Deserialize, Serialize};

/// Hits and misses of inline caches, by site.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CacheProfile {}

impl CacheProfile {
    /// Whether nothing was recorded.
    pub fn is_empty(&self) -> bool {
        true
    }

    pub(crate) fn since(&self, _earlier: &Self) -> Self {
        Self {}
    }

    pub(crate) fn merge(&mut self, _other: &Self) {}
}
