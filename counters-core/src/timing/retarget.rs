//! Gives an open scope to another timer.

use std::ptr;

use super::recorder::{Frame, Recorder};
use super::timebase::elapsed;
use super::tree::{Node, Timer};
use super::{Token, record};
use crate::declare::Site;
use crate::store::with_store;

/// Retargets a guard's scope, or with `None` the innermost scope if timing is on.
pub(crate) fn retarget(scope: Option<Token>, site: Site) {
    with_store(|store, role| {
        record(store, |recorder| {
            let timer = recorder.timer_at(site, role, scope.is_some())?;
            recorder.measure_all();
            let at = match scope {
                Some(token) => recorder.find(token)?,
                None => recorder.own.frames.len().checked_sub(1)?,
            };
            recorder.retarget(at, timer);
            Some(())
        })
    });
}

impl Recorder<'_> {
    /// When a frame's `own` time starts.
    pub(super) fn counted_since(&self, at: usize) -> u64 {
        let start = self.own.frames[at].start;
        start.wrapping_add(elapsed(start, self.own.reset_at))
    }

    fn retarget(&mut self, at: usize, timer: &'static Timer) {
        let now = self.advance();
        let shared = self.shared();
        let old = self.own.frames[at];
        if ptr::eq(old.timer, timer) {
            return;
        }
        // A sample from before a retarget would stay with the wrong timer.
        self.never_sample(old.timer);
        self.forget_key(at);

        let below = self.own.frames[..at].last();
        let parent = below.map_or(shared.tree.root, |frame| frame.node);
        let node = shared.tree.child(&mut self.own.edges, parent, timer);
        for (account, &own) in old.own.iter().enumerate() {
            old.node.time[account].sub(own);
            node.time[account].add(own);
        }
        let since = self.counted_since(at);
        if old.has_samples {
            self.move_samples(since, old.node, node);
        }

        // If the new timer has finished calls inside this scope, its total has some of the scope's
        // time already, and nothing says how much. Then only the self time is sure to be new.
        let overlaps = elapsed(since, timer.last_exit.get()) > 0;
        let is_new_timer = |frame: &Frame| ptr::eq(frame.timer, timer);
        let origin = if overlaps {
            let (around, inside) = self.own.frames.split_at_mut(at);
            match around.iter_mut().find(|frame| is_new_timer(frame)) {
                Some(outer) => outer.covers_retarget = true,
                None => timer.short.set(1),
            }
            let inner = inside.iter().find(|frame| is_new_timer(frame));
            let so_far = inner.map_or(timer.total.get().wrapping_sub(now), |inner| inner.origin);
            so_far.wrapping_add(old.own_time())
        } else {
            timer.total.get().wrapping_sub(since)
        };
        old.timer.short.add(old.covers_retarget.into());
        self.own.frames[at] = Frame {
            timer,
            node,
            origin,
            covers_retarget: false,
            ..old
        };
        for (timer, open) in [
            (old.timer, old.timer.open.get() - 1),
            (timer, timer.open.get() + 1),
        ] {
            let mut frames = self.own.frames.iter().filter(|_| open > 0);
            if let Some(outermost) = frames.find(|frame| ptr::eq(frame.timer, timer)) {
                timer.origin.set(outermost.origin);
            }
            timer.open.publish(open);
        }
        if at + 1 == self.own.frames.len() {
            self.set_context(node);
        }
    }

    /// Moves the samples of one scope along with the time that they share out.
    fn move_samples(&mut self, since: u64, from: &'static Node, to: &'static Node) {
        let tree = &self.shared().tree;
        for old in tree.shares.iter() {
            if !ptr::eq(old.place.context, from) || old.latest_scope.get() != since {
                continue;
            }
            let place = (old.place).map(|node| if ptr::eq(node, from) { to } else { node });
            let weight = old.latest_weight.get();
            if let Some(new) = tree.share(&mut self.own.shares, place) {
                old.samples.move_to(&new.samples, weight);
                old.latest_weight.set(0);
                new.latest_scope.set(since);
                new.latest_weight.set(weight);
            }
        }
    }
}
