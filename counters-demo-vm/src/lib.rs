//! A virtual machine for Lox, the language of *Crafting Interpreters*.
//!
//! ```
//! use counters_demo_vm::{Options, run};
//!
//! let mut output = Vec::new();
//! run("sum.lox", "print 1 + 2;", &Options::default(), &mut output)?;
//! assert_eq!(output, b"3\n");
//! # Ok::<(), counters_demo_vm::Error>(())
//! ```

mod bytecode;
mod compiler;
mod heap;
mod jit;
mod limits;
mod stats;
mod vm;

use std::fmt;
use std::io::{self, Write};
use std::num::NonZeroU32;

pub use compiler::CompileError;
pub use vm::RuntimeError;
use vm::{Stack, Vm};

/// How to run a program.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Compile hot functions to machine code.
    pub jit: bool,
    /// Compile on the calling thread, so that every run compiles at the same points.
    pub jit_sync: bool,
    /// The calls and loop iterations that make a function hot.
    pub jit_threshold: NonZeroU32,
    /// How much of the calling thread's stack generated code may use. Deeper recursion is slower.
    pub jit_stack_bytes: usize,
    /// Collect garbage before every instruction that allocates.
    pub gc_stress: bool,
    /// Keep to `clox`'s limits on constants and jumps, and print numbers to six digits as it does.
    pub like_clox: bool,
}

impl Default for Options {
    fn default() -> Self {
        let jit_threshold = const { NonZeroU32::new(1_000).unwrap() };
        Self {
            jit: true,
            jit_sync: false,
            jit_threshold,
            jit_stack_bytes: 256 << 10,
            gc_stress: false,
            like_clox: false,
        }
    }
}

/// Why a program did not run to its end.
#[derive(Debug)]
pub enum Error {
    /// The source has mistakes, so none of it ran.
    Compile(Vec<CompileError>),
    /// The program failed.
    Runtime(RuntimeError),
    /// The program's output could not be written.
    Output(io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Compile(errors) => {
                let lines: Vec<_> = errors.iter().map(CompileError::to_string).collect();
                f.write_str(&lines.join("\n"))
            }
            Error::Runtime(error) => error.fmt(f),
            Error::Output(error) => write!(f, "Could not write the output: {error}"),
        }
    }
}

impl std::error::Error for Error {}

/// Compiles and runs `source`, and flushes what it printed to `output`.
///
/// `path` names the source in profiles.
pub fn run(
    path: &str,
    source: &str,
    options: &Options,
    output: &mut dyn Write,
) -> Result<(), Error> {
    let program = compiler::compile(source, options.like_clox).map_err(Error::Compile)?;
    let result = Stack::with(|stack| Vm::new(path, program, options, stack, output).run());
    result.and(output.flush().map_err(Error::Output))
}

/// Looks for mistakes in `source` without running it.
pub fn check(source: &str) -> Result<(), Vec<CompileError>> {
    compiler::compile(source, false).map(drop)
}
