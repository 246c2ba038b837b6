//! Enters and ends the scopes that the inline path does not.

use super::extras::Extras;
use super::requests::Mode;
use super::timebase::Shortcut;
use super::tree::{Account, ByPair, Node, Share, Timer};
use super::{Timings, Token, record};
use crate::Role;
use crate::declare::{Group, Site, Slot};
use crate::limits::OPEN_SCOPES;
use crate::memory::{SysVec, sys_map, sys_vec};
use crate::registry::Row;
use crate::store::{Mine, with_store};

/// A measured scope that is open.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Frame {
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
    pub(super) edges: ByPair<Node>,
    pub(super) shares: ByPair<Share>,
    /// By depth. They are kept for the next scope there, with their buffers.
    pub(super) extras: SysVec<Extras>,
    /// The thread's time at the last reset.
    pub(super) reset_at: u64,
    pub(super) samples_taken: u64,
    /// Some scope was resumed, so a token's depth may not be where it is.
    pub(super) has_resumed: bool,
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
            samples_taken: 0,
            has_resumed: false,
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

#[inline(never)]
#[expect(improper_ctypes_definitions, reason = "only Rust calls it")]
pub(super) extern "C" fn enter(group: &'static Group, slot: &'static Slot) -> Token {
    enter_site(Site::bare(group, slot), false)
}

#[inline(never)]
#[expect(improper_ctypes_definitions, reason = "only Rust calls it")]
pub(super) extern "C" fn enter_always(group: &'static Group, slot: &'static Slot) -> Token {
    enter_site(Site::bare(group, slot), true)
}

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
fn enter_site(site: Site, always: bool) -> Token {
    let entered = with_store(
        #[inline(always)]
        |store, role| {
            record(
                store,
                #[inline(always)]
                |recorder| {
                    let timer = recorder.timer_at(site, role, always)?;
                    let token = Token(timer.token.get()).at(recorder.shared().stack.depth());
                    recorder.enter(timer, token, !always)
                },
            )
        },
    );
    entered.flatten().unwrap_or(Token::NONE)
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
        let gate = self.shared().stack.gates.reach(row.index as usize);
        gate.timer.get().unwrap_or_else(|| {
            let timer = self.shared().tree.add_timer(row);
            self.start_trial(timer);
            gate.timer.set(timer);
            timer
        })
    }

    #[inline(always)]
    pub(super) fn enter(
        &mut self,
        timer: &'static Timer,
        token: Token,
        may_sample: bool,
    ) -> Option<Token> {
        let stack = &self.shared().stack;
        if stack.depth() >= OPEN_SCOPES {
            self.only_count(timer);
            return None;
        }
        if may_sample && self.is_sampled(timer) {
            self.push_sampled(token);
        } else {
            let now = self.advance();
            self.measure_below(stack.depth());
            self.push_frame(timer, now);
            stack.push(token.measured());
        }
        Some(token)
    }

    #[cold]
    fn only_count(&self, timer: &Timer) {
        timer.calls.add(1);
        self.shared().too_deep.add(1);
    }

    /// The stack may have grown for it.
    #[cold]
    fn push_sampled(&self, token: Token) {
        self.shared().stack.push(token);
        self.update_inline_path();
    }

    #[inline(always)]
    fn exit(&mut self, token: Token) {
        let stack = &self.shared().stack;
        if stack.mark(stack.depth().wrapping_sub(1)) == token.measured() {
            let now = self.advance();
            self.pop_frame(now, Ending::Finished);
        } else {
            self.exit_unusually(token);
        }
    }

    /// The scope is sampled, has others above it, or has ended already.
    #[cold]
    fn exit_unusually(&mut self, token: Token) {
        if let Some(at) = self.find(token) {
            self.abandon_above(at + 1);
            self.pop(Ending::Finished);
        }
    }

    /// Where a guard's scope is on the stack, if it is still open.
    pub(super) fn find(&self, token: Token) -> Option<usize> {
        let stack = &self.shared().stack;
        let is_it = |&at: &usize| at < stack.depth() && stack.mark(at).plain() == token;
        if self.own.has_resumed {
            (0..stack.depth()).rfind(is_it)
        } else {
            Some(token.depth()).filter(is_it)
        }
    }

    /// Ends the scopes from `depth` up, whose guards may yet be dropped.
    pub(super) fn abandon_above(&mut self, depth: usize) {
        let stack = &self.shared().stack;
        while stack.depth() > depth {
            let index = stack.mark(stack.depth() - 1).timer();
            self.pop(Ending::Finished);
            if let Some(timer) = stack.timer(index) {
                timer
                    .token
                    .set(Token(timer.token.get()).next_generation().0);
                let gate = &stack.gates.reach(index).token;
                if gate.get() != 0 {
                    gate.set(timer.token.get());
                }
            }
        }
    }

    /// Takes the innermost scope, of either sort, off the stack.
    pub(super) fn pop(&mut self, ending: Ending) {
        let stack = &self.shared().stack;
        let top = stack.depth().saturating_sub(1);
        if top < self.own.frames.len() {
            let now = self.advance();
            return self.pop_frame(now, ending);
        }
        let calls = &stack.gates.reach(stack.mark(top).timer()).sampled_calls;
        calls.add((ending == Ending::Finished).into());
        stack.depth.set(top as u64);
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

    /// Makes the scopes below `depth` measured, from the charged time on.
    #[inline(always)]
    pub(super) fn measure_below(&mut self, depth: usize) {
        if self.own.frames.len() < depth {
            self.measure_sampled(depth);
        }
    }

    #[cold]
    fn measure_sampled(&mut self, depth: usize) {
        let Timings { stack, time, .. } = self.shared();
        for mark in &stack.marks.items()[self.own.frames.len()..depth] {
            let token = Token(mark.get());
            if let Some(timer) = stack.timer(token.timer()) {
                self.push_frame(timer, time.charged.get());
                mark.set(token.measured().0);
            }
        }
    }

    #[inline(always)]
    fn push_frame(&mut self, timer: &'static Timer, now: u64) {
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
    fn pop_frame(&mut self, now: u64, ending: Ending) {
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
        self.shared().stack.depth.set(self.own.frames.len() as u64);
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
        self.shared().context.set(node);
    }
}
