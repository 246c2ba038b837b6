//! The timeline: each thread's latest measured scopes.

use std::time::Duration;

use super::{RowId, Snapshot};

/// One finished scope.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Event {
    pub(crate) timer: RowId,
    /// Threads of one name that ran at once differ here.
    pub(crate) track: u32,
    pub(crate) start_ns: u64,
    pub(crate) duration_ns: u64,
    pub(crate) label: Option<String>,
    pub(crate) rows: Vec<(String, u64)>,
}

impl Event {
    pub(super) fn end_ns(&self) -> u64 {
        self.start_ns.saturating_add(self.duration_ns)
    }
}

/// A finished scope, as [`Snapshot::timeline`] lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span<'a> {
    /// The timer's name.
    pub name: &'a str,
    /// The thread's name.
    pub thread: &'a str,
    /// Tells apart threads of one name that ran at once.
    pub track: u32,
    /// When it began, on a clock that all threads of the process share.
    pub start: Duration,
    /// How long it lasted.
    pub duration: Duration,
    /// The label that the scope was given.
    pub label: Option<&'a str>,
    /// The rows of a capture that was attached to it.
    pub rows: &'a [(String, u64)],
}

impl Snapshot {
    /// The scopes kept while tracing was on: by thread, track and start, outer before inner.
    pub fn timeline(&self) -> Vec<Span<'_>> {
        let mut spans = Vec::new();
        for thread in &self.parts.threads {
            // Events are kept as they end, so of two with the same extent the later is the outer.
            let events = thread.events.iter().rev();
            let listed = events.filter(|event| self.parts.catalog.is_listed(event.timer));
            spans.extend(listed.map(|event| Span {
                name: self.parts.catalog.name(event.timer),
                thread: &thread.name,
                track: event.track,
                start: Duration::from_nanos(event.start_ns),
                duration: Duration::from_nanos(event.duration_ns),
                label: event.label.as_deref(),
                rows: &event.rows,
            }));
        }
        spans.sort_by_key(|s| (s.thread, s.track, s.start, std::cmp::Reverse(s.duration)));
        spans
    }

    /// How many scopes fell out of the timeline's bounded buffers.
    pub fn dropped_events(&self) -> u64 {
        self.parts
            .threads
            .iter()
            .fold(0, |sum, thread| sum.saturating_add(thread.dropped_events))
    }
}
