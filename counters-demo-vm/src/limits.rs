//! Every limit that a Lox program can run into.

/// Parameters of a function, and arguments of a call.
pub const MAX_ARITY: usize = 255;
/// Local variables in scope in one function, counting the slot of the callee or `this`.
pub const MAX_LOCALS: usize = 256;
/// Variables of enclosing functions that one function uses.
pub const MAX_UPVALUES: usize = 256;
/// With `--clox`: literals, functions, and uses of global and property names in one function.
pub const CLOX_MAX_CONSTANTS: usize = 256;
/// With `--clox`: instructions that one jump spans. This is its 64 KiB, at two bytes for each.
pub const CLOX_MAX_JUMP: u32 = 32_766;
/// Statements and expressions inside one another. The compiler recurses this deep.
pub const MAX_NESTING: usize = 1_000;
/// Bytes of source. This keeps every index into a program within 32 bits.
pub const MAX_SOURCE_BYTES: usize = 256 << 20;
/// Bytes in a string.
pub const MAX_STRING_BYTES: usize = 1 << 30;
/// Locals and temporaries of all unfinished calls: over 10,000 calls with 256 locals each.
pub const STACK_SLOTS: usize = 3_000_000;
/// A function with more instructions than this is only interpreted.
pub const MAX_JIT_INSTRUCTIONS: usize = 20_000;
/// A function that still exits after this many compilations is only interpreted from then on.
pub const MAX_COMPILATIONS: u32 = 32;
