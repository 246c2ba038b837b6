//! The VM's tests, in one binary so that Cranelift is linked once.

mod cases;
mod cli;
mod clox;
mod generator;
mod limits;
mod random;
#[cfg(not(counters_off))]
mod stats;
mod support;
