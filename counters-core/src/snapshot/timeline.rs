//! The timeline: each thread's latest measured scopes.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{RowId, Snapshot, Tally};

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

/// The events of one thread name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Timeline {
    /// Those of one track are in the order that they ended.
    pub(crate) events: Vec<Event>,
    /// By track: how many older events it lost. Never zero.
    pub(super) dropped: BTreeMap<u32, u64>,
}

impl Timeline {
    /// Adds the latest events of a track, and the number that it lost before them.
    pub(crate) fn add_track(&mut self, track: u32, (events, dropped): (Vec<Event>, u64)) {
        self.events.extend(events);
        self.add_dropped(track, dropped);
    }

    pub(super) fn add_dropped(&mut self, track: u32, count: u64) {
        if count > 0 {
            self.dropped.entry(track).or_default().add(&count);
        }
    }

    pub(super) fn all_dropped(&self) -> u64 {
        self.dropped.values().copied().fold(0, u64::saturating_add)
    }

    /// By track: how many events it has had, kept or not.
    fn ended(&self) -> BTreeMap<u32, u64> {
        let mut ended = self.dropped.clone();
        for event in &self.events {
            ended.entry(event.track).or_default().add(&1);
        }
        ended
    }

    pub(super) fn merge(&mut self, other: &Self, same_tracks: bool) {
        let last = self.ended().into_keys().last().filter(|_| !same_tracks);
        let first_free = last.map_or(0, |last| last.saturating_add(1));
        self.events.extend(other.events.iter().map(|event| Event {
            track: event.track.saturating_add(first_free),
            ..event.clone()
        }));
        for (track, &count) in &other.dropped {
            self.add_dropped(track.saturating_add(first_free), count);
        }
    }

    /// Events are told apart by counting, since their times may be on a thread's own clock.
    pub(super) fn since(&self, earlier: &Self) -> Self {
        let mut new = self.ended();
        for (track, before) in earlier.ended() {
            new.entry(track).and_modify(|now| *now = now.since(&before));
        }
        let is_new = |event: &&Event| {
            let left = new.entry(event.track).or_default();
            left.checked_sub(1).map(|fewer| *left = fewer).is_some()
        };
        let mut events = Vec::from_iter(self.events.iter().rev().filter(is_new).cloned());
        events.reverse();
        new.retain(|_, not_kept| *not_kept > 0);
        Self {
            events,
            dropped: new,
        }
    }

    pub(super) fn renumbered(&self, ids: &[RowId]) -> Self {
        let mut renumbered = self.clone();
        for event in &mut renumbered.events {
            event.timer = ids[event.timer.index()];
        }
        renumbered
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
    /// When it began, on a clock that all threads of the process share. Under the CPU clock or a
    /// manual one, each thread has its own.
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
            let events = thread.timeline.events.iter().rev();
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
        self.parts.threads.iter().fold(0, |sum, thread| {
            sum.saturating_add(thread.timeline.all_dropped())
        })
    }
}
