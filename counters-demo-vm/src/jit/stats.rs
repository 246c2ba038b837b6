//! What the JIT records about itself. Its exits are counted by [`Exit`](super::Exit).

use counters_core::prelude::*;

use crate::bytecode::Op;

/// The rows end in `.main` with `--jit-sync`, and in `.background` otherwise.
#[derive(Timers)]
#[timer(prefix = "jit", thread_specific, always)]
pub enum JitPhase {
    /// Compiling a function, by name.
    #[timer(histogram)]
    Compile,
    /// Bytecode to Cranelift IR.
    Translate,
    /// Cranelift IR to machine code.
    Generate,
    /// Making the code executable, and naming it for perf.
    Publish,
}

#[derive(Counters)]
#[counter(prefix = "jit")]
pub enum JitEvent {
    /// Functions compiled, counting each recompilation.
    Compiled,
    /// Machine code generated.
    #[counter(unit = "bytes")]
    CodeBytes,
    /// Loops that generated code took over from the interpreter.
    LoopEntries,
    /// Functions whose code was dropped because it kept exiting.
    Invalidated,
    /// Functions that will not be compiled again.
    GivenUp,
    /// Instructions begun in generated code.
    #[counter(detail)]
    Instructions,
}

ratio!(
    "jit.coverage",
    of = JitEvent::Instructions,
    to = JitEvent::Instructions + total(Op),
    help = "The share of instructions that ran in generated code."
);
