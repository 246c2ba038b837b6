//! Reads the profiler's cells, and puts descriptions to the numbers.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::causes::{self, Cause};
use super::{IN_USE, LAYOUTS, Name, PROPERTIES, SITES};
use crate::snapshot::{CacheProfile, LayoutInfo, MissStats, SiteInfo, SiteStats};
use crate::store::Cell;

/// The bare numbers. A capture subtracts two of these, and describes only what changed.
///
/// Both lists only ever grow at their end, so an earlier reading lines up with a later one.
#[derive(Default)]
pub(crate) struct CacheCounts {
    /// Hits and unlisted misses: of the sites past the limit, and then of each site by index.
    sites: Vec<[u64; 2]>,
    causes: Vec<(Cause, u64)>,
}

impl CacheCounts {
    /// The counts as `read` sees the cells: those of all threads, or of one.
    pub(crate) fn read(read: impl Fn(Cell) -> u64) -> Self {
        if !crate::ON || !IN_USE.load(Relaxed) {
            return Self::default();
        }
        let described = SITES.values().into_iter();
        let described = described.map(|(hits, misses)| [hits, misses.unlisted]);
        let sites = [Cell::SPARE].into_iter().chain(described);
        let causes = causes::all().into_iter();
        Self {
            sites: sites.map(|cells| cells.map(&read)).collect(),
            causes: causes.map(|(cause, cell)| (cause, read(cell))).collect(),
        }
    }

    pub(crate) fn since(mut self, earlier: &Self) -> Self {
        let sites = self.sites.as_flattened_mut().iter_mut();
        for (now, before) in sites.zip(earlier.sites.as_flattened()) {
            *now = now.saturating_sub(*before);
        }
        for ((_, now), (_, before)) in self.causes.iter_mut().zip(&earlier.causes) {
            *now = now.saturating_sub(*before);
        }
        self
    }

    pub(crate) fn describe(&self) -> CacheProfile {
        let sites = (0_u32..).zip(&self.sites);
        let sites = sites.filter(|&(_, &counts)| counts != [0, 0]);
        let sites = sites.map(|(place, &[hits, misses])| SiteStats {
            site: site(place.checked_sub(1)),
            hits,
            misses,
            pairs: Vec::new(),
        });
        let causes = self.causes.iter().filter(|&&(_, count)| count > 0);
        let causes = causes.map(|&(cause, count)| missed(cause, count));
        CacheProfile::new(sites.chain(causes).collect())
    }
}

/// What one cause adds to its site.
fn missed(cause: Cause, count: u64) -> SiteStats {
    let site = site(Some(cause.site));
    let pair = MissStats {
        property: (cause.property).map_or_else(|| site.property.as_str().into(), property),
        object: layout(cause.object),
        cached: cause.cached.map(layout),
        count,
    };
    SiteStats {
        site,
        hits: 0,
        misses: count,
        pairs: vec![pair],
    }
}

fn site(index: Option<u32>) -> Arc<SiteInfo> {
    let described = index.and_then(|index| SITES.description(index));
    described.unwrap_or_else(|| {
        Arc::new(SiteInfo {
            function: "(other sites)".into(),
            ..SiteInfo::default()
        })
    })
}

fn layout(name: Name) -> Arc<LayoutInfo> {
    LAYOUTS.description(index(name)).unwrap_or_else(|| {
        Arc::new(LayoutInfo {
            name: "(other)".into(),
            ..LayoutInfo::default()
        })
    })
}

fn property(name: Name) -> Arc<str> {
    let described = PROPERTIES.description(index(name));
    described.unwrap_or_else(|| "(other)".into())
}

fn index(name: Name) -> u32 {
    u32::from(name.get() - 1)
}
