//! Recording from inside a global allocator, and what a warm path leaves alone.

#![cfg(not(counters_off))]

#[expect(dead_code, reason = "memory is watched here in another way")]
mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread;

use counters_core::prelude::*;
use counters_core::{Timing, capture, reset, set_timing, set_trace, snapshot};

use self::support::alone;

#[derive(Gauges)]
enum Heap {
    Calls,
    #[gauge(peak)]
    Highest,
}

fn record_each_kind(size: usize) {
    scope!("heap.call");
    scope!("heap.by_size", key = size % 100, histogram);
    count!("heap.calls", thread_specific);
    count!(
        "heap.sizes",
        key = "a key that is too long for a fingerprint"
    );
    histogram!("heap.size", size as u64);
    Heap::Calls.add(1);
    Heap::Highest.set(size as i64);
}

/// Records under a lock of its own, so a call back into it would hang if it did not abort.
struct Recording(Mutex<()>);

#[global_allocator]
static ALLOCATOR: Recording = Recording(Mutex::new(()));

/// Off while a test needs the totals to stand still.
static IS_ON: AtomicBool = AtomicBool::new(true);
static RECORDED: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

impl Recording {
    fn record(&self, layout: Layout) {
        if IS_INSIDE.replace(true) {
            std::process::abort();
        }
        let held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if IS_ON.load(Relaxed) {
            scope!("heap.labelled", label = layout.size());
            record_each_kind(layout.size());
            RECORDED.fetch_add(1, Relaxed);
        }
        drop(held);
        IS_INSIDE.set(false);
    }

    fn stop(&self) {
        let _held = self.0.lock();
        IS_ON.store(false, Relaxed);
    }
}

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Recording {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.record(layout);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        self.record(layout);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[test]
fn an_allocator_records_exactly_from_the_start_of_a_thread_to_its_end() {
    alone(|| {
        set_timing(Timing::Auto);
        set_trace(true);
        drop(std::hint::black_box(Box::new(1)));
        set_trace(false);
        let work = |nth| {
            let builder = thread::Builder::new().name(format!("worker {nth}"));
            builder.spawn(|| {
                let (boxes, own) = capture(|| Vec::from_iter((0..2_000).map(Box::new)));
                assert!(own.counter("heap.calls") > Some(boxes.len() as u64));
                reset();
            })
        };
        let workers: Vec<_> = (0..4).map(work).collect();
        workers.into_iter().for_each(|w| w.unwrap().join().unwrap());
        ALLOCATOR.stop();

        let now = snapshot();
        let all = now.ignoring_resets();
        let found = [
            all.counter("heap.calls").unwrap(),
            all.keys("heap.sizes").unwrap().ranked()[0].count,
            all.histogram("heap.size").unwrap().count(),
            all.gauge("heap.calls").unwrap() as u64,
        ];
        assert_eq!(found, [RECORDED.load(Relaxed); 4]);
    });
}

/// The recorder's own memory comes from the C library, whose functions these replace.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod warm_paths {
    use std::ffi::{c_int, c_void};

    use counters_core::limits::EVENTS;

    use super::*;

    thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

    macro_rules! counting {
        ($($name:ident($($argument:ident: $type:ty),*) calls $real:ident;)*) => {$(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($argument: $type),*) -> *mut c_void {
                unsafe extern "C" {
                    fn $real($($argument: $type),*) -> *mut c_void;
                }
                ALLOCATIONS.set(ALLOCATIONS.get() + 1);
                // SAFETY: the caller's promises are passed on.
                unsafe { $real($($argument),*) }
            }
        )*};
    }

    counting! {
        malloc(size: usize) calls __libc_malloc;
        calloc(count: usize, size: usize) calls __libc_calloc;
        realloc(old: *mut c_void, size: usize) calls __libc_realloc;
        memalign(alignment: usize, size: usize) calls __libc_memalign;
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn posix_memalign(
        to: *mut *mut c_void,
        alignment: usize,
        size: usize,
    ) -> c_int {
        // SAFETY: the caller's promises are passed on, and `to` is writable.
        unsafe {
            *to = memalign(alignment, size);
            if (*to).is_null() { libc::ENOMEM } else { 0 }
        }
    }

    fn allocations_in_rounds(rounds: usize) -> u64 {
        let before = ALLOCATIONS.get();
        (0..rounds).for_each(record_each_kind);
        ALLOCATIONS.get() - before
    }

    #[test]
    fn allocate_nothing_however_many_events_there_are() {
        alone(|| {
            ALLOCATOR.stop();
            set_timing(Timing::Exact);
            set_trace(true);
            // Enough to fill the timeline.
            assert!(allocations_in_rounds(EVENTS) > 0);
            for timing in [Timing::Exact, Timing::Off] {
                set_timing(timing);
                assert_eq!(allocations_in_rounds(5_000), 0, "{timing:?}");
            }
        });
    }
}
