//! Support for JIT compilers, tied to no VM and no code generator.
//!
//! - Site profiles, for a compiler thread to speculate on: [`MethodProfile`].
//! - Names and source lines for generated code in Linux `perf`: [`register_code`].

mod perf;
mod profile;

pub use perf::{PerfFormat, SourceLine, code_name, perf_format, register_code, set_perf_format};
pub use profile::{
    BranchSite, Branches, ClassCount, MethodProfile, ReceiverSite, ReceiverState, Receivers,
    SiteKind,
};

pub use crate::snapshot::{
    CacheProfile, LayoutInfo, MissStats, SiteInfo, SiteStats, SourcePosition,
};
