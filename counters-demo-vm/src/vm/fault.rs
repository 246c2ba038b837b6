//! Why an instruction failed, and the error that the user sees for it.

use std::fmt;

use super::{Frame, Vm};
use crate::Error;
use crate::bytecode::Symbol;

/// A stack trace shows this many calls from each end.
const TRACE_END: usize = 32;

/// An instruction that fails has changed nothing, so it fails again if it is run again.
#[derive(Clone, Copy)]
pub enum Fault {
    OperandNotNumber,
    OperandsNotNumbers,
    OperandsNotAddable,
    StringTooLong,
    GetOnNonInstance,
    SetOnNonInstance,
    InvokeOnNonInstance,
    NotCallable,
    SuperclassNotClass,
    StackOverflow,
    UndefinedVariable(Symbol),
    UndefinedProperty(Symbol),
    Arity {
        expected: u8,
        got: u8,
    },
    /// The cause is in `Vm::output_error`.
    Output,
}

/// A failure of a running program. It displays as the message and a stack trace.
#[derive(Debug)]
pub struct RuntimeError {
    message: String,
    trace: Vec<String>,
}

impl fmt::Display for RuntimeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.trace.iter().try_for_each(|line| write!(f, "\n{line}"))
    }
}

impl<'s> Vm<'s> {
    #[cold]
    pub(super) fn explain(&mut self, fault: Fault, frame: Frame<'s>) -> Error {
        let message = match fault {
            Fault::OperandNotNumber => "Operand must be a number.".to_owned(),
            Fault::OperandsNotNumbers => "Operands must be numbers.".to_owned(),
            Fault::OperandsNotAddable => "Operands must be two numbers or two strings.".to_owned(),
            Fault::StringTooLong => "String too long.".to_owned(),
            Fault::GetOnNonInstance => "Only instances have properties.".to_owned(),
            Fault::SetOnNonInstance => "Only instances have fields.".to_owned(),
            Fault::InvokeOnNonInstance => "Only instances have methods.".to_owned(),
            Fault::NotCallable => "Can only call functions and classes.".to_owned(),
            Fault::SuperclassNotClass => "Superclass must be a class.".to_owned(),
            Fault::StackOverflow => "Stack overflow.".to_owned(),
            Fault::UndefinedVariable(name) => format!("Undefined variable '{}'.", self.name(name)),
            Fault::UndefinedProperty(name) => format!("Undefined property '{}'.", self.name(name)),
            Fault::Arity { expected, got } => {
                format!("Expected {expected} arguments but got {got}.")
            }
            Fault::Output => {
                return Error::Output(self.output_error.take().expect("set with the fault"));
            }
        };
        self.callers.push(Frame {
            pc: frame.pc + 1,
            ..frame
        });
        let (outer, inner) = self
            .callers
            .split_at(self.callers.len().saturating_sub(TRACE_END));
        let (outer, hidden) = outer.split_at(outer.len().min(TRACE_END));
        let gap = (!hidden.is_empty()).then(|| format!("... {} more calls ...", hidden.len()));
        let trace = inner
            .iter()
            .rev()
            .map(describe)
            .chain(gap)
            .chain(outer.iter().rev().map(describe));
        Error::Runtime(RuntimeError {
            message,
            trace: trace.collect(),
        })
    }
}

fn describe(frame: &Frame<'_>) -> String {
    let chunk = &frame.closure.function.chunk;
    let line = chunk.info[frame.pc - 1].line;
    match &chunk.name {
        Some(name) => format!("[line {line}] in {name}()"),
        None => format!("[line {line}] in script"),
    }
}
