//! The instructions that allocate or are rare. Both tiers run them through [`Vm::step`].

use std::cell::Cell;
use std::ptr;
use std::rc::Rc;

use super::{Fault, Frame, Vm};
use crate::bytecode::{Binary, Capture, Op, Reg};
use crate::heap::{Class, Closure, Gc, Text, Upvalue, Value};
use crate::limits::MAX_STRING_BYTES;

impl<'s> Vm<'s> {
    /// Runs the instruction that `frame` is at. If it is a call of Lox code, returns the frame
    /// that is ready to run it.
    #[inline(never)]
    pub fn step(&mut self, frame: &Frame<'s>) -> Result<Option<Frame<'s>>, Fault> {
        let registers = frame.registers;
        let class_in = |register| registers.get(register).as_object::<Class>();
        match frame.op() {
            Op::Call { base, argc } => {
                return self.call_value(frame, registers.get(base), base, argc);
            }
            Op::Invoke { base, argc, site } => return self.invoke(frame, base, argc, site),
            Op::InvokeSuper {
                base,
                argc,
                class,
                site,
            } => {
                let method = self.super_method(frame, class, site)?;
                return self.callee_frame(frame, method, base, argc).map(Some);
            }
            Op::GetSuper { base, class, site } => {
                let method = self.super_method(frame, class, site)?;
                registers.set(base, self.bind(frame, registers.get(base), method));
            }
            Op::GetProperty { dst, object, site } => self.get_property(frame, dst, object, site)?,
            Op::SetProperty { object, src, site } => self.set_property(frame, object, src, site)?,
            Op::Add(op) => registers
                .arithmetic(&op, |a, b| a + b)
                .or_else(|_| self.concatenate(frame, op))?,
            Op::DefineGlobal { name, src } => self.globals[name as usize].set(registers.get(src)),
            Op::Closure { dst, chunk } => self.create_closure(frame, dst, chunk),
            Op::CloseUpvalues { from } => self.close_upvalues(registers.slot(from)),
            // Generated code does the rest of a return itself.
            Op::Return { .. } => self.close_upvalues(registers.slot(0)),
            Op::Class { dst, name } => {
                self.safepoint(frame);
                let name = Rc::clone(&self.names[name as usize]);
                registers.set(dst, Class::create(&mut self.heap, name));
            }
            Op::Inherit { class, superclass } => {
                let superclass = class_in(superclass).ok_or(Fault::SuperclassNotClass)?;
                class_in(class).expect("just declared").inherit(superclass);
            }
            Op::Method {
                class,
                closure,
                name,
            } => {
                let method = registers.get(closure).as_object().expect("just created");
                class_in(class)
                    .expect("just declared")
                    .add_method(name, method);
            }
            Op::Print { src } => self.print(registers.get(src))?,
            op => unreachable!("each tier runs {op:?} itself"),
        }
        Ok(None)
    }

    fn concatenate(&mut self, frame: &Frame<'s>, op: Binary) -> Result<(), Fault> {
        let text_in = |register| frame.registers.get(register).as_object::<Text>();
        let (left, right) = text_in(op.left)
            .zip(text_in(op.right))
            .ok_or(Fault::OperandsNotAddable)?;
        if left.len() + right.len() > MAX_STRING_BYTES {
            return Err(Fault::StringTooLong);
        }
        self.safepoint(frame);
        let text = left.concatenate(&right, &mut self.heap);
        frame.registers.set(op.dst, text);
        Ok(())
    }

    fn create_closure(&mut self, frame: &Frame<'s>, dst: Reg, chunk: u32) {
        self.safepoint(frame);
        let function = self.functions[chunk as usize];
        let upvalues = function
            .chunk
            .captures
            .iter()
            .map(|capture| match *capture {
                Capture::Local(register) => self.capture(frame.registers.slot(register)),
                Capture::Upvalue(index) => frame.closure.upvalues[usize::from(index)],
            });
        let closure = Closure {
            function,
            upvalues: upvalues.collect(),
        };
        frame.registers.set(dst, self.heap.alloc(closure));
    }

    fn capture(&mut self, slot: &'s Cell<Value>) -> Gc<Upvalue> {
        // The slot is in the topmost frame, so the search from the end is short.
        let above = self
            .open_upvalues
            .iter()
            .rev()
            .take_while(|open| is_at_or_above(open, slot))
            .count();
        let position = self.open_upvalues.len() - above;
        match self.open_upvalues.get(position) {
            Some(&open) if ptr::eq(open.variable(), slot) => open,
            _ => {
                // SAFETY: the stack outlives the VM and its heap.
                let upvalue = self.heap.alloc(unsafe { Upvalue::open(slot) });
                self.open_upvalues.insert(position, upvalue);
                upvalue
            }
        }
    }

    #[inline]
    pub(super) fn close_upvalues(&mut self, from: &Cell<Value>) {
        while let Some(upvalue) = self.open_upvalues.pop_if(|open| is_at_or_above(open, from)) {
            upvalue.close();
        }
    }
}

fn is_at_or_above(upvalue: &Upvalue, slot: &Cell<Value>) -> bool {
    ptr::from_ref(upvalue.variable()) >= ptr::from_ref(slot)
}
