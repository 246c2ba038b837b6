//! What the sampler saw of one thread, on its way to that thread.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{array, iter};

use super::Stack;
use super::tree::Node;
use crate::memory::{AtomicRef, Word};

/// The looks in one sample. Waking the sampler costs many times what a look does.
pub(super) const LOOKS: usize = 8;

/// The marks that one look copies.
const WINDOW: usize = 32;

/// One sample. It is the sampler's from the time that the thread joins its queue until it requests
/// [`Sample`](super::Request::Sample), and then the owner's.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Mailbox {
    /// When the last look was, on the wall clock.
    pub(super) at: Word,
    /// The time since the sample before.
    pub(super) weight: Word,
    /// What that would be, on average, if the sampler never had to wait for a core.
    pub(super) period: Word,
    pub(super) looks: [Look; LOOKS],
}

/// A stack at one instant.
#[derive(Default)]
pub(super) struct Look {
    pub(super) context: AtomicRef<Node>,
    height: AtomicU32,
    /// The height of the first of `marks`.
    first: AtomicU32,
    marks: [AtomicU32; WINDOW],
}

impl Mailbox {
    /// Reading the top takes its cache line from the owner, whose stores then wait to get it back.
    /// Marks that are read in that moment belong with the top, so where to read is guessed
    /// beforehand, from the look before.
    pub(super) fn look(&self, nth: usize, stack: &Stack) {
        let window_for = |height: usize| height.saturating_sub(WINDOW * 3 / 4);
        let copy = |first: usize| -> [u64; WINDOW] {
            let marks = stack.marks();
            array::from_fn(|at| marks.get(first + at).map_or(0, Word::get))
        };
        let mut first = window_for(self.looks[(nth + LOOKS - 1) % LOOKS].height());
        let (height, context) = (stack.top().height(), stack.context.get());
        let mut marks = copy(first);
        if height > first + WINDOW || (first > 0 && height < first + WINDOW / 8) {
            first = window_for(height);
            marks = copy(first);
        }

        let look = &self.looks[nth];
        look.context.set(context);
        look.height.store(height as u32, Relaxed);
        look.first.store(first as u32, Relaxed);
        iter::zip(&look.marks, marks).for_each(|(to, from)| to.store(from as u32, Relaxed));
    }
}

impl Look {
    pub(super) fn height(&self) -> usize {
        self.height.load(Relaxed) as usize
    }

    /// The sampled scopes' timers, outermost first. Those far from the top are taken as they are now.
    pub(super) fn marks(&self, stack: &Stack) -> impl Iterator<Item = usize> {
        let outer = stack.marks().iter().take(self.first.load(Relaxed) as usize);
        let inner = self.marks.iter().map(|mark| mark.load(Relaxed).into());
        let marks = outer.map(Word::get).chain(inner);
        marks.take(self.height()).map(|mark| mark as usize)
    }
}
