//! Adds up threads' timings into timers' rows and a call tree.

mod discount;
mod estimates;

use std::collections::BTreeMap;

use foldhash::HashMap;

use self::estimates::{Estimates, Portion};
use crate::snapshot::{Data, Node, RowId, TimerStats};
use crate::timing::{Overhead, Place, Reading, TimerReading, Weight};

#[derive(Default)]
pub(super) struct Profile {
    timers: Vec<TimerReading>,
    /// By row: the timer's position plus one.
    timer_positions: Vec<u32>,
    /// The first is the root, and parents come before their children.
    paths: Vec<Path>,
    path_positions: HashMap<(u32, Option<u32>), u32>,
    shares: BTreeMap<Place<u32>, Weight>,
    too_deep: u64,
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
    /// Its timer has sampled calls, which are counted per timer, so `calls` may be short.
    is_sampled: bool,
}

/// What recording the timings cost, and what it left out.
#[derive(Default)]
pub(super) struct Toll {
    pub(super) overhead_ns: u64,
    pub(super) discounted_ns: u64,
    pub(super) too_deep: u64,
}

impl Profile {
    pub(super) fn add(&mut self, reading: &Reading) {
        let timers: Vec<u32> = reading.timers.iter().map(|t| self.add_timer(t)).collect();

        // Paths with nothing in or under them are left out, which in a capture is most.
        let mut wanted = vec![false; reading.nodes.len()];
        for (place, _) in &reading.shares {
            place.map(|at| wanted[at as usize] = true);
        }
        for (at, node) in reading.nodes.iter().enumerate().rev() {
            wanted[at] |= node.calls > 0 || node.certain > 0 || node.pooled > 0;
            if let Some(parent) = node.parent {
                wanted[parent as usize] |= wanted[at];
            }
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
            let is_sampled = |timer: u32| reading.timers[timer as usize].sampled_calls > 0;
            path.is_sampled |= node.timer.is_some_and(is_sampled);
        }
        for (place, samples) in reading.shares.iter().filter(|(_, s)| s.sum > 0.0) {
            let place = place.map(|at| positions[at as usize]);
            *self.shares.entry(place).or_default() += *samples;
            self.paths[place.context as usize].samples += samples.sum;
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

    /// Fills in the timers and the tree.
    pub(super) fn resolve(&self, data: &mut Data) -> Toll {
        if self.timers.is_empty() {
            return Toll::default();
        }
        let estimates = Estimates::of(self);
        let paths = self.paths.iter().zip(&estimates.portions);
        let mut by_timer = vec![Portion::default(); self.timers.len()];
        for (path, portion) in paths.clone() {
            if let Some(timer) = path.timer {
                by_timer[timer as usize].add(portion);
            }
        }
        let stats = self.timers.iter().zip(&by_timer);
        let stats = stats.map(|(timer, portion)| (timer.row, estimates.stats(timer, portion)));
        data.timers = stats.filter(|(_, s)| *s != TimerStats::default()).collect();

        let node = |(path, portion): (&Path, &Portion)| Node {
            parent: path.parent.checked_sub(1),
            timer: self.row(path),
            calls: (!path.is_sampled).then_some(path.calls),
            self_ns: portion.time,
            error_ns: portion.is_estimate.then(|| estimates.self_error(portion)),
        };
        data.tree = paths.skip(1).map(node).collect();
        self.toll(estimates.discounted)
    }

    fn row(&self, path: &Path) -> Option<RowId> {
        Some(self.timers[path.timer? as usize].row)
    }

    fn toll(&self, discounted_ns: u64) -> Toll {
        let cost = Overhead::get();
        let calls = |of: fn(&TimerReading) -> u64| -> f64 {
            self.timers.iter().map(|timer| of(timer) as f64).sum()
        };
        // Where sampled calls are sparse, about half of their cost shows in the run.
        let sampled = calls(|timer| timer.sampled_calls) * cost.sampled / 2.0;
        let measured = calls(|timer| timer.measured_calls) * cost.measured;
        Toll {
            overhead_ns: (sampled.max(discounted_ns as f64) + measured).ceil() as u64,
            discounted_ns,
            too_deep: self.too_deep,
        }
    }
}

/// For each path, the sum of its own value and those of all paths under it.
fn subtree_sums(paths: &[Path], values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sums: Vec<f64> = values.collect();
    for (at, path) in paths.iter().enumerate().skip(1).rev() {
        sums[path.parent as usize] += sums[at];
    }
    sums
}
