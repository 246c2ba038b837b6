//! What can be said of the page without a browser. `tests/browser` opens it in one.

use serde_json::{Value, json};

use crate::{Folder, snapshot};

/// What the page's scripts are given.
fn data(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn rows<'a>(data: &'a Value, title: &str) -> &'a Value {
    let mut tables = data["views"][0]["tables"].as_array().unwrap().iter();
    &tables.find(|table| table["title"] == title).unwrap()["rows"]
}

#[test]
fn the_extension_chooses_html() {
    let folder = Folder::new();
    for command in ["report full.json", "diff full.json full.json"] {
        folder.stdout(&format!("{command} -o page.html"));
        let page = folder.stdout(&format!("{command} --format html"));
        assert!(page.starts_with("<!doctype html>"));
        assert_eq!(folder.read("page.html"), page);
    }
}

#[test]
fn no_name_adds_markup() {
    let folder = Folder::new();
    let tags = |name: &str| {
        folder.write("x.json", snapshot(&[(name, 1)], &[(name, 1)]));
        let page = folder.stdout("report x.json -f html");
        assert!(!page.contains('\x1b'));
        page.matches('<').count()
    };
    assert_eq!(tags("</script></noscript><!--<b>\x1b[2J"), tags("plain"));
}

#[test]
fn a_limit_says_what_it_left_out_and_a_filter_narrows() {
    let folder = Folder::new();
    let page = data(&folder.stdout("report full.json -f html --limit 1 --filter phase"));
    let timers = rows(&page, "Timers");
    assert_eq!(timers["list"].as_array().unwrap().len(), 1);
    assert_eq!(timers["list"][0]["name"], "phase.run");
    assert_eq!(timers["remarks"], json!(["--limit left out 1 more."]));
}

#[test]
fn without_a_clock_there_are_calls_but_no_times() {
    let folder = Folder::new();
    let mut json: Value = serde_json::from_str(&snapshot(&[], &[("parse", 0)])).unwrap();
    json["conditions"] = json!({"has_clock": false});
    folder.write("x.json", json.to_string());
    let page = data(&folder.stdout("report x.json -f html"));
    let cells = &rows(&page, "Timers")["list"][0]["cells"];
    assert_eq!([&cells[0]["text"], &cells[3]["text"]], ["n/a", "1"]);
}

#[test]
fn the_bars_of_a_flame_graph_lie_side_by_side_under_their_parent() {
    let page = data(&Folder::new().stdout("report full.json -f html"));
    let bars = page["views"][0]["flame"]["lanes"][0]["bars"]
        .as_array()
        .unwrap();
    let place = |bar: &Value| {
        let [depth, start, length] = [0, 1, 2].map(|at| bar[at].as_u64().unwrap());
        (depth, start / 1_000_000, length / 1_000_000, bar[3] == true)
    };
    let expected = [
        (0, 0, 930, false),
        (1, 0, 30, false),
        (0, 930, 50, false),
        (0, 980, 20, false),
        (1, 980, 18, true),
    ];
    assert_eq!(Vec::from_iter(bars.iter().map(place)), expected);
}
