//! Declarations reach the report however the program is built and linked.

use std::fs;
use std::process::Command;

use counters_core::Snapshot;
use counters_tests::{Run, Scratch, copy_checkout, core_dependency, scratch_dir};

/// What `-fuse-ld` calls each linker, and what the linker signs its output with.
const LINKERS: [(&str, Option<&str>); 3] =
    [("bfd", None), ("lld", Some("LLD")), ("mold", Some("mold"))];

/// Builds the program with each linker, for each pair of codegen units and LTO.
fn check_matrix(name: &str, profile: &str, features: &str, settings: &[(u32, &str)]) {
    let core = core_dependency("counters-core");
    let dependency = Scratch::new(&format!("{name}_dependency"), &core).file(
        "src/lib.rs",
        include_str!("../fixtures/linking/dependency.rs"),
    );
    let package = format!(
        "package = \"{name}_dependency\", path = {:?}",
        dependency.dir()
    );
    let program = Scratch::new(name, &format!("{core}link_dependency = {{ {package} }}")).file(
        "src/main.rs",
        include_str!("../fixtures/linking/program.rs"),
    );
    let folder = if profile == "dev" { "debug" } else { profile };
    let binary = scratch_dir().join("target").join(folder).join(name);
    let expected = format!(
        "fired 1\nin_dependency.never 0\nin_function 0\nin_module.never 0\n{name}_dependency::unused::generic 0\n"
    );

    for (units, lto) in settings {
        for (linker, signature) in LINKERS {
            let mut build = program.cargo(&["rustc", "--profile", profile, "--features", features]);
            build.arg(format!("--config=profile.{profile}.lto={lto:?}"));
            for package in [name, &format!("{name}_dependency"), "counters-core"] {
                build.arg(format!(
                    "--config=profile.{profile}.package.{package}.codegen-units={units}"
                ));
            }
            build
                .args(["--", &format!("-Clink-arg=-fuse-ld={linker}")])
                .succeed();

            let case = format!("{units} units, LTO {lto}, {linker}");
            let comment = Command::new("readelf")
                .args(["-p", ".comment"])
                .arg(&binary)
                .stdout_text();
            let mut signatures = LINKERS.iter().filter_map(|(_, signature)| *signature);
            assert_eq!(
                signatures.find(|word| comment.contains(word)),
                signature,
                "{case}"
            );
            assert_eq!(Command::new(&binary).stdout_text(), expected, "{case}");
        }
    }
}

const EVERY_SETTING: [(u32, &str); 4] = [(1, "off"), (256, "off"), (1, "fat"), (256, "fat")];

#[test]
fn unused_counters_are_listed_in_debug_builds() {
    check_matrix("link_debug", "dev", "", &EVERY_SETTING);
}

#[test]
fn unused_counters_are_listed_in_release_builds() {
    check_matrix("link_release", "release", "", &EVERY_SETTING);
}

#[test]
fn unused_counters_are_listed_with_inventory() {
    let feature = "counters-core/inventory";
    check_matrix("link_inventory", "dev", feature, &[(256, "off")]);
    check_matrix("link_inventory", "release", feature, &[(1, "fat")]);
}

#[test]
fn a_program_that_declares_nothing_links() {
    let main = "fn main() { print!(\"{}\", counters_core::snapshot().rows().count()) }";
    let program =
        Scratch::new("link_nothing", &core_dependency("counters-core")).file("src/main.rs", main);
    for (linker, _) in LINKERS {
        program
            .cargo(&["rustc", "--", &format!("-Clink-arg=-fuse-ld={linker}")])
            .succeed();
        let binary = scratch_dir().join("target/debug/link_nothing");
        assert_eq!(Command::new(binary).stdout_text(), "0", "{linker}");
    }
}

#[test]
fn a_library_for_c_reports_what_it_counted_even_once_unloaded() {
    let manifest =
        core_dependency("counters-core") + "[lib]\ncrate-type = [\"staticlib\", \"cdylib\"]";
    let library = Scratch::new("for_c", &manifest)
        .file("src/lib.rs", include_str!("../fixtures/linking/library.rs"))
        .file("host.c", include_str!("../fixtures/linking/host.c"))
        .file("unloader.c", include_str!("../fixtures/linking/unloader.c"));
    library.cargo(&["build"]).succeed();

    let built = scratch_dir().join("target/debug");
    let (archive, shared) = (built.join("libfor_c.a"), built.join("libfor_c.so"));
    let (archive, shared) = (archive.to_str().unwrap(), shared.to_str().unwrap());
    let host = library.dir().join("host");
    let run = |linker: &str, inputs: &[&str]| {
        let mut cc = Command::new("cc");
        cc.current_dir(library.dir())
            .args(["host.c", "-o", "host", "-Wl,--gc-sections"]);
        cc.arg(format!("-fuse-ld={linker}"))
            .args(inputs)
            .args(["-lpthread", "-ldl", "-lm"])
            .succeed();
        Command::new(&host).stdout_text()
    };
    for (linker, _) in LINKERS {
        assert_eq!(run(linker, &[shared]), "Some(2) Some(0)\n", "{linker}");
        // A C linker takes only the members of an archive that it needs, so idle rows may go.
        let plain = run(linker, &[archive]);
        assert!(plain.starts_with("Some(2) "), "{linker}: {plain}");
        let whole = ["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive"];
        assert_eq!(run(linker, &whole), "Some(2) Some(0)\n", "{linker}");
    }

    Command::new("cc")
        .current_dir(library.dir())
        .args(["unloader.c", "-o", "unloader", "-ldl"])
        .succeed();
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("report.json");
    Command::new(library.dir().join("unloader"))
        .arg(shared)
        .env("COUNTERS_REPORT", &report)
        .env("COUNTERS_INTERVAL", "0.01")
        .succeed();
    let report = Snapshot::from_json(&fs::read_to_string(report).unwrap()).unwrap();
    assert_eq!(report.counter("work"), Some(1));
}

#[test]
fn two_incompatible_versions_share_a_binary() {
    let copy = scratch_dir().join("other-version");
    fs::remove_dir_all(&copy).ok();
    copy_checkout(&copy);
    let manifest = fs::read_to_string(copy.join("Cargo.toml")).unwrap();
    let version = concat!(env!("CARGO_PKG_VERSION"), "\"");
    fs::write(
        copy.join("Cargo.toml"),
        manifest.replace(version, "99.0.0-rc.1\""),
    )
    .unwrap();

    let other = format!(
        "other = {{ package = \"counters-core\", path = {:?} }}",
        copy.join("counters-core")
    );
    let program = Scratch::new("two_versions", &(core_dependency("this") + &other)).file(
        "src/main.rs",
        include_str!("../fixtures/linking/two_versions.rs"),
    );
    let printed = program.cargo(&["run"]).stdout_text();
    assert_eq!(printed, "[(\"this.fired\", 1)]\n[(\"other.fired\", 2)]\n");
}
