//! Adds up threads' timings, and shares pooled time out by the samples.
//!
//! A context's pooled time was measured; the samples only say how it splits. So estimates always add
//! up to what the clock saw, however few samples there are.

use std::time::Duration;

use foldhash::HashMap;

use crate::snapshot::{Data, Estimate, Node, RowId, TimerStats};
use crate::timing::{Overhead, Reading, TimerReading, Weight};

/// Standard errors to each side of a 95% interval.
const Z: f64 = 1.96;

/// With 95% confidence, what no sample saw is worth less than this many.
const UNSEEN_SAMPLES: f64 = 3.0;

#[derive(Default)]
pub(super) struct Profile {
    timers: Vec<TimerReading>,
    /// By row: the timer's position plus one.
    timer_positions: Vec<u32>,
    /// The first is the root, and parents come before their children.
    paths: Vec<Path>,
    path_positions: HashMap<(u32, Option<u32>), u32>,
    /// By context and leaf.
    shares: std::collections::BTreeMap<(u32, u32), Weight>,
    pub(super) too_deep: u64,
}

#[derive(Clone, Copy, Default)]
struct Path {
    parent: u32,
    timer: Option<u32>,
    calls: u64,
    certain: u64,
    pooled: u64,
    /// The samples with this as their context.
    samples: f64,
    /// A thread counts sampled calls per timer, so each of its paths gets an even part of them.
    sampled_calls: f64,
}

impl Path {
    fn is_sampled(&self) -> bool {
        self.sampled_calls > 0.0
    }
}

/// The self time of a path, or of all of a timer's paths.
#[derive(Clone, Copy, Default)]
struct Portion {
    time: u64,
    is_estimate: bool,
    variance: f64,
    /// The part of the time that came from samples, and their weight.
    shared: f64,
    weight: f64,
    /// Sampled calls that began or ended here. Each blurs the line between caller and callee.
    boundaries: f64,
}

impl Profile {
    pub(super) fn add(&mut self, reading: &Reading) {
        let timers: Vec<u32> = reading.timers.iter().map(|t| self.add_timer(t)).collect();

        // Paths with nothing in or under them are left out, which in a capture is most.
        let mut wanted = vec![false; reading.nodes.len()];
        for share in &reading.shares {
            wanted[share.context as usize] = true;
            wanted[share.leaf as usize] = true;
        }
        for (at, node) in reading.nodes.iter().enumerate().rev() {
            wanted[at] |= node.calls > 0 || node.certain > 0 || node.pooled > 0;
            if let Some(parent) = node.parent {
                wanted[parent as usize] |= wanted[at];
            }
        }

        let mut paths_of = vec![0.0; timers.len()];
        let kept = reading
            .nodes
            .iter()
            .zip(&wanted)
            .filter(|(_, wanted)| **wanted);
        for timer in kept.filter_map(|(node, _)| node.timer) {
            paths_of[timer as usize] += 1.0;
        }

        self.paths.resize(self.paths.len().max(1), Path::default());
        let mut positions = vec![0; reading.nodes.len()];
        for (at, node) in reading
            .nodes
            .iter()
            .enumerate()
            .filter(|(at, _)| wanted[*at])
        {
            if let Some(parent) = node.parent {
                let timer = node.timer.map(|timer| timers[timer as usize]);
                positions[at] = self.path(positions[parent as usize], timer);
            }
            let path = &mut self.paths[positions[at] as usize];
            path.calls = path.calls.saturating_add(node.calls);
            path.certain = path.certain.saturating_add(node.certain);
            path.pooled = path.pooled.saturating_add(node.pooled);
            if let Some(timer) = node.timer.map(|timer| timer as usize) {
                path.sampled_calls += reading.timers[timer].sampled_calls as f64 / paths_of[timer];
            }
        }
        for share in reading
            .shares
            .iter()
            .filter(|share| share.samples.sum > 0.0)
        {
            let [context, leaf] = [share.context, share.leaf].map(|at| positions[at as usize]);
            *self.shares.entry((context, leaf)).or_default() += share.samples;
            self.paths[context as usize].samples += share.samples.sum;
        }
        self.too_deep = self.too_deep.saturating_add(reading.too_deep);
    }

    fn add_timer(&mut self, timer: &TimerReading) -> u32 {
        let row = timer.row.index();
        if self.timer_positions.len() <= row {
            self.timer_positions.resize(row + 1, 0);
        }
        let Some(at) = self.timer_positions[row].checked_sub(1) else {
            self.timers.push(*timer);
            self.timer_positions[row] = self.timers.len() as u32;
            return self.timers.len() as u32 - 1;
        };
        let sum = &mut self.timers[at as usize];
        sum.measured_calls = sum.measured_calls.saturating_add(timer.measured_calls);
        sum.sampled_calls = sum.sampled_calls.saturating_add(timer.sampled_calls);
        sum.open += timer.open;
        sum.total = sum.total.saturating_add(timer.total);
        sum.samples += timer.samples;
        sum.total_is_short |= timer.total_is_short;
        at
    }

    fn path(&mut self, parent: u32, timer: Option<u32>) -> u32 {
        *self
            .path_positions
            .entry((parent, timer))
            .or_insert_with(|| {
                self.paths.push(Path {
                    parent,
                    timer,
                    ..Path::default()
                });
                self.paths.len() as u32 - 1
            })
    }

    /// What the scopes themselves cost, in nanoseconds.
    pub(super) fn overhead(&self) -> u64 {
        if self.timers.is_empty() {
            return 0;
        }
        let cost = Overhead::get();
        let of = |timer: &TimerReading| {
            timer.sampled_calls as f64 * cost.sampled + timer.measured_calls as f64 * cost.measured
        };
        self.timers.iter().map(of).sum::<f64>() as u64
    }

    /// Fills in the timers and the tree.
    pub(super) fn resolve(&self, data: &mut Data) {
        if self.timers.is_empty() {
            return;
        }
        let portions = self.portions();
        let errors = Errors::new(self);
        let mut by_timer = vec![Portion::default(); self.timers.len()];
        for (path, portion) in self.paths.iter().zip(&portions) {
            if let Some(timer) = path.timer {
                by_timer[timer as usize].add(portion);
            }
        }
        let stats = self.timers.iter().zip(&by_timer);
        let stats = stats.map(|(timer, portion)| (timer.row, errors.stats(timer, portion)));
        data.timers = stats.filter(|(_, s)| *s != TimerStats::default()).collect();

        let node = |(path, portion): (&Path, &Portion)| Node {
            parent: path.parent.checked_sub(1),
            timer: self.row(path),
            calls: (!path.is_sampled()).then_some(path.calls),
            self_ns: portion.time,
            error_ns: portion.is_estimate.then(|| errors.of_self(portion) as u64),
        };
        data.tree = self.paths.iter().zip(&portions).skip(1).map(node).collect();
    }

    fn row(&self, path: &Path) -> Option<RowId> {
        Some(self.timers[path.timer? as usize].row)
    }

    fn portions(&self) -> Vec<Portion> {
        let whole = |path: &Path| Portion {
            time: path.certain.saturating_add(path.pooled),
            is_estimate: path.is_sampled(),
            ..Portion::default()
        };
        let mut portions: Vec<Portion> = self.paths.iter().map(whole).collect();

        for (&(context, leaf), samples) in &self.shares {
            let pool = &self.paths[context as usize];
            let (scale, fraction) = (
                pool.pooled as f64 / pool.samples,
                samples.sum / pool.samples,
            );
            let variance = samples.squares * scale * scale * (1.0 - fraction).max(0.0);
            portions[leaf as usize].variance += variance;
            if leaf != context {
                let context = &mut portions[context as usize];
                let time = ((samples.sum * scale) as u64).min(context.time);
                context.time -= time;
                context.is_estimate = true;
                portions[leaf as usize].add(&Portion {
                    time,
                    is_estimate: true,
                    shared: time as f64,
                    weight: samples.sum,
                    ..Portion::default()
                });
            }
        }

        for (at, path) in self
            .paths
            .iter()
            .enumerate()
            .filter(|(_, p)| p.is_sampled())
        {
            portions[at].boundaries += path.sampled_calls;
            if self.paths[path.parent as usize].pooled > 0 || portions[at].weight > 0.0 {
                let parent = &mut portions[path.parent as usize];
                parent.boundaries += path.sampled_calls;
                parent.is_estimate = true;
            }
        }
        portions
    }
}

impl Portion {
    fn add(&mut self, other: &Self) {
        self.time = self.time.saturating_add(other.time);
        self.is_estimate |= other.is_estimate;
        self.variance += other.variance;
        self.shared += other.shared;
        self.weight += other.weight;
        self.boundaries += other.boundaries;
    }
}

/// What all of a profile's estimates have in common.
struct Errors {
    /// No estimate is off by more than all the time that was shared out.
    pooled: f64,
    unseen: f64,
    /// Time per unit of weight.
    scale: f64,
    blur: f64,
}

impl Errors {
    fn new(profile: &Profile) -> Self {
        let pooled: f64 = profile.paths.iter().map(|path| path.pooled as f64).sum();
        let mut all = Weight::default();
        profile.shares.values().for_each(|share| all += *share);
        let (scale, unseen) = match all.sum {
            0.0 => (1.0, pooled),
            sum => (
                pooled / sum,
                UNSEEN_SAMPLES * pooled * all.squares / (sum * sum),
            ),
        };
        Self {
            pooled,
            unseen,
            scale,
            blur: if pooled > 0.0 {
                Overhead::get().sampled
            } else {
                0.0
            },
        }
    }

    fn of(&self, variance: f64, boundaries: f64) -> f64 {
        let sampling = (Z * variance.sqrt()).hypot(self.unseen);
        (sampling + boundaries * self.blur).min(self.pooled)
    }

    fn of_self(&self, portion: &Portion) -> f64 {
        self.of(portion.variance, portion.boundaries)
    }

    fn stats(&self, timer: &TimerReading, own: &Portion) -> TimerStats {
        // The timer's own scale makes the total of one with no children equal its self time.
        let scale = if own.weight > 0.0 {
            own.shared / own.weight
        } else {
            self.scale
        };
        let total = timer
            .total
            .saturating_add((timer.samples.sum * scale) as u64);
        let is_sampled = timer.sampled_calls > 0 || timer.samples.sum > 0.0;
        let total_error = match is_sampled {
            true => {
                let variance = timer.samples.squares * scale * scale;
                let unsure = (1.0 - timer.samples.sum * scale / self.pooled).max(0.0);
                self.of(variance * unsure, timer.sampled_calls as f64)
            }
            false => 0.0,
        };
        TimerStats {
            calls: timer.measured_calls.saturating_add(timer.sampled_calls),
            self_time: Duration::from_nanos(own.time),
            total_time: Duration::from_nanos(total.max(own.time)),
            open: timer.open,
            estimate: (own.is_estimate || is_sampled).then(|| Estimate {
                self_error: Duration::from_nanos(self.of_self(own) as u64),
                total_error: Duration::from_nanos(total_error as u64),
            }),
            total_is_lower_bound: timer.total_is_short,
        }
    }
}
