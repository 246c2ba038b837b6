//! Scopes.
//!
//! A scope is one of two things:
//!
//! - **Measured.** It reads the clock on entry and exit, and has a frame and a node in the tree.
//!   All time between two readings goes to the innermost measured scope, the *context*.
//! - **Sampled.** It pushes a mark on the thread's [`Stack`], pops it and counts the call, inline.
//!   The sampler looks at the marks now and then, and what it sees later splits the context's time.
//!
//! Measured scopes are always the outer ones: a sampled scope becomes measured, from then on, when
//! anything inside it is. Only the owner writes a thread's timings. Other threads leave a
//! [`Request`], which also shuts the inline path, so the owner attends before its stack changes.

mod extras;
mod mailbox;
#[cfg(all(test, loom))]
mod models;
mod overhead;
mod pace;
mod reading;
mod recorder;
mod requests;
mod retarget;
mod sample;
pub(crate) mod sampler;
mod stack;
mod suspend;
mod timebase;
mod timeline;
mod tree;

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, fence};

pub(crate) use extras::{annotate, enter_keyed, record_span};
pub(crate) use overhead::Overhead;
pub(crate) use reading::{Reading, TimerReading, Weight};
pub(crate) use requests::{Request, adjust, retire, settle};
pub(crate) use retarget::retarget;
pub(crate) use stack::{Entry, NO_STACK, Stack, Token, enter, exit};
pub(crate) use suspend::Suspended;
pub(crate) use tree::Place;

use self::recorder::{Private, Recorder};
use crate::memory::{AtomicRef, Word};
use crate::store::Mine;

/// The timers' part of a store.
pub(crate) struct Timings {
    pub(crate) stack: Stack,
    /// Odd while the owner is in [`record`].
    version: Word,
    /// A set of [`Request`]s.
    requests: AtomicU8,
    time: timebase::Time,
    /// The [`tree::Account`] that time goes to.
    account: Word,
    tree: tree::Tree,
    mailbox: mailbox::Mailbox,
    /// The next thread in the sampler's queue.
    next_queued: AtomicRef<Self>,
    pub(crate) timeline: timeline::Timeline,
    /// The thread's time at the latest reset.
    reset_at: Word,
    too_deep: Word,
    /// The owner was lost in a `fork`, so its open scopes have stopped.
    abandoned: AtomicBool,
    private: UnsafeCell<Private>,
}

// SAFETY: `private` is reached only in `record`, by the thread that owns the store.
unsafe impl Sync for Timings {}

impl Timings {
    pub(crate) fn new() -> Self {
        let tree = tree::Tree::new();
        let stack = Stack::new();
        stack.context.set(tree.root);
        Self {
            stack,
            version: Word::new(0),
            requests: AtomicU8::new(Request::Settings as u8),
            time: timebase::Time::default(),
            account: Word::new(0),
            private: UnsafeCell::new(Private::new(tree.root)),
            tree,
            mailbox: mailbox::Mailbox::default(),
            next_queued: AtomicRef::none(),
            timeline: timeline::Timeline::default(),
            reset_at: Word::new(0),
            too_deep: Word::new(0),
            abandoned: AtomicBool::new(false),
        }
    }

    pub(crate) fn request(&self, request: Request) {
        self.requests.fetch_or(request as u8, SeqCst);
        self.stack.shut();
    }

    /// Keeps a later `retarget` from moving the time up to now, which a reset has just taken away.
    pub(crate) fn note_reset(&self) {
        self.reset_at.set(self.time.now_from_afar());
        self.request(Request::Reset);
    }

    pub(crate) fn advance_manual_clock(&self, nanos: u64) {
        self.time.advance_manual(nanos);
    }

    #[cfg(unix)]
    pub(crate) fn abandon(&self) {
        self.abandoned.store(true, Relaxed);
    }

    /// A thread has taken the store, which may have been free at a `fork`.
    pub(crate) fn adopt(&self) {
        self.abandoned.store(false, Relaxed);
    }
}

/// Runs `work` with the right to change the thread's timings, after attending to any requests.
///
/// `None` if the thread is doing so already, as when a signal handler opens a scope.
#[inline(always)]
fn record<R>(store: Mine, work: impl FnOnce(&mut Recorder<'_>) -> R) -> Option<R> {
    let shared = &store.store.timings;
    let version = shared.version.get();
    if version % 2 == 1 {
        return None;
    }
    shared.version.set(version + 1);
    fence(Release);
    // SAFETY: a `Mine` stays on the owning thread, and the odd version keeps out a second call.
    let own = unsafe { &mut *shared.private.get() };
    let mut recorder = Recorder { store, own };
    if shared.requests.load(Relaxed) != 0 {
        recorder.attend();
    }
    let result = work(&mut recorder);
    shared.version.publish(version + 2);
    Some(result)
}
