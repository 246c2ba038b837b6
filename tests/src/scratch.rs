//! Crates outside the workspace, as users would write them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{cargo, checkout, scratch_dir};

/// A line for `[dependencies]` that calls the checkout's `counters-core` by `name`.
pub fn core_dependency(name: &str) -> String {
    let path = checkout().join("counters-core");
    format!("{name} = {{ package = \"counters-core\", path = {path:?} }}\n")
}

/// A package on disk. Its name must be unique, because all share one target folder.
pub struct Scratch {
    name: String,
    dir: PathBuf,
}

impl Scratch {
    /// An empty package of edition 2024. `manifest` follows the line `[dependencies]`.
    pub fn new(name: &str, manifest: &str) -> Self {
        Self::with_edition(name, "2024", manifest)
    }

    /// Like [`new`](Self::new), for another edition.
    pub fn with_edition(name: &str, edition: &str, manifest: &str) -> Self {
        Self::create(&scratch_dir().join("crates"), name, edition, manifest)
    }

    /// Like [`new`](Self::new), in a folder under `parent`.
    pub fn under(parent: &Path, name: &str, manifest: &str) -> Self {
        Self::create(parent, name, "2024", manifest)
    }

    fn create(parent: &Path, name: &str, edition: &str, manifest: &str) -> Self {
        let package =
            format!("[package]\nname = {name:?}\nversion = \"0.0.0\"\nedition = {edition:?}");
        let lock = fs::read_to_string(checkout().join("Cargo.lock")).unwrap();
        Self {
            name: name.to_owned(),
            dir: parent.join(name),
        }
        .file(
            "Cargo.toml",
            &format!("{package}\n[workspace]\n[dependencies]\n{manifest}"),
        )
        // The versions that the workspace is tested with.
        .file("Cargo.lock", &lock)
    }

    /// Writes a file. One that is unchanged is left alone, so Cargo does not rebuild it.
    #[must_use]
    pub fn file(self, path: &str, text: &str) -> Self {
        let path = self.dir.join(path);
        if fs::read_to_string(&path).ok().as_deref() != Some(text) {
            fs::create_dir_all(path.parent().expect("a file is in a folder")).unwrap();
            fs::write(path, text).unwrap();
        }
        self
    }

    /// The package's folder.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// A line for another package's `[dependencies]`.
    pub fn as_dependency(&self) -> String {
        format!("{} = {{ path = {:?} }}\n", self.name, self.dir)
    }

    /// Cargo in this package, with these arguments.
    pub fn cargo(&self, args: &[&str]) -> Command {
        let mut command = cargo();
        command.current_dir(&self.dir).args(args);
        command
    }
}
