//! The report across exits, forks, signals and kills.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use counters_tests::Run;

use crate::{Folder, assert_one_warning, wait_until};

#[test]
fn every_way_out_writes_the_report_and_keeps_its_status() {
    for (ending, status) in [
        ("print", 0),
        ("exit=42", 42),
        ("exit-on-thread", 3),
        ("panic", 101),
        ("write-report vanish", 0),
    ] {
        let folder = Folder::new();
        let output = folder
            .host(&format!("REPORT=r.json init work work {ending}"))
            .output();
        assert_eq!(output.unwrap().status.code(), Some(status), "{ending}");
        assert_eq!(folder.steps("r.json"), 2, "{ending}");
    }
}

#[test]
fn a_forked_child_leaves_its_parents_report_alone() {
    let folder = Folder::new();
    let line = "REPORT=r.json init work write-report fork init work write-report parent vanish";
    folder.host(line).succeed();
    assert_eq!(folder.steps("r.json"), 1);
}

#[test]
fn a_forked_child_has_its_own_report_if_the_path_has_a_pid() {
    let folder = Folder::new();
    let mut parent = folder
        .host("REPORT=%p.json init fork work work parent work")
        .spawn()
        .unwrap();
    assert!(parent.wait().unwrap().success());
    let parents = format!("{}.json", parent.id());
    assert_eq!(folder.names().len(), 2);
    for name in folder.names() {
        assert_eq!(folder.steps(&name), if name == parents { 1 } else { 2 });
    }
}

#[test]
fn children_forked_during_periodic_reports_do_not_hang() {
    let folder = Folder::new();
    let forks = "fork work parent ".repeat(30);
    let line = format!("REPORT=%p.json INTERVAL=0.001 rows=200 init {forks}work");
    let mut parent = folder.host(&line).spawn().unwrap();
    wait_until(|| parent.try_wait().unwrap().is_some());
    assert!(parent.wait().unwrap().success());
    assert_eq!(folder.names().len(), 31);
}

#[test]
fn the_last_report_follows_the_periodic_ones_and_leaves_no_draft() {
    for _ in 0..5 {
        let folder = Folder::new();
        let mut host = folder.host("REPORT=r.json INTERVAL=0.001 rows=500 work init wait work");
        let mut host = host.stdin(Stdio::piped()).spawn().unwrap();
        wait_until(|| folder.path("r.json").exists());
        assert_eq!(folder.steps("r.json"), 1);
        // This closes its input first, which ends the step `wait`.
        assert!(host.wait().unwrap().success());
        assert_eq!(folder.steps("r.json"), 2);
        assert_eq!(folder.names(), ["r.json"]);
    }
}

#[test]
fn the_periodic_report_is_whole_at_any_moment_and_after_a_kill() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..12 {
        let folder = Folder::new();
        let line = "REPORT=r.json INTERVAL=0.001 rows=100 init work-forever";
        let mut host = folder.host(line).spawn().unwrap();
        wait_until(|| folder.path("r.json").exists());
        // A kill at the moment of any of these reads would have left what it saw.
        let mut seen = vec![folder.text("r.json")];
        while seen.len() < 4 {
            seen.push(folder.text("r.json"));
            seen.dedup();
        }
        thread::sleep(Duration::from_micros(rng.u64(..5_000)));
        host.kill().unwrap();
        assert_eq!(host.wait().unwrap().signal(), Some(libc::SIGKILL));
        seen.push(folder.text("r.json"));
        for text in seen {
            let report = counters_core::Snapshot::from_json(&text).unwrap();
            assert_eq!(report.counter("row.99"), Some(1));
        }
    }
}

#[test]
fn periodic_reports_recover_after_one_warning() {
    let folder = Folder::new();
    let mut host = folder.host("REPORT=later/r.json INTERVAL=0.001 init wait");
    let stderr = std::fs::File::create(folder.path("stderr")).unwrap();
    let host = host.stdin(Stdio::piped()).stderr(stderr).spawn().unwrap();
    wait_until(|| !folder.text("stderr").is_empty());
    thread::sleep(Duration::from_millis(30));
    std::fs::create_dir(folder.path("later")).unwrap();
    wait_until(|| folder.path("later/r.json").exists());
    let mut output = host.wait_with_output().unwrap();
    output.stderr = folder.text("stderr").into();
    assert_one_warning(&output, 0, &["later/r.json"]);
}

#[test]
fn our_threads_take_none_of_the_programs_signals() {
    let folder = Folder::new();
    let mut host = folder.host("REPORT=r.json INTERVAL=0.001 init wait sigwait");
    let mut host = host.stdin(Stdio::piped()).spawn().unwrap();
    wait_until(|| folder.path("r.json").exists());
    assert_eq!(host.wait().unwrap().code(), Some(0));
}
