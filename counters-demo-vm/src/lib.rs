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

#[expect(dead_code, reason = "the JIT reads source columns")]
mod bytecode;
mod compiler;
#[expect(dead_code, reason = "the JIT uses the encoding")]
mod heap;
mod limits;
#[expect(dead_code, reason = "the JIT checks the stack limit")]
mod vm;

use std::fmt;
use std::io::{self, Write};

pub use compiler::CompileError;
pub use vm::RuntimeError;
use vm::{Stack, Vm};

/// How to run a program.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Collect garbage before every allocation.
    pub gc_stress: bool,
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
    let _ = path;
    let program = compiler::compile(source).map_err(Error::Compile)?;
    let result = Stack::with(|stack| Vm::new(program, options, stack, output).run());
    result.and(output.flush().map_err(Error::Output))
}
