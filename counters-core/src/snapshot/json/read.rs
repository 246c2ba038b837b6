//! From the stored form to a snapshot. Everything that other code relies on is checked here.

use std::collections::HashSet;
use std::fmt::Display;
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use super::JsonError;
use super::schema::{self, Distribution, Entry, File};
use crate::snapshot::{
    Catalog, Conditions, Data, Estimate, Event, GroupMeta, Histogram, Keys, Kind, Meta, Node,
    Operands, Parts, RowId, Snapshot, Thread, Timeline, TimerStats, Timing, bucket,
};

/// What is wrong, behind the path to it, such as `threads[2].tree[7].parent: ...`.
type Checked<T> = Result<T, String>;

impl TryFrom<File> for Snapshot {
    type Error = JsonError;

    fn try_from(mut file: File) -> Result<Self, JsonError> {
        let since_start = file
            .since_start
            .take()
            .map(|file| parts(*file).map(Arc::new));
        let since_start = since_start
            .transpose()
            .map_err(|fault| format!("since_start.{fault}"));
        let snapshot = parts(file).and_then(|parts| {
            Ok(Self {
                parts,
                since_start: since_start?,
            })
        });
        snapshot.map_err(|fault| JsonError(format!("the snapshot is damaged at {fault}")))
    }
}

fn parts(file: File) -> Checked<Parts> {
    let arrays = [
        file.counters,
        file.timers,
        file.gauges,
        file.histograms,
        file.ratios,
    ];
    let layout = Layout(arrays.each_ref().map(Vec::len));

    let (mut rows, mut gauges, mut process_wide) = (Vec::new(), Vec::new(), Vec::new());
    let mut values = Values::default();
    for (kind, entries) in Kind::ALL.into_iter().zip(arrays) {
        let mut paths = HashSet::new();
        each(format_args!("{kind}s"), entries, |entry| {
            let row = RowId::new(rows.len());
            let meta = declaration(kind, &entry)?;
            unique(&mut paths, meta.path.clone(), "name")?;
            rows.push(meta);
            process_wide.extend(entry.process_wide.then_some(row));
            if let (Kind::Gauge, Some(level)) = (kind, &entry.value) {
                let level = level.as_i64().ok_or("value: not a signed 64-bit integer")?;
                gauges.push((row, level));
            }
            values.read(kind, row, entry)
        })?;
    }

    let mut paths = HashSet::new();
    let groups = each(
        "groups",
        file.groups,
        |schema::Group {
             kind,
             name,
             path,
             rows,
         }| {
            unique(&mut paths, (kind, path.clone()), "path")?;
            let mut seen = HashSet::new();
            let member = |at| unique(&mut seen, at, "rows").and(layout.row(kind, at, "rows"));
            let rows = rows.into_iter().map(member).collect::<Checked<_>>()?;
            Ok(GroupMeta {
                kind,
                name,
                path,
                rows,
            })
        },
    )?;

    let mut names = HashSet::new();
    let threads = each("threads", file.threads, |thread| {
        let thread = layout.thread(thread)?;
        unique(&mut names, thread.name.clone(), "name")?;
        Ok(thread)
    })?;

    // A file that does not say how it was timed must not be reported as "timers were off".
    let unstated = || Conditions {
        timing: Timing::Exact,
        ..Conditions::default()
    };
    let mut parts = Parts {
        catalog: Arc::new(Catalog::new(rows, groups)),
        conditions: file.conditions.unwrap_or_else(unstated),
        all: values.with_tree(layout.tree(file.tree)?),
        threads,
        gauges: gauges.into_iter().collect(),
        process_wide,
        caches: file.caches,
    };
    parts.sort();
    Ok(parts)
}

fn declaration(kind: Kind, entry: &Entry) -> Checked<Meta> {
    let name = required(entry.name.as_ref(), "name")?;
    let operands = || Operands {
        of: entry.of.clone(),
        to: entry.to.clone(),
    };
    Ok(Meta {
        kind,
        name: entry.declared_name.as_ref().unwrap_or(name).clone(),
        path: entry.path.as_ref().unwrap_or(name).clone(),
        help: entry.help.clone(),
        unit: entry.unit.clone(),
        role: entry.role,
        detail: entry.detail,
        peak: entry.peak,
        enabled: !entry.never_on,
        always: entry.always,
        location: entry.location.clone(),
        ratio: (kind == Kind::Ratio).then(operands),
    })
}

/// The length of each kind's array. Row ids run through them in turn.
struct Layout([usize; Kind::ALL.len()]);

impl Layout {
    fn row(&self, kind: Kind, position: u32, field: &str) -> Checked<RowId> {
        let (before, len) = (&self.0[..kind as usize], self.0[kind as usize]);
        if position as usize >= len {
            return Err(format!(
                "{field}: {position} is past the end of the {len} {kind}s"
            ));
        }
        Ok(RowId::new(before.iter().sum::<usize>() + position as usize))
    }

    fn thread(&self, thread: schema::Thread) -> Checked<Thread> {
        let (mut values, mut seen) = (Values::default(), HashSet::new());
        for (kind, entries) in [
            (Kind::Counter, thread.counters),
            (Kind::Timer, thread.timers),
            (Kind::Histogram, thread.histograms),
        ] {
            each(format_args!("{kind}s"), entries, |entry| {
                let row = self.row(kind, required(entry.row, "row")?, "row")?;
                unique(&mut seen, row, "row")?;
                values.read(kind, row, entry)
            })?;
        }
        let events = each("events", thread.events, |event| {
            let schema::Event {
                timer,
                track,
                start_ns,
                duration_ns,
                label,
                rows,
            } = event;
            let timer = self.row(Kind::Timer, timer, "timer")?;
            Ok(Event {
                timer,
                track,
                start_ns,
                duration_ns,
                label,
                rows,
            })
        })?;
        let mut timeline = Timeline {
            events,
            ..Timeline::default()
        };
        for (track, count) in thread.dropped_on_later_tracks {
            timeline.add_dropped(track, count);
        }
        timeline.add_dropped(
            0,
            thread.dropped_events.saturating_sub(timeline.all_dropped()),
        );
        Ok(Thread {
            name: required(thread.name, "name")?,
            data: values.with_tree(self.tree(thread.tree)?),
            timeline,
        })
    }

    fn tree(&self, nodes: Vec<schema::Node>) -> Checked<Vec<Node>> {
        each("tree", nodes.into_iter().zip(0..), |(node, position)| {
            let schema::Node {
                parent,
                timer,
                calls,
                self_ns,
                self_error_ns,
            } = node;
            if let Some(parent) = parent {
                required(timer, "timer")?;
                if parent >= position {
                    return Err(format!("parent: {parent} is not an earlier node"));
                }
            }
            let timer = timer
                .map(|at| self.row(Kind::Timer, at, "timer"))
                .transpose()?;
            Ok(Node {
                parent,
                timer,
                calls,
                self_ns,
                error_ns: self_error_ns,
            })
        })
    }
}

/// The values of one thread or of all, as they are read.
#[derive(Default)]
struct Values {
    counters: Vec<(RowId, u64)>,
    timers: Vec<(RowId, TimerStats)>,
    histograms: Vec<(RowId, Histogram)>,
    keys: Vec<(RowId, Keys)>,
}

impl Values {
    fn read(&mut self, kind: Kind, row: RowId, entry: Entry) -> Checked<()> {
        match kind {
            Kind::Counter => {
                let value = required(entry.value.as_ref(), "value")?.as_u64();
                self.counters
                    .push((row, value.ok_or("value: not an unsigned 64-bit integer")?));
            }
            Kind::Timer => self.timers.push((row, timer(&entry)?)),
            Kind::Gauge | Kind::Histogram | Kind::Ratio => {}
        }
        if let (Kind::Timer | Kind::Histogram, Some(stored)) = (kind, entry.distribution) {
            let values = histogram(*stored).map_err(|fault| format!("distribution.{fault}"))?;
            self.histograms.push((row, values));
        }
        let has_keys = !entry.keys.is_empty() || entry.key_error > 0;
        if has_keys && matches!(kind, Kind::Counter | Kind::Timer) {
            let mut seen = HashSet::new();
            each("keys", &entry.keys, |stats| {
                unique(&mut seen, &stats.key, "key")
            })?;
            self.keys.push((
                row,
                Keys {
                    entries: entry.keys,
                    error: entry.key_error,
                },
            ));
        }
        Ok(())
    }

    fn with_tree(self, tree: Vec<Node>) -> Data {
        Data {
            counters: self.counters.into_iter().collect(),
            timers: self.timers.into_iter().collect(),
            histograms: self.histograms.into_iter().collect(),
            keys: self.keys.into_iter().collect(),
            tree,
        }
    }
}

fn timer(entry: &Entry) -> Checked<TimerStats> {
    let time = |ns, field| required(ns, field).map(Duration::from_nanos);
    let estimate = match (entry.self_error_ns, entry.total_error_ns) {
        (None, None) => None,
        (self_ns, total_ns) => Some(Estimate {
            self_error: time(self_ns, "self_error_ns")?,
            total_error: time(total_ns, "total_error_ns")?,
        }),
    };
    Ok(TimerStats {
        calls: required(entry.calls, "calls")?,
        self_time: time(entry.self_ns, "self_ns")?,
        total_time: time(entry.total_ns, "total_ns")?,
        open: entry.open,
        estimate,
        total_is_lower_bound: entry.total_is_lower_bound,
    })
}

fn histogram(stored: Distribution) -> Checked<Histogram> {
    let mut previous = None;
    let buckets = each("buckets", stored.buckets, |(low, count)| {
        let index = bucket::index(low);
        if bucket::bounds(index).0 != low {
            Err(format!("0: no bucket starts at {low}"))
        } else if previous.replace(low) >= Some(low) {
            Err("0: buckets must ascend".to_owned())
        } else if count == 0 {
            Err("1: an empty bucket is not listed".to_owned())
        } else {
            Ok((index as u16, count))
        }
    })?;
    let values = Histogram::from_parts(buckets, stored.sum, stored.min, stored.max);
    if values.count() != stored.count {
        Err(format!("count: the buckets hold {}", values.count()))
    } else if values.min().is_some_and(|min| min != stored.min) {
        Err("min: not the least value of these buckets".to_owned())
    } else if values.max().is_some_and(|max| max != stored.max) {
        Err("max: not the greatest value of these buckets".to_owned())
    } else {
        Ok(values)
    }
}

/// Reads the items of an array, and puts the array's name and the position before a fault.
fn each<T, U>(
    array: impl Display,
    items: impl IntoIterator<Item = T>,
    mut read: impl FnMut(T) -> Checked<U>,
) -> Checked<Vec<U>> {
    let placed = |(at, item)| read(item).map_err(|fault| format!("{array}[{at}].{fault}"));
    items.into_iter().enumerate().map(placed).collect()
}

fn required<T>(value: Option<T>, field: &str) -> Checked<T> {
    value.ok_or_else(|| format!("{field}: missing"))
}

fn unique<T: Eq + Hash>(seen: &mut HashSet<T>, value: T, field: &str) -> Checked<()> {
    if seen.insert(value) {
        Ok(())
    } else {
        Err(format!("{field}: listed twice"))
    }
}
