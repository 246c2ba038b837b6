//! Source to bytecode, in one pass over the tokens.

mod declaration;
mod emit;
mod expression;
mod scanner;
mod scope;
mod statement;
mod tokens;

use counters_core::prelude::*;
use rustc_hash::FxHashMap;

use crate::bytecode::{INIT, Program};
use crate::limits::{MAX_NESTING, MAX_SOURCE_BYTES};
use crate::stats::Phase;
use scanner::Kind;
use scope::{FunctionKind, FunctionState};
pub use tokens::CompileError;
use tokens::Tokens;

pub fn compile(source: &str, like_clox: bool) -> Result<Program, Vec<CompileError>> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(vec![CompileError::in_file("Source file too large.")]);
    }
    let tokens = scanner::scan(source);
    Compiler::new(Tokens::new(tokens), like_clox).program()
}

struct Compiler<'s> {
    tokens: Tokens<'s>,
    program: Program,
    names: Interner<'s>,
    strings: Interner<'s>,
    function: FunctionState<'s>,
    /// The functions around `function`, outermost first.
    enclosing: Vec<FunctionState<'s>>,
    class: Option<ClassState<'s>>,
    nesting: usize,
    like_clox: bool,
}

#[derive(Clone, Copy)]
struct ClassState<'s> {
    name: &'s str,
    has_superclass: bool,
}

impl<'s> Compiler<'s> {
    fn new(tokens: Tokens<'s>, like_clox: bool) -> Self {
        let mut names = Interner::default();
        let init = names.intern("init");
        debug_assert_eq!(init, INIT);
        Self {
            tokens,
            program: Program::default(),
            names,
            strings: Interner::default(),
            function: FunctionState::new(FunctionKind::Script),
            enclosing: Vec::new(),
            class: None,
            nesting: 0,
            like_clox,
        }
    }

    #[timed(Phase::Compile)]
    fn program(mut self) -> Result<Program, Vec<CompileError>> {
        while !self.tokens.eat(Kind::Eof) {
            self.declaration();
        }
        self.emit_default_return();
        if !self.tokens.errors.is_empty() {
            return Err(self.tokens.errors);
        }
        let mut program = self.program;
        program.chunks.push(self.function.chunk);
        program.names = self.names.texts.into_iter().map(Box::from).collect();
        let unix_lines = |text: &str| text.replace("\r\n", "\n").into();
        program.strings = self.strings.texts.into_iter().map(unix_lines).collect();
        Ok(program)
    }

    /// Every cycle in the grammar passes through here, which bounds the compiler's recursion.
    fn nested<T: Default>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        if self.nesting == MAX_NESTING {
            self.tokens.abandon("Too much nesting.");
            return T::default();
        }
        self.nesting += 1;
        let result = compile(self);
        self.nesting -= 1;
        result
    }
}

/// Numbers distinct texts from 0.
#[derive(Default)]
struct Interner<'s> {
    texts: Vec<&'s str>,
    indices: FxHashMap<&'s str, u32>,
}

impl<'s> Interner<'s> {
    fn intern(&mut self, text: &'s str) -> u32 {
        *self.indices.entry(text).or_insert_with(|| {
            self.texts.push(text);
            self.texts.len() as u32 - 1
        })
    }
}
