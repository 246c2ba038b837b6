//! Random recordings, and the snapshot that each should give.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;

use crate::snapshot::*;

const KINDS: [Kind; 3] = [Kind::Counter, Kind::Timer, Kind::Histogram];
const NAMES: usize = 6;

fn name(number: usize) -> String {
    match number {
        0 => "a.b".to_owned(),
        1 => "a_b".to_owned(),
        2 => "\"q\" \\ ;\n\r\t\u{1b}[31m</script>\u{9b}".to_owned(),
        3 => "計測".repeat(40),
        4 => "long::".repeat(14),
        _ => "é ❤\u{fe0f}".repeat(30),
    }
}

/// One increment, scope or sample.
#[derive(Clone, Debug)]
pub(super) struct Record {
    at_ns: u64,
    thread: String,
    kind: usize,
    /// The row's name is the last. For a timer, those before it are the scopes around it.
    path: Vec<usize>,
    key: Option<String>,
    amount: u64,
}

impl Record {
    pub(super) fn random(rng: &mut Rng, position: usize) -> Self {
        Self {
            at_ns: (position as u64 + 1) << 41,
            thread: name(rng.usize(1..4)),
            kind: rng.usize(..KINDS.len()),
            path: (0..rng.usize(1..4)).map(|_| rng.usize(..NAMES)).collect(),
            key: rng.bool().then(|| name(rng.usize(..NAMES))),
            amount: 1 + (rng.u64(..1 << 40) >> rng.u32(..40)),
        }
    }

    fn data(&self, id: impl Fn(usize, usize) -> RowId) -> Data {
        let row = id(self.kind, *self.path.last().unwrap());
        let keys = |count, ns| {
            let stats = |key: &String| KeyStats {
                key: key.clone(),
                count,
                self_ns: ns,
                total_ns: ns,
            };
            let keys = self.key.iter().map(|key| Keys {
                entries: vec![stats(key)],
                error: 0,
            });
            keys.map(|keys| (row, keys)).collect()
        };
        let mut data = Data::default();
        match KINDS[self.kind] {
            Kind::Counter => {
                *data.counters.entry(row) = self.amount;
                data.keys = keys(self.amount, 0);
            }
            Kind::Timer => {
                let time = Duration::from_nanos(self.amount);
                let stats = data.timers.entry(row);
                (stats.calls, stats.self_time, stats.total_time) = (1, time, time);
                data.keys = keys(1, self.amount);
                for (&name, depth) in self.path.iter().zip(0_u32..) {
                    let calls = u64::from(depth as usize + 1 == self.path.len());
                    data.tree.push(Node {
                        parent: depth.checked_sub(1),
                        timer: Some(id(self.kind, name)),
                        calls: Some(calls),
                        self_ns: calls * self.amount,
                        error_ns: None,
                    });
                }
            }
            _ => *data.histograms.entry(row) = histogram_of(&[self.amount]),
        }
        data
    }
}

pub(super) fn records(rng: &mut Rng) -> Vec<Record> {
    (0..rng.usize(..40))
        .map(|position| Record::random(rng, position))
        .collect()
}

pub(super) fn histogram_of(values: &[u64]) -> Histogram {
    let mut buckets = BTreeMap::new();
    for &value in values {
        *buckets.entry(bucket::index(value) as u16).or_default() += 1;
    }
    let sum = values.iter().map(|&value| u128::from(value)).sum();
    let [min, max] = [values.iter().min(), values.iter().max()].map(|end| *end.unwrap_or(&0));
    Histogram::from_parts(buckets.into_iter().collect(), sum, min, max)
}

/// The snapshot of `records`, with its rows declared in a random order.
pub(super) fn snapshot_of(records: &[Record], rng: &mut Rng) -> Snapshot {
    let mut declared = Vec::from_iter(0..KINDS.len() * NAMES);
    rng.shuffle(&mut declared);
    let id = |kind, name| {
        RowId::new(
            declared
                .iter()
                .position(|&row| row == kind * NAMES + name)
                .unwrap(),
        )
    };
    let rows = declared
        .iter()
        .map(|row| Meta::new(KINDS[row / NAMES], &name(row % NAMES)));
    let group = |kind: usize| GroupMeta {
        kind: KINDS[kind],
        name: name(3),
        path: name(4),
        rows: (1..NAMES).map(|name| id(kind, name)).collect(),
    };

    let mut parts = Parts {
        catalog: Arc::new(Catalog::new(rows.collect(), vec![group(0), group(1)])),
        ..Parts::default()
    };
    parts.conditions.process = Some(Process {
        pid: 1,
        name: name(2),
    });
    let mut threads = BTreeMap::<&str, Thread>::new();
    for record in records {
        let thread = threads.entry(&record.thread).or_default();
        thread.name.clone_from(&record.thread);
        let data = record.data(id);
        thread
            .timeline
            .events
            .extend(data.timers.iter().map(|(timer, _)| Event {
                timer,
                track: 0,
                start_ns: record.at_ns - record.amount,
                duration_ns: record.amount,
                label: record.key.clone(),
                rows: vec![(name(2), record.amount)],
            }));
        thread.data.merge(&data);
        parts.all.merge(&data);
        parts.conditions.taken_at_ns = record.at_ns;
    }
    parts.threads = threads.into_values().collect();
    Snapshot::from_parts(parts)
}
