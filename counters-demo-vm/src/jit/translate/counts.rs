//! Counters in generated code.
//!
//! A bump is a plain add at the running thread's base plus the counter's offset. The bumps along
//! a path are summed when compiling, and added as late as the sum is known: at a return, an exit or
//! the head of a loop, or where paths with different sums meet.

use std::collections::BTreeMap;
use std::mem::offset_of;

use counters_core::prelude::*;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, MemFlags};

use super::{Translator, runtime};

/// What a path has yet to add, by counter offset.
pub type Counts = BTreeMap<i32, i64>;

/// A forward jump. Its block stays empty until all the ways to its target are known.
pub struct Edge {
    pub block: Block,
    pub counts: Counts,
}

impl Translator<'_> {
    /// A counter that is off has no offset, and costs no instruction.
    pub(super) fn count(&mut self, counter: impl Counters) {
        if let Some(offset) = counter.id().offset() {
            *self.counts.entry(offset.bytes()).or_default() += 1;
        }
    }

    /// Leads `edges` to `target`. Returns what all of them owe; each adds only what it has on top.
    pub(super) fn join(&mut self, edges: &[Edge], target: Block) -> Counts {
        let amount = |counts: &Counts, offset| counts.get(&offset).copied().unwrap_or(0);
        let mut shared = edges[0].counts.clone();
        for edge in edges {
            shared.retain(|&offset, least| {
                *least = amount(&edge.counts, offset).min(*least);
                *least > 0
            });
        }
        for edge in edges {
            self.switch_to(edge.block);
            self.counts = edge.counts.clone();
            self.counts.retain(|&offset, owed| {
                *owed -= amount(&shared, offset);
                *owed > 0
            });
            self.leave_for(target);
        }
        shared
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
