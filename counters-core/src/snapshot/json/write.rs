//! From a snapshot to its stored form, in which every list has one canonical order.

use serde_json::Number;

use super::VERSION;
use super::schema::{self, Distribution, Entry, File};
use crate::snapshot::{
    Data, Event, Histogram, Kind, Node, Parts, RowId, Snapshot, Thread, nanos, tree,
};

impl From<&Snapshot> for File {
    fn from(snapshot: &Snapshot) -> Self {
        let since_start = snapshot
            .since_start
            .as_ref()
            .map(|_| snapshot.ignoring_resets());
        Self {
            since_start: since_start.map(|lifetime| Box::new(Writer::new(&lifetime).file())),
            ..Writer::new(snapshot).file()
        }
    }
}

struct Writer<'a> {
    snapshot: &'a Snapshot,
    parts: &'a Parts,
    /// Per row, its position in the array of its kind.
    positions: Vec<u32>,
}

impl<'a> Writer<'a> {
    fn new(snapshot: &'a Snapshot) -> Self {
        let parts = &snapshot.parts;
        let mut positions = vec![0; parts.catalog.rows().len()];
        for kind in Kind::ALL {
            for (row, position) in parts.catalog.sorted_of(kind).zip(0..) {
                positions[row.index()] = position;
            }
        }
        Self {
            snapshot,
            parts,
            positions,
        }
    }

    fn file(&self) -> File {
        let catalog = &self.parts.catalog;
        let [counters, timers, gauges, histograms, ratios] = Kind::ALL.map(|kind| {
            catalog
                .sorted_of(kind)
                .map(|row| self.declared(row))
                .collect()
        });
        let groups = catalog.groups().map(|(_, group)| {
            let mut rows: Vec<u32> = group.rows.iter().map(|&row| self.position(row)).collect();
            rows.sort_unstable();
            let (name, path) = (group.name.clone(), group.path.clone());
            schema::Group {
                kind: group.kind,
                name,
                path,
                rows,
            }
        });
        File {
            version: VERSION,
            conditions: Some(self.parts.conditions.clone()),
            counters,
            timers,
            gauges,
            histograms,
            ratios,
            groups: groups.collect(),
            tree: self.tree(&self.parts.all.tree),
            threads: self
                .parts
                .threads
                .iter()
                .map(|thread| self.thread(thread))
                .collect(),
            caches: self.parts.caches.clone(),
            since_start: None,
        }
    }

    fn position(&self, row: RowId) -> u32 {
        self.positions[row.index()]
    }

    fn declared(&self, row: RowId) -> Entry {
        let (meta, name) = (self.parts.catalog.meta(row), self.parts.catalog.name(row));
        let unless_name = |text: &String| (text != name).then(|| text.clone());
        let (of, to) = meta
            .ratio
            .clone()
            .map(|sides| (sides.of, sides.to))
            .unwrap_or_default();
        Entry {
            name: Some(name.to_owned()),
            process_wide: self.parts.process_wide.binary_search(&row).is_ok(),
            path: unless_name(&meta.path),
            declared_name: unless_name(&meta.name),
            help: meta.help.clone(),
            unit: meta.unit.clone(),
            role: meta.role,
            detail: meta.detail,
            never_on: !meta.enabled,
            peak: meta.peak,
            always: meta.always,
            location: meta.location.clone(),
            of,
            to,
            ..self.values(&self.parts.all, row)
        }
    }

    fn values(&self, data: &Data, row: RowId) -> Entry {
        let mut entry = Entry::default();
        match self.parts.catalog.meta(row).kind {
            Kind::Counter => entry.value = Some(data.counters.get(row).map_or(0, |&n| n).into()),
            Kind::Timer => {
                let stats = data.timers.get(row).copied().unwrap_or_default();
                entry.calls = Some(stats.calls);
                entry.self_ns = Some(nanos(stats.self_time));
                entry.total_ns = Some(nanos(stats.total_time));
                entry.open = stats.open;
                entry.self_error_ns = stats.estimate.map(|errors| nanos(errors.self_error));
                entry.total_error_ns = stats.estimate.map(|errors| nanos(errors.total_error));
                entry.total_is_lower_bound = stats.total_is_lower_bound;
            }
            Kind::Gauge => entry.value = self.parts.gauges.get(row).map(|&level| level.into()),
            Kind::Histogram => {}
            Kind::Ratio => entry.value = self.snapshot.quotient(row).and_then(Number::from_f64),
        }
        entry.distribution = data.histograms.get(row).and_then(distribution);
        if let Some(keys) = data.keys.get(row) {
            entry.keys = keys.ranked().into_iter().cloned().collect();
            entry.key_error = keys.error;
        }
        entry
    }

    fn thread(&self, thread: &Thread) -> schema::Thread {
        let Thread { data, timeline, .. } = thread;
        let mut rows: Vec<RowId> = (data.counters.nonzero_rows())
            .chain(data.timers.nonzero_rows())
            .chain(data.histograms.nonzero_rows())
            .chain(data.keys.nonzero_rows())
            .collect();
        rows.sort_by_key(|&row| (self.position(row), row));
        rows.dedup();
        let entries = |kind| {
            let rows = rows
                .iter()
                .filter(|&&row| self.parts.catalog.meta(row).kind == kind);
            rows.map(|&row| Entry {
                row: Some(self.position(row)),
                ..self.values(data, row)
            })
            .collect()
        };
        let event = |event: &Event| schema::Event {
            timer: self.position(event.timer),
            track: event.track,
            start_ns: event.start_ns,
            duration_ns: event.duration_ns,
            label: event.label.clone(),
            rows: event.rows.clone(),
        };
        let later_tracks = timeline.dropped.range(1..);
        schema::Thread {
            name: Some(thread.name.clone()),
            counters: entries(Kind::Counter),
            timers: entries(Kind::Timer),
            histograms: entries(Kind::Histogram),
            tree: self.tree(&data.tree),
            events: timeline.events.iter().map(event).collect(),
            dropped_events: timeline.all_dropped(),
            dropped_on_later_tracks: later_tracks
                .map(|(&track, &count)| (track, count))
                .collect(),
        }
    }

    fn tree(&self, nodes: &[Node]) -> Vec<schema::Node> {
        let node = |node: Node| schema::Node {
            parent: node.parent,
            timer: node.timer.map(|row| self.position(row)),
            calls: node.calls,
            self_ns: node.self_ns,
            self_error_ns: node.error_ns,
        };
        tree::ranked(nodes, &self.parts.catalog)
            .into_iter()
            .map(node)
            .collect()
    }
}

fn distribution(values: &Histogram) -> Option<Box<Distribution>> {
    Some(Box::new(Distribution {
        count: values.count(),
        sum: values.sum(),
        min: values.min()?,
        max: values.max()?,
        buckets: values
            .buckets()
            .map(|(range, count)| (*range.start(), count))
            .collect(),
    }))
}
