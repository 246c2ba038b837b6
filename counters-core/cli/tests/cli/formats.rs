//! `report` and `list`.

use serde_json::{Value, json};

use crate::{FULL, Folder, assert_lines, lines};

const HOSTILE: &str = "q\"\\\n; |`*</script>\u{1b}[31m\u{202e}é名";

/// [`FULL`] with that text in a name of each kind, a key, a help text, a label and a thread's name.
fn hostile() -> String {
    let originals = [
        "native.call",
        "jit.compile",
        "heap.size",
        "alloc.size",
        "clock",
        "fib",
        "jit",
    ];
    let help = "A value had another type than its profile.";
    originals
        .into_iter()
        .chain([help])
        .fold(FULL.to_owned(), |json, text| {
            json.replace(
                &format!(": \"{text}\""),
                &format!(": {}", json!(format!("{text}{HOSTILE}"))),
            )
        })
}

#[test]
fn text_is_the_librarys_report() {
    let report = counters_core::Snapshot::from_json(FULL)
        .unwrap()
        .to_string();
    assert_eq!(Folder::new().stdout("report full.json"), report);
}

#[test]
fn a_filter_and_a_limit_keep_shares_of_the_whole() {
    let folder = Folder::new();
    let report = folder.stdout("report full.json --filter unhandled --filter gc.* --limit 1");
    assert_lines(
        &report,
        &[
            "gc.pause 30.0 ms 3.0%",
            "exit 10,000",
            "exit.unhandled.add 700 7.0%",
            "… top 1 of 2",
        ],
    );
    assert!(
        !report.contains("guard_type") && !report.contains("unhandled.call"),
        "{report}"
    );
    assert_eq!(
        folder.stdout("report full.json -f folded --filter gc"),
        "phase.run;gc.pause 30000000\n"
    );
    assert_eq!(
        folder.stdout("report full.json -f folded --limit 1"),
        "phase.run 900000000\n"
    );
}

#[test]
fn v8_has_v8s_layout_and_its_columns_never_fuse() {
    let folder = Folder::new();
    let timer = |name, calls: u64, ns: u64| json!({"name": name, "calls": calls, "self_ns": ns, "total_ns": ns});
    let file = |timers: Value| json!({"version": 1, "counters": [], "timers": timers}).to_string();
    folder.write(
        "t.json",
        file(json!([
            timer("Total", 3, 500_000),
            timer("a b", 1, 1_500_000),
            timer("z", 0, 0)
        ])),
    );
    let row = |name: &str, ms: f64, time_share: f64, calls: u64, call_share: f64| {
        format!("{name:>50}{ms:>10.2}ms {time_share:>6.2}%{calls:>10} {call_share:>6.2}%")
    };
    let expected = [
        format!(
            "{:>50}{:>12}{:>18}",
            "Runtime Function/C++ Builtin", "Time", "Count"
        ),
        "=".repeat(88),
        row("a_b", 1.5, 75.0, 1, 25.0),
        row("Total_", 0.5, 25.0, 3, 75.0),
        "-".repeat(88),
        row("Total", 2.0, 100.0, 4, 100.0),
    ];
    assert_eq!(
        folder.stdout("report t.json -f v8"),
        expected.join("\n") + "\n"
    );

    folder.write("t.json", file(json!([timer("big", u64::MAX, u64::MAX)])));
    let table = folder.stdout("report t.json -f v8");
    assert_eq!(
        lines(&table)[2],
        "big 18446744073709.55ms 100.00% 18446744073709551615 100.00%"
    );
}

#[test]
fn estimates_are_marked_in_every_format_that_has_them() {
    let folder = Folder::new();
    for (format, mark) in [
        ("text", "~18.0 ms ±5%"),
        ("markdown", "\\~18.0 ms ±5%"),
        ("v8", "% ~±5%\n"),
        ("folded", "lox::Scanner::next [~±5%] 18000000\n"),
        (
            "openmetrics",
            "counters_timer_self_error_seconds{name=\"lox::Scanner::next\"} 0.0009\n",
        ),
    ] {
        let output = folder.stdout(&format!("report full.json -f {format}"));
        assert!(output.contains(mark), "{output}");
    }
}

#[test]
fn the_trace_has_complete_events_in_microseconds_on_named_threads() {
    let folder = Folder::new();
    folder.write("full.json", FULL.replace("512]", "9007199254740993]"));
    let trace: Value = serde_json::from_str(&folder.stdout("report full.json -f trace")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let thread = json!({"name": "thread_name", "cat": "__metadata", "ph": "M", "ts": 0.0,
        "pid": 4242, "tid": 1, "args": {"name": "jit"}});
    let span = json!({"name": "jit.compile", "cat": "counters", "ph": "X", "ts": 1e5, "dur": 15e3,
        "pid": 4242, "tid": 1,
        "args": {"label": "fib", "rows": {"vm.code_emitted": "9007199254740993"}}});
    assert_eq!((events.len(), &events[1], &events[2]), (6, &thread, &span));
}

#[test]
fn hostile_text_stays_text_in_every_format() {
    let folder = Folder::new();
    folder.write("hostile.json", hostile());
    let render = |command: &str, file| folder.stdout(&command.replace("FILE", file));
    let both = |command| {
        (
            render(command, "full.json"),
            render(command, "hostile.json"),
        )
    };
    for command in [
        "report FILE",
        "report FILE -f markdown",
        "report FILE -f v8",
        "report FILE -f folded",
        "report FILE -f openmetrics",
        "report FILE -f prometheus",
        "list FILE",
        "diff full.json FILE",
    ] {
        let output = render(command, "hostile.json");
        assert!(output.contains("é名"), "{command}");
        assert!(
            !output.contains(['\u{1b}', '\u{202e}']) && !output.contains("\n;"),
            "{output}"
        );
    }

    let shape = |text: &str, count: fn(&str) -> usize| text.lines().map(count).collect::<Vec<_>>();
    let (plain, hostile) = both("report FILE -f folded");
    assert_eq!(
        shape(&hostile, |l| l.split(';').count()),
        shape(&plain, |l| l.split(';').count())
    );
    let (plain, hostile) = both("report FILE -f v8");
    let fields = |line: &str| line.split_whitespace().count();
    assert_eq!(shape(&hostile, fields), shape(&plain, fields));
    let markdown = render("report FILE -f markdown", "hostile.json");
    assert!(
        markdown.contains(r#"q"\\\\n; \|\`\*&lt;/script&gt;"#),
        "{markdown}"
    );
    let trace: Value =
        serde_json::from_str(&render("report FILE -f trace", "hostile.json")).unwrap();
    assert_eq!(
        trace["traceEvents"][2]["args"]["label"],
        format!("fib{HOSTILE}")
    );
}

#[test]
fn values_above_2_to_the_53_stay_exact() {
    let folder = Folder::new();
    for format in ["text", "markdown", "json", "openmetrics", "prometheus"] {
        let output = folder.stdout(&format!("report full.json -f {format}"));
        assert!(
            output.replace(',', "").contains("9007199254740993"),
            "{format}"
        );
    }
}

#[test]
fn the_catalogue_lists_what_was_declared_or_what_never_fired() {
    let folder = Folder::new();
    let expected = [
        "exit.guard_type counter src/stats.rs:12",
        "A value had another type",
        "vm.code_emitted counter bytes src/stats.rs:5",
    ];
    assert_lines(&folder.stdout("list full.json"), &expected);
    let unused = lines(&folder.stdout("list full.json --never-fired"));
    let names: Vec<_> = unused[4..8]
        .iter()
        .filter_map(|line| line.split(' ').next())
        .collect();
    assert_eq!(unused[0], "counters · 4 of 23 never fired");
    assert_eq!(names, ["exit.overflow", "rss", "unused", "vm.write_sp"]);
}

#[test]
fn a_total_in_the_tree_is_an_estimate_if_it_lacks_the_cost_of_scopes() {
    let folder = Folder::new();
    for (discounted_ns, mark) in [(100_000, ""), (3_000_000, "~")] {
        let mut json: Value = serde_json::from_str(FULL).unwrap();
        json["conditions"]["discounted_ns"] = discounted_ns.into();
        folder.write("x.json", json.to_string());
        let parse = format!("phase.parse {mark}20.0 ms");
        let tree = ["Call tree", "jit.compile 50.0 ms", &parse];
        assert_lines(&folder.stdout("report x.json"), &tree);
        let page = folder.stdout("report x.json -f html");
        assert_eq!(page.contains("\"~20.0 ms ±"), mark == "~");
    }
}

#[test]
fn the_keys_of_a_timer_that_mostly_wraps_others_go_by_total_time() {
    let folder = Folder::new();
    let key = |key, own, total| json!({"key": key, "count": 1, "self_ns": own, "total_ns": total});
    let keys = [key("small", 6, 100), key("large", 4, 900)];
    let timer = json!({"name": "t", "calls": 2, "self_ns": 10, "total_ns": 1_000, "keys": keys});
    let json = json!({"version": 1, "counters": [], "timers": [timer]});
    folder.write("x.json", json.to_string());
    let report = folder.stdout("report x.json --limit 1");
    assert_lines(&report, &["[large]", "… top 1 of 2, covering 90.0%"]);
}
