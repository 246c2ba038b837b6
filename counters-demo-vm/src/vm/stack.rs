//! The value stack, which the interpreter and generated code share.

use std::cell::Cell;

use crate::bytecode::{Op, Reg};
use crate::heap::{Closure, Gc, Value};
use crate::limits::STACK_SLOTS;

/// Every call gets a window this wide, so that no register needs a bounds check.
const WINDOW: usize = Reg::MAX as usize + 1;

/// An unfinished call.
#[derive(Clone, Copy)]
pub struct Frame<'s> {
    pub closure: Gc<Closure>,
    pub registers: Registers<'s>,
    /// The instruction that is running or, in a frame that waits for a callee, the one after it.
    pub pc: usize,
}

impl Frame<'_> {
    pub fn op(&self) -> Op {
        self.closure.function.chunk.code[self.pc]
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Registers<'s>(&'s [Cell<Value>; WINDOW]);

impl<'s> Registers<'s> {
    pub fn slot(self, register: Reg) -> &'s Cell<Value> {
        &self.0[usize::from(register)]
    }

    pub fn get(self, register: Reg) -> Value {
        self.slot(register).get()
    }

    pub fn set(self, register: Reg, value: impl Into<Value>) {
        self.slot(register).set(value.into());
    }
}

#[derive(Clone, Copy)]
pub struct Stack<'s>(&'s [Cell<Value>]);

impl<'s> Stack<'s> {
    /// Lends `run` a new stack.
    pub fn with<T>(run: impl FnOnce(Stack<'_>) -> T) -> T {
        let mut words = vec![0; STACK_SLOTS + WINDOW - 1];
        // SAFETY: the words are zero.
        run(Stack(unsafe { Value::zeroed_cells(&mut words) }))
    }

    /// The registers of the top level.
    pub fn bottom(self) -> Registers<'s> {
        Registers(
            self.0
                .first_chunk()
                .expect("the stack is wider than a window"),
        )
    }

    /// The registers of a callee that start at the caller's `base`, or `None` on overflow.
    pub fn callee(self, caller: Registers<'s>, base: Reg) -> Option<Registers<'s>> {
        self.0
            .get(self.index(caller, base)..)?
            .first_chunk()
            .map(Registers)
    }

    /// A callee's registers must start below this address.
    pub fn limit(self) -> usize {
        self.0[STACK_SLOTS..].as_ptr().addr()
    }

    /// The values of all calls, up to the last live register of `frame`.
    pub fn live(self, frame: &Frame<'s>) -> &'s [Cell<Value>] {
        let live = frame.closure.function.chunk.info[frame.pc].live;
        &self.0[..self.index(frame.registers, live)]
    }

    fn index(self, registers: Registers<'s>, register: Reg) -> usize {
        (registers.0.as_ptr().addr() - self.0.as_ptr().addr()) / size_of::<Value>()
            + usize::from(register)
    }
}
