//! Where results and messages go.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use counters_core::render::{escape, write_file};

/// Where a result goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    /// Standard output.
    Stdout,
    /// Standard error, while standard output belongs to a measured program.
    Stderr,
    /// A file, which is replaced whole or not at all.
    File(PathBuf),
}

impl Output {
    /// The file `path`, or stdout for none or for `-`. It must not be one of `inputs`.
    pub(crate) fn new(path: Option<&Path>, inputs: &[impl AsRef<Path>]) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else {
            return Ok(Self::Stdout);
        };
        let real = |path: &Path| fs::canonicalize(path).ok().filter(|path| path.is_file());
        let target = real(path);
        if target.is_some() && inputs.iter().any(|input| real(input.as_ref()) == target) {
            bail!(
                "{}: this is an input, so choose another output file",
                path.display()
            );
        }
        Ok(Self::File(path.to_owned()))
    }

    pub(crate) fn extension(&self) -> Option<String> {
        let Self::File(path) = self else { return None };
        Some(path.extension()?.to_str()?.to_ascii_lowercase())
    }

    /// Writes all of `text`. A reader that has seen enough and closed its pipe is no error.
    pub fn write(&self, text: &str) -> Result<()> {
        let bytes = text.as_bytes();
        let (result, name) = match self {
            Self::Stdout => {
                let mut stdout = io::stdout().lock();
                (
                    stdout.write_all(bytes).and_then(|()| stdout.flush()),
                    "stdout".into(),
                )
            }
            Self::Stderr => (io::stderr().write_all(bytes), "stderr".into()),
            Self::File(path) => (write_file(path, bytes), path.to_string_lossy()),
        };
        match result {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            result => result.with_context(|| format!("cannot write {name}")),
        }
    }
}

/// Writes one line on stderr. Names in it cannot act on the terminal.
pub(crate) fn say(message: impl Display) {
    // There is nowhere left to report a failure.
    let _ = Output::Stderr.write(&format!("counters: {}\n", escape(&message.to_string())));
}
