//! The circumstances of a recording.

use serde::{Deserialize, Serialize};

/// How scopes are timed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Timing {
    /// Only timers marked `always` record.
    #[default]
    Off,
    /// Like `Exact`, until a timer proves short and frequent. Then its time is sampled.
    Auto,
    /// Every scope reads the clock on entry and on exit.
    Exact,
}

/// What timers measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    /// Time as it passes.
    #[default]
    Wall,
    /// The CPU time of the thread.
    Cpu,
}

/// The process that a snapshot was taken in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    /// Its id.
    pub pid: u32,
    /// The name of its program.
    pub name: String,
}

/// What a reader must know to judge a snapshot's numbers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Conditions {
    /// The timing mode. It is `Off` only if timing never was on.
    pub timing: Timing,
    /// What timers measured.
    pub clock: Clock,
    /// False on a target with no clock, where calls count but times are unavailable.
    pub has_clock: bool,
    /// Whether the program was built with `--cfg counters_off`.
    pub compiled_out: bool,
    /// When the snapshot was taken, on the timeline's clock.
    pub taken_at_ns: u64,
    /// The time that the snapshot covers. Merging adds it up.
    pub elapsed_ns: u64,
    /// The estimated cost of the scopes themselves.
    pub overhead_ns: u64,
    /// The part of that which was taken out of estimated times.
    pub discounted_ns: u64,
    /// How many scopes were nested too deep to be timed.
    pub scopes_too_deep: u64,
    /// The process, unless it is unknown or several were merged.
    pub process: Option<Process>,
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            timing: Timing::Off,
            clock: Clock::Wall,
            has_clock: true,
            compiled_out: false,
            taken_at_ns: 0,
            elapsed_ns: 0,
            overhead_ns: 0,
            discounted_ns: 0,
            scopes_too_deep: 0,
            process: None,
        }
    }
}

impl Conditions {
    pub(super) fn since(&self, earlier: &Self) -> Self {
        Self {
            elapsed_ns: self.elapsed_ns.saturating_sub(earlier.elapsed_ns),
            overhead_ns: self.overhead_ns.saturating_sub(earlier.overhead_ns),
            discounted_ns: self.discounted_ns.saturating_sub(earlier.discounted_ns),
            scopes_too_deep: self.scopes_too_deep.saturating_sub(earlier.scopes_too_deep),
            ..self.clone()
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        // The default says nothing, so that an empty snapshot can start a sum.
        if *self == Self::default() {
            return self.clone_from(other);
        }
        if *other == Self::default() {
            return;
        }
        if self.timing == Timing::Off {
            self.clock = other.clock;
        }
        if self.timing == Timing::Off || other.timing == Timing::Auto {
            self.timing = other.timing;
        }
        self.has_clock |= other.has_clock;
        self.compiled_out &= other.compiled_out;
        self.taken_at_ns = self.taken_at_ns.max(other.taken_at_ns);
        self.elapsed_ns = self.elapsed_ns.saturating_add(other.elapsed_ns);
        self.overhead_ns = self.overhead_ns.saturating_add(other.overhead_ns);
        self.discounted_ns = self.discounted_ns.saturating_add(other.discounted_ns);
        self.scopes_too_deep = self.scopes_too_deep.saturating_add(other.scopes_too_deep);
        self.process
            .take_if(|ours| Some(&*ours) != other.process.as_ref());
    }
}
