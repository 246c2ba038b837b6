//! Reading files: one snapshot, or the snapshots of repeated runs.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use counters_core::render::notes;
use counters_core::snapshot::Span;
use counters_core::{Snapshot, Timing};
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::Filter;

const MAX_SNAPSHOT_MIB: u64 = 1024;

/// One or more runs of a program.
#[derive(Clone, Debug)]
pub struct Recording {
    total: Snapshot,
    /// Empty if `total` is the only run.
    runs: Vec<Snapshot>,
    filter: Filter,
}

impl From<Snapshot> for Recording {
    fn from(total: Snapshot) -> Self {
        Self {
            total,
            runs: Vec::new(),
            filter: Filter::default(),
        }
    }
}

impl Recording {
    /// Repeated runs, each with the snapshots of its processes merged.
    pub fn of_runs(mut runs: Vec<Snapshot>) -> Result<Self> {
        if runs.len() == 1 {
            return Ok(runs.remove(0).into());
        }
        let total = merged(runs.iter().cloned().map(Ok))?;
        Ok(Self {
            runs,
            ..total.into()
        })
    }

    /// Reads a snapshot file, stdin for `-`, or a folder in which each `.json` file is a run.
    pub fn load(path: &Path) -> Result<Self> {
        if path.is_dir() {
            let files = snapshot_files(path)?;
            ensure!(
                !files.is_empty(),
                "{}: this folder has no .json file",
                path.display()
            );
            let mut runs = Vec::new();
            for file in files {
                runs.extend_from_slice(Self::load(&file)?.runs());
            }
            return Self::of_runs(runs).with_context(|| describe(path));
        }
        Self::from_json(&read_text(path, MAX_SNAPSHOT_MIB)?).with_context(|| describe(path))
    }

    /// Reads several, and merges them.
    pub fn load_all(paths: &[PathBuf]) -> Result<Self> {
        match paths {
            [path] => Self::load(path),
            _ => Ok(merged(paths.iter().map(|path| Ok(Self::load(path)?.total)))?.into()),
        }
    }

    /// Reads a snapshot, and the runs that `counters run -n` keeps beside their sum.
    pub fn from_json(json: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Runs<'a> {
            #[serde(default, borrow)]
            runs: Vec<&'a RawValue>,
        }

        let total = Snapshot::from_json(json)?;
        // A search is much faster than a second parse.
        if !json.contains("\"runs\"") {
            return Ok(total.into());
        }
        let Runs { runs } = serde_json::from_str(json).context("runs")?;
        let read = |(at, run): (usize, &RawValue)| {
            Snapshot::from_json(run.get()).with_context(|| format!("runs[{at}]"))
        };
        let runs = runs
            .into_iter()
            .enumerate()
            .map(read)
            .collect::<Result<_>>()?;
        Ok(Self {
            runs,
            ..total.into()
        })
    }

    /// A snapshot of the sum of the runs, with each run under `runs` if there are several.
    pub fn to_json(&self) -> Result<String> {
        let total = self.total.to_json();
        if self.runs.is_empty() {
            return Ok(total);
        }
        let runs = self
            .runs
            .iter()
            .map(|run| RawValue::from_string(run.to_json()));
        let runs = to_raw_value(&runs.collect::<Result<Vec<_>, _>>()?)?;
        let mut fields: BTreeMap<&str, &RawValue> = serde_json::from_str(&total)?;
        fields.insert("runs", &runs);
        Ok(serde_json::to_string(&fields)?)
    }

    /// The sum of all runs.
    pub fn total(&self) -> &Snapshot {
        &self.total
    }

    /// Gives up all but the sum.
    pub fn into_total(self) -> Snapshot {
        self.total
    }

    /// Each run. There is at least one.
    pub fn runs(&self) -> &[Snapshot] {
        if self.runs.is_empty() {
            std::slice::from_ref(&self.total)
        } else {
            &self.runs
        }
    }

    /// What a reader of [`total`](Self::total) must know to judge its numbers.
    pub fn notes(&self) -> Vec<String> {
        self.own_notes().chain(notes(&self.total)).collect()
    }

    /// Narrows every report of [`total`](Self::total). It is an error if no name is left.
    pub fn narrow(&mut self, filter: &Filter) -> Result<()> {
        if !filter.is_empty() {
            self.total.narrow(|name| filter.accepts(name));
            self.filter = filter.clone();
            let any = self.total.rows().next().is_some() || !self.total.caches().is_empty();
            ensure!(any, "no name matches the filter");
        }
        Ok(())
    }

    pub(crate) fn filter(&self) -> &Filter {
        &self.filter
    }

    pub(crate) fn own_notes(&self) -> impl Iterator<Item = String> {
        let sum =
            (self.runs.len() > 1).then(|| format!("This is the sum of {} runs.", self.runs.len()));
        let filtered = "Rows are filtered. Totals and shares still count them all.";
        sum.into_iter()
            .chain((!self.filter.is_empty()).then(|| filtered.to_owned()))
    }
}

/// The sum of `snapshots`, which must not mix clocks.
pub(crate) fn merged(snapshots: impl IntoIterator<Item = Result<Snapshot>>) -> Result<Snapshot> {
    let mut snapshots = snapshots.into_iter();
    let mut sum = snapshots
        .next()
        .unwrap_or_else(|| Ok(Snapshot::default()))?;
    for snapshot in snapshots {
        let snapshot = snapshot?;
        if mixes_clocks(&sum, &snapshot) {
            bail!("cannot merge wall-clock time with CPU time: record with one COUNTERS_CLOCK");
        }
        sum.merge(&snapshot);
    }
    Ok(sum)
}

pub(crate) fn mixes_clocks(a: &Snapshot, b: &Snapshot) -> bool {
    let (a, b) = (a.conditions(), b.conditions());
    a.clock != b.clock && a.timing != Timing::Off && b.timing != Timing::Off
}

/// A timeline, split into the spans of each thread.
pub(crate) fn tracks<'a, 's>(spans: &'a [Span<'s>]) -> impl Iterator<Item = &'a [Span<'s>]> {
    spans.chunk_by(|a, b| (a.thread, a.track) == (b.thread, b.track))
}

/// The `.json` files in `folder`, by name.
pub(crate) fn snapshot_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = || {
        fs::read_dir(folder)?
            .map(|entry| Ok(entry?.path()))
            .collect::<io::Result<_>>()
    };
    let mut files: Vec<PathBuf> = list().with_context(|| describe(folder))?;
    files.retain(|file| file.extension().is_some_and(|end| end == "json") && file.is_file());
    files.sort();
    Ok(files)
}

/// The text of a file, or of stdin for `-`: UTF-8, or what its byte-order mark says.
pub(crate) fn read_text(path: &Path, max_mib: u64) -> Result<String> {
    let read = || {
        let max_bytes = max_mib << 20;
        let too_large = || format!("larger than the limit of {max_mib} MiB");
        let source: Box<dyn Read> = if path == Path::new("-") {
            Box::new(io::stdin())
        } else {
            let file = File::open(path)?;
            ensure!(file.metadata()?.len() <= max_bytes, too_large());
            Box::new(file)
        };
        let mut bytes = Vec::new();
        source.take(max_bytes + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= max_bytes, too_large());
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed {
            let line = text
                .split('\u{fffd}')
                .next()
                .unwrap_or_default()
                .split('\n')
                .count();
            bail!("line {line} is not {} text", encoding.name());
        }
        Ok(text.into_owned())
    };
    read().with_context(|| describe(path))
}

/// How messages name an input.
pub(crate) fn describe(path: &Path) -> String {
    if path == Path::new("-") {
        "stdin".to_owned()
    } else {
        path.display().to_string()
    }
}
