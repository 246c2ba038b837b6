//! What other threads ask of a store's owner, and how the owner's mode follows from it.

use std::sync::atomic::Ordering::SeqCst;

use super::recorder::Recorder;
use super::timebase::{Source, elapsed};
use super::tree::Account;
use super::{record, sampler};
use crate::control::Settings;
use crate::store::{LOCAL, Mine};
use crate::{Clock, Timing};

#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum Request {
    Settings = 1,
    /// There is a sample in the mailbox.
    Sample = 2,
    Reset = 4,
}

impl Request {
    pub(super) fn is_in(self, set: u8) -> bool {
        set & self as u8 != 0
    }
}

/// What keeps a thread's timing exact, whatever the process's is.
#[derive(Default)]
pub(crate) struct Holds {
    pub(crate) manual_clocks: u32,
    pub(crate) captures: u32,
}

#[derive(Default)]
pub(super) struct Mode {
    /// Whether timers that are not `always` record.
    pub(super) on: bool,
    pub(super) tracing: bool,
    pub(super) may_sample: bool,
    /// Some timer has proved short and frequent.
    pub(super) wants_to_sample: bool,
    /// The store is in the sampler's queue, or its sample has not been collected.
    pub(super) awaits_sample: bool,
    holds: Holds,
    timing: Timing,
    clock: Clock,
}

pub(crate) fn adjust(store: Mine, change: impl FnOnce(&mut Holds)) {
    record(store, |recorder| {
        change(&mut recorder.own.mode.holds);
        recorder.advance();
        recorder.apply_mode();
    });
}

/// Brings the calling thread's times up to now, on whatever clock it has.
pub(crate) fn settle(store: Mine) {
    if store.timings.stack.depth() > 0 {
        record(store, |recorder| recorder.advance());
    }
}

/// Ends the scopes of a thread that is exiting, and readies its store for the next.
pub(crate) fn retire(store: Mine) {
    if store.timings.tree.timers.len() > 0 {
        record(store, |recorder| {
            recorder.end_from(0);
            recorder.advance();
            recorder.apply_mode();
        });
    }
    store.timings.request(Request::Settings);
}

impl Recorder<'_> {
    #[cold]
    pub(super) fn attend(&mut self) {
        let requests = self.shared().requests.swap(0, SeqCst);
        let now = self.now();
        if Request::Sample.is_in(requests) {
            self.collect_sample(now);
        }
        self.charge(now, self.own.account);
        if Request::Reset.is_in(requests) {
            self.restart_frames(now);
        }
        if Request::Settings.is_in(requests) {
            let (settings, mode) = (Settings::get(), &mut self.own.mode);
            (mode.timing, mode.clock) = (settings.timing(), settings.clock);
            mode.tracing = settings.trace;
        }
        self.apply_mode();
    }

    /// Expects the time to be charged up to now.
    pub(super) fn apply_mode(&mut self) {
        let (shared, mode) = (self.shared(), &mut self.own.mode);
        let source = match mode.clock {
            _ if mode.holds.manual_clocks > 0 => Source::Manual,
            Clock::Wall => Source::Wall,
            Clock::Cpu => Source::Cpu,
        };
        mode.on = source == Source::Manual || mode.timing != Timing::Off;
        mode.may_sample = mode.timing == Timing::Auto
            && source == Source::Wall
            && mode.holds.captures == 0
            && sampler::is_running()
            && !LOCAL.with(|local| local.is_exiting());
        if mode.may_sample && mode.wants_to_sample {
            if !std::mem::replace(&mut mode.awaits_sample, true) {
                sampler::enqueue(shared);
            }
            self.own.account = Account::Pooled;
        } else {
            self.measure_from_charged();
            self.own.account = Account::Certain;
        }
        shared.account.set(self.own.account as u64);
        shared.time.switch(source, &mut self.own.shortcut);
        self.update_inline_path();
    }

    pub(super) fn update_inline_path(&self) {
        let shared = self.shared();
        if self.own.account == Account::Pooled && !self.is_too_deep() {
            shared.stack.open();
            // A request that came just now must not lose its shutting.
            if shared.requests.load(SeqCst) == 0 {
                return;
            }
        }
        shared.stack.shut();
    }

    /// Leaves what open scopes had before the last reset with their timers for good.
    fn restart_frames(&mut self, now: u64) {
        let after = elapsed(self.shared().reset_at.get(), now);
        let reset_at = now.wrapping_sub(after);
        self.own.reset_at = reset_at;
        let innermost = self.own.frames.len().wrapping_sub(1);
        for (at, frame) in self.own.frames.iter_mut().enumerate() {
            let mut left = if at == innermost { after } else { 0 };
            let whole = frame.own_time();
            for own in &mut frame.own {
                *own = left.min(*own);
                left -= *own;
            }
            if frame.has_extras {
                self.own.extras[at].before_reset += whole - frame.own_time();
            }
            frame.origin = frame.timer.origin.get();
            let total = frame.origin.wrapping_add(reset_at);
            frame
                .timer
                .total
                .add(elapsed(frame.timer.total.get(), total));
        }
    }
}
