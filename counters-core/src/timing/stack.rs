//! The stack of open scopes, and the part of a scope that is inlined into the program.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::recorder;
use super::tree::Timer;
use crate::control;
use crate::declare::{Flags, Site};
use crate::memory::{AtomicRef, Growable, Word};
use crate::store::LOCAL;

/// Stands in while a thread has no store. It is shut for good, so nothing writes to it.
pub(crate) static NO_STACK: Stack = Stack::new();

/// Names one open scope, on the stack and in its guard.
///
/// From the low bits up: the timer's index, the depth it was entered at, and the timer's
/// generation. That moves on when a scope is ended without its guard, so that the guard matches no
/// later scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token(pub(super) u64);

impl Token {
    /// The guard of a scope that records nothing.
    pub(crate) const NONE: Self = Self(0);

    const DEPTH_SHIFT: u32 = 24;
    const GENERATION_SHIFT: u32 = 43;
    const SOME: u64 = 1 << 62;
    /// Set on the stack but not in the guard, so that the inline exit does not match.
    const MEASURED: u64 = 1 << 63;

    /// The token of a timer's scope at depth zero.
    pub(super) fn new(timer: u32, generation: u64) -> Self {
        let generation = (generation << Self::GENERATION_SHIFT) % Self::SOME;
        Self(Self::SOME | generation | u64::from(timer))
    }

    pub(super) fn next_generation(self) -> Self {
        Self::new(self.timer() as u32, (self.0 >> Self::GENERATION_SHIFT) + 1)
    }

    #[inline(always)]
    pub(super) fn at(self, depth: usize) -> Self {
        Self(self.0 | (depth as u64) << Self::DEPTH_SHIFT)
    }

    #[inline(always)]
    pub(super) fn timer(self) -> usize {
        (self.0 % (1 << Self::DEPTH_SHIFT)) as usize
    }

    pub(super) fn depth(self) -> usize {
        ((self.0 % (1 << Self::GENERATION_SHIFT)) >> Self::DEPTH_SHIFT) as usize
    }

    #[inline(always)]
    pub(super) fn measured(self) -> Self {
        Self(self.0 | Self::MEASURED)
    }

    pub(super) fn plain(self) -> Self {
        Self(self.0 & !Self::MEASURED)
    }

    pub(super) fn is_measured(self) -> bool {
        self == self.measured()
    }
}

/// One timer on one thread, as far as the inline path knows it.
#[derive(Clone, Default)]
pub(super) struct Gate {
    /// The timer's [`Token`] while it is sampled, else zero.
    pub(super) token: Word,
    pub(super) sampled_calls: Word,
    pub(super) timer: AtomicRef<Timer>,
}

#[repr(C, align(64))]
pub(crate) struct Stack {
    pub(super) depth: Word,
    /// The inline path may use the marks below this. It is zero, or at most their number.
    limit: AtomicUsize,
    /// The [`Token`]s of the open scopes, outermost first.
    pub(super) marks: Growable<Word>,
    /// By timer index. Every unmeasured mark has one.
    pub(super) gates: Growable<Gate>,
}

impl Stack {
    pub(super) const fn new() -> Self {
        Self {
            depth: Word::new(0),
            limit: AtomicUsize::new(0),
            marks: Growable::new(),
            gates: Growable::new(),
        }
    }

    #[inline(always)]
    pub(crate) fn depth(&self) -> usize {
        self.depth.get() as usize
    }

    pub(super) fn mark(&self, at: usize) -> Token {
        Token(self.marks.items().get(at).map_or(0, Word::get))
    }

    pub(super) fn timer(&self, index: usize) -> Option<&'static Timer> {
        self.gates.items().get(index)?.timer.get()
    }

    #[inline(always)]
    pub(super) fn push(&self, mark: Token) {
        let depth = self.depth();
        self.marks.reach(depth).set(mark.0);
        self.depth.publish(depth as u64 + 1);
    }

    /// Sends every entry and exit to the recorder. Any thread may call it.
    pub(super) fn shut(&self) {
        self.limit.store(0, SeqCst);
    }

    /// Only for the owner.
    pub(super) fn open(&self) {
        self.limit.store(self.marks.items().len(), SeqCst);
    }

    /// The timer's token if it is sampled, and the inline path is open.
    #[inline(always)]
    pub(super) fn sampled(&self, timer: usize) -> Option<Token> {
        if self.depth() >= self.limit.load(Relaxed) {
            return None;
        }
        let token = Token(self.gates.items().get(timer)?.token.get());
        (token != Token::NONE).then_some(token)
    }

    /// Enters a sampled scope, if the inline path can.
    #[inline(always)]
    pub(super) fn try_enter(&self, timer: usize) -> Option<Token> {
        let depth = self.depth();
        if depth >= self.limit.load(Relaxed) {
            return None;
        }
        let gate = Token(self.gates.items().get(timer)?.token.get());
        if gate == Token::NONE {
            return None;
        }
        let token = gate.at(depth);
        // SAFETY: `limit` is at most the number of marks.
        unsafe { self.marks.get_unchecked(depth) }.set(token.0);
        self.depth.publish(depth as u64 + 1);
        Some(token)
    }

    /// The innermost scope's depth and mark, if the inline path is open.
    #[inline(always)]
    pub(super) fn top(&self) -> Option<(usize, Token)> {
        let top = self.depth().wrapping_sub(1);
        // SAFETY: `limit` is at most the number of marks.
        let mark = || Token(unsafe { self.marks.get_unchecked(top) }.get());
        (top < self.limit.load(Relaxed)).then(|| (top, mark()))
    }

    /// Counts the call of a sampled scope, if the inline path can, and gives the depth to go back to.
    #[inline(always)]
    pub(super) fn try_finish(&self, token: Token) -> Option<u64> {
        let (top, _) = self.top().filter(|&(_, mark)| mark == token)?;
        // SAFETY: a guard's token is unmeasured, and every such mark has a gate.
        let gate = unsafe { self.gates.get_unchecked(token.timer()) };
        gate.sampled_calls.add(1);
        Some(top as u64)
    }
}

/// How many scopes the calling thread has open.
#[inline(always)]
pub(crate) fn depth() -> usize {
    LOCAL.with(|local| local.stack.get()).depth()
}

#[inline(always)]
pub(crate) fn enter(site: Site) -> Token {
    if site.flags.has(Flags::ALWAYS) && crate::ON {
        return recorder::enter_always(site.group, site.slot);
    }
    if !control::any_timing() {
        return Token::NONE;
    }
    let (stack, role) = LOCAL.with(|local| (local.stack.get(), local.role.get()));
    let index = site.index(role);
    match stack.try_enter(index) {
        Some(token) => token,
        None if site.is_off(index) => Token::NONE,
        None => recorder::enter(site.group, site.slot),
    }
}

#[inline(always)]
pub(crate) fn exit(token: Token) {
    if !crate::ON {
        return;
    }
    // The compiler sinks the arithmetic behind a return value into a function's last block, past
    // any branch. All paths end in this one store, so that such work still comes before the pop.
    let unused = Word::new(0);
    let (mut word, mut value) = (&unused, 0);
    if token != Token::NONE {
        let stack = LOCAL.with(|local| local.stack.get());
        match stack.try_finish(token) {
            Some(depth) => (word, value) = (&stack.depth, depth),
            None => recorder::exit(token),
        }
    }
    word.set(value);
}
