//! What the interpreter records for the JIT to speculate from.

use counters_core::jit::{MethodProfile, SiteKind};

use crate::bytecode::{Chunk, Op};
use crate::heap::{Class, Instance, Tag, Text};
use crate::vm::Registers;

pub fn for_chunk(chunk: &Chunk) -> MethodProfile {
    let instructions = (0..).zip(&chunk.code);
    MethodProfile::new(instructions.filter_map(|(pc, op)| Some((pc, site_kind(op)?))))
}

#[inline(always)]
fn site_kind(op: &Op) -> Option<SiteKind> {
    match op {
        Op::Branch { .. } | Op::Loop { .. } => Some(SiteKind::Branch),
        Op::GetProperty { .. }
        | Op::SetProperty { .. }
        | Op::Invoke { .. }
        | Op::InvokeSuper { .. }
        | Op::Add(_) => Some(SiteKind::Receiver),
        _ => None,
    }
}

/// Records what `op` is about to work on. Only the VM's thread records; the compiler's reads.
#[inline(always)]
pub fn observe(profile: &MethodProfile, pc: u32, op: &Op, registers: Registers<'_>) {
    if site_kind(op).is_some() {
        record(profile, pc, op, registers);
    }
}

#[inline(never)]
fn record(profile: &MethodProfile, pc: u32, op: &Op, registers: Registers<'_>) {
    let branch = |taken| {
        if let Some(site) = profile.branch(pc) {
            site.record_unshared(taken);
        }
    };
    let class = match *op {
        Op::Branch { src, when, .. } => return branch(registers.get(src).is_truthy() == when),
        Op::Loop { .. } => return branch(true),
        Op::GetProperty { object, .. }
        | Op::SetProperty { object, .. }
        | Op::Invoke { base: object, .. } => registers
            .get(object)
            .as_object::<Instance>()
            .map(|instance| instance.shape().id.get()),
        Op::InvokeSuper { class, .. } => registers
            .get(class)
            .as_object::<Class>()
            .map(|class| class.empty_shape().id.get()),
        // An addition that has recorded nothing has seen only numbers.
        Op::Add(op) => registers
            .get(op.left)
            .as_object::<Text>()
            .map(|_| Tag::Text as u64),
        _ => None,
    };
    if let Some(class) = class
        && let Some(site) = profile.receiver(pc)
    {
        site.record_unshared(class);
    }
}
