//! Each value of one side of a comparison, over its runs.

use std::collections::{BTreeMap, HashMap, HashSet};

use counters_core::Kind;
use counters_core::snapshot::Row;

use crate::measure::{Measure, Reading, Sample, why_unrecorded};
use crate::{Filter, Recording};

/// What both sides know a row by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct RowId<'a> {
    pub(super) kind: Kind,
    /// The path if both sides have it. Else the name, which survives a move to another module.
    handle: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SeriesId<'a> {
    pub(super) row: RowId<'a>,
    pub(super) measure: Measure,
    pub(super) key: Option<&'a str>,
}

impl SeriesId<'_> {
    /// Whether this is the first number that a reader of the row would look at.
    pub(super) fn is_headline(self) -> bool {
        self.key.is_none() && self.measure == measures(self.row.kind)[0]
    }
}

#[derive(Clone, Copy)]
pub(super) struct About<'a> {
    pub(super) name: &'a str,
    pub(super) unit: &'a str,
}

pub(super) struct Side<'a> {
    runs: usize,
    series: BTreeMap<SeriesId<'a>, (About<'a>, Vec<Reading>)>,
    unrecorded: HashSet<RowId<'a>>,
}

fn measures(kind: Kind) -> &'static [Measure] {
    use Measure::{Calls, Count, Max, Mean, P50, P99, SelfTime, TotalTime, Value};
    match kind {
        Kind::Counter | Kind::Gauge | Kind::Ratio => &[Value],
        Kind::Timer => &[SelfTime, TotalTime, Calls, P50, P99, Max],
        Kind::Histogram => &[Count, Mean, P50, P99, Max],
    }
}

impl<'a> Side<'a> {
    pub(super) fn new(ours: &'a Recording, theirs: &Recording, filter: &Filter) -> Self {
        let path = |row: &Row<'a>| (row.meta.kind, row.meta.path.as_str());
        let shared: HashSet<_> = theirs
            .total()
            .rows()
            .map(|row| (row.meta.kind, row.meta.path.as_str()))
            .collect();
        let mut side = Self {
            runs: ours.runs().len(),
            series: BTreeMap::new(),
            unrecorded: HashSet::new(),
        };
        let mut known = HashMap::new();
        for row in ours.total().rows().filter(|row| filter.accepts(row.name)) {
            let handle = if shared.contains(&path(&row)) {
                &row.meta.path
            } else {
                row.name
            };
            let id = RowId {
                kind: row.meta.kind,
                handle,
            };
            if why_unrecorded(ours.total(), &row).is_some() {
                side.unrecorded.insert(id);
            } else {
                known.insert(path(&row), (id, row.name));
            }
        }
        for row in ours.runs().iter().flat_map(|run| run.rows()) {
            if let Some(&(id, name)) = known.get(&path(&row)) {
                side.read(id, name, &row);
            }
        }
        side
    }

    fn read(&mut self, id: RowId<'a>, name: &'a str, row: &Row<'a>) {
        let mut add = |measure: Measure, key, reading| {
            let about = About {
                name,
                unit: measure.unit(row.meta),
            };
            let series = self.series.entry(SeriesId {
                row: id,
                measure,
                key,
            });
            series.or_insert((about, Vec::new())).1.push(reading);
        };
        let Some(value) = row.value else { return };
        for &measure in measures(id.kind) {
            if let Some(reading) = measure.read(value, row.distribution) {
                add(measure, None, reading);
            }
        }
        let Some(keys) = row.keys else { return };
        let measure = measures(id.kind)[0];
        for stats in keys.ranked() {
            let reading = measure.of_key(stats, keys.error());
            add(measure, Some(&stats.key), reading);
        }
    }

    pub(super) fn series(&self) -> impl Iterator<Item = (SeriesId<'a>, About<'a>)> {
        self.series.iter().map(|(id, (about, _))| (*id, *about))
    }

    /// A sum that some runs lack was 0 in those.
    pub(super) fn sample(&self, id: SeriesId<'a>) -> Option<Sample> {
        let mut readings = self.series.get(&id)?.1.clone();
        if id.measure.is_a_sum(id.row.kind) {
            readings.resize(self.runs, Reading::ZERO);
        }
        Sample::of(&readings)
    }

    /// Whether this is the total time of a timer with nothing nested in it.
    pub(super) fn repeats_another(&self, id: SeriesId<'a>) -> bool {
        let mean = |measure| {
            self.sample(SeriesId { measure, ..id })
                .map(|sample| sample.mean)
        };
        id.measure == Measure::TotalTime && mean(Measure::TotalTime) == mean(Measure::SelfTime)
    }

    pub(super) fn left_unrecorded(&self, id: SeriesId<'a>) -> bool {
        self.unrecorded.contains(&id.row)
    }
}
