//! Writes to a path as its user means it: a regular file is replaced whole, anything else is fed.

#[cfg(not(unix))]
mod portable;
#[cfg(unix)]
mod unix;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[cfg(not(unix))]
use portable as os;
#[cfg(unix)]
use unix as os;
#[cfg(unix)]
pub(super) use unix::Descriptor;

/// Linux's limit, and more than that of other systems.
const MAX_LINKS: usize = 40;

pub(super) fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        if let Some(mut stream) = os::own_stream(&target) {
            return stream.write_all(bytes);
        }
        let Ok(link) = fs::read_link(&target) else {
            break;
        };
        target.pop();
        target.push(link);
    }
    // Opening the path as given lets the system refuse a read-only file, a loop of links, or a link
    // that another user planted in a shared folder. Renaming over `target` would check none of it.
    match os::open(path) {
        Ok(mut found) => match found.metadata() {
            Ok(old) if old.is_file() => {
                drop(found);
                replace(&target, bytes, Some(&old))
            }
            _ => os::feed(&mut found, bytes),
        },
        Err(error) if error.kind() == ErrorKind::NotFound => replace(&target, bytes, None),
        Err(error) => Err(error),
    }
}

/// Whenever this fails or the process dies, `target` is the old file or the new one, whole.
fn replace(target: &Path, bytes: &[u8], old: Option<&fs::Metadata>) -> io::Result<()> {
    let (draft, mut file) = create_beside(target)?;
    let filled = (|| {
        if let Some(old) = old {
            os::inherit_access(&file, old);
        }
        file.write_all(bytes)?;
        // Some file systems admit that the disk is full only now.
        file.sync_data()
    })();
    drop(file);
    filled
        .and_then(|()| fs::rename(&draft, target))
        .inspect_err(|_| {
            // The first error is the one to report.
            let _ = fs::remove_file(&draft);
        })
}

fn create_beside(target: &Path) -> io::Result<(PathBuf, File)> {
    static SERIAL: AtomicU32 = AtomicU32::new(0);
    let pid = process::id();
    loop {
        let serial = SERIAL.fetch_add(1, Relaxed);
        let draft = target.with_file_name(format!(".counters-{pid}-{serial}.tmp"));
        match File::create_new(&draft) {
            // Process ids repeat, above all between containers.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return Ok((draft, created?)),
        }
    }
}
