//! The owner's half of auto timing: which timers are sampled, and what a sample is worth.

use std::ptr;

use super::mailbox::{LOOKS, Look};
use super::recorder::Recorder;
use super::stack::Gate;
use super::timebase::elapsed;
use super::tree::{Account, Place, Timer};
use crate::clock::{MICROSECOND, MILLISECOND};
use crate::declare::Flags;

/// A timer is sampled once this many calls come within [`TRIAL_SPAN`], with a mean self time
/// under [`SHORT`].
const TRIAL_CALLS: u64 = 1_000;
const TRIAL_SPAN: u64 = 100 * MILLISECOND;
const SHORT: u64 = MICROSECOND;

/// A scope that is still innermost this long after a sample is measured, and so is its timer.
pub(super) const LONG: u64 = 50 * MICROSECOND;

/// A deep stack takes long to walk, so a sample's looks are used only up to this many marks.
const MOST_MARKS: usize = 4_096;

const NEVER: u64 = u64::MAX;

impl Recorder<'_> {
    #[inline(always)]
    pub(super) fn is_sampled(&self, timer: &Timer) -> bool {
        self.own.account == Account::Pooled && self.gate(timer).is_sampled()
    }

    #[inline(always)]
    fn gate(&self, timer: &Timer) -> &'static Gate {
        self.shared().stack.reach_gate(timer.row.index as usize)
    }

    /// Measures a timer's next calls, to judge it by them.
    pub(super) fn start_trial(&mut self, timer: &Timer) {
        let (shared, trial) = (self.shared(), &timer.trial);
        self.gate(timer).set_sampled(false);
        if timer.row.has(Flags::ALWAYS) {
            trial.ends_at.set(NEVER);
        } else if trial.ends_at.get() != NEVER {
            trial.ends_at.set(timer.calls.get() + TRIAL_CALLS);
        }
        trial.own_time.set(0);
        trial.started.set(shared.time.charged.get());
    }

    /// For a timer whose scopes do something that a sample could not account for.
    pub(super) fn never_sample(&mut self, timer: &Timer) {
        if timer.trial.ends_at.get() != NEVER {
            timer.trial.ends_at.set(NEVER);
            self.start_trial(timer);
        }
    }

    #[cold]
    pub(super) fn judge(&mut self, timer: &Timer) {
        let (shared, trial) = (self.shared(), &timer.trial);
        let is_frequent = elapsed(trial.started.get(), shared.time.charged.get()) < TRIAL_SPAN;
        let is_short = trial.own_time.get() < TRIAL_CALLS * SHORT;
        let was_sampled = self.is_sampled(timer);
        self.start_trial(timer);
        // A sampled timer finishes measured calls too, but those are not typical of it.
        if was_sampled || (self.own.mode.may_sample && is_frequent && is_short) {
            self.gate(timer).set_sampled(true);
            if !std::mem::replace(&mut self.own.mode.wants_to_sample, true) {
                self.apply_mode();
            }
        }
    }

    /// The stack has not changed since the sample's request, so its innermost scope has had all the
    /// time since: that part is measured, and the sample stands only for the rest of its period.
    pub(super) fn collect_sample(&mut self, now: u64) {
        self.own.mode.awaits_sample = false;
        if self.own.account != Account::Pooled {
            return;
        }
        let shared = self.shared();
        let (stack, sample) = (&shared.stack, &shared.mailbox);
        let period = sample.period.get();
        let uncharged = elapsed(shared.time.charged.get(), now);
        let dwell = elapsed(shared.time.of_clock(sample.at.get()), now).min(uncharged);
        if dwell < LONG {
            return self.credit(sample.weight.get());
        }
        let half = period / 2;
        let certain = if dwell < period {
            self.credit(half.max(period - dwell));
            dwell
        } else {
            // A scope this long is always seen, on average half a period after it starts.
            uncharged.min(dwell + half)
        };
        self.charge(now.wrapping_sub(certain), Account::Pooled);
        let was_sampled = stack.top().height() > 0;
        self.measure_from_charged();
        self.charge(now, Account::Certain);
        if let Some(frame) = self.own.frames.last().filter(|_| was_sampled) {
            self.start_trial(frame.timer);
        }
    }

    /// Divides `weight` among the sample's looks.
    fn credit(&mut self, weight: u64) {
        let looks = &self.shared().mailbox.looks;
        let used = (MOST_MARKS / looks[0].height().max(1)).clamp(1, LOOKS);
        for look in &looks[..used] {
            self.credit_look(look, weight / used as u64, weight);
        }
    }

    /// Gives `weight` to the path that the sampler saw, which the thread has since moved on from.
    fn credit_look(&mut self, look: &Look, weight: u64, of_sample: u64) {
        let (stack, tree) = (&self.shared().stack, &self.shared().tree);
        let context = look.context.get().unwrap_or(tree.root);
        let mut place = Place {
            context,
            caller: None,
            leaf: context,
        };
        self.own.looks_taken += 1;
        for mark in look.marks(stack) {
            let Some(timer) = stack.timer(mark) else {
                return;
            };
            place.caller = Some(place.leaf);
            place.leaf = tree.child(&mut self.own.edges, place.leaf, timer);
            if timer.open.get() == 0 && timer.last_look.get() != self.own.looks_taken {
                timer.samples.add(weight, of_sample);
            }
            timer.last_look.set(self.own.looks_taken);
        }

        let Some(share) = tree.share(&mut self.own.shares, place) else {
            return;
        };
        share.samples.add(weight, of_sample);
        // The thread may have entered a measured scope or two since the look.
        let mut recent = (0..self.own.frames.len()).rev().take(4);
        if let Some(at) = recent.find(|&at| ptr::eq(self.own.frames[at].node, context)) {
            let since = self.counted_since(at);
            if share.latest_scope.get() != since {
                share.latest_scope.set(since);
                share.latest_weight.set(0);
            }
            share.latest_weight.add(weight);
            self.own.frames[at].has_samples = true;
        }
    }
}
