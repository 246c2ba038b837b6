//! Support for JIT compilers, tied to no VM and no code generator.
//!
//! - Counters in generated code: [`CounterId::offset`](crate::CounterId::offset) and [`thread_base`].
//! - Site profiles, for a compiler thread to speculate on: [`MethodProfile`].
//! - The inline-cache profiler, whose findings are part of every snapshot: [`CacheSite`].
//! - Names and source lines for generated code in Linux `perf`: [`register_code`].

pub(crate) mod caches;
mod cells;
mod perf;
mod profile;

pub use caches::{CacheSite, Layout, Property};
pub use cells::{Offset, ThreadBase, thread_base};
pub use perf::{PerfFormat, SourceLine, code_name, perf_format, register_code, set_perf_format};
pub use profile::{
    BranchSite, Branches, ClassCount, MethodProfile, ReceiverSite, ReceiverState, Receivers,
    SiteKind,
};

pub use crate::snapshot::{
    CacheProfile, LayoutInfo, MissStats, SiteInfo, SiteStats, SourcePosition,
};
