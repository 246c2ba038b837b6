//! The sections. Each one's method is in its module's documentation.

mod accuracy;
mod basics;
mod fixed;
mod footprint;
mod interfaces;
mod jit;
mod kinds;
mod memory;
mod metrics;
mod real;
mod reports;
mod shapes;
mod vm;

use crate::plan::{Row, Section};

pub const SECTIONS: &[Section] = &[
    real::SECTION,
    accuracy::SECTION,
    basics::SECTION,
    shapes::SECTION,
    kinds::SECTION,
    jit::SECTION,
    vm::SECTION,
    fixed::SECTION,
    memory::SECTION,
    footprint::SECTION,
    interfaces::SECTION,
    reports::SECTION,
];

pub fn all_rows() -> impl Iterator<Item = Row> {
    SECTIONS.iter().flat_map(|section| (section.rows)())
}

/// A row's name, with the number of threads that record at once.
fn on(operation: &str, threads: usize) -> String {
    match threads {
        1 => format!("{operation}, 1 thread"),
        _ => format!("{operation}, {threads} threads"),
    }
}
