//! What the tests in this package share.

mod command;
mod scratch;

pub use command::{
    COMPILED_OUT, Run, cargo, checkout, copy_checkout, package_metadata, scratch_dir,
    toolchain_cargo,
};
pub use scratch::{Scratch, core_dependency};

/// Runs the examples in the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/guide.md")]
    struct Guide;
    #[doc = include_str!("../../docs/reference.md")]
    struct Reference;
    #[doc = include_str!("../../docs/timers.md")]
    struct Timers;
    #[doc = include_str!("../../docs/controls.md")]
    struct Controls;
    #[doc = include_str!("../../docs/jit.md")]
    struct Jit;
}
