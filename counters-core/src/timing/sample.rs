//! The owner's half of auto timing: which timers are sampled, and what a sample is worth.

use super::Token;
use super::recorder::Recorder;
use super::sampler::{self, Sample};
use super::timebase::elapsed;
use super::tree::{Account, Timer};
use crate::clock::{MICROSECOND, MILLISECOND};
use crate::declare::Flags;

/// A timer is sampled once this many calls come within [`TRIAL_SPAN`], with a mean self time
/// under [`SHORT`].
const TRIAL_CALLS: u64 = 1_000;
const TRIAL_SPAN: u64 = 100 * MILLISECOND;
const SHORT: u64 = MICROSECOND;

/// A scope that is still innermost this long after a sample is measured, and so is its timer.
pub(super) const LONG: u64 = 50 * MICROSECOND;

/// A sample walks the sampled scopes, so a stack of more than this many is made measured.
const MOST_SAMPLED: usize = 4_096;

const NEVER: u64 = u64::MAX;

impl Recorder<'_> {
    #[inline(always)]
    pub(super) fn is_sampled(&self, timer: &Timer) -> bool {
        let gate = || self.shared().stack.gates.reach(timer.row.index as usize);
        self.own.account == Account::Pooled && gate().token.get() != 0
    }

    /// Measures a timer's next calls, to judge it by them.
    pub(super) fn start_trial(&mut self, timer: &Timer) {
        let (shared, trial) = (self.shared(), &timer.trial);
        shared
            .stack
            .gates
            .reach(timer.row.index as usize)
            .token
            .set(0);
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
            let gate = shared.stack.gates.reach(timer.row.index as usize);
            gate.token.set(timer.token.get());
            if gate.sampled_calls.get() == 0 {
                sampler::hurry();
            }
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
        let (stack, sample) = (&shared.stack, shared.mailbox.sample());
        let uncharged = elapsed(shared.time.charged.get(), now);
        let dwell = elapsed(shared.time.of_clock(sample.at), now).min(uncharged);
        let sampled = stack.depth() - self.own.frames.len();
        if dwell < LONG {
            self.credit(&sample, sample.weight);
            if sampled > MOST_SAMPLED {
                self.charge(now, Account::Pooled);
                self.measure_below(stack.depth() - MOST_SAMPLED / 2);
            }
            return;
        }
        let half = sample.period / 2;
        let certain = if dwell < sample.period {
            self.credit(&sample, half.max(sample.period - dwell));
            dwell
        } else {
            // A scope this long is always seen, on average half a period after it starts.
            uncharged.min(dwell + half)
        };
        self.charge(now.wrapping_sub(certain), Account::Pooled);
        self.measure_below(stack.depth());
        self.charge(now, Account::Certain);
        if let Some(frame) = self.own.frames.last().filter(|_| sampled > 0) {
            self.start_trial(frame.timer);
        }
    }

    /// Gives `weight` to the path that the sampler saw, which the thread has since moved on from.
    fn credit(&mut self, sample: &Sample, weight: u64) {
        let (stack, tree) = (&self.shared().stack, &self.shared().tree);
        let seen = |at: usize| sample.mark(at).unwrap_or_else(|| stack.mark(at));
        let measured = self.own.frames.len().min(sample.depth);
        let differs = |&at: &usize| seen(at) != stack.mark(at);
        let first_seen = sample.first.min(measured);
        let common = (first_seen..measured).find(differs).unwrap_or(measured);

        let mut scope = common.checked_sub(1);
        let mut context = scope.map_or(tree.root, |at| self.own.frames[at].node);
        let mut leaf = context;
        self.own.samples_taken += 1;
        for mark in (common..sample.depth).map(seen) {
            let timer = stack.timer(mark.timer()).filter(|_| mark != Token::NONE);
            let Some(timer) = timer else { return };
            leaf = tree.child(&mut self.own.edges, leaf, timer);
            if mark.is_measured() {
                (context, scope) = (leaf, None);
            } else if timer.open.get() == 0 && timer.last_sample.get() != self.own.samples_taken {
                timer.samples.add(weight);
            }
            timer.last_sample.set(self.own.samples_taken);
        }

        let Some(share) = tree.share(&mut self.own.shares, context, leaf) else {
            return;
        };
        share.samples.add(weight);
        if let Some(at) = scope {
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
