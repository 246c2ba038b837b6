//! The breakdown of a counter or timer by key.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::Tally;

/// The keys of one counter or timer. The row's own value is the exact total, keys included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Keys {
    /// One per key, in no order.
    pub(crate) entries: Vec<KeyStats>,
    pub(crate) error: u64,
}

/// What was recorded under one key. Past the cap on keys, these are lower bounds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KeyStats {
    /// The key. An integer is written in decimal.
    pub key: String,
    /// A counter's sum, or a timer's calls.
    pub count: u64,
    /// A timer's self time.
    #[serde(default)]
    pub self_ns: u64,
    /// A timer's total time.
    #[serde(default)]
    pub total_ns: u64,
}

impl Keys {
    /// What was recorded under `key`, if it is listed.
    pub fn get(&self, key: &str) -> Option<&KeyStats> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    /// The keys, heaviest first: by self time, then by count, then by name.
    pub fn ranked(&self) -> Vec<&KeyStats> {
        let mut ranked = Vec::from_iter(&self.entries);
        ranked.sort_by_key(|&entry| (Reverse((entry.self_ns, entry.count)), &entry.key));
        ranked
    }

    /// 0 if the keys are exact. Past the cap, how much more any key may have had, listed or not:
    /// a count for a counter, nanoseconds of self time for a timer.
    pub fn error(&self) -> u64 {
        self.error
    }

    /// No key of a counter can have had more than the part of `total` that none accounts for.
    pub(super) fn tighten(&mut self, total: u64) {
        let unlisted = self
            .entries
            .iter()
            .fold(total, |rest, entry| rest.since(&entry.count));
        self.error = self.error.min(unlisted);
    }

    fn positions(&self) -> HashMap<&str, usize> {
        self.entries
            .iter()
            .map(|entry| entry.key.as_str())
            .zip(0..)
            .collect()
    }
}

impl KeyStats {
    fn amounts(&self) -> [u64; 3] {
        [self.count, self.self_ns, self.total_ns]
    }

    fn combine(&mut self, other: &Self, with: fn(u64, u64) -> u64) {
        self.count = with(self.count, other.count);
        self.self_ns = with(self.self_ns, other.self_ns);
        self.total_ns = with(self.total_ns, other.total_ns);
    }
}

impl Tally for Keys {
    fn add(&mut self, other: &Self) {
        let mut new = other.positions();
        for ours in &mut self.entries {
            if let Some(at) = new.remove(ours.key.as_str()) {
                ours.combine(&other.entries[at], u64::saturating_add);
            }
        }
        let is_new = |theirs: &&KeyStats| new.contains_key(theirs.key.as_str());
        self.entries
            .extend(other.entries.iter().filter(is_new).cloned());
        self.error.add(&other.error);
    }

    // What a key has lost to evictions only grows, so a difference of lower bounds is one too.
    fn since(&self, earlier: &Self) -> Self {
        if self == earlier {
            return Self::default();
        }
        let before = earlier.positions();
        let mut entries = self.entries.clone();
        entries.retain_mut(|entry| {
            if let Some(&at) = before.get(entry.key.as_str()) {
                entry.combine(&earlier.entries[at], u64::saturating_sub);
            }
            entry.amounts() != [0; 3]
        });
        let unchanged = entries.is_empty() && self.error <= earlier.error;
        Self {
            entries,
            error: if unchanged { 0 } else { self.error },
        }
    }
}
