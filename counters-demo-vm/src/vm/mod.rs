//! The state of a running program.

mod call;
mod fault;
mod interpreter;
mod print;
mod property;
mod stack;
mod step;

use std::cell::Cell;
use std::io::{self, Write};
use std::rc::Rc;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use counters_core::prelude::*;

use crate::bytecode::{Op, Program, Symbol};
use crate::heap::{Array, Closure, Function, Gc, Heap, Native, Text, Upvalue, Value};
use crate::jit::Jit;
use crate::stats::Phase;
use crate::{Error, Options};
use fault::Fault;
pub use fault::RuntimeError;
pub use stack::{Frame, Registers, Stack};

const NATIVES: [Native; 1] = [Native {
    name: "clock",
    call: clock,
}];

fn clock() -> Value {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64().into()
}

pub struct Vm<'s> {
    /// Names the source in profiles.
    pub path: Arc<str>,
    pub jit: Jit,
    options: Options,
    pub stack: Stack<'s>,
    /// The calls that wait for the current one, outermost first.
    pub callers: Vec<Frame<'s>>,
    /// Indexed by [`Symbol`]. Generated code holds their addresses.
    pub globals: Box<[Cell<Value>]>,
    pub strings: Box<[Gc<Text>]>,
    names: Box<[Rc<str>]>,
    pub functions: Box<[Gc<Function>]>,
    /// The upvalues that point into the stack, in stack order.
    open_upvalues: Vec<Gc<Upvalue>>,
    heap: Heap,
    output: &'s mut dyn Write,
    output_error: Option<io::Error>,
}

impl<'s> Vm<'s> {
    #[timed(Phase::Load)]
    pub fn new(
        path: &str,
        program: Program,
        options: &Options,
        stack: Stack<'s>,
        output: &'s mut dyn Write,
    ) -> Self {
        let mut heap = Heap::new(options.gc_stress);
        let globals = program.names.iter().map(|name| {
            let native = NATIVES.into_iter().find(|native| native.name == &**name);
            Cell::new(native.map_or(Value::ABSENT, |native| heap.alloc(native).into()))
        });
        Self {
            path: path.into(),
            jit: Jit::new(options),
            options: *options,
            stack,
            callers: Vec::new(),
            globals: globals.collect(),
            strings: program
                .strings
                .into_iter()
                .map(|text| Text::create(&mut heap, text.into()))
                .collect(),
            names: program.names.into_iter().map(Rc::from).collect(),
            functions: program
                .chunks
                .into_iter()
                .enumerate()
                .map(|(index, chunk)| heap.alloc(Function::new(index, chunk, options.jit)))
                .collect(),
            open_upvalues: Vec::new(),
            heap,
            output,
            output_error: None,
        }
    }

    pub fn run(mut self) -> Result<(), Error> {
        let function = *self.functions.last().expect("a program has a top level");
        let closure = self.heap.alloc(Closure {
            function,
            upvalues: Array::default(),
        });
        let registers = self.stack.bottom();
        registers.set(0, closure);
        let mut frame = Frame {
            closure,
            registers,
            pc: 0,
        };
        let counts_opcodes = Op::Nil { dst: 0 }.is_on();
        let result = if self.options.jit || counts_opcodes {
            self.interpret::<true>(&mut frame)
        } else {
            self.interpret::<false>(&mut frame)
        };
        result.map_err(|fault| self.explain(fault, frame))
    }

    fn name(&self, symbol: Symbol) -> &str {
        &self.names[symbol as usize]
    }

    /// Collects garbage if it is time to. An instruction that allocates calls this first.
    #[inline]
    fn safepoint(&mut self, frame: &Frame<'s>) {
        if self.heap.wants_collection() {
            self.collect(frame);
        }
    }

    #[cold]
    fn collect(&mut self, frame: &Frame<'s>) {
        // SAFETY: the current instruction holds only objects from live registers. Frames need no
        // marking: register 0 of each holds its closure, or a receiver whose class leads to it.
        unsafe {
            self.heap.collect(|marker| {
                for slot in self.stack.live(frame).iter().chain(&self.globals) {
                    marker.value(slot.get());
                }
                marker.objects(self.strings.iter().copied());
                marker.objects(self.functions.iter().copied());
                marker.objects(self.open_upvalues.iter().copied());
            });
        }
    }
}
