//! Site profiles: what an interpreter saw, for a compiler thread to speculate on.
//!
//! They steer the compiler, so they keep working under `--cfg counters_off`.

mod branch;
mod method;
#[cfg(all(test, loom))]
mod models;
mod receiver;
#[cfg(all(test, not(loom)))]
mod tests;
mod word;

pub use branch::{BranchSite, Branches};
pub use method::{MethodProfile, SiteKind};
pub use receiver::{ClassCount, ReceiverSite, ReceiverState, Receivers};
