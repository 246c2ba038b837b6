//! Where a report goes, and in which format.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, io, process};

use super::{write_file, write_stderr};
use crate::Snapshot;

/// Where the report goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// Text on standard error.
    Stderr,
    /// JSON if the path ends in `.json`, or else text. `%p` stands for the process id.
    ///
    /// A regular file is replaced atomically, through any symlinks. A FIFO, a device or a path such
    /// as `/dev/stdout` is written to.
    File(PathBuf),
}

/// `-` is standard error and anything else a file, as in `COUNTERS_REPORT`.
impl From<OsString> for Destination {
    fn from(text: OsString) -> Self {
        if text == "-" {
            Self::Stderr
        } else {
            Self::File(text.into())
        }
    }
}

/// A destination that stays put when the program changes its working directory.
#[derive(Clone)]
pub(super) struct Anchored {
    destination: Destination,
    /// Kept apart from the path, since a `%p` in here is just a name.
    directory: PathBuf,
}

impl Anchored {
    pub fn new(destination: Destination) -> Self {
        Self {
            destination,
            directory: env::current_dir().unwrap_or_default(),
        }
    }

    /// Whether each process gets a file of its own.
    pub fn is_per_process(&self) -> bool {
        matches!(&self.destination, Destination::File(path) if with_pid(path, 0) != *path)
    }

    pub fn render(&self, snapshot: &Snapshot) -> String {
        let mut text = match &self.destination {
            Destination::File(path) if is_json(path) => snapshot.to_json(),
            _ => snapshot.to_string(),
        };
        if !text.ends_with('\n') {
            text.push('\n');
        }
        text
    }

    /// An error names the destination.
    pub fn write(&self, report: &str) -> io::Result<()> {
        let (name, result);
        match &self.destination {
            Destination::Stderr => {
                name = PathBuf::from("stderr");
                result = write_stderr(report.as_bytes());
            }
            Destination::File(pattern) => {
                name = self.directory.join(with_pid(pattern, process::id()));
                result = write_file(&name, report.as_bytes());
            }
        }
        result.map_err(|error| {
            let name = name.display();
            let message = format!("cannot write the report (COUNTERS_REPORT) to {name}: {error}");
            io::Error::new(error.kind(), message)
        })
    }
}

fn is_json(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    name.last_chunk::<5>()
        .is_some_and(|end| end.eq_ignore_ascii_case(b".json"))
}

fn with_pid(pattern: &Path, pid: u32) -> PathBuf {
    let mut rest = pattern.as_os_str().as_encoded_bytes();
    let mut path = Vec::new();
    while let Some(at) = rest.windows(2).position(|pair| pair == b"%p") {
        path.extend(&rest[..at]);
        path.extend(pid.to_string().bytes());
        rest = &rest[at + 2..];
    }
    path.extend(rest);
    // SAFETY: the bytes are an `OsStr`'s, cut only next to ASCII and joined by ASCII.
    unsafe { OsString::from_encoded_bytes_unchecked(path) }.into()
}
