//! What is published works on its own, outside the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use counters_tests::{
    Run, Scratch, cargo, copy_checkout, core_dependency, package_metadata, scratch_dir,
};

const PUBLISHED: [&str; 3] = ["counters-macros", "counters-core", "counters-cli"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Records in a new crate, installs `counters`, and has it report on the recording.
fn record_and_report(folder: &Path, dependency: &str, source: &[&str]) {
    let recording = folder.join("run.json");
    Scratch::under(folder, "new_user", dependency)
        .file(
            "src/main.rs",
            include_str!("../fixtures/platforms/records.rs"),
        )
        .cargo(&["run"])
        .env("COUNTERS_REPORT", &recording)
        .succeed();

    cargo()
        .current_dir(folder)
        .args(["install", "--debug", "--locked", "--root=."])
        .args(source)
        .succeed();
    let report = Command::new(folder.join("bin/counters"))
        .arg("report")
        .arg(recording)
        .stdout_text();
    assert!(
        report
            .lines()
            .any(|line| line.contains("calls") && line.contains("1,234")),
        "{report}"
    );
}

#[test]
fn the_metadata_is_complete() {
    for name in PUBLISHED {
        let metadata = package_metadata(name);
        for field in ["description", "license", "readme", "rust_version"] {
            assert!(metadata[field].is_string(), "{name} has no {field}");
        }
        for field in ["keywords", "categories"] {
            assert!(metadata[field][0].is_string(), "{name} has no {field}");
        }
    }
}

#[test]
fn the_packages_record_and_report() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    // Cargo's own check would build each package, as the rest of this test does.
    let packages = PUBLISHED.map(|name| format!("--package={name}"));
    cargo()
        .args(["package", "--allow-dirty", "--no-verify"])
        .args(packages)
        .succeed();

    let mut patches = String::from("[patch.crates-io]\n");
    for name in PUBLISHED {
        let archive = scratch_dir().join(format!("target/package/{name}-{VERSION}.crate"));
        Command::new("tar")
            .arg("-xmzf")
            .arg(archive)
            .current_dir(folder)
            .succeed();
        let unpacked = folder.join(format!("{name}-{VERSION}"));
        for file in ["LICENSE-MIT", "LICENSE-APACHE", "README.md"] {
            assert!(unpacked.join(file).is_file(), "{name} lacks {file}");
        }
        patches += &format!("{name} = {{ path = {unpacked:?} }}\n");
    }
    // Stands in for the registry, for every build under this folder.
    fs::create_dir(folder.join(".cargo")).unwrap();
    fs::write(folder.join(".cargo/config.toml"), patches).unwrap();

    let cli = format!("--path=counters-cli-{VERSION}");
    record_and_report(folder, &format!("counters-core = {VERSION:?}"), &[&cli]);
}

#[test]
fn a_git_dependency_records_and_reports() {
    let folder = tempfile::tempdir().unwrap();
    let repository = folder.path().join("repository");
    copy_checkout(&repository);
    let identity = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
    ];
    for step in [
        &["init"][..],
        &["add", "--all"],
        &["commit", "--no-gpg-sign", "--message=Test"],
    ] {
        Command::new("git")
            .current_dir(&repository)
            .args(identity)
            .args(step)
            .succeed();
    }

    let url = format!("file://{}", repository.display());
    let dependency = format!("counters-core = {{ git = {url:?} }}");
    record_and_report(folder.path(), &dependency, &["--git", &url, "counters-cli"]);

    // Two libraries may well bring in two revisions with the same version number.
    let other = format!("other = {{ package = \"counters-core\", git = {url:?} }}");
    let printed = Scratch::under(
        folder.path(),
        "two_sources",
        &(core_dependency("this") + &other),
    )
    .file(
        "src/main.rs",
        include_str!("../fixtures/linking/two_versions.rs"),
    )
    .cargo(&["run"])
    .stdout_text();
    assert_eq!(printed, "[(\"this.fired\", 1)]\n[(\"other.fired\", 2)]\n");
}
