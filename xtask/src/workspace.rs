//! The checkout, as Cargo sees it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Message, Metadata, MetadataCommand, Package};

pub struct Workspace(Metadata);

impl Workspace {
    /// The workspace around the current folder: the one in which Cargo has just found this program.
    pub fn locate() -> Result<Self> {
        Ok(Self(MetadataCommand::new().no_deps().exec()?))
    }

    pub fn root(&self) -> &Path {
        self.0.workspace_root.as_std_path()
    }

    /// A folder under Cargo's target folder, wherever the user has put that.
    pub fn target(&self, folder: &str) -> PathBuf {
        self.0.target_directory.join(folder).into()
    }

    pub fn packages(&self) -> &[Package] {
        &self.0.packages
    }

    /// Builds a package in release, and gives the path of its binary.
    pub fn build(&self, package: &str) -> Result<PathBuf> {
        let build = cargo()
            .args(["build", "--release", "--package", package])
            .arg("--message-format=json-render-diagnostics")
            .stderr(Stdio::inherit())
            .output()?;
        ensure!(build.status.success(), "cannot build {package}");
        Message::parse_stream(&*build.stdout)
            .find_map(|message| match message {
                Ok(Message::CompilerArtifact(artifact)) => artifact.executable,
                _ => None,
            })
            .map(PathBuf::from)
            .with_context(|| format!("{package} has no binary"))
    }
}

/// The Cargo that started this program.
pub fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}
