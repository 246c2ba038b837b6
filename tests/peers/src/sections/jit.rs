//! What a JIT uses: counters in generated code, and the inline-cache profiler.
//!
//! The generated increment is the one instruction that a JIT would emit, an add at an offset from
//! the thread's base, here written in Rust. The VM's own tests run it as Cranelift emits it.
//!
//! Cache events fall at random on 256 sites. A miss is between two of four layouts. The map does
//! as Hermes does: it finds the site by function and offset, and for a miss then finds the property
//! and the pair of classes in a map of the site's own.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result};
use counters_core::jit::{self, CacheSite, Layout, LayoutInfo, SiteInfo};
use counters_core::prelude::*;
use rustc_hash::FxBuildHasher;

use super::kinds::drawn;
use super::on;
use crate::plan::{Row, Section, Target, Unit};
use crate::timing::{BATCH, each, each_here, on_threads};

pub const SECTION: Section = Section {
    name: "jit",
    title: "Generated code and inline caches",
    build: || Ok(()),
    rows,
    notes: &["The maps belong to one thread and take no lock; our profile can be read by another."],
};

#[derive(Counters)]
enum Generated {
    Bumps,
}

fn rows() -> Vec<Row> {
    vec![
        increment(1),
        increment(2).target(Target::Beat(5.0)),
        cache("Cache hit", false),
        cache("Cache miss", true),
    ]
}

fn increment(threads: usize) -> Row {
    Row::new(on("Generated increment", threads), Unit::Nanoseconds)
        .ours(move || {
            let offset = Generated::Bumps.id().offset().context("no offset")?.bytes();
            let run = on_threads(threads, || {
                let base = jit::thread_base().as_ptr();
                let cell = base.wrapping_offset(offset as isize).cast::<u64>();
                // SAFETY: the cell is this thread's until it exits, and nothing reads it meanwhile.
                each_here(move |_| unsafe { cell.write_volatile(cell.read_volatile() + 1) })
            });
            run.counted(Generated::Bumps.get())
        })
        .peer("atomic add", move || {
            let cell = Generated::Bumps.id().address().context("no address")?;
            each(threads, |_| _ = cell.fetch_add(1, Relaxed)).counted(Generated::Bumps.get())
        })
}

const SITES: u32 = 256;

#[derive(Clone, Copy)]
struct Access {
    function: u32,
    offset: u32,
    object: usize,
    cached: usize,
}

fn cache(name: &str, miss: bool) -> Row {
    let accesses = drawn(|random| {
        let (site, object) = (random.u32(..SITES), random.usize(..4));
        Access {
            function: site / 8,
            offset: site % 8 * 12,
            object,
            cached: object ^ 1,
        }
    });
    Row::new(name, Unit::Nanoseconds)
        .target(Target::Beat(5.0))
        .ours(move || profiled(accesses, miss))
        .peer("std's HashMap", move || {
            mapped::<std::hash::RandomState>(accesses, miss)
        })
        .peer("rustc-hash", move || {
            mapped::<FxBuildHasher>(accesses, miss)
        })
}

fn profiled(accesses: &[Access; BATCH], miss: bool) -> Result<f64> {
    let layout = |class| {
        Layout::new(LayoutInfo {
            name: format!("Class{class}"),
            ..LayoutInfo::default()
        })
    };
    let handles = accesses.map(|access| {
        let site = CacheSite::new(SiteInfo {
            function: format!("function{}", access.function),
            offset: access.offset,
            property: "x".into(),
            position: None,
        });
        (site, layout(access.object), Some(layout(access.cached)))
    });
    let run = if miss {
        each_here(|i| handles[i].0.miss(handles[i].1, handles[i].2))
    } else {
        each_here(|i| handles[i].0.hit())
    };
    let snapshot = counters_core::snapshot();
    let sites = snapshot.caches().sites();
    let pairs = sites.iter().flat_map(|site| &site.pairs);
    let hits: u64 = sites.iter().map(|site| site.hits).sum();
    run.counted(hits + pairs.map(|pair| pair.count).sum::<u64>())
}

fn mapped<S: BuildHasher + Default>(accesses: &[Access; BATCH], miss: bool) -> Result<f64> {
    #[derive(Default)]
    struct Site<S> {
        hits: u64,
        pairs: HashMap<(u32, usize, usize), u64, S>,
    }
    let mut sites = HashMap::<(u32, u32), Site<S>, S>::default();
    let place = |access: Access| (access.function, access.offset);
    let run = if miss {
        each_here(|i| {
            let access = accesses[i];
            let pairs = &mut sites.entry(place(access)).or_default().pairs;
            *pairs
                .entry((access.offset, access.object, access.cached))
                .or_default() += 1;
        })
    } else {
        each_here(|i| sites.entry(place(accesses[i])).or_default().hits += 1)
    };
    let events = |site: &Site<S>| site.hits + site.pairs.values().sum::<u64>();
    run.counted(sites.values().map(events).sum::<u64>())
}
