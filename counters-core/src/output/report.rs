//! When the report is written: at exit, at intervals, and on request.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{io, panic, process, thread};

use super::destination::Anchored;
use super::{Destination, warn};
use crate::background::spawn;
use crate::sync::Lock;

pub(crate) const MIN_INTERVAL: Duration = Duration::from_millis(1);

static PLAN: Lock<Option<Arc<Plan>>> = Lock::new(None);

struct Plan {
    destination: Anchored,
    interval: Option<Duration>,
    /// The process that asked for the report. Any other is a forked child.
    owner: u32,
    /// Whether periodic reports are over. It is held while writing, so that exit waits for a write
    /// in progress, and no older report lands on the last one. A forked child never takes it.
    retired: Mutex<bool>,
}

/// Arranges for the report. What is `None` stays as an earlier call left it.
pub(crate) fn schedule(destination: Option<Destination>, interval: Option<Duration>) {
    if destination.is_none() && interval.is_none() {
        return;
    }
    if cfg!(target_family = "wasm") {
        return warn(format_args!("COUNTERS_REPORT is not supported on wasm"));
    }
    let earlier = current();
    let kept = || Some(earlier.as_ref()?.destination.clone());
    let Some(destination) = destination.map(Anchored::new).or_else(kept) else {
        return warn(format_args!(
            "COUNTERS_INTERVAL does nothing without COUNTERS_REPORT, which takes a path or -"
        ));
    };
    let plan = Arc::new(Plan {
        destination,
        interval: interval.or_else(|| earlier?.interval),
        owner: process::id(),
        retired: Mutex::new(false),
    });

    let replaced = PLAN.lock().replace(Arc::clone(&plan));
    match replaced {
        Some(replaced) => replaced.retire(),
        None => hook_exit(),
    }
    if let Some(interval) = plan.interval
        && let Err(error) = spawn("counters-report", move || plan.repeat(interval))
    {
        warn(format_args!("COUNTERS_INTERVAL needs a thread: {error}"));
    }
}

/// Writes the report now, if `COUNTERS_REPORT` or [`Config`](crate::Config) asked for one.
///
/// This happens by itself at exit. Call it before leaving in a way that runs no exit handlers:
/// `_exit`, `exec`, `abort`, or `process::exit` on Windows. A forked child writes only to a path
/// with `%p` in it.
///
/// # Errors
///
/// If the destination cannot be written. A report that was already there is left as it was.
pub fn write_report() -> io::Result<()> {
    current().map_or(Ok(()), |plan| plan.write())
}

fn current() -> Option<Arc<Plan>> {
    PLAN.lock().clone()
}

fn hook_exit() {
    extern "C" fn at_exit() {
        // Unwinding out of an exit handler aborts, which would change the exit status.
        let _ = panic::catch_unwind(|| {
            current().inspect(|plan| plan.retire());
            if let Err(error) = write_report() {
                warn(format_args!("{error}"));
            }
        });
    }
    #[cfg(any(unix, windows))]
    // SAFETY: the handler is a plain function that does not unwind.
    let hooked = unsafe { libc::atexit(at_exit) } == 0;
    #[cfg(not(any(unix, windows)))]
    let (hooked, _) = (false, at_exit);
    if !hooked {
        warn(format_args!("COUNTERS_REPORT cannot be written at exit"));
    }
}

impl Plan {
    fn write(&self) -> io::Result<()> {
        if process::id() != self.owner && !self.destination.is_per_process() {
            return Ok(());
        }
        self.destination.write(&self.render())
    }

    fn render(&self) -> String {
        self.destination.render(&crate::snapshot())
    }

    fn retire(&self) {
        if process::id() == self.owner {
            *self.retired.lock().unwrap_or_else(PoisonError::into_inner) = true;
        }
    }

    fn repeat(&self, interval: Duration) {
        let mut was_failing = false;
        loop {
            thread::sleep(interval.max(MIN_INTERVAL));
            // A snapshot runs the host's code, which exit must not have to wait for.
            let report = self.render();
            let retired = self.retired.lock().unwrap_or_else(PoisonError::into_inner);
            if *retired {
                return;
            }
            let written = self.destination.write(&report);
            drop(retired);
            if !was_failing && let Err(error) = &written {
                warn(format_args!("{error}"));
            }
            was_failing = written.is_err();
        }
    }
}
