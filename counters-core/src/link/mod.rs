//! Collects every declaration at link time, so that one that never fired is still listed.
//!
//! Each sibling gives `register!(GROUP)`, which generated code calls, and `groups()`, which does
//! not allocate. `Cargo.toml` repeats the list of targets.

#[cfg_attr(counters_off, path = "off.rs")]
#[cfg_attr(
    all(
        not(counters_off),
        any(
            feature = "inventory",
            not(any(
                target_os = "linux",
                target_os = "android",
                target_os = "macos",
                target_os = "ios",
                target_os = "windows",
                target_os = "freebsd",
                target_os = "illumos",
            )),
        ),
    ),
    path = "constructors.rs"
)]
pub mod section;

pub(crate) use section::groups;
