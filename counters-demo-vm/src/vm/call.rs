//! Calling a value.

use counters_core::prelude::*;

use super::{Fault, Frame, Vm};
use crate::bytecode::Reg;
use crate::heap::{BoundMethod, Class, Closure, Gc, Instance, Native, Value};

impl<'s> Vm<'s> {
    /// Checks that `closure` can be called, and returns the frame that would run it.
    #[inline(always)]
    pub(super) fn callee_frame(
        &self,
        caller: &Frame<'s>,
        closure: Gc<Closure>,
        base: Reg,
        argc: u8,
    ) -> Result<Frame<'s>, Fault> {
        check_arity(closure.function.arity, argc)?;
        let registers = self
            .stack
            .callee(caller.registers, base)
            .ok_or(Fault::StackOverflow)?;
        Ok(Frame {
            closure,
            registers,
            pc: 0,
        })
    }

    /// Returns the frame to run, or `None` if the result is already in `base`.
    pub(super) fn call_value(
        &mut self,
        caller: &Frame<'s>,
        callee: Value,
        base: Reg,
        argc: u8,
    ) -> Result<Option<Frame<'s>>, Fault> {
        let (frame, in_base) = if let Some(class) = callee.as_object::<Class>() {
            let frame = match class.initializer() {
                Some(initializer) => Some(self.callee_frame(caller, initializer, base, argc)?),
                None => check_arity(0, argc).map(|()| None)?,
            };
            self.safepoint(caller);
            (frame, self.heap.alloc(Instance::new(class)).into())
        } else if let Some(closure) = callee.as_object::<Closure>() {
            (
                Some(self.callee_frame(caller, closure, base, argc)?),
                callee,
            )
        } else if let Some(bound) = callee.as_object::<BoundMethod>() {
            (
                Some(self.callee_frame(caller, bound.method, base, argc)?),
                bound.receiver,
            )
        } else if let Some(native) = callee.as_object::<Native>() {
            check_arity(0, argc)?;
            count!(
                "native.calls",
                key = native.name,
                help = "Calls of built-in functions."
            );
            (None, (native.call)())
        } else {
            return Err(Fault::NotCallable);
        };
        caller.registers.set(base, in_base);
        Ok(frame)
    }
}

fn check_arity(expected: u8, got: u8) -> Result<(), Fault> {
    if expected == got {
        Ok(())
    } else {
        Err(Fault::Arity { expected, got })
    }
}
