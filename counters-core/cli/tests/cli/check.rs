//! `check`.

use crate::{FULL, Folder, assert_lines, snapshot};

fn budget(folder: &Folder, name: &str, limits: &str) {
    folder.write(
        "b.toml",
        format!(
            "\n[[budget]]\nname = '{name}'\n{}",
            limits.replace("; ", "\n")
        ),
    );
}

#[test]
fn a_limit_holds_up_to_its_last_digit() {
    let folder = Folder::new();
    for (name, holds, breaks) in [
        ("exit.guard_type", "max = 9100", "max = 9099"),
        ("exit", "min = 10_000", "min = 10_001"),
        ("exit.unhandled.*", "max = 700", "max = 699"),
        ("native", "max = 5000", "max = 4999"),
        ("vm.compiled", "max = 42", "max = 41"),
        (
            "vm.read_parent_local",
            "max = 9007199254740993",
            "max = 9007199254740992",
        ),
        ("vm.code_emitted", "max = '1.5 MiB'", "max = '1.5 MB'"),
        ("phase", "max = '902 ms'", "max = '0.9s'"),
        (
            "phase.run",
            "max = '900ms'",
            "measure = 'total'; max = '900ms'",
        ),
        (
            "gc.pause",
            "measure = 'calls'; max = 4",
            "measure = 'p99'; max = '19 ms'",
        ),
        (
            "alloc.size",
            "measure = 'p50'; max = 16",
            "measure = 'max'; max = '4 kB'",
        ),
        (
            "unused",
            "measure = 'p99'; max = 0",
            "measure = 'count'; min = 1",
        ),
        (
            "native.call",
            "key = 'sqrt'; max = 1000",
            "key = 'sqrt'; max = 989",
        ),
        (
            "jit.compile",
            "key = 'fib'; max = '30 ms'",
            "key = 'fib'; measure = 'calls'; max = 1",
        ),
        ("jit.compile", "key = 7; max = 0", "key = 7; min = '1 ns'"),
        ("queue.depth", "min = -3", "min = 0"),
        ("exit.guard_share", "min = '91%'", "max = 0.9"),
    ] {
        for (limits, status) in [(holds, 0), (breaks, 1)] {
            budget(&folder, name, limits);
            let ran = folder.run("check full.json --budget b.toml");
            assert_eq!(ran.status, status, "{name}, {limits}: {ran:?}");
            assert_eq!(ran.stdout.contains("FAILED"), status == 1);
        }
    }
}

#[test]
fn growth_is_limited_by_share_or_by_amount() {
    let folder = Folder::new();
    folder.write("old.json", snapshot(&[("n", 100), ("zero", 0)], &[]));
    folder.write(
        "new.json",
        snapshot(&[("n", 107), ("zero", 1), ("fresh", 3)], &[]),
    );
    for (name, limit, status) in [
        ("n", "'7%'", 0),
        ("n", "'6.9%'", 1),
        ("n", "7", 0),
        ("n", "6", 1),
        ("zero", "'1000%'", 1),
        ("fresh", "3", 0),
        ("fresh", "'5%'", 1),
    ] {
        budget(&folder, name, &format!("max_growth = {limit}"));
        let ran = folder.run("check new.json --budget b.toml --baseline old.json");
        assert_eq!(ran.status, status, "{name}, {limit}: {ran:?}");
    }
}

#[test]
fn a_key_grows_from_its_own_baseline() {
    let folder = Folder::new();
    folder.write("old.json", FULL.replace("\"fib\"", "\"other\""));
    for (key, status) in [("main", 0), ("fib", 1)] {
        budget(
            &folder,
            "jit.compile",
            &format!("key = '{key}'; max_growth = 0"),
        );
        let ran = folder.run("check full.json --budget b.toml --baseline old.json");
        assert_eq!(ran.status, status, "{ran:?}");
        assert_lines(&ran.stdout, &[&format!("jit.compile[{key}] self growth")]);
    }
}

#[test]
fn growth_within_the_noise_of_repeated_runs_passes() {
    let folder = Folder::new();
    for (side, times) in [
        ("old", [80, 100, 120]),
        ("noisy", [90, 110, 130]),
        ("slow", [290, 300, 310]),
    ] {
        for ns in times {
            folder.write(&format!("{side}/{ns}.json"), snapshot(&[], &[("t", ns)]));
        }
    }
    budget(&folder, "t", "max_growth = '5%'");
    let report = folder.stdout("check noisy --budget b.toml --baseline old");
    assert_lines(&report, &["t self growth +10 ns ±45.3 ns ≤ +5.00% noise"]);
    assert_eq!(
        folder
            .run("check slow --budget b.toml --baseline old")
            .status,
        1
    );
}

#[test]
fn a_budget_that_cannot_be_judged_is_an_error_and_never_a_pass() {
    let folder = Folder::new();
    let command = "check full.json --budget b.toml";
    for (name, limits, expected) in [
        (
            "exit.gaurd_type",
            "max = 1",
            "line 2: nothing is named \"exit.gaurd_type\"; the nearest name is \"exit.guard_type\"",
        ),
        ("exit.overflo?", "max = 1", "nothing is named"),
        ("exti.*", "max = 1", "nothing is named"),
        (
            "vm.write_sp",
            "max = 1",
            "not being recorded: it is a detail entry",
        ),
        ("vm", "max = 1", "different units"),
        ("undefined", "max = 1", "denominator is 0"),
        ("alloc.size", "max = 1", "add a measure"),
        (
            "jit.compile",
            "measure = 'p99'; max = '1 s'",
            "keeps no distribution",
        ),
        (
            "exit.overflow",
            "measure = 'calls'; max = 1",
            "is a counter",
        ),
        ("exit.guard_type", "key = 'a'; max = 1", "has no keys"),
        (
            "native.call",
            "key = 'sqrt'; max = 999",
            "too near its limit",
        ),
        ("native.call", "key = 'rare'; max = 0", "too near its limit"),
        (
            "jit.compile",
            "key = 'fib'; measure = 'p99'; max = 0",
            "a key has no p99",
        ),
        ("phase.run", "max = 5", "a time needs a unit"),
        ("exit", "max = '5 ms'", "the limit is a time"),
        ("exit", "max = '5%'", "percentage"),
        ("exit", "max_growth = '5%'", "needs --baseline"),
        (
            "exit",
            "",
            "b.toml: line 2: the budget on \"exit\" has no min",
        ),
        ("exit", "maks = 1", "b.toml: line 4: unknown field `maks`"),
        ("exit", "max = nan", "b.toml: line 4: invalid value"),
        ("exit", "max = ", "b.toml: line 4: "),
    ] {
        budget(&folder, name, limits);
        folder.refuses(command, expected);
    }
    for guess in [
        "'exit' = 1",
        "[exit]\nmax = 1",
        "[budget]\nmax = 1",
        "[[budgets]]",
    ] {
        folder.write("b.toml", guess);
        folder.refuses(command, "line 1: expected [[budget]]");
    }
    budget(&folder, "exit", "max_growth = 0.1");
    folder.refuses(
        &format!("{command} --baseline full.json"),
        "write \"10.0%\"",
    );
    folder.write("b.toml", "# Nothing yet.");
    folder.refuses(command, "no [[budget]]");

    budget(&folder, "t", "max = '1 s'");
    let timer = r#"{"name": "t", "calls": 0, "self_ns": 0, "total_ns": 0}"#;
    let off = format!(
        r#"{{"version": 1, "conditions": {{"timing": "off"}}, "counters": [], "timers": [{timer}]}}"#
    );
    folder.write("full.json", off);
    folder.refuses(command, "timers were off");
    folder.write(
        "full.json",
        FULL.replace("\"compiled_out\": false", "\"compiled_out\": true"),
    );
    folder.refuses(command, "counters_off");
}

#[test]
fn a_prefix_takes_in_only_the_names_under_its_dot() {
    let folder = Folder::new();
    let rows = [("a-", 1), ("a.x", 10), ("a.y.z", 20), ("ab", 100)];
    folder.write("new.json", snapshot(&rows, &[]));
    budget(&folder, "a", "min = 30; max = 30");
    let report = folder.stdout("check new.json --budget b.toml");
    assert_lines(&report, &["a 30 ≥ 30 ok", "a 30 ≤ 30 ok"]);
}

#[test]
fn the_manuals_budget_is_judged() {
    let page = include_str!("../../../../docs/cli.md");
    let (_, rest) = page.split_once("```toml").unwrap();
    let folder = Folder::new();
    folder.write("b.toml", rest.split_once("```").unwrap().0);
    folder.write(
        "vm.json",
        FULL.replace("exit.guard_share", "cache.hit_rate"),
    );

    let ran = folder.run("check vm.json --budget b.toml --baseline vm.json");
    assert_eq!(ran.status, 1, "{ran:?}");
    assert_eq!(ran.stdout.matches("FAILED").count(), 3, "{ran:?}");
}
