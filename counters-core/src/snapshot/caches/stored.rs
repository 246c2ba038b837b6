//! The stored form of a cache profile. Layouts are listed once, and pairs refer to them by index.

use std::collections::HashMap;
use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{CacheProfile, LayoutInfo, MissStats, SiteInfo, SiteStats};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Profile {
    layouts: Vec<LayoutInfo>,
    sites: Vec<Site>,
}

#[derive(Serialize, Deserialize)]
struct Site {
    site: SiteInfo,
    hits: u64,
    misses: u64,
    pairs: Vec<Pair>,
}

#[derive(Serialize, Deserialize)]
struct Pair {
    property: String,
    object: usize,
    cached: Option<usize>,
    count: u64,
}

impl Serialize for CacheProfile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut layouts = Vec::new();
        let mut indices = HashMap::new();
        let mut index = |layout: &Arc<LayoutInfo>| {
            *indices.entry(Arc::clone(layout)).or_insert_with(|| {
                layouts.push(LayoutInfo::clone(layout));
                layouts.len() - 1
            })
        };
        let mut pair = |pair: &MissStats| Pair {
            property: pair.property.to_string(),
            object: index(&pair.object),
            cached: pair.cached.as_ref().map(&mut index),
            count: pair.count,
        };
        let site = |stats: &SiteStats| Site {
            site: SiteInfo::clone(&stats.site),
            hits: stats.hits,
            misses: stats.misses,
            pairs: stats.pairs.iter().map(&mut pair).collect(),
        };
        let sites = self.sites.iter().map(site).collect();
        Profile { layouts, sites }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for CacheProfile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Profile { layouts, sites } = Profile::deserialize(deserializer)?;
        let layouts: Vec<_> = layouts.into_iter().map(Arc::new).collect();
        let layout = |index: usize| {
            layouts.get(index).cloned().ok_or_else(|| {
                D::Error::custom(format!(
                    "a cache miss names layout {index}, which is not listed"
                ))
            })
        };
        let pair = |pair: Pair| {
            Ok(MissStats {
                property: pair.property.into(),
                object: layout(pair.object)?,
                cached: pair.cached.map(layout).transpose()?,
                count: pair.count,
            })
        };
        let site = |site: Site| {
            Ok(SiteStats {
                site: Arc::new(site.site),
                hits: site.hits,
                misses: site.misses,
                pairs: site.pairs.into_iter().map(pair).collect::<Result<_, _>>()?,
            })
        };
        let sites: Result<_, _> = sites.into_iter().map(site).collect();
        sites.map(Self::new)
    }
}
