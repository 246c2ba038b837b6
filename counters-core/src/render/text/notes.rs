//! The first line of a report, and its last ones: what the numbers do and do not say.

use std::time::Duration;

use crate::render::units::{counted, grouped, percent, share, time};
use crate::snapshot::{Clock, Frame, Snapshot, Timing, Value, nanos};

/// What was measured, for how long, and how.
pub fn title(snapshot: &Snapshot) -> String {
    let conditions = snapshot.conditions();
    let mut parts = vec!["counters".to_owned()];
    parts.extend(
        conditions
            .process
            .as_ref()
            .map(|process| process.name.clone()),
    );
    if conditions.elapsed_ns > 0 {
        parts.push(time(Duration::from_nanos(conditions.elapsed_ns)));
    }
    parts.push(String::from(match conditions.timing {
        _ if conditions.compiled_out => "compiled out",
        Timing::Off => "timing off",
        Timing::Auto => "auto timing",
        Timing::Exact => "exact timing",
    }));
    if conditions.clock == Clock::Cpu {
        parts.push("CPU time".to_owned());
    }
    parts.retain(|part| !part.is_empty());
    parts.join(" · ")
}

/// What a reader must know to judge the numbers, in sentences.
pub fn notes(snapshot: &Snapshot) -> Vec<String> {
    if snapshot.conditions().compiled_out {
        return vec!["All recording is compiled out, by `--cfg counters_off`.".to_owned()];
    }
    let mut notes = Vec::new();
    on_timing(snapshot, &mut notes);
    on_rows(snapshot, &mut notes);
    notes
}

fn on_timing(snapshot: &Snapshot, notes: &mut Vec<String>) {
    let conditions = snapshot.conditions();
    if conditions.timing == Timing::Off {
        notes.push(
            "Timers were off, except those marked `always`. To turn them on, call \
             `counters_core::init()` and leave COUNTERS_TIMING unset."
                .to_owned(),
        );
    }
    if !conditions.has_clock {
        notes
            .push("This target has no clock: calls are counted, and times are unavailable.".into());
    }
    if snapshot.timers().any(|row| row.value.estimate.is_some()) {
        notes
            .push("~ marks a time estimated by sampling, ± its 95% error. Calls are exact.".into());
    }
    if snapshot.has_merged_paths() || snapshot.timers().any(|row| row.value.total_is_lower_bound) {
        notes.push(format!(
            "The call tree reached its cap, so later paths were merged, under {}. Calls and self \
             times are still right; a total marked ≥ is a lower bound.",
            Frame::MERGED
        ));
    }
    if conditions.scopes_too_deep > 0 {
        let scopes = grouped(conditions.scopes_too_deep);
        notes.push(format!("Scopes nested too deep to be timed: {scopes}."));
    }
    if snapshot.dropped_events() > 0 {
        let events = counted(snapshot.dropped_events(), "older event");
        notes.push(format!(
            "The timeline keeps each thread's latest scopes, and dropped {events}."
        ));
    }
    if conditions.overhead_ns > 0 {
        // Threads that run at once can spend more time than passes.
        let timed = nanos(snapshot.timed()).saturating_add(conditions.discounted_ns);
        let run = conditions.elapsed_ns.max(timed);
        let share = share(conditions.overhead_ns.min(run), run);
        let share = share.map(|share| format!(", {} of the run", percent(share)));
        let cost = time(Duration::from_nanos(conditions.overhead_ns));
        let mut note = format!(
            "Instrumentation took about {cost}{}.",
            share.unwrap_or_default()
        );
        // Less than a hundredth of the run would only be noise.
        if conditions.discounted_ns > run / 100 {
            let discounted = time(Duration::from_nanos(conditions.discounted_ns));
            note += &format!(
                " Times marked ~ leave out {discounted} of that, so they add up to less than a \
                 measured total around them."
            );
        }
        notes.push(note);
    }
}

fn on_rows(snapshot: &Snapshot, notes: &mut Vec<String>) {
    let (mut approximate, mut process_wide, mut never_on) = (false, false, 0);
    for row in snapshot.rows() {
        approximate |= row.keys.is_some_and(|keys| keys.error() > 0);
        process_wide |= row.process_wide && !row.value.as_ref().is_none_or(Value::is_zero);
        never_on += u64::from(row.value.is_none() && !row.meta.enabled);
    }
    if approximate {
        notes.push(
            "Past the cap on keys, only the heavy ones are kept: ≥ marks their approximate values. \
             Each row's total is exact."
                .to_owned(),
        );
    }
    if process_wide {
        notes.push(
            "* marks a process-wide row: it includes what generated code added on any thread."
                .to_owned(),
        );
    }
    if never_on > 0 {
        let rows = counted(never_on, "detail row");
        notes.push(format!(
            "Not recorded: {rows}. COUNTERS_DETAIL=1 turns detail on."
        ));
    }
}
