//! The recorder, through the public API.
//!
//! Tests share one process, so they read through captures or use names of their own. One that
//! needs more runs [`alone`].

#![cfg(not(counters_off))]

mod captures;
mod clocks;
mod counters;
#[cfg(target_os = "linux")]
mod forks;
mod futures;
mod gauges;
mod generated_code;
mod histograms;
mod keys;
mod limits;
mod model;
mod sampled;
mod scopes;
mod script;
mod soak;
#[path = "../support/mod.rs"]
mod support;
mod threads;
mod timeline;

use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::{Duration, Instant};

use counters_core::Snapshot;

use self::support::{alone, keeps_at_most};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

fn us(microseconds: u64) -> Duration {
    Duration::from_micros(microseconds)
}

/// A timer's calls, and its self and total time in microseconds.
#[track_caller]
fn times(snapshot: &Snapshot, name: &str) -> (u64, u128, u128) {
    let stats = snapshot.timer(name).expect(name);
    let [own, total] = [stats.self_time, stats.total_time].map(|time| time.as_micros());
    (stats.calls, own, total)
}

/// The paths of the call tree, such as `outer/inner`, sorted.
fn paths(snapshot: &Snapshot) -> Vec<String> {
    let mut paths: Vec<String> = Vec::new();
    for frame in snapshot.tree() {
        paths.push(match frame.parent {
            Some(parent) => format!("{}/{}", paths[parent], frame.name),
            None => frame.name.to_owned(),
        });
    }
    paths.sort();
    paths
}

/// Runs `work` on a new thread, and waits until that has gone, destructors and all.
fn on_thread<R: Send>(name: &str, work: impl FnOnce() -> R + Send) -> R {
    let builder = thread::Builder::new().name(name.to_owned());
    thread::scope(|s| builder.spawn_scoped(s, work).unwrap().join().unwrap())
}

/// Repeats `attempt` until it holds, which on a loaded machine may take a while.
#[track_caller]
fn eventually(what: &str, mut attempt: impl FnMut() -> bool) {
    let start = Instant::now();
    while !attempt() {
        assert!(start.elapsed().as_secs() < 60, "never true: {what}");
        thread::sleep(Duration::from_millis(1));
    }
}

/// Polls a future once, and says whether it is done.
fn poll(future: &mut (impl Future + Unpin)) -> bool {
    let mut context = Context::from_waker(Waker::noop());
    std::pin::Pin::new(future).poll(&mut context).is_ready()
}

/// Is pending once.
async fn pause() {
    let mut states = [Poll::Pending].into_iter();
    std::future::poll_fn(|_| states.next().unwrap_or(Poll::Ready(()))).await;
}
