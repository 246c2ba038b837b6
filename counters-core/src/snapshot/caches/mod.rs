//! What the inline-cache profiler saw.

mod stored;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::{fmt, mem};

use serde::{Deserialize, Serialize};

/// Describes an inline cache. Two sites with equal descriptions are one site, in any process.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SiteInfo {
    /// Where it is in the source, if that is known.
    pub position: Option<SourcePosition>,
    /// The function that it is in.
    pub function: String,
    /// Its bytecode offset in that function.
    pub offset: u32,
    /// The property or method that it looks up. Empty if the name is computed.
    pub property: String,
}

/// A place in a source file. Displays as `file:line:column`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourcePosition {
    /// The file.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

impl fmt::Display for SourcePosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Describes a class, shape or hidden class. Displays as `Point<x, y>`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LayoutInfo {
    /// The name of the class. It may be empty.
    pub name: String,
    /// Its fields, in the order in which they are stored.
    pub fields: Vec<String>,
    /// Whether its objects keep their fields in a hash table.
    pub dictionary: bool,
}

impl fmt::Display for LayoutInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.dictionary { " (dictionary)" } else { "" };
        write!(f, "{}<{}>{mark}", self.name, self.fields.join(", "))
    }
}

/// Hits and misses of inline caches, by site.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CacheProfile {
    /// In order of description, with no repeats and none that is all zero.
    sites: Vec<SiteStats>,
}

/// What happened at one site.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SiteStats {
    /// The site.
    pub site: Arc<SiteInfo>,
    /// Lookups that the cache answered.
    pub hits: u64,
    /// All other lookups.
    pub misses: u64,
    /// The misses by cause, most frequent first.
    pub pairs: Vec<MissStats>,
}

/// The misses of one site that have the same property, object's layout and cached layout.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MissStats {
    /// The name that was looked up.
    pub property: Arc<str>,
    /// The layout of the object.
    pub object: Arc<LayoutInfo>,
    /// The layout that the cache held. `None` if it was cold.
    pub cached: Option<Arc<LayoutInfo>>,
    /// How often.
    pub count: u64,
}

impl CacheProfile {
    /// Whether nothing was recorded.
    pub fn is_empty(&self) -> bool {
        self.sites.is_empty()
    }

    /// Every site that ran, in source order.
    pub fn sites(&self) -> &[SiteStats] {
        &self.sites
    }

    /// The sites that missed, those with most misses first and ties in source order.
    pub fn ranked(&self) -> Vec<&SiteStats> {
        let mut missed: Vec<_> = self.sites.iter().filter(|s| s.misses > 0).collect();
        missed.sort_by_key(|stats| Reverse(stats.misses));
        missed
    }

    /// The hits of all sites.
    pub fn hits(&self) -> u64 {
        sum(self.sites.iter().map(|stats| stats.hits))
    }

    /// The misses of all sites.
    pub fn misses(&self) -> u64 {
        sum(self.sites.iter().map(|stats| stats.misses))
    }

    /// Takes sites and pairs in any order, and adds up repeats.
    pub(crate) fn new(mut sites: Vec<SiteStats>) -> Self {
        sites.retain(|stats| stats.accesses() > 0);
        sites.sort_by(|a, b| a.site.cmp(&b.site));
        sites.dedup_by(|repeat, kept| {
            let same = repeat.site == kept.site;
            if same {
                kept.hits = kept.hits.saturating_add(repeat.hits);
                kept.misses = kept.misses.saturating_add(repeat.misses);
                kept.pairs.append(&mut repeat.pairs);
            }
            same
        });
        sites.iter_mut().for_each(SiteStats::rank_pairs);
        Self { sites }
    }

    pub(crate) fn since(&self, earlier: &Self) -> Self {
        let delta =
            |now: &SiteStats| match earlier.sites.binary_search_by(|s| s.site.cmp(&now.site)) {
                Ok(at) => now.since(&earlier.sites[at]),
                Err(_) => now.clone(),
            };
        Self::new(self.sites.iter().map(delta).collect())
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.sites.extend_from_slice(&other.sites);
        *self = Self::new(mem::take(&mut self.sites));
    }
}

impl SiteStats {
    /// Hits and misses together.
    pub fn accesses(&self) -> u64 {
        self.hits.saturating_add(self.misses)
    }

    /// The share of accesses that missed, from 0 to 1.
    pub fn miss_ratio(&self) -> f64 {
        self.misses as f64 / self.accesses().max(1) as f64
    }

    /// Misses that are in no pair, because the profiler had reached a limit.
    pub fn unlisted_misses(&self) -> u64 {
        let listed = sum(self.pairs.iter().map(|pair| pair.count));
        self.misses.saturating_sub(listed)
    }

    fn rank_pairs(&mut self) {
        self.pairs.retain(|pair| pair.count > 0);
        self.pairs.sort_by(|a, b| a.cause().cmp(&b.cause()));
        self.pairs.dedup_by(|repeat, kept| {
            let same = repeat.cause() == kept.cause();
            if same {
                kept.count = kept.count.saturating_add(repeat.count);
            }
            same
        });
        self.pairs.sort_by_key(|pair| Reverse(pair.count));
    }

    fn since(&self, earlier: &Self) -> Self {
        let before = earlier.pairs.iter().map(|pair| (pair.cause(), pair.count));
        let before: BTreeMap<_, _> = before.collect();
        let delta = |pair: &MissStats| MissStats {
            count: pair
                .count
                .saturating_sub(*before.get(&pair.cause()).unwrap_or(&0)),
            ..pair.clone()
        };
        Self {
            site: Arc::clone(&self.site),
            hits: self.hits.saturating_sub(earlier.hits),
            misses: self.misses.saturating_sub(earlier.misses),
            pairs: self.pairs.iter().map(delta).collect(),
        }
    }
}

impl MissStats {
    fn cause(&self) -> (&str, &LayoutInfo, Option<&LayoutInfo>) {
        (&self.property, &self.object, self.cached.as_deref())
    }
}

fn sum(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}
