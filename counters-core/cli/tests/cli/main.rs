//! The `counters` binary, driven as a user drives it.

mod check;
mod damage;
mod diff;
mod files;
mod formats;
mod html;
#[cfg(unix)]
mod run;
mod top;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// A snapshot with every kind of row.
const FULL: &str = include_str!("../../../tests/stored/v1.json");

/// A scratch folder, which starts with [`FULL`] as `full.json`.
struct Folder(TempDir);

#[derive(Debug)]
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("full.json", FULL);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `counters` with these space-separated arguments.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_counters"));
        command
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .stdin(Stdio::null());
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// The output of a command that must succeed.
    #[track_caller]
    fn stdout(&self, arguments: &str) -> String {
        let ran = self.run(arguments);
        assert_eq!(ran.status, 0, "{ran:?}");
        ran.stdout
    }

    /// Asserts that a command gives exit 2, and only one line, which has `expected` in it.
    #[track_caller]
    fn refuses(&self, arguments: &str, expected: &str) {
        let ran = self.run(arguments);
        assert_eq!(
            (ran.status, &*ran.stdout, ran.stderr.lines().count()),
            (2, "", 1),
            "{ran:?}"
        );
        assert!(
            ran.stderr.contains(expected),
            "{:?} lacks {expected:?}",
            ran.stderr
        );
    }
}

impl Ran {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|o| String::from_utf8(o).unwrap());
        Self {
            status: output.status.code().unwrap(),
            stdout,
            stderr,
        }
    }
}

/// A snapshot of these counters, and of timers with these self times.
fn snapshot(counters: &[(&str, u64)], timers: &[(&str, u64)]) -> String {
    let counter = |&(name, value): &(&str, u64)| json!({"name": name, "value": value});
    let timer = |&(name, ns): &(&str, u64)| json!({"name": name, "calls": 1, "self_ns": ns, "total_ns": ns});
    let counters: Value = counters.iter().map(counter).collect();
    let timers: Value = timers.iter().map(timer).collect();
    json!({"version": 1, "counters": counters, "timers": timers}).to_string()
}

/// The lines of a report, with runs of spaces as one.
fn lines(report: &str) -> Vec<String> {
    report
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

/// Asserts that lines which start with each of `expected` come in this order.
#[track_caller]
fn assert_lines(report: &str, expected: &[&str]) {
    let mut lines = lines(report).into_iter();
    for start in expected {
        assert!(
            lines.any(|line| line.starts_with(start)),
            "no {start:?}, or too early, in\n{report}"
        );
    }
}
