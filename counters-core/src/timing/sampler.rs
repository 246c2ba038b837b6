//! The sampler's thread.
//!
//! It looks at a thread only if the thread has asked since the last look, which a thread does as
//! it collects its sample. So a blocked thread costs nothing, and an idle program lets it park.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::thread::{self, Thread};
use std::time::Duration;
use std::{array, iter, ptr};

use super::tree::Node;
use super::{Request, Stack, Timings};
use crate::clock::{self, MICROSECOND};
use crate::memory::{AtomicRef, Word};

/// The mean time between looks starts short, so that a short run gets enough of them, and grows by
/// [`SLOWING`] with each.
const SHORTEST_PERIOD: u64 = 250 * MICROSECOND;
const LONGEST_PERIOD: u64 = 2_000 * MICROSECOND;
const SLOWING: u64 = 3 * MICROSECOND;

/// Looks that find nobody before it parks. Waking it for each short-lived thread would tie its
/// looks to the start of their lives.
const PATIENCE: u32 = 8;

/// The marks that one look copies.
const WINDOW: usize = 64;

static STARTED: AtomicBool = AtomicBool::new(false);
static RUNNING: AtomicBool = AtomicBool::new(false);
static THREAD: OnceLock<Thread> = OnceLock::new();
static PARKED: AtomicBool = AtomicBool::new(false);
static PERIOD: AtomicU64 = AtomicU64::new(SHORTEST_PERIOD);
/// The threads that want a look, linked through their mailboxes.
static QUEUE: AtomicPtr<Timings> = AtomicPtr::new(ptr::null_mut());

/// One look at a stack.
pub(super) struct Sample {
    /// When, on the wall clock.
    pub(super) at: u64,
    /// The time since the look before.
    pub(super) weight: u64,
    /// What that would be, on average, if the sampler never had to wait for a core.
    pub(super) period: u64,
    pub(super) context: Option<&'static Node>,
    height: usize,
    /// The height of the first of `marks`.
    first: usize,
    marks: [u64; WINDOW],
}

impl Sample {
    /// The sampled scopes' timers, outermost first. Those far from the top are taken as they are now.
    pub(super) fn marks(&self, stack: &Stack) -> impl Iterator<Item = usize> {
        let outer = stack.marks().iter().take(self.first).map(Word::get);
        let marks = outer.chain(self.marks.iter().copied());
        marks.take(self.height).map(|mark| mark as usize)
    }
}

/// The sampler's from [`enqueue`] until it requests [`Request::Sample`], and then the owner's.
#[repr(align(64))]
pub(super) struct Mailbox {
    next: AtomicRef<Timings>,
    context: AtomicRef<Node>,
    header: [Word; 5],
    marks: [Word; WINDOW],
}

impl Mailbox {
    pub(super) fn new() -> Self {
        Self {
            next: AtomicRef::none(),
            context: AtomicRef::none(),
            header: Default::default(),
            marks: [const { Word::new(0) }; WINDOW],
        }
    }

    pub(super) fn sample(&self) -> Sample {
        let [at, weight, period, height, first] = self.header.each_ref().map(Word::get);
        Sample {
            at,
            weight,
            period,
            context: self.context.get(),
            height: height as usize,
            first: first as usize,
            marks: self.marks.each_ref().map(Word::get),
        }
    }

    fn post(&self, sample: &Sample) {
        self.context.set(sample.context);
        let (height, first) = (sample.height as u64, sample.first as u64);
        let header = [sample.at, sample.weight, sample.period, height, first];
        let words = self.header.iter().chain(&self.marks);
        iter::zip(words, header.iter().chain(&sample.marks)).for_each(|(to, &from)| to.set(from));
    }
}

/// Starts the thread, once. If it cannot start, auto timing stays exact.
pub(crate) fn start() {
    if cfg!(target_family = "wasm") || STARTED.swap(true, Relaxed) {
        return;
    }
    if let Ok(handle) = crate::background::spawn("counters-sampler", run) {
        THREAD.get_or_init(|| handle.thread().clone());
        RUNNING.store(true, SeqCst);
    }
}

pub(super) fn is_running() -> bool {
    RUNNING.load(SeqCst)
}

/// A forked child has no sampler, and gets none.
#[cfg(unix)]
pub(crate) fn lost() {
    STARTED.store(true, Relaxed);
    RUNNING.store(false, SeqCst);
}

/// Goes back to the shortest period, for a measurement that has no samples yet.
pub(crate) fn hurry() {
    PERIOD.store(SHORTEST_PERIOD, Relaxed);
}

pub(super) fn enqueue(timings: &'static Timings) {
    _ = QUEUE.fetch_update(SeqCst, Acquire, |head| {
        timings.mailbox.next.set(queued(head));
        Some(ptr::from_ref(timings).cast_mut())
    });
    if PARKED.load(SeqCst) {
        THREAD.get().inspect(|thread| thread.unpark());
    }
}

fn queued(head: *mut Timings) -> Option<&'static Timings> {
    // SAFETY: the queue holds null or a `&'static Timings`.
    unsafe { head.as_ref() }
}

fn run() {
    let mut jitter = fastrand::Rng::with_seed(clock::wall());
    loop {
        PARKED.store(true, SeqCst);
        while QUEUE.load(SeqCst).is_null() {
            thread::park();
        }
        PARKED.store(false, Release);

        let (mut last, mut empty) = (clock::wall(), 0);
        while empty < PATIENCE {
            let period = PERIOD.load(Relaxed);
            PERIOD.store(LONGEST_PERIOD.min(period + SLOWING), Relaxed);
            // Without jitter, a loop in step with the period would always be seen in one place.
            thread::sleep(Duration::from_nanos(period / 2 + jitter.u64(..period)));
            let now = clock::wall();
            let weight = now.saturating_sub(std::mem::replace(&mut last, now));

            let mut next = queued(QUEUE.swap(ptr::null_mut(), SeqCst));
            empty = if next.is_none() { empty + 1 } else { 0 };
            while let Some(timings) = next {
                next = timings.mailbox.next.get();
                look(timings, weight, period);
            }
        }
    }
}

/// Reading the top takes its cache line from the owner, whose stores then wait to get it back.
/// Marks that are read in that moment belong with the top, so where to read is guessed beforehand.
fn look(timings: &Timings, weight: u64, period: u64) {
    let stack = &timings.stack;
    let window_for = |height: usize| height.saturating_sub(WINDOW * 3 / 4);
    let mut first = window_for(timings.mailbox.sample().height);
    let copy =
        |marks: &[Word], first| array::from_fn(|at| marks.get(first + at).map_or(0, Word::get));
    let (height, context) = (stack.top().height(), stack.context.get());
    let mut marks = copy(stack.marks(), first);
    if height > first + WINDOW || (first > 0 && height < first + WINDOW / 8) {
        first = window_for(height);
        marks = copy(stack.marks(), first);
    }
    timings.mailbox.post(&Sample {
        at: clock::wall(),
        weight,
        period,
        context,
        height,
        first,
        marks,
    });
    timings.request(Request::Sample);
}
