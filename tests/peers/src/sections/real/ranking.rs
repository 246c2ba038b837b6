//! Functions ranked by self time: by us in the instrumented build, and by perf in the plain one.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use counters_core::Snapshot;
use tempfile::TempDir;

use super::source::{Function, function_at};
use crate::host;

/// Functions with their shares in percent, the largest first.
pub type Ranking<'a> = Vec<(&'a Function, f64)>;

fn rank<'a>(weights: impl IntoIterator<Item = (&'a Function, f64)>) -> Result<Ranking<'a>> {
    let mut sums = HashMap::new();
    for (function, weight) in weights {
        *sums.entry(function).or_default() += weight;
    }
    let total: f64 = sums.values().sum();
    ensure!(total > 0.0, "the profile is empty");
    let shares = sums
        .into_iter()
        .map(|(key, sum)| (key, 100.0 * sum / total));
    let mut ranking: Ranking = shares.collect();
    ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok(ranking)
}

pub fn by_counters<'a>(snapshot: &Snapshot, functions: &'a [Function]) -> Result<Ranking<'a>> {
    let called = snapshot.timers().filter(|timer| timer.value.calls > 0);
    let times = called.map(|timer| {
        let place = timer.meta.location.as_ref();
        let function = place.and_then(|at| function_at(functions, &at.file, at.line as usize));
        let function = function.with_context(|| format!("cannot place {}", timer.name))?;
        Ok((function, timer.value.self_time.as_secs_f64()))
    });
    rank(times.collect::<Result<Vec<_>>>()?)
}

/// Gives each sample to the innermost of `functions` on its stack, inlined frames included.
pub fn by_perf<'a>(
    program: &Path,
    args: &[&str],
    functions: &'a [Function],
) -> Result<Ranking<'a>> {
    let folder = TempDir::new()?;
    let perf = |arguments: &str| {
        let mut command = Command::new("perf");
        command.args(arguments.split(' ')).current_dir(&folder);
        command
    };
    let record = "record -e cpu-clock:u -F 4000 --call-graph dwarf,2048 -N -o perf.data --";
    host::output(perf(record).arg(program).args(args))?;
    let script = "script -i perf.data -F ip,sym,srcline --inline --full-source-path --max-stack 16";
    let stacks = host::output(&mut perf(script))?;
    let stacks: Vec<Vec<_>> = stacks.split("\n\n").map(frames).collect();

    // Some instructions have no line, but others of the same function do.
    let known: HashMap<_, _> = (stacks.iter().flatten())
        .filter(|frame| !frame.symbol.contains("{closure"))
        .filter_map(|frame| {
            let function = function_at(functions, frame.file, frame.line)?;
            Some((frame.symbol, function))
        })
        .collect();
    let innermost = |stack: &Vec<Frame>| stack.iter().find_map(|frame| known.get(frame.symbol));
    rank((stacks.iter().filter_map(innermost)).map(|&function| (function, 1.0)))
}

struct Frame<'a> {
    symbol: &'a str,
    file: &'a str,
    line: usize,
}

/// Reads pairs of lines: an address with its symbol, and then `file:line`.
fn frames(stack: &str) -> Vec<Frame<'_>> {
    let frames = stack.split('\t').filter_map(|frame| {
        let (head, place) = frame.trim().split_once('\n')?;
        let (file, line) = place
            .trim()
            .trim_end_matches(" (inlined)")
            .rsplit_once(':')?;
        Some(Frame {
            symbol: head.split_once(' ')?.1,
            file,
            line: line.parse().unwrap_or(0),
        })
    });
    frames.collect()
}
