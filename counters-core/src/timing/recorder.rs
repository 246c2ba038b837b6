//! Enters and ends the scopes that the inline path does not.

use super::extras::Extras;
use super::requests::Mode;
use super::timebase::Shortcut;
use super::tree::{Account, Edges, Node, Shares, Timer};
use super::{Entry, Timings, Token, record};
use crate::declare::{Group, Site, Slot};
use crate::limits::OPEN_SCOPES;
use crate::memory::{SysVec, sys_map, sys_vec};
use crate::registry::Row;
use crate::store::{Mine, with_store};
use crate::{Role, control};

/// A measured scope that is open.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Frame {
    pub(super) token: Token,
    pub(super) timer: &'static Timer,
    pub(super) node: &'static Node,
    pub(super) start: u64,
    /// The timer's total is this plus the time of exit. Setting the total, and not adding to it,
    /// is what counts each instant once under recursion.
    pub(super) origin: u64,
    /// What it has been charged since its start or the last reset, by [`Account`].
    pub(super) own: [u64; 2],
    pub(super) has_extras: bool,
    pub(super) has_samples: bool,
    /// Its timer's total is short unless this scope ends as that timer's.
    pub(super) covers_retarget: bool,
}

impl Frame {
    #[inline(always)]
    pub(super) fn own_time(&self) -> u64 {
        self.own[0].wrapping_add(self.own[1])
    }
}

/// What only the owner of a store sees.
pub(super) struct Private {
    pub(super) frames: SysVec<Frame>,
    /// The node of the innermost frame, or the root.
    pub(super) context: &'static Node,
    pub(super) account: Account,
    pub(super) shortcut: Shortcut,
    pub(super) mode: Mode,
    pub(super) edges: Edges,
    pub(super) shares: Shares,
    /// By depth. They are kept for the next scope there, with their buffers.
    pub(super) extras: SysVec<Extras>,
    /// The thread's time at the last reset.
    pub(super) reset_at: u64,
    pub(super) looks_taken: u64,
}

impl Private {
    pub(super) fn new(root: &'static Node) -> Self {
        Self {
            frames: sys_vec(),
            context: root,
            account: Account::Certain,
            shortcut: Shortcut::default(),
            mode: Mode::default(),
            edges: sys_map(),
            shares: sys_map(),
            extras: sys_vec(),
            reset_at: 0,
            looks_taken: 0,
        }
    }
}

/// Whether a scope that leaves the stack is a finished call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Finished,
    Suspended,
}

pub(super) struct Recorder<'a> {
    pub(super) store: Mine,
    pub(super) own: &'a mut Private,
}

// These are `extern "C"` so that they cannot unwind, and call sites need no landing pad for them.

#[cold]
#[inline(never)]
#[expect(improper_ctypes_definitions, reason = "only Rust calls it")]
pub(super) extern "C" fn enter(group: &'static Group, slot: &'static Slot) -> Option<Entry> {
    if !control::any_timing() {
        control::rest(slot);
        return None;
    }
    enter_site(Site::bare(group, slot), false)
}

#[inline(never)]
#[expect(improper_ctypes_definitions, reason = "only Rust calls it")]
pub(super) extern "C" fn enter_always(group: &'static Group, slot: &'static Slot) -> Option<Entry> {
    enter_site(Site::bare(group, slot), true)
}

#[cold]
#[inline(never)]
#[expect(improper_ctypes_definitions, reason = "only Rust calls it")]
pub(super) extern "C" fn exit(token: Token) {
    with_store(
        #[inline(always)]
        |store, _| {
            record(
                store,
                #[inline(always)]
                |recorder| recorder.exit(token),
            )
        },
    );
}

#[inline(always)]
fn enter_site(site: Site, always: bool) -> Option<Entry> {
    with_store(
        #[inline(always)]
        |store, role| {
            record(
                store,
                #[inline(always)]
                |recorder| {
                    let timer = recorder.timer_at(site, role, always)?;
                    recorder.enter(timer, !always)
                },
            )?
        },
    )
}

impl Recorder<'_> {
    #[inline(always)]
    pub(super) fn shared(&self) -> &'static Timings {
        &self.store.store.timings
    }

    /// The timer that a site records to, unless it is off.
    #[inline(always)]
    pub(super) fn timer_at(
        &mut self,
        site: Site,
        role: Role,
        always: bool,
    ) -> Option<&'static Timer> {
        if !(always || self.own.mode.on) {
            return None;
        }
        let known = self.shared().stack.timer(site.index(role));
        known.or_else(|| self.new_timer_at(site, role))
    }

    #[cold]
    fn new_timer_at(&mut self, site: Site, role: Role) -> Option<&'static Timer> {
        Some(self.timer(site.live_row()?.of(role)))
    }

    #[cold]
    pub(super) fn timer(&mut self, row: &'static Row) -> &'static Timer {
        let (stack, index) = (&self.shared().stack, row.index as usize);
        if stack.gate(index).is_none() {
            self.measure_all();
        }
        let gate = stack.reach_gate(index);
        gate.timer.get().unwrap_or_else(|| {
            let timer = self.shared().tree.add_timer(row);
            self.start_trial(timer);
            gate.timer.set(timer);
            timer
        })
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, timer: &'static Timer, may_sample: bool) -> Option<Entry> {
        if self.is_too_deep() {
            self.only_count(timer);
            return None;
        }
        if may_sample
            && self.is_sampled(timer)
            && let Some(entry) = self.push_sampled(timer)
        {
            return Some(entry);
        }
        let now = self.advance();
        let token = self.measure_from_charged();
        self.push_frame(timer, token, now);
        Some(Entry::measured(token))
    }

    #[inline(always)]
    pub(super) fn is_too_deep(&self) -> bool {
        self.own.frames.len() >= OPEN_SCOPES
    }

    #[cold]
    fn only_count(&self, timer: &Timer) {
        timer.calls.add(1);
        self.shared().too_deep.add(1);
    }

    #[cold]
    fn push_sampled(&self, timer: &Timer) -> Option<Entry> {
        // It may have been shut for the depth, which has since receded.
        self.update_inline_path();
        self.shared().stack.push(timer.row.index as usize)
    }

    #[inline(always)]
    fn exit(&mut self, token: Token) {
        let innermost = self.own.frames.last().map(|frame| frame.token);
        if innermost == Some(token) && self.shared().stack.top().height() == 0 {
            self.pop_frame(Ending::Finished);
        } else {
            self.exit_unusually(token);
        }
    }

    /// The scope is sampled, has others above it, or has ended already.
    #[cold]
    fn exit_unusually(&mut self, token: Token) {
        if !self.shared().stack.finish(token)
            && let Some(at) = self.find(token)
        {
            self.end_from(at);
        }
    }

    /// The frame of a guard's scope, which is measured from now on, if it is still open.
    pub(super) fn find(&mut self, token: Token) -> Option<usize> {
        self.measure_all();
        let mut frames = self.own.frames.iter();
        frames.rposition(|frame| frame.token == token)
    }

    /// Ends the scopes from `depth` up. A guard that is dropped later finds no scope of its token.
    pub(super) fn end_from(&mut self, depth: usize) {
        self.measure_all();
        while self.own.frames.len() > depth {
            self.pop_frame(Ending::Finished);
        }
    }

    #[inline(always)]
    pub(super) fn now(&mut self) -> u64 {
        self.shared().time.now(&mut self.own.shortcut)
    }

    /// Reads the clock, and gives the time since the last reading to the context.
    #[inline(always)]
    pub(super) fn advance(&mut self) -> u64 {
        let now = self.now();
        self.charge(now, self.own.account);
        now
    }

    #[inline(always)]
    pub(super) fn charge(&mut self, until: u64, account: Account) {
        let charged = &self.shared().time.charged;
        let time = until.wrapping_sub(charged.get());
        charged.set(until);
        self.own.context.time[account as usize].add(time);
        if let Some(frame) = self.own.frames.last_mut() {
            let own = &mut frame.own[account as usize];
            *own = own.wrapping_add(time);
        }
    }

    /// Makes the sampled scopes measured, from now on.
    pub(super) fn measure_all(&mut self) {
        if self.shared().stack.top().height() > 0 {
            self.advance();
            self.measure_from_charged();
        }
    }

    /// Makes the sampled scopes measured from the charged time on, and gives a token for one more.
    #[inline(always)]
    pub(super) fn measure_from_charged(&mut self) -> Token {
        let stack = &self.shared().stack;
        if stack.top().height() > 0 {
            self.frame_sampled();
        }
        stack.next_generation()
    }

    #[cold]
    fn frame_sampled(&mut self) {
        let Timings { stack, time, .. } = self.shared();
        for (timer, height) in stack.sampled().zip(1..) {
            self.push_frame(timer, stack.top().at(height), time.charged.get());
        }
    }

    #[inline(always)]
    fn push_frame(&mut self, timer: &'static Timer, token: Token, now: u64) {
        let tree = &self.shared().tree;
        let node = tree.child(&mut self.own.edges, self.own.context, timer);
        let origin = timer.total.get().wrapping_sub(now);
        if timer.open.get() == 0 {
            timer.origin.set(origin);
        }
        timer.open.publish(timer.open.get() + 1);
        if self.own.frames.len() == self.own.frames.capacity() {
            self.grow_frames();
        }
        _ = self.own.frames.push_within_capacity(Frame {
            token,
            timer,
            node,
            start: now,
            origin,
            own: [0; 2],
            has_extras: false,
            has_samples: false,
            covers_retarget: false,
        });
        self.set_context(node);
    }

    #[cold]
    fn grow_frames(&mut self) {
        self.own.frames.reserve(1);
    }

    #[inline(always)]
    pub(super) fn pop_frame(&mut self, ending: Ending) {
        let now = self.advance();
        let Some(frame) = self.own.frames.last() else {
            return;
        };
        let Frame { timer, node, .. } = *frame;
        timer.total.set(frame.origin.wrapping_add(now));
        timer.open.publish(timer.open.get() - 1);
        timer.last_exit.set(now);
        timer.trial.own_time.add(frame.own_time());
        if frame.has_extras || self.own.mode.tracing || timer.row.distribution.is_some() {
            self.end_extras(now, ending);
        }
        self.own.frames.pop();
        let parent = self.own.frames.last().map(|parent| parent.node);
        self.set_context(parent.unwrap_or(self.shared().tree.root));
        if ending == Ending::Finished {
            node.calls.add(1);
            timer.calls.add(1);
            if timer.calls.get() >= timer.trial.ends_at.get() {
                self.judge(timer);
            }
        }
    }

    #[inline(always)]
    pub(super) fn set_context(&mut self, node: &'static Node) {
        self.own.context = node;
        let stack = &self.shared().stack;
        stack.context.set(node);
        stack.measured.set(self.own.frames.len() as u64);
    }
}
