//! The page for a recording.

use std::time::Duration;

use counters_core::Snapshot;
use counters_core::render::units::{grouped, percent, share, time};
use counters_core::snapshot::Row;

use super::page::{Page, Text, View};
use super::{charts, distributions, tables};
use crate::{Limit, Recording};

pub(super) fn page(recording: &Recording, limit: Limit) -> Page {
    let snapshot = recording.total();
    let threads: Vec<_> = snapshot.threads().collect();
    let groups: Vec<_> = snapshot.groups().collect();
    let outermost = tables::outermost(&groups);
    let discounted_ns = snapshot.conditions().discounted_ns;
    let view = |thread: Option<&str>, snapshot: &Snapshot| {
        let tables = [
            tables::timers(snapshot, limit),
            tables::counters(snapshot, &outermost, limit),
            tables::caches(snapshot, limit),
            distributions::table(snapshot, limit),
            tables::ratios(snapshot, limit),
            tables::gauges(snapshot, limit),
        ];
        View {
            thread: thread.map(Text::from),
            flame: charts::flame(snapshot, discounted_ns),
            tables: tables.into_iter().flatten().collect(),
        }
    };

    let mut whole = view(None, snapshot);
    let is_empty = whole.tables.is_empty();
    whole
        .tables
        .extend(tables::totals(snapshot, &groups, limit));
    whole.tables.extend(tables::threads(&threads, limit));
    whole.tables.extend(tables::without_data(snapshot, limit));
    let mut views = vec![whole];
    if threads.len() > 1 {
        views.extend(threads.iter().map(|(name, own)| view(Some(name), own)));
    }
    let nothing = is_empty.then(|| "Nothing was recorded.".to_owned());
    let notes = nothing.into_iter().chain(recording.notes());
    Page {
        figures: figures(snapshot, threads.len()),
        notes: notes.map(Text::from).collect(),
        views,
        timeline: charts::timeline(snapshot),
    }
}

fn figures(snapshot: &Snapshot, threads: usize) -> Vec<(&'static str, Text)> {
    let some_time = |span: Duration| (!span.is_zero()).then(|| time(span));
    let some_count = |count: i128| (count > 0).then(|| grouped(count));
    let elapsed = Duration::from_nanos(snapshot.conditions().elapsed_ns);
    let calls = snapshot.timers().map(|row| i128::from(row.value.calls));
    let fired = |row: &Row<'_>| row.value.is_some_and(|v| !v.is_zero());
    let entries = snapshot.rows().filter(fired).count();
    let caches = snapshot.caches();
    let missed = share(
        caches.misses(),
        caches.hits().saturating_add(caches.misses()),
    );
    let figures = [
        ("Elapsed", some_time(elapsed)),
        ("Timed, on all threads", some_time(snapshot.timed())),
        ("Timed calls", some_count(calls.sum())),
        ("Entries recorded", some_count(entries as i128)),
        ("Threads", some_count(threads as i128)),
        ("Inline cache misses", missed.map(percent)),
    ];
    let known = |(label, figure): (_, Option<String>)| Some((label, figure?.into()));
    figures.into_iter().filter_map(known).collect()
}
