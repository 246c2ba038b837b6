//! `init`, its variables and the files that it leads to, seen from outside the process.
#![cfg(all(unix, not(counters_off)))]

mod destinations;
mod lifetime;
#[cfg(target_os = "linux")]
mod perf_files;
mod variables;

use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use counters_core::Snapshot;
use tempfile::TempDir;

/// An empty folder in which `programs/host.rs` runs.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// `line` is as in a shell: variables without their `COUNTERS_`, then steps.
    fn host(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_host"));
        command.env_clear().current_dir(&self.0);
        for word in line.split(' ') {
            match word.split_once('=') {
                Some((name, value)) if name.starts_with(char::is_uppercase) => {
                    command.env(format!("COUNTERS_{name}"), value)
                }
                _ => command.arg(word),
            };
        }
        command
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    #[track_caller]
    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    fn report(&self, name: &str) -> Snapshot {
        Snapshot::from_json(&self.text(name)).unwrap()
    }

    /// How often the step `work` had been taken, by the report of this name.
    #[track_caller]
    fn steps(&self, name: &str) -> u64 {
        self.report(name).counter("host.steps").unwrap()
    }
}

/// Checks that the program went on to `status`, after one line that has all of `words`.
#[track_caller]
fn assert_one_warning(output: &Output, status: i32, words: &[&str]) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
    assert!(!stderr.trim_end().contains(char::is_control), "{stderr:?}");
    assert!(words.iter().all(|word| stderr.contains(word)), "{stderr}");
}

#[track_caller]
fn wait_until(mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !done() {
        assert!(Instant::now() < deadline, "it never happened");
        thread::sleep(Duration::from_millis(1));
    }
}
