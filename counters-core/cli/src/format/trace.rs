//! The timeline in Chrome's Trace Event Format.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use counters_core::snapshot::Span;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Recording;
use crate::output::say;
use crate::recording::tracks;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trace<'a> {
    trace_events: Vec<Event<'a>>,
    display_time_unit: &'static str,
    other_data: Value,
}

#[derive(Serialize)]
struct Event<'a> {
    name: &'a str,
    cat: &'static str,
    /// The phase: `X` is a complete span, and `M` names a process or a thread.
    ph: char,
    /// In microseconds, as is `dur`.
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<f64>,
    pid: u32,
    tid: u32,
    args: BTreeMap<&'static str, Value>,
}

pub(super) fn render(recording: &Recording) -> Result<String> {
    let snapshot = recording.total();
    let spans = snapshot.timeline();
    if spans.is_empty() {
        say("the timeline is empty: record with COUNTERS_TRACE=1");
    }
    let process = snapshot.conditions().process.as_ref();
    let pid = process.map_or(1, |process| process.pid);
    let naming = |what, tid, name: &str| Event {
        name: what,
        cat: "__metadata",
        ph: 'M',
        ts: 0.0,
        dur: None,
        pid,
        tid,
        args: BTreeMap::from([("name", name.into())]),
    };

    let mut events = vec![naming(
        "process_name",
        0,
        process.map_or("counters", |p| &p.name),
    )];
    for (track, tid) in tracks(&spans).zip(1..) {
        events.push(naming("thread_name", tid, track[0].thread));
        events.extend(track.iter().map(|span| Event {
            name: span.name,
            cat: "counters",
            ph: 'X',
            ts: micros(span.start),
            dur: Some(micros(span.duration)),
            pid,
            tid,
            args: arguments(span),
        }));
    }
    let other_data = json!({ "notes": recording.notes().join(" ") });
    let trace = Trace {
        trace_events: events,
        display_time_unit: "ns",
        other_data,
    };
    Ok(serde_json::to_string(&trace)? + "\n")
}

fn micros(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

fn arguments(span: &Span<'_>) -> BTreeMap<&'static str, Value> {
    // A browser would round a larger number.
    let exact = |n: u64| {
        if n < 1 << 53 {
            Value::from(n)
        } else {
            n.to_string().into()
        }
    };
    let rows = span.rows.iter().map(|(name, value)| (name, exact(*value)));
    let rows = (!span.rows.is_empty()).then(|| ("rows", rows.collect()));
    span.label
        .map(|label| ("label", label.into()))
        .into_iter()
        .chain(rows)
        .collect()
}
