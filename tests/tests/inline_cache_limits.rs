//! Fills the inline-cache profiler, which is why this has a process of its own.
#![cfg(not(counters_off))]

use counters_core::jit::{CacheSite, Layout, LayoutInfo, Property, SiteInfo};

#[test]
fn past_every_limit_totals_stay_exact() {
    let site = |offset| {
        CacheSite::new(SiteInfo {
            offset,
            ..SiteInfo::default()
        })
    };
    let layout = |name| {
        Layout::new(LayoutInfo {
            name,
            ..LayoutInfo::default()
        })
    };
    let too_large = layout("x".repeat(64 << 20));
    let layouts: Vec<_> = (0..65_536).map(|n| layout(n.to_string())).collect();
    let properties: Vec<_> = (0..32_768).map(|n| Property::new(&n.to_string())).collect();

    site(0).miss_on(properties[32_765], layouts[65_533], Some(too_large));
    site(1).miss_on(properties[32_766], layouts[65_534], Some(layouts[0]));
    for offset in 2..140_000 {
        let site = site(offset);
        site.hit();
        site.miss(layouts[0], None);
    }

    let now = counters_core::snapshot();
    let caches = now.caches();
    assert_eq!((caches.hits(), caches.misses()), (139_998, 140_000));
    assert_eq!(caches.sites().len(), 131_071 + 1);
    let pairs: Vec<_> = caches
        .sites()
        .iter()
        .flat_map(|stats| &stats.pairs)
        .collect();
    assert_eq!(pairs.len(), 65_536);
    let names = [pairs[0], pairs[1]].map(|pair| {
        [
            &*pair.property,
            &pair.object.name,
            &pair.cached.as_ref().unwrap().name,
        ]
    });
    assert_eq!(
        names,
        [["32765", "65533", "(other)"], ["(other)", "(other)", "0"]]
    );
    let rest = caches.ranked()[0];
    assert_eq!(
        (&*rest.site.function, rest.hits),
        ("(other sites)", 140_000 - 131_071)
    );
}
