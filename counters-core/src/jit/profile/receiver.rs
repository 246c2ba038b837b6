//! Which classes a call or property access has seen.

use std::cmp::Reverse;

use super::word::{Word, read_together};

const SLOTS: usize = 4;

/// The profile of one receiver: the first four classes seen, each with a count, and a count of all
/// others. Any thread may record or read at any time, and none takes a lock.
///
/// A class is any number that the VM chooses, such as an id or an address. The site never looks
/// behind it and does not keep it alive.
#[derive(Debug, Default)]
pub struct ReceiverSite {
    slots: [Slot; SLOTS],
    /// Overflow has a word of its own, so it is never taken for a class and evicts none.
    others: Word,
}

/// Slots fill in order and for good. Claiming one is itself the class's first count, so every
/// record changes exactly one word.
#[derive(Debug, Default)]
struct Slot {
    /// The complement of the class, so that zero is a class like any other.
    tag: Word,
    repeats: Word,
}

const FREE: u64 = !ReceiverSite::UNKNOWN;

impl ReceiverSite {
    /// A receiver that must not be speculated on. Recording it makes the site megamorphic.
    pub const UNKNOWN: u64 = u64::MAX;

    /// Counts one receiver of `class`. Exact however many threads record.
    #[inline]
    pub fn record(&self, class: u64) {
        if let Some(count) = self.count_of(class) {
            count.incr();
        }
    }

    /// Like [`record`](Self::record) with no locked instruction for a known class, for a site that
    /// one thread at a time records to. Threads that do race lose counts, but never a class.
    #[inline]
    pub fn record_unshared(&self, class: u64) {
        if let Some(count) = self.count_of(class) {
            count.incr_unshared();
        }
    }

    /// The word that counts `class`, or `None` if claiming a slot has just counted it.
    #[inline]
    fn count_of(&self, class: u64) -> Option<&Word> {
        if class == Self::UNKNOWN {
            return Some(&self.others);
        }
        for slot in &self.slots {
            let mut tag = slot.tag.get();
            if tag == FREE {
                tag = slot.tag.claim(!class).err()?;
            }
            if tag == !class {
                return Some(&slot.repeats);
            }
        }
        Some(&self.others)
    }

    /// The site as it stood at one moment during this call. It never waits for a writer.
    ///
    /// If writers leave no gap in hundreds of tries, the classes and the state are still those of
    /// one moment, and the counts are read a few instructions apart.
    #[must_use]
    pub fn read(&self) -> Receivers {
        let (tags, repeats, others) = read_together(
            || {
                let slots = self.slots.each_ref();
                let tags = slots.map(|slot| slot.tag.get());
                let repeats = slots.map(|slot| slot.repeats.get());
                (tags, repeats, self.others.get())
            },
            |&(tags, _, others)| (tags, others == 0),
        );
        let len = tags.iter().take_while(|&&tag| tag != FREE).count();
        let mut classes = [ClassCount::default(); SLOTS];
        for slot in 0..len {
            classes[slot] = ClassCount {
                class: !tags[slot],
                count: repeats[slot].saturating_add(1),
            };
        }
        classes.sort_by_key(|seen| Reverse(seen.count));
        Receivers {
            classes,
            len,
            others,
        }
    }
}

/// What a [`ReceiverSite`] held at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Receivers {
    classes: [ClassCount; SLOTS],
    len: usize,
    others: u64,
}

/// A class, and how often a site has seen it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClassCount {
    /// The number that the VM recorded.
    pub class: u64,
    /// Receivers of that class.
    pub count: u64,
}

/// How many classes a site has seen. A site only ever moves down this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReceiverState {
    /// It has never run.
    Uninitialized,
    /// This class alone.
    Monomorphic(u64),
    /// Two to four classes.
    Polymorphic,
    /// More than four, or [`ReceiverSite::UNKNOWN`].
    Megamorphic,
}

impl Receivers {
    /// How many classes the site has seen.
    #[must_use]
    pub fn state(&self) -> ReceiverState {
        match self.classes() {
            _ if self.others > 0 => ReceiverState::Megamorphic,
            [] => ReceiverState::Uninitialized,
            [only] => ReceiverState::Monomorphic(only.class),
            _ => ReceiverState::Polymorphic,
        }
    }

    /// The first four classes seen: most frequent first, and ties in order of arrival.
    #[must_use]
    pub fn classes(&self) -> &[ClassCount] {
        &self.classes[..self.len]
    }

    /// Receivers of any class that got no slot.
    #[must_use]
    pub fn others(&self) -> u64 {
        self.others
    }

    /// All receivers.
    #[must_use]
    pub fn total(&self) -> u64 {
        let counts = self.classes().iter().map(|seen| seen.count);
        counts.fold(self.others, u64::saturating_add)
    }

    /// The class that makes up 75% or more of all receivers, in whatever state the site is.
    #[must_use]
    pub fn skewed(&self) -> Option<u64> {
        let top = self.classes().first()?;
        (u128::from(top.count) * 4 >= u128::from(self.total()) * 3).then_some(top.class)
    }
}
