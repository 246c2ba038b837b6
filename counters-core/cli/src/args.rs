//! The command line.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::format::{DiffFormat, TableFormat};
use crate::{Filter, Format, Limit};

/// See, compare and gate the numbers of a program that uses counters-core
#[derive(Parser)]
#[command(
    name = "counters",
    version,
    after_help = "\
Examples:
  counters run -- ./vm bench.lox                    Run a program and see its report
  counters run -n 10 -o old.json -- ./vm bench.lox  Keep ten runs, to compare them later
  counters diff old.json new.json                   See what changed
  counters check new.json --budget budget.toml      Fail a build that is over budget"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    Run(Run),
    Report(Report),
    List(List),
    Diff(Diff),
    Check(Check),
    Top(Top),
}

/// Run an instrumented program, and report on it
///
/// The program's input, output and exit status pass through, and the report goes to stderr. The
/// snapshots of all processes that it starts are merged.
#[derive(Args)]
#[command(after_help = "\
Examples:
  counters run -- ./vm bench.lox
  counters run -n 10 -o old.json -- ./vm bench.lox
  COUNTERS_DETAIL=1 counters run -o report.html -- ./vm bench.lox
  counters run -f trace -o trace.json -- ./vm bench.lox")]
pub struct Run {
    /// How often to run it. Each run gets the same input, and one that fails ends the series
    #[arg(short = 'n', long, default_value = "1")]
    pub runs: NonZeroUsize,
    /// The format [default: by the output file's extension, else json; without a file, text]
    #[arg(short, long)]
    pub format: Option<Format>,
    #[command(flatten)]
    pub view: View,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    pub command: Vec<OsString>,
}

/// Merge snapshots, and render them
#[derive(Args)]
#[command(after_help = "\
Examples:
  counters report stats.json
  counters report stats.json --filter gc --filter 'exit.*' --limit 5
  counters report worker-*.json -o report.html
  counters report stats.json -f folded | inferno-flamegraph > flame.svg")]
pub struct Report {
    /// Snapshots, or folders of them; - is stdin
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The format [default: by the output file's extension, else text]
    #[arg(short, long)]
    pub format: Option<Format>,
    #[command(flatten)]
    pub view: View,
}

/// List every declared entry, with its kind, unit, help and source location
#[derive(Args)]
#[command(after_help = "\
Examples:
  counters list stats.json
  counters list stats.json --never-fired")]
pub struct List {
    /// A snapshot, or a folder of them; - is stdin
    pub file: PathBuf,
    /// Only the entries that recorded nothing
    #[arg(long, visible_alias = "unused", alias = "zero")]
    pub never_fired: bool,
    /// The format [default: by the output file's extension, else text]
    #[arg(short, long)]
    pub format: Option<TableFormat>,
    #[command(flatten)]
    pub view: View,
}

/// Show what changed between two snapshots, largest first
///
/// With repeated runs on either side, from `counters run -n` or as a folder with one snapshot per
/// run, it compares means, gives 95% intervals, and sets noise apart.
#[derive(Args)]
#[command(after_help = "\
Examples:
  counters diff old.json new.json
  counters diff old.json new.json --filter jit -f markdown")]
pub struct Diff {
    /// The snapshot before; - is stdin
    pub old: PathBuf,
    /// The snapshot after; - is stdin
    pub new: PathBuf,
    /// The format [default: by the output file's extension, else text]
    #[arg(short, long)]
    pub format: Option<DiffFormat>,
    #[command(flatten)]
    pub view: View,
}

/// Check a snapshot against budgets: exit 0 if they hold, 1 if not, 2 on bad input
#[derive(Args)]
#[command(after_help = r#"Examples:
  counters check new.json --budget budget.toml
  counters check new.json --budget budget.toml --baseline old.json

A budget file:
  [[budget]]
  name = "exit"          # an entry, a group, or a pattern with *
  max = 100              # also min

  [[budget]]
  name = "native.calls"
  key = "clock"          # one key of a keyed counter or timer
  max = 10

  [[budget]]
  name = "gc.pause"      # a timer's self time, unless a measure is given
  measure = "p99"        # self, total, calls, count, sum, mean, min, p50, p90, p99, p999, max
  max = "5 ms"
  max_growth = "10%"     # or an amount; needs --baseline"#)]
pub struct Check {
    /// A snapshot, or a folder with one per run; - is stdin
    pub file: PathBuf,
    /// The budgets
    #[arg(long, value_name = "FILE.toml")]
    pub budget: PathBuf,
    /// The snapshot that growth is measured from
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// The format
    #[arg(short, long, default_value = "text")]
    pub format: TableFormat,
}

/// Watch a running program's rates, in the terminal
///
/// The program must rewrite FILE as it runs, which COUNTERS_INTERVAL makes it do. It may be started
/// later, and restarted.
#[derive(Args)]
#[command(after_help = "\
Examples:
  COUNTERS_REPORT=live.json COUNTERS_INTERVAL=1 ./vm server.lox &
  counters top live.json
  counters top live.json --filter gc")]
pub struct Top {
    /// The snapshot that the program rewrites
    pub file: PathBuf,
    /// Only names that contain this, or that match it if it has a *. May be repeated
    #[arg(long, value_name = "PATTERN")]
    pub filter: Vec<String>,
}

/// Which rows to show, and where.
#[derive(Args)]
pub struct View {
    /// Write to this file, which is replaced only on success; - is stdout
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Only names that contain this, or that match it if it has a *. May be repeated
    #[arg(long, value_name = "PATTERN")]
    pub filter: Vec<String>,
    /// At most this many rows in each ranking
    #[arg(long, alias = "top", value_name = "ROWS")]
    limit: Option<NonZeroUsize>,
    /// Every row, where the default is the top of each ranking
    #[arg(long, conflicts_with = "limit")]
    all: bool,
}

impl View {
    pub fn filter(&self) -> Filter {
        Filter::new(&self.filter)
    }

    pub fn limit(&self) -> Limit {
        if self.all {
            Limit::NONE
        } else {
            Limit(self.limit.map(NonZeroUsize::get))
        }
    }
}
