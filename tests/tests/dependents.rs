//! The macros in crates that are set up differently from ours.

use counters_tests::{COMPILED_OUT, Run, Scratch, core_dependency};

const STRICT: &str = include_str!("../fixtures/dependents/strict.rs");

fn check_edition(edition: &str) {
    let drop_order = include_str!("macros/drop_order.rs");
    let package = Scratch::with_edition(
        &format!("edition_{edition}"),
        edition,
        &core_dependency("counters-core"),
    )
    .file("src/lib.rs", STRICT)
    .file("tests/drop_order.rs", drop_order);
    package.cargo(&["clippy"]).succeed();
    package
        .cargo(&["clippy", "--features=counters-core/inventory"])
        .succeed();
    package.cargo(&["test", "--test=drop_order"]).pass_tests();
}

#[test]
fn edition_2018_is_clean_without_std_or_unsafe_code() {
    check_edition("2018");
}

#[test]
fn edition_2021_is_clean_without_std_or_unsafe_code() {
    check_edition("2021");
}

#[test]
fn edition_2024_is_clean_without_std_or_unsafe_code() {
    check_edition("2024");
}

#[test]
fn compiled_out_it_is_as_clean_and_arguments_are_still_evaluated() {
    let main = r#"
        fn main() {
            let mut evaluated = 0;
            counters_core::count!("n", { evaluated += 1; 1 }, key = { evaluated += 1; 1 });
            counters_core::gauge!("g", { evaluated += 1; 1 });
            counters_core::histogram!("h", { evaluated += 1; 1 });
            let result = compiled_out::Vm(2).run("a");
            print!("{evaluated} {result} {}", counters_core::snapshot().rows().count());
        }"#;
    let package = Scratch::new("compiled_out", &core_dependency("counters-core"))
        .file("src/lib.rs", STRICT)
        .file("src/main.rs", main);
    package.cargo(&["clippy", "--lib", COMPILED_OUT]).succeed();
    assert_eq!(package.cargo(&["run", COMPILED_OUT]).stdout_text(), "4 5 0");
}

#[test]
fn the_readmes_example_prints_the_rows_that_it_shows() {
    let block = |language: &str| {
        let (_, rest) = include_str!("../../README.md").split_once(&format!("```{language}\n"))?;
        rest.split("```").next()
    };
    let printed = Scratch::new("demo", &core_dependency("counters-core"))
        .file("src/main.rs", block("rust").unwrap())
        .cargo(&["run", "--release"])
        .stdout_text();

    // Times differ from run to run. Names and counts do not.
    let rows = |report: &str| -> Vec<String> {
        let is_count = |word: &&str| word.contains(",000");
        let row = |line: &str| {
            let mut words = line.split_whitespace();
            Some(format!("{} {}", words.next()?, words.rfind(is_count)?))
        };
        report.lines().filter_map(row).collect()
    };
    let shown = rows(block("text").unwrap());
    assert!(!shown.is_empty());
    assert_eq!(rows(&printed), shown, "{printed}");
}

#[test]
fn the_dependency_may_be_renamed() {
    let main = r#"fn main() {
        let _ = renamed::Vm(1).run("a");
        print!("{:?}", vm_stats::snapshot().counter("renamed::Vm::run"));
    }"#;
    let package = Scratch::new("renamed", &core_dependency("vm-stats"))
        .file("src/lib.rs", &STRICT.replace("counters_core", "vm_stats"))
        .file("src/main.rs", main);
    assert_eq!(package.cargo(&["run"]).stdout_text(), "Some(1)");
}

#[test]
fn the_dependency_may_be_reached_through_a_reexport() {
    let facade = Scratch::new("facade", &core_dependency("counters-core"))
        .file("src/lib.rs", "pub use counters_core as stats;");
    Scratch::new("behind_facade", &facade.as_dependency())
        .file(
            "src/main.rs",
            include_str!("../fixtures/dependents/reexported.rs"),
        )
        .cargo(&["run"])
        .succeed();
}

#[test]
fn the_users_own_warnings_still_show_and_no_others() {
    let printed = Scratch::new("own_warnings", &core_dependency("counters-core"))
        .file(
            "src/main.rs",
            include_str!("../fixtures/dependents/warnings.rs"),
        )
        .cargo(&["check", "--message-format=short"])
        .stderr_text();
    let warnings = printed
        .lines()
        .filter(|line| line.starts_with("src/main.rs"));
    let mut subjects: Vec<_> = warnings
        .map(|line| line.split('`').nth(1).unwrap_or(line))
        .collect();
    subjects.sort_unstable();
    assert_eq!(
        subjects,
        [
            "DeadTimer",
            "DeadVariant",
            "dead_function",
            "dead_local",
            "dead_parameter"
        ]
    );
}

#[test]
fn an_enum_may_have_ten_thousand_variants_and_many_may_be_nested() {
    let variant = |number| match number % 20 {
        0 => format!("#[counter(nested)] V{number}(Inner),\n"),
        _ => format!("V{number},\n"),
    };
    let variants: String = (0..10_000).map(variant).collect();
    let main = format!(
        r#"#![allow(dead_code)]
        use counters_core::prelude::*;
        #[derive(Counters)] enum Inner {{ A, B }}
        #[derive(Counters)] enum Big {{ {variants} }}
        fn main() {{
            Big::V9980(Inner::B).add(2);
            Big::V9999.add(3);
            let now = counters_core::snapshot();
            print!("{{}} {{:?}}", now.rows().count(), ["big.v9980.b", "big.v9999"].map(|name| now.counter(name)));
        }}"#
    );
    let package =
        Scratch::new("many_variants", &core_dependency("counters-core")).file("src/main.rs", &main);
    assert_eq!(
        package.cargo(&["run"]).stdout_text(),
        "10502 [Some(2), Some(3)]"
    );
}
