//! Cells: one word in each thread's store, which Rust code and generated code add to.

use std::sync::atomic::{Ordering::Acquire, Ordering::Release, fence};

use super::{LOCAL, Mine, STORES, Store, with_store};
use crate::Role;
use crate::jit::Offset;
use crate::limits::OFFSETS;
use crate::memory::{AtomicRef, Growable, Word, leak, leak_zeros};
use crate::registry::{self, COUNTERS, Row, Shape};
use crate::sync::Lock;

/// By cell: its place in every [`Generated`] block plus one, or zero.
static PLACES: Growable<Word> = Growable::new();
static PLACES_TAKEN: Lock<usize> = Lock::new(0);

/// The same word in every thread's store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cell(pub(crate) u32);

impl Cell {
    const MOST_UNNAMED: u32 = 1 << 20;

    /// Two cells that exist whatever else has been allocated, for cache sites past their limit.
    pub(crate) const SPARE: [Self; 2] = [Self(0), Self(1)];

    /// A cell that belongs to no row.
    pub(crate) fn allocate() -> Option<Self> {
        registry::reserve_cells(1, Self::MOST_UNNAMED).map(Self)
    }

    #[inline(always)]
    pub(crate) fn add(self, amount: u64) {
        match LOCAL.with(|local| local.cells.get()).get(self.0 as usize) {
            Some(word) => word.add(amount),
            None => self.add_cold(amount),
        }
    }

    #[cold]
    fn add_cold(self, amount: u64) {
        with_store(|store, _| self.word(store).add(amount));
    }

    #[inline]
    pub(crate) fn word(self, store: Mine) -> &'static Word {
        let known = store.cells.items().get(self.0 as usize);
        known.unwrap_or_else(|| {
            let word = store.cells.reach(self.0 as usize);
            LOCAL.with(|local| local.refresh(store));
            word
        })
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }

    #[inline]
    pub(crate) fn on(self, store: &Store) -> u64 {
        let own = store
            .cells
            .items()
            .get(self.0 as usize)
            .map_or(0, Word::get);
        let generated = || Some(store.generated.block.get()?.get(self.place()?)?.get());
        own.wrapping_add(generated().unwrap_or(0))
    }

    pub(crate) fn sum(self) -> u64 {
        let values = STORES.iter().map(|store| self.on(store));
        values.fold(0, u64::saturating_add)
    }

    /// Where generated code finds it, from any thread's base.
    pub(crate) fn offset(self) -> Option<Offset> {
        let mut taken = PLACES_TAKEN.lock();
        if self.place().is_none() && *taken < OFFSETS {
            *taken += 1;
            PLACES.reach(self.0 as usize).set(*taken as u64);
        }
        self.place().map(Offset::of_word)
    }

    fn place(self) -> Option<usize> {
        (PLACES.items().get(self.0 as usize)?.get() as usize).checked_sub(1)
    }
}

/// The words that generated code adds to. Unlike the rest of a store, they never move.
///
/// Such code does not know its thread's role, so a thread-specific counter has one word for both.
/// The cell after the pair's holds the part that belongs to the role the thread does not have now.
#[derive(Default)]
pub(crate) struct Generated {
    block: AtomicRef<&'static [Word]>,
    /// Twice the number of role changes, and odd during one. It starts as [`Role::Main`].
    changes: Word,
}

impl Generated {
    /// Only for the thread that owns the store.
    pub(crate) fn block(&self) -> &'static [Word] {
        self.block.get().unwrap_or_else(|| {
            let block = leak(leak_zeros(OFFSETS));
            self.block.set(block);
            block
        })
    }

    pub(crate) fn is_used(&self) -> bool {
        self.block.get().is_some()
    }

    fn role(changes: u64) -> Role {
        [Role::Main, Role::Background][(changes / 2 % 2) as usize]
    }

    pub(super) fn set_role(&self, store: Mine, role: Role) {
        let changes = self.changes.get();
        if Self::role(changes) == role {
            return;
        }
        self.changes.set(changes + 1);
        fence(Release);
        if self.is_used() {
            let is_pair = |row: &&Row| matches!(row.shape, Shape::Pair(_));
            for cell in COUNTERS.iter().filter(is_pair).map(|row| Cell(row.index)) {
                let other = cell.next().word(store);
                other.set(cell.on(&store).wrapping_sub(other.get()));
            }
        }
        self.changes.publish(changes + 2);
    }

    /// What generated code has added to `pair` while the thread had `role`.
    pub(crate) fn share(&self, store: &Store, pair: &Row, role: Role) -> u64 {
        let cell = Cell(pair.index);
        let mut share = 0;
        crate::sync::retry(|| {
            let changes = self.changes.acquire();
            let other = cell.next().on(store);
            let is_current = Self::role(changes) == role;
            share = if is_current {
                cell.on(store).saturating_sub(other)
            } else {
                other
            };
            fence(Acquire);
            changes.is_multiple_of(2) && changes == self.changes.get()
        });
        share
    }
}
