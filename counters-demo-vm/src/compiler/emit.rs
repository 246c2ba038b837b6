//! Appending instructions and allocating temporaries.
//!
//! Registers are allocated like a stack, and `top` rises only after the instruction that fills
//! the new register. So every register below `top` holds a value, as [`OpInfo::live`] promises.

use super::Compiler;
use super::scanner::Token;
use super::scope::FunctionKind;
use crate::bytecode::{Op, OpInfo, PropertySite, Reg, Symbol};
use crate::limits::{CLOX_MAX_CONSTANTS, CLOX_MAX_JUMP};

/// A forward jump that has no target yet.
#[must_use]
pub struct PendingJump(usize);

/// Instructions that were compiled in one place and will run in another.
pub struct Detached {
    start: u32,
    code: Vec<Op>,
    info: Vec<OpInfo>,
}

impl<'s> Compiler<'s> {
    pub(super) fn pc(&self) -> u32 {
        self.function.chunk.code.len() as u32
    }

    pub(super) fn emit(&mut self, op: Op) {
        let info = OpInfo {
            line: self.tokens.previous.line,
            live: self.function.top,
        };
        self.function.chunk.code.push(op);
        self.function.chunk.info.push(info);
    }

    /// Emits an instruction that leaves its result in `dst`, and frees the registers above it.
    pub(super) fn emit_into(&mut self, dst: Reg, op: Op) -> Reg {
        self.emit(op);
        match dst.checked_add(1) {
            Some(top) => self.function.top = top,
            None => self
                .tokens
                .abandon("Too many temporary values in function."),
        }
        dst
    }

    /// Emits an instruction that leaves its result in a new temporary.
    pub(super) fn push(&mut self, op: impl FnOnce(Reg) -> Op) -> Reg {
        let dst = self.function.top;
        self.emit_into(dst, op(dst))
    }

    /// Makes `dst` the topmost temporary, holding the value of `src`.
    pub(super) fn settle(&mut self, dst: Reg, src: Reg) -> Reg {
        if src == dst {
            dst
        } else {
            self.emit_into(dst, Op::Move { dst, src })
        }
    }

    /// Assigns to a local, if possible by redirecting the instruction that computed the value.
    pub(super) fn store_local(&mut self, local: Reg, src: Reg, first_temporary: Reg) {
        let is_only_path = self.function.last_label != self.pc();
        match self.function.chunk.code.last_mut().and_then(Op::dst_mut) {
            Some(dst) if *dst == src && src >= first_temporary && is_only_path => *dst = local,
            _ => self.emit(Op::Move { dst: local, src }),
        }
        self.function.top = first_temporary;
    }

    pub(super) fn emit_default_return(&mut self) {
        let src = match self.function.kind {
            FunctionKind::Initializer => 0,
            _ => self.push(|dst| Op::Nil { dst }),
        };
        self.emit(Op::Return { src });
    }

    pub(super) fn jump(&mut self) -> PendingJump {
        self.emit(Op::Jump { target: 0 });
        PendingJump(self.function.chunk.code.len() - 1)
    }

    /// Jumps if the truth of `src` is `when`.
    pub(super) fn branch(&mut self, src: Reg, when: bool) -> PendingJump {
        self.emit(Op::Branch {
            src,
            when,
            target: 0,
        });
        PendingJump(self.function.chunk.code.len() - 1)
    }

    /// Points `jump` at the next instruction.
    pub(super) fn land(&mut self, jump: PendingJump) {
        let here = self.pc();
        self.limit_jump(jump.0 as u32, "Too much code to jump over.");
        self.function.last_label = here;
        *self.function.chunk.code[jump.0]
            .target_mut()
            .expect("a jump was emitted here") = here;
    }

    pub(super) fn loop_to(&mut self, target: u32) {
        self.emit(Op::Loop { target });
        self.limit_jump(target, "Loop body too large.");
    }

    fn limit_jump(&mut self, other_end: u32, message: &str) {
        if self.like_clox && self.pc() - other_end > CLOX_MAX_JUMP {
            self.tokens.error(message);
        }
    }

    /// Call this wherever `clox` adds a constant, which it never uses twice.
    pub(super) fn count_constant(&mut self) {
        self.function.constants += 1;
        if self.like_clox && self.function.constants > CLOX_MAX_CONSTANTS {
            self.tokens.error("Too many constants in one chunk.");
        }
    }

    /// The name of a global, a class or a property, for an instruction.
    pub(super) fn symbol(&mut self, name: &'s str) -> Symbol {
        self.count_constant();
        self.names.intern(name)
    }

    /// Takes out the instructions from `start` on.
    pub(super) fn detach(&mut self, start: u32) -> Detached {
        let chunk = &mut self.function.chunk;
        let (code, info) = (
            chunk.code.split_off(start as usize),
            chunk.info.split_off(start as usize),
        );
        Detached { start, code, info }
    }

    pub(super) fn reattach(&mut self, mut detached: Detached) {
        let distance = self.pc() - detached.start;
        for target in detached.code.iter_mut().filter_map(Op::target_mut) {
            *target += distance;
        }
        self.function.chunk.code.extend(detached.code);
        self.function.chunk.info.extend(detached.info);
    }

    pub(super) fn site(&mut self, token: Token<'s>) -> u32 {
        let name = self.symbol(token.text);
        let sites = &mut self.function.chunk.sites;
        sites.push(PropertySite {
            name,
            line: token.line,
            column: token.column,
        });
        sites.len() as u32 - 1
    }
}
