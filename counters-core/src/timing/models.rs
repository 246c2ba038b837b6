//! A reader against a thread whose timeline wraps around.

use super::timeline::{Note, Timeline};
use crate::models::race;
use crate::snapshot::RowId;

/// Every field of the event says which one it is.
fn push(timeline: &Timeline, nth: u8) {
    let mut note = Note::default();
    note.set_label(&[b'0' + nth]);
    timeline.push(RowId(nth.into()), nth.into(), nth.into(), &note);
}

#[test]
fn an_event_that_is_being_overwritten_counts_as_dropped() {
    race(
        || {
            let timeline = Timeline::default();
            (0..2).for_each(|nth| push(&timeline, nth));
            timeline
        },
        |timeline| push(timeline, 2),
        |timeline| {
            let (events, dropped) = timeline.read(0, 0);
            for (event, nth) in events.iter().zip(dropped..) {
                let fields = [event.timer.0.into(), event.start_ns, event.duration_ns];
                assert_eq!(fields, [nth; 3]);
                assert!(event.label.iter().all(|label| *label == nth.to_string()));
            }
            dropped + events.len() as u64 == 3
        },
    );
}
