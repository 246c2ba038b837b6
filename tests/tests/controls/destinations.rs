//! Paths of every sort, and those that cannot be written.

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

use counters_core::Snapshot;
use counters_tests::Run;

use crate::{Folder, assert_one_warning};

#[test]
fn a_dash_is_text_on_stderr() {
    let output = Folder::new().host("REPORT=- init init work").succeed();
    assert_eq!(output.stdout, b"");
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(stderr.matches("host.steps").count(), 1, "{stderr}");
}

#[test]
fn the_name_chooses_the_format() {
    let folder = Folder::new();
    for (name, is_json) in [
        ("a.json", true),
        ("b.JSON", true),
        ("json", false),
        ("c.txt", false),
    ] {
        folder.host(&format!("REPORT={name} init work")).succeed();
        assert!(folder.text(name).contains("host.steps"));
        assert_eq!(
            Snapshot::from_json(&folder.text(name)).is_ok(),
            is_json,
            "{name}"
        );
    }
}

#[test]
fn a_relative_path_survives_a_change_of_directory() {
    let folder = Folder::new();
    fs::create_dir(folder.path("100%pure")).unwrap();
    let mut host = folder.host("chdir=100%pure REPORT=%p-%p.json init chdir=.. work");
    let mut host = host.spawn().unwrap();
    assert!(host.wait().unwrap().success());
    assert_eq!(
        folder.steps(&format!("100%pure/{0}-{0}.json", host.id())),
        1
    );
}

#[test]
fn symlinks_are_followed_and_kept_and_so_are_permissions() {
    let folder = Folder::new();
    fs::create_dir(folder.path("runs")).unwrap();
    symlink("runs/latest", folder.path("r.json")).unwrap();
    symlink("real", folder.path("runs/latest")).unwrap();
    folder.host("REPORT=r.json init work").succeed();
    assert_eq!(folder.steps("runs/real"), 1);

    fs::set_permissions(folder.path("runs/real"), Permissions::from_mode(0o640)).unwrap();
    folder.host("REPORT=r.json init work work").succeed();
    assert_eq!(folder.steps("runs/real"), 2);
    assert!(folder.path("r.json").is_symlink() && folder.path("runs/latest").is_symlink());
    let mode = fs::metadata(folder.path("runs/real"))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o640);
}

#[test]
fn dev_stdout_follows_the_programs_output_wherever_that_goes() {
    let folder = Folder::new();
    let host = || folder.host("REPORT=/dev/stdout init work print=first");
    let to_pipe = host().stdout_text();

    host()
        .stdout(File::create(folder.path("out")).unwrap())
        .succeed();

    let (mut ours, theirs) = UnixStream::pair().unwrap();
    host().stdout(OwnedFd::from(theirs)).succeed();
    let mut to_socket = String::new();
    ours.read_to_string(&mut to_socket).unwrap();

    for text in [to_pipe, folder.text("out"), to_socket] {
        assert!(
            text.starts_with("first\n") && text.contains("host.steps"),
            "{text}"
        );
    }
}

fn with_fifo() -> Folder {
    let folder = Folder::new();
    Command::new("mkfifo")
        .arg(folder.path("fifo.json"))
        .succeed();
    folder
}

#[test]
fn a_fifo_is_fed_more_than_it_holds_and_stays_a_fifo() {
    let folder = with_fifo();
    let mut host = folder
        .host("REPORT=fifo.json rows=3000 init work")
        .spawn()
        .unwrap();
    assert_eq!(folder.steps("fifo.json"), 1);
    assert!(host.wait().unwrap().success());
    assert!(
        fs::metadata(folder.path("fifo.json"))
            .unwrap()
            .file_type()
            .is_fifo()
    );
}

#[test]
fn a_fifo_with_no_reader_does_not_stop_the_exit() {
    let output = with_fifo()
        .host("REPORT=fifo.json init exit=5")
        .output()
        .unwrap();
    assert_one_warning(&output, 5, &["fifo.json", "no reader"]);
}

#[test]
fn an_unwritable_path_gets_one_line() {
    let folder = Folder::new();
    fs::create_dir(folder.path("folder")).unwrap();
    symlink("loop", folder.path("loop")).unwrap();
    let full = cfg!(target_os = "linux").then_some("/dev/full");
    for path in ["missing/r.json", "folder", "loop", "/dev/fd/999"]
        .into_iter()
        .chain(full)
    {
        let output = folder
            .host(&format!("REPORT={path} init exit=5"))
            .output()
            .unwrap();
        assert_one_warning(&output, 5, &["COUNTERS_REPORT", path]);
    }
    assert_eq!(folder.names(), ["folder", "loop"]);
}

#[test]
fn running_out_of_room_keeps_the_earlier_report() {
    let folder = Folder::new();
    folder.host("REPORT=r.json init work").succeed();
    let output = folder
        .host("REPORT=r.json init limit-files=20 exit=5")
        .output()
        .unwrap();
    assert_one_warning(&output, 5, &["r.json"]);
    assert_eq!(folder.steps("r.json"), 1);
    assert_eq!(folder.names(), ["r.json"]);
}

#[test]
fn a_closed_pipe_keeps_the_status_even_where_sigpipe_is_fatal() {
    for settings in ["REPORT=-", "REPORT=/dev/stdout", "TIMING=bad"] {
        let (_, closed) = io::pipe().unwrap();
        let folder = Folder::new();
        let mut host = folder.host(&format!("{settings} default-sigpipe init work exit=5"));
        host.stdout(Stdio::from(closed.try_clone().unwrap()))
            .stderr(closed);
        assert_eq!(host.status().unwrap().code(), Some(5), "{settings}");
    }
}
