//! `#[timed]` and `#[counted]` on plain functions.

use std::fmt::Display;
use std::num::ParseIntError;
use std::panic::{self, Location};
use std::time::Duration;

use counters_core::prelude::*;
use counters_core::{ManualClock, capture};

use crate::{counts, recorded, timed_calls};

#[timed]
fn collects() -> Vec<u8> {
    (1..3).collect()
}

#[timed]
fn propagates(text: &str) -> Result<Box<dyn Display>, ParseIntError> {
    Ok(Box::new(text.parse::<u8>()?))
}

#[timed]
fn opaque() -> impl Iterator<Item = u8> {
    0..2
}

#[timed]
fn diverges() -> ! {
    panic::resume_unwind(Box::new(()))
}

#[timed]
fn lends(bytes: &mut [u8]) -> &mut u8 {
    &mut bytes[0]
}

#[test]
fn a_body_may_lean_on_the_return_type() {
    let calls = timed_calls(|| {
        assert_eq!(collects(), [1, 2]);
        assert_eq!(propagates("7").unwrap().to_string(), "7");
        assert!(propagates("x").is_err());
        assert_eq!(opaque().count(), 2);
        assert!(panic::catch_unwind(|| diverges()).is_err());
        assert_eq!(*lends(&mut [4]), 4);
    });
    let expected = [
        "collects 1",
        "diverges 1",
        "lends 1",
        "opaque 1",
        "propagates 2",
    ];
    assert_eq!(calls, expected.map(|row| format!("functions::{row}")));
}

#[timed]
#[track_caller]
fn caller() -> u32 {
    Location::caller().line()
}

#[timed]
unsafe extern "C" fn foreign(pointer: *const u8) -> u8 {
    // SAFETY: the only caller passes a reference.
    unsafe { *pointer }
}

#[timed]
fn patterns(mut sum: u8, (a, _): (u8, u8), [b, ..]: [u8; 2]) -> u8 {
    #![allow(unused_variables)]
    let unused = 0;
    sum += a + b;
    sum
}

#[timed]
fn r#match<T: Default, const N: usize>() -> T {
    T::default()
}

#[test]
fn the_signature_is_left_alone() {
    let calls = timed_calls(|| {
        assert_eq!(caller(), line!());
        let pointer: unsafe extern "C" fn(*const u8) -> u8 = foreign;
        // SAFETY: a reference is valid to read.
        assert_eq!(unsafe { pointer(&9) }, 9);
        assert_eq!(patterns(1, (2, 0), [3, 0]), 6);
        assert_eq!((r#match::<u8, 1>(), r#match::<bool, 2>()), (0, false));
    });
    let expected = ["caller 1", "foreign 1", "match 2", "patterns 1"];
    assert_eq!(calls, expected.map(|row| format!("functions::{row}")));
}

#[test]
fn the_scope_covers_the_whole_body() {
    macro_rules! work {
        ($clock:expr) => {
            $clock.advance(Duration::from_nanos(1));
        };
    }
    #[timed(name = "whole_body")]
    fn run(clock: &ManualClock) {
        const TAIL: Duration = Duration::from_nanos(10);
        work! { clock }
        clock.advance(TAIL)
    }
    let clock = ManualClock::install();
    let ((), snapshot) = capture(|| run(&clock));
    assert_eq!(
        snapshot.timer("whole_body").unwrap().self_time,
        Duration::from_nanos(11)
    );
}

#[test]
fn a_function_may_use_an_existing_entry() {
    #[derive(Timers)]
    enum Phase {
        Parse,
    }
    #[derive(Counters)]
    enum Calls {
        Parse,
    }
    #[timed(Phase::Parse)]
    #[counted(Calls::Parse)]
    fn parse() {}
    #[timed(&phase)]
    #[counted(counter.id())]
    fn dynamic(phase: &Phase, counter: &Calls) {}

    let run = || {
        parse();
        dynamic(&Phase::Parse, &Calls::Parse);
    };
    assert_eq!(timed_calls(run), ["phase.parse 2"]);
    assert_eq!(counts(run), ["calls.parse 2"]);
}

/// Makes an object.
///
/// Not part of the help.
#[counted]
fn alloc() {}

#[test]
fn a_counted_function_has_its_path_and_summary() {
    let snapshot = recorded(alloc);
    let row = snapshot.counters().find(|row| row.value > 0).unwrap();
    assert_eq!(
        (row.name, row.value, &*row.meta.help),
        ("macros::functions::alloc", 1, "Makes an object.")
    );
}

#[test]
fn histogram_implies_always() {
    #[timed(name = "pause", histogram)]
    fn pause() {}
    let ((), snapshot) = capture(pause);
    assert_eq!(snapshot.timer("pause").unwrap().calls, 1);
    assert_eq!(snapshot.histogram("pause").unwrap().count(), 1);
}
