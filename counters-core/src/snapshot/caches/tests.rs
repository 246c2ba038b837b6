use fastrand::Rng;

use super::*;

fn random_sites(rng: &mut Rng) -> Vec<SiteStats> {
    let layout = |rng: &mut Rng| {
        Arc::new(LayoutInfo {
            name: "P\"\n".into(),
            fields: vec!["x".into(); rng.usize(..3)],
            dictionary: rng.bool(),
        })
    };
    let pair = |rng: &mut Rng| MissStats {
        property: ["x", "y"][rng.usize(..2)].into(),
        object: layout(rng),
        cached: rng.bool().then(|| layout(rng)),
        count: rng.u64(..4),
    };
    let site = |rng: &mut Rng| {
        let pairs: Vec<_> = (0..rng.usize(..6)).map(|_| pair(rng)).collect();
        SiteStats {
            site: Arc::new(SiteInfo {
                position: rng.bool().then(SourcePosition::default),
                offset: rng.u32(..3),
                ..SiteInfo::default()
            }),
            hits: rng.u64(..3),
            misses: sum(pairs.iter().map(|pair| pair.count)) + rng.u64(..2),
            pairs,
        }
    };
    (0..rng.usize(..8)).map(|_| site(rng)).collect()
}

fn for_many_seeds(check: impl Fn(&mut Rng)) {
    (0..200).for_each(|seed| check(&mut Rng::with_seed(seed)));
}

#[test]
fn subtracting_undoes_merging() {
    for_many_seeds(|rng| {
        let [a, b] = [(); 2].map(|()| CacheProfile::new(random_sites(rng)));
        let mut both = a.clone();
        both.merge(&b);
        assert_eq!(both.hits(), a.hits() + b.hits());
        assert_eq!(both.since(&a), b);
        assert!(a.since(&both).is_empty());
    });
}

#[test]
fn ranking_does_not_depend_on_the_order_of_recording() {
    for_many_seeds(|rng| {
        let mut sites = random_sites(rng);
        let profile = CacheProfile::new(sites.clone());
        rng.shuffle(&mut sites);
        sites.iter_mut().for_each(|s| rng.shuffle(&mut s.pairs));
        assert_eq!(CacheProfile::new(sites), profile);

        let ranked = profile.ranked();
        assert!(ranked.is_sorted_by_key(|s| (Reverse(s.misses), &s.site)));
        assert!(ranked.iter().all(|s| s.misses > 0));
        assert_eq!(sum(ranked.iter().map(|s| s.misses)), profile.misses());
    });
}

#[test]
fn json_round_trips() {
    for_many_seeds(|rng| {
        let profile = CacheProfile::new(random_sites(rng));
        let json = serde_json::to_string(&profile).unwrap();
        assert_eq!(
            serde_json::from_str::<CacheProfile>(&json).unwrap(),
            profile
        );
    });
}

const STORED: &str = r#"{
    "layouts": [{"name": "P", "fields": ["x", "y"], "dictionary": true}],
    "sites": [{
        "site": {"position": null, "function": "f", "offset": 3, "property": "x"},
        "hits": 1, "misses": 18446744073709551615,
        "pairs": [{"property": "x", "object": 0, "cached": null, "count": 18446744073709551615}]
    }]
}"#;

#[test]
fn counts_saturate() {
    let mut profile: CacheProfile = serde_json::from_str(STORED).unwrap();
    profile.merge(&profile.clone());
    let stats = &profile.sites()[0];
    assert_eq!((stats.hits, stats.accesses()), (2, u64::MAX));
    assert_eq!(stats.pairs[0].count, u64::MAX);
    assert_eq!(stats.pairs[0].object.to_string(), "P<x, y> (dictionary)");
}

#[test]
fn a_layout_that_is_not_listed_is_refused() {
    let broken = STORED.replace(r#""object": 0"#, r#""object": 1"#);
    let error = serde_json::from_str::<CacheProfile>(&broken).unwrap_err();
    assert!(error.to_string().contains("layout 1"), "{error}");
}
