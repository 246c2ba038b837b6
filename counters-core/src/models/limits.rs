//! The limits, with those that a model has to pass made small.

#![allow(dead_code, missing_docs)]

#[path = "../limits.rs"]
mod real;

pub use real::*;

pub const KEYS: usize = 2;
pub const EVENTS: usize = 2;
pub const TIMELINE_TEXT_BYTES: usize = 2;
