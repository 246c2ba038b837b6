//! The inline-cache sites that missed most.

use super::Limit;
use crate::render::Table;
use crate::snapshot::Snapshot;

pub(super) fn table(_snapshot: &Snapshot, _limit: Limit) -> Table {
    Table::new("Inline caches", &[])
}
