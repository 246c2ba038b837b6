//! The machine, the checkout and other programs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Metadata, MetadataCommand};

use crate::sections::all_rows;
use crate::timing::cores;

/// This package's folder.
pub fn package() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The checkout.
pub fn root() -> &'static Path {
    package().ancestors().nth(2).expect("it is tests/peers")
}

/// The target folder that this program was built in.
pub fn target() -> Result<PathBuf> {
    let program = env::current_exe()?;
    let folder = program.ancestors().nth(2);
    Ok(folder.context("not run from a target folder")?.into())
}

pub fn metadata() -> Result<Metadata> {
    Ok(MetadataCommand::new().current_dir(package()).exec()?)
}

/// What a program prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_owned();
    let output = command.output();
    let output = output.with_context(|| format!("cannot run {program:?}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{} ({})",
        errors.trim(),
        output.status
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// The same, with the nanoseconds that it ran for.
pub fn timed(command: &mut Command) -> Result<(String, f64)> {
    let start = Instant::now();
    Ok((output(command)?, start.elapsed().as_nanos() as f64))
}

/// The value of the first line of a file under `/proc` that reads `name: value`.
pub fn proc_field(file: impl AsRef<Path>, name: &str) -> Result<String> {
    let file = file.as_ref();
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {file:?}"))?;
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    let field = fields.find(|(key, _)| key.trim() == name);
    let (_, value) = field.with_context(|| format!("{file:?} has no {name}"))?;
    Ok(value.trim().to_owned())
}

/// The bytes of this process's own data that are in memory.
pub fn resident_bytes() -> Result<f64> {
    let kib = proc_field("/proc/self/smaps_rollup", "Anonymous")?;
    Ok(kib.trim_end_matches(" kB").parse::<f64>()? * 1024.0)
}

/// The machine, the compiler, and the versions of the programs and crates that rows name.
pub fn describe() -> Result<String> {
    let rows: Vec<_> = all_rows().collect();
    let words: BTreeSet<_> = (rows.iter())
        .flat_map(|row| {
            row.entries
                .iter()
                .map(|entry| &entry.name)
                .chain([&row.name])
        })
        .flat_map(|name| name.split([' ', ',', ':']))
        .collect();
    let metadata = metadata()?;
    let root = metadata.root_package().context("no root package")?;
    let versions = (root.dependencies.iter())
        .filter(|dependency| words.contains(&*dependency.name))
        .filter_map(|dependency| {
            let found = metadata.packages.iter().find(|package| {
                *package.name == dependency.name && dependency.req.matches(&package.version)
            })?;
            Some(format!("{} {}", found.name, found.version))
        });
    let processor = proc_field("/proc/cpuinfo", "model name");
    let processor = processor.unwrap_or_else(|_| env::consts::ARCH.into());
    let rustc = output(Command::new("rustc").arg("--version"))?;
    let parts = [
        format!("{processor}, {} cores", cores()),
        rustc.trim().into(),
    ];
    let python = output(Command::new("python3").arg("--version"));
    let python = python.ok().map(|version| version.trim().to_owned());
    let parts: Vec<_> = parts.into_iter().chain(python).chain(versions).collect();
    Ok(format!("Measured with: {}.", parts.join(", ")))
}
