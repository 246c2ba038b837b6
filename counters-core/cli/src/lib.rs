//! The `counters` tool: runs instrumented programs, and renders, compares and gates snapshots.

mod args;
mod check;
mod diff;
mod filter;
mod format;
mod html;
mod list;
mod measure;
mod output;
mod recording;
mod run;
mod top;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use args::{Cli, Command};
pub use counters_core::render::Limit;
pub use filter::Filter;
pub use format::Format;
pub use output::Output;
pub use recording::Recording;
pub use run::{Outcome, record};

/// The exit status for input that cannot be used. Clap gives the same for bad arguments.
const BAD_INPUT: u8 = 2;

/// Does what a command line says, the program's name first, and gives the exit status.
pub fn main(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    execute(Cli::parse_from(arguments).command).map_or_else(
        |error| {
            output::say(format_args!("{error:#}"));
            ExitCode::from(BAD_INPUT)
        },
        ExitCode::from,
    )
}

fn execute(command: Command) -> Result<u8> {
    match command {
        Command::Run(args) => return run::command(&args),
        Command::Check(args) => return check::command(&args),
        Command::Report(args) => report(&args)?,
        Command::List(args) => list::command(&args)?,
        Command::Diff(args) => diff::command(&args)?,
        Command::Top(args) => return top::command(&args),
    }
    Ok(0)
}

fn report(args: &args::Report) -> Result<()> {
    let view = &args.view;
    let output = Output::new(view.output.as_deref(), &args.files)?;
    let format = Format::choose(args.format, &output, Format::Text, &view.filter())?;
    let mut recording = Recording::load_all(&args.files)?;
    recording.narrow(&view.filter())?;
    output.write(&format.render(&recording, view.limit())?)
}
