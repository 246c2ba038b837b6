//! The profiler under `--cfg counters_off`: handles of no size, and no code.

use crate::jit::Offset;
use crate::snapshot::{LayoutInfo, SiteInfo};

#[derive(Clone, Copy, Debug)]
pub(super) struct Name;

pub(super) fn layout(_: LayoutInfo) -> Name {
    Name
}

pub(super) fn property(_: &str) -> Name {
    Name
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Site;

impl Site {
    pub fn new(_: SiteInfo) -> Self {
        Self
    }

    #[inline]
    pub fn hit(self) {}

    #[inline]
    pub fn miss(self, _: Option<Name>, _: Name, _: Option<Name>) {}

    pub fn hits_offset(self) -> Option<Offset> {
        None
    }
}
