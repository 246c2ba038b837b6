//! `#[timed]` on an `async fn`.

use std::cell::Cell;
use std::fmt::Display;
use std::num::ParseIntError;
use std::panic;
use std::pin::pin;
use std::time::Duration;

use async_trait::async_trait;
use counters_core::prelude::*;
use counters_core::{ManualClock, TimerId, capture};

use crate::{block_on, counts, pause, poll, timed_calls};

#[timed]
mod leaning {
    use super::{Display, ParseIntError, panic};

    pub async fn collects() -> Vec<u8> {
        (1..3).collect()
    }

    pub async fn propagates(text: &str) -> Result<Box<dyn Display>, ParseIntError> {
        if text.is_empty() {
            return Ok(Box::new("nothing"));
        }
        Ok(Box::new(text.parse::<u8>()?))
    }

    pub async fn coerces(number: bool) -> Box<dyn Display> {
        if number { Box::new(1) } else { Box::new("one") }
    }

    pub async fn opaque(text: &str) -> Result<impl Display, ParseIntError> {
        Ok(text.parse::<u8>()? + 1)
    }

    pub async fn diverges() -> ! {
        panic::resume_unwind(Box::new(()))
    }

    pub async fn lends(bytes: &mut [u8; 2]) -> &mut [u8] {
        bytes
    }
}

#[test]
fn a_body_may_lean_on_the_return_type() {
    let calls = timed_calls(|| {
        assert_eq!(block_on(leaning::collects()), [1, 2]);
        assert_eq!(
            block_on(leaning::propagates("")).unwrap().to_string(),
            "nothing"
        );
        assert!(block_on(leaning::propagates("x")).is_err());
        assert_eq!(block_on(leaning::coerces(false)).to_string(), "one");
        assert_eq!(block_on(leaning::opaque("1")).unwrap().to_string(), "2");
        assert!(panic::catch_unwind(|| block_on(leaning::diverges())).is_err());
        assert_eq!(block_on(leaning::lends(&mut [1, 2])), [1, 2]);
    });
    let expected = [
        "coerces 1",
        "collects 1",
        "diverges 1",
        "lends 1",
        "opaque 1",
        "propagates 2",
    ];
    assert_eq!(
        calls,
        expected.map(|row| format!("futures::leaning::{row}"))
    );
}

#[derive(Timers)]
enum Io {
    Read,
}

#[test]
fn the_future_stays_send() {
    // `Cell` is `Send` but not `Sync`, so a future that borrowed it would not be `Send`.
    #[timed]
    async fn own(cell: Cell<u8>) -> u8 {
        pause().await;
        cell.get()
    }
    #[timed(Io::Read)]
    async fn existing(cell: Cell<u8>) -> u8 {
        own(cell).await
    }
    let future = existing(Cell::new(3));
    assert_eq!(std::thread::spawn(|| block_on(future)).join().unwrap(), 3);
}

#[test]
fn the_future_grows_by_a_constant_at_each_level() {
    #[timed]
    mod levels {
        pub async fn zero() {
            let buffer = [0_u8; 4096];
            crate::pause().await;
            std::hint::black_box(&buffer);
        }
        pub async fn one() {
            zero().await;
        }
        pub async fn two() {
            one().await;
        }
    }
    let sizes = [
        size_of_val(&levels::zero()),
        size_of_val(&levels::one()),
        size_of_val(&levels::two()),
    ];
    assert!(sizes[0] < 4096 + 256, "{sizes:?}");
    assert_eq!(sizes[2] - sizes[1], sizes[1] - sizes[0]);
    assert!(sizes[1] - sizes[0] < 256, "{sizes:?}");
}

#[test]
fn parameters_keep_their_patterns_and_attributes() {
    #[timed(name = "async_patterns")]
    async fn sum(
        mut total: u8,
        (a, ref mut b): (u8, u8),
        #[cfg(any())] gone: u8,
        #[expect(unused_variables)] unused: u8,
        shown: u8,
    ) -> String {
        #![allow(unused_mut)]
        let mut one = 1;
        *b += one;
        total += a + *b;
        format!("{total} {shown}")
    }
    let calls = timed_calls(|| assert_eq!(block_on(sum(1, (2, 3), 0, 9)), "7 9"));
    assert_eq!(calls, ["async_patterns 1"]);
}

#[test]
fn the_timer_may_come_from_a_parameter() {
    #[timed(*timer)]
    async fn first(timer: &TimerId) {}
    #[timed(timers[0])]
    async fn after_a_pattern((): (), timers: [TimerId; 1], mut sum: u8) -> u8 {
        sum += 1;
        sum
    }
    let calls = timed_calls(|| {
        block_on(first(&Io::Read.id()));
        assert_eq!(block_on(after_a_pattern((), [Io::Read.id()], 1)), 2);
    });
    assert_eq!(calls, ["io.read 2"]);
}

#[test]
fn a_counted_call_counts_once_however_often_it_is_polled() {
    #[counted(name = "async_counted")]
    async fn run() {
        pause().await;
    }
    assert_eq!(counts(|| block_on(run())), ["async_counted 1"]);
}

#[async_trait(?Send)]
trait Job {
    async fn run(&self, clock: &ManualClock) -> Box<dyn Display>;
}

const STEP: Duration = Duration::from_micros(5);

macro_rules! job {
    ($name:ident, $(#[$outer:meta])*, $(#[$inner:meta])*) => {
        struct $name(u8);

        $(#[$outer])*
        impl Job for $name {
            $(#[$inner])*
            async fn run(&self, clock: &ManualClock) -> Box<dyn Display> {
                clock.advance(STEP);
                pause().await;
                clock.advance(STEP);
                Box::new(self.0)
            }
        }
    };
}

job!(TimedFirst, #[timed] #[async_trait(?Send)], );
job!(TimedSecond, #[async_trait(?Send)] #[timed], );
job!(TimedMethod, #[async_trait(?Send)], #[timed]);

#[test]
fn with_async_trait_in_any_order_only_the_polls_are_timed() {
    let jobs: [(&str, &dyn Job); 3] = [
        ("TimedFirst", &TimedFirst(1)),
        ("TimedSecond", &TimedSecond(1)),
        ("TimedMethod", &TimedMethod(1)),
    ];
    let clock = ManualClock::install();
    for (name, job) in jobs {
        let ((), snapshot) = capture(|| {
            let mut future = pin!(job.run(&clock));
            assert!(poll(future.as_mut()).is_pending());
            clock.advance(STEP * 100);
            assert_eq!(block_on(future).to_string(), "1");
        });
        let stats = snapshot
            .timer(&format!("macros::futures::{name}::run"))
            .expect(name);
        assert_eq!((stats.calls, stats.self_time), (1, STEP * 2), "{name}");
    }
}
