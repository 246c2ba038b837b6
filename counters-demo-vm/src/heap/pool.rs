//! Storage for the objects of one type, and pointers to them.

use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::ptr::NonNull;

const SLOTS_PER_BLOCK: usize = 64;

/// A pointer to a collected object. Objects never move.
///
/// It dereferences without `unsafe` because of the rule that [`Heap::collect`] imposes: no
/// pointer is used after a collection that could not reach it. Debug builds check that.
///
/// [`Heap::collect`]: super::Heap::collect
#[repr(transparent)]
pub struct Gc<T>(NonNull<Slot<T>>);

/// The object comes first, so that generated code can add field offsets to a [`Gc`].
#[repr(C)]
struct Slot<T> {
    object: UnsafeCell<MaybeUninit<T>>,
    state: Cell<State>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Free,
    Unmarked,
    Marked,
}

impl<T> Gc<T> {
    pub fn address(self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }

    /// # Safety
    /// `address` must come from [`Gc::address`] of the same `T`.
    pub unsafe fn from_address(address: u64) -> Self {
        // SAFETY: the address is that of a slot, so it is not null.
        Self(unsafe {
            NonNull::new_unchecked(std::ptr::with_exposed_provenance_mut(address as usize))
        })
    }

    /// Returns whether this is the first time that the current collection reaches the object.
    pub(super) fn mark(self) -> bool {
        self.slot().state.replace(State::Marked) == State::Unmarked
    }

    fn slot(&self) -> &Slot<T> {
        // SAFETY: a pool keeps its blocks until it is dropped with the rest of the heap.
        let slot = unsafe { self.0.as_ref() };
        debug_assert!(slot.state.get() != State::Free, "use of a collected object");
        slot
    }
}

impl<T> Clone for Gc<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> Deref for Gc<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: `alloc` filled the slot, and it is emptied only once nothing will use it.
        unsafe { (*self.slot().object.get()).assume_init_ref() }
    }
}

pub struct Pool<T> {
    blocks: Vec<Vec<Slot<T>>>,
    free: Vec<NonNull<Slot<T>>>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self {
            blocks: Vec::new(),
            free: Vec::new(),
        }
    }
}

impl<T> Pool<T> {
    #[inline]
    pub fn alloc(&mut self, object: T) -> Gc<T> {
        let pointer = self.free.pop().unwrap_or_else(|| self.grow());
        // SAFETY: a free slot is in one of our blocks, and nothing refers to its object.
        unsafe {
            let slot = pointer.as_ref();
            (*slot.object.get()).write(object);
            slot.state.set(State::Unmarked);
        }
        Gc(pointer)
    }

    /// Adds a block, and returns one of its slots.
    #[cold]
    fn grow(&mut self) -> NonNull<Slot<T>> {
        let empty = |_| Slot {
            object: UnsafeCell::new(MaybeUninit::uninit()),
            state: Cell::new(State::Free),
        };
        let block: Vec<_> = (0..SLOTS_PER_BLOCK).map(empty).collect();
        self.free.extend(block[1..].iter().rev().map(NonNull::from));
        let first = NonNull::from(&block[0]);
        self.blocks.push(block);
        first
    }

    /// Frees the unmarked objects and unmarks the rest. Returns the bytes of slots visited.
    ///
    /// # Safety
    /// No unmarked object may be used again.
    pub unsafe fn sweep(&mut self) -> usize {
        for slot in self.blocks.iter().flatten() {
            match slot.state.get() {
                State::Free => {}
                State::Marked => slot.state.set(State::Unmarked),
                State::Unmarked => {
                    slot.state.set(State::Free);
                    // SAFETY: the slot held an object, which the caller says is dead.
                    unsafe { (*slot.object.get()).assume_init_drop() };
                    self.free.push(NonNull::from(slot));
                }
            }
        }
        self.blocks.len() * SLOTS_PER_BLOCK * size_of::<Slot<T>>()
    }
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        // SAFETY: the heap is going away, and no object's destructor looks at another object.
        unsafe { self.sweep() };
    }
}
