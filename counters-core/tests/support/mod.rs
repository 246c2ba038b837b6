//! Runs a test in a process of its own, and watches its memory.

use std::process::Command;
use std::{env, thread};

const IN_CHILD: &str = "RECORDING_TEST_IS_ALONE";

/// Far more than any test needs on a loaded machine, and far less than a hang.
const SECONDS: u32 = 180;

/// Runs the calling test again in a new process, where it is the only one, and `test` there.
///
/// It is for tests that change or read what the whole process shares.
pub fn alone(test: impl FnOnce()) {
    if env::var_os(IN_CHILD).is_some() {
        end_after(SECONDS);
        return test();
    }
    let current = thread::current();
    let name = current.name().expect("a test's thread has its name");
    let output = this_program()
        .args([name, "--exact"])
        .env(IN_CHILD, "")
        .output()
        .unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|o| String::from_utf8_lossy(o));
    assert!(
        output.status.success() && stdout.contains(" 1 passed"),
        "{}\n{stdout}{stderr}",
        output.status
    );
}

/// Goes through Cargo's runner, such as an emulator, if one is set for this architecture.
fn this_program() -> Command {
    let target = format!("CARGO_TARGET_{}_", env::consts::ARCH.to_uppercase());
    let runner = env::vars_os().find(|(name, _)| {
        let name = name.to_string_lossy();
        name.starts_with(&target) && name.ends_with("_RUNNER")
    });
    let runner = runner.unwrap_or_default().1.into_string().unwrap();
    let words = runner.split_whitespace().map(Into::into);
    let mut words = words.chain([env::current_exe().unwrap()]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

/// Turns a hang into a failure.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn end_after(seconds: u32) {
    #[cfg(unix)]
    // SAFETY: it only sets a timer.
    unsafe {
        libc::alarm(seconds)
    };
}

/// Checks that `work` leaves at most `bytes` more in use on the heap. Only for a test that is
/// [`alone`].
///
/// The recorder goes past the global allocator, so this asks the C library, if that is glibc.
#[track_caller]
pub fn keeps_at_most(bytes: usize, work: impl FnOnce()) {
    /// The test harness may still be allocating, on the main thread, when a test has begun.
    const HARNESS: usize = 4096;

    let before = heap_in_use() + HARNESS;
    work();
    let kept = heap_in_use().saturating_sub(before);
    assert!(kept <= bytes, "{kept} bytes were kept, not {bytes}");
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn heap_in_use() -> usize {
    // SAFETY: it only reads the allocator's statistics. `mallinfo2` would need glibc 2.33.
    let heap = unsafe { libc::mallinfo() };
    heap.uordblks as usize + heap.hblkhd as usize
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn heap_in_use() -> usize {
    0
}
