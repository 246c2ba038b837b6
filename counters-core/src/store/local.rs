//! The calling thread's way to its store.

use std::cell::Cell;
use std::marker::PhantomData;
use std::panic::{RefUnwindSafe, UnwindSafe};

use super::{Buckets, Mine, identity, pool};
use crate::Role;
use crate::memory::Word;
use crate::timing::{self, Stack};

/// What hot paths read. Without a store it is all empty, so they fall to their cold halves with
/// no check of their own. It has no destructor, so it can be reached at any point of a thread's
/// life.
pub(crate) struct Local {
    pub(crate) cells: Cell<&'static [Word]>,
    pub(crate) histograms: Cell<&'static [Buckets]>,
    /// A `&'static Stack`. Rust 1.89 lets a constant point at one, but not refer to one.
    stack: Cell<*const Stack>,
    pub(crate) role: Cell<Role>,
    store: Cell<Option<Mine>>,
    /// The name of the first store, once there has been one.
    name: Cell<Option<&'static str>>,
    /// Our destructor has run: the thread now borrows a store for as long as it needs one.
    exiting: Cell<bool>,
    holds: Cell<usize>,
}

thread_local! {
    pub(crate) static LOCAL: Local = const {
        Local {
            cells: Cell::new(&[]),
            histograms: Cell::new(&[]),
            stack: Cell::new(&raw const timing::NO_STACK),
            role: Cell::new(Role::Background),
            store: Cell::new(None),
            name: Cell::new(None),
            exiting: Cell::new(false),
            holds: Cell::new(0),
        }
    };
    static FAREWELL: Farewell = const { Farewell };
}

/// Runs `work` on the calling thread's store, with the thread's role.
#[inline(always)]
pub(crate) fn with_store<R>(work: impl FnOnce(Mine, Role) -> R) -> R {
    let store = current().unwrap_or_else(attach);
    let result = work(store, LOCAL.with(|local| local.role.get()));
    if LOCAL.with(|local| local.exiting.get()) {
        detach_if_idle();
    }
    result
}

/// The calling thread's store, if it has one.
#[inline(always)]
pub(crate) fn current() -> Option<Mine> {
    LOCAL.with(|local| local.store.get())
}

/// The calling thread's stack of scopes.
#[inline(always)]
pub(crate) fn stack() -> &'static Stack {
    let stack = LOCAL.with(|local| local.stack.get());
    // SAFETY: the pointer is only ever made from a `&'static Stack`.
    unsafe { &*stack }
}

pub(crate) fn set_role(role: Role) {
    with_store(|store, _| {
        LOCAL.with(|local| local.role.set(role));
        store.generated.set_role(store, role);
    });
}

#[cold]
fn attach() -> Mine {
    LOCAL.with(|local| {
        let known = local.name.get();
        let store = known.map_or_else(|| pool::take(identity::name().as_str()), pool::take);
        let store = Mine {
            store,
            not_send: PhantomData,
        };
        let is_main = known.is_none() && identity::is_main();
        if is_main {
            local.role.set(Role::Main);
        }
        local.name.set(Some(store.name));
        local.store.set(Some(store));
        local.stack.set(&store.store.timings.stack);
        local.refresh(store);
        store.timings.adopt();
        store.generated.set_role(store, local.role.get());
        // The main thread keeps its store, so that a report at exit shows its scopes as open.
        // This comes last because it may allocate, and so record.
        if known.is_none() && !is_main {
            _ = FAREWELL.try_with(|_| ());
        }
        store
    })
}

#[cold]
fn detach_if_idle() {
    LOCAL.with(|local| {
        let idle = |store: &Mine| local.holds.get() == 0 && store.timings.stack.depth() == 0;
        if let Some(store) = local.store.get().filter(idle) {
            timing::retire(store);
            local.store.set(None);
            local.cells.set(&[]);
            local.histograms.set(&[]);
            local.stack.set(&timing::NO_STACK);
            pool::give_back(store.store);
        }
    });
}

impl Local {
    /// Catches up with arrays that have grown.
    pub(crate) fn refresh(&self, store: Mine) {
        self.cells.set(store.cells.items());
        self.histograms.set(store.histograms.items());
    }

    pub(crate) fn is_exiting(&self) -> bool {
        self.exiting.get()
    }
}

struct Farewell;

impl Drop for Farewell {
    fn drop(&mut self) {
        LOCAL.with(|local| local.exiting.set(true));
        if let Some(store) = current() {
            timing::retire(store);
        }
        detach_if_idle();
    }
}

/// Keeps the calling thread on one store, even while the thread exits.
pub(crate) struct Hold {
    pub(crate) store: Mine,
}

// A test may move a manual clock or a capture into `catch_unwind`. Recording never panics, so
// unwinding leaves no store half written.
impl UnwindSafe for Hold {}
impl RefUnwindSafe for Hold {}

impl Hold {
    pub(crate) fn new() -> Self {
        LOCAL.with(|local| local.holds.update(|holds| holds + 1));
        Self {
            store: with_store(|store, _| store),
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        LOCAL.with(|local| local.holds.update(|holds| holds - 1));
        with_store(|_, _| ());
    }
}
