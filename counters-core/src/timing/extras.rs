//! What only some scopes have: a key, a distribution, an event on the timeline.

use super::recorder::{Ending, Recorder};
use super::timeline::Note;
use super::tree::Account;
use super::{Entry, Token, record};
use crate::declare::{Flags, Site};
use crate::key::KeyValue;
use crate::store::{KeyPlace, with_store};

#[derive(Default)]
pub(super) struct Extras {
    pub(super) key: Option<&'static KeyPlace>,
    /// The time of the same call's earlier polls.
    pub(super) carried: u64,
    /// Self time that a reset took out of the frame. The key has yet to get it.
    pub(super) before_reset: u64,
    pub(super) note: Note,
}

/// Enters a scope that also counts under `key`. It is always measured.
pub(crate) fn enter_keyed(site: Site, key: KeyValue<'_>) -> Option<Entry> {
    with_store(|store, role| {
        record(store, |recorder| {
            let timer = recorder.timer_at(site, role, site.flags.has(Flags::ALWAYS))?;
            let place = store.key_place(timer.row.id()?, key);
            let entry = recorder.enter(timer, false)?;
            place.pins.add(1);
            place.open.add(1);
            recorder.extras(recorder.own.frames.len() - 1).key = Some(place);
            Some(entry)
        })?
    })
}

/// Changes what the timeline will say about a scope.
pub(crate) fn annotate(token: Token, change: impl FnOnce(&mut Note)) {
    with_store(|store, _| {
        record(store, |recorder| {
            let at = recorder.find(token)?;
            recorder.never_sample(recorder.own.frames[at].timer);
            change(&mut recorder.extras(at).note);
            Some(())
        })
    });
}

/// Adds a call that took `nanos` and that no scope covered, so it takes time from none.
pub(crate) fn record_span(site: Site, nanos: u64) {
    with_store(|store, role| {
        record(store, |recorder| {
            let timer = recorder.timer_at(site, role, site.flags.has(Flags::ALWAYS))?;
            let tree = &store.store.timings.tree;
            let node = tree.child(&mut recorder.own.edges, tree.root, timer);
            for sum in [&node.time[Account::Certain as usize], &timer.spans] {
                sum.set(sum.get().saturating_add(nanos));
            }
            node.calls.add(1);
            timer.calls.add(1);
            store.record(timer.row.distribution?, nanos);
            Some(())
        })
    });
}

impl Recorder<'_> {
    /// The extras of the frame at `depth`, which are empty until they are first asked for.
    pub(super) fn extras(&mut self, depth: usize) -> &mut Extras {
        let all = &mut self.own.extras;
        if all.len() <= depth {
            all.resize_with(depth + 1, Extras::default);
        }
        let extras = &mut all[depth];
        if !std::mem::replace(&mut self.own.frames[depth].has_extras, true) {
            (extras.key, extras.carried, extras.before_reset) = (None, 0, 0);
            extras.note.clear();
        }
        extras
    }

    /// A key belongs to the timer that the scope was entered with.
    pub(super) fn forget_key(&mut self, depth: usize) {
        if !self.own.frames[depth].has_extras {
            return;
        }
        if let Some(place) = self.extras(depth).key.take() {
            place.open.sub(1);
            place.pins.sub(1);
        }
    }

    /// For the innermost frame, which is about to leave the stack.
    #[cold]
    pub(super) fn end_extras(&mut self, now: u64, ending: Ending) {
        let depth = self.own.frames.len() - 1;
        let frame = self.own.frames[depth];
        let (store, shared, tracing) = (self.store, self.shared(), self.own.mode.tracing);
        let finished = u64::from(ending == Ending::Finished);
        let elapsed = now.wrapping_sub(frame.start);
        let extras = self.extras(depth);
        extras.carried = extras.carried.saturating_add(elapsed);
        if let Some(place) = extras.key {
            place.count.add(finished);
            place.pins.sub(finished);
            place.self_ns.add(frame.own_time());
            place.self_ns.add(std::mem::take(&mut extras.before_reset));
            place.open.sub(1);
            if place.open.get() == 0 {
                place.total_ns.add(elapsed);
            }
        }
        let row = frame.timer.row;
        if let (Some(histogram), Ending::Finished) = (row.distribution, ending) {
            store.record(histogram, extras.carried);
        }
        if let (Some(id), true) = (row.id(), tracing) {
            let start = shared.time.on_clock(now).saturating_sub(elapsed);
            shared.timeline.push(id, start, elapsed, &extras.note);
        }
    }
}
