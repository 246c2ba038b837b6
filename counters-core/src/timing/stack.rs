//! The stack of sampled scopes, and the part of a scope that is inlined into the program.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::recorder;
use super::tree::{Node, Timer};
use crate::declare::{Flags, Site};
use crate::limits::SAMPLED_SCOPES;
use crate::memory::{AtomicRef, Growable, Word};
use crate::store::{self, LOCAL};

/// Stands in while a thread has no store. It has no gates, so nothing writes to it.
pub(crate) static NO_STACK: Stack = Stack::new();

/// Names one open scope: a generation, and in the low bits a height among the sampled scopes.
///
/// A scope's token is the stack's top plus one. Whenever a scope is measured the stack starts a new
/// generation, so a token that equals the top is that of the innermost scope, and a sampled one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token(u64);

impl Token {
    #[inline(always)]
    pub(super) fn height(self) -> usize {
        usize::from(self.0 as u16)
    }

    pub(super) fn at(self, height: usize) -> Self {
        Self(self.0 & !u64::from(u16::MAX) | height as u64)
    }
}

/// What a guard holds.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(super) gate: &'static Gate,
    pub(crate) token: Token,
}

/// One timer on one thread, as far as the inline path knows it.
#[derive(Clone)]
pub(super) struct Gate {
    /// The number of marks while the timer is sampled, else zero: one comparison checks both.
    room: Word,
    pub(super) sampled_calls: Word,
    /// Saves an exit the thread-local, which in a library is compiled as a call.
    stack: &'static Stack,
    pub(super) timer: AtomicRef<Timer>,
}

/// One cache line, so that the sampler sees a top and a context that belong together.
#[repr(C, align(64))]
pub(crate) struct Stack {
    /// A [`Token`].
    top: Word,
    /// Zero, or all ones, which spoils the comparisons that the inline path makes anyway.
    shut: AtomicU64,
    /// The timers' indices of the sampled scopes, outermost first.
    marks: Growable<Word>,
    /// By timer index.
    gates: Growable<Gate>,
    /// The scopes below the sampled ones.
    pub(super) measured: Word,
    /// The node of the innermost of those.
    pub(super) context: AtomicRef<Node>,
}

impl Stack {
    pub(super) const fn new() -> Self {
        Self {
            top: Word::new(0),
            shut: AtomicU64::new(u64::MAX),
            marks: Growable::new(),
            gates: Growable::new(),
            measured: Word::new(0),
            context: AtomicRef::none(),
        }
    }

    #[inline(always)]
    pub(super) fn top(&self) -> Token {
        Token(self.top.acquire())
    }

    /// How many scopes are open, of either sort.
    #[inline(always)]
    pub(crate) fn depth(&self) -> usize {
        self.measured.get() as usize + self.top().height()
    }

    pub(super) fn marks(&self) -> &'static [Word] {
        self.marks.items()
    }

    /// The timers of the sampled scopes, outermost first.
    pub(super) fn sampled(&self) -> impl Iterator<Item = &'static Timer> {
        let height = self.top().height();
        let marks = self.marks().iter().take(height);
        marks.filter_map(|mark| self.timer(mark.get() as usize))
    }

    #[inline(always)]
    pub(super) fn gate(&self, timer: usize) -> Option<&'static Gate> {
        self.gates.items().get(timer)
    }

    pub(super) fn timer(&self, index: usize) -> Option<&'static Timer> {
        self.gate(index)?.timer.get()
    }

    /// Sends every entry and exit to the recorder. Any thread may call it.
    pub(super) fn shut(&self) {
        self.shut.store(u64::MAX, SeqCst);
    }
}

/// Only for the owner.
impl Stack {
    pub(super) fn open(&self) {
        self.shut.store(0, SeqCst);
    }

    /// A timer's gate. Making one moves the others, so no sampled scope may be open then.
    pub(super) fn reach_gate(&'static self, timer: usize) -> &'static Gate {
        self.gates.reach_with(timer, || Gate::new(self))
    }

    /// Drops the sampled scopes' marks, and gives a token for a measured scope on top of them.
    #[inline(always)]
    pub(super) fn next_generation(&self) -> Token {
        let top = self.top.get();
        self.top.set((top | u64::from(u16::MAX)).wrapping_add(1));
        Token(top + 1)
    }

    /// Enters a sampled scope, whether the inline path is open or not.
    pub(super) fn push(&self, timer: usize) -> Option<Entry> {
        let height = self.top().height();
        if height == self.marks().len() && height < SAMPLED_SCOPES {
            self.marks.reach(height);
            let sampled = self.gates.items().iter().filter(|gate| gate.is_sampled());
            sampled.for_each(|gate| gate.set_sampled(true));
        }
        self.push_if_room(timer)
    }

    /// Ends a sampled scope if it is the innermost, whether the inline path is open or not.
    pub(super) fn finish(&self, token: Token) -> bool {
        let gate = || self.gate(self.marks().get(token.height() - 1)?.get() as usize);
        let Some(gate) = (self.top() == token).then(gate).flatten() else {
            return false;
        };
        gate.sampled_calls.add(1);
        Entry { gate, token }.pop();
        true
    }

    /// Enters a sampled scope, if the inline path can.
    #[inline(always)]
    pub(super) fn try_enter(&self, timer: usize) -> Option<Entry> {
        self.push_if_room(timer | self.shut.load(Relaxed) as usize)
    }

    #[inline(always)]
    fn push_if_room(&self, timer: usize) -> Option<Entry> {
        let gate = self.gate(timer)?;
        let top = self.top.get();
        let height = Token(top).height();
        if height as u64 >= gate.room.get() {
            return None;
        }
        // SAFETY: a gate's room is at most the number of marks.
        unsafe { self.marks.get_unchecked(height) }.set(timer as u64);
        let token = Token(top + 1);
        self.top.publish(token.0);
        Some(Entry { gate, token })
    }
}

impl Gate {
    const fn new(stack: &'static Stack) -> Self {
        Self {
            room: Word::new(0),
            sampled_calls: Word::new(0),
            stack,
            timer: AtomicRef::none(),
        }
    }

    #[inline(always)]
    pub(super) fn is_sampled(&self) -> bool {
        self.room.get() != 0
    }

    pub(super) fn set_sampled(&self, sampled: bool) {
        let room = || {
            self.stack.marks.reach(0);
            self.stack.marks().len() as u64
        };
        self.room.set(if sampled { room() } else { 0 });
    }
}

impl Entry {
    #[inline(always)]
    pub(super) fn measured(token: Token) -> Self {
        static SHUT: Gate = Gate::new(&NO_STACK);
        Self { gate: &SHUT, token }
    }

    /// Whether this is the innermost scope and sampled, and the inline path is open.
    #[inline(always)]
    pub(super) fn is_inline(self) -> bool {
        let stack = self.gate.stack;
        stack.top.get() | stack.shut.load(Relaxed) == self.token.0
    }

    /// Takes this scope, which is the innermost and sampled, off the stack.
    #[inline(always)]
    pub(super) fn pop(self) {
        self.gate.stack.top.set(self.token.0 - 1);
    }
}

#[inline(always)]
pub(crate) fn enter(site: Site) -> Option<Entry> {
    if !crate::ON {
        return None;
    }
    if site.flags.has(Flags::ALWAYS) {
        return recorder::enter_always(site.group, site.slot);
    }
    let index = site.index_unless_resting(LOCAL.with(|local| local.role.get()))?;
    match store::stack().try_enter(index) {
        Some(entry) => Some(entry),
        None if site.is_off(index) => None,
        None => recorder::enter(site.group, site.slot),
    }
}

#[inline(always)]
pub(crate) fn exit(entry: Option<Entry>) {
    if !crate::ON {
        return;
    }
    // The compiler sinks the arithmetic behind a return value into a function's last block, past
    // any branch. All paths end in this one store, so that such work still comes before the pop.
    let unused;
    let (word, value) = match entry {
        Some(entry) if entry.is_inline() => {
            entry.gate.sampled_calls.add(1);
            (&entry.gate.stack.top, entry.token.0 - 1)
        }
        _ => {
            if let Some(entry) = entry {
                recorder::exit(entry.token);
            }
            unused = Word::new(0);
            (&unused, 0)
        }
    };
    word.set(value);
}
