//! Snapshots as text for people. The `counters` tool builds its own output from these parts.

mod document;
mod estimates;
mod layout;
mod text;
pub mod units;

pub use document::{Align, Column, Document, Line, Table};
pub use estimates::{error_of_sum, total_errors};
pub use layout::escape;
pub use text::{Limit, notes, report, site_name, title};

pub use crate::output::write_file;
