//! Random scope programs against a plain model.

use std::ops::Range;

use counters_core::{
    Capture, ManualClock, Scope, Snapshot, TimerId, TimerStats, reset, retarget, snapshot,
};
use fastrand::Rng;

use crate::{alone, on_thread, us};

pub const NAMES: [&str; 4] = ["A", "B", "C", "D"];

/// Keeps every stretch of time with the scopes that were open during it, and adds up when asked.
#[derive(Default)]
struct Model {
    /// The timer of each scope that was ever entered.
    timers: Vec<usize>,
    open: Vec<usize>,
    /// Since the last reset. Earlier ones stay with the timers that they had then.
    stretches: Vec<(u64, Vec<usize>)>,
    finished: Vec<usize>,
    before_reset: Rows,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Row {
    calls: u64,
    open: u64,
    own: u64,
    total: u64,
}

type Rows = [Row; NAMES.len()];

impl Model {
    fn end(&mut self, scope: usize) {
        if let Some(at) = self.open.iter().position(|&open| open == scope) {
            self.finished.extend(self.open.drain(at..));
        }
    }

    fn lifetime(&self) -> Rows {
        std::array::from_fn(|timer| {
            let is_it = |scope: &usize| self.timers[*scope] == timer;
            let count = |scopes: &[usize]| scopes.iter().filter(|s| is_it(s)).count() as u64;
            let mut row = self.before_reset[timer];
            row.calls += count(&self.finished);
            row.open = count(&self.open);
            for (time, open) in &self.stretches {
                row.own += time * u64::from(open.last().is_some_and(is_it));
                row.total += time * u64::from(open.iter().any(is_it));
            }
            row
        })
    }

    fn since(&self, earlier: &Rows) -> Rows {
        let mut rows = self.lifetime();
        for (row, earlier) in rows.iter_mut().zip(earlier) {
            row.calls -= earlier.calls;
            row.own = row.own.saturating_sub(earlier.own);
            row.total = row.total.saturating_sub(earlier.total);
        }
        rows
    }

    fn reset(&mut self) {
        self.before_reset = self.lifetime();
        self.stretches.clear();
        self.finished.clear();
    }
}

/// Does each step both to the recorder and to the model, and writes it down as a script.
pub struct Program {
    rng: Rng,
    ids: [TimerId; NAMES.len()],
    guards: Vec<(Scope, usize)>,
    model: Model,
    pub text: String,
    /// The oldest scope that was retargeted since this was last taken.
    oldest_retargeted: Option<usize>,
}

impl Program {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            ids: NAMES.map(|name| TimerId::create(name).unwrap()),
            guards: Vec::new(),
            model: Model::default(),
            text: format!("seed {seed}:"),
            oldest_retargeted: None,
        }
    }

    /// Enters, ends, forgets or retargets a scope.
    pub fn step(&mut self, retargets: bool) {
        let timer = self.rng.usize(..NAMES.len());
        let (id, name) = (self.ids[timer], NAMES[timer]);
        let any_guard = self.rng.choice(0..self.guards.len());
        let word = match (self.rng.u8(..20), any_guard) {
            (9..15, Some(_)) => self.drop_guard(self.guards.len() - 1),
            (15, Some(at)) => self.drop_guard(at),
            (16, Some(at)) => {
                std::mem::forget(self.guards.remove(at));
                format!("forget:{at}")
            }
            (17, Some(at)) if retargets => {
                self.guards[at].0.retarget(id);
                self.note_retarget(self.guards[at].1, timer);
                format!("{at}>{name}")
            }
            (18, _) if retargets && !self.model.open.is_empty() => {
                retarget(id);
                self.note_retarget(self.model.open[self.model.open.len() - 1], timer);
                format!(">{name}")
            }
            _ => {
                self.guards.push((id.enter(), self.model.timers.len()));
                self.model.open.push(self.model.timers.len());
                self.model.timers.push(timer);
                format!("{name}{{")
            }
        };
        self.note(&word);
    }

    /// Each timer's finished and open scopes.
    pub fn counts(&self) -> [(u64, u64); NAMES.len()] {
        self.model.lifetime().map(|row| (row.calls, row.open))
    }

    fn drop_guard(&mut self, at: usize) -> String {
        let (_, scope) = self.guards.remove(at);
        self.model.end(scope);
        format!("drop:{at}")
    }

    fn note_retarget(&mut self, scope: usize, timer: usize) {
        if self.model.open.contains(&scope) {
            self.model.timers[scope] = timer;
            self.oldest_retargeted = Some(scope.min(self.oldest_retargeted.unwrap_or(scope)));
        }
    }

    fn note(&mut self, word: &str) {
        self.text.extend([" ", word]);
    }

    fn advance(&mut self, clock: &ManualClock) {
        let time = self.rng.u64(1..100);
        clock.advance(us(time));
        self.model.stretches.push((time, self.model.open.clone()));
        self.note(&time.to_string());
    }

    /// Says whether any total was marked as a lower bound.
    #[track_caller]
    fn check(&self, found: &Snapshot, expected: Rows) -> bool {
        let stats = NAMES.map(|name| found.timer(name).unwrap());
        for ((name, stats), expected) in NAMES.iter().zip(stats).zip(expected) {
            let mut row = Row::from(stats);
            if stats.total_is_lower_bound {
                row.total = row.total.max(expected.total);
            }
            assert_eq!(row, expected, "{name} after {}", self.text);
        }
        let in_tree = found.tree().iter().map(|frame| frame.self_time).sum();
        assert_eq!(found.timed(), in_tree, "{}", self.text);
        stats.iter().any(|stats| stats.total_is_lower_bound)
    }

    /// Checks a stretch of the program in three ways: as a capture, with `since`, and as a whole.
    fn run_checked(&mut self, clock: &ManualClock, nesting: u32, with: Features) -> bool {
        let (capture, earlier) = (Capture::start(), snapshot());
        let (start, entered) = (self.model.lifetime(), self.model.timers.len());
        let outer = self.oldest_retargeted.take();
        self.note("[");
        for _ in 0..self.rng.u32(..24) {
            match self.rng.u8(..24) {
                0 if nesting > 0 => _ = self.run_checked(clock, nesting - 1, with),
                1 if with.resets => {
                    reset();
                    self.model.reset();
                    self.note("reset");
                }
                2..10 => self.advance(clock),
                _ => self.step(with.retargets),
            }
        }
        self.note("]");
        let (captured, now) = (capture.finish(), snapshot());
        // Otherwise time from before the stretch has moved, and a difference is no longer a sum.
        if self.oldest_retargeted.is_none_or(|scope| scope >= entered) {
            self.check(&captured, self.model.since(&start));
            self.check(&now.since(&earlier), self.model.since(&start));
        }
        self.oldest_retargeted = self.oldest_retargeted.into_iter().chain(outer).min();
        self.check(&now, self.model.since(&self.model.before_reset))
    }
}

impl From<TimerStats> for Row {
    fn from(stats: TimerStats) -> Self {
        Self {
            calls: stats.calls,
            open: stats.open,
            own: stats.self_time.as_micros() as u64,
            total: stats.total_time.as_micros() as u64,
        }
    }
}

#[derive(Clone, Copy)]
struct Features {
    retargets: bool,
    resets: bool,
}

/// Says whether any total was marked as a lower bound.
fn run(seeds: Range<u64>, with: Features) -> bool {
    seeds.fold(false, |marked, seed| {
        reset();
        on_thread("model", || {
            let clock = ManualClock::install();
            let mut program = Program::new(seed);
            (0..3).fold(marked, |marked, _| {
                program.run_checked(&clock, 2, with) | marked
            })
        })
    })
}

#[test]
fn without_retarget_every_number_is_exact() {
    let (retargets, resets) = (false, true);
    alone(|| assert!(!run(0..200, Features { retargets, resets })));
}

#[test]
fn with_retarget_a_total_is_exact_or_marked() {
    let (retargets, resets) = (true, false);
    alone(|| _ = run(1_000..1_200, Features { retargets, resets }));
}

#[test]
fn with_retarget_across_resets_a_total_is_exact_or_marked() {
    let (retargets, resets) = (true, true);
    alone(|| _ = run(2_000..2_200, Features { retargets, resets }));
}
