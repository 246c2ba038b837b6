//! Names for generated code in Linux `perf`.

#[cfg(target_os = "linux")]
mod jitdump;
#[cfg(target_os = "linux")]
mod map;
mod name;

use std::io;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

pub use name::code_name;

use crate::output::{signals, warn};

/// How generated code is described to `perf`. Both formats need Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PerfFormat {
    /// `/tmp/perf-<pid>.map`: names alone, which `perf report` finds by itself.
    Map = 1,
    /// `jit-<pid>.dump` in the working directory: names, code and source lines, for
    /// `perf record -k 1` followed by `perf inject --jit`.
    Jitdump,
}

/// The source position of the machine code from `offset` up to the next entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine<'a> {
    /// Bytes from the start of the code.
    pub offset: u32,
    /// The source file.
    pub file: &'a str,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, or 0 if unknown.
    pub column: u32,
}

const OFF: u8 = 0;

static FORMAT: AtomicU8 = AtomicU8::new(OFF);

/// Chooses what [`register_code`] writes, as `COUNTERS_PERF` does. `None`, the default, is nothing.
pub fn set_perf_format(format: Option<PerfFormat>) {
    FORMAT.store(format.map_or(OFF, |format| format as u8), Relaxed);
}

/// What [`register_code`] writes now. Only a jitdump has a use for source lines.
#[must_use]
pub fn perf_format() -> Option<PerfFormat> {
    let current = FORMAT.load(Relaxed);
    [PerfFormat::Map, PerfFormat::Jitdump]
        .into_iter()
        .find(|&format| format as u8 == current)
}

/// Tells `perf` the name of a piece of generated code. Call it before the code first runs.
///
/// `code` is the executable memory itself, not a copy: its address is what `perf` looks up. `lines`
/// may be in any order, or empty. If the file cannot be written, one line on stderr says why and
/// registering is switched off.
pub fn register_code(name: &str, code: &[u8], lines: &[SourceLine<'_>]) {
    let Some(format) = perf_format() else { return };
    if !code.is_empty()
        && let Err(error) = signals::suppressed(|| write(format, name, code, lines))
        && FORMAT.swap(OFF, Relaxed) != OFF
    {
        warn(format_args!("perf will not see generated code: {error}"));
    }
}

#[cfg(target_os = "linux")]
fn write(format: PerfFormat, name: &str, code: &[u8], lines: &[SourceLine<'_>]) -> io::Result<()> {
    // A control character would end the name early, and perf ignores a name under three bytes.
    let name = format!("{:_<3}", name.trim().replace(char::is_control, "_"));
    let pid = std::process::id();
    let (path, result);
    match format {
        PerfFormat::Map => {
            path = format!("/tmp/perf-{pid}.map");
            result = map::append(&path, &name, code);
        }
        PerfFormat::Jitdump => {
            path = format!("jit-{pid}.dump");
            result = jitdump::append(&path, &name, code, lines);
        }
    }
    result.map_err(|error| io::Error::new(error.kind(), format!("cannot write {path}: {error}")))
}

#[cfg(not(target_os = "linux"))]
fn write(_: PerfFormat, _: &str, _: &[u8], _: &[SourceLine<'_>]) -> io::Result<()> {
    Err(io::Error::other("COUNTERS_PERF needs Linux"))
}
