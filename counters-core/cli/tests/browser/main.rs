//! The HTML page in a real browser, used with a mouse and a keyboard.
#![cfg(unix)]

mod chromium;

use std::fs;
use std::process::Command;

use chromium::Tab;
use serde_json::{Value, json};
use tempfile::TempDir;

const FLAME: &str = "#flame-graph .readout";

fn full() -> Value {
    let mut json: Value =
        serde_json::from_str(include_str!("../../../tests/stored/v1.json")).unwrap();
    let layout = |fields| json!({"name": "Point", "fields": fields, "dictionary": false});
    let position = json!({"file": "a.lox", "line": 3, "column": 9});
    json["caches"] = json!({
        "layouts": [layout(["x", "y"]), layout(["y", "x"])],
        "sites": [{
            "site": {"function": "area", "offset": 12, "property": "x", "position": position},
            "hits": 75,
            "misses": 25,
            "pairs": [{"property": "x", "count": 25, "object": 0, "cached": 1}],
        }],
    });
    json
}

/// Opens the page that `counters COMMAND` makes of `inputs`.
fn open(command: &str, inputs: &[Value]) -> Tab {
    let folder = TempDir::new().unwrap();
    let mut counters = Command::new(env!("CARGO_BIN_EXE_counters"));
    counters
        .current_dir(&folder)
        .args([command, "-o", "page.html"]);
    for (at, input) in inputs.iter().enumerate() {
        let name = format!("{at}.json");
        fs::write(folder.path().join(&name), input.to_string()).unwrap();
        counters.arg(name);
    }
    assert!(counters.status().unwrap().success());
    Tab::open(&folder.path().join("page.html"))
}

/// Uses a page, which must not complain of it.
fn check(command: &str, inputs: &[Value], visit: impl FnOnce(&mut Tab)) {
    let mut tab = open(command, inputs);
    visit(&mut tab);
    assert_eq!(tab.complaints(), [] as [&Value; 0]);
}

fn heading(table: &str, column: usize) -> String {
    format!("#{table} thead th:nth-child({column}) button")
}

/// The colour of a chart at these shares of its width and height.
fn pixel(tab: &mut Tab, chart: &str, across: f64, down: f64) -> Value {
    tab.eval(&format!(
        "{{ const source = document.querySelector('#{chart} canvas'); \
         const pen = new OffscreenCanvas(1, 1).getContext('2d'); \
         pen.drawImage(source, -Math.floor(source.width * {across}), -Math.floor(source.height * {down})); \
         [...pen.getImageData(0, 0, 1, 1).data] }}"
    ))
}

#[test]
fn every_kind_is_shown_and_estimates_are_marked() {
    check("report", &[full()], |tab| {
        for table in ["inline-caches", "distributions"] {
            tab.click(&format!("#{table} .label"));
        }
        let rows = tab.texts("tr");
        for expected in [
            "~18.0 ms±5% 1.8% ~18.0 ms±5% 1,200,000",
            "930 ms 0+1 open",
            "9,007,199,254,740,993",
            "0.910 91.0%",
            "heap.size 3.00 MiB 8.00 MiB",
            "100 61.1 B 16 B 16 B 16 B 64 B 4.00 KiB",
            "64 B – 127 B 9.0% 9",
            "25 100 25.0%",
            "object Point<x, y> cached Point<y, x> 25",
            "vm.write_sp off counter",
        ] {
            assert!(
                rows.iter().any(|row| row.contains(expected)),
                "no {expected:?} in {rows:#?}"
            );
        }

        tab.eval("document.querySelector('select').focus()");
        tab.press("ArrowDown");
        assert_eq!(tab.texts("#timers .name"), ["jit.compile"]);
        assert_eq!(tab.texts("#timeline .status"), ["1 scope"]);
    });
}

#[test]
fn tables_sort_by_exact_value_and_search_reaches_keys() {
    let mut snapshot = full();
    // These and `vm.read_parent_local` are all the same as floats.
    let counter = |name, value: u64| json!({"name": name, "value": value});
    let counters = snapshot["counters"].as_array_mut().unwrap();
    counters.extend([counter("a.less", 1 << 53), counter("z.less", 1 << 53)]);
    check("report", &[snapshot], |tab| {
        tab.click(&heading("counters", 2));
        assert_eq!(
            tab.texts("#counters .name")[..3],
            ["vm.read_parent_local", "a.less", "z.less"]
        );
        tab.press("Enter");
        assert_eq!(tab.texts("#counters .name")[0], "vm.compiled.main");
        assert_eq!(tab.texts("[aria-sort=ascending]"), ["Value"]);
        tab.press("Enter");
        assert_eq!(tab.texts("#counters .name")[0], "exit");

        tab.search("SQRT");
        assert_eq!(tab.texts(".name"), ["native.call", "[sqrt]"]);
        assert_eq!(tab.texts("nav a"), ["Counters"]);
        tab.search("no such name");
        assert_eq!(tab.texts("main"), ["Nothing matches."]);
        tab.search("code_emitted");
        tab.press("Tab Tab Tab Tab Tab Tab Tab Enter");
        assert_eq!(
            tab.texts(".remark"),
            ["Declared at src/stats.rs:5 · Value 1,572,864 bytes"]
        );
    });
}

#[test]
fn charts_zoom_by_mouse_and_by_keyboard() {
    check("report", &[full()], |tab| {
        let lower_middle = |tab: &mut Tab| pixel(tab, "flame-graph", 0.5, 0.75)[3].take();
        assert_eq!(lower_middle(tab), 0);
        tab.click_at("#flame-graph canvas", 0.99, 0.25);
        assert_eq!(tab.texts("#flame-graph .zoom"), ["50×"]);
        assert_eq!(lower_middle(tab), 255);
        tab.press("ArrowDown");
        let sampled = "lox::Scanner::next total ~18.0 ms ±5% share 1.8% self ~18.0 ms ±5%";
        assert_eq!(tab.texts(FLAME), [sampled]);
        tab.press("Escape");
        assert_eq!(lower_middle(tab), 0);
        tab.press("ArrowRight ArrowRight Enter -");
        assert!(tab.texts(FLAME)[0].starts_with("jit.compile total 50.0 ms"));
        assert_eq!(tab.texts("#flame-graph .zoom"), ["10×"]);

        tab.search("fib");
        tab.eval("document.querySelector('#timeline .chart').focus()");
        tab.press("n");
        let span =
            "jit.compile label fib duration 15.0 ms start 99.0 ms recorded vm.code_emitted 512";
        assert_eq!(tab.texts("#timeline .readout"), [span]);
        assert_eq!(tab.texts("#timeline .axis span")[0], "100 ms");
    });
}

#[test]
fn the_theme_follows_the_system_and_the_switch() {
    check("report", &[full()], |tab| {
        let is_dark = |tab: &mut Tab| pixel(tab, "flame-graph", 0.5, 0.25)[2].as_u64() < Some(128);
        assert!(!is_dark(tab));
        let dark = json!({"features": [{"name": "prefers-color-scheme", "value": "dark"}]});
        tab.call("Emulation.setEmulatedMedia", dark);
        tab.settle();
        assert!(is_dark(tab));
        tab.click(".toolbar > button");
        assert!(!is_dark(tab));
    });
}

#[test]
fn users_text_stays_text() {
    let odd = r#"</script></title><!--<img src=x onerror=alert(1)>"'\&amp;é{data}"#;
    let quoted = json!(odd).to_string();
    let mut text = full().to_string();
    for word in [
        "lox",
        "jit",
        "jit.compile",
        "fib",
        "Point",
        "bytes",
        "src/stats.rs",
    ] {
        text = text.replace(&format!("\"{word}\""), &quoted);
    }
    let mut snapshot: Value = serde_json::from_str(&text).unwrap();
    snapshot["timers"][1]["help"] = json!(format!("{odd}\n\x1b[2J"));
    check("report", &[snapshot], |tab| {
        assert!(tab.texts("h1")[0].contains(odd));
        tab.click("#timers tr:nth-child(2) .label");
        assert_eq!(tab.texts("#timers .name")[1..3], [odd, &format!("[{odd}]")]);
        assert_eq!(
            tab.texts("#timers .remark p")[0],
            format!(r"{odd} \u{{1b}}[2J")
        );
        tab.click_at("#flame-graph canvas", 0.95, 0.25);
        assert_eq!(tab.texts("#flame-graph .name"), [odd]);
        assert_eq!(tab.eval("document.images.length"), 0);
    });
}

#[test]
fn a_comparison_sorts_by_relative_change() {
    let mut new = full();
    new["counters"][0]["value"] = json!(18_200);
    new["counters"][2]["value"] = json!(2_100);
    check("diff", &[full(), new], |tab| {
        assert_eq!(
            tab.texts("#counters tbody tr")[0],
            "exit.guard_type 9,100 18,200 +9,100 +100%"
        );
        tab.click(&heading("counters", 5));
        assert_eq!(
            tab.texts("#counters .name"),
            ["exit.unhandled.add", "exit.guard_type"]
        );
    });
}

#[test]
fn an_empty_page_says_so() {
    check(
        "report",
        &[json!({"version": 1, "counters": [], "timers": []})],
        |tab| {
            assert_eq!(tab.texts(".notes li")[0], "Nothing was recorded.");
        },
    );
}

#[test]
fn a_large_page_keeps_its_document_small_and_reaches_every_row() {
    let timer = |n: u64| json!({"name": format!("t{n}"), "calls": n + 1, "self_ns": 10_000 - n, "total_ns": 10_000});
    // Ten chains, each 10,000 deep.
    let node = |n: u64| {
        let parent = (!n.is_multiple_of(10_000)).then(|| n - 1);
        json!({"parent": parent, "timer": (n + n / 10_000) % 10_000, "calls": 1, "self_ns": 100})
    };
    let (timers, tree): (Value, Value) = (
        (0..10_000).map(timer).collect(),
        (0..100_000).map(node).collect(),
    );
    let snapshot = json!({"version": 1, "counters": [], "timers": timers, "tree": tree});
    check("report", &[snapshot], |tab| {
        assert_eq!(tab.texts(".status"), ["100,000 paths", "10,000"]);
        tab.click(&heading("timers", 5));
        assert_eq!(tab.texts("#timers .name")[0], "t9999");
        tab.click("#timers .more");
        assert_eq!(tab.texts("#timers .name").len(), 220);
        tab.search("t7777");
        assert_eq!(tab.texts(".status"), ["10 of 100,000 paths", "1 of 10,000"]);
        tab.eval("document.querySelector('.chart').focus()");
        tab.press("n");
        assert_eq!(tab.texts("#flame-graph .name"), ["t7777"]);
        assert!(tab.eval("document.querySelectorAll('*').length").as_u64() < Some(200));
    });
}
