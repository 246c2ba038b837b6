//! What several parts of the VM record. Everything else is declared beside the code that records it.

use counters_core::prelude::*;

timers! {
    pub enum Phase {
        /// Source text to tokens.
        #[timer(always)]
        Scan,
        /// Tokens to bytecode.
        #[timer(always)]
        Compile,
        /// Putting the program's functions and strings on the heap.
        #[timer(always)]
        Load,
        /// Running the program. The self time is the interpreter's.
        #[timer(always)]
        Interpret,
        /// Running generated code, and the instructions that it hands to the VM.
        GeneratedCode,
    }
}

/// Both tiers count these: the interpreter with `incr`, and generated code with an inline add.
#[derive(Counters)]
#[counter(prefix = "vm")]
pub enum Variables {
    /// Reads of a variable of an enclosing function.
    ReadParentLocal,
    /// Writes to a variable of an enclosing function.
    WriteParentLocal,
}
