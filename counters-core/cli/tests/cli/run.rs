//! `run`, on shell scripts that leave snapshots where an instrumented program does.

use std::fs::File;

use counters_cli::Recording;

use crate::{Folder, Ran, assert_lines, snapshot};

/// A folder with `program.sh`, in which `sh record.sh` is a process that counts one `n`.
fn with_program(script: &str) -> Folder {
    let folder = Folder::new();
    folder.write("one.json", snapshot(&[("n", 1)], &[]));
    folder.write(
        "record.sh",
        r#"cp one.json "$(echo "$COUNTERS_REPORT" | sed "s/%p/$$/")""#,
    );
    folder.write("program.sh", script);
    folder
}

#[test]
fn streams_and_status_pass_through_and_processes_are_merged() {
    let folder = with_program("cat; echo warning >&2; sh record.sh; sh record.sh; exit 70");
    folder.write("input", "hello");
    let input = File::open(folder.path("input")).unwrap();
    let ran = Ran::of(folder.command("run -- sh program.sh").stdin(input));
    assert_eq!((ran.status, &*ran.stdout), (70, "hello"));
    assert_lines(&ran.stderr, &["warning", "n 2"]);
}

#[test]
fn repeated_runs_get_the_same_input_and_are_kept_apart() {
    let folder = with_program("cat; sh record.sh");
    folder.write("input", "hello ");
    let input = File::open(folder.path("input")).unwrap();
    let ran = Ran::of(
        folder
            .command("run -n 3 -o out.json -- sh program.sh")
            .stdin(input),
    );
    assert_eq!((ran.status, &*ran.stdout), (0, "hello hello hello "));
    assert_lines(
        &ran.stderr,
        &["counters: run 1 of 3", "counters: run 3 of 3"],
    );
    let recording = Recording::load(&folder.path("out.json")).unwrap();
    let runs: Vec<_> = recording
        .runs()
        .iter()
        .map(|run| run.counter("n"))
        .collect();
    assert_eq!(
        (recording.total().counter("n"), runs),
        (Some(3), vec![Some(1); 3])
    );
}

#[test]
fn input_that_never_comes_holds_nothing_up() {
    let folder = with_program("sh record.sh");
    let (silent, _kept_open) = std::io::pipe().unwrap();
    assert_eq!(
        Ran::of(folder.command("run -n 2 -- sh program.sh").stdin(silent)).status,
        0
    );
}

#[test]
fn a_failed_run_ends_the_series_and_is_left_out() {
    let folder = with_program("sh record.sh; echo >> log; test $(wc -l < log) -lt 3 || exit 9");
    let ran = folder.run("run -n 5 -- sh program.sh");
    assert_eq!(ran.status, 9);
    assert_lines(&ran.stderr, &["counters: stopped in run 3", "n 2"]);
}

#[test]
fn sigterm_ends_the_program_and_what_it_wrote_is_reported() {
    let folder = with_program("sh record.sh; kill -TERM $PPID; exec sleep 100");
    let ran = folder.run("run -n 2 -- sh program.sh");
    assert_eq!(ran.status, 143);
    assert_lines(
        &ran.stderr,
        &["counters: stopped after the first run", "n 1"],
    );
}

#[test]
fn a_program_that_wrote_nothing_gets_advice_and_the_old_file_stays() {
    for (script, status, advice) in [
        ("true", 2, "counters_core::init()"),
        ("exit 5", 5, "counters_core::init()"),
        ("kill -9 $$", 137, "COUNTERS_INTERVAL"),
    ] {
        let folder = with_program(script);
        folder.write("out.json", "earlier");
        let ran = folder.run("run -o out.json -- sh program.sh");
        assert!(
            ran.status == status && ran.stderr.contains(advice),
            "{ran:?}"
        );
        assert_eq!(folder.read("out.json"), "earlier");
    }
    assert_eq!(Folder::new().run("run -- ./absent").status, 127);
}

#[test]
fn numbers_that_cannot_be_saved_are_still_shown() {
    let ran = with_program("sh record.sh").run("run -o no/folder.json -- sh program.sh");
    assert_eq!(ran.status, 2);
    assert_lines(
        &ran.stderr,
        &["n 1", "counters: cannot write no/folder.json"],
    );
}

#[test]
fn asking_for_a_trace_turns_the_timeline_on() {
    let folder = with_program(r#"echo "[$COUNTERS_TRACE]"; sh record.sh"#);
    for (format, seen) in [("trace", "[1]\n"), ("text", "[]\n")] {
        let mut command = folder.command(&format!("run -f {format} -- sh program.sh"));
        assert_eq!(Ran::of(command.env_remove("COUNTERS_TRACE")).stdout, seen);
    }
}
