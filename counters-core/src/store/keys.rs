//! One thread's breakdown of a counter or timer by key, in bounded memory.
//!
//! This is Space-Saving (Metwally, Agrawal and El Abbadi) with eviction in batches. A full table
//! drops its lighter half. A new key may have been dropped before, so it starts with the largest
//! weight dropped so far as credit: that lets a heavy key that comes late outrank stale ones.

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::{array, iter};

use crate::key::{Fingerprint, KeyValue};
use crate::limits::KEYS;
use crate::memory::{Byte, Growable, List, SysVec, Word, leak, sys_vec};
use crate::snapshot::{KeyStats, Keys, Tally};
use crate::sync::atomic::fence;

pub(crate) struct KeyTable {
    places: List<KeyPlace>,
    /// The most that any key may have had before it got its place.
    error: Word,
    evictions: Word,
    /// Takes the amounts of new keys while every place is pinned. They count as error.
    unplaced: &'static KeyPlace,
    index: UnsafeCell<Index>,
}

// SAFETY: only the thread that owns the store touches `index`.
unsafe impl Sync for KeyTable {}

struct Index {
    /// Open addressing, at most a quarter full.
    buckets: SysVec<Option<&'static KeyPlace>>,
    free: SysVec<&'static KeyPlace>,
}

/// Room for one key at a time.
#[derive(Default)]
#[repr(C)]
pub(crate) struct KeyPlace {
    fingerprint: [Word; 3],
    pub(crate) count: Word,
    pub(crate) self_ns: Word,
    pub(crate) total_ns: Word,
    /// Scopes of this key that are on the stack.
    pub(crate) open: Word,
    /// Scopes of this key that have not finished. The key stays while there are any.
    pub(crate) pins: Word,
    credit: Word,
    /// Odd while it holds a key.
    version: Word,
    text: Growable<Byte>,
    text_len: Word,
}

/// A table's numbers at one moment. It has no keys, so taking one copies no text.
#[derive(Default)]
pub(crate) struct KeyMark {
    places: Vec<PlaceMark>,
    evictions: u64,
    unplaced: u64,
}

#[derive(Clone, Copy, Default)]
struct PlaceMark {
    version: u64,
    /// Count, self time and total time.
    amounts: [u64; 3],
}

impl KeyTable {
    pub(super) fn new() -> Self {
        let mut buckets = sys_vec();
        buckets.resize(64, None);
        Self {
            places: List::new(),
            error: Word::new(0),
            evictions: Word::new(0),
            unplaced: leak(KeyPlace::default()),
            index: UnsafeCell::new(Index {
                buckets,
                free: sys_vec(),
            }),
        }
    }

    /// The place of `key`, which is given one if it is new.
    ///
    /// # Safety
    ///
    /// The calling thread must own the store that this table is in.
    #[inline(always)]
    pub(super) unsafe fn place(&self, key: KeyValue<'_>) -> &'static KeyPlace {
        // SAFETY: no other thread comes here, and nothing below calls code that could come back.
        let index = unsafe { &mut *self.index.get() };
        let fingerprint = key.fingerprint();
        let mut at = fingerprint.hash();
        loop {
            let mask = index.buckets.len() - 1;
            match index.buckets[at & mask] {
                Some(place) if place.holds(fingerprint, key) => return place,
                Some(_) => at += 1,
                None => return self.admit(index, key),
            }
        }
    }

    #[inline(never)]
    fn admit(&self, index: &mut Index, key: KeyValue<'_>) -> &'static KeyPlace {
        if index.free.is_empty() && self.places.len() == KEYS {
            self.evict(index);
        } else if index.free.is_empty() {
            let place = leak(KeyPlace::default());
            self.places.push(place);
            index.free.push(place);
            if self.places.len() * 4 > index.buckets.len() {
                self.reindex(index, index.buckets.len() * 2);
            }
        }
        let Some(place) = index.free.pop() else {
            return self.unplaced;
        };
        place.fill(key, self.error.get());
        index.insert(place);
        place
    }

    #[cold]
    fn evict(&self, index: &mut Index) {
        let free = &mut index.free;
        free.extend(self.places.iter().filter(|place| place.pins.get() == 0));
        if let Some(last) = free.len().min(KEYS / 2).checked_sub(1) {
            let (_, heaviest, _) = free.select_nth_unstable_by_key(last, |place| place.weight());
            self.error.set(self.error.get().max(heaviest.weight()));
            self.evictions.add(1);
            free.truncate(last + 1);
            for place in free {
                place.version.publish(place.version.get() + 1);
            }
            fence(Release);
            self.reindex(index, index.buckets.len());
        }
    }

    fn reindex(&self, index: &mut Index, size: usize) {
        index.buckets.clear();
        index.buckets.resize(size, None);
        let held = self.places.iter().filter(|p| p.version.get() % 2 == 1);
        held.for_each(|place| index.insert(place));
    }

    /// Only the owner gets a mark that is of one moment.
    pub(crate) fn mark(&self) -> KeyMark {
        KeyMark {
            places: self.places.iter().map(KeyPlace::mark).collect(),
            evictions: self.evictions.get(),
            unplaced: self.unplaced.weight(),
        }
    }

    /// What was recorded after `mark`; after the default one, everything.
    pub(crate) fn read_since(&self, mark: &KeyMark) -> Keys {
        let earlier = mark
            .places
            .iter()
            .copied()
            .chain(iter::repeat(PlaceMark::default()));
        let places = self.places.iter().zip(earlier);
        let mut entries: Vec<KeyStats> = places
            .filter_map(|(place, earlier)| place.read_since(earlier))
            .collect();
        // An integer and its digits are one key. So is a key that moved while it was read.
        entries.sort_by(|a, b| a.key.cmp(&b.key));
        entries.dedup_by(|repeat, first| {
            let same = repeat.key == first.key;
            if same {
                first.count.add(&repeat.count);
                first.self_ns.add(&repeat.self_ns);
                first.total_ns.add(&repeat.total_ns);
            }
            same
        });
        let has_evicted = self.evictions.get() != mark.evictions;
        let evicted = if has_evicted { self.error.get() } else { 0 };
        let error = evicted.saturating_add(self.unplaced.weight().since(&mark.unplaced));
        Keys { entries, error }
    }
}

impl Index {
    fn insert(&mut self, place: &'static KeyPlace) {
        let mask = self.buckets.len() - 1;
        let mut at = place.fingerprint().hash();
        while self.buckets[at & mask].is_some() {
            at += 1;
        }
        self.buckets[at & mask] = Some(place);
    }
}

impl KeyPlace {
    #[inline(always)]
    fn fingerprint(&self) -> Fingerprint {
        Fingerprint(self.fingerprint.each_ref().map(Word::get))
    }

    #[inline(always)]
    fn holds(&self, fingerprint: Fingerprint, key: KeyValue<'_>) -> bool {
        self.fingerprint() == fingerprint && key.text_to_compare().is_none_or(|t| self.spells(t))
    }

    #[inline]
    fn spells(&self, text: &[u8]) -> bool {
        let own = self.text.items();
        // SAFETY: a `Byte` is a `u8`. Only this thread writes them, so the read races with none.
        let own = unsafe { std::slice::from_raw_parts(own.as_ptr().cast::<u8>(), own.len()) };
        own.starts_with(text)
    }

    /// A timer's keys rank by time, and a counter's have none.
    fn weight(&self) -> u64 {
        let is_timed = self.self_ns.get() > 0 || self.total_ns.get() > 0;
        let own = if is_timed { &self.self_ns } else { &self.count };
        own.get().saturating_add(self.credit.get())
    }

    fn fill(&self, key: KeyValue<'_>, credit: u64) {
        for (word, value) in self.fingerprint.iter().zip(key.fingerprint().0) {
            word.set(value);
        }
        let text = key.text_to_keep();
        if let Some(last) = text.len().checked_sub(1) {
            self.text.reach(last);
        }
        for (byte, &value) in self.text.items().iter().zip(text) {
            byte.set(value);
        }
        self.text_len.set(text.len() as u64);
        for amount in [&self.count, &self.self_ns, &self.total_ns] {
            amount.set(0);
        }
        self.credit.set(credit);
        self.version.publish(self.version.get() + 1);
    }

    fn mark(&self) -> PlaceMark {
        PlaceMark {
            version: self.version.acquire(),
            amounts: [&self.count, &self.self_ns, &self.total_ns].map(Word::get),
        }
    }

    fn read_since(&self, earlier: PlaceMark) -> Option<KeyStats> {
        let PlaceMark {
            version,
            mut amounts,
        } = self.mark();
        if version == earlier.version {
            amounts = array::from_fn(|at| amounts[at].since(&earlier.amounts[at]));
        }
        // A scope gives its key nothing until it ends, and nothing at all if it is retargeted.
        if amounts == [0; 3] || version.is_multiple_of(2) {
            return None;
        }
        let text = self.text.items().iter().take(self.text_len.get() as usize);
        let text: Vec<u8> = text.map(Byte::get).collect();
        let key = self.fingerprint().spell(&text);
        fence(Acquire);
        let [count, self_ns, total_ns] = amounts;
        (version == self.version.acquire()).then_some(KeyStats {
            key,
            count,
            self_ns,
            total_ns,
        })
    }
}
