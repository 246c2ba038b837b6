//! Systems where a path names no descriptor, and opening one never waits.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::Path;

pub(super) fn own_stream(_: &Path) -> Option<File> {
    None
}

pub(super) fn open(path: &Path) -> io::Result<File> {
    File::options().write(true).open(path)
}

pub(super) fn feed(stream: &mut File, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes)
}

/// A new file takes its access rules from its folder.
pub(super) fn inherit_access(_: &File, _: &Metadata) {}
