//! The jitdump format of the kernel's `tools/perf/Documentation/jitdump-specification.txt`.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{mem, process, ptr};

use super::SourceLine;
use crate::sync::Lock;

const MAGIC: u32 = 0x4A69_5444;
const VERSION: u32 = 1;
const FILE_HEADER_SIZE: u32 = 40;
const RECORD_HEADER_SIZE: usize = 16;
const CODE_LOAD: u32 = 0;
const DEBUG_INFO: u32 = 2;

static DUMP: Lock<Option<Dump>> = Lock::new(None);
static NEXT_INDEX: AtomicU64 = AtomicU64::new(0);

struct Dump {
    /// A forked child finds its parent's dump here, and starts its own.
    pid: u32,
    file: File,
}

/// Appends the records for one piece of code, and starts the file at `path` if this is the first.
pub(super) fn append(
    path: &str,
    name: &str,
    code: &[u8],
    lines: &[SourceLine<'_>],
) -> io::Result<()> {
    // Everything that allocates happens before the lock is taken.
    let pid = process::id();
    let (path, header) = (CString::new(path)?, file_header(pid));
    let mut records = Bytes::default();
    if let Some(body) = debug_info(code, lines) {
        records.record(DEBUG_INFO, &body)?;
    }
    records.record(CODE_LOAD, &code_load(pid, name, code))?;

    let mut dump = DUMP.lock();
    let dump = match &mut *dump {
        Some(dump) if dump.pid == pid => dump,
        other => {
            let file = create(&path, &header.0)?;
            other.insert(Dump { pid, file })
        }
    };
    dump.file.write_all(&records.0)
}

/// Uses the system calls themselves, since `std::fs` may allocate.
fn create(path: &CStr, header: &[u8]) -> io::Result<File> {
    let flags = libc::O_RDWR | libc::O_CREAT | libc::O_EXCL | libc::O_CLOEXEC;
    // SAFETY: `path` is a C string. What has that name is left from an earlier process with this
    // pid; removing it first means that a link is never followed.
    let fd = unsafe {
        libc::unlink(path.as_ptr());
        libc::open(path.as_ptr(), flags, 0o600)
    };
    if fd < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor was just opened, and nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(fd) };
    file.write_all(header)?;

    // An executable mapping is how `perf record` learns of the file. It stays for the life of the
    // process, so that a later `perf record -p` finds it too.
    let (fd, access) = (file.as_raw_fd(), libc::PROT_READ | libc::PROT_EXEC);
    // SAFETY: the kernel picks a free address, and the mapping is never touched.
    let marker = unsafe {
        libc::mmap(
            ptr::null_mut(),
            header.len(),
            access,
            libc::MAP_PRIVATE,
            fd,
            0,
        )
    };
    if marker == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    Ok(file)
}

fn file_header(pid: u32) -> Bytes {
    let (padding, flags) = (0, 0);
    let mut header = Bytes::default();
    header.u32s([
        MAGIC,
        VERSION,
        FILE_HEADER_SIZE,
        elf_machine(),
        padding,
        pid,
    ]);
    header.u64s([timestamp(), flags]);
    header
}

fn code_load(pid: u32, name: &str, code: &[u8]) -> Bytes {
    // SAFETY: `gettid` takes no arguments and cannot fail.
    let tid = unsafe { libc::syscall(libc::SYS_gettid) } as u32;
    let index = NEXT_INDEX.fetch_add(1, Relaxed);
    let mut body = Bytes::default();
    body.u32s([pid, tid]);
    body.u64s([address(code), address(code), code.len() as u64, index]);
    body.text(name);
    body.0.extend(code);
    body
}

fn debug_info(code: &[u8], lines: &[SourceLine<'_>]) -> Option<Bytes> {
    let size = code.len() as u64;
    let mut entries: Vec<_> = lines
        .iter()
        .map(|line| (u64::from(line.offset), line))
        .filter(|&(offset, line)| offset < size && line.line > 0)
        .collect();
    entries.sort_by_key(|&(offset, _)| offset);
    // perf ends the line table at the last entry, which would leave that line no code.
    let &(_, last) = entries.last()?;
    entries.push((size, last));

    let mut body = Bytes::default();
    body.u64s([address(code), entries.len() as u64]);
    for (offset, line) in entries {
        body.u64s([address(code) + offset]);
        body.u32s([line.line, line.column]);
        body.text(line.file);
    }
    Some(body)
}

fn address(code: &[u8]) -> u64 {
    code.as_ptr().addr() as u64
}

/// Nanoseconds on the clock of `perf record -k 1`.
fn timestamp() -> u64 {
    // SAFETY: a `timespec` is plain integers, and the pointer to it is valid for writing.
    let now = unsafe {
        let mut now: libc::timespec = mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut now);
        now
    };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// The `e_machine` numbers of `elf.h`.
fn elf_machine() -> u32 {
    match std::env::consts::ARCH {
        "x86" => 3,
        "mips" | "mips64" => 8,
        "powerpc" => 20,
        "powerpc64" => 21,
        "s390x" => 22,
        "arm" => 40,
        "x86_64" => 62,
        "aarch64" => 183,
        "riscv32" | "riscv64" => 243,
        "loongarch64" => 258,
        _ => 0,
    }
}

/// Fields in the machine's own byte order, with no padding.
#[derive(Default)]
struct Bytes(Vec<u8>);

impl Bytes {
    fn u32s<const N: usize>(&mut self, values: [u32; N]) {
        self.0.extend(values.map(u32::to_ne_bytes).as_flattened());
    }

    fn u64s<const N: usize>(&mut self, values: [u64; N]) {
        self.0.extend(values.map(u64::to_ne_bytes).as_flattened());
    }

    fn text(&mut self, text: &str) {
        self.0.extend(text.bytes().filter(|&byte| byte != 0));
        self.0.push(0);
    }

    fn record(&mut self, kind: u32, body: &Self) -> io::Result<()> {
        let size = u32::try_from(RECORD_HEADER_SIZE + body.0.len())
            .map_err(|_| io::Error::other("a record is limited to 4 GiB"))?;
        self.u32s([kind, size]);
        self.u64s([timestamp()]);
        self.0.extend(&body.0);
        Ok(())
    }
}
