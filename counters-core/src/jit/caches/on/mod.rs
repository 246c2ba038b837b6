//! The profiler when recording is compiled in.

mod causes;
mod counts;
mod interner;
mod misses;

use std::num::NonZeroU16;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use causes::Cause;
pub(crate) use counts::CacheCounts;
use interner::Interner;
use misses::Misses;

use crate::jit::Offset;
use crate::memory::leak;
use crate::snapshot::{LayoutInfo, SiteInfo};
use crate::store::Cell;

/// A layout or a property: one more than its index, or its kind's highest value past the limit.
pub(super) type Name = NonZeroU16;

const OTHER_LAYOUT: Name = Name::MAX;
const OTHER_PROPERTY: Name = Name::new((1 << causes::PROPERTY_BITS) - 1).unwrap();
static OTHER_SITE: Site = Site {
    index: (1 << causes::SITE_BITS) - 1,
    hits: Cell::SPARE[0],
    misses: &OTHER_MISSES,
};
static OTHER_MISSES: Misses = Misses::new(Cell::SPARE[1]);

static SITES: Interner<SiteInfo, (Cell, &Misses)> = Interner::new(OTHER_SITE.index as usize);
static LAYOUTS: Interner<LayoutInfo, ()> = Interner::new(OTHER_LAYOUT.get() as usize - 1);
static PROPERTIES: Interner<str, ()> = Interner::new(OTHER_PROPERTY.get() as usize - 1);

/// Spares a program that has no site all work in its snapshots and captures.
static IN_USE: AtomicBool = AtomicBool::new(false);

pub(super) fn layout(mut info: LayoutInfo) -> Name {
    let fields: usize = info.fields.iter_mut().map(footprint).sum();
    info.fields.shrink_to_fit();
    let bytes = footprint(&mut info.name) + fields;
    name(LAYOUTS.intern(info.into(), bytes, || Some(()))).unwrap_or(OTHER_LAYOUT)
}

pub(super) fn property(text: &str) -> Name {
    name(PROPERTIES.intern(text.into(), text.len(), || Some(()))).unwrap_or(OTHER_PROPERTY)
}

fn name(interned: Option<(u32, ())>) -> Option<Name> {
    Name::new(u16::try_from(interned?.0 + 1).ok()?)
}

/// Gives back a string's spare capacity, and returns the bytes that keeping it takes.
fn footprint(text: &mut String) -> usize {
    text.shrink_to_fit();
    size_of::<String>() + text.len().next_multiple_of(32)
}

/// A site's misses are those of its causes plus the unlisted ones, so a miss is one add, like a hit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Site {
    index: u32,
    hits: Cell,
    misses: &'static Misses,
}

impl Site {
    pub fn new(mut info: SiteInfo) -> Self {
        IN_USE.store(true, Relaxed);
        let file = info.position.as_mut().map(|at| &mut at.file);
        let texts = file
            .into_iter()
            .chain([&mut info.function, &mut info.property]);
        let bytes = texts.map(footprint).sum();
        let cells = || Some((Cell::allocate()?, leak(Misses::new(Cell::allocate()?))));
        let interned = SITES.intern(info.into(), bytes, cells);
        interned.map_or(OTHER_SITE, |(index, (hits, misses))| Self {
            index,
            hits,
            misses,
        })
    }

    #[inline]
    pub fn hit(self) {
        self.hits.add(1);
    }

    #[inline]
    pub fn miss(self, property: Option<Name>, object: Name, cached: Option<Name>) {
        let cause = Cause {
            site: self.index,
            property,
            object,
            cached,
        };
        self.misses.cell(cause).add(1);
    }

    pub fn hits_offset(self) -> Option<Offset> {
        self.hits.offset()
    }
}
