//! Each misuse of a macro gives one error, on the user's token.
//!
//! After a change of wording, run this with `TRYBUILD=overwrite` and read the difference.

#![cfg(not(counters_off))]

#[test]
fn each_misuse_gives_its_error() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
