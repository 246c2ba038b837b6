//! A method JIT on Cranelift. This file decides when to compile a function and when to drop its
//! code; `job` gathers the facts, `translate` writes the IR, `backend` makes machine code, and
//! `runtime` is what that code calls.
//!
//! Generated code keeps Lox registers in the interpreter's own stack slots. So it can take over
//! at any loop, and can leave at any instruction by saying which one.

mod backend;
mod job;
mod profile;
mod runtime;
mod stats;
mod translate;

use std::cell::{Cell, RefCell};
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

use counters_core::jit::MethodProfile;
use counters_core::prelude::*;
use rustc_hash::FxHashSet;

use crate::Options;
use crate::bytecode::{Chunk, Op};
use crate::limits::{MAX_COMPILATIONS, MAX_JIT_INSTRUCTIONS};
use crate::vm::{Frame, Vm};
use backend::{Backend, Code};
use job::Job;
pub use profile::observe;
use runtime::{Entry, Exit};
use stats::JitEvent;

/// Code is dropped at this many failed guesses, or at the threshold if that is lower.
const TOLERATED_EXITS: u32 = 32;

/// A function that waits for its code looks for it once in this many calls and iterations.
const POLL_INTERVAL: u32 = 32;

pub struct Jit {
    threshold: NonZeroU32,
    stack_bytes: usize,
    backend: Backend,
    /// Dropped code stays mapped, because a perf map cannot give one address two names.
    code: Vec<Code>,
}

impl Jit {
    pub fn new(options: &Options) -> Self {
        Self {
            threshold: options.jit_threshold,
            stack_bytes: options.jit_stack_bytes,
            backend: Backend::new(options.jit_sync),
            code: Vec::new(),
        }
    }
}

/// How one function is run, and what has been learnt about it.
pub struct Tier {
    /// What generated code calls to run the function.
    pub(crate) entry: Cell<Entry>,
    state: Cell<State>,
    /// Where the part that was last compiled ends, and how often that part was compiled.
    end: Cell<u32>,
    compilations: Cell<u32>,
    profile: Option<Arc<MethodProfile>>,
    /// The guesses that proved wrong, by bytecode offset.
    failures: RefCell<FxHashSet<(u32, Exit)>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Counts calls and iterations, up to the threshold.
    Warming(u32),
    /// Counts them up to the next look for the code.
    Compiling(u32),
    /// Counts failed guesses.
    Compiled(u32),
    Interpreted,
}

impl Tier {
    pub fn new(chunk: &Chunk, has_jit: bool) -> Self {
        let may_compile = has_jit && chunk.code.len() <= MAX_JIT_INSTRUCTIONS;
        Self {
            entry: Cell::new(runtime::no_code),
            state: Cell::new(if may_compile {
                State::Warming(0)
            } else {
                State::Interpreted
            }),
            end: Cell::new(0),
            compilations: Cell::new(0),
            profile: may_compile.then(|| Arc::new(profile::for_chunk(chunk))),
            failures: RefCell::default(),
        }
    }

    fn note_compilation(&self, part: &Range<u32>) {
        if self.end.replace(part.end) != part.end {
            self.compilations.set(0);
        }
        self.compilations.update(|count| count + 1);
    }

    fn give_up(&self) {
        JitEvent::GivenUp.incr();
        self.state.set(State::Interpreted);
    }

    /// Where the interpreter should record what it sees, unless the JIT has no use for that.
    pub fn profile(&self) -> Option<&MethodProfile> {
        self.profile
            .as_deref()
            .filter(|_| self.state.get() != State::Interpreted)
    }
}

/// What to compile for a call that is at `pc`. The top level runs only once, so all that is worth
/// compiling of it is the outermost loop that it is in.
fn hot_part(chunk: &Chunk, pc: usize) -> Range<u32> {
    let whole = 0..chunk.code.len() as u32;
    if chunk.name.is_some() {
        return whole;
    }
    let mut instructions = whole.zip(&chunk.code).skip(pc).rev();
    let outermost = instructions.find_map(|(end, op)| match *op {
        Op::Loop { target } if target as usize <= pc => Some(target..end + 1),
        _ => None,
    });
    outermost.expect("only a loop makes the top level hot")
}

impl<'s> Vm<'s> {
    /// Takes a frame that is at the start of its function or of a loop, and runs it in generated
    /// code if there is any. Returns the frame to interpret next, or `None` if the program ended.
    pub fn tier_up(&mut self, mut frame: Frame<'s>) -> Option<Frame<'s>> {
        while self.has_code(&frame) {
            if frame.pc > 0 {
                JitEvent::LoopEntries.incr();
            }
            let Err(exit) = self.run_code(frame) else {
                return self.callers.pop();
            };
            exit.incr();
            frame = self.callers.pop().expect("an exit leaves its frame on top");
            match exit {
                Exit::InterpretedCallee | Exit::NativeStack => continue,
                Exit::Error | Exit::CalleeExited | Exit::LoopEnded => {}
                _ => self.note_failure(&frame, exit),
            }
            break;
        }
        Some(frame)
    }

    /// Counts one call or iteration, and moves the function a step nearer to having code.
    fn has_code(&mut self, frame: &Frame<'s>) -> bool {
        let function = frame.closure.function;
        let Tier { state, end, .. } = &function.tier;
        match state.get() {
            State::Compiled(_) | State::Interpreted => {}
            State::Warming(heat) if heat + 1 < self.jit.threshold.get() => {
                state.set(State::Warming(heat + 1))
            }
            State::Compiling(waited) if waited < POLL_INTERVAL => {
                state.set(State::Compiling(waited + 1))
            }
            waiting => {
                if let State::Warming(_) = waiting {
                    let part = hot_part(&function.chunk, frame.pc);
                    function.tier.note_compilation(&part);
                    let job = Job::new(self, &function, part);
                    self.jit.backend.submit(job);
                }
                state.set(State::Compiling(0));
                self.install_finished_code();
            }
        }
        // The top level may have gone on to a later loop.
        if matches!(state.get(), State::Compiled(_)) && frame.pc >= end.get() as usize {
            state.set(State::Warming(0));
        }
        matches!(state.get(), State::Compiled(_))
    }

    fn install_finished_code(&mut self) {
        while let Some((index, code)) = self.jit.backend.finished() {
            let tier = &self.functions[index].tier;
            match code {
                Some(code) => {
                    tier.entry.set(code.entry());
                    tier.state.set(State::Compiled(0));
                    self.jit.code.push(code);
                }
                None => tier.give_up(),
            }
        }
    }

    /// Every exit unwinds all generated code, so none is running when this drops some.
    fn note_failure(&self, frame: &Frame<'s>, exit: Exit) {
        let tier = &frame.closure.function.tier;
        tier.failures.borrow_mut().insert((frame.pc as u32, exit));
        if let State::Compiled(exits) = tier.state.get()
            && exits + 1 < TOLERATED_EXITS.min(self.jit.threshold.get())
        {
            return tier.state.set(State::Compiled(exits + 1));
        }
        JitEvent::Invalidated.incr();
        tier.entry.set(runtime::no_code);
        if tier.compilations.get() < MAX_COMPILATIONS {
            tier.state.set(State::Warming(0));
        } else {
            tier.give_up();
        }
    }
}
