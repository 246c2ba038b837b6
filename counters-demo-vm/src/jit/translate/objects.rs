//! Properties and calls. A site tests for the shapes in its profile, and handles those inline.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{self, Block, InstBuilder, MemFlags};

use super::{Exit, Translator, Typed, runtime};
use crate::bytecode::Reg;
use crate::heap::{Class, Closure, Function, Instance, Shape, Tag, Value};
use crate::jit::job::{Guess, Target};

/// What a site looks a property up in.
#[derive(Clone, Copy)]
pub enum Receiver {
    Instance(Reg),
    /// The class that `super` means.
    Class(Reg),
}

impl Translator<'_> {
    pub(super) fn get_property(&mut self, dst: Reg, object: Reg, site: u32) {
        let guess = self.job.guess(self.pc, site, |target| match target {
            Target::Field(slot) => Some(slot),
            Target::Method { .. } | Target::AddField { .. } => None,
        });
        let done = self.block_taking(I64);
        self.by_shape(
            Receiver::Instance(object),
            guess,
            |this, instance, slot| {
                let (base, offset) = this.field(instance, slot);
                let value = this.load(base, offset);
                this.goto(done, value);
            },
            |this| {
                this.call_step();
                let value = this.load_place(dst);
                this.goto(done, value);
            },
        );
        if self.is_reachable {
            let value = self.resume(done);
            self.set(dst, Typed::Any(value));
        }
    }

    pub(super) fn set_property(&mut self, object: Reg, src: Reg, site: u32) {
        let guess = self.job.guess(self.pc, site, |target| match target {
            Target::Field(slot) => Some((slot, None)),
            Target::AddField { slot, shape } if !Instance::grows_at(slot) => {
                Some((slot, Some(shape)))
            }
            Target::AddField { .. } | Target::Method { .. } => None,
        });
        let value = self.get(src);
        let done = self.builder.create_block();
        self.by_shape(
            Receiver::Instance(object),
            guess,
            |this, instance, (slot, new_shape)| {
                let (base, offset) = this.field(instance, slot);
                this.store(value, base, offset);
                if let Some(shape) = new_shape {
                    let shape = this.word(shape);
                    this.store(Typed::Any(shape), instance, offset_of!(Instance, shape));
                }
                this.builder.ins().jump(done, &[]);
            },
            |this| {
                this.call_step();
                this.builder.ins().jump(done, &[]);
            },
        );
        if self.is_reachable {
            self.switch_to(done);
        }
    }

    pub(super) fn invoke(&mut self, base: Reg, argc: u8, site: u32, receiver: Receiver) {
        let guess = self.job.guess(self.pc, site, |target| match target {
            Target::Method { closure } => Some(closure),
            Target::Field(_) | Target::AddField { .. } => None,
        });
        self.call_with(base, argc, |this, found, slow| {
            this.by_shape(
                receiver,
                guess,
                |this, _, closure| {
                    let closure = this.word(closure);
                    this.goto(found, closure);
                },
                |this| {
                    this.builder.ins().jump(slow, &[]);
                },
            );
        });
    }

    pub(super) fn call(&mut self, base: Reg, argc: u8) {
        self.call_with(base, argc, |this, found, slow| {
            let closure = this.object(base, Tag::Closure, slow);
            this.goto(found, closure);
        });
    }

    /// `find` jumps to its first block with a closure, or to its second to leave the lookup to the VM.
    fn call_with(&mut self, base: Reg, argc: u8, find: impl FnOnce(&mut Self, Block, Block)) {
        let [found, ready, done] = [I64; 3].map(|word| self.block_taking(word));
        let slow = self.builder.create_block();
        self.save_all();
        find(self, found, slow);
        if !self.is_reachable {
            return;
        }
        self.known.clear();
        let base_offset = i64::from(base) * size_of::<Value>() as i64;

        let closure = self.resume(found);
        let function = self.load(closure, offset_of!(Closure, function));
        let arity = self.builder.ins().load(
            I8,
            MemFlags::trusted(),
            function,
            offset_of!(Function, arity) as i32,
        );
        let is_right_arity = self
            .builder
            .ins()
            .icmp_imm(IntCC::Equal, arity, i64::from(argc));
        self.require(is_right_arity, slow);
        let limit = self.job.stack_limit as i64 - base_offset;
        let has_room = self
            .builder
            .ins()
            .icmp_imm(IntCC::UnsignedLessThan, self.registers, limit);
        self.require(has_room, slow);
        self.goto(ready, closure);

        self.switch_to(slow);
        self.mark_cold();
        let outcome = self.call_step();
        let is_done = self
            .builder
            .ins()
            .icmp_imm(IntCC::Equal, outcome, runtime::STEP_DONE as i64);
        self.when(is_done, |this| {
            let result = this.load_place(base);
            this.goto(done, result);
        });
        self.goto(ready, outcome);

        let closure = self.resume(ready);
        let function = self.load(closure, offset_of!(Closure, function));
        let entry = self.load(function, offset_of!(Function, tier.entry));
        let registers = self.builder.ins().iadd_imm(self.registers, base_offset);
        let start = self.builder.ins().iconst(I32, 0);
        let result = self.call_address(entry, &[self.context, registers, closure, start]);
        let has_returned =
            self.builder
                .ins()
                .icmp_imm(IntCC::NotEqual, result, Value::ABSENT.bits() as i64);
        self.guard_at(self.pc + 1, has_returned, Exit::CalleeExited);
        self.goto(done, result);

        let result = self.resume(done);
        self.set(base, Typed::Any(result));
    }

    /// Emits `case` for each shape in the guess, and `fallback` or an exit for all others. Both
    /// must end in a jump. A site that has never run is only an exit.
    fn by_shape<T>(
        &mut self,
        receiver: Receiver,
        guess: Guess<T>,
        case: impl Fn(&mut Self, ir::Value, T),
        fallback: impl FnOnce(&mut Self),
    ) {
        if guess.needs_fallback {
            self.save_all();
        } else if guess.cases.is_empty() {
            return self.exit(Exit::Unprofiled);
        }
        let other = self.builder.create_block();
        let (object, shape_offset) = match receiver {
            Receiver::Instance(register) => (
                self.object(register, Tag::Instance, other),
                offset_of!(Instance, shape),
            ),
            Receiver::Class(register) => (
                self.object(register, Tag::Class, other),
                offset_of!(Class, empty_shape),
            ),
        };
        let shape = self.load(object, shape_offset);
        let id = self.load(shape, offset_of!(Shape, id));
        for (expected, target) in guess.cases {
            let matches = self
                .builder
                .ins()
                .icmp_imm(IntCC::Equal, id, expected as i64);
            self.when(matches, |this| case(this, object, target));
        }
        self.builder.ins().jump(other, &[]);
        self.mark_cold();
        self.switch_to(other);
        if guess.needs_fallback {
            fallback(self);
        } else {
            self.mark_cold();
            self.exit_at(self.pc, Exit::Shape);
        }
    }

    /// Gives the address of the object in a register, or jumps to `otherwise` if it has another tag.
    fn object(&mut self, register: Reg, tag: Tag, otherwise: Block) -> ir::Value {
        let word = self.boxed(register);
        let has_tag = self.has_tag(word, tag);
        self.require(has_tag, otherwise);
        self.builder.ins().bxor_imm(word, tag.bits() as i64)
    }

    fn require(&mut self, condition: ir::Value, otherwise: Block) {
        let next = self.builder.create_block();
        self.builder
            .ins()
            .brif(condition, next, &[], otherwise, &[]);
        self.switch_to(next);
    }

    fn field(&mut self, instance: ir::Value, slot: u32) -> (ir::Value, usize) {
        match (slot as usize).checked_sub(Instance::INLINE_FIELDS) {
            None => (
                instance,
                offset_of!(Instance, inline) + slot as usize * size_of::<Value>(),
            ),
            Some(index) => (
                self.load(instance, offset_of!(Instance, overflow)),
                index * size_of::<Value>(),
            ),
        }
    }
}
