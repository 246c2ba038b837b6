//! Cargo projects that the benchmark writes into its target folder, and builds there.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use cargo_metadata::{CrateType, Message, MetadataCommand};

use crate::host;

/// A folder for generated sources, and for the programs built from them.
pub struct Project {
    pub folder: PathBuf,
}

impl Project {
    pub fn named(name: &str) -> Result<Self> {
        let folder = host::target()?.join("projects").join(name);
        fs::create_dir_all(&folder)?;
        Ok(Self { folder })
    }

    /// Leaves an unchanged file alone, so that Cargo does not build it again.
    pub fn write(&self, file: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = self.folder.join(file);
        if fs::read(&path).is_ok_and(|old| old == contents.as_ref()) {
            return Ok(());
        }
        fs::create_dir_all(path.parent().context("a file needs a folder")?)?;
        fs::write(&path, contents).with_context(|| format!("cannot write {path:?}"))
    }

    /// Writes a manifest that ends in `tables`. With the benchmark's lock file and target folder,
    /// the project finds its dependencies already built.
    pub fn manifest(&self, name: &str, tables: &str) -> Result<()> {
        self.write("Cargo.lock", fs::read(host::package().join("Cargo.lock"))?)?;
        let head = format!("[package]\nname = {name:?}\nedition = \"2024\"\n\n[workspace]\n");
        self.write("Cargo.toml", head + tables)
    }

    /// The start of a table of dependencies, for a program that uses the peers.
    pub fn dependencies() -> String {
        let (core, peers) = (host::root().join("counters-core"), host::package());
        format!("[dependencies]\ncounters-core.path = {core:?}\ncounters-peers.path = {peers:?}\n")
    }

    /// `cargo build` of this project.
    pub fn cargo(&self) -> Result<Command> {
        Ok(cargo_build(&self.folder, &host::target()?))
    }

    /// Runs a `cargo build`, and keeps the last thing that it built as the program `name`.
    pub fn keep(&self, name: &str, build: &mut Command) -> Result<()> {
        let messages = host::output(build)?;
        let artifacts = Message::parse_stream(messages.as_bytes()).filter_map(|message| {
            let Ok(Message::CompilerArtifact(artifact)) = message else {
                return None;
            };
            let is_library = artifact.target.crate_types.contains(&CrateType::CDyLib);
            let library = is_library.then(|| &artifact.filenames[0]);
            artifact.executable.clone().or(library.cloned())
        });
        let built = artifacts.last().context("Cargo built no program")?;
        fs::copy(built, self.program(name))?;
        Ok(())
    }

    /// Where [`keep`](Self::keep) puts a program.
    pub fn program(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }
}

/// `cargo build` of the workspace in `folder`, for [`Project::keep`].
pub fn cargo_build(folder: &Path, target: &Path) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command
        .args(["build", "--message-format=json-render-diagnostics"])
        .arg("--target-dir")
        .arg(target)
        .current_dir(folder);
    command
}

/// A release build of one of the checkout's packages, in the checkout's own target folder.
pub fn cargo_build_of(package: &str) -> Result<Command> {
    let metadata = MetadataCommand::new()
        .current_dir(host::root())
        .no_deps()
        .exec()?;
    let mut command = cargo_build(host::root(), metadata.target_directory.as_ref());
    command.args(["--release", "--package", package]);
    Ok(command)
}
