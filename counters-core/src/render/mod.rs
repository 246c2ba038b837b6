//! Snapshots as text for people. The `counters` tool builds its own output from these parts.

mod document;
mod layout;
mod text;
pub mod units;

pub use document::{Align, Column, Document, Line, Table};
pub use layout::escape;
pub use text::{Limit, notes, report, title};

pub use crate::output::write_file;
