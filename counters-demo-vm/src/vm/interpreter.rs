//! The dispatch loop. It runs the simple instructions itself, and leaves the rest to `step`.

use std::cell::Cell;

use counters_core::prelude::*;

use super::{Fault, Frame, Registers, Vm};
use crate::bytecode::{Binary, Op, Reg, Symbol};
use crate::heap::{Closure, Value};
use crate::jit;
use crate::stats::{Phase, Variables};

impl<'s> Vm<'s> {
    /// Runs to the end of the program. After a fault, `frame` is at the failed instruction.
    ///
    /// Without `OBSERVED`, the loop neither counts instructions nor feeds the JIT.
    #[timed(Phase::Interpret)]
    #[inline(never)]
    pub(super) fn interpret<const OBSERVED: bool>(
        &mut self,
        frame: &mut Frame<'s>,
    ) -> Result<(), Fault> {
        loop {
            let Frame {
                closure,
                registers,
                mut pc,
            } = *frame;
            let at = |pc| Frame {
                closure,
                registers,
                pc,
            };
            let function = closure.function;
            let code = &function.chunk.code[..];
            let profile = function.tier.profile();

            // An instruction goes on to the next one, or breaks with the frame to run instead.
            let next = loop {
                frame.pc = pc;
                let op = &code[pc];
                if OBSERVED {
                    op.incr();
                    if let Some(profile) = profile {
                        jit::observe(profile, pc as u32, op, registers);
                    }
                }
                pc += 1;
                match *op {
                    Op::Nil { dst } => registers.set(dst, Value::NIL),
                    Op::Bool { dst, value } => registers.set(dst, value),
                    Op::Number { dst, value } => registers.set(dst, value),
                    Op::String { dst, index } => registers.set(dst, self.strings[index as usize]),
                    Op::Move { dst, src } => registers.set(dst, registers.get(src)),
                    Op::GetGlobal { dst, name } => registers.set(dst, self.global(name)?.get()),
                    Op::SetGlobal { name, src } => self.global(name)?.set(registers.get(src)),
                    Op::GetSuperclass { dst, index } => {
                        registers.set(dst, closure.variable(index).get())
                    }
                    Op::GetUpvalue { dst, index } => {
                        Variables::ReadParentLocal.incr();
                        registers.set(dst, closure.variable(index).get());
                    }
                    Op::SetUpvalue { index, src } => {
                        Variables::WriteParentLocal.incr();
                        closure.variable(index).set(registers.get(src));
                    }
                    Op::GetProperty { dst, object, site } => {
                        self.get_property(frame, dst, object, site)?
                    }
                    Op::SetProperty { object, src, site } => {
                        self.set_property(frame, object, src, site)?
                    }
                    Op::Not { dst, src } => registers.set(dst, !registers.get(src).is_truthy()),
                    Op::Negate { dst, src } => registers.negate(dst, src)?,
                    Op::Add(ref op) => {
                        if registers.arithmetic(op, |a, b| a + b).is_err() {
                            self.step(frame)?;
                        }
                    }
                    Op::Subtract(ref op) => registers.arithmetic(op, |a, b| a - b)?,
                    Op::Multiply(ref op) => registers.arithmetic(op, |a, b| a * b)?,
                    Op::Divide(ref op) => registers.arithmetic(op, |a, b| a / b)?,
                    Op::Less(ref op) => registers.arithmetic(op, |a, b| a < b)?,
                    Op::LessEqual(ref op) => registers.arithmetic(op, |a, b| a <= b)?,
                    Op::Greater(ref op) => registers.arithmetic(op, |a, b| a > b)?,
                    Op::GreaterEqual(ref op) => registers.arithmetic(op, |a, b| a >= b)?,
                    Op::Equal(ref op) => registers.set(op.dst, registers.equal(op)),
                    Op::NotEqual(ref op) => registers.set(op.dst, !registers.equal(op)),
                    Op::Jump { target } => pc = target as usize,
                    Op::Branch { src, when, target } => {
                        if registers.get(src).is_truthy() == when {
                            pc = target as usize;
                        }
                    }
                    Op::Loop { target } => {
                        pc = target as usize;
                        if OBSERVED && profile.is_some() {
                            break self.tier_up(at(pc));
                        }
                    }
                    Op::Call { base, argc } => {
                        let callee = match registers.get(base).as_object::<Closure>() {
                            Some(callee) => Some(self.callee_frame(frame, callee, base, argc)?),
                            None => self.step(frame)?,
                        };
                        if let Some(callee) = callee {
                            break self.call::<OBSERVED>(at(pc), callee);
                        }
                    }
                    Op::Invoke { base, argc, site } => {
                        if let Some(callee) = self.invoke(frame, base, argc, site)? {
                            break self.call::<OBSERVED>(at(pc), callee);
                        }
                    }
                    Op::Return { src } => {
                        let result = registers.get(src);
                        self.close_upvalues(registers.slot(0));
                        registers.set(0, result);
                        break self.callers.pop();
                    }
                    Op::DefineGlobal { .. }
                    | Op::CloseUpvalues { .. }
                    | Op::GetSuper { .. }
                    | Op::InvokeSuper { .. }
                    | Op::Closure { .. }
                    | Op::Class { .. }
                    | Op::Inherit { .. }
                    | Op::Method { .. }
                    | Op::Print { .. } => {
                        if let Some(callee) = self.step(frame)? {
                            break self.call::<OBSERVED>(at(pc), callee);
                        }
                    }
                }
            };
            match next {
                Some(next) => *frame = next,
                None => return Ok(()),
            }
        }
    }

    #[inline(always)]
    fn call<const OBSERVED: bool>(
        &mut self,
        caller: Frame<'s>,
        callee: Frame<'s>,
    ) -> Option<Frame<'s>> {
        self.callers.push(caller);
        if OBSERVED {
            self.tier_up(callee)
        } else {
            Some(callee)
        }
    }

    fn global(&self, name: Symbol) -> Result<&Cell<Value>, Fault> {
        let global = &self.globals[name as usize];
        if global.get().is_absent() {
            Err(Fault::UndefinedVariable(name))
        } else {
            Ok(global)
        }
    }
}

impl Registers<'_> {
    #[inline(always)]
    pub(super) fn arithmetic<T: Into<Value>>(
        self,
        op: &Binary,
        apply: impl Fn(f64, f64) -> T,
    ) -> Result<(), Fault> {
        let operands = self
            .get(op.left)
            .as_number()
            .zip(self.get(op.right).as_number());
        let (left, right) = operands.ok_or(Fault::OperandsNotNumbers)?;
        self.set(op.dst, apply(left, right));
        Ok(())
    }

    fn negate(self, dst: Reg, src: Reg) -> Result<(), Fault> {
        self.set(
            dst,
            -self.get(src).as_number().ok_or(Fault::OperandNotNumber)?,
        );
        Ok(())
    }

    fn equal(self, op: &Binary) -> bool {
        self.get(op.left) == self.get(op.right)
    }
}
