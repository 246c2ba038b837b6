use std::fs;

use anyhow::{Result, anyhow};
use measureme::file_header::FILE_HEADER_SIZE;
use measureme::{EventId, PageTag, RawEvent, StringId, split_streams};
use tempfile::TempDir;

use super::{Profiler, same_count};

/// measureme, writing its events to a temporary file.
pub struct Measureme {
    profiler: measureme::Profiler,
    kind: StringId,
    folder: TempDir,
}

impl Measureme {
    /// Creates the file.
    pub fn start() -> Result<Self> {
        let folder = TempDir::new()?;
        let profiler = measureme::Profiler::new(folder.path().join("run"));
        let profiler = profiler.map_err(|error| anyhow!(error))?;
        Ok(Self {
            kind: profiler.alloc_string("scope"),
            profiler,
            folder,
        })
    }
}

impl Profiler for Measureme {
    type Site = EventId;

    fn site(&self, name: &'static str) -> EventId {
        EventId::from_label(self.profiler.alloc_string(name))
    }

    #[inline(always)]
    fn scope<R>(&self, site: &EventId, body: impl FnOnce() -> R) -> R {
        let _scope = (self.profiler).start_recording_interval_event(self.kind, *site, 0);
        body()
    }

    fn check(self, scopes: u64) -> Result<()> {
        drop(self.profiler);
        let file = fs::read(self.folder.path().join("run.mm_profdata"))?;
        let events = &split_streams(&file[FILE_HEADER_SIZE..])[&PageTag::Events];
        let count = (events.len() - FILE_HEADER_SIZE) / size_of::<RawEvent>();
        same_count(count as u64, scopes)
    }
}
