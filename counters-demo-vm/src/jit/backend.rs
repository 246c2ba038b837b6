//! From a job to executable memory, on the compiler's thread or the caller's.

use std::error::Error;
use std::mem;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use counters_core::jit::{SourceLine, code_name, register_code};
use counters_core::prelude::*;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CompiledCode, Context};
use memmap2::{Mmap, MmapMut};

use super::stats::{JitEvent, JitPhase};
use super::translate::translate;
use super::{Entry, Job};

/// The machine code of one function.
pub struct Code(Mmap);

impl Code {
    pub fn entry(&self) -> Entry {
        // SAFETY: the memory is executable, and starts with a function of this signature.
        unsafe { mem::transmute(self.0.as_ptr()) }
    }
}

/// A function's index, and its code unless compiling failed.
type Finished = (usize, Option<Code>);

pub struct Backend {
    sync: bool,
    /// Starts with the first job, and ends with us.
    worker: Option<Worker>,
    results: (Sender<Finished>, Receiver<Finished>),
}

/// The compiler's thread, and its queue.
struct Worker {
    jobs: Sender<Job>,
    thread: JoinHandle<()>,
}

impl Backend {
    pub fn new(sync: bool) -> Self {
        Self {
            sync,
            worker: None,
            results: mpsc::channel(),
        }
    }

    pub fn submit(&mut self, job: Job) {
        let results = &self.results.0;
        if !self.sync && self.worker.is_none() {
            self.worker = spawn(results.clone());
        }
        match &self.worker {
            // If the thread has died, the function stays with the interpreter.
            Some(worker) => drop(worker.jobs.send(job)),
            None => work([job], results),
        }
    }

    pub fn finished(&self) -> Option<Finished> {
        self.results.1.try_recv().ok()
    }
}

impl Drop for Backend {
    /// A release build does not wait for code that nothing will run. A debug build does, so that a
    /// panic on the compiler's thread fails the test that caused it.
    fn drop(&mut self) {
        let waits = cfg!(debug_assertions) && !thread::panicking();
        if let Some(Worker { jobs, thread }) = self.worker.take_if(|_| waits) {
            drop(jobs);
            thread.join().expect("the compiler does not panic");
        }
    }
}

/// `None` if no thread can be had.
fn spawn(results: Sender<Finished>) -> Option<Worker> {
    let (jobs, queue) = mpsc::channel();
    let builder = thread::Builder::new().name("jit".into());
    let thread = builder.spawn(move || work(queue, &results)).ok()?;
    Some(Worker { jobs, thread })
}

fn work(jobs: impl IntoIterator<Item = Job>, results: &Sender<Finished>) {
    for job in jobs {
        let code = compile(&job);
        debug_assert!(code.is_ok(), "{:?}", code.err());
        if results.send((job.index, code.ok())).is_err() {
            return;
        }
    }
}

fn compile(job: &Job) -> Result<Code, Box<dyn Error>> {
    static ISA: LazyLock<Option<OwnedTargetIsa>> = LazyLock::new(|| host_isa().ok());
    let isa = ISA
        .as_deref()
        .ok_or("Cranelift does not support this processor")?;
    let name = job.chunk.full_name();
    let mut scope = JitPhase::Compile.enter_keyed(&name);
    scope.label(&name);

    let mut context = Context::for_function(translate(job, isa.default_call_conv()));
    let compiled = {
        scope!(JitPhase::Generate);
        context
            .compile(isa, &mut ControlPlane::default())
            .map_err(|error| error.inner)?
    };
    publish(job, &name, compiled)
}

fn host_isa() -> Result<OwnedTargetIsa, Box<dyn Error>> {
    let mut flags = settings::builder();
    flags.set("opt_level", "speed")?;
    flags.set("enable_verifier", &cfg!(debug_assertions).to_string())?;
    Ok(cranelift_native::builder()?.finish(settings::Flags::new(flags))?)
}

/// Makes the code executable, and tells perf its name and lines.
#[timed(JitPhase::Publish)]
fn publish(job: &Job, function: &str, compiled: &CompiledCode) -> Result<Code, Box<dyn Error>> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(1);

    // Every call goes through an absolute address, so there is nothing to link.
    assert!(compiled.buffer.relocs().is_empty());
    let mut memory = MmapMut::map_anon(compiled.code_buffer().len())?;
    memory.copy_from_slice(compiled.code_buffer());
    let memory = memory.make_exec()?;

    let ranges = compiled
        .buffer
        .get_srclocs_sorted()
        .iter()
        .filter(|range| !range.loc.is_default());
    let lines: Vec<_> = ranges
        .map(|range| SourceLine {
            offset: range.start,
            file: &job.path,
            line: range.loc.bits(),
            column: 0,
        })
        .collect();
    let name = code_name(
        "lox",
        NEXT_ID.fetch_add(1, Ordering::Relaxed),
        &job.path,
        function,
    );
    register_code(&name, &memory, &lines);
    JitEvent::Compiled.incr();
    JitEvent::CodeBytes.add(memory.len() as u64);
    Ok(Code(memory))
}
