//! Copies a thread's timings while it runs.

use std::iter;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::fence;

use super::sample::LONG;
use super::timebase::elapsed;
use super::tree::{Account, Node, Place, Samples, Timer};
use super::{Request, Timings};
use crate::snapshot::RowId;

/// One thread's timings as plain data, with its open scopes' time so far.
///
/// Items refer to each other by position. Node 0 is the root.
#[derive(Default)]
pub(crate) struct Reading {
    pub(crate) timers: Vec<TimerReading>,
    pub(crate) nodes: Vec<NodeReading>,
    pub(crate) shares: Vec<(Place<u32>, Weight)>,
    pub(crate) too_deep: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct TimerReading {
    pub(crate) row: RowId,
    pub(crate) measured_calls: u64,
    pub(crate) sampled_calls: u64,
    pub(crate) open: u64,
    /// The measured part of its total.
    pub(crate) total: u64,
    /// The samples that stand for the rest.
    pub(crate) samples: Weight,
    pub(crate) total_is_short: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct NodeReading {
    pub(crate) parent: Option<u32>,
    pub(crate) timer: Option<u32>,
    pub(crate) calls: u64,
    pub(crate) certain: u64,
    /// Time that the shares with this node as their context divide.
    pub(crate) pooled: u64,
}

/// [`Samples`] as plain data.
#[derive(Clone, Copy, Default)]
pub(crate) struct Weight {
    pub(crate) sum: f64,
    pub(crate) squares: f64,
}

impl std::ops::AddAssign for Weight {
    fn add_assign(&mut self, other: Self) {
        self.sum += other.sum;
        self.squares += other.squares;
    }
}

impl From<&Samples> for Weight {
    fn from(samples: &Samples) -> Self {
        Self {
            sum: samples.weight.get() as f64,
            squares: samples.squares().max(0.0),
        }
    }
}

/// Where a thread is, and the time that it has not charged to anything yet.
struct Present {
    now: u64,
    context: &'static Node,
    account: Account,
    uncharged: u64,
    /// The part of that which the innermost scope is known to have had.
    dwell: u64,
    /// The timers of the sampled scopes, outermost first.
    sampled: Vec<&'static Timer>,
}

impl Timings {
    /// Neither waits for the owner nor makes it wait.
    pub(crate) fn read(&self) -> Reading {
        if self.tree.timers.len() == 0 {
            return Reading::default();
        }
        let abandoned = self.abandoned.load(Relaxed);
        let mut version = 0;
        crate::sync::retry(|| {
            let before = std::mem::replace(&mut version, self.version.acquire());
            // Odd twice in a row with different values: the owner is busy, not stopped.
            version % 2 == 0 || (before != 0 && before != version) || abandoned
        });
        let mut present = self.present(abandoned);
        let mut reading = self.copy(present.now);
        fence(Acquire);
        if version % 2 == 1 || version != self.version.get() {
            // The owner has charged what was open, perhaps after its node was copied. A second
            // copy has it all, short only of what has passed since the first began.
            (present.uncharged, present.dwell) = (0, 0);
            present.now = self.time.charged.get();
            reading = self.copy(present.now);
        }
        reading.add(&present);
        reading
    }

    fn present(&self, abandoned: bool) -> Present {
        let charged = self.time.charged.get();
        let has_scopes = self.stack.depth() > 0;
        let account = [Account::Certain, Account::Pooled][self.account.get() as usize];
        let is_running = !abandoned && (has_scopes || account == Account::Pooled);
        let now = if is_running {
            self.time.now_from_afar()
        } else {
            charged
        };
        let uncharged = elapsed(charged, now);
        let mut dwell = 0;
        if Request::Sample.is_in(self.requests.load(Acquire)) {
            let sampled_at = self.time.of_clock(self.mailbox.at.get());
            dwell = elapsed(sampled_at, now).min(uncharged);
        }
        Present {
            now,
            context: self.stack.context.get().unwrap_or(self.tree.root),
            account,
            uncharged,
            dwell: if dwell < LONG { 0 } else { dwell },
            sampled: self.stack.sampled().collect(),
        }
    }

    /// Lists are copied before those that they refer to, so that every position is in range.
    fn copy(&self, now: u64) -> Reading {
        let shares = self.tree.shares.iter();
        let shares = shares.map(|share| (share.place.positions(), (&share.samples).into()));
        let shares = shares.collect();
        let nodes = self.tree.nodes.iter().map(|node| NodeReading {
            parent: node.parent.map(|parent| parent.position),
            timer: node.timer.map(|timer| timer.position),
            calls: node.calls.get(),
            certain: node.time[Account::Certain as usize].get(),
            pooled: node.time[Account::Pooled as usize].get(),
        });
        let nodes = nodes.collect();
        let timers = self.tree.timers.iter();
        Reading {
            timers: timers.map(|timer| self.copy_timer(timer, now)).collect(),
            nodes,
            shares,
            too_deep: self.too_deep.get(),
        }
    }

    fn copy_timer(&self, timer: &Timer, now: u64) -> TimerReading {
        let open = timer.open.acquire();
        let so_far = timer.origin.get().wrapping_add(now);
        let total = timer.total.get();
        let unfinished = if open > 0 { elapsed(total, so_far) } else { 0 };
        let gate = self.stack.gate(timer.row.index as usize);
        TimerReading {
            row: timer.row.id().unwrap_or(RowId(0)),
            measured_calls: timer.calls.get(),
            sampled_calls: gate.map_or(0, |gate| gate.sampled_calls.get()),
            open,
            total: (total.saturating_add(unfinished)).saturating_add(timer.spans.get()),
            samples: (&timer.samples).into(),
            total_is_short: timer.short.get() > 0,
        }
    }
}

impl Reading {
    fn add(&mut self, present: &Present) {
        let context = &mut self.nodes[present.context.position as usize];
        let account = match present.account {
            Account::Certain => &mut context.certain,
            Account::Pooled => &mut context.pooled,
        };
        *account = account.saturating_add(present.uncharged - present.dwell);

        for timer in &present.sampled {
            let timer = &mut self.timers[timer.position as usize];
            if timer.open == 0 {
                timer.total = timer.total.saturating_add(present.dwell);
            }
            timer.open += 1;
        }
        if present.dwell > 0 {
            let innermost = self.add_path(present);
            let certain = &mut self.nodes[innermost as usize].certain;
            *certain = certain.saturating_add(present.dwell);
        }
    }

    /// Gives the node of the innermost scope, which the owner may not have made yet.
    fn add_path(&mut self, present: &Present) -> u32 {
        let measured = iter::successors(Some(present.context), |node| node.parent);
        let mut path: Vec<_> = measured.map(|n| n.timer.map(|t| t.position)).collect();
        path.reverse();
        for timer in present.sampled.iter().map(|timer| Some(timer.position)) {
            match path.iter().rposition(|&open| open == timer) {
                Some(ancestor) => path.truncate(ancestor + 1),
                None => path.push(timer),
            }
        }
        path.into_iter().skip(1).fold(0, |parent, timer| {
            self.nodes.push(NodeReading {
                parent: Some(parent),
                timer,
                calls: 0,
                certain: 0,
                pooled: 0,
            });
            self.nodes.len() as u32 - 1
        })
    }

    /// What the same thread has added since `earlier`, with exact timing all the while.
    pub(crate) fn since(mut self, earlier: &Self) -> Self {
        for (now, before) in self.timers.iter_mut().zip(&earlier.timers) {
            now.measured_calls = now.measured_calls.saturating_sub(before.measured_calls);
            now.total = now.total.saturating_sub(before.total);
            (now.sampled_calls, now.samples) = (0, Weight::default());
            now.total_is_short &= now.total > 0;
        }
        for (now, before) in self.nodes.iter_mut().zip(&earlier.nodes) {
            now.calls = now.calls.saturating_sub(before.calls);
            now.certain = now.certain.saturating_sub(before.certain);
            now.pooled = 0;
        }
        self.shares.clear();
        self.too_deep = self.too_deep.saturating_sub(earlier.too_deep);
        self
    }
}
