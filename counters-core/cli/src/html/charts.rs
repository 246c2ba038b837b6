//! The flame graph and the timeline. Both are nested bars along an axis of time.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use counters_core::Snapshot;
use counters_core::render::total_errors;
use counters_core::render::units::{self, grouped, percent};
use counters_core::snapshot::{Frame, Span};
use serde::Serialize;

use super::page::Text;
use crate::recording::tracks;

#[derive(Serialize)]
pub(super) struct Chart {
    /// What each of a bar's facts is.
    labels: [&'static str; 4],
    lanes: Vec<Lane>,
    /// Bars refer to these by position, as most are used many times.
    texts: Vec<Text>,
}

#[derive(Serialize)]
struct Lane {
    thread: Option<Text>,
    bars: Vec<Bar>,
}

impl Lane {
    fn busy_ns(&self) -> u128 {
        let outermost = |&Bar(depth, _, length, ..): &Bar| (depth == 0).then_some(length);
        self.bars.iter().filter_map(outermost).sum()
    }
}

/// Depth, start and length in nanoseconds, whether it is an estimate, its name, and its facts. The
/// first fact is written on the bar. Bars of one depth never overlap, and come in order of start.
#[derive(Serialize)]
struct Bar(usize, u128, u128, bool, usize, [usize; 4]);

#[derive(Default)]
struct Texts(HashMap<String, usize>);

impl Texts {
    fn position(&mut self, text: impl AsRef<str> + Into<String>) -> usize {
        self.0.get(text.as_ref()).copied().unwrap_or_else(|| {
            let next = self.0.len();
            self.0.insert(text.into(), next);
            next
        })
    }

    fn into_list(self) -> Vec<Text> {
        let mut list = vec![Text::default(); self.0.len()];
        for (text, at) in self.0 {
            list[at] = text.into();
        }
        list
    }
}

/// The call tree, unless it took no time. Only the whole process knows `discounted_ns`.
pub(super) fn flame(snapshot: &Snapshot, discounted_ns: u64) -> Option<Chart> {
    let frames = snapshot.tree();
    let roots = frames.iter().filter(|frame| frame.parent.is_none());
    let whole: u128 = roots.map(|frame| frame.total_time.as_nanos()).sum();
    if whole == 0 {
        return None;
    }
    let mut texts = Texts::default();
    // Per depth, where the next bar starts.
    let mut starts = vec![0];
    let bar = |(frame, total_error): (&Frame<'_>, _)| {
        let (start, length) = (starts[frame.depth], frame.total_time.as_nanos());
        starts.truncate(frame.depth);
        starts.extend([start + length, start]);
        let calls = frame.calls.filter(|_| frame.name != Frame::MERGED);
        let facts = [
            time(frame.total_time, total_error),
            percent(length as f64 / whole as f64),
            time(frame.self_time, frame.self_error),
            calls.map(grouped).unwrap_or_default(),
        ];
        let (name, facts) = (texts.position(frame.name), facts.map(|f| texts.position(f)));
        let is_estimate = total_error.is_some();
        Bar(frame.depth, start, length, is_estimate, name, facts)
    };
    let bars = frames
        .iter()
        .zip(total_errors(&frames, discounted_ns))
        .map(bar)
        .collect();
    Some(Chart {
        labels: ["total", "share", "self", "calls"],
        lanes: vec![Lane { thread: None, bars }],
        texts: texts.into_list(),
    })
}

fn time(time: Duration, error: Option<Duration>) -> String {
    match error {
        Some(error) => format!("~{} {}", units::time(time), units::error(time, error)),
        None => units::time(time),
    }
}

/// The traced scopes, if there are any, with a lane for each thread, the busiest first.
pub(super) fn timeline(snapshot: &Snapshot) -> Option<Chart> {
    let spans = snapshot.timeline();
    let origin = spans.iter().map(|span| span.start).min()?;
    let mut texts = Texts::default();
    let mut lanes: Vec<_> = tracks(&spans)
        .map(|track| lane(track, origin, &mut texts))
        .collect();
    lanes.sort_by_cached_key(|lane| Reverse(lane.busy_ns()));
    Some(Chart {
        labels: ["label", "duration", "start", "recorded"],
        lanes,
        texts: texts.into_list(),
    })
}

fn lane(track: &[Span<'_>], origin: Duration, texts: &mut Texts) -> Lane {
    // When each enclosing scope ends.
    let mut ends = Vec::new();
    let bar = |span: &Span<'_>| {
        let (start, length) = ((span.start - origin).as_nanos(), span.duration.as_nanos());
        while ends.pop_if(|end| *end <= start).is_some() {}
        let depth = ends.len();
        ends.push(start + length);
        let recorded = |(name, value): &(String, u64)| format!("{name} {}", grouped(*value));
        let facts = [
            span.label.unwrap_or_default().to_owned(),
            units::time(span.duration),
            units::time(span.start - origin),
            Vec::from_iter(span.rows.iter().map(recorded)).join(" · "),
        ];
        let (name, facts) = (texts.position(span.name), facts.map(|f| texts.position(f)));
        Bar(depth, start, length, false, name, facts)
    };
    Lane {
        thread: Some(track[0].thread.into()),
        bars: track.iter().map(bar).collect(),
    }
}
