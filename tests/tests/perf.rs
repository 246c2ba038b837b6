//! The real `perf` names the functions that the demo VM compiles.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use counters_tests::{Run, cargo, scratch_dir};
use tempfile::{TempDir, TempPath};

const PROGRAM: &str = "\
fun spin(rounds) {
  var sum = 0;
  for (var i = 0; i < rounds; i = i + 1) sum = sum + i * i;
  return sum;
}
class Tree {
  walk(depth) {
    if (depth < 2) return 1;
    return this.walk(depth - 1) + this.walk(depth - 2);
  }
}
for (var round = 0; round < 300; round = round + 1) {
  spin(1000000);
  Tree().walk(23);
}
";

/// A recording of [`PROGRAM`], in a folder that also serves `perf` as its home.
struct Recording {
    folder: TempDir,
    _map: TempPath,
}

impl Recording {
    fn new(format: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("hot.lox"), PROGRAM).unwrap();
        let record = "record -e cpu-clock:u -k 1 -o perf.data --";
        let pid = perf(&folder, record)
            .args(["sh", "-c", r#"echo $$; exec "$0" --jit-sync hot.lox"#])
            .arg(vm())
            .env("COUNTERS_PERF", format)
            .stdout_text();
        let map = TempPath::try_from_path(format!("/tmp/perf-{}.map", pid.trim())).unwrap();
        Self { folder, _map: map }
    }

    /// Checks that `perf report`, given `args`, has a row for a name with each of `endings`.
    #[track_caller]
    fn assert_shows(&self, args: &str, endings: &[&str]) {
        let report = format!("report --stdio --quiet --percent-limit 1 {args}");
        let report = perf(&self.folder, &report).stdout_text();
        for ending in endings {
            let found = report.split_whitespace().any(|word| word.ends_with(ending));
            assert!(found, "no {ending} in\n{report}");
        }
    }
}

fn perf(folder: &TempDir, args: &str) -> Command {
    let mut command = Command::new("perf");
    command
        .args(args.split(' '))
        .current_dir(folder)
        .env("HOME", folder.path());
    command
}

fn vm() -> PathBuf {
    cargo()
        .args(["build", "--package", "counters-demo-vm"])
        .succeed();
    scratch_dir().join("target/debug/counters-demo-vm")
}

const FUNCTIONS: [&str; 2] = ["_hot_lox_spin", "_hot_lox_Tree_walk"];

#[test]
fn through_the_map() {
    Recording::new("map").assert_shows("--sort symbol", &FUNCTIONS);
}

#[test]
fn through_the_jitdump_with_source_lines() {
    let recording = Recording::new("jitdump");
    perf(&recording.folder, "inject --jit -i perf.data -o jit.data").succeed();
    recording.assert_shows("-i jit.data --sort symbol", &FUNCTIONS);
    recording.assert_shows("-i jit.data --sort srcline", &["hot.lox:3", "hot.lox:9"]);
}
