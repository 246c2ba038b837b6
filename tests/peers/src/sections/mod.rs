//! The sections. Each one's method is in its module's documentation.

mod basics;
mod jit;
mod kinds;
mod memory;
mod metrics;

use crate::plan::Section;

pub const SECTIONS: &[Section] = &[
    basics::SECTION,
    kinds::SECTION,
    memory::SECTION,
    jit::SECTION,
];

/// A row's name, with the number of threads that record at once.
fn on(operation: &str, threads: usize) -> String {
    match threads {
        1 => format!("{operation}, 1 thread"),
        _ => format!("{operation}, {threads} threads"),
    }
}
