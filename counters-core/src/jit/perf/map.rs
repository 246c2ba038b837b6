//! The perf map: a line of start, size and name for each piece of code.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

/// Appends one line in one write, because other JITs in the process share the file.
///
/// The file is opened each time, so there is no lock or descriptor for a forked child to inherit.
pub(super) fn append(path: &str, name: &str, code: &[u8]) -> io::Result<()> {
    // Anyone can predict this path, and leave a link, a FIFO or a file of their own there.
    let mut file = File::options()
        .append(true)
        .create(true)
        .mode(0o600)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
        .open(path)?;
    let found = file.metadata()?;
    // SAFETY: `geteuid` has no preconditions.
    let user = unsafe { libc::geteuid() };
    if !found.is_file() || found.nlink() != 1 || found.uid() != user {
        return Err(io::Error::other("it is not a plain file of this user"));
    }
    let line = format!("{:x} {:x} {name}\n", code.as_ptr().addr(), code.len());
    file.write_all(line.as_bytes())
}
