//! All that the compiler knows about a function. It never touches the VM's heap, so it can run
//! on another thread.

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use counters_core::jit::{MethodProfile, ReceiverState};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Exit;
use crate::bytecode::{Chunk, Op, Symbol};
use crate::heap::{Access, CacheEntry, Function, InlineCache, Value};
use crate::vm::Vm;

/// A branch that went one way this many times, and never the other, is compiled as a guard.
const ONE_WAY_SAMPLES: u64 = 16;

/// A function that was compiled more often than this has too many rare branches to guess at.
const OPTIMISTIC_COMPILATIONS: u32 = 4;

pub struct Job {
    /// The function's index in the program.
    pub index: usize,
    pub path: Arc<str>,
    pub chunk: Arc<Chunk>,
    /// The instructions to compile.
    pub part: Range<u32>,
    /// The values of the string literals that the function uses.
    pub strings: FxHashMap<u32, u64>,
    pub globals: FxHashMap<Symbol, Global>,
    pub stack_limit: usize,
    /// The interpreter goes on recording here while the compiler reads.
    profile: Arc<MethodProfile>,
    /// For each property site, by shape.
    targets: Vec<BTreeMap<u64, Target>>,
    failures: FxHashSet<(u32, Exit)>,
    is_optimistic: bool,
}

/// A global variable, as it was when the job was made.
#[derive(Clone, Copy)]
pub struct Global {
    pub address: usize,
    /// Once true, true for good.
    pub is_defined: bool,
    pub is_number: bool,
}

/// An [`Access`], with addresses for pointers.
#[derive(Clone, Copy)]
pub enum Target {
    Field(u32),
    Method { closure: u64 },
    AddField { slot: u32, shape: u64 },
}

impl From<Access> for Target {
    fn from(access: Access) -> Self {
        match access {
            Access::Field(slot) => Self::Field(slot),
            Access::Method(closure) => Self::Method {
                closure: closure.address(),
            },
            Access::AddField(slot, shape) => Self::AddField {
                slot,
                shape: shape.address(),
            },
        }
    }
}

fn targets(cache: &InlineCache) -> BTreeMap<u64, Target> {
    let target = |entry: &CacheEntry| (entry.shape.get(), entry.access.into());
    cache.history.borrow().values().map(target).collect()
}

/// What to compile for a property site.
pub struct Guess<T> {
    /// The shapes to handle inline, most frequent first.
    pub cases: Vec<(u64, T)>,
    /// Whether other shapes are expected too. If not, they exit.
    pub needs_fallback: bool,
}

impl Job {
    pub fn new(vm: &Vm<'_>, function: &Function, part: Range<u32>) -> Self {
        let tier = &function.tier;
        let mut job = Self {
            index: function.index,
            path: Arc::clone(&vm.path),
            chunk: Arc::clone(&function.chunk),
            part: part.clone(),
            strings: FxHashMap::default(),
            globals: FxHashMap::default(),
            stack_limit: vm.stack.limit(),
            profile: tier
                .profile
                .clone()
                .expect("a function with no profile is never compiled"),
            targets: function.caches.iter().map(targets).collect(),
            failures: tier.failures.borrow().clone(),
            is_optimistic: tier.compilations.get() <= OPTIMISTIC_COMPILATIONS,
        };
        for pc in part {
            match function.chunk.code[pc as usize] {
                Op::String { index, .. } => {
                    job.strings
                        .insert(index, Value::from(vm.strings[index as usize]).bits());
                }
                Op::GetGlobal { name, .. } | Op::SetGlobal { name, .. } => {
                    let cell = &vm.globals[name as usize];
                    let global = Global {
                        address: ptr::from_ref(cell).expose_provenance(),
                        is_defined: !cell.get().is_absent(),
                        is_number: cell.get().as_number().is_some(),
                    };
                    job.globals.insert(name, global);
                }
                _ => {}
            }
        }
        job
    }

    /// Each instruction to compile, with its offset.
    pub fn instructions(&self) -> impl Iterator<Item = (u32, Op)> {
        let at = |pc| (pc, self.chunk.code[pc as usize]);
        self.part.clone().map(at)
    }

    pub fn has_failed(&self, pc: u32, exit: Exit) -> bool {
        self.failures.contains(&(pc, exit))
    }

    /// Whether the loop that ends at `pc` has ever gone round.
    pub fn has_looped(&self, pc: u32) -> bool {
        self.profile
            .branch(pc)
            .is_some_and(|site| site.read().taken > 0)
    }

    /// Whether the branch at `pc` is taken, if it always goes the same way.
    pub fn branch_direction(&self, pc: u32) -> Option<bool> {
        let seen = self
            .profile
            .branch(pc)
            .filter(|_| self.is_optimistic)?
            .read();
        match (seen.taken, seen.not_taken) {
            (ONE_WAY_SAMPLES.., 0) => Some(true),
            (0, ONE_WAY_SAMPLES..) => Some(false),
            _ => None,
        }
    }

    pub fn adds_strings(&self, pc: u32) -> bool {
        self.profile
            .receiver(pc)
            .is_some_and(|site| site.read().total() > 0)
    }

    /// `inline` says how to handle a target in generated code, or `None` to leave it to the VM.
    pub fn guess<T>(&self, pc: u32, site: u32, inline: impl Fn(Target) -> Option<T>) -> Guess<T> {
        let receivers = self
            .profile
            .receiver(pc)
            .expect("a property site is profiled")
            .read();
        let is_megamorphic = matches!(receivers.state(), ReceiverState::Megamorphic);
        let mut guess = Guess {
            cases: Vec::new(),
            needs_fallback: is_megamorphic || self.has_failed(pc, Exit::Shape),
        };
        let frequent: Vec<_> = receivers.classes().iter().map(|seen| seen.class).collect();
        let mut targets = Vec::from_iter(&self.targets[site as usize]);
        // The profile ranks only a few shapes. The cache knows more, which go last.
        targets.sort_by_key(|(shape, _)| frequent.iter().take_while(|seen| seen != shape).count());
        for (&shape, &target) in targets {
            match inline(target) {
                Some(case) => guess.cases.push((shape, case)),
                None => guess.needs_fallback = true,
            }
        }
        guess
    }
}
