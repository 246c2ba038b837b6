//! Takes a future's scopes off the stack between its polls.

use std::alloc::System;
use std::{mem, ptr};

use super::extras::Extras;
use super::recorder::{Ending, Recorder};
use super::{Entry, Token, record};
use crate::memory::{SysBox, SysVec, sys_vec};
use crate::registry::Row;
use crate::store::{self, Store, with_store};

/// The scopes that a future had open when it last returned `Pending`.
pub(crate) struct Suspended {
    /// The future's own.
    own: Option<Paused>,
    /// Guards that are held across an `.await`, innermost first. Most futures have none.
    held: SysVec<(Token, Paused)>,
}

struct Paused {
    row: &'static Row,
    /// A key's place is in this store, which the next poll's thread may not have.
    extras: Option<SysBox<(Extras, &'static Store)>>,
}

impl Suspended {
    pub(crate) const fn new() -> Self {
        Self {
            own: None,
            held: sys_vec(),
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.own.is_none() && self.held.is_empty()
    }

    /// Takes the scopes from `depth` up, the first of which is `own` unless timing was off.
    #[inline]
    pub(crate) fn suspend(&mut self, own: Option<Entry>, depth: usize) {
        if let Some(own) = own.filter(|own| own.is_inline())
            && let Some(timer) = own.gate.timer.get()
        {
            own.pop();
            let (row, extras) = (timer.row, None);
            self.own = Some(Paused { row, extras });
        } else if store::stack().depth() > depth {
            self.suspend_measured(own.map(|own| own.token), depth);
        }
    }

    fn suspend_measured(&mut self, own: Option<Token>, depth: usize) {
        with_store(|store, _| {
            record(store, |recorder| {
                recorder.measure_all();
                while let Some((token, paused)) = recorder.pause_above(depth) {
                    if Some(token) == own {
                        self.own = Some(paused);
                    } else {
                        self.held.push((token, paused));
                    }
                }
            })
        });
    }

    /// Puts them back, on top of whatever is open now, and gives the future's own.
    #[inline]
    pub(crate) fn resume(&mut self) -> Option<Entry> {
        if let (Some(Paused { row, extras: None }), []) = (&self.own, &*self.held)
            && let Some(entry) = store::stack().try_enter(row.index as usize)
        {
            self.own = None;
            return Some(entry);
        }
        (!self.is_empty()).then(|| self.resume_measured())?
    }

    fn resume_measured(&mut self) -> Option<Entry> {
        with_store(|store, _| {
            record(store, |recorder| {
                let own = self.own.take().and_then(|own| recorder.resume(own, None));
                for (token, paused) in self.held.drain(..).rev() {
                    recorder.resume(paused, Some(token));
                }
                own
            })?
        })
    }
}

impl Recorder<'_> {
    fn pause_above(&mut self, depth: usize) -> Option<(Token, Paused)> {
        let frame = *self.own.frames.get(depth..)?.last()?;
        let row = frame.timer.row;
        self.pop_frame(Ending::Suspended);
        let extras = (frame.has_extras || row.distribution.is_some()).then(|| {
            let extras = mem::take(&mut self.own.extras[self.own.frames.len()]);
            SysBox::new_in((extras, self.store.store), System)
        });
        Some((frame.token, Paused { row, extras }))
    }

    /// A held guard cannot be given a new token, so its scope is measured under the old one.
    fn resume(&mut self, paused: Paused, held: Option<Token>) -> Option<Entry> {
        let timer = self.timer(paused.row);
        let entry = self.enter(timer, held.is_none() && paused.extras.is_none())?;
        if let (Some(token), Some(frame)) = (held, self.own.frames.last_mut()) {
            frame.token = token;
        }
        if let Some(extras) = paused.extras {
            let (mut extras, store) = SysBox::into_inner(extras);
            extras.key.take_if(|_| !ptr::eq(store, self.store.store));
            extras.key.inspect(|place| place.open.add(1));
            *self.extras(self.own.frames.len() - 1) = extras;
        }
        Some(entry)
    }
}
