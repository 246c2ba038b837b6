//! Ratios.

use super::row_of;
use crate::declare::{Declared, kind::Ratio};

/// An enum whose variants are ratios of counters. Implement it with its
/// [derive](derive@crate::Ratios).
///
/// A ratio records nothing. Every snapshot, difference and capture computes it from its own counts.
pub trait Ratios: Declared<Ratio> {
    /// The ratio in a snapshot taken now. `None` if the denominator is zero.
    fn get(&self) -> Option<f64> {
        crate::snapshot().ratio(row_of(self).about.path)
    }
}
