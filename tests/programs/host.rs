//! A program for tests of whole processes: each argument is a step that it takes.

use std::hint::black_box;
use std::io::{Read, stdin};
use std::{env, process, thread};

use counters_core::jit::{self, PerfFormat, SourceLine};
use counters_core::prelude::*;
use counters_core::{Config, CounterId, Timing};

#[derive(Counters)]
enum Host {
    Steps,
    #[counter(detail)]
    Detail,
}

fn main() {
    let mut steps = env::args().skip(1);
    while let Some(step) = steps.next() {
        let (step, value) = step.split_once('=').unwrap_or((&step, ""));
        match step {
            "init" => counters_core::init(),
            "init-with" => counters_core::init_with(Config {
                report: Some(std::ffi::OsString::from(value).into()),
                ..Config::default()
            }),
            "work" => work(),
            "work-forever" => loop {
                work();
                thread::yield_now();
            },
            "rows" => add_rows(value.parse().unwrap()),
            "exact" => counters_core::set_timing(Timing::Exact),
            "off" => counters_core::set_timing(Timing::Off),
            "detail" => counters_core::set_detail(true),
            "jitdump" => jit::set_perf_format(Some(PerfFormat::Jitdump)),
            "code" => register(value),
            "write-report" => counters_core::write_report().unwrap(),
            "print" => println!("{value}"),
            "chdir" => env::set_current_dir(value).unwrap(),
            "wait" => _ = stdin().read(&mut [0]).unwrap(),
            "exit" => process::exit(value.parse().unwrap()),
            "exit-on-thread" => thread::spawn(|| process::exit(3)).join().unwrap(),
            "panic" => panic!("as asked"),
            // The child takes the steps up to `parent`, and the parent waits and takes the rest.
            #[cfg(unix)]
            "fork" if unix::fork_and_wait() => _ = steps.find(|step| step == "parent"),
            "fork" => {}
            "parent" => return,
            #[cfg(unix)]
            _ => unix::step(step, value),
            #[cfg(not(unix))]
            _ => panic!("no step {step}"),
        }
    }
}

fn work() {
    scope!("work");
    Host::Steps.incr();
    Host::Detail.incr();
}

/// Makes the report large, so that writing it takes a while.
fn add_rows(count: u32) {
    for row in 0..count {
        CounterId::create(&format!("row.{row}")).unwrap().incr();
    }
}

/// Registers eight bytes of "code" and prints their address.
fn register(name: &str) {
    let code = black_box(Vec::from(*b"\0\x01\x02\x03\x04\x05\x06\x07").leak());
    let lines = [(4, 20), (0, 10), (99, 30)].map(|(offset, line)| SourceLine {
        offset,
        file: "a.lox",
        line,
        column: 1,
    });
    jit::register_code(name, code, &lines);
    println!("{:x}", code.as_ptr().addr());
}

#[cfg(unix)]
mod unix {
    use std::{mem, ptr};

    /// Returns at once with `false` in the child, and with `true` once the child has succeeded.
    pub fn fork_and_wait() -> bool {
        let mut status = 0;
        // SAFETY: the pointer is valid, and the C library keeps its allocator usable in a child.
        let child = unsafe {
            let child = libc::fork();
            if child != 0 {
                assert_eq!(libc::waitpid(child, &mut status, 0), child);
            }
            child
        };
        assert_eq!(status, 0);
        child != 0
    }

    pub fn step(step: &str, value: &str) {
        // SAFETY: each call gets valid constants, and pointers to locals that are plain integers.
        unsafe {
            match step {
                "vanish" => libc::_exit(0),
                "default-sigpipe" => _ = libc::signal(libc::SIGPIPE, libc::SIG_DFL),
                "limit-files" => {
                    let (rlim_cur, rlim_max) = (value.parse().unwrap(), value.parse().unwrap());
                    let limit = libc::rlimit { rlim_cur, rlim_max };
                    assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit), 0);
                }
                // A thread that had not blocked the signal would take it, and end the process.
                "sigwait" => {
                    let mut set = mem::zeroed();
                    libc::sigemptyset(&mut set);
                    libc::sigaddset(&mut set, libc::SIGTERM);
                    libc::pthread_sigmask(libc::SIG_BLOCK, &set, ptr::null_mut());
                    libc::kill(libc::getpid(), libc::SIGTERM);
                    assert_eq!(libc::sigwait(&set, &mut 0), 0);
                }
                _ => panic!("no step {step}"),
            }
        }
    }
}
