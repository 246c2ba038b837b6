//! Takes a future's scopes off the stack between its polls.

use std::alloc::System;
use std::{mem, ptr};

use super::extras::Extras;
use super::recorder::{Ending, Recorder};
use super::{Token, record};
use crate::memory::{SysBox, SysVec, sys_vec};
use crate::registry::Row;
use crate::store::{LOCAL, Store, with_store};

/// The scopes that a future had open when it last returned `Pending`.
pub(crate) struct Suspended {
    outermost: Option<Paused>,
    /// Guards that are held across an `.await`, innermost first. Most futures have none.
    inner: SysVec<Paused>,
}

struct Paused {
    token: Token,
    row: &'static Row,
    /// A key's place is in this store, which the next poll's thread may not have.
    extras: Option<SysBox<(Extras, &'static Store)>>,
}

impl Suspended {
    pub(crate) const fn new() -> Self {
        Self {
            outermost: None,
            inner: sys_vec(),
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.outermost.is_none()
    }

    /// Takes the scopes from `depth` up.
    pub(crate) fn suspend(&mut self, depth: usize) {
        let stack = LOCAL.with(|local| local.stack.get());
        if let Some((top, token)) = stack.top()
            && top == depth
            && !token.is_measured()
            && let Some(timer) = stack.timer(token.timer())
        {
            stack.depth.set(top as u64);
            self.outermost = Some(Paused::new(token, timer.row));
        } else if stack.depth() > depth {
            with_store(|store, _| {
                record(store, |recorder| {
                    while let Some(paused) = recorder.pause_above(depth) {
                        self.inner.extend(self.outermost.replace(paused));
                    }
                })
            });
        }
    }

    /// Puts them back, on top of whatever is open now.
    pub(crate) fn resume(&mut self) {
        let Some(outermost) = self.outermost.take() else {
            return;
        };
        let stack = LOCAL.with(|local| local.stack.get());
        if self.inner.is_empty()
            && outermost.can_be_sampled()
            && outermost.token.depth() == stack.depth()
            && stack.sampled(outermost.token.timer()).is_some()
        {
            return stack.push(outermost.token);
        }
        with_store(|store, _| {
            record(store, |recorder| {
                recorder.resume(outermost);
                self.inner.drain(..).rev().for_each(|p| recorder.resume(p));
            })
        });
    }
}

impl Paused {
    fn new(token: Token, row: &'static Row) -> Self {
        let extras = None;
        Self { token, row, extras }
    }

    /// An unmeasured mark names its timer, which a retargeted scope's token does not.
    fn can_be_sampled(&self) -> bool {
        self.extras.is_none() && self.row.index as usize == self.token.timer()
    }
}

impl Recorder<'_> {
    fn pause_above(&mut self, depth: usize) -> Option<Paused> {
        let stack = &self.shared().stack;
        let top = stack.depth().checked_sub(1).filter(|&top| top >= depth)?;
        let token = stack.mark(top).plain();
        let frame = self.own.frames.get(top).copied();
        let timer = frame.map(|frame| frame.timer);
        let mut paused = Paused::new(token, timer.or(stack.timer(token.timer()))?.row);
        self.pop(Ending::Suspended);
        if frame.is_some_and(|frame| frame.has_extras) || paused.row.distribution.is_some() {
            let extras = mem::take(self.own.extras.get_mut(top)?);
            paused.extras = Some(SysBox::new_in((extras, self.store.store), System));
        }
        Some(paused)
    }

    fn resume(&mut self, paused: Paused) {
        let depth = self.shared().stack.depth();
        self.own.has_resumed |= depth != paused.token.depth();
        let timer = self.timer(paused.row);
        let entered = self.enter(timer, paused.token, paused.can_be_sampled());
        if let (Some(_), Some(extras)) = (entered, paused.extras) {
            let (mut extras, store) = SysBox::into_inner(extras);
            extras.key.take_if(|_| !ptr::eq(store, self.store.store));
            extras.key.inspect(|place| place.open.add(1));
            *self.extras(depth) = extras;
        }
    }
}
