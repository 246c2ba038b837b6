//! Compares timed functions with plain ones. Editions differ here, so each compiles this file.

use std::cell::RefCell;
use std::future::Future;
use std::task::{Context, Poll, Waker};

thread_local! {
    static DROPPED: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

struct Noisy(&'static str);

impl Noisy {
    fn len(&self) -> usize {
        self.0.len()
    }
}

impl Drop for Noisy {
    fn drop(&mut self) {
        DROPPED.with_borrow_mut(|dropped| dropped.push(self.0));
    }
}

macro_rules! subject {
    ($name:ident $(, $attribute:meta)?) => {
        struct $name(#[allow(dead_code)] Noisy);

        impl $name {
            subject!(@method $($attribute)?; plain; (); );
            subject!(@method $($attribute)?; suspending; (async); pause().await);

            fn run(polls: Option<usize>) -> Vec<&'static str> {
                let this = Self(Noisy("self"));
                let [a, b, c, d, e, f, g] = ["a", "b", "c", "d", "e", "f", "g"].map(Noisy);
                match polls {
                    None => assert_eq!(this.plain(a, b, (c, d), e, f, g), 12),
                    Some(polls) => poll_and_drop(this.suspending(a, b, (c, d), e, f, g), polls),
                }
                DROPPED.take()
            }
        }
    };
    (@method $($attribute:meta)?; $name:ident; ($($async:tt)?); $($pause:expr)?) => {
        $(#[$attribute])?
        #[allow(clippy::too_many_arguments)]
        $($async)? fn $name(self, a: Noisy, b: Noisy, (_, d): (Noisy, Noisy), _: Noisy, _f: Noisy, g: Noisy) -> usize {
            let _local = Noisy("local");
            $($pause;)?
            if b.len() == 0 {
                drop(b);
            }
            Noisy("temporary").len() + g.len() + a.len() + d.len()
        }
    };
}

subject!(Plain);
subject!(Timed, counters_core::timed);

async fn pause() {
    let mut paused = false;
    std::future::poll_fn(|_| {
        if std::mem::replace(&mut paused, true) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    })
    .await;
}

fn poll_and_drop(future: impl Future, polls: usize) {
    let mut future = Box::pin(future);
    for poll in 1..=polls {
        let state = future
            .as_mut()
            .poll(&mut Context::from_waker(Waker::noop()));
        assert_eq!(state.is_ready(), poll == 2);
    }
}

#[test]
fn parameters_and_temporaries_drop_in_the_same_order() {
    // A plain call; then a future that is never polled, one that is cancelled, and one that ends.
    for polls in [None, Some(0), Some(1), Some(2)] {
        let expected = Plain::run(polls);
        assert!(expected.len() >= 8);
        assert_eq!(Timed::run(polls), expected, "after {polls:?} polls");
    }
}
