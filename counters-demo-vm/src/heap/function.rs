//! Things that can be called, and the variables that they capture.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::Arc;

use super::{Array, Gc, InlineCache, Value};
use crate::bytecode::Chunk;
use crate::jit::Tier;

/// A chunk, with what the VM has learnt by running it. It lives as long as the VM.
pub struct Function {
    /// The index of the chunk in the program.
    pub index: usize,
    pub chunk: Arc<Chunk>,
    /// The chunk's arity, one load nearer to a caller.
    pub arity: u8,
    /// One for each of the chunk's sites.
    pub caches: Box<[InlineCache]>,
    pub tier: Tier,
}

impl Function {
    pub fn new(index: usize, chunk: Chunk, has_jit: bool) -> Self {
        Self {
            index,
            arity: chunk.arity,
            caches: chunk.sites.iter().map(|_| InlineCache::default()).collect(),
            tier: Tier::new(&chunk, has_jit),
            chunk: Arc::new(chunk),
        }
    }
}

pub struct Closure {
    pub function: Gc<Function>,
    pub upvalues: Array<Gc<Upvalue>>,
}

impl Closure {
    pub fn variable(&self, index: u8) -> &Cell<Value> {
        self.upvalues[usize::from(index)].variable()
    }
}

/// A captured variable.
pub struct Upvalue {
    /// A stack slot while the variable is in scope, and `closed` afterwards.
    pub(crate) location: Cell<NonNull<Cell<Value>>>,
    closed: Cell<Value>,
}

impl Upvalue {
    /// # Safety
    /// `slot` must stay in place for as long as the upvalue is used.
    pub unsafe fn open(slot: &Cell<Value>) -> Self {
        Self {
            location: Cell::new(slot.into()),
            closed: Cell::new(Value::NIL),
        }
    }

    pub fn variable(&self) -> &Cell<Value> {
        // SAFETY: this is the slot that `open` was given or our own field, and objects never move.
        unsafe { self.location.get().as_ref() }
    }
}

impl Gc<Upvalue> {
    /// Moves the variable off the stack.
    pub fn close(self) {
        self.closed.set(self.variable().get());
        self.location.set(NonNull::from(&self.closed));
    }
}

pub struct BoundMethod {
    pub receiver: Value,
    pub method: Gc<Closure>,
}

/// A built-in function. None takes arguments.
pub struct Native {
    pub name: &'static str,
    pub call: fn() -> Value,
}
