//! The border between the VM and generated code, in both directions.
//!
//! Generated code pushes no frames when it calls. If it has to exit, each native call in turn
//! hands its frame to [`suspend`] and returns [`Value::ABSENT`], until the interpreter has them
//! all. So the interpreter never runs on top of generated code, and it alone raises errors.

use counters_core::jit::thread_base;
use counters_core::prelude::*;

use crate::heap::{Closure, Gc, Value};
use crate::stats::Phase;
use crate::vm::{Frame, Registers, Vm};

/// Why generated code left an instruction to the interpreter.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Counters)]
#[repr(u32)]
pub enum Exit {
    /// An operand was not a number.
    NotNumber,
    /// A variable that a loop keeps in a floating-point register was not a number.
    LoopVariable,
    /// An object had none of the shapes in the site's profile.
    Shape,
    /// A branch went the way that its profile had never seen.
    UntakenBranch,
    /// The code had never run when the function was compiled.
    Unprofiled,
    /// The callee has no generated code.
    InterpretedCallee,
    /// Recursion used up the native stack that generated code is allowed.
    NativeStack,
    /// The instruction raises a runtime error.
    Error,
    /// A callee exited, for one of the other reasons.
    #[counter(skip)]
    CalleeExited,
    /// A loop of the top level came to its end, and so did its code.
    #[counter(skip)]
    LoopEnded,
}

/// The first argument of generated code.
#[repr(C)]
pub struct Context<'a, 's> {
    /// Where the counters of the running thread are. The compiler knows only their offsets.
    pub counters: *mut u8,
    pub native_stack_limit: usize,
    vm: &'a mut Vm<'s>,
    exit: Option<Exit>,
}

/// Generated code for a function. It starts at `pc`, which is 0 or the head of a loop.
pub type Entry = for<'s> unsafe extern "C" fn(
    context: &mut Context<'_, 's>,
    Registers<'s>,
    Gc<Closure>,
    pc: u32,
) -> Value;

impl<'s> Vm<'s> {
    /// Runs `frame` to its return or, after an exit, pushes every unfinished frame on `callers`.
    #[timed(Phase::GeneratedCode)]
    pub(super) fn run_code(&mut self, frame: Frame<'s>) -> Result<(), Exit> {
        let outer = self.callers.len();
        let native_stack_limit = (&raw const outer)
            .addr()
            .saturating_sub(self.jit.stack_bytes);
        let mut context = Context {
            counters: thread_base().as_ptr(),
            native_stack_limit,
            vm: self,
            exit: None,
        };
        let entry = frame.closure.function.tier.entry.get();
        // SAFETY: the code was generated for this function in this VM, which keeps it mapped.
        let result = unsafe {
            entry(
                &mut context,
                frame.registers,
                frame.closure,
                frame.pc as u32,
            )
        };
        if let Some(exit) = context.exit {
            self.callers[outer..].reverse();
            return Err(exit);
        }
        frame.registers.set(0, result);
        Ok(())
    }
}

/// The [`Entry`] of a function that has no code, so that a call needs no test for that.
pub extern "C" fn no_code<'s>(
    context: &mut Context<'_, 's>,
    registers: Registers<'s>,
    closure: Gc<Closure>,
    pc: u32,
) -> Value {
    suspend(context, registers, closure, pc, Exit::InterpretedCallee)
}

pub extern "C" fn suspend<'s>(
    context: &mut Context<'_, 's>,
    registers: Registers<'s>,
    closure: Gc<Closure>,
    pc: u32,
    exit: Exit,
) -> Value {
    context.exit.get_or_insert(exit);
    context.vm.callers.push(Frame {
        closure,
        registers,
        pc: pc as usize,
    });
    Value::ABSENT
}

pub const STEP_FAILED: u64 = 0;
pub const STEP_DONE: u64 = 1;

/// Has the VM run one instruction. Returns one of the constants above, or a closure to call.
pub extern "C" fn step<'s>(
    context: &mut Context<'_, 's>,
    registers: Registers<'s>,
    closure: Gc<Closure>,
    pc: u32,
) -> u64 {
    match context.vm.step(&Frame {
        closure,
        registers,
        pc: pc as usize,
    }) {
        Ok(Some(callee)) => callee.closure.address(),
        Ok(None) => STEP_DONE,
        Err(_) => STEP_FAILED,
    }
}

pub extern "C" fn equal(left: Value, right: Value) -> u64 {
    u64::from(left == right)
}
