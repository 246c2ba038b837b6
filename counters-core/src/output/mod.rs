//! What leaves the process: the report, and warnings.
//!
//! Nothing here panics, raises a signal, or changes the program's exit status.
#![allow(dead_code)]

mod file;
mod signals;

use std::io::{self, Write};
use std::{fmt, thread};

use crate::render::escape;

/// Writes one line on stderr, if there is one. Control characters are escaped.
pub(crate) fn warn(message: fmt::Arguments<'_>) {
    let line = format!("counters: {}\n", escape(&message.to_string()));
    // There is nowhere left to report a failure.
    let _ = signals::suppressed(|| write_stderr(line.as_bytes()));
}

/// Goes around std's lock, which a stuck thread may hold, or one that a fork left behind.
#[cfg(unix)]
fn write_stderr(bytes: &[u8]) -> io::Result<()> {
    file::Descriptor(libc::STDERR_FILENO).write_all(bytes)
}

#[cfg(not(unix))]
fn write_stderr(bytes: &[u8]) -> io::Result<()> {
    io::stderr().write_all(bytes)
}

/// Starts a detached thread that takes none of the signals meant for the program.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let builder = thread::Builder::new().name(name.to_owned());
    signals::blocked(|| builder.spawn(work)).map(drop)
}
