//! The perf map and the jitdump as files. `tests/perf.rs` hands them to the real `perf`.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Output, Stdio};

use counters_tests::Run;
use linux_perf_data::jitdump::{JitDumpReader, JitDumpRecord};
use tempfile::TempPath;

use crate::{Folder, assert_one_warning};

/// Runs `steps` once `prepare` has had its way with the path of that process's map.
fn run_with_map(steps: &str, prepare: impl FnOnce(&Path)) -> (Output, TempPath) {
    let folder = Folder::new();
    let mut host = folder.host(&format!("PERF=map init wait {steps}"));
    host.stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let host = host.spawn().unwrap();
    // An earlier process with this pid may have left a map. Dropping the path removes it.
    let map = || TempPath::try_from_path(format!("/tmp/perf-{}.map", host.id())).unwrap();
    drop(map());
    let map = map();
    prepare(&map);
    (host.wait_with_output().unwrap(), map)
}

fn addresses(output: &Output) -> Vec<&str> {
    str::from_utf8(&output.stdout).unwrap().lines().collect()
}

#[test]
fn the_map_is_private_and_has_a_line_that_perf_accepts_for_any_name() {
    let (output, map) = run_with_map("code=fib code=a\nb code=f", |_| ());
    let lines = addresses(&output).into_iter().zip(["fib", "a_b", "f__"]);
    let expected: String = lines.map(|(at, name)| format!("{at} 8 {name}\n")).collect();
    assert_eq!(fs::read_to_string(&map).unwrap(), expected);
    assert_eq!(
        fs::metadata(&map).unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn the_map_keeps_the_lines_of_another_jit() {
    let (output, map) = run_with_map("code=fib", |map| fs::write(map, "1 1 other\n").unwrap());
    let expected = format!("1 1 other\n{} 8 fib\n", addresses(&output)[0]);
    assert_eq!(fs::read_to_string(&map).unwrap(), expected);
}

#[test]
fn a_symlink_in_the_place_of_the_map_is_not_followed() {
    let folder = Folder::new();
    fs::write(folder.path("notes"), "mine").unwrap();
    let link = |map: &Path| symlink(folder.path("notes"), map).unwrap();
    let (output, map) = run_with_map("code=one code=two", link);
    assert_one_warning(&output, 0, &[map.to_str().unwrap()]);
    assert_eq!(folder.text("notes"), "mine");
}

/// The records of a dump as a reader from elsewhere sees them, with addresses made relative.
fn records(folder: &Folder, name: &str) -> Vec<String> {
    let mut reader = JitDumpReader::new(File::open(folder.path(name)).unwrap()).unwrap();
    let header = reader.header().clone();
    assert_eq!(name, format!("jit-{}.dump", header.pid));
    assert_eq!(header.version, 1);
    let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    let (mut found, mut time) = (Vec::new(), header.timestamp);
    while let Some(record) = reader.next_record().unwrap() {
        assert!(record.timestamp >= time);
        time = record.timestamp;
        found.push(match record.parse().unwrap() {
            JitDumpRecord::CodeLoad(load) => {
                assert_eq!(*load.code_bytes.as_slice(), [0, 1, 2, 3, 4, 5, 6, 7]);
                assert_eq!((load.pid, load.vma), (header.pid, load.code_addr));
                format!(
                    "{} #{}",
                    text(&load.function_name.as_slice()),
                    load.code_index
                )
            }
            JitDumpRecord::CodeDebugInfo(info) => {
                let entries = info.entries.iter().map(|entry| {
                    let (offset, file) = (entry.code_addr - info.code_addr, &entry.file_path);
                    format!("+{offset} {}:{}", text(&file.as_slice()), entry.line)
                });
                entries.collect::<Vec<_>>().join(", ")
            }
            other => panic!("unexpected {other:?}"),
        });
    }
    found
}

const LINES: &str = "+0 a.lox:10, +4 a.lox:20, +8 a.lox:20";

#[test]
fn the_jitdump_has_sorted_lines_before_each_load() {
    for line in [
        "PERF=jitdump init code=one code=two",
        "jitdump init code=one code=two",
    ] {
        let folder = Folder::new();
        folder.host(line).succeed();
        let found = records(&folder, &folder.names()[0]);
        assert_eq!(found, [LINES, "one #0", LINES, "two #1"]);
    }
}

#[test]
fn a_forked_child_starts_a_jitdump_of_its_own() {
    let folder = Folder::new();
    folder
        .host("jitdump code=one fork code=child parent code=two")
        .succeed();
    let mut dumps: Vec<_> = folder
        .names()
        .iter()
        .map(|name| records(&folder, name))
        .collect();
    dumps.sort();
    assert_eq!(
        dumps,
        [
            &[LINES, "child #1"][..],
            &[LINES, "one #0", LINES, "two #1"]
        ]
    );
}

#[test]
fn a_jitdump_that_cannot_grow_gets_one_line() {
    let folder = Folder::new();
    let output = folder
        .host("jitdump limit-files=50 code=one code=two")
        .output()
        .unwrap();
    assert_one_warning(&output, 0, &[".dump"]);
}

#[test]
fn nothing_is_written_unless_asked_for() {
    let folder = Folder::new();
    assert_eq!(folder.host("init code=one").stderr_text(), "");
    assert_eq!(folder.names(), [""; 0]);
}
