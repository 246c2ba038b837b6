//! Which variable a name means.

use super::Compiler;
use crate::bytecode::{Capture, Chunk, Op, Reg, Symbol};
use crate::limits::{MAX_LOCALS, MAX_UPVALUES};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FunctionKind {
    Script,
    Function,
    Method,
    Initializer,
}

/// A function that is being compiled.
pub struct FunctionState<'s> {
    pub kind: FunctionKind,
    pub chunk: Chunk,
    /// The first free register.
    pub top: Reg,
    /// The latest target of a forward jump.
    pub last_label: u32,
    /// How many entries `clox` would have in its table of constants.
    pub constants: usize,
    /// Local `n` lives in register `n`.
    locals: Vec<Local<'s>>,
    depth: usize,
}

struct Local<'s> {
    name: &'s str,
    depth: usize,
    is_defined: bool,
    is_captured: bool,
}

#[derive(Clone, Copy)]
pub enum Variable {
    Local(Reg),
    Upvalue(u8),
    Global(Symbol),
}

impl FunctionState<'_> {
    pub fn new(kind: FunctionKind) -> Self {
        let name = match kind {
            FunctionKind::Method | FunctionKind::Initializer => "this",
            FunctionKind::Script | FunctionKind::Function => "",
        };
        Self {
            kind,
            chunk: Chunk::default(),
            top: 1,
            last_label: 0,
            constants: 0,
            locals: vec![Local {
                name,
                depth: 0,
                is_defined: true,
                is_captured: false,
            }],
            depth: 0,
        }
    }

    pub fn free_temporaries(&mut self) {
        self.top = self.locals.len() as Reg;
    }

    pub fn begin_scope(&mut self) {
        self.depth += 1;
    }

    /// Lets code use the variable that was declared last.
    pub fn mark_defined(&mut self) {
        if let Some(local) = self.locals.last_mut() {
            local.is_defined = true;
        }
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.locals.iter().rposition(|local| local.name == name)
    }

    /// Returns the index of the upvalue for `capture`, or `None` if there is no room for it.
    fn upvalue(&mut self, capture: Capture) -> Option<u8> {
        let captures = &mut self.chunk.captures;
        let index = captures
            .iter()
            .position(|&known| known == capture)
            .or_else(|| {
                (captures.len() < MAX_UPVALUES).then(|| {
                    captures.push(capture);
                    captures.len() - 1
                })
            });
        index.map(|index| index as u8)
    }
}

impl<'s> Compiler<'s> {
    pub(super) fn end_scope(&mut self) {
        let function = &mut self.function;
        function.depth -= 1;
        let kept = function
            .locals
            .partition_point(|local| local.depth <= function.depth);
        if function.locals.drain(kept..).any(|local| local.is_captured) {
            self.emit(Op::CloseUpvalues { from: kept as Reg });
        }
        self.function.free_temporaries();
    }

    /// Declares a variable, whose value must be the next one pushed.
    pub(super) fn declare(&mut self, name: &'s str) -> Variable {
        let FunctionState { locals, depth, .. } = &mut self.function;
        if *depth == 0 {
            return Variable::Global(self.symbol(name));
        }
        if locals
            .iter()
            .any(|local| local.depth == *depth && local.name == name)
        {
            self.tokens
                .error("Already a variable with this name in this scope.");
        }
        if locals.len() == MAX_LOCALS {
            self.tokens.error("Too many local variables in function.");
        } else {
            locals.push(Local {
                name,
                depth: *depth,
                is_defined: false,
                is_captured: false,
            });
        }
        Variable::Local(locals.len() as Reg - 1)
    }

    /// Gives a declared variable the value in `src`, the topmost register.
    pub(super) fn define(&mut self, variable: Variable, src: Reg) {
        if let Variable::Global(name) = variable {
            self.emit(Op::DefineGlobal { name, src });
        }
        self.function.mark_defined();
        self.function.free_temporaries();
    }

    pub(super) fn resolve(&mut self, name: &'s str) -> Variable {
        if let Some(index) = self.function.find(name) {
            if !self.function.locals[index].is_defined {
                self.tokens
                    .error("Can't read local variable in its own initializer.");
            }
            return Variable::Local(index as Reg);
        }
        let mut owners = self.enclosing.iter().enumerate().rev();
        match owners.find_map(|(owner, function)| Some((owner, function.find(name)?))) {
            Some((owner, index)) => Variable::Upvalue(self.capture(owner, index)),
            None => Variable::Global(self.symbol(name)),
        }
    }

    /// Threads a local of `enclosing[owner]` through every function between it and this one.
    fn capture(&mut self, owner: usize, local: usize) -> u8 {
        self.enclosing[owner].locals[local].is_captured = true;
        self.enclosing[owner].chunk.has_captured_locals = true;
        let mut capture = Capture::Local(local as Reg);
        let mut index = 0;
        for function in self.enclosing[owner + 1..]
            .iter_mut()
            .chain([&mut self.function])
        {
            index = function.upvalue(capture).unwrap_or_else(|| {
                self.tokens.error("Too many closure variables in function.");
                0
            });
            capture = Capture::Upvalue(index);
        }
        index
    }

    /// Returns a register that holds the variable's value.
    pub(super) fn load(&mut self, variable: Variable) -> Reg {
        match variable {
            Variable::Local(register) => register,
            Variable::Upvalue(index) => self.push(|dst| Op::GetUpvalue { dst, index }),
            Variable::Global(name) => self.push(|dst| Op::GetGlobal { dst, name }),
        }
    }

    /// Copies the named variable into a new temporary.
    pub(super) fn push_variable(&mut self, name: &'s str) -> Reg {
        let dst = self.function.top;
        let variable = self.resolve(name);
        let src = self.load(variable);
        self.settle(dst, src)
    }
}
