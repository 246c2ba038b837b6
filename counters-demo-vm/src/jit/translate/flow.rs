//! Jumps, loops, and the ways into and out of generated code.
//!
//! Memory is up to date at every jump. Numbers also travel along it, in Cranelift variables.

use std::collections::BTreeSet;
use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{self, Block, InstBuilder};
use cranelift_frontend::Variable;

use super::{Counts, Edge, Exit, Known, Place, Translator, Typed, runtime};
use crate::bytecode::{Op, Reg};

/// More numbers than this would not stay in machine registers anyway.
const MAX_LOOP_NUMBERS: usize = 16;

/// The target of a jump, and the places that hold a number on every way there.
#[derive(Clone)]
pub struct Label {
    block: Block,
    numbers: BTreeSet<Place>,
}

pub struct Loop {
    /// The offset of the backward jump.
    end: u32,
    has_run: bool,
    /// `None` for a loop that has no code.
    head: Option<Label>,
}

impl Translator<'_> {
    /// Returns the block for a `start` other than 0, if the function has loops to start at.
    pub(super) fn prologue(&mut self, start: ir::Value) -> Option<Block> {
        self.builder.append_block_param(self.suspend, I32);
        self.builder.append_block_param(self.suspend, I32);
        for (end, op) in self.job.instructions() {
            if let Op::Loop { target } = op {
                // Nested loops can share a head.
                let has_run = self.job.has_looped(end)
                    || self.loops.get(&target).is_some_and(|inner| inner.has_run);
                self.loops.insert(
                    target,
                    Loop {
                        end,
                        has_run,
                        head: None,
                    },
                );
            }
        }
        let loop_entries = (!self.loops.is_empty()).then(|| self.builder.create_block());
        if let Some(block) = loop_entries {
            self.when(start, |this| this.leave_for(block));
        }
        let is_call = |(_, op)| {
            matches!(
                op,
                Op::Call { .. } | Op::Invoke { .. } | Op::InvokeSuper { .. }
            )
        };
        if self.job.instructions().any(is_call) {
            let limit = self.load(
                self.context,
                offset_of!(runtime::Context, native_stack_limit),
            );
            let stack_pointer = self.builder.ins().get_stack_pointer(I64);
            let has_room =
                self.builder
                    .ins()
                    .icmp(IntCC::UnsignedGreaterThan, stack_pointer, limit);
            self.guard(has_room, Exit::NativeStack);
        }
        if self.job.part.start > 0 {
            self.exit(Exit::Unprofiled);
        }
        loop_entries
    }

    pub(super) fn epilogue(&mut self, loop_entries: Option<Block>, start: ir::Value) {
        if self.labels.contains_key(&self.job.part.end) {
            self.arrive_at(self.job.part.end);
            self.exit(Exit::LoopEnded);
        }
        if let Some(block) = loop_entries {
            self.builder.set_cold_block(block);
            self.switch_to(block);
            self.counts.clear();
            let heads: Vec<_> = self
                .loops
                .iter()
                .filter_map(|(&pc, found)| found.head.as_ref().map(|_| pc))
                .collect();
            for pc in heads {
                let is_here = self
                    .builder
                    .ins()
                    .icmp_imm(IntCC::Equal, start, i64::from(pc));
                self.known.clear();
                self.when(is_here, |this| this.enter_loop(pc));
            }
            self.suspend_at(start, Exit::Unprofiled);
        }
        self.builder.set_cold_block(self.suspend);
        self.switch_to(self.suspend);
        let arguments = [
            &[self.context, self.registers, self.closure],
            self.builder.block_params(self.suspend),
        ]
        .concat();
        let absent = self.call_vm(runtime::suspend as *const (), &arguments);
        self.builder.ins().return_(&[absent]);
    }

    /// Joins the paths that lead to the instruction at `pc`.
    pub(super) fn arrive_at(&mut self, pc: u32) {
        if self.is_reachable && self.labels.contains_key(&pc) {
            self.jump(pc);
        }
        self.move_to(pc);
        if let Some((label, edges)) = self.labels.remove(&pc) {
            let counts = self.join(&edges, label.block);
            self.builder.seal_block(label.block);
            self.start(&label, counts);
        }
        if let Some(found) = self.loops.get(&pc)
            && (self.is_reachable || found.has_run)
        {
            let (end, has_run) = (found.end, found.has_run);
            let head = Label {
                block: self.builder.create_block(),
                numbers: self.loop_numbers(pc, end),
            };
            self.loops.insert(
                pc,
                Loop {
                    end,
                    has_run,
                    head: Some(head.clone()),
                },
            );
            if self.is_reachable {
                self.enter_loop(pc);
            }
            self.start(&head, Counts::new());
        }
    }

    fn move_to(&mut self, pc: u32) {
        self.pc = pc;
        self.forget_from(self.live_at(pc));
    }

    fn live_at(&self, pc: u32) -> Reg {
        self.job.chunk.info[pc as usize].live
    }

    fn start(&mut self, label: &Label, counts: Counts) {
        self.builder.switch_to_block(label.block);
        self.is_reachable = true;
        self.counts = counts;
        self.known.clear();
        for &place in &label.numbers {
            let variable = self.variable(place);
            let value = Typed::Number(self.builder.use_var(variable));
            self.known.insert(
                place,
                Known {
                    value,
                    is_saved: true,
                },
            );
        }
        self.move_to(self.pc);
    }

    /// A loop that only the interpreter enters uses its variables before any jump has set them.
    fn variable(&mut self, place: Place) -> Variable {
        let declare = || self.builder.declare_var(F64);
        *self.variables.entry(place).or_insert_with(declare)
    }

    fn carry(&mut self, place: Place, number: ir::Value) {
        let variable = self.variable(place);
        self.builder.def_var(variable, number);
    }

    /// Prepares to jump forward to `target`, and returns the block that leads there.
    fn edge_to(&mut self, target: u32) -> Block {
        self.save_all();
        let mut numbers = BTreeSet::new();
        for (place, known) in self.known.clone() {
            if let Typed::Number(number) = known.value {
                self.carry(place, number);
                numbers.insert(place);
            }
        }
        let (label, edges) = self.labels.entry(target).or_insert_with(|| {
            let (block, numbers) = (self.builder.create_block(), numbers.clone());
            (Label { block, numbers }, Vec::new())
        });
        label.numbers.retain(|place| numbers.contains(place));
        let (block, counts) = (self.builder.create_block(), self.counts.clone());
        edges.push(Edge { block, counts });
        block
    }

    pub(super) fn jump(&mut self, target: u32) {
        self.move_to(target);
        let block = self.edge_to(target);
        self.builder.ins().jump(block, &[]);
        self.is_reachable = false;
    }

    pub(super) fn branch(&mut self, src: Reg, when: bool, target: u32) {
        if target != self.job.part.end
            && let Some(is_taken) = self.job.branch_direction(self.pc)
        {
            let is_as_usual = self.truth_is(src, when == is_taken);
            self.guard(is_as_usual, Exit::UntakenBranch);
            if is_taken {
                self.jump(target);
            }
        } else {
            let is_taken = self.truth_is(src, when);
            self.forget_from(self.live_at(target).max(self.live_at(self.pc + 1)));
            let (taken, next) = (self.edge_to(target), self.builder.create_block());
            self.builder.ins().brif(is_taken, taken, &[], next, &[]);
            self.switch_to(next);
        }
    }

    /// Jumps to the head of a loop: from above, from its end, or from the interpreter.
    pub(super) fn enter_loop(&mut self, pc: u32) {
        self.move_to(pc);
        self.save_all();
        match self.loops[&pc].head.clone() {
            Some(head) => {
                for place in head.numbers {
                    let number = self.number(place, Exit::LoopVariable);
                    self.carry(place, number);
                }
                self.leave_for(head.block);
                self.is_reachable = false;
            }
            // Only an inner loop has run so far.
            None => self.exit(Exit::Unprofiled),
        }
    }

    /// Guesses which variables are numbers whenever a loop starts over: those that it uses as
    /// numbers before it assigns to them.
    fn loop_numbers(&self, head: u32, end: u32) -> BTreeSet<Place> {
        let (mut numbers, mut assigned) = (BTreeSet::new(), BTreeSet::new());
        if self.job.has_failed(head, Exit::LoopVariable) {
            return numbers;
        }
        for pc in head..end {
            let mut op = self.job.chunk.code[pc as usize];
            let used = match op {
                Op::Add(_) if self.job.adds_strings(pc) => vec![],
                Op::GetGlobal { name, .. } if self.job.globals[&name].is_number => {
                    vec![Place::Global(name)]
                }
                _ => op
                    .numeric_operands()
                    .filter(|&register| register < self.live_at(head))
                    .map(Place::from)
                    .collect(),
            };
            let room = MAX_LOOP_NUMBERS - numbers.len();
            numbers.extend(
                used.into_iter()
                    .filter(|place| !assigned.contains(place))
                    .take(room),
            );
            assigned.extend(match op {
                Op::SetGlobal { name, .. } => Some(Place::Global(name)),
                _ => op.dst_mut().map(|dst| Place::Register(*dst)),
            });
        }
        numbers
    }

    /// Exits unless `condition` holds.
    pub(super) fn guard(&mut self, condition: ir::Value, exit: Exit) {
        self.guard_at(self.pc, condition, exit);
    }

    pub(super) fn guard_at(&mut self, pc: u32, condition: ir::Value, exit: Exit) {
        let (passed, failed) = (self.builder.create_block(), self.builder.create_block());
        self.builder.ins().brif(condition, passed, &[], failed, &[]);
        self.switch_to(failed);
        self.mark_cold();
        self.exit_at(pc, exit);
        self.switch_to(passed);
    }

    /// Leaves the current instruction, and so the rest of the call, to the interpreter.
    pub(super) fn exit(&mut self, exit: Exit) {
        self.exit_at(self.pc, exit);
        self.is_reachable = false;
    }

    pub(super) fn exit_at(&mut self, pc: u32, exit: Exit) {
        self.store_unsaved();
        self.add_counts();
        let pc = self.builder.ins().iconst(I32, i64::from(pc));
        self.suspend_at(pc, exit);
    }

    fn suspend_at(&mut self, pc: ir::Value, exit: Exit) {
        let exit = self.builder.ins().iconst(I32, exit as i64);
        self.builder
            .ins()
            .jump(self.suspend, &[pc.into(), exit.into()]);
    }

    /// Emits a side path, which must end in a jump and must not add to `known`.
    pub(super) fn when(&mut self, condition: ir::Value, side_path: impl FnOnce(&mut Self)) {
        let (side, next) = (self.builder.create_block(), self.builder.create_block());
        self.builder.ins().brif(condition, side, &[], next, &[]);
        self.switch_to(side);
        side_path(self);
        self.switch_to(next);
    }

    pub(super) fn leave_for(&mut self, target: Block) {
        self.add_counts();
        self.builder.ins().jump(target, &[]);
    }

    /// Continues in a block to which no more jumps will be added.
    pub(super) fn switch_to(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.builder.seal_block(block);
    }

    pub(super) fn mark_cold(&mut self) {
        self.builder.set_cold_block(
            self.builder
                .current_block()
                .expect("the entry block comes first"),
        );
    }

    /// A block at which the paths within one instruction meet, each with a value.
    pub(super) fn block_taking(&mut self, parameter: ir::Type) -> Block {
        let block = self.builder.create_block();
        self.builder.append_block_param(block, parameter);
        block
    }

    pub(super) fn goto(&mut self, block: Block, value: ir::Value) {
        self.builder.ins().jump(block, &[value.into()]);
    }

    /// Continues in a block from `block_taking`, and gives its value.
    pub(super) fn resume(&mut self, block: Block) -> ir::Value {
        self.switch_to(block);
        self.builder.block_params(block)[0]
    }
}
