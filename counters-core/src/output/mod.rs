//! What leaves the process: the report, and warnings.
//!
//! Nothing here panics, raises a signal, or changes the program's exit status.

mod destination;
mod file;
mod report;
pub(crate) mod signals;

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

pub use destination::Destination;
pub use report::write_report;
pub(crate) use report::{MIN_INTERVAL, schedule};

use crate::render::escape;

/// Writes one line on stderr, if there is one. Control characters are escaped.
pub(crate) fn warn(message: fmt::Arguments<'_>) {
    let line = format!("counters: {}\n", escape(&message.to_string()));
    // There is nowhere left to report a failure.
    let _ = write_stderr(line.as_bytes());
}

/// Goes around std's lock, which a stuck thread may hold, or one that a fork left behind.
#[cfg(unix)]
fn write_stderr(bytes: &[u8]) -> io::Result<()> {
    signals::suppressed(|| file::Descriptor(libc::STDERR_FILENO).write_all(bytes))
}

#[cfg(not(unix))]
fn write_stderr(bytes: &[u8]) -> io::Result<()> {
    io::stderr().write_all(bytes)
}

/// Writes `bytes` as a report is written: a regular file is replaced atomically, through any
/// symlinks, and a FIFO, a device or a path such as `/dev/stdout` is written to.
///
/// # Errors
///
/// If that fails. A regular file is then left as it was.
pub fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    signals::suppressed(|| file::write(path, bytes))
}
