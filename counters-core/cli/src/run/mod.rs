//! `counters run`: starts a program, and collects the snapshots of its processes.

mod replay;
mod signals;

use std::env;
use std::ffi::OsString;
use std::io::{self, ErrorKind, IsTerminal};
use std::path::{self, Path};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use counters_core::Snapshot;
use counters_core::render::units;

use crate::output::say;
use crate::recording::{merged, snapshot_files};
use crate::{BAD_INPUT, Format, Output, Recording, args};
use replay::Replay;
use signals::Relay;

const TRACE: &str = "COUNTERS_TRACE";

/// How a series of runs ended.
#[derive(Debug)]
pub struct Outcome {
    /// The exit status to pass on, as a shell would give it.
    pub status: u8,
    /// What was recorded, or why nothing was.
    pub recording: Result<Recording>,
}

pub(crate) fn command(args: &args::Run) -> Result<u8> {
    let view = &args.view;
    let output = match view.output.as_deref() {
        None => Output::Stderr,
        path => Output::new(path, &args.command)?,
    };
    let default = match output {
        Output::File(_) => Format::Json,
        Output::Stdout | Output::Stderr => Format::Text,
    };
    let format = Format::choose(args.format, &output, default, &view.filter())?;

    let needs_timeline = format == Format::Trace && env::var_os(TRACE).is_none();
    let variables = Vec::from_iter(needs_timeline.then_some((TRACE, "1")));
    let Outcome { status, recording } = record(&args.command, &variables, args.runs.get());
    let report = recording.and_then(|mut recording| {
        let narrowed = recording.narrow(&view.filter());
        let written =
            narrowed.and_then(|()| output.write(&format.render(&recording, view.limit())?));
        // The runs may have taken long, so their numbers must not be lost with the file.
        if written.is_err() && matches!(output, Output::File(_)) {
            Output::Stderr.write(&Format::Text.render(&recording, view.limit())?)?;
        }
        written
    });
    Ok(report.map_or_else(
        |error| {
            say(format_args!("{error:#}"));
            if status == 0 { BAD_INPUT } else { status }
        },
        |()| status,
    ))
}

/// Runs a program and its arguments `runs` times, or until it fails, with our own input and output,
/// and with `variables` added to its environment.
///
/// Meanwhile, Ctrl-C and SIGTERM end only the program, so that the runs so far can be reported.
pub fn record(command: &[OsString], variables: &[(&str, &str)], runs: usize) -> Outcome {
    let mut status = 0;
    let recording = series(command, variables, runs, &mut status);
    Outcome { status, recording }
}

fn series(
    command: &[OsString],
    variables: &[(&str, &str)],
    runs: usize,
    status: &mut u8,
) -> Result<Recording> {
    let (program, arguments) = command
        .split_first()
        .context("there is no program to run")?;
    let name = program.to_string_lossy();
    let relay = Relay::start().context("cannot handle signals")?;
    let replay = (runs > 1 && !io::stdin().is_terminal()).then(Replay::default);

    let (started, mut snapshots) = (Instant::now(), Vec::new());
    for run in 1..=runs {
        if runs > 1 {
            show_progress(run, runs, started);
        }
        let folder = tempfile::Builder::new().prefix("counters-").tempdir();
        let folder = folder.context("cannot make a temporary folder")?;
        let report = path::absolute(folder.path())?.join("%p.json");
        let mut command = Command::new(program);
        command.args(arguments).env("COUNTERS_REPORT", report);
        command.envs(variables.iter().copied());
        if replay.is_some() {
            command.stdin(Stdio::piped());
        }
        let child = relay
            .spawn(&mut command)
            .inspect_err(|error| *status = status_of_failed_start(error))
            .with_context(|| format!("cannot run {name}"))?;
        let Some(child) = child else {
            *status = relay.signal().map_or(1, status_of_signal);
            ensure!(run > 1, "stopped before the first run");
            say(format_args!("stopped before run {run}"));
            break;
        };
        if let Some((replay, stdin)) = replay.as_ref().zip(child.take_stdin()) {
            replay.feed(stdin);
        }
        let exit = child.wait()?;
        *status = shell_status(exit);

        let stop = !exit.success() || relay.signal().is_some();
        if stop && run > 1 {
            // A run that was cut short would skew the others.
            say(format_args!(
                "stopped in run {run} ({exit}); reporting the runs before it"
            ));
            break;
        }
        snapshots.push(collect(folder.path(), &name, exit)?);
        if stop {
            if runs > 1 {
                say(format_args!("stopped after the first run ({exit})"));
            }
            break;
        }
    }
    Recording::of_runs(snapshots)
}

fn show_progress(run: usize, runs: usize, started: Instant) {
    let done = run - 1;
    if done == 0 {
        return say(format_args!("run 1 of {runs}"));
    }
    let left = started
        .elapsed()
        .mul_f64((runs - done) as f64 / done as f64);
    let left = units::time(left);
    say(format_args!("run {run} of {runs}, about {left} left"));
}

/// The snapshots that the processes of one run left, merged.
fn collect(folder: &Path, program: &str, exit: ExitStatus) -> Result<Snapshot> {
    let files = snapshot_files(folder)?;
    ensure!(
        !files.is_empty() || exit.code().is_some(),
        "{program} was killed ({exit}) before it wrote a snapshot; with COUNTERS_INTERVAL=1 it \
         writes one every second"
    );
    ensure!(
        !files.is_empty(),
        "{program} wrote no snapshot: it must call counters_core::init(), inherit the variable \
         COUNTERS_REPORT, and end by returning from main or by process::exit"
    );
    merged(
        files
            .iter()
            .map(|file| Ok(Recording::load(file)?.into_total())),
    )
}

fn shell_status(exit: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&exit) {
        return status_of_signal(signal);
    }
    exit.code()
        .and_then(|code| code.try_into().ok())
        .unwrap_or(1)
}

pub(crate) fn status_of_signal(signal: i32) -> u8 {
    128_u8.saturating_add(signal as u8)
}

fn status_of_failed_start(error: &io::Error) -> u8 {
    match error.kind() {
        ErrorKind::NotFound => 127,
        _ => 126,
    }
}
