//! The command line.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fmt, fs, panic, thread};

use counters_core::{Role, set_thread_role};
use counters_demo_vm::{Error, Options, run};

const USAGE: &str = "\
Usage: counters-demo-vm [OPTIONS] FILE.lox

Options:
  --no-jit           Only interpret
  --jit-sync         Compile on the calling thread
  --jit-threshold N  Compile a function after N calls and loop iterations (default: 1000)
  --gc-stress        Collect garbage before every instruction that allocates
  --clox             Keep to clox's limits, and print numbers to six digits as it does
  -h, --help         Print this help";

/// The stack of the thread that runs the program. Generated code may recurse into half of it.
const STACK_BYTES: usize = 32 << 20;

/// The codes of `sysexits.h`, as the book's interpreters use them.
#[derive(Clone, Copy)]
enum Failure {
    Usage = 64,
    Compile = 65,
    Runtime = 70,
    Io = 74,
}

enum Command {
    Help,
    Run(PathBuf, Options),
}

fn main() -> ExitCode {
    counters_core::init();
    let result = match parse_arguments() {
        Err(error) => return fail(Failure::Usage, format_args!("{error}\n\n{USAGE}")),
        Ok(Command::Help) => writeln!(io::stdout(), "{USAGE}").map_err(Error::Output),
        Ok(Command::Run(path, options)) => match read_source(&path) {
            Ok(source) => run_on_big_stack(&path.to_string_lossy(), &source, options),
            Err(error) => {
                return fail(
                    Failure::Io,
                    format_args!("Could not open file {path:?}: {error}"),
                );
            }
        },
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error @ Error::Output(_)) => fail(Failure::Io, error),
        Err(error @ Error::Compile(_)) => fail(Failure::Compile, error),
        Err(error @ Error::Runtime(_)) => fail(Failure::Runtime, error),
    }
}

fn parse_arguments() -> Result<Command, lexopt::Error> {
    use lexopt::prelude::*;

    let mut options = Options::default();
    let mut path = None;
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("no-jit") => options.jit = false,
            Long("jit-sync") => options.jit_sync = true,
            Long("jit-threshold") => {
                let threshold = parser.value()?.parse();
                options.jit_threshold = threshold.map_err(|error| {
                    format!("--jit-threshold takes a whole number from 1: {error}")
                })?;
            }
            Long("gc-stress") => options.gc_stress = true,
            Long("clox") => options.like_clox = true,
            Short('h') | Long("help") => return Ok(Command::Help),
            Value(value) if path.is_none() => path = Some(value.into()),
            _ => return Err(argument.unexpected()),
        }
    }
    Ok(Command::Run(path.ok_or("no file to run")?, options))
}

fn read_source(path: &Path) -> io::Result<String> {
    String::from_utf8(fs::read(path)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        io::Error::other(format!("line {line} is not UTF-8"))
    })
}

fn run_on_big_stack(path: &str, source: &str, options: Options) -> Result<(), Error> {
    thread::scope(|scope| {
        let builder = thread::Builder::new()
            .name("lox".into())
            .stack_size(STACK_BYTES);
        let spawned = builder.spawn_scoped(scope, || {
            // This thread does the main work, so thread-specific entries should say so.
            set_thread_role(Role::Main);
            let options = Options {
                jit_stack_bytes: STACK_BYTES / 2,
                ..options
            };
            run(path, source, &options, &mut stdout())
        });
        match spawned {
            Ok(thread) => thread
                .join()
                .unwrap_or_else(|panic| panic::resume_unwind(panic)),
            Err(_) => run(path, source, &options, &mut stdout()),
        }
    })
}

/// A terminal sees each line at once; a file or a pipe gets larger writes.
fn stdout() -> Box<dyn Write> {
    let stdout = io::stdout().lock();
    if stdout.is_terminal() {
        Box::new(stdout)
    } else {
        Box::new(BufWriter::new(stdout))
    }
}

fn fail(failure: Failure, message: impl fmt::Display) -> ExitCode {
    // With stderr gone too, the exit code is all that is left to say it with.
    let _ = writeln!(BufWriter::new(io::stderr()), "{message}");
    ExitCode::from(failure as u8)
}
