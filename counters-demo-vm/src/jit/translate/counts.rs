//! Counters in generated code.
//!
//! A bump is a plain add at the running thread's base plus the counter's offset. The bumps along
//! a straight path are summed when compiling, and added once, wherever that path is left.

use std::mem::offset_of;

use counters_core::prelude::*;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, MemFlags};

use super::{Translator, runtime};

impl Translator<'_> {
    /// A counter that is off has no offset, and costs no instruction.
    pub(super) fn count(&mut self, counter: impl Counters) {
        if let Some(offset) = counter.id().offset() {
            *self.counts.entry(offset.bytes()).or_default() += 1;
        }
    }

    /// Emits the adds for a way out of the current path. The other ways still owe them.
    pub(super) fn add_counts(&mut self) {
        if self.counts.is_empty() {
            return;
        }
        let base = self.load(self.context, offset_of!(runtime::Context, counters));
        for (&offset, &amount) in &self.counts {
            let count = self
                .builder
                .ins()
                .load(I64, MemFlags::trusted(), base, offset);
            let count = self.builder.ins().iadd_imm(count, amount);
            self.builder
                .ins()
                .store(MemFlags::trusted(), count, base, offset);
        }
    }
}
