//! The inline-cache profiler, from recording to the report.
#![cfg(not(counters_off))]

use std::alloc::{GlobalAlloc, System};
use std::cell::Cell;
use std::sync::Barrier;
use std::{alloc, thread};

use counters_core::jit::{
    self, CacheSite, Layout, LayoutInfo, Property, SiteInfo, SiteStats, SourcePosition,
};
use counters_core::{Snapshot, capture, snapshot};

fn site(function: &str, line: u32) -> CacheSite {
    CacheSite::new(SiteInfo {
        position: (line > 0).then(|| SourcePosition {
            file: "a.lox".into(),
            line,
            column: 9,
        }),
        function: function.into(),
        offset: 12,
        property: "x".into(),
    })
}

fn info(fields: &str) -> LayoutInfo {
    let fields = fields.split(' ').map(String::from).collect();
    LayoutInfo {
        name: "P".into(),
        fields,
        dictionary: false,
    }
}

fn layout(fields: &str) -> Layout {
    Layout::new(info(fields))
}

fn stats_of(function: &str) -> SiteStats {
    let now = snapshot();
    let found = now
        .caches()
        .sites()
        .iter()
        .find(|stats| stats.site.function == function);
    found.unwrap().clone()
}

/// The report's section on caches, without its bars and padding.
fn section(stats: &Snapshot) -> Vec<String> {
    let text = stats.to_string();
    assert!(!text.contains('\x1b'));
    let lines = text
        .lines()
        .skip_while(|line| !line.starts_with("Inline caches"));
    let squeeze = |line: &str| {
        let words = line
            .split_whitespace()
            .filter(|word| !word.starts_with(|c| matches!(c, '─'..='▏')));
        words.collect::<Vec<_>>().join(" ")
    };
    let lines = lines.map(squeeze).filter(|line| !line.is_empty());
    lines
        .take_while(|line| !line.starts_with('•'))
        .skip(1)
        .collect()
}

#[test]
fn the_report_ranks_sites_and_shows_both_layouts() {
    let (xy, yx) = (layout("x y"), layout("y x"));
    let table = Layout::new(LayoutInfo {
        dictionary: true,
        ..info("x")
    });
    let ((), stats) = capture(|| {
        site("never_misses", 1).hit();
        let (rarely, often, nowhere) = (site("rarely", 2), site("often", 3), site("nowhere", 0));
        rarely.miss(xy, None);
        (0..9_999).for_each(|_| rarely.hit());
        for _ in 0..500 {
            often.miss(xy, Some(yx));
            often.miss(yx, Some(xy));
        }
        nowhere.miss_on(Property::new("k\x1b"), table, Some(xy));
    });
    let expected = [
        "total of 4 sites 1,002 11,002 9.1%",
        "a.lox:3:9 .x in often 1,000 1,000 100.0%",
        "object P<x, y> 500",
        "cached P<y, x>",
        "object P<y, x> 500",
        "cached P<x, y>",
        "nowhere+12 .x 1 1 100.0%",
        r"object P<x> (dictionary) .k\u{1b} 1",
        "cached P<x, y>",
        "a.lox:2:9 .x in rarely 1 10,000 <0.1%",
        "object P<x, y>, cold cache 1",
    ];
    assert_eq!(section(&stats), expected);
    assert_eq!(
        Snapshot::from_json(&stats.to_json()).unwrap().caches(),
        stats.caches()
    );
}

#[test]
fn long_layouts_are_shown_where_they_differ() {
    let shared = "a b c d e f g h i j";
    let [object, cached] =
        ["x y k l m n o p q", "y x"].map(|end| layout(&format!("{shared} {end}")));
    let ((), stats) = capture(|| site("long", 1).miss(object, Some(cached)));
    let expected = [
        "object P<… 8 more, i, j, x, y, k, l, m, n, … 3 more> 1",
        "cached P<… 8 more, i, j, y, x>",
    ];
    assert_eq!(section(&stats)[2..], expected);
    assert!(format!("{stats:#}").contains("P<a, b, c, d, e, f, g, h, i, j, y, x>"));
}

#[test]
fn counts_are_exact_when_threads_describe_and_record_at_once() {
    let start = Barrier::new(8);
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                start.wait();
                let site = site("shared", 1);
                let layouts: Vec<_> = (0..10).map(|n| layout(&format!("f{n}"))).collect();
                for n in 0..10_000 {
                    site.hit();
                    site.miss(layouts[n % 10], Some(layouts[n / 10 % 10]));
                }
            });
        }
    });
    let stats = stats_of("shared");
    assert_eq!(
        (stats.hits, stats.misses, stats.pairs.len()),
        (80_000, 80_000, 100)
    );
    assert!(stats.pairs.iter().all(|pair| pair.count == 800));
}

#[test]
fn a_capture_sees_only_its_own_thread_and_span() {
    let site = site("captured", 1);
    site.hit();
    let ((), stats) = capture(|| {
        thread::spawn(move || site.hit()).join().unwrap();
        site.hit();
    });
    assert_eq!(stats.caches().hits(), 1);
    assert_eq!(stats_of("captured").hits, 3);
}

#[test]
fn generated_code_counts_hits_in_the_same_place() {
    let site = site("inline", 1);
    let offset = site.hits_offset().unwrap().bytes() as isize;
    site.hit();
    // SAFETY: an offset from this thread's base is a counter that only this thread writes, and
    // an atomic one to those who read it.
    let cell = unsafe {
        std::sync::atomic::AtomicU64::from_ptr(jit::thread_base().as_ptr().offset(offset).cast())
    };
    cell.fetch_add(4, std::sync::atomic::Ordering::Relaxed);
    assert_eq!(stats_of("inline").hits, 5);
}

#[test]
fn a_megamorphic_site_keeps_its_total_past_its_share_of_pairs() {
    let ((), stats) = capture(|| {
        let site = site("megamorphic", 1);
        (0..600).for_each(|n| site.miss(layout(&format!("m{}", n % 300)), None));
    });
    let site = &stats.caches().sites()[0];
    assert_eq!(
        (site.misses, site.pairs.len(), site.unlisted_misses()),
        (600, 255, 90)
    );
    assert!(section(&stats).last().unwrap().starts_with("… 90 more"));
}

#[test]
fn each_of_a_sites_many_pairs_has_its_own_count() {
    let layouts: Vec<_> = (0..6).map(|n| layout(&format!("p{n}"))).collect();
    let ((), stats) = capture(|| {
        let site = site("many pairs", 1);
        for pair in 0..36 {
            (0..=pair).for_each(|_| site.miss(layouts[pair / 6], Some(layouts[pair % 6])));
        }
    });
    let pairs = stats.caches().sites()[0].pairs.iter().rev();
    let found = pairs.map(|pair| {
        let cached = pair.cached.as_ref().unwrap();
        format!(
            "{} {} {}",
            pair.object.fields[0], cached.fields[0], pair.count
        )
    });
    let expected = (0..36).map(|pair| format!("p{} p{} {}", pair / 6, pair % 6, pair + 1));
    assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
}

struct Watched;

thread_local!(static ALLOCATIONS: Cell<u32> = const { Cell::new(0) });

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: alloc::Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: alloc::Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watched = Watched;

#[test]
fn recording_never_calls_the_global_allocator() {
    let (site, key) = (site("allocation", 1), Property::new("k"));
    let layouts: Vec<_> = (0..300).map(|n| layout(&format!("a{n}"))).collect();
    let record = move || {
        let before = ALLOCATIONS.get();
        site.hit();
        layouts
            .iter()
            .for_each(|&layout| site.miss_on(key, layout, None));
        ALLOCATIONS.get() - before
    };
    assert_eq!(thread::spawn(record).join().unwrap(), 0);
}
