use std::fs;

use anyhow::{Context, Result};
use hotpath::{Format, HotpathGuard, HotpathGuardBuilder};
use tempfile::NamedTempFile;

use super::{Profiler, same_count};

const ROOT: &str = "main";

/// hotpath, which writes its report to a temporary file when it ends.
pub struct Hotpath {
    guard: HotpathGuard,
    report: NamedTempFile,
}

impl Hotpath {
    /// Starts its collector thread.
    pub fn start() -> Result<Self> {
        let report = NamedTempFile::new()?;
        let guard = HotpathGuardBuilder::new(ROOT)
            .functions_limit(usize::MAX)
            .format(Format::Json)
            .output_path(report.path())
            .build();
        Ok(Self { guard, report })
    }
}

impl Profiler for Hotpath {
    type Site = &'static str;

    fn site(&self, name: &'static str) -> Self::Site {
        name
    }

    #[inline(always)]
    fn scope<R>(&self, site: &Self::Site, body: impl FnOnce() -> R) -> R {
        hotpath::measure_block!(*site, body())
    }

    fn check(self, scopes: u64) -> Result<()> {
        drop(self.guard);
        let report: serde_json::Value = serde_json::from_slice(&fs::read(self.report.path())?)?;
        let functions = report["functions_timing"]["data"].as_array();
        let calls = (functions.context("the report has no functions")?.iter())
            .filter(|function| function["name"] != ROOT)
            .filter_map(|function| function["calls"].as_u64());
        same_count(calls.sum(), scopes)
    }
}
