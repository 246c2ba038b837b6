//! Bytecode to Cranelift IR, in one pass. This file has the simple instructions; `values` tracks
//! what is in each register, `flow` has jumps, loops and exits, `objects` properties and calls, and
//! `counts` the counters.

mod counts;
mod flow;
mod objects;
mod values;

use std::collections::BTreeMap;
use std::mem::offset_of;

use counters_core::prelude::*;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{self, AbiParam, Block, InstBuilder, Signature, SourceLoc};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use rustc_hash::FxHashMap;

use super::stats::{JitEvent, JitPhase};
use super::{Exit, Job, runtime};
use crate::bytecode::{Binary, Op, Reg, Symbol};
use crate::heap::{Closure, Gc, Tag, Upvalue, Value};
use crate::stats::Variables;
use counts::{Counts, Edge};
use flow::{Label, Loop};
use values::{Known, Place, Typed};

#[timed(JitPhase::Translate)]
pub fn translate(job: &Job, convention: CallConv) -> ir::Function {
    let mut function = ir::Function::new();
    function.signature = signature(convention, [I64, I64, I64, I32]);
    let mut scratch = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut function, &mut scratch);
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.seal_block(entry);
    let &[context, registers, closure, start] = builder.block_params(entry) else {
        unreachable!("the signature has four parameters");
    };
    let suspend = builder.create_block();
    let translator = Translator {
        job,
        builder,
        context,
        registers,
        closure,
        suspend,
        pc: 0,
        is_reachable: true,
        known: BTreeMap::new(),
        counts: Counts::new(),
        variables: FxHashMap::default(),
        labels: FxHashMap::default(),
        loops: BTreeMap::new(),
    };
    translator.function(start);
    function
}

/// Everything that generated code calls returns one word.
fn signature(convention: CallConv, parameters: impl IntoIterator<Item = ir::Type>) -> Signature {
    let params = parameters.into_iter().map(AbiParam::new).collect();
    Signature {
        params,
        returns: vec![AbiParam::new(I64)],
        call_conv: convention,
    }
}

struct Translator<'a> {
    job: &'a Job,
    builder: FunctionBuilder<'a>,
    context: ir::Value,
    registers: ir::Value,
    closure: ir::Value,
    /// Where every exit ends. It takes the offset to resume at, and the [`Exit`].
    suspend: Block,
    /// The instruction that an exit would resume at.
    pc: u32,
    is_reachable: bool,
    known: BTreeMap<Place, Known>,
    counts: Counts,
    /// Carry numbers across jumps.
    variables: FxHashMap<Place, Variable>,
    /// The targets of the forward jumps so far.
    labels: FxHashMap<u32, (Label, Vec<Edge>)>,
    loops: BTreeMap<u32, Loop>,
}

impl Translator<'_> {
    fn function(mut self, start: ir::Value) {
        let loop_entries = self.prologue(start);
        for (pc, op) in self.job.instructions() {
            let line = self.job.chunk.info[pc as usize].line;
            self.builder.set_srcloc(SourceLoc::new(line));
            self.arrive_at(pc);
            if self.is_reachable {
                self.count(JitEvent::Instructions);
                self.instruction(op);
            }
        }
        self.epilogue(loop_entries, start);
        self.builder.seal_all_blocks();
        self.builder.finalize();
    }

    fn instruction(&mut self, op: Op) {
        match op {
            Op::Nil { dst } => self.set(dst, Typed::Nil),
            Op::Bool { dst, value } => {
                let value = self.builder.ins().iconst(I8, i64::from(value));
                self.set(dst, Typed::Bool(value));
            }
            Op::Number { dst, value } => {
                let value = self.builder.ins().f64const(value);
                self.set(dst, Typed::Number(value));
            }
            Op::String { dst, index } => {
                let value = self.word(self.job.strings[&index]);
                self.set(dst, Typed::Any(value));
            }
            Op::Move { dst, src } => {
                let value = self.get(src);
                self.set(dst, value);
            }
            Op::GetGlobal { dst, name } => {
                let value = self.defined_global(name);
                self.set(dst, value);
            }
            Op::SetGlobal { name, src } => {
                if !self.job.globals[&name].is_defined {
                    self.defined_global(name);
                }
                let value = self.get(src);
                self.set(Place::Global(name), value);
            }
            Op::GetUpvalue { dst, index } => {
                self.count(Variables::ReadParentLocal);
                self.get_upvalue(dst, index);
            }
            Op::GetSuperclass { dst, index } => self.get_upvalue(dst, index),
            Op::SetUpvalue { index, src } => {
                self.count(Variables::WriteParentLocal);
                let (variable, value) = (self.upvalue(index), self.get(src));
                self.store(value, variable, 0);
            }
            Op::Not { dst, src } => {
                let value = self.truth_is(src, false);
                self.set(dst, Typed::Bool(value));
            }
            Op::Negate { dst, src } => {
                let value = self.number(src, Exit::NotNumber);
                let value = self.builder.ins().fneg(value);
                self.set(dst, Typed::Number(value));
            }
            Op::Add(_) if self.job.adds_strings(self.pc) => self.step(),
            Op::Add(op) => self.arithmetic(op, |f, a, b| Typed::Number(f.ins().fadd(a, b))),
            Op::Subtract(op) => self.arithmetic(op, |f, a, b| Typed::Number(f.ins().fsub(a, b))),
            Op::Multiply(op) => self.arithmetic(op, |f, a, b| Typed::Number(f.ins().fmul(a, b))),
            Op::Divide(op) => self.arithmetic(op, |f, a, b| Typed::Number(f.ins().fdiv(a, b))),
            Op::Less(op) => self.compare(op, FloatCC::LessThan),
            Op::LessEqual(op) => self.compare(op, FloatCC::LessThanOrEqual),
            Op::Greater(op) => self.compare(op, FloatCC::GreaterThan),
            Op::GreaterEqual(op) => self.compare(op, FloatCC::GreaterThanOrEqual),
            Op::Equal(op) => self.equality(op, true),
            Op::NotEqual(op) => self.equality(op, false),
            Op::Jump { target } => self.jump(target),
            Op::Branch { src, when, target } => self.branch(src, when, target),
            Op::Loop { target } => self.enter_loop(target),
            Op::GetProperty { dst, object, site } => self.get_property(dst, object, site),
            Op::SetProperty { object, src, site } => self.set_property(object, src, site),
            Op::Call { base, argc } => self.call(base, argc),
            Op::Invoke { base, argc, site } => {
                self.invoke(base, argc, site, objects::Receiver::Instance(base))
            }
            Op::InvokeSuper {
                base,
                argc,
                class,
                site,
            } => self.invoke(base, argc, site, objects::Receiver::Class(class)),
            Op::Return { src } => {
                if self.job.chunk.has_captured_locals {
                    self.step();
                }
                let result = self.boxed(src);
                self.add_counts();
                self.builder.ins().return_(&[result]);
                self.is_reachable = false;
            }
            Op::DefineGlobal { .. }
            | Op::CloseUpvalues { .. }
            | Op::GetSuper { .. }
            | Op::Closure { .. }
            | Op::Class { .. }
            | Op::Inherit { .. }
            | Op::Method { .. }
            | Op::Print { .. } => self.step(),
        }
    }

    fn arithmetic(
        &mut self,
        op: Binary,
        apply: impl FnOnce(&mut FunctionBuilder<'_>, ir::Value, ir::Value) -> Typed,
    ) {
        let left = self.number(op.left, Exit::NotNumber);
        let right = self.number(op.right, Exit::NotNumber);
        let result = apply(&mut self.builder, left, right);
        self.set(op.dst, result);
    }

    fn compare(&mut self, op: Binary, condition: FloatCC) {
        self.arithmetic(op, |f, a, b| Typed::Bool(f.ins().fcmp(condition, a, b)));
    }

    fn equality(&mut self, op: Binary, equal: bool) {
        let (floats, words) = if equal {
            (FloatCC::Equal, IntCC::Equal)
        } else {
            (FloatCC::NotEqual, IntCC::NotEqual)
        };
        let result = match (self.get(op.left), self.get(op.right)) {
            // Whatever is not a number is a NaN, and so equals no number.
            (Typed::Number(number), other) | (other, Typed::Number(number)) => {
                let other = self.as_float(other);
                self.builder.ins().fcmp(floats, number, other)
            }
            (Typed::Any(left), Typed::Any(right)) => {
                let is_equal = self.equal(left, right);
                self.builder.ins().icmp_imm(words, is_equal, 1)
            }
            (left, right) => {
                let (left, right) = (self.as_word(left), self.as_word(right));
                self.builder.ins().icmp(words, left, right)
            }
        };
        self.set(op.dst, Typed::Bool(result));
    }

    /// `==` for values of unknown types. Gives a word that is 1 or 0.
    fn equal(&mut self, left: ir::Value, right: ir::Value) -> ir::Value {
        let done = self.block_taking(I64);
        let is_number = self.is_number(left);
        self.when(is_number, |this| {
            let (left, right) = (
                this.as_float(Typed::Any(left)),
                this.as_float(Typed::Any(right)),
            );
            let is_equal = this.builder.ins().fcmp(FloatCC::Equal, left, right);
            let is_equal = this.builder.ins().uextend(I64, is_equal);
            this.goto(done, is_equal);
        });
        let is_same = self.builder.ins().icmp(IntCC::Equal, left, right);
        let is_text = self.has_tag(left, Tag::Text);
        let is_other_text = self
            .builder
            .ins()
            .icmp(IntCC::UnsignedGreaterThan, is_text, is_same);
        self.when(is_other_text, |this| {
            let is_equal = this.call_vm(runtime::equal as *const (), &[left, right]);
            this.goto(done, is_equal);
        });
        let is_same = self.builder.ins().uextend(I64, is_same);
        self.goto(done, is_same);
        self.resume(done)
    }

    fn defined_global(&mut self, name: Symbol) -> Typed {
        let value = self.get(Place::Global(name));
        if let Typed::Any(word) = value
            && !self.job.globals[&name].is_defined
        {
            let is_defined =
                self.builder
                    .ins()
                    .icmp_imm(IntCC::NotEqual, word, Value::ABSENT.bits() as i64);
            self.guard(is_defined, Exit::Error);
        }
        value
    }

    fn get_upvalue(&mut self, dst: Reg, index: u8) {
        let variable = self.upvalue(index);
        let value = self.load(variable, 0);
        self.set(dst, Typed::Any(value));
    }

    /// The address of a variable of an enclosing function. It is never a register of this call.
    fn upvalue(&mut self, index: u8) -> ir::Value {
        let upvalues = self.load_constant(self.closure, offset_of!(Closure, upvalues));
        let upvalue = self.load_constant(upvalues, usize::from(index) * size_of::<Gc<Upvalue>>());
        self.load(upvalue, offset_of!(Upvalue, location))
    }

    /// Has the VM run the current instruction.
    fn step(&mut self) {
        self.save_all();
        self.call_step();
        self.known.clear();
    }

    /// All registers must be saved. Gives what [`runtime::step`] does, unless that is a failure.
    fn call_step(&mut self) -> ir::Value {
        let pc = self.builder.ins().iconst(I32, i64::from(self.pc));
        let outcome = self.call_vm(
            runtime::step as *const (),
            &[self.context, self.registers, self.closure, pc],
        );
        let succeeded =
            self.builder
                .ins()
                .icmp_imm(IntCC::NotEqual, outcome, runtime::STEP_FAILED as i64);
        self.guard(succeeded, Exit::Error);
        outcome
    }

    fn call_vm(&mut self, function: *const (), arguments: &[ir::Value]) -> ir::Value {
        let address = self.word(function.expose_provenance() as u64);
        self.call_address(address, arguments)
    }

    fn call_address(&mut self, address: ir::Value, arguments: &[ir::Value]) -> ir::Value {
        let function = &self.builder.func;
        let types = arguments
            .iter()
            .map(|&argument| function.dfg.value_type(argument));
        let signature = signature(function.signature.call_conv, types);
        let signature = self.builder.import_signature(signature);
        let call = self
            .builder
            .ins()
            .call_indirect(signature, address, arguments);
        self.builder.inst_results(call)[0]
    }
}
