//! Keeping Lox values unboxed, and out of memory for as long as possible.
//!
//! A register's stack slot is written only before a jump, a call or an exit. A global is written
//! at once. Either is read from memory only if its value is not known.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlags};

use super::{Exit, Translator};
use crate::bytecode::{Reg, Symbol};
use crate::heap::{Tag, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Register(Reg),
    Global(Symbol),
}

impl From<Reg> for Place {
    fn from(register: Reg) -> Self {
        Self::Register(register)
    }
}

/// A Lox value in the IR.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typed {
    Nil,
    /// An `I8` that is 0 or 1.
    Bool(ir::Value),
    /// An `F64`.
    Number(ir::Value),
    /// An `I64` that holds a [`Value`].
    Any(ir::Value),
}

#[derive(Clone, Copy)]
pub struct Known {
    pub value: Typed,
    /// Whether memory holds the value too.
    pub is_saved: bool,
}

impl Translator<'_> {
    pub(super) fn get(&mut self, place: impl Into<Place>) -> Typed {
        let place = place.into();
        if let Some(known) = self.known.get(&place) {
            return known.value;
        }
        let value = Typed::Any(self.load_place(place));
        self.known.insert(
            place,
            Known {
                value,
                is_saved: true,
            },
        );
        value
    }

    pub(super) fn set(&mut self, place: impl Into<Place>, value: Typed) {
        let place = place.into();
        let is_saved = matches!(place, Place::Global(_));
        if is_saved {
            self.store_place(place, value);
        }
        self.known.insert(place, Known { value, is_saved });
    }

    pub(super) fn boxed(&mut self, register: Reg) -> ir::Value {
        let value = self.get(register);
        self.as_word(value)
    }

    /// Gives the number in `place`, and exits if it holds anything else.
    pub(super) fn number(&mut self, place: impl Into<Place>, exit: Exit) -> ir::Value {
        let value = self.get(place);
        if let Typed::Number(number) = value {
            return number;
        }
        let word = self.as_word(value);
        let is_number = self.is_number(word);
        self.guard(is_number, exit);
        let number = self.as_float(value);
        for copy in self.known.values_mut().filter(|known| known.value == value) {
            copy.value = Typed::Number(number);
        }
        number
    }

    /// Gives whether the truth of a register is `truth`.
    pub(super) fn truth_is(&mut self, register: Reg, truth: bool) -> ir::Value {
        match self.get(register) {
            Typed::Nil => self.builder.ins().iconst(I8, i64::from(!truth)),
            Typed::Number(_) => self.builder.ins().iconst(I8, i64::from(truth)),
            Typed::Bool(value) if truth => value,
            Typed::Bool(value) => self.builder.ins().icmp_imm(IntCC::Equal, value, 0),
            Typed::Any(word) => {
                let above_nil = self
                    .builder
                    .ins()
                    .iadd_imm(word, -(Value::NIL.bits() as i64));
                let test = if truth {
                    IntCC::UnsignedGreaterThan
                } else {
                    IntCC::UnsignedLessThanOrEqual
                };
                self.builder.ins().icmp_imm(test, above_nil, 1)
            }
        }
    }

    pub(super) fn as_word(&mut self, value: Typed) -> ir::Value {
        match value {
            Typed::Nil => self.word(Value::NIL.bits()),
            Typed::Bool(truth) => {
                let truth = self.builder.ins().uextend(I64, truth);
                self.builder
                    .ins()
                    .iadd_imm(truth, Value::FALSE.bits() as i64)
            }
            Typed::Number(number) => self.builder.ins().bitcast(I64, MemFlags::new(), number),
            Typed::Any(word) => word,
        }
    }

    pub(super) fn as_float(&mut self, value: Typed) -> ir::Value {
        if let Typed::Number(number) = value {
            return number;
        }
        let word = self.as_word(value);
        self.builder.ins().bitcast(F64, MemFlags::new(), word)
    }

    pub(super) fn is_number(&mut self, word: ir::Value) -> ir::Value {
        self.builder
            .ins()
            .icmp_imm(IntCC::UnsignedLessThan, word, Value::NIL.bits() as i64)
    }

    pub(super) fn has_tag(&mut self, word: ir::Value, tag: Tag) -> ir::Value {
        let top = self.builder.ins().ushr_imm(word, i64::from(Tag::SHIFT));
        self.builder.ins().icmp_imm(IntCC::Equal, top, tag as i64)
    }

    /// Forgets the registers from `live` up, whose values nothing will read.
    pub(super) fn forget_from(&mut self, live: Reg) {
        self.known
            .retain(|place, _| !matches!(*place, Place::Register(register) if register >= live));
    }

    /// Brings memory up to date for a path that does not come back.
    pub(super) fn store_unsaved(&mut self) {
        let unsaved: Vec<_> = self
            .known
            .iter()
            .filter(|(_, known)| !known.is_saved)
            .map(|(&place, known)| (place, known.value))
            .collect();
        for (place, value) in unsaved {
            self.store_place(place, value);
        }
    }

    pub(super) fn save_all(&mut self) {
        self.store_unsaved();
        self.known
            .values_mut()
            .for_each(|known| known.is_saved = true);
    }

    pub(super) fn load_place(&mut self, place: impl Into<Place>) -> ir::Value {
        let (base, offset) = self.address(place.into());
        self.load(base, offset)
    }

    fn store_place(&mut self, place: Place, value: Typed) {
        let (base, offset) = self.address(place);
        self.store(value, base, offset);
    }

    fn address(&mut self, place: Place) -> (ir::Value, usize) {
        match place {
            Place::Register(register) => {
                (self.registers, usize::from(register) * size_of::<Value>())
            }
            Place::Global(name) => (self.word(self.job.globals[&name].address as u64), 0),
        }
    }

    pub(super) fn word(&mut self, bits: u64) -> ir::Value {
        self.builder.ins().iconst(I64, bits as i64)
    }

    pub(super) fn load(&mut self, base: ir::Value, offset: usize) -> ir::Value {
        self.builder
            .ins()
            .load(I64, MemFlags::trusted(), base, offset as i32)
    }

    /// Loads a word that stays the same throughout the call, so Cranelift may hoist the load.
    pub(super) fn load_constant(&mut self, base: ir::Value, offset: usize) -> ir::Value {
        let flags = MemFlags::trusted().with_readonly().with_can_move();
        self.builder.ins().load(I64, flags, base, offset as i32)
    }

    pub(super) fn store(&mut self, value: Typed, base: ir::Value, offset: usize) {
        let bits = if let Typed::Number(number) = value {
            number
        } else {
            self.as_word(value)
        };
        self.builder
            .ins()
            .store(MemFlags::trusted(), bits, base, offset as i32);
    }
}
