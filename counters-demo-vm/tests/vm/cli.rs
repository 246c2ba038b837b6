//! The binary: arguments, streams and exit codes.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

fn vm() -> Command {
    Command::new(env!("CARGO_BIN_EXE_counters-demo-vm"))
}

pub fn vm_on(name: &str, source: impl AsRef<[u8]>) -> Command {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, source).unwrap();
    let mut command = vm();
    command.arg(path);
    command
}

#[track_caller]
fn check(command: &mut Command, code: i32, stdout: &str, stderr_start: &str) {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(stderr.starts_with(stderr_start), "{stderr}");
    assert_eq!(stderr.is_empty(), stderr_start.is_empty(), "{stderr}");
    assert_eq!(String::from_utf8(output.stdout).unwrap(), stdout);
    assert_eq!(output.status.code(), Some(code));
}

#[test]
fn exit_codes_are_the_books() {
    check(&mut vm_on("fine.lox", "print 1;"), 0, "1\n", "");
    check(
        vm_on("clox.lox", "print 1 / 3;").arg("--clox"),
        0,
        "0.333333\n",
        "",
    );
    check(
        &mut vm_on("compile.lox", "print 1; print"),
        65,
        "",
        "[line 1] Error at end: Expect expression.\n",
    );
    check(
        &mut vm_on("runtime.lox", "print 1; nil();"),
        70,
        "1\n",
        "Can only call functions and classes.\n[line 1] in script\n",
    );
    check(
        vm().arg("no-such-file.lox"),
        74,
        "",
        "Could not open file \"no-such-file.lox\": ",
    );
}

#[test]
fn a_file_that_is_not_utf8_is_refused_with_its_line() {
    let mut command = vm_on("latin1.lox", b"print 1;\n// caf\xe9\n");
    let path = command.get_args().next().unwrap();
    let error = format!("Could not open file {path:?}: line 2 is not UTF-8\n");
    check(&mut command, 74, "", &error);
}

#[test]
fn bad_arguments_are_named() {
    check(
        vm().args(["--jit-threshold", "0", "a.lox"]),
        64,
        "",
        "--jit-threshold takes a whole number from 1",
    );
    check(&mut vm(), 64, "", "no file to run\n\nUsage: ");
    check(
        vm().args(["a.lox", "b.lox"]),
        64,
        "",
        "unexpected argument \"b.lox\"",
    );
    check(
        vm().args(["--fast", "a.lox"]),
        64,
        "",
        "invalid option '--fast'",
    );
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let mut command = vm_on("endless.lox", "while (true) print 1;");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let full = fs::File::create("/dev/full").unwrap();
    check(
        vm_on("full.lox", "print 1;").stdout(full),
        74,
        "",
        "Could not write the output: ",
    );
}
