//! Descriptors, FIFOs and ownership.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, fchown};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

/// How long a FIFO's reader may take to arrive. A report must not keep a program from exiting.
const READER_WAIT: Duration = Duration::from_secs(2);

/// A descriptor that belongs to someone else, and may be closed or non-blocking.
pub(in crate::output) struct Descriptor(pub RawFd);

impl Write for Descriptor {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            // SAFETY: the buffer is valid for its length, and a bad descriptor is only an error.
            let written = unsafe { libc::write(self.0, bytes.as_ptr().cast(), bytes.len()) };
            match usize::try_from(written).map_err(|_| io::Error::last_os_error()) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                result => return result,
            }
            let mut room = libc::pollfd {
                fd: self.0,
                events: libc::POLLOUT,
                revents: 0,
            };
            // SAFETY: the pointer is to one `pollfd`, as the count says.
            if unsafe { libc::poll(&mut room, 1, -1) } < 0 {
                return Err(io::Error::last_os_error());
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The descriptor that a path like `/dev/fd/1` names; `/dev/stdout` is a link to such a path.
///
/// Opening it anew would fail for a socket, and write over the program's output in a file.
pub(super) fn own_stream(path: &Path) -> Option<Descriptor> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let folder = fs::canonicalize(path.parent()?).ok()?;
    let is_folder = |name| fs::canonicalize(name).is_ok_and(|found| found == folder);
    (is_folder("/dev/fd") || is_folder("/proc/self/fd")).then_some(Descriptor(number))
}

/// Opens what is at `path` for writing, and leaves its content alone.
pub(super) fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options
        .write(true)
        .custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY);
    let deadline = Instant::now() + READER_WAIT;
    loop {
        match options.open(path) {
            Err(error) if error.raw_os_error() == Some(libc::ENXIO) && is_fifo(path) => {}
            opened => return opened,
        }
        if Instant::now() >= deadline {
            return Err(io::Error::new(
                ErrorKind::TimedOut,
                "the FIFO has no reader",
            ));
        }
        thread::sleep(Duration::from_millis(10));
    }
}

fn is_fifo(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.file_type().is_fifo())
}

pub(super) fn feed(stream: &mut File, bytes: &[u8]) -> io::Result<()> {
    Descriptor(stream.as_raw_fd()).write_all(bytes)
}

/// As far as this user and this file system allow: neither refusal is worth the report.
pub(super) fn inherit_access(new: &File, old: &Metadata) {
    let _ = fchown(new, Some(old.uid()), Some(old.gid()));
    let _ = new.set_permissions(old.permissions());
}
