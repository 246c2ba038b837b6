//! Reading and writing: bad input, Windows's habits, pipes and full disks.

use std::fs::File;
use std::process::Stdio;

use crate::{FULL, Folder, Ran, assert_lines, snapshot};

#[test]
fn a_bad_snapshot_gets_one_error_with_the_file_and_the_place() {
    let folder = Folder::new();
    folder.write("budget.toml", "[[budget]]\nname = 'exit'\nmax = 1");
    for (content, expected) in [
        (
            &FULL.as_bytes()[..200],
            "bad.json: the snapshot is cut short at line 3",
        ),
        (b"", "bad.json: the snapshot is empty"),
        (
            b"{\"a\": 1}",
            "bad.json: not a counters snapshot: missing field `version` at line 1",
        ),
        (b"{\"version\": 2}", "bad.json: the snapshot has version 2"),
        (b"\n\xff", "bad.json: line 2 is not UTF-8"),
    ] {
        folder.write("bad.json", content);
        for command in [
            "report",
            "list",
            "diff full.json",
            "check --budget budget.toml",
        ] {
            folder.refuses(&format!("{command} bad.json"), expected);
        }
    }
    folder.refuses("report absent.json", "absent.json: ");
    File::create(folder.path("huge.json"))
        .unwrap()
        .set_len(2 << 30)
        .unwrap();
    folder.refuses("report huge.json", "larger than the limit");
}

#[test]
fn files_read_the_same_as_windows_saves_them_and_from_stdin() {
    let folder = Folder::new();
    let budget = "# Exits\n[[budget]]\nname = 'exit'\nmax = 10_000\n";
    folder.write("budget.toml", budget);
    let command = "check full.json --budget budget.toml";
    let expected = (folder.stdout("report full.json"), folder.stdout(command));
    let encodings: [fn(String) -> Vec<u8>; 2] = [String::into_bytes, |text| {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }];
    for encode in encodings {
        let saved = |text: &str| encode(format!("\u{feff}{}", text.replace('\n', "\r\n")));
        folder.write("full.json", saved(FULL));
        folder.write("budget.toml", saved(budget));
        let stdin = File::open(folder.path("full.json")).unwrap();
        let report = Ran::of(folder.command("report -").stdin(stdin)).stdout;
        assert_eq!((report, folder.stdout(command)), expected);
    }
}

#[test]
fn files_and_folders_are_merged() {
    let folder = Folder::new();
    folder.write("all/a.json", snapshot(&[("n", 1 << 53)], &[]));
    folder.write("all/b.json", snapshot(&[("n", 1), ("only.b", 5)], &[]));
    for command in ["report all/a.json all/b.json", "report all"] {
        assert_lines(
            &folder.stdout(command),
            &["n 9,007,199,254,740,993", "only.b 5"],
        );
    }
    folder.write("cpu.json", FULL.replace("\"wall\"", "\"cpu\""));
    folder.refuses("report full.json cpu.json", "COUNTERS_CLOCK");
}

#[test]
fn a_failed_command_leaves_its_output_file_whole() {
    let folder = Folder::new();
    folder.write("out.md", "earlier");
    folder.refuses("report full.json absent.json -o out.md", "absent.json");
    folder.refuses(
        "report full.json --filter nothing -o out.md",
        "no name matches",
    );
    folder.refuses("diff full.json full.json -o out.json", "cannot write json");
    folder.refuses("report full.json -f text -o full.json", "is an input");
    folder.refuses(
        "report full.json -o no/such/folder.txt",
        "cannot write no/such/folder.txt",
    );
    assert_eq!(
        (folder.read("out.md"), folder.read("full.json")),
        ("earlier".into(), FULL.into())
    );

    assert_eq!(folder.stdout("report full.json -o out.md"), "");
    assert_eq!(
        folder.read("out.md"),
        folder.stdout("report full.json -f markdown")
    );
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_verdict() {
    let folder = Folder::new();
    folder.write("budget.toml", "[[budget]]\nname = 'exit'\nmax = 1");
    for (command, status) in [
        ("report full.json", 0),
        ("check full.json --budget budget.toml", 1),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let ran = Ran::of(folder.command(command).stdout(Stdio::from(closed)));
        assert_eq!((ran.status, &*ran.stderr), (status, ""));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let folder = Folder::new();
    let full = File::options().write(true).open("/dev/full").unwrap();
    let ran = Ran::of(folder.command("report full.json").stdout(full));
    assert!(
        ran.status == 2 && ran.stderr.contains("No space left"),
        "{ran:?}"
    );
}
