//! Noticing that a file was rewritten.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use counters_core::Snapshot;

use crate::Recording;
use crate::recording::describe;

pub(super) struct Watch {
    path: PathBuf,
    /// The modification time and length of the version that was read last.
    version: Option<(SystemTime, u64)>,
    problem: Option<String>,
}

/// What the last look at the file found.
pub(super) enum Status<'a> {
    Missing,
    Unreadable(&'a str),
    Read { age: Duration },
}

impl Watch {
    pub(super) fn new(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            version: None,
            problem: None,
        }
    }

    pub(super) fn name(&self) -> String {
        describe(&self.path)
    }

    pub(super) fn status(&self) -> Status<'_> {
        match (&self.problem, self.version) {
            (Some(problem), _) => Status::Unreadable(problem),
            (None, None) => Status::Missing,
            (None, Some((modified, _))) => Status::Read {
                age: modified.elapsed().unwrap_or_default(),
            },
        }
    }

    /// The file's snapshot, if it is new. A missing file is no error: the program may start later.
    pub(super) fn poll(&mut self) -> Result<Option<Snapshot>> {
        self.read()
            .inspect_err(|error| self.problem = Some(format!("{error:#}")))
    }

    fn read(&mut self) -> Result<Option<Snapshot>> {
        let known = self.version.take();
        let file = match self.path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.problem = None;
                return Ok(None);
            }
            file => file.with_context(|| self.name())?,
        };
        // Reading a pipe would block the screen.
        ensure!(file.is_file(), "{}: not a regular file", self.name());
        self.version = Some((file.modified()?, file.len()));
        if self.version == known {
            return Ok(None);
        }
        self.problem = None;
        Ok(Some(Recording::load(&self.path)?.into_total()))
    }
}
