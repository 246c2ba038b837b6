//! Runs real code under a profiler.
//!
//! | Arguments after the workload | Prints |
//! |---|---|
//! | `digest` | A hash of the workload's output |
//! | `calls` | The calls that `counters` sees in one pass |
//! | `profile` | The snapshot of a long run under auto timing |
//! | `PROFILER DIGEST CALLS` | Nanoseconds per pass, if each pass gave that digest and those calls |

mod workloads;

use std::env;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use counters_core::{Timing, capture, snapshot};
use counters_peers::profilers::{Bare, Fastrace, Hotpath, Ours, Profiler, Puffin, Tracing};
use counters_peers::timing::time_for;

use self::workloads::Workload;

const WINDOW: Duration = Duration::from_millis(200);
const PROFILED: Duration = Duration::from_secs(2);

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let (name, arguments) = arguments.split_first().context("no workload")?;
    let work = &Workload::named(name).context("no such workload")?;
    match *arguments {
        ["digest"] => println!("{}", work.pass(&|step| step())),
        ["calls"] => {
            counters_core::set_timing(Timing::Exact);
            let (_, stats) = capture(|| work.pass(&|step| step()));
            let calls: u64 = stats.timers().map(|timer| timer.value.calls).sum();
            println!("{calls}");
        }
        ["profile"] => {
            counters_core::init();
            _ = time_for(PROFILED, || _ = work.pass(&|step| step()));
            println!("{}", snapshot().to_json());
        }
        [profiler, digest, calls] => {
            let expected = (digest.parse()?, calls.parse()?);
            let cost = match profiler {
                "plain" => cost(work, expected, Bare),
                "counters" => cost(work, expected, Ours::start(Timing::Auto)),
                "counters, exact" => cost(work, expected, Ours::start(Timing::Exact)),
                "counters, off" => cost(work, expected, Ours::start(Timing::Off)),
                "puffin" => cost(work, expected, Puffin::start(true)),
                "fastrace" => cost(work, expected, Fastrace::start()),
                "hotpath" => cost(work, expected, Hotpath::start()?),
                "tracing" => cost(work, expected, Tracing::start(true)?),
                _ => bail!("there is no profiler {profiler:?}"),
            };
            println!("{}", cost?);
        }
        _ => bail!("unexpected arguments {arguments:?}"),
    }
    Ok(())
}

fn cost(work: &Workload, (digest, calls): (u64, u64), profiler: impl Profiler) -> Result<f64> {
    let mut matches = true;
    let run = time_for(WINDOW, || {
        matches &= work.pass(&|step| profiler.frame(step)) == digest;
    });
    ensure!(matches, "the output differs from the plain build's");
    profiler.check(run.operations * calls)?;
    Ok(run.nanoseconds)
}
