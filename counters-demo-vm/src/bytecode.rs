//! The compiler's output: register bytecode, as plain data that any thread can read.

use counters_core::prelude::*;

/// A slot of the current call. Register 0 holds the callee or `this`; parameters, other locals
/// and temporaries follow, in stack order.
pub type Reg = u16;

/// An index into [`Program::names`].
pub type Symbol = u32;

/// The name of an initializer.
pub const INIT: Symbol = 0;

/// An instruction. Jump targets are indices into [`Chunk::code`].
///
/// A call finds its callee or receiver in `base` and its arguments after it. That register
/// becomes the callee's register 0, and then receives the result.
#[derive(Clone, Copy, Debug, Counters)]
#[counter(detail)]
pub enum Op {
    Nil {
        dst: Reg,
    },
    Bool {
        dst: Reg,
        value: bool,
    },
    Number {
        dst: Reg,
        value: f64,
    },
    String {
        dst: Reg,
        index: u32,
    },
    Move {
        dst: Reg,
        src: Reg,
    },
    DefineGlobal {
        name: Symbol,
        src: Reg,
    },
    GetGlobal {
        dst: Reg,
        name: Symbol,
    },
    SetGlobal {
        name: Symbol,
        src: Reg,
    },
    GetUpvalue {
        dst: Reg,
        index: u8,
    },
    SetUpvalue {
        index: u8,
        src: Reg,
    },
    /// Like `GetUpvalue`, for the class behind `super`, which is no variable of the program.
    GetSuperclass {
        dst: Reg,
        index: u8,
    },
    CloseUpvalues {
        from: Reg,
    },
    GetProperty {
        dst: Reg,
        object: Reg,
        site: u32,
    },
    SetProperty {
        object: Reg,
        src: Reg,
        site: u32,
    },
    GetSuper {
        base: Reg,
        class: Reg,
        site: u32,
    },
    Not {
        dst: Reg,
        src: Reg,
    },
    Negate {
        dst: Reg,
        src: Reg,
    },
    Add(Binary),
    Subtract(Binary),
    Multiply(Binary),
    Divide(Binary),
    Equal(Binary),
    NotEqual(Binary),
    Less(Binary),
    LessEqual(Binary),
    Greater(Binary),
    GreaterEqual(Binary),
    Jump {
        target: u32,
    },
    Branch {
        src: Reg,
        when: bool,
        target: u32,
    },
    Loop {
        target: u32,
    },
    Call {
        base: Reg,
        argc: u8,
    },
    Invoke {
        base: Reg,
        argc: u8,
        site: u32,
    },
    InvokeSuper {
        base: Reg,
        argc: u8,
        class: Reg,
        site: u32,
    },
    Return {
        src: Reg,
    },
    Closure {
        dst: Reg,
        chunk: u32,
    },
    Class {
        dst: Reg,
        name: Symbol,
    },
    Inherit {
        class: Reg,
        superclass: Reg,
    },
    Method {
        class: Reg,
        closure: Reg,
        name: Symbol,
    },
    Print {
        src: Reg,
    },
}

/// The registers of a binary operator.
#[derive(Clone, Copy, Debug)]
pub struct Binary {
    pub dst: Reg,
    pub left: Reg,
    pub right: Reg,
}

impl Op {
    /// The destination of an instruction that can put its result in any register.
    pub fn dst_mut(&mut self) -> Option<&mut Reg> {
        match self {
            Op::Nil { dst }
            | Op::Bool { dst, .. }
            | Op::Number { dst, .. }
            | Op::String { dst, .. }
            | Op::Move { dst, .. }
            | Op::GetGlobal { dst, .. }
            | Op::GetUpvalue { dst, .. }
            | Op::GetProperty { dst, .. }
            | Op::Not { dst, .. }
            | Op::Negate { dst, .. } => Some(dst),
            Op::Add(op)
            | Op::Subtract(op)
            | Op::Multiply(op)
            | Op::Divide(op)
            | Op::Equal(op)
            | Op::NotEqual(op)
            | Op::Less(op)
            | Op::LessEqual(op)
            | Op::Greater(op)
            | Op::GreaterEqual(op) => Some(&mut op.dst),
            _ => None,
        }
    }

    /// The registers that an arithmetic instruction or a comparison wants numbers in.
    pub fn numeric_operands(self) -> impl Iterator<Item = Reg> {
        let operands = match self {
            Op::Negate { src, .. } => Some([src, src]),
            Op::Add(op)
            | Op::Subtract(op)
            | Op::Multiply(op)
            | Op::Divide(op)
            | Op::Less(op)
            | Op::LessEqual(op)
            | Op::Greater(op)
            | Op::GreaterEqual(op) => Some([op.left, op.right]),
            _ => None,
        };
        operands.into_iter().flatten()
    }

    /// The target of a forward jump.
    pub fn target_mut(&mut self) -> Option<&mut u32> {
        match self {
            Op::Jump { target } | Op::Branch { target, .. } => Some(target),
            _ => None,
        }
    }
}

/// What is known about an instruction, apart from what it does.
#[derive(Clone, Copy, Debug)]
pub struct OpInfo {
    pub line: u32,
    /// Just before the instruction, the registers below this one hold values. The others hold
    /// leftovers, which the collector must not trace and the JIT need not store.
    pub live: Reg,
}

/// Where a closure finds a variable when it is created.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    Local(Reg),
    Upvalue(u8),
}

/// A place in the source that names a property.
#[derive(Clone, Copy, Debug)]
pub struct PropertySite {
    pub name: Symbol,
    pub line: u32,
    pub column: u32,
}

/// The code of one function, or of the top level.
#[derive(Debug, Default)]
pub struct Chunk {
    /// `None` for the top level.
    pub name: Option<Box<str>>,
    /// The class that declares a method.
    pub class: Option<Box<str>>,
    pub arity: u8,
    pub code: Vec<Op>,
    /// One entry per instruction.
    pub info: Vec<OpInfo>,
    pub sites: Vec<PropertySite>,
    pub captures: Vec<Capture>,
    /// Whether an inner function captures one of this function's locals.
    pub has_captured_locals: bool,
}

impl Chunk {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("script")
    }

    /// The name for profiles, such as `Point.length`.
    pub fn full_name(&self) -> String {
        match &self.class {
            Some(class) => format!("{class}.{}", self.name()),
            None => self.name().to_owned(),
        }
    }
}

/// A compiled source file.
#[derive(Debug, Default)]
pub struct Program {
    /// The last chunk is the top level.
    pub chunks: Vec<Chunk>,
    pub names: Vec<Box<str>>,
    pub strings: Vec<Box<str>>,
}
