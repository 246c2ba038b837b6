//! The VM's tests, in one binary so that Cranelift is linked once.

mod cases;
mod cli;
mod generator;
mod limits;
mod random;
mod support;
