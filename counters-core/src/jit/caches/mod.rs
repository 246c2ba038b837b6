//! The inline-cache profiler.
//!
//! A site, a layout or a property is described once, in exchange for a small handle that the VM
//! keeps. So recording hashes no text, a report never calls into the VM, and a class may be
//! collected, or its address reused, without confusing anything.

#[cfg(counters_off)]
mod off;
#[cfg_attr(
    counters_off,
    allow(dead_code, reason = "only its reading side is used")
)]
mod on;

#[cfg(counters_off)]
use off as imp;
#[cfg(not(counters_off))]
use on as imp;
pub(crate) use on::CacheCounts;

use super::Offset;
use crate::snapshot::{LayoutInfo, SiteInfo};

/// One inline cache's place in the profile. Any thread may record to it, and counts are exact.
///
/// Recording takes no lock and no locked instruction, except the first time that a pair of layouts
/// is seen. It never calls the global allocator.
///
/// ```
/// use counters_core::jit::{CacheSite, Layout, LayoutInfo, SiteInfo};
///
/// let site = CacheSite::new(SiteInfo { property: "x".into(), ..SiteInfo::default() });
/// let point = Layout::new(LayoutInfo { fields: vec!["x".into()], ..LayoutInfo::default() });
/// site.miss(point, None);
/// site.hit();
/// ```
#[derive(Clone, Copy, Debug)]
pub struct CacheSite(imp::Site);

impl CacheSite {
    /// The site with this description. Call it when the cache first misses, and keep the handle.
    ///
    /// Past 131,071 sites, or 64 MiB of descriptions, new sites share one named `(other sites)`.
    #[must_use]
    pub fn new(info: SiteInfo) -> Self {
        Self(imp::Site::new(info))
    }

    /// Counts a lookup that the cache answered: one add to a cell of this thread.
    #[inline]
    pub fn hit(self) {
        self.0.hit();
    }

    /// Counts a lookup on an `object` while the cache held another layout, or none.
    ///
    /// A site lists up to 255 distinct causes, and all sites together 65,536. Later causes still
    /// count as misses.
    #[inline]
    pub fn miss(self, object: Layout, cached: Option<Layout>) {
        self.0.miss(None, object.0, cached.map(|layout| layout.0));
    }

    /// Like [`miss`](Self::miss), at a site whose property is computed, such as `object[key]`.
    #[inline]
    pub fn miss_on(self, property: Property, object: Layout, cached: Option<Layout>) {
        self.0
            .miss(Some(property.0), object.0, cached.map(|layout| layout.0));
    }

    /// Where generated code counts a hit, with a plain 64-bit add at this offset from
    /// [`thread_base`](super::thread_base). `None` means that there is nothing to emit.
    #[must_use]
    pub fn hits_offset(self) -> Option<Offset> {
        self.0.hits_offset()
    }
}

/// A class, shape or hidden class that has been described to the profiler.
#[derive(Clone, Copy, Debug)]
pub struct Layout(imp::Name);

impl Layout {
    /// The layout with this description. Keep it in the class, and in each cache that holds it.
    ///
    /// Past 65,534 layouts, or 64 MiB of descriptions, new ones share one named `(other)`.
    #[must_use]
    pub fn new(info: LayoutInfo) -> Self {
        Self(imp::layout(info))
    }
}

/// A computed property name that has been described to the profiler.
#[derive(Clone, Copy, Debug)]
pub struct Property(imp::Name);

impl Property {
    /// The property with this name. This takes a lock, so keep the handle beside the VM's symbol.
    ///
    /// Past 32,766 names, or 64 MiB of descriptions, new ones share one named `(other)`.
    #[must_use]
    pub fn new(name: &str) -> Self {
        Self(imp::property(name))
    }
}
