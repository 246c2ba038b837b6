//! What the macros declare, and that they leave the user's code meaning what it did.

#![cfg(not(counters_off))]
#![deny(warnings)]

mod containers;
mod drop_order;
mod enums;
mod fragments;
mod functions;
mod futures;
mod hygiene;
mod sites;

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use counters_core::{ManualClock, Snapshot, capture};

/// What `run` recorded on this thread, with every timer on.
fn recorded(run: impl FnOnce()) -> Snapshot {
    let _clock = ManualClock::install();
    capture(run).1
}

/// The timers that `run` called, by name and without this crate's name in front.
fn timed_calls(run: impl FnOnce()) -> Vec<String> {
    let snapshot = recorded(run);
    let called = snapshot.timers().filter(|row| row.value.calls > 0);
    let mut names: Vec<_> = called
        .map(|row| format!("{} {}", row.name.replace("macros::", ""), row.value.calls))
        .collect();
    names.sort();
    names
}

/// The counters that `run` changed, each with its value.
fn counts(run: impl FnOnce()) -> Vec<String> {
    let snapshot = recorded(run);
    let changed = snapshot.counters().filter(|row| row.value > 0);
    let mut names: Vec<_> = changed
        .map(|row| format!("{} {}", row.name, row.value))
        .collect();
    names.sort();
    names
}

fn poll<F: Future>(future: std::pin::Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

fn block_on<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = poll(future.as_mut()) {
            return output;
        }
    }
}

/// Is pending once.
fn pause() -> impl Future<Output = ()> + Send {
    let mut paused = false;
    std::future::poll_fn(move |_| match std::mem::replace(&mut paused, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    })
}
